//! Strict JSON, one event at a time, from a whole text or from pieces of one.
//!
//! The usual parsers recurse, need the whole text, or round numbers. This one keeps its nesting in a `Vec`, can stop
//! anywhere without going over a long token again, and hands numbers on as their digits.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Array,
    Object,
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Start(Container),
    End(Container),
    Name(&'a str),
    Null,
    Boolean(bool),
    String(&'a str),
    Number(Numeral<'a>),
}

/// A valid number: a sign, whole digits up to `point`, a point and digits up to `mark`, then an exponent.
#[derive(Clone, Copy)]
pub struct Numeral<'a> {
    pub text: &'a str,
    point: usize,
    mark: usize,
}

impl<'a> Numeral<'a> {
    /// With its sign.
    pub fn whole(self) -> &'a str {
        &self.text[..self.point]
    }

    pub fn fraction(self) -> &'a str {
        self.text.get(self.point + 1..self.mark).unwrap_or("")
    }

    /// With its sign.
    pub fn exponent(self) -> &'a str {
        self.text.get(self.mark + 1..).unwrap_or("")
    }

    pub fn is_integer(self) -> bool {
        self.point == self.text.len()
    }
}

/// What is wrong at a byte offset of the text.
pub struct Flaw {
    pub offset: usize,
    pub reason: Cow<'static, str>,
}

pub type Read<T> = Result<T, Box<Flaw>>;

impl Flaw {
    #[cold]
    pub fn at(offset: usize, reason: impl Into<Cow<'static, str>>) -> Box<Flaw> {
        Box::new(Flaw { offset, reason: reason.into() })
    }

    #[cold]
    fn expected(what: &str, text: &str, offset: usize) -> Box<Flaw> {
        let found = text[offset..].chars().next().map_or("the end of the text".into(), |scalar| match scalar {
            '!'..='~' => format!("`{scalar}`"),
            _ => format!("U+{:04X}", u32::from(scalar)),
        });
        Flaw::at(offset, format!("expected {what}, found {found}"))
    }
}

/// How far a text goes: its line ends, and the scalars after the last.
#[derive(Clone, Copy, Default)]
pub struct Place {
    lines: usize,
    columns: usize,
}

impl Place {
    pub fn after(self, text: &str) -> Place {
        match text.rsplit_once('\n') {
            Some((_, last)) => Place {
                lines: self.lines + memchr::memchr_iter(b'\n', text.as_bytes()).count(),
                columns: last.chars().count(),
            },
            None => Place { columns: self.columns + text.chars().count(), ..self },
        }
    }

