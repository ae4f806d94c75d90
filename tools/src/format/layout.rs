//! The rules of the layout: from a tree to the pieces that the printer takes.
//!
//! This recurses, but only as deep as the lossless tree, which is bounded.

use protos::syntax::SyntaxKind::{self, *};
use rowan::GreenNodeData;

use super::parts::{Gap, Part};
use super::printer::{self, Break, Piece, Role};

pub(super) fn of_file<'a>(root: &'a GreenNodeData, text: &'a str) -> Vec<Piece<'a>> {
    let mut layout = Layout { pieces: Vec::new(), last_bracket: None };
    for (index, item) in Part::file(root, text).children().iter().enumerate() {
        let separator = if item.kind == EndOfFile { closing("") } else { between_items("") };
        layout.gap(&item.gap, separator, index == 0);
        if item.is_too_deep() { layout.text(item.text) } else { layout.part(item) }
    }
    layout.pieces
}

fn inner(flat: &'static str) -> Break {
    Break { flat, role: Role::Inner, leaves_blank_line: false }
}

/// It keeps a blank line, if the source has any there.
fn between_items(flat: &'static str) -> Break {
    Break { leaves_blank_line: true, ..inner(flat) }
}

fn closing(flat: &'static str) -> Break {
    Break { role: Role::Closing, ..inner(flat) }
}

struct Layout<'a> {
    pieces: Vec<Piece<'a>>,
    /// Where the group of the last braces or Array begins, and where it ends.
    last_bracket: Option<(usize, usize)>,
}

impl<'a> Layout<'a> {
    fn part(&mut self, part: &Part<'a>) {
        if part.is_token() || matches!(part.kind, Literal | NameRef | Name) {
            return self.text(part.text);
        }
        let children = part.children();
        match (part.kind, &children[..]) {
            (Block | Object | ObjectBody, _) => self.braces(&children),
            (Map, [percent, braces @ ..]) => {
                self.text(percent.text);
                self.join(&braces[0].gap, "", OpenBrace);
                self.braces(braces);
            }
            (ArgList | ParamList | NameList | Array, _) => self.list(&children),
            (If, [_, _, _, _, _]) => self.conditional(&children),
            (Group, [_, chain, _]) if chain.kind == OperatorChain => self.grouped_operators(&children),
            (OperatorChain, _) => self.operators(&children),
            (PostfixChain, _) => self.suffixes(&children),
            (kind, _) => self.run(kind, &children),
        }
    }

    fn text(&mut self, text: &'a str) {
        self.pieces.push(Piece::Text(text));
    }

    fn group(&mut self, group: printer::Group, contents: impl FnOnce(&mut Self)) -> usize {
        let start = self.pieces.len();
        self.pieces.push(Piece::Begin(group));
        contents(self);
        self.pieces.push(Piece::End);
        start
    }

