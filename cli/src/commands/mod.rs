//! The command line. Each subcommand is a file here: its arguments as a struct, with a method `run`.

mod check;
mod format;
mod language_server;
mod reference;
mod run;
mod script;
mod test;

use std::env;
use std::ffi::OsString;

use clap::{ArgAction, Parser, Subcommand};

use crate::output::Output;
use crate::status::Status;

/// Runs a Protos program; or, with none, a REPL.
#[derive(Parser)]
#[command(
    name = "Protos",
    bin_name = "protos",
    version,
    disable_version_flag = true,
    disable_help_subcommand = true,
    args_conflicts_with_subcommands = true,
    override_usage = "protos [OPTIONS] FILE [ARGS]...\n       protos [OPTIONS] -e TEXT [ARGS]...\n       protos [OPTIONS]\n       protos COMMAND ..."
)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    script: script::Script,

    /// Print the version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),
}

#[derive(Subcommand)]
enum Command {
    /// Run a module of the package in the current directory
    Run(run::Run),
    /// Run the cases in each test file's `tests`
    Test(test::Test),
    /// Find mistakes in scripts without running them
    Check(check::Check),
    /// As `check`, but only a syntax error fails
    Lint(check::Check),
    /// Lay scripts out in the one standard way
    Format(format::Format),
    /// Write the reference of the standard library, or of a host's modules, as Markdown
    Reference(reference::Reference),
    /// Serve an editor, with LSP on standard input and output
    LanguageServer(language_server::LanguageServer),
}

impl CommandLine {
    /// A request for the help or the version is an error too, as always with clap.
    pub fn read() -> Result<CommandLine, clap::Error> {
        let mut words: Vec<OsString> = env::args_os().collect();
        let line = CommandLine::try_parse_from(&words)?;
        // After an option, clap takes a subcommand for a FILE. Such options are the subcommand's.
        let entry = words.len() - line.script.file.len();
        let is_command = words.get(entry).and_then(|word| word.to_str()).is_some_and(Command::has_subcommand);
        if !is_command || words[entry - 1] == "--" {
            return Ok(line);
        }
        words[1..=entry].rotate_right(1);
        CommandLine::try_parse_from(words)
    }

    pub fn run(self, output: &Output) -> Status {
        let Some(command) = self.command else { return self.script.run(output) };
        match command {
            Command::Check(it) => it.run(check::Strictness::Check, output),
            Command::Lint(it) => it.run(check::Strictness::Lint, output),
            Command::Run(it) => it.run(output),
            Command::Test(it) => it.run(output),
            Command::Format(it) => it.run(output),
            Command::Reference(it) => it.run(output),
            Command::LanguageServer(it) => it.run(),
        }
    }
}
