//! Running one program to its end, or under `--watch` for ever.

use std::convert::identity;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use protos::{Builder, Engine, ErrorKind, OnError, Package};

use crate::options::Options;
use crate::output::Output;
use crate::profile::{self, Profiling};
use crate::repl;
use crate::status::{Status, bad_usage, conclude, is_closed_output};

/// How to run a program.
#[derive(clap::Args)]
pub struct Program {
    #[command(flatten)]
    pub options: Options,

    /// Keep running, and apply each edit of the program's files
    #[arg(long)]
    watch: bool,

    /// Call NAME in the entry, and serve messages with the object that it answers
    #[arg(long, value_name = "NAME")]
    service: Option<String>,

    /// Show the time in each function, and write stacks for a flame graph to FILE [default: profile.folded]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, value_parser = profile::parse_file)]
    #[arg(default_missing_value = "profile.folded")]
    profile: Option<PathBuf>,
}

pub enum Entry {
    File(PathBuf),
    /// The first of the packages is the current directory.
    Module {
        file: PathBuf,
        packages: Vec<Package>,
    },
    Text(String),
}

impl Program {
    pub fn run(&self, entry: &Entry, args: &[OsString], output: &Output) -> Status {
        let profiling = match self.profile.as_ref().map(|file| Profiling::start(file, output)).transpose() {
            Ok(profiling) => profiling,
            Err(error) => return conclude(Err(error), output),
        };
        let start = |configure: &dyn Fn(Builder) -> Builder| {
            let mut builder = self.options.builder_with_streams(output).args(args);
            if let Entry::Module { packages, .. } = entry {
                builder = builder.packages(packages.clone());
            }
            let mut engine = self.options.start(configure(builder))?;
            profiling.iter().try_for_each(|profiling| engine.profile(&profiling.profiler))?;
            Ok(engine)
        };
        let outcome = match self.watch {
            true => self.watch(entry, start, output),
            false => start(&identity).and_then(|mut engine| self.enter(&mut engine, entry)),
        };
        conclude(outcome, output).max(profiling.map_or(Status::Completed, |profiling| profiling.finish()))
    }

    pub fn repl(&self, output: &Output) -> Status {
        if self.watch || self.service.is_some() || self.profile.is_some() {
            return bad_usage("`--watch`, `--service` and `--profile` need a FILE to run");
        }
        conclude(repl::run(&self.options, output), output)
    }

    fn enter(&self, engine: &mut Engine, entry: &Entry) -> protos::Result<()> {
        match (entry, &self.service) {
            (Entry::File(file) | Entry::Module { file, .. }, None) => engine.run_file(file).map(drop),
            (Entry::File(file) | Entry::Module { file, .. }, Some(binding)) => engine.serve_file(file, binding),
            (Entry::Text(text), _) => engine.run_source("<-e>", text).map(drop),
        }
    }

    /// A program takes edits for as long as it lives, and one that has failed starts again at the next.
    /// Returns only if no engine can be made, or the output has no reader.
    fn watch(
        &self,
        entry: &Entry,
        start: impl Fn(&dyn Fn(Builder) -> Builder) -> protos::Result<Engine>,
        output: &Output,
    ) -> protos::Result<()> {
        let folder = if let Entry::File(file) = entry { file.parent() } else { None }.unwrap_or(Path::new(""));
        let watched = |builder: Builder| {
            let output = output.clone();
            builder.assets(folder).on_error(OnError::Stop).on_reload(move |report| output.say(report))
        };
        loop {
            let mut engine = start(&watched)?;
            match self.enter(&mut engine, entry).and_then(|()| engine.run_until_stopped()) {
                Err(error) if is_closed_output(&error, output) => return Err(error),
                Err(error) if error.kind() != ErrorKind::Stopped => output.say(error),
                _ => {}
            }
            output.say("protos: the program will start again at the next edit");
            engine.wait_for_edit()?;
        }
    }
}
