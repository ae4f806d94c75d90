//! The grammar of `format`'s templates, which is Rust's without named arguments.
//!
//! ```text
//! placeholder = "{" [position] [":" [[fill] align] [sign] ["#"] ["0"] [count] ["." (count | "*")] [style]] "}"
//! count       = digits | position "$"
//! ```

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Debug,
    /// `b`, `o`, `x` or `X`.
    Radix(u8),
    /// `e` or `E`.
    Exponent(u8),
}

/// A width or a precision.
#[derive(Clone, Copy)]
pub enum Count {
    Literal(usize),
    Argument(usize),
}

#[derive(Clone, Copy)]
pub struct Spec {
    pub fill: char,
    pub align: Option<Align>,
    pub shows_plus: bool,
    pub shows_radix: bool,
    pub pads_with_zeros: bool,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    pub style: Style,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// The position of an argument, and how to write it if that was said.
    Placeholder(usize, Option<Spec>),
}

/// What is wrong with a template.
pub type Flaw = &'static str;

pub struct Template<'a> {
    text: &'a str,
    at: usize,
    /// The argument of the next placeholder that names none.
    next_position: usize,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str) -> Template<'a> {
        Template { text, at: 0, next_position: 0 }
    }

    /// How many scalars have been read.
    pub fn index(&self) -> usize {
        self.text[..self.at].chars().count()
    }

    #[inline]
    pub fn next_piece(&mut self) -> Result<Option<Piece<'a>>, Flaw> {
        let rest = &self.text[self.at..];
        Ok(Some(match rest.as_bytes() {
            [] => return Ok(None),
            [b'{', b'}', ..] => {
                self.at += 2;
                Piece::Placeholder(self.take_position(), None)
            }
            [b'{', b'{', ..] | [b'}', b'}', ..] => {
                self.at += 2;
                Piece::Text(&rest[..1])
            }
            [b'{', ..] => self.placeholder()?,
            [b'}', ..] => return Err("this `}` closes nothing; write `}}` for a brace"),
            bytes => {
                let len = bytes.iter().position(|byte| matches!(byte, b'{' | b'}')).unwrap_or(rest.len());
                self.at += len;
                Piece::Text(&rest[..len])
            }
        }))
    }

    fn placeholder(&mut self) -> Result<Piece<'a>, Flaw> {
        self.at += 1;
        let position = self.number();
        let spec = self.eat(b':').then(|| self.spec()).transpose()?;
        while self.eat(b' ') {}
        match self.peek() {
            Some(b'}') => self.at += 1,
            None => return Err("a `{` is never closed; write `{{` for a brace"),
            Some(_) if spec.is_some() => return Err("expected `}`, or one of the styles `?` `x` `X` `b` `o` `e` `E`"),
            Some(_) => {
                return Err("arguments have no names; write `{}` or a position such as `{0}`, or `{{` for a brace");
            }
        }
        // After the spec, because a precision of `*` takes its argument first.
        Ok(Piece::Placeholder(position.unwrap_or_else(|| self.take_position()), spec))
    }

    fn spec(&mut self) -> Result<Spec, Flaw> {
        let (fill, align) = self.fill_and_align();
        let shows_plus = self.eat(b'+');
        if !shows_plus {
            self.eat(b'-');
        }
        let shows_radix = self.eat(b'#');
        let pads_with_zeros = !self.text[self.at..].starts_with("0$") && self.eat(b'0');
        let width = self.count();
        let precision = self.eat(b'.').then(|| self.precision()).transpose()?;
        Ok(Spec { fill, align, shows_plus, shows_radix, pads_with_zeros, width, precision, style: self.style() })
    }

    fn fill_and_align(&mut self) -> (char, Option<Align>) {
        let align_of = |scalar| match scalar {
            Some('<') => Some(Align::Left),
            Some('^') => Some(Align::Centre),
            Some('>') => Some(Align::Right),
            _ => None,
        };
        let mut scalars = self.text[self.at..].chars();
        let first = scalars.next();
        // `{:}>` is an empty spec and some text.
        if let Some((fill, align)) = first.filter(|&fill| fill != '}').zip(align_of(scalars.next())) {
            self.at += fill.len_utf8() + 1;
            return (fill, Some(align));
        }
        (' ', align_of(first).inspect(|_| self.at += 1))
    }

    fn precision(&mut self) -> Result<Count, Flaw> {
        if self.eat(b'*') {
            return Ok(Count::Argument(self.take_position()));
        }
        self.count().ok_or("expected a precision after the `.`, as in `{:.2}`")
    }

    fn style(&mut self) -> Style {
        let style = match self.peek() {
            Some(b'?') => Style::Debug,
            Some(letter @ (b'b' | b'o' | b'x' | b'X')) => Style::Radix(letter),
            Some(letter @ (b'e' | b'E')) => Style::Exponent(letter),
            _ => return Style::Plain,
        };
        self.at += 1;
        if matches!(style, Style::Radix(b'x' | b'X')) {
            self.eat(b'?');
        }
        style
    }

    fn count(&mut self) -> Option<Count> {
        let number = self.number()?;
        Some(if self.eat(b'$') { Count::Argument(number) } else { Count::Literal(number) })
    }

    /// A number too large for a `usize` gives the largest.
    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            number = Some(number.unwrap_or(0usize).saturating_mul(10).saturating_add((digit - b'0').into()));
            self.at += 1;
        }
        number
    }

    fn take_position(&mut self) -> usize {
        self.next_position += 1;
        self.next_position - 1
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == Some(byte);
        self.at += usize::from(is_there);
        is_there
    }
}
