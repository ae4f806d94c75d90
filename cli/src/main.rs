//! The `protos` command: it runs a program or one of the tools, and turns the outcome into an exit status.

mod allocator;
mod commands;
mod declarations;
mod files;
mod manifest;
mod options;
mod output;
mod profile;
mod program;
mod providers;
mod repl;
mod status;
mod timeout;

use std::io::Write;
use std::panic;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use self::commands::CommandLine;
use self::output::Output;
use self::status::{Status, check_written, complain};

fn main() -> ExitCode {
    let status = noting_panics(command);
    ExitCode::from(if timeout::has_passed() { status.max(Status::Failed) } else { status } as u8)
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

/// A panic on any thread is an internal error, even one that the engine has contained.
fn noting_panics(command: fn(Output) -> Status) -> Status {
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    let (output, describe_panic) = (Output::new(), panic::take_hook());
    let unflushed = output.clone();
    panic::set_hook(Box::new(move |panic| {
        HAS_PANICKED.store(true, Ordering::Relaxed);
        check_written(unflushed.clone().flush());
        complain("protos: internal error. This is a fault in Protos, not in your program.");
        describe_panic(panic);
    }));
    let status = panic::catch_unwind(|| command(output)).ok();
    status.filter(|_| !HAS_PANICKED.load(Ordering::Relaxed)).unwrap_or(Status::InternalError)
}

#[cfg(test)]
mod tests {
    use std::process::{self, Command};
    use std::{env, thread};

    use super::*;

    /// No program is known to cause one, so this test runs itself in a process whose command does.
    #[test]
    fn a_panic_exits_with_70_after_the_output_so_far() {
        const PLACE: &str = "PROTOS_TEST_PANIC";
        let faulty = |mut output: Output| {
            write!(output, "so far").unwrap();
            let on_a_thread = thread::spawn(|| assert_ne!(env::var(PLACE).unwrap(), "thread")).join();
            assert!(on_a_thread.is_err());
            Status::Completed
        };
        if env::var_os(PLACE).is_some() {
            process::exit(noting_panics(faulty) as i32);
        }
        for place in ["main", "thread"] {
            let run =
                Command::new(env::current_exe().unwrap()).arg("exits_with_70").env(PLACE, place).output().unwrap();
            assert_eq!(run.status.code(), Some(70), "{run:?}");
            assert!(run.stdout.ends_with(b"so far") && run.stderr.starts_with(b"protos: internal error"), "{run:?}");
        }
    }
}
