//! The REPL: one context, for inputs from a line editor or from a pipe.

mod editor;
mod pending;

use std::cell::RefCell;
use std::io::{self, BufRead, IsTerminal, Write};

use protos::{Engine, Error, ErrorKind, OnError};

use self::editor::Editor;
use self::pending::Pending;
use crate::options::Options;
use crate::output::Output;
use crate::status::is_closed_output;

const HELP: &str = "\
Type an expression to see its value. It goes on while a bracket is open.
`name: value` creates a name for all later inputs, and `name = value` changes it.

Tab       completes a name or a member
Up, Down  go through earlier inputs, and Ctrl-R searches them
Ctrl-C    drops the input, or stops what is running
:help     shows this
:quit     leaves, as do :exit and Ctrl-D";

pub fn run(options: &Options, output: &Output) -> protos::Result<()> {
    let engine = RefCell::new(options.start(options.builder_with_streams(output).on_error(OnError::Continue))?);
    let mut editor = None;
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        editor = Some(Editor::new(&engine).map_err(unreadable)?);
        // The editor reads Ctrl-C as a key, so this signal comes only while an input runs.
        let interrupter = engine.borrow().interrupter();
        _ = ctrlc::set_handler(move || interrupter.interrupt());
        show(output, concat!("Protos ", env!("CARGO_PKG_VERSION"), ". Type :help for help, or Ctrl-D to leave."))?;
    }
    for number in 1.. {
        let input = editor.as_mut().map_or_else(read_from_pipe, Editor::read);
        let Some(input) = input.map_err(unreadable)? else { break };
        let outcome = match protos::syntax::decode(input) {
            Ok(input) => match input.trim_start_matches('\u{feff}').trim() {
                ":quit" | ":exit" => break,
                ":help" => show(output, HELP),
                word if word.starts_with(':') => Err(Error::new(ErrorKind::Usage, "the commands are :help and :quit")),
                _ => evaluate(&mut engine.borrow_mut(), number, &input, output),
            },
            Err(error) => Err(Error::new(ErrorKind::Io, format!("cannot read input {number}: {error}"))),
        };
        match outcome {
            Err(error) if is_closed_output(&error, output) || error.kind() == ErrorKind::Stopped => return Err(error),
            Err(error) => output.say(error),
            Ok(()) => {}
        }
    }
    Ok(())
}

fn evaluate(engine: &mut Engine, number: u64, input: &str, output: &Output) -> protos::Result<()> {
    let value = engine.eval_interactive(&format!("<input {number}>"), input)?;
    show(output, &engine.inspect(&value)?)
}

fn show(output: &Output, text: &str) -> protos::Result<()> {
    let written = output.clone().write_all(format!("{text}\n").as_bytes());
    written.map_err(|error| Error::new(ErrorKind::OutputClosed, error.to_string()))
}

fn unreadable(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read standard input: {error}"))
}

/// The lines of the next input that has any code.
fn read_from_pipe() -> io::Result<Option<Vec<u8>>> {
    let (mut input, mut pending) = (Vec::new(), Pending::default());
    loop {
        let start = input.len();
        if io::stdin().lock().read_until(b'\n', &mut input)? == 0 {
            return Ok(Some(input).filter(|input| !input.is_empty()));
        }
        pending.add_line(&String::from_utf8_lossy(&input[start..]));
        if pending.is_blank() {
            input.clear();
        } else if !pending.needs_more() {
            return Ok(Some(input));
        }
    }
}