    /// Parts of a `parent` with no break between them.
    fn run(&mut self, parent: SyntaxKind, parts: &[Part<'a>]) {
        self.part(&parts[0]);
        for [before, part] in parts.array_windows() {
            if matches!(before.kind, Colon | Equals | Arrow) {
                self.pieces.push(Piece::Fence);
            }
            self.join(&part.gap, if is_tight(parent, before, part) { "" } else { " " }, part.kind);
            self.part(part);
        }
    }

    /// A gap before `next`, where the layout ends no line unless a comment does.
    fn join(&mut self, gap: &Gap<'a>, space: &'static str, next: SyntaxKind) {
        if gap.comments.is_empty() {
            return self.text(space);
        }
        let separator = if matches!(next, CloseParen | CloseBracket | Comma) { closing("") } else { inner(" ") };
        if gap.has_line_break() {
            self.group(printer::Group { is_forced: true, ..Default::default() }, |it| it.gap(gap, separator, true));
        } else {
            self.trailing_comments(gap);
            self.text(separator.flat);
        }
    }

    /// A gap with a break of the innermost group. That must be forced if the gap has a line break.
    fn gap(&mut self, gap: &Gap<'a>, separator: Break, is_first: bool) {
        let is_closing = separator.role == Role::Closing;
        if !gap.has_line_break() {
            if is_closing {
                self.trailing_comments(gap);
            }
            self.pieces.push(Piece::Break(Break { leaves_blank_line: false, ..separator }));
            for comment in gap.comments.iter().filter(|_| !is_closing) {
                self.comment(comment.text);
                self.text(" ");
            }
            return;
        }
        let keeps_blank_lines = separator.leaves_blank_line || is_closing;
        let line_break = |count: usize, is_first: bool| {
            Piece::Break(Break { leaves_blank_line: count > 1 && keeps_blank_lines && !is_first, ..inner(" ") })
        };
        for (index, comment) in gap.comments.iter().enumerate() {
            match comment.line_breaks_before {
                0 if !comment.text.starts_with("/*") && !self.pieces.is_empty() => {
                    self.pieces.push(Piece::Weightless(" "));
                }
                0 => self.space_before_comment(),
                count => self.pieces.push(line_break(count, is_first && index == 0)),
            }
            self.comment(comment.text);
        }
        self.pieces.push(match gap.line_breaks {
            _ if is_closing => Piece::Break(separator),
            0 => Piece::Text(" "),
            count => line_break(count, is_first && gap.comments.is_empty()),
        });
    }

    fn trailing_comments(&mut self, gap: &Gap<'a>) {
        for comment in &gap.comments {
            self.space_before_comment();
            self.comment(comment.text);
        }
    }

    fn space_before_comment(&mut self) {
        let last = self.pieces.iter().rfind(|piece| !matches!(piece, Piece::Begin(_)));
        if !matches!(last, None | Some(Piece::Text("(" | "["))) {
            self.text(" ");
        }
    }

    fn comment(&mut self, text: &'a str) {
        if !text.starts_with("/*") {
            return self.pieces.push(Piece::Weightless(text.trim_end_matches([' ', '\t'])));
        }
        for (index, line) in text.split("\r\n").flat_map(|lines| lines.split('\r')).enumerate() {
            self.text(if index == 0 { "" } else { "\n" });
            self.text(line);
        }
    }

    /// `{ a; b }`, or one item a line.
    fn braces(&mut self, parts: &[Part<'a>]) {
        self.text("{");
        if is_empty(parts) {
            return self.text("}");
        }
        let start = self.group(bracket(parts), |layout| layout.items(parts));
        self.last_bracket = Some((start, self.pieces.len()));
    }

    /// What follows the `{` that `parts` begin with.
    fn items(&mut self, parts: &[Part<'a>]) {
        for (index, item) in parts.iter().enumerate().skip(1) {
            match item.kind {
                _ if is_empty(parts) => {}
                CloseBrace => self.gap(&item.gap, closing(" "), index == 1),
                _ => self.gap(&item.gap, between_items(if index == 1 { " " } else { "; " }), index == 1),
            }
            self.part(item);
        }
    }

    /// The two blocks of `if(c) { a } else { b }` break together.
    fn conditional(&mut self, parts: &[Part<'a>]) {
        let [_, _, first, word, second] = parts else { unreachable!("it has an `else`") };
        let blocks = [first.children(), second.children()];
        if blocks.iter().any(|block| is_empty(block)) {
            return self.run(If, parts);
        }
        self.run(If, &parts[..2]);
        self.join(&first.gap, " ", Block);
        self.text("{");
        let is_forced = blocks.iter().any(|block| bracket(block).is_forced);
        let start = self.group(printer::Group { is_forced, ..bracket(&[]) }, |layout| {
            layout.items(&blocks[0]);
            layout.join(&word.gap, " ", Identifier);
            layout.text(word.text);
            layout.join(&second.gap, " ", Block);
            layout.text("{");
            layout.items(&blocks[1]);
        });
        self.last_bracket = Some((start, self.pieces.len()));
    }

    /// `(a, b)` or `[a, b]`, or one element a line. Plain values keep their rows, as the tiles of a map need to.
    fn list(&mut self, parts: &[Part<'a>]) {
        let [opener, elements @ .., closer] = parts else { unreachable!("a list has two brackets") };
        self.text(opener.text);
        if is_empty(parts) {
            return self.text(closer.text);
        }
        let is_array = opener.kind == OpenBracket;
        let is_table = is_array && elements.iter().all(|part| part.kind == Comma || is_plain_value(part));
        let group = printer::Group { may_hug: !is_array || elements.len() == 1, ..bracket(parts) };
        let mut hugs = None;
        let start = self.group(group, |layout| {
            for (index, element) in elements.iter().enumerate() {
                match element.kind {
                    Comma => layout.join(&element.gap, "", Comma),
                    _ if index == 0 => layout.gap(&element.gap, between_items(""), true),
                    _ if is_table => {
                        layout.gap(&element.gap, Break { role: Role::Filling, ..between_items(" ") }, false)
                    }
                    _ => layout.gap(&element.gap, between_items(" "), false),
                }
                layout.part(element);
            }
            hugs = layout.last_bracket.filter(|&(_, end)| end == layout.pieces.len()).map(|(start, _)| start);
            layout.gap(&closer.gap, closing(""), elements.is_empty());
            layout.text(closer.text);
        });
        self.pieces[start] = Piece::Begin(printer::Group { hugs, ..group });
        self.last_bracket = is_array.then_some((start, self.pieces.len()));
    }

    /// `a + b * c`, or a line for each operand of its loosest operator.
    fn operators(&mut self, chain: &[Part<'a>]) {
        let operations = Operations::of(chain);
        let group = printer::Group { is_forced: operations.has_line_break(), may_hug: true, ..Default::default() };
        self.group(group, |layout| layout.operands(chain, &operations));
    }

    /// As [`Layout::operators`] in parentheses, which then have lines of their own.
    fn grouped_operators(&mut self, parts: &[Part<'a>]) {
        let (chain, brackets) = (parts[1].children(), bracket(parts));
        let operations = Operations::of(&chain);
        let is_forced = brackets.is_forced || operations.has_line_break();
        self.text("(");
        self.group(printer::Group { is_forced, may_hug: true, is_bracket: false, ..brackets }, |layout| {
            layout.gap(&parts[1].gap, inner(""), true);
            layout.operands(&chain, &operations);
            layout.gap(&parts[2].gap, closing(""), false);
            layout.text(")");
        });
    }

    fn operands(&mut self, chain: &[Part<'a>], operations: &Operations<'a>) {
        self.part(&chain[0]);
        for (index, (link, operation)) in chain[1..].iter().zip(&operations.parts).enumerate() {
            self.join(&link.gap, " ", Operation);
            if index < operations.first_loosest {
                self.run(Operation, operation);
            } else {
                self.text(operation[0].text);
                self.gap(&operation[1].gap, inner(" "), false);
                self.part(&operation[1]);
            }
        }
    }

    /// `a.b().c()`, or a line for each `.` that follows a call.
    fn suffixes(&mut self, chain: &[Part<'a>]) {
        let may_break = |[before, part]: &[Part<'_>; 2]| {
            part.gap.has_line_break() || matches!(before.kind, Send | Call) && part.text.starts_with('.')
        };
        let links = chain.array_windows();
        let is_forced = chain.iter().any(|part| part.gap.has_line_break());
        if !is_forced && links.clone().filter(|link| may_break(link)).count() < 2 {
            return self.run(PostfixChain, chain);
        }
        self.group(printer::Group { is_forced, may_hug: true, ..Default::default() }, |layout| {
            layout.part(&chain[0]);
            for link @ [_, part] in links {
                match may_break(link) {
                    true => layout.gap(&part.gap, inner(""), false),
                    false => layout.join(&part.gap, if part.kind == ObjectBody { " " } else { "" }, part.kind),
                }
                layout.part(part);
            }
        });
    }
}

/// The operators of a chain, each with its right operand. They bind ever more loosely.
struct Operations<'a> {
    parts: Vec<Vec<Part<'a>>>,
    first_loosest: usize,
}

impl<'a> Operations<'a> {
    fn of(chain: &[Part<'a>]) -> Operations<'a> {
        let parts: Vec<_> = chain[1..].iter().map(Part::children).collect();
        let loosest = parts[parts.len() - 1][0].kind.precedence();
        Operations { first_loosest: parts.partition_point(|it| it[0].kind.precedence() > loosest), parts }
    }

    fn has_line_break(&self) -> bool {
        self.parts[self.first_loosest..].iter().any(|operation| operation[1].gap.has_line_break())
    }
}

/// The group of a bracket's contents, which stays broken if the author has broken it.
fn bracket(parts: &[Part<'_>]) -> printer::Group {
    let is_forced = parts.iter().skip(1).any(|part| part.gap.has_line_break());
    printer::Group { is_forced, is_bracket: true, ..Default::default() }
}

fn is_empty(brackets: &[Part<'_>]) -> bool {
    matches!(brackets, [_, closer] if closer.gap.comments.is_empty())
}

fn is_plain_value(part: &Part<'_>) -> bool {
    matches!(part.kind, Literal | NameRef) || part.kind == Prefix && part.children()[1].kind == Literal
}

/// Whether no space goes between two neighbours.
fn is_tight(parent: SyntaxKind, before: &Part<'_>, part: &Part<'_>) -> bool {
    match (before.kind, part.kind) {
        // Operators that touch would be one token.
        _ if parent == Prefix || before.kind == Caret => !part.text.starts_with(['!', '-', '~', '^', '%']),
        _ if parent == PostfixChain => part.kind != ObjectBody,
        (Dot | Ellipsis | OpenParen | OpenBracket, _) => true,
        (_, Colon | Comma | Dot | OpenParen | CloseParen | CloseBracket | ArgList) => true,
        (Identifier, Group) => matches!(parent, If | While | Until),
        _ => false,
    }
}
