//! The `protos` command: it runs a program or one of the tools, and turns the outcome into an exit status.

mod commands;
mod files;
mod options;
mod output;
mod program;
mod providers;
mod status;

use std::io::Write;
use std::panic;
use std::process::ExitCode;

use self::commands::CommandLine;
use self::output::Output;
use self::status::{Status, check_written, complain};

fn main() -> ExitCode {
    let output = Output::new();
    report_panics(output.clone());
    let status = panic::catch_unwind(|| command(output)).unwrap_or(Status::InternalError);
    ExitCode::from(status as u8)
}

fn command(mut output: Output) -> Status {
    match CommandLine::read() {
        Ok(line) => line.run(&output),
        Err(misuse) if misuse.use_stderr() => {
            complain(format_args!("protos: {}", misuse.to_string().trim_start_matches("error: ").trim_end()));
            Status::BadUsage
        }
        Err(help) => check_written(write!(output, "{help}").and_then(|()| output.flush())),
    }
}

fn report_panics(output: Output) {
    let describe_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        check_written(output.clone().flush());
        complain("protos: internal error. This is a fault in Protos, not in your program.");
        describe_panic(panic);
    }));
}
