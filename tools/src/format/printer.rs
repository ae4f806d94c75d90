//! Chooses where lines end.
//!
//! A group is written *flat* if it fits on its line, and otherwise *broken*: each of its own breaks ends a line. In
//! between, it may *hug*: it stays flat while a bracket inside it breaks, as in `xs.each(x => {`. A broken group's lines
//! are indented one step from the line that it began on.
//!
//! Formatting is stable because the layout forces every group that it finds broken, and nothing here depends on whether
//! a group was forced or merely too long.

use unicode_width::UnicodeWidthStr;

const LINE_WIDTH: usize = 120;
const INDENT: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// Text that ends its line, and may pass the margin: a `//` comment.
    Weightless(&'a str),
    Begin(Group),
    End,
    Break(Break),
    /// What comes after is no reason to break a group that has ended before.
    Fence,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub is_forced: bool,
    /// It begins just inside a bracket, so the groups around it can hug it.
    pub is_bracket: bool,
    pub may_hug: bool,
    /// The index of a group that it hugs if only what follows is too long.
    pub hugs: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Break {
    /// What stands for it where it ends no line.
    pub flat: &'static str,
    pub role: Role,
    pub leaves_blank_line: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Inner,
    /// Before a closing bracket, so the next line is not indented.
    Closing,
    /// Even in a broken group, it ends a line only if that is full.
    Filling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Flat,
    Hugging,
    /// With the indentation of the line that it began on.
    Broken(usize),
}

pub(super) fn print(pieces: &[Piece<'_>]) -> String {
    let mut printer = Printer { pieces, text: String::new(), column: 0, indent: 0, open: Vec::new() };
    (0..pieces.len()).for_each(|index| printer.piece(index));
    printer.text
}

struct Printer<'a> {
    pieces: &'a [Piece<'a>],
    text: String,
    column: usize,
    /// Of the present line.
    indent: usize,
    open: Vec<Mode>,
}

impl Printer<'_> {
    fn piece(&mut self, index: usize) {
        match self.pieces[index] {
            Piece::Text(text) | Piece::Weightless(text) => self.write(text),
            Piece::Begin(_) if self.open.last() == Some(&Mode::Flat) => self.open.push(Mode::Flat),
            Piece::Begin(group) => self.open.push(self.choose_mode(group, index)),
            Piece::End => _ = self.open.pop(),
            Piece::Break(it) => match self.open.last() {
                None => self.end_line(it, 0),
                Some(&Mode::Broken(indent)) if it.role == Role::Closing => self.end_line(it, indent),
                Some(&Mode::Broken(indent)) if it.role == Role::Inner || !self.fits_after_space(index) => {
                    self.end_line(it, indent + INDENT);
                }
                Some(_) => self.write(it.flat),
            },
            Piece::Fence => {}
        }
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column = match text.rsplit_once(['\n', '\r']) {
            Some((_, last_line)) => width(last_line),
            None => self.column + width(text),
        };
    }

    fn end_line(&mut self, it: Break, indent: usize) {
        if !self.text.is_empty() {
            self.text.push_str(if it.leaves_blank_line { "\n\n" } else { "\n" });
            self.text.extend(std::iter::repeat_n(' ', indent));
            (self.column, self.indent) = (indent, indent);
        }
    }

    fn choose_mode(&self, group: Group, start: usize) -> Mode {
        let broken = Mode::Broken(self.indent);
        if group.is_forced {
            return broken;
        }
        let (mut column, mut depth, mut otherwise) = (self.column, 0, broken);
        let around_a_break = if group.may_hug { Mode::Hugging } else { broken };
        for (index, piece) in self.pieces.iter().enumerate().skip(start + 1) {
            match *piece {
                Piece::Begin(inner) if inner.is_forced && inner.is_bracket => return around_a_break,
                Piece::Begin(inner) if inner.is_forced => return otherwise,
                Piece::Begin(_) if group.hugs == Some(index) => (depth, otherwise) = (depth + 1, around_a_break),
                Piece::Begin(_) => depth += 1,
                Piece::End if depth == 0 && self.fits_until_break(index + 1, column) => return Mode::Flat,
                Piece::End if depth == 0 => break,
                Piece::End => depth -= 1,
                Piece::Text(text) | Piece::Break(Break { flat: text, .. }) => {
                    let (width, has_more_lines) = first_line(text);
                    column += width;
                    if column > LINE_WIDTH {
                        break;
                    } else if has_more_lines {
                        return around_a_break;
                    }
                }
                Piece::Weightless(_) | Piece::Fence => {}
            }
        }
        otherwise
    }

    fn fits_after_space(&self, index: usize) -> bool {
        self.fits_until_break(index + 1, self.column + 1)
    }

    /// Whether the pieces from `start` on fit at `column`, as far as the first place where the line could end.
    fn fits_until_break(&self, start: usize, mut column: usize) -> bool {
        let (mut open, mut begun) = (&self.open[..], 0);
        for piece in &self.pieces[start..] {
            let text = match *piece {
                Piece::Text(text) => text,
                Piece::Break(it) if begun == 0 && open.last() == Some(&Mode::Hugging) => it.flat,
                Piece::Break(_) | Piece::Weightless(_) | Piece::Fence => break,
                Piece::Begin(_) => {
                    begun += 1;
                    continue;
                }
                Piece::End => {
                    if begun > 0 {
                        begun -= 1
                    } else {
                        open = &open[..open.len() - 1]
                    }
                    continue;
                }
            };
            let (width, has_more_lines) = first_line(text);
            column += width;
            if column > LINE_WIDTH || has_more_lines {
                break;
            }
        }
        column <= LINE_WIDTH
    }
}

/// Its width, and whether there are more lines. Of a huge text, only enough is read to know that it cannot fit.
fn first_line(text: &str) -> (usize, bool) {
    let start = &text[..text.floor_char_boundary(16 * LINE_WIDTH)];
    start.split_once(['\n', '\r']).map_or_else(|| (width(start), false), |(line, _)| (width(line), true))
}

fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}
