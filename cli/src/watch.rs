//! `--watch`: a program takes edits for as long as it lives, and one that has failed starts again at the next.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use protos::{ErrorKind, OnError};

use crate::options::{Entry, Options};
use crate::output::{ErrorOutput, Output};

/// Returns only if no engine can be made, or the output has no reader.
pub fn run(options: &Options, output: &Output) -> protos::Result<()> {
    let (Entry::File(file) | Entry::Service { file, .. }) = &options.entry else {
        unreachable!("`--watch` conflicts with `-e`")
    };
    loop {
        let for_reports = output.clone();
        let builder = crate::builder().assets(file.parent().unwrap_or(Path::new(""))).on_error(OnError::Stop);
        let mut engine = crate::start(builder.on_reload(move |report| say(&for_reports, report)), options, output)?;
        match crate::run(&mut engine, &options.entry).and_then(|()| engine.run_until_stopped()) {
            Err(error) if crate::is_closed_output(&error, output) => return Err(error),
            Err(error) if error.kind() != ErrorKind::Stopped => say(output, error),
            _ => {}
        }
        say(output, "protos: the program will start again at the next edit");
        engine.wait_for_edit()?;
    }
}

/// In one write, and after whatever the program has printed.
fn say(output: &Output, message: impl Display) {
    _ = ErrorOutput(output.clone()).write_all(format!("{message}\n").as_bytes());
}
