//! Byte offsets and paths, as editors spell them. Their columns count UTF-16 units.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use protos::syntax::{Source, Span};

/// A byte-order mark that the editor sends is a part of its first line.
fn line_start(source: &Source, line: usize) -> Option<usize> {
    if line == 0 { Some(0) } else { source.line_starts().get(line).copied() }
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(source: &Source, Position { line, character }: Position) -> u32 {
    let text = source.text();
    let start = line_start(source, line as usize).unwrap_or(text.len());
    let mut units = 0;
    let is_past = |scalar: char| {
        units += scalar.len_utf16();
        units > character as usize || matches!(scalar, '\n' | '\r')
    };
    text[start..].find(is_past).map_or(text.len(), |length| start + length) as u32
}

pub fn range(source: &Source, span: Span) -> Range {
    Cursor::new(source).range(span)
}

/// Finds positions. For offsets that are near each other, it takes no longer on a long line.
pub struct Cursor<'a> {
    source: &'a Source,
    offset: usize,
    position: Position,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source) -> Cursor<'a> {
        Cursor { source, offset: 0, position: Position::default() }
    }

    pub fn position(&mut self, offset: u32) -> Position {
        let (text, starts) = (self.source.text(), self.source.line_starts());
        let offset = text.floor_char_boundary(offset as usize);
        let line = starts[1..].partition_point(|&start| start <= offset);
        if line as u32 != self.position.line {
            (self.offset, self.position) = (line_start(self.source, line).unwrap_or(0), Position::new(line as u32, 0));
        }
        let units = text[offset.min(self.offset)..offset.max(self.offset)].encode_utf16().count() as u32;
        let character = &mut self.position.character;
        *character = if offset < self.offset { *character - units } else { *character + units };
        self.offset = offset;
        self.position
    }

    pub fn range(&mut self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }
}

/// Only a `file:` URI has one.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    crate::workspace::absolute(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)).parse().ok()
}
