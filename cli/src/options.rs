//! The options of every command that runs scripts, and the engine that they describe.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use protos::{Builder, Engine, Threads};
use protos_std_math::StdMath;

use crate::output::{ErrorOutput, Output};
use crate::status::{complain, is_closed_output};
use crate::{allocator, providers, timeout};

#[derive(clap::Args)]
pub struct Options {
    /// Grant `filesystem`, confined to DIR
    #[arg(long, value_name = "DIR")]
    allow_filesystem: Option<PathBuf>,

    /// Grant `network`, for TCP
    #[arg(long)]
    allow_network: bool,

    /// Grant `entropy`, for secure random bytes
    #[arg(long)]
    allow_entropy: bool,

    /// Grant `clock`, for the time of day
    #[arg(long)]
    allow_clock: bool,

    /// Load the providers in these shared libraries, or in all those of a folder. Repeatable
    #[arg(long, value_name = "PATHS")]
    foreign_provider_path: Vec<OsString>,

    /// Use only the interpreter
    #[arg(long)]
    no_jit: bool,

    /// Say on standard error what is compiled to machine code, and why that is left
    #[arg(long)]
    jit_log: bool,

    /// Name machine code for the `perf` profiler, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,

    /// Run Actors and parallel work on up to N threads each, or on this one [default: one for each core]
    #[arg(long, value_name = "N|inline", value_parser = parse_threads)]
    threads: Option<Threads>,

    /// Fail if scripts keep more than SIZE alive, as in 64MiB [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<usize>,

    /// Fail if the whole run takes longer than SECONDS
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

impl Options {
    /// A builder with these options, and the command's environment. It has no arguments or streams yet.
    pub fn builder(&self) -> Builder {
        let mut builder = Engine::builder().environment(env::vars_os());
        builder = builder.jit(!self.no_jit).jit_log(self.jit_log).perf_map(self.perf_map);
        builder = builder.threads(self.threads.unwrap_or_else(|| Threads::Pool(cores().get())));
        if let Some(bytes) = self.max_memory {
            allocator::return_large_blocks();
            builder = builder.max_memory(bytes);
        }
        if let Some(core) = core_under_home() {
            builder = builder.core_root(core);
        }
        if let Some(folder) = &self.allow_filesystem {
            builder = builder.allow_filesystem(folder);
        }
        if self.allow_entropy {
            builder = builder.allow_entropy();
        }
        if self.allow_clock {
            builder = builder.allow_clock();
        }
        if self.allow_network { builder.allow_network() } else { builder }
    }

    /// As [`Options::builder`], with the command's own standard streams.
    pub fn builder_with_streams(&self, output: &Output) -> Builder {
        let builder = self.builder().stdin(io::stdin()).stderr(ErrorOutput(output.clone()));
        let for_tasks = output.clone();
        builder.buffered_stdout(output.clone(), Output::accept).on_task_error(move |error| {
            if !is_closed_output(&error, &for_tasks) {
                complain(error);
            }
        })
    }

    /// Makes the engine, with its providers.
    pub fn start(&self, builder: Builder) -> protos::Result<Engine> {
        let mut engine = builder.build()?;
        self.timeout.inspect(|&timeout| timeout::watch(&engine, timeout));
        engine.register_provider::<StdMath>()?;
        providers::load(&mut engine, &self.foreign_provider_path)?;
        Ok(engine)
    }
}

pub fn cores() -> NonZero<usize> {
    thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
}

fn core_under_home() -> Option<PathBuf> {
    let home = env::var_os("PROTOS_HOME").filter(|home| !home.is_empty())?;
    Some(Path::new(&home).join("protos/lib/core")).filter(|core| core.exists())
}

fn parse_threads(text: &str) -> Result<Threads, &'static str> {
    match text {
        "inline" => Ok(Threads::Inline),
        _ => text
            .parse()
            .map(|count: NonZero<u16>| Threads::Pool(count.get().into()))
            .or(Err("it is a count or `inline`")),
    }
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.filter(|&bytes| bytes > 0).ok_or("it is a size above zero, such as 64MiB")
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it is a number of seconds above zero, such as 2.5")
}
