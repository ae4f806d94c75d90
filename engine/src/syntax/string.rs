//! String literals: where one ends, and what it means.
//!
//! The lexer checks a literal by decoding it and throwing the value away, so
//! checking and decoding cannot disagree.

use std::ops::Range;

use super::{Diagnostic, Span};

const LONG_QUOTE: &str = "\"\"\"";
const BLANKS: [char; 2] = [' ', '\t'];
const BREAKS: [char; 2] = ['\n', '\r'];

/// Measures and checks the literal that opens at `start`.
pub(super) fn scan(text: &str, start: usize) -> (usize, Result<(), Diagnostic>) {
    let literal = &text.as_bytes()[start..];
    let is_long = literal.starts_with(LONG_QUOTE.as_bytes());
    let quote = &literal[..if is_long { LONG_QUOTE.len() } else { 1 }];
    let mut needs_check = is_long;
    let mut length = quote.len();
    while let Some(&byte) = literal.get(length) {
        match byte {
            b'\n' | b'\r' if !is_long => break,
            b'\\' => {
                needs_check = true;
                length += usize::from(matches!(literal.get(length + 1), Some(b'\\' | b'"' | b'\'')));
            }
            _ if byte == quote[0] && (!is_long || literal[length..].starts_with(quote)) => {
                length += quote.len();
                let span = Span::new(start, start + length);
                return (length, if needs_check { decode(text, span, &mut |_| {}) } else { Ok(()) });
            }
            _ => {}
        }
        length += 1;
    }
    let quote = &text[start..start + quote.len()];
    let help = match is_long {
        true => format!("end it with `{quote}`"),
        false => format!("end it with `{quote}` on this line; only a `{LONG_QUOTE}` string may span lines"),
    };
    (length, Err(Diagnostic::new(Span::new(start, start + quote.len()), "unclosed string").with_help(help)))
}

/// Hands the value of the closed literal at `span` to `emit`, piece by piece.
pub(super) fn decode(text: &str, span: Span, emit: &mut impl FnMut(&str)) -> Result<(), Diagnostic> {
    let (start, end) = (span.start as usize, span.end as usize);
    if span.of(text).starts_with(LONG_QUOTE) {
        decode_long(text, start + LONG_QUOTE.len()..end - LONG_QUOTE.len(), emit)
    } else {
        unescape(text, start + 1..end - 1, emit)
    }
}

fn decode_long(text: &str, raw: Range<usize>, emit: &mut impl FnMut(&str)) -> Result<(), Diagnostic> {
    let mut start = raw.start + leading_break(&text[raw.clone()]).len();
    let above_margin = text[raw.clone()].trim_end_matches(BLANKS);
    let Some(content) = above_margin.strip_suffix("\r\n").or_else(|| above_margin.strip_suffix(BREAKS)) else {
        return unescape(text, start..raw.end, emit);
    };
    let margin = &text[raw.start + above_margin.len()..raw.end];
    let end = raw.start + content.len();
    while start < end {
        let line_end = text[start..end].find(BREAKS).map_or(end, |length| start + length);
        let line = &text[start..line_end];
        let indent = line.len() - line.trim_start_matches(BLANKS).len();
        if indent < line.len() {
            if !line.starts_with(margin) {
                let message = "this line does not start with the string's margin";
                let help = "indent it with the same spaces and tabs as the closing `\"\"\"`";
                return Err(Diagnostic::new(Span::new(start, start + indent), message).with_help(help));
            }
            unescape(text, start + margin.len()..line_end, emit)?;
        }
        let line_break = leading_break(&text[line_end..end]);
        emit(line_break);
        start = line_end + line_break.len();
    }
    Ok(())
}

/// The line break that `text` starts with, or nothing.
fn leading_break(text: &str) -> &str {
    &text[..if text.starts_with("\r\n") { 2 } else { usize::from(text.starts_with(BREAKS)) }]
}

fn unescape(text: &str, range: Range<usize>, emit: &mut impl FnMut(&str)) -> Result<(), Diagnostic> {
    let mut rest = &text[range.clone()];
    while let Some((plain, escape)) = rest.split_once('\\') {
        emit(plain);
        let (character, length) = escaped(escape).ok_or_else(|| bad_escape(escape, range.end - escape.len()))?;
        emit(character.encode_utf8(&mut [0; 4]));
        rest = &escape[length..];
    }
    emit(rest);
    Ok(())
}

/// Reads what follows a backslash: the character meant, and the bytes that spell it.
fn escaped(escape: &str) -> Option<(char, usize)> {
    let character = match escape.chars().next()? {
        same @ ('\\' | '\'' | '"') => same,
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'u' => {
            let (digits, _) = escape.strip_prefix("u{")?.split_once('}')?;
            if digits.len() > 6 || digits.starts_with('+') {
                return None;
            }
            let scalar = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            return Some((scalar, digits.len() + "u{}".len()));
        }
        _ => return None,
    };
    Some((character, 1))
}

/// Describes the bad escape whose text, after the backslash, is at `offset`.
fn bad_escape(escape: &str, offset: usize) -> Diagnostic {
    let span = |length| Span::new(offset - 1, offset + length);
    match escape.chars().next() {
        None | Some('\n' | '\r') => {
            Diagnostic::new(span(0), "a backslash cannot join lines").with_help(r"for a backslash itself, write `\\`")
        }
        Some('u') => Diagnostic::new(span(1), "malformed Unicode escape")
            .with_help(r"write 1 to 6 hex digits in braces, as in `\u{e9}`: at most 10FFFF, and no surrogate"),
        Some(other) => Diagnostic::new(span(other.len_utf8()), format!(r"unknown escape `\{}`", other.escape_debug()))
            .with_help(r#"the escapes are \\ \' \" \n \r \t \b \f and \u{...}; for a backslash itself, write `\\`"#),
    }
}