    /// The message for a flaw in `text`, which starts here.
    pub fn explain(self, text: &str, flaw: &Flaw) -> String {
        let Place { lines, columns } = self.after(&text[..flaw.offset]);
        format!("bad JSON at line {}, column {}: {}", lines + 1, columns + 1, flaw.reason)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expecting {
    #[default]
    Value,
    FirstElement,
    FirstName,
    Name,
    Colon,
    /// A comma or a closing bracket; or nothing, after the outermost value.
    Separator,
}

#[derive(Default)]
pub struct Reader {
    /// The text before this is done with. Whoever drops that part must zero this.
    pub offset: usize,
    /// Where the last event began, or as much of it as is in the present text.
    pub event_offset: usize,
    expecting: Expecting,
    open: Vec<Container>,
    /// The value of a String that has escapes, or that is in pieces.
    unescaped: String,
    is_in_string: bool,
    /// How much of a number that was cut off has been seen.
    numeral_bytes: usize,
}

impl Reader {
    pub fn owned_bytes(&self) -> usize {
        self.open.capacity() + self.unescaped.capacity()
    }

    /// The next event, or none if `text` has no more. Unless it `is_last`, a longer text may be offered next.
    #[inline(always)]
    pub fn next<'a>(&'a mut self, text: &'a str, is_last: bool) -> Read<Option<Event<'a>>> {
        use Expecting::*;
        if !is_last && self.offset == text.len() {
            return Ok(None);
        }
        if self.is_in_string {
            self.event_offset = self.offset;
            return self.rest_of_string(text, is_last);
        }
        loop {
            let Some(&byte) = text.as_bytes().get(self.offset) else {
                let is_whole = self.expecting == Separator && self.open.is_empty();
                return if is_whole || !is_last { Ok(None) } else { Err(self.unexpected(text)) };
            };
            self.event_offset = self.offset;
            match (byte, self.expecting) {
                (b' ' | b'\n' | b'\r' | b'\t', _) => {}
                (b'"', Value | FirstElement | FirstName | Name) => return self.string(text, is_last),
                (b':', Colon) => self.expecting = Value,
                (b',', Separator) => match self.open.last() {
                    Some(Container::Array) => self.expecting = Value,
                    Some(Container::Object) => self.expecting = Name,
                    None => return Err(self.unexpected(text)),
                },
                (b'-' | b'0'..=b'9', Value | FirstElement) => return self.number(text, is_last),
                (b'[', Value | FirstElement) => return Ok(Some(self.start(Container::Array, FirstElement))),
                (b'{', Value | FirstElement) => return Ok(Some(self.start(Container::Object, FirstName))),
                (b']', Separator | FirstElement) => return self.end(Container::Array, text),
                (b'}', Separator | FirstName) => return self.end(Container::Object, text),
                (b't', Value | FirstElement) => return self.word("true", Event::Boolean(true), text, is_last),
                (b'f', Value | FirstElement) => return self.word("false", Event::Boolean(false), text, is_last),
                (b'n', Value | FirstElement) => return self.word("null", Event::Null, text, is_last),
                _ => return Err(self.unexpected(text)),
            }
            self.offset += 1;
        }
    }

    #[cold]
    fn unexpected(&self, text: &str) -> Box<Flaw> {
        let wanted = match (self.expecting, self.open.last()) {
            (Expecting::Value, _) => "a value",
            (Expecting::FirstElement, _) => "a value or `]`",
            (Expecting::FirstName, _) => "a name in double quotes or `}`",
            (Expecting::Name, _) => "a name in double quotes",
            (Expecting::Colon, _) => "`:`",
            (Expecting::Separator, Some(Container::Array)) => "`,` or `]`",
            (Expecting::Separator, Some(Container::Object)) => "`,` or `}`",
            (Expecting::Separator, None) => "the end of the text",
        };
        Flaw::expected(wanted, text, self.offset)
    }

    #[inline(always)]
    fn pass(&mut self, bytes: usize, expecting: Expecting) {
        self.offset += bytes;
        self.expecting = expecting;
    }

    #[inline(always)]
    fn start(&mut self, container: Container, expecting: Expecting) -> Event<'static> {
        self.open.push(container);
        self.pass(1, expecting);
        Event::Start(container)
    }

    #[inline(always)]
    fn end(&mut self, container: Container, text: &str) -> Read<Option<Event<'static>>> {
        self.open.pop_if(|innermost| *innermost == container).ok_or_else(|| self.unexpected(text))?;
        self.pass(1, Expecting::Separator);
        Ok(Some(Event::End(container)))
    }

