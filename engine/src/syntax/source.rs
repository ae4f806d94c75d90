//! Named source text: decoding it, finding lines in it, and showing a diagnostic against it.

use std::fmt;
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Diagnostic;
use super::lexer::BYTE_ORDER_MARK;

/// The characters of a long line that are shown before the underline, in it, and after it.
const SHOWN_CHARACTERS: usize = 80;

/// The text of one file or entry, and the name that errors call it by.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Takes the text as it is. Lines are not counted until an error needs them.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// The name that errors show, usually a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text, with any byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column of a byte offset, both counted from 1.
    ///
    /// Columns count Unicode scalars, but not a leading byte-order mark. An
    /// offset past the end means the end.
    pub fn line_column(&self, offset: u32) -> (u32, u32) {
        let (line, before, _) = self.split_line(offset);
        (line as u32, before.chars().count() as u32 + 1)
    }

    /// Shows a diagnostic as plain text, with no final line break.
    ///
    /// ```text
    /// Syntax error: `+=` is not an operator
    ///  --> enemy.protos:3:4
    ///   |
    /// 3 | hp += 1
    ///   |    ^^
    ///   |
    ///   = help: write `hp = hp + 1`
    /// ```
    ///
    /// Only the span's first line is shown, and only the nearby part of a long line.
    pub fn render(&self, title_prefix: &str, diagnostic: &Diagnostic) -> String {
        let (line, before, rest) = self.split_line(diagnostic.span.start);
        let length = diagnostic.span.end.saturating_sub(diagnostic.span.start) as usize;
        let (marked, after) = rest.split_at(rest.floor_char_boundary(length));

        let mut shown = match before.char_indices().nth_back(SHOWN_CHARACTERS) {
            Some((cut, _)) => format!("...{}", &before[cut..]),
            None => before.to_owned(),
        };
        let start = shown.len();
        let is_whole = push_shortened(&mut shown, marked);
        let underline = start..shown.len();
        if is_whole {
            push_shortened(&mut shown, after);
        }
        // Without a line break, an empty line would not be drawn.
        shown.push('\n');

        let title = Level::ERROR.with_name(title_prefix).primary_title(&diagnostic.message);
        let annotation = AnnotationKind::Primary.span(underline);
        let snippet = Snippet::source(&shown).path(&self.name).line_start(line).annotation(annotation);
        let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(help));
        let report = Group::with_title(title).element(snippet).elements(help);
        // The line is short already, so the renderer must not trim it again.
        let rendered = Renderer::plain().term_width(16 * SHOWN_CHARACTERS).render(&[report]);

        // The renderer counted the column in the shortened line.
        let location = |before: &str| format!(":{line}:{}\n", before.chars().count() + 1);
        rendered.replacen(&location(&shown[..start]), &location(before), 1)
    }

    /// The offset where each line starts. The first is after any byte-order mark.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| line_starts(&self.text))
    }

    /// The number of the line that holds `offset`, and its text before and after that point.
    fn split_line(&self, offset: u32) -> (usize, &str, &str) {
        let starts = self.line_starts();
        let offset = self.text.floor_char_boundary(offset as usize).max(starts[0]);
        let line = starts.partition_point(|&start| start <= offset);
        let start = starts[line - 1];
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        let content = self.text[start..end].trim_end_matches(['\n', '\r']);
        let (before, after) = content.split_at(content.len().min(offset - start));
        (line, before, after)
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let bytes = text.as_bytes();
    let ends_line = |&index: &usize| match bytes[index] {
        b'\r' => bytes.get(index + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    std::iter::once(first).chain((0..bytes.len()).filter(ends_line).map(|index| index + 1)).collect()
}

/// Appends the start of `text`. Answers whether that was all of it.
fn push_shortened(shown: &mut String, text: &str) -> bool {
    let cut = text.char_indices().nth(SHOWN_CHARACTERS).map(|(cut, _)| cut);
    match cut {
        Some(cut) => shown.extend([&text[..cut], "..."]),
        None => shown.push_str(text),
    }
    cut.is_none()
}

/// Takes the bytes of a file as UTF-8, the only encoding of source text.
///
/// # Errors
///
/// Says where the first invalid byte is.
pub fn decode(bytes: Vec<u8>) -> Result<String, InvalidUtf8> {
    String::from_utf8(bytes).map_err(|error| {
        let (valid, invalid) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let (line, column) = Source::new("", String::from_utf8_lossy(valid)).line_column(u32::MAX);
        InvalidUtf8 { line, column, byte: invalid[0] }
    })
}

/// Source text that is not UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidUtf8 {
    /// The line of the first invalid byte, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// The byte itself.
    pub byte: u8,
}

impl fmt::Display for InvalidUtf8 {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let InvalidUtf8 { line, column, byte } = self;
        write!(formatter, "invalid UTF-8 at line {line}, column {column} (byte 0x{byte:02X})")
    }
}

impl std::error::Error for InvalidUtf8 {}
