//! An engine's options, and putting one together.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use super::Engine;
use super::entries::Status;
use super::output::Guarded;
use crate::builtins::print::Output;
use crate::diagnostics::{Error, ErrorKind};
use crate::domains::MostDomains;
use crate::heap::Budget;
use crate::modules::{Catalogue, CoreError};
use crate::vm::{JitOptions, JitStress, Limits, Realm, RealmBuilder, Stress, Vm};
use crate::{Result, Threads, actors, builtins, library, modules, parallel, tasks};

/// The frozen prelude, built by the first engine of the process.
static REALM: LazyLock<Realm> = LazyLock::new(|| {
    let mut realm = RealmBuilder::new();
    builtins::install(&mut realm);
    tasks::install(&mut realm);
    parallel::install(&mut realm);
    actors::install(&mut realm);
    library::install(&mut realm);
    crate::io::install(&mut realm);
    modules::install(&mut realm);
    realm.finish(builtins::map::ADD_ENTRY)
});

/// What happens to an engine when an Error or a limit ends one of the host's entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnError {
    /// Its Process ends: later entries fail, and the bindings are empty.
    #[default]
    Stop,
    /// It goes on. Whatever the script changed before it failed stays changed.
    Continue,
}

/// The options of a new [`Engine`].
#[must_use]
pub struct Builder {
    limits: Limits,
    on_error: Option<OnError>,
    pub(super) assets: super::assets::Options,
    threads: Threads,
    most_domains: Option<MostDomains>,
    app_modules: Vec<(String, String)>,
    provider_options: crate::foreign::Options,
    core_root: Option<PathBuf>,
    output: Option<Box<dyn Write + Send>>,
    pub(super) grants: crate::io::Grants,
    /// Why `build` must fail.
    pub(super) refusal: Option<crate::Error>,
    reporter: tasks::Reporter,
    stress: Option<Stress>,
}

impl Default for Builder {
    fn default() -> Builder {
        Builder {
            limits: Limits {
                memory: 2 << 30,
                call_depth: 200_000,
                fuel: None,
                time: None,
                jit: JitOptions { is_on: true, ..JitOptions::default() },
            },
            on_error: None,
            assets: Default::default(),
            threads: Threads::default(),
            most_domains: None,
            app_modules: Vec::new(),
            provider_options: Default::default(),
            core_root: None,
            output: None,
            grants: Default::default(),
            refusal: None,
            reporter: tasks::Reporter::default(),
            stress: None,
        }
    }
}

impl Builder {
    /// Where `print` writes, one whole line at a time. The default is standard output.
    ///
    /// The writer's error, or its panic, is an `IOError` to the script. A broken pipe ends the entry.
    pub fn output(self, writer: impl Write + Send + 'static) -> Builder {
        Builder { output: Some(Box::new(Guarded(writer))), ..self }
    }

    /// Whether hot code is compiled to machine code, on a thread that all engines share. The default is that it is,
    /// with the feature `jit`, on x86-64 Linux and macOS. Results are the same either way.
    pub fn jit(mut self, is_on: bool) -> Builder {
        self.limits.jit.is_on = is_on;
        self
    }

    /// Has the compiler say on standard error what it compiles, and where and why that code is left.
    pub fn jit_log(mut self, is_logged: bool) -> Builder {
        self.limits.jit.is_logged = is_logged;
        self
    }

    /// Has the compiler name its code in `/tmp/perf-PID.map`, where the `perf` profiler looks.
    pub fn perf_map(mut self, is_mapped: bool) -> Builder {
        self.limits.jit.is_mapped = is_mapped;
        self
    }

    /// Runs machine code at every chance. It is very slow, and only for testing the engine.
    #[doc(hidden)]
    pub fn jit_stress(mut self, stress: JitStress) -> Builder {
        self.limits.jit.stress = Some(stress);
        self
    }

    /// What a failed entry does to the engine. The default is [`OnError::Stop`], or with assets
    /// [`OnError::Continue`].
    pub fn on_error(self, on_error: OnError) -> Builder {
        Builder { on_error: Some(on_error), ..self }
    }

    /// Lets scripts import `text` as `specifier`, which is `app:` and then any name. It is parsed on the first import.
    pub fn app_module(mut self, specifier: impl Into<String>, text: impl Into<String>) -> Builder {
        self.app_modules.push((specifier.into(), text.into()));
        self
    }

    /// Sets an option of the provider that will own `scheme`, which reads it from its
    /// [`Environment`](crate::Environment) as it opens a session. Scripts can neither see nor change it.
    pub fn provider_option(mut self, scheme: &str, name: &str, value: impl Into<String>) -> Builder {
        self.provider_options.set(scheme.into(), name.into(), value.into());
        self
    }