    #[inline(always)]
    fn word<'a>(&mut self, word: &str, event: Event<'a>, text: &str, is_last: bool) -> Read<Option<Event<'a>>> {
        let rest = &text[self.offset..];
        if !rest.starts_with(word) {
            return if !is_last && word.starts_with(rest) { Ok(None) } else { Err(self.unexpected(text)) };
        }
        self.pass(word.len(), Expecting::Separator);
        Ok(Some(event))
    }

    #[inline(always)]
    fn number<'a>(&mut self, text: &'a str, is_last: bool) -> Read<Option<Event<'a>>> {
        let (bytes, start) = (text.as_bytes(), self.offset);
        let is_in_numeral = |byte: &u8| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E');
        if !is_last && bytes[start + self.numeral_bytes..].iter().all(is_in_numeral) {
            self.numeral_bytes = bytes.len() - start;
            return Ok(None);
        }
        self.numeral_bytes = 0;
        let digits_from = |first: usize| match bytes[first..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            0 => Err(Flaw::expected("a digit", text, first)),
            count => Ok(first + count),
        };
        let first = start + usize::from(bytes[start] == b'-');
        let point = digits_from(first)?;
        if bytes[first] == b'0' && point > first + 1 {
            return Err(Flaw::at(first, "a number cannot have a leading zero"));
        }
        let mark = if bytes.get(point) == Some(&b'.') { digits_from(point + 1)? } else { point };
        let end = match bytes[mark..] {
            [b'e' | b'E', b'+' | b'-', ..] => digits_from(mark + 2)?,
            [b'e' | b'E', ..] => digits_from(mark + 1)?,
            _ => mark,
        };
        self.pass(end - start, Expecting::Separator);
        Ok(Some(Event::Number(Numeral { text: &text[start..end], point: point - start, mark: mark - start })))
    }

    #[inline(always)]
    fn string<'a>(&'a mut self, text: &'a str, is_last: bool) -> Read<Option<Event<'a>>> {
        let start = self.offset + 1;
        self.offset = start + plain_len(&text.as_bytes()[start..]);
        let plain = &text[start..self.offset];
        if text.as_bytes().get(self.offset) == Some(&b'"') {
            return Ok(Some(if self.close_string() { Event::Name(plain) } else { Event::String(plain) }));
        }
        plain.clone_into(&mut self.unescaped);
        self.is_in_string = true;
        self.rest_of_string(text, is_last)
    }

    /// Passes the closing quote, and answers whether the String was a name.
    #[inline(always)]
    fn close_string(&mut self) -> bool {
        let is_name = matches!(self.expecting, Expecting::FirstName | Expecting::Name);
        self.pass(1, if is_name { Expecting::Colon } else { Expecting::Separator });
        is_name
    }

    #[inline(never)]
    fn rest_of_string(&mut self, text: &str, is_last: bool) -> Read<Option<Event<'_>>> {
        loop {
            let plain = &text[self.offset..][..plain_len(&text.as_bytes()[self.offset..])];
            self.unescaped.push_str(plain);
            self.offset += plain.len();
            let escaped = match text.as_bytes().get(self.offset) {
                Some(b'"') => break,
                Some(b'\\') => escape(text, self.offset)?,
                Some(b'\n' | b'\r') => return Err(Flaw::at(self.offset, "the line ends inside a string")),
                Some(control) => return Err(Flaw::at(self.offset, format!("U+{control:04X} must be escaped"))),
                None => None,
            };
            let Some((scalar, end)) = escaped else {
                return if is_last { Err(Flaw::at(text.len(), "the text ends inside a string")) } else { Ok(None) };
            };
            self.unescaped.push(scalar);
            self.offset = end;
        }
        self.is_in_string = false;
        Ok(Some(if self.close_string() { Event::Name(&self.unescaped) } else { Event::String(&self.unescaped) }))
    }
}

/// How many bytes come before the first that a String must escape: `"`, `\` or a control.
#[inline(always)]
pub fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    // A byte below `bound` borrows, which sets its top bit. Only later bytes can be set falsely.
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word & (ONES << 7);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().copied().map(u64::from_le_bytes).enumerate() {
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        if let found @ 1.. = below(word, 0x20) | equal(b'"') | equal(b'\\') {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}

/// The scalar of the escape at `start`, and where it ends. There is none if the text ends first.
fn escape(text: &str, start: usize) -> Read<Option<(char, usize)>> {
    let scalar = match text.as_bytes().get(start + 1) {
        None => return Ok(None),
        Some(b'u') => return unicode_escape(text, start),
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        Some(b'b') => '\x08',
        Some(b'f') => '\x0c',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(_) => return Err(Flaw::expected(r#"one of `"\/bfnrtu` after `\`"#, text, start + 1)),
    };
    Ok(Some((scalar, start + 2)))
}

fn unicode_escape(text: &str, start: usize) -> Read<Option<(char, usize)>> {
    const LENGTH: usize = r"\u0000".len();
    let unpaired = || Flaw::at(start, "this escape is half of a surrogate pair");
    let Some(first) = code_unit(text, start + 2)? else { return Ok(None) };
    if let Some(scalar) = char::from_u32(first.into()) {
        return Ok(Some((scalar, start + LENGTH)));
    }
    let second = match text.as_bytes()[start + LENGTH..] {
        [] | [b'\\'] => None,
        [b'\\', b'u', ..] => code_unit(text, start + LENGTH + 2)?,
        _ => return Err(unpaired()),
    };
    let Some(second) = second else { return Ok(None) };
    let scalar = char::decode_utf16([first, second]).next().and_then(Result::ok).ok_or_else(unpaired)?;
    Ok(Some((scalar, start + 2 * LENGTH)))
}

fn code_unit(text: &str, start: usize) -> Read<Option<u16>> {
    let mut unit = 0;
    for offset in start..start + 4 {
        let Some(&byte) = text.as_bytes().get(offset) else { return Ok(None) };
        let digit = char::from(byte).to_digit(16).ok_or_else(|| Flaw::expected("a hexadecimal digit", text, offset))?;
        unit = unit << 4 | digit as u16;
    }
    Ok(Some(unit))
}
