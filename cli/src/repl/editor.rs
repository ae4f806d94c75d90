//! The line editor, with its history, colours and completion.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::PathBuf;
use std::{env, io};

use protos::Engine;
use protos::syntax::{self, SyntaxKind};
use protos_tools::highlight::{Class, classify};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Helper};

use super::pending::Pending;

const HISTORY_FILE: &str = ".protos_history";
const REMEMBERED_INPUTS: usize = 1000;
const WORDS: [&str; 12] =
    ["context", "else", "false", "for", "if", "null", "return", "super", "this", "true", "until", "while"];

pub struct Editor<'a> {
    lines: rustyline::Editor<Assistant<'a>, FileHistory>,
    history: Option<PathBuf>,
}

impl<'a> Editor<'a> {
    pub fn new(engine: &'a RefCell<Engine>) -> io::Result<Editor<'a>> {
        let config = Config::builder().completion_type(CompletionType::List).max_history_size(REMEMBERED_INPUTS);
        let config = config.map_err(io::Error::other)?.build();
        let mut lines = rustyline::Editor::with_config(config).map_err(io::Error::other)?;
        lines.set_helper(Some(Assistant(engine)));
        // A history that cannot be read is not overwritten.
        let history = env::home_dir().map(|home| home.join(HISTORY_FILE));
        let history = history.filter(|path| !path.exists() || lines.load_history(path).is_ok());
        Ok(Editor { lines, history })
    }

    /// The next input that has any code.
    pub fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut input = String::new();
        loop {
            // A terminal that cannot edit gives one line at a time.
            match self.lines.readline(if input.is_empty() { "> " } else { ". " }) {
                Ok(line) => input += &line,
                Err(ReadlineError::Interrupted) => input.clear(),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => input.clear(),
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(io::Error::other(error)),
            }
            match Pending::of(&input) {
                pending if pending.is_blank() => input.clear(),
                pending if pending.needs_more() => input.push('\n'),
                _ => break,
            }
        }
        _ = self.lines.add_history_entry(&input);
        self.history.iter().for_each(|path| _ = self.lines.append_history(path));
        Ok(Some(input.into()))
    }
}

struct Assistant<'a>(&'a RefCell<Engine>);

impl Helper for Assistant<'_> {}

impl Hinter for Assistant<'_> {
    type Hint = String;
}

impl Validator for Assistant<'_> {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let needs_more = Pending::of(context.input()).needs_more();
        Ok(if needs_more { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Completer for Assistant<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        if before.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) && before.contains('\n') {
            return Ok((cursor, vec!["    ".into()]));
        }
        let Some((path, start)) = path_at_end(before) else { return Ok((cursor, Vec::new())) };
        let mut names = self.0.borrow_mut().names_after(&path);
        if path.is_empty() {
            names.extend(WORDS.map(String::from));
        }
        // Operators are slots too.
        names.retain(|name| name.starts_with(start) && name.starts_with(|it: char| it.is_alphabetic() || it == '_'));
        Ok((cursor - start.len(), names))
    }
}

/// `["a", "b"]` and `c`, for a text that ends in `a.b.c`. There is none in a string or a comment, or after a call.
fn path_at_end(text: &str) -> Option<(Vec<&str>, &str)> {
    let leaves = syntax::parse(text).leaves();
    let last = leaves.last().filter(|leaf| leaf.span.end as usize == text.len());
    let is_word = |kind: SyntaxKind| kind == SyntaxKind::Identifier || kind.is_reserved_word();
    let (start, rest) = match last.map(|leaf| (leaf.kind, leaf.span.of(text))) {
        Some((kind, word)) if is_word(kind) => (word, &leaves[..leaves.len() - 1]),
        Some((SyntaxKind::Str | SyntaxKind::LineComment | SyntaxKind::BlockComment, _)) => return None,
        _ => ("", &leaves[..]),
    };
    let (mut earlier, mut path) = (rest.iter().rev().filter(|leaf| !leaf.kind.is_trivia()), Vec::new());
    while earlier.next().is_some_and(|leaf| leaf.kind == SyntaxKind::Dot) {
        path.push(earlier.next().filter(|leaf| is_word(leaf.kind))?.span.of(text));
    }
    path.reverse();
    Some((path, start))
}

impl Highlighter for Assistant<'_> {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (mut coloured, mut done) = (String::new(), 0);
        for (span, colour) in classify(line).into_iter().filter_map(|(span, class)| Some((span, colour_of(class)?))) {
            coloured.extend([&line[done..span.start as usize], "\x1b[", colour, "m", span.of(line), "\x1b[0m"]);
            done = span.end as usize;
        }
        (coloured + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

/// One of the terminal's own sixteen, which suit its background.
fn colour_of(class: Class) -> Option<&'static str> {
    match class {
        Class::Comment => Some("90"),
        Class::Keyword => Some("35"),
        Class::Constant | Class::Number => Some("33"),
        Class::String => Some("32"),
        Class::Method => Some("36"),
        _ => None,
    }
}
