//! The engines under comparison: how each is built and run.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bench_harness::{Group, Kind, Measure, Sample};

#[derive(Clone, Copy, PartialEq)]
pub struct Engine {
    /// As `--engines` spells it.
    pub name: &'static str,
    pub title: &'static str,
    package: &'static str,
}

const PROTOS_PACKAGE: &str = "bench-protos";
const LUA_PACKAGE: &str = "bench-lua";

impl Engine {
    pub const PROTOS: Self = Self { name: "protos", title: "Protos", package: PROTOS_PACKAGE };
    pub const INTERPRETER: Self =
        Self { name: "protos-interpreter", title: "Protos interpreter", package: PROTOS_PACKAGE };
    pub const LUA54: Self = Self { name: "lua54", title: "Lua 5.4", package: LUA_PACKAGE };
    pub const LUAU: Self = Self { name: "luau", title: "Luau", package: LUA_PACKAGE };
    pub const LUAJIT: Self = Self { name: "luajit", title: "LuaJIT", package: LUA_PACKAGE };

    pub const ALL: [Self; 8] = [
        Self::PROTOS,
        Self::INTERPRETER,
        Self::LUA54,
        Self::LUAU,
        Self { name: "luau-native", title: "Luau native", package: LUA_PACKAGE },
        Self::LUAJIT,
        Self { name: "rhai", title: "Rhai", package: "bench-rhai" },
        Self { name: "rune", title: "Rune", package: "bench-rune" },
    ];

    pub fn is_protos(self) -> bool {
        self.package == PROTOS_PACKAGE
    }

    pub fn can_run(self, measure: &Measure) -> bool {
        match measure {
            _ if self.is_protos() => true,
            Measure::Crossing(crossing) => match crossing.kind {
                Kind::Compared(_) => self.package == LUA_PACKAGE,
                Kind::Vectors => self.name.starts_with("luau"),
                Kind::Linked | Kind::Loaded(_) => false,
            },
            Measure::Wakes | Measure::Updates | Measure::Workload(Group::Programs, _) => self.package == LUA_PACKAGE,
            _ => !needs_big_integers(measure),
        }
    }

    pub fn build(self) -> Result<Binary> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--release", "--package", self.package]);
        if self.package == LUA_PACKAGE {
            cargo.args(["--features", self.name]);
        }
        ensure!(cargo.status().context("could not start cargo")?.success(), "could not build {}", self.title);

        // Cargo keeps a build for each feature, but links them all to one name.
        let driver = std::env::current_exe()?;
        let release = driver.ancestors().nth(2).context("the driver is not in a target folder")?.join("release");
        let path = release.join(if self.is_protos() { Self::PROTOS.name } else { self.name });
        fs::copy(release.join(self.package), &path).with_context(|| format!("could not write {}", path.display()))?;
        Ok(Binary { engine: self, path })
    }
}

/// No peer has big integers, so Protos runs this workload alone and it is in no mean.
pub fn needs_big_integers(measure: &Measure) -> bool {
    measure.name() == "big_integers"
}

pub struct Binary {
    pub engine: Engine,
    path: PathBuf,
}

impl Binary {
    /// Takes one sample, in a new process.
    pub fn sample(&self, measure: &Measure, quick: bool) -> Result<Sample> {
        let mut command = Command::new(&self.path);
        command.arg(measure.name()).args(quick.then_some("--quick"));
        command.args((self.engine == Engine::INTERPRETER).then_some("--no-jit"));
        let output = command.stderr(Stdio::inherit()).output()?;
        let run = format!("{} on {}", measure.name(), self.engine.title);
        ensure!(output.status.success(), "{run} failed ({})", output.status);
        String::from_utf8(output.stdout)?.parse().with_context(|| format!("{run} did not print a sample"))
    }
}
