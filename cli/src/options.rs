//! The command line, as data.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use clap::error::ErrorKind;
use clap::{ArgAction, CommandFactory, Parser};
use protos::Threads;

/// Runs a Protos program.
#[derive(Parser)]
#[command(
    name = "Protos",
    bin_name = "protos",
    version,
    disable_version_flag = true,
    override_usage = "protos [OPTIONS] FILE [ARGS]...\n       protos [OPTIONS] -e TEXT [ARGS]..."
)]
struct CommandLine {
    /// The program's file. Everything after it goes to `process.args()`
    #[arg(value_name = "FILE", trailing_var_arg = true)]
    file: Vec<OsString>,

    /// Run TEXT instead of a file. Everything after it goes to `process.args()`
    #[arg(short = 'e', value_name = "TEXT", num_args = 1.., allow_hyphen_values = true)]
    text: Vec<OsString>,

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

    /// Keep running, and apply each edit of FILE or of what it imports
    #[arg(long, conflicts_with = "text")]
    watch: bool,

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

    /// Call NAME in FILE, and serve messages with the object that it answers
    #[arg(long, value_name = "NAME", conflicts_with = "text")]
    service: Option<String>,

    /// Run Actors and parallel work on up to N threads each, or on this one [default: one for each core]
    #[arg(long, value_name = "N|inline", value_parser = parse_threads)]
    threads: Option<Threads>,

    /// Print the version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),
}

/// A program, and how to run it.
pub struct Options {
    pub entry: Entry,
    pub args: Vec<OsString>,
    pub filesystem: Option<PathBuf>,
    pub network: bool,
    pub entropy: bool,
    pub clock: bool,
    pub watch: bool,
    pub provider_paths: Vec<OsString>,
    pub jit: bool,
    pub jit_log: bool,
    pub perf_map: bool,
    pub threads: Threads,
}

pub enum Entry {
    File(PathBuf),
    Service { file: PathBuf, binding: String },
    Text(String),
}

impl Options {
    /// A request for the help or the version is an error too, as always with clap.
    pub fn parse() -> Result<Options, clap::Error> {
        let CommandLine {
            file,
            text,
            allow_filesystem,
            allow_network,
            allow_entropy,
            allow_clock,
            watch,
            foreign_provider_path,
            no_jit,
            jit_log,
            perf_map,
            service,
            threads,
            version: (),
        } = CommandLine::try_parse()?;
        let is_text = !text.is_empty();
        let mut words = text.into_iter().chain(file);
        let entry = match words.next() {
            Some(text) if is_text => {
                Entry::Text(text.into_string().map_err(|_| misuse(ErrorKind::InvalidUtf8, "TEXT is not UTF-8"))?)
            }
            Some(path) => match service {
                Some(binding) => Entry::Service { file: path.into(), binding },
                None => Entry::File(path.into()),
            },
            None => return Err(misuse(ErrorKind::MissingRequiredArgument, "give a FILE to run, or `-e TEXT`")),
        };
        let threads = threads.unwrap_or_else(|| Threads::Pool(thread::available_parallelism().map_or(1, NonZero::get)));
        Ok(Options {
            entry,
            args: words.collect(),
            filesystem: allow_filesystem,
            network: allow_network,
            entropy: allow_entropy,
            clock: allow_clock,
            watch,
            provider_paths: foreign_provider_path,
            jit: !no_jit,
            jit_log,
            perf_map,
            threads,
        })
    }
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

fn misuse(kind: ErrorKind, message: &str) -> clap::Error {
    CommandLine::command().error(kind, message)
}
