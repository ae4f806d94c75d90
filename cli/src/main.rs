//! The `protos` command: it runs one program, and turns the outcome into an exit status.

mod options;
mod output;
mod providers;
mod watch;

use std::fmt::Display;
use std::io::{self, Write};
use std::panic;
use std::path::Path;
use std::process::ExitCode;

use protos::{Engine, ErrorKind};
use protos_std_math::StdMath;

use self::options::{Entry, Options};
use self::output::{ErrorOutput, Output};

#[derive(Clone, Copy)]
enum Status {
    Completed = 0,
    Failed = 1,
    BadUsage = 2,
    InternalError = 70,
}

fn main() -> ExitCode {
    let output = Output::new();
    report_panics(output.clone());
    let status = panic::catch_unwind(|| command(output)).unwrap_or(Status::InternalError);
    ExitCode::from(status as u8)
}

fn command(mut output: Output) -> Status {
    let outcome = match Options::parse() {
        Ok(options) if options.watch => watch::run(&options, &output),
        Ok(options) => start(builder(), &options, &output).and_then(|mut engine| run(&mut engine, &options.entry)),
        Err(misuse) if misuse.use_stderr() => {
            complain(format_args!("protos: {}", misuse.to_string().trim_start_matches("error: ").trim_end()));
            return Status::BadUsage;
        }
        Err(help) => return check_written(write!(output, "{help}").and_then(|()| output.flush())),
    };
    let status = check_written(output.flush());
    match outcome {
        Err(error) if !is_closed_output(&error, &output) => {
            complain(error);
            Status::Failed
        }
        _ => status,
    }
}

fn start(builder: protos::Builder, options: &Options, output: &Output) -> protos::Result<Engine> {
    let builder = builder.jit(options.jit).jit_log(options.jit_log).perf_map(options.perf_map);
    let mut engine = grant(builder, options, output.clone()).threads(options.threads).build()?;
    engine.register_provider::<StdMath>()?;
    providers::load(&mut engine, &options.provider_paths)?;
    Ok(engine)
}

fn run(engine: &mut Engine, entry: &Entry) -> protos::Result<()> {
    match entry {
        Entry::File(path) => engine.run_file(path).map(drop),
        Entry::Service { file, binding } => engine.serve_file(file, binding),
        Entry::Text(text) => engine.run_source("<-e>", text).map(drop),
    }
}

/// A builder that uses the core under `PROTOS_HOME`, if there is one.
fn builder() -> protos::Builder {
    let home = std::env::var_os("PROTOS_HOME").filter(|home| !home.is_empty());
    match home.map(|home| Path::new(&home).join("protos/lib/core")).filter(|core| core.exists()) {
        Some(core) => Engine::builder().core_root(core),
        None => Engine::builder(),
    }
}

/// The command's own process, and what the options allow besides.
fn grant(builder: protos::Builder, options: &Options, output: Output) -> protos::Builder {
    let mut builder = builder.args(&options.args).environment(std::env::vars_os()).stdin(io::stdin());
    builder = builder.stderr(ErrorOutput(output.clone())).buffered_stdout(output, Output::accept);
    if let Some(folder) = &options.filesystem {
        builder = builder.allow_filesystem(folder);
    }
    if options.entropy {
        builder = builder.allow_entropy();
    }
    if options.clock {
        builder = builder.allow_clock();
    }
    if options.network { builder.allow_network() } else { builder }
}

/// A reader that has gone, as `head` does, is no failure.
fn check_written(written: io::Result<()>) -> Status {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(format_args!("protos: cannot write to standard output: {error}"));
            Status::Failed
        }
        _ => Status::Completed,
    }
}

/// Whether the program ended because `print` or `process.stdout()` had no reader.
fn is_closed_output(error: &protos::Error, output: &Output) -> bool {
    error.kind() == ErrorKind::OutputClosed
        || output.has_lost_its_reader() && error.message().contains("cannot write to a standard stream")
}

fn report_panics(output: Output) {
    let describe_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        check_written(output.clone().flush());
        complain("protos: internal error. This is a fault in Protos, not in your program.");
        describe_panic(panic);
    }));
}

/// Unlike `eprintln!`, it does not panic when standard error is closed.
fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