    /// Reads the parts of the library that are written in Protos from `folder`, instead of using the packaged ones.
    ///
    /// It must hold every `.protos` file of this crate's `src`, under the same path. They are trusted as the engine is.
    pub fn core_root(self, folder: impl AsRef<Path>) -> Builder {
        Builder { core_root: Some(folder.as_ref().into()), ..self }
    }

    /// Who is told of a dead Actor, and of a failed task whose outcome nobody has asked for a frame later or when the
    /// engine is dropped. It may be called on any thread that runs scripts. The default writes to standard error.
    pub fn on_task_error(self, callback: impl FnMut(crate::Error) + Send + 'static) -> Builder {
        Builder { reporter: tasks::Reporter(Some(Box::new(callback))), ..self }
    }

    /// Where Actors and parallel work may run. The default is [`Threads::Forbidden`].
    pub fn threads(self, threads: Threads) -> Builder {
        Builder { threads, ..self }
    }

    /// The most bytes that scripts may keep alive, in all Actors, jobs and messages together. The default is 2 GiB.
    pub fn max_memory(mut self, bytes: usize) -> Builder {
        self.limits.memory = bytes;
        self
    }

    /// How many Actors and started parallel jobs there may be at once. The default is 100,000.
    ///
    /// One Actor more terminates at once, with a report, and one job more fails its Future.
    pub fn max_domains(self, count: usize) -> Builder {
        Builder { most_domains: Some(MostDomains(count)), ..self }
    }

    /// How deeply calls may nest. The default is 200,000. Script calls never use the Rust stack.
    pub fn max_call_depth(mut self, depth: usize) -> Builder {
        self.limits.call_depth = depth;
        self
    }

    /// How long each entry and each turn of a task may take, in every Actor and parallel job. The default is no limit.
    pub fn time_limit(mut self, time: Duration) -> Builder {
        self.limits.time = Some(time);
        self
    }

    /// How much work each entry and each turn of a task may do, in every Actor and parallel job. The default is no
    /// limit.
    ///
    /// A call and a pass of a loop cost one unit each, and a built-in pays in proportion to large arguments. A script
    /// runs out at the same place on every run and every machine.
    pub fn fuel(mut self, units: u64) -> Builder {
        self.limits.fuel = Some(units);
        self
    }

    /// Runs the collector at every chance, to test the engine itself.
    #[doc(hidden)]
    pub fn collector_stress(self, stress: Stress) -> Builder {
        Builder { stress: Some(stress), ..self }
    }

    /// Makes the engine.
    ///
    /// # Errors
    /// If an `app:` module's name is malformed or repeated, if the core root is incomplete or does not parse, or if
    /// a granted folder or the assets cannot be opened.
    pub fn build(mut self) -> Result<Engine> {
        self.refusal.take().map_or(Ok(()), Err)?;
        let (app_modules, core_root) = (std::mem::take(&mut self.app_modules), self.core_root.take());
        let assets = std::mem::take(&mut self.assets);
        self.on_error = self.on_error.or(assets.are_given().then_some(OnError::Continue));
        let mut engine = self.assemble();
        engine.open_assets(assets)?;
        if !app_modules.is_empty() {
            *engine.vm.extension() = Catalogue::new(app_modules).map_err(|why| Error::new(ErrorKind::Usage, why))?;
        }
        if let Some(folder) = core_root {
            *engine.vm.extension() = modules::read_core(&folder).map_err(|error| match error {
                CoreError::Unusable(why) => Error::new(ErrorKind::Io, why),
                CoreError::Syntax(errors) => Error::from_syntax(*errors),
            })?;
        }
        Ok(engine)
    }

    pub(super) fn assemble(self) -> Engine {
        let mut vm = Box::new(Vm::new(&REALM, self.limits, Budget::new(self.limits.memory)));
        vm.stress = self.stress;
        self.provider_options.install(&mut vm);
        if self.threads != Threads::Forbidden {
            *vm.extension() = self.threads;
        }
        self.most_domains.inspect(|&most| *vm.extension() = most);
        if self.reporter.0.is_some() {
            *vm.extension() = self.reporter;
        }
        if self.output.is_some() {
            *vm.extension() = Output(self.output.map(|writer| Arc::new(Mutex::new(writer))));
        }
        Engine {
            vm,
            status: Status::Idle,
            on_error: self.on_error.unwrap_or_default(),
            grants: Some(self.grants),
            bindings: None,
            last_input: None,
            io_threads: None,
            assets: None,
        }
    }
}
