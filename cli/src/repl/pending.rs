//! Whether an input goes on. Each line is looked at once, so a long input costs no more than its length.

use protos::syntax::{self, SyntaxKind};

#[derive(Default)]
pub struct Pending {
    open_brackets: usize,
    last: Option<SyntaxKind>,
    /// How a long string or a block comment began, while it is open.
    inside: Option<&'static str>,
    /// No later line could mend it.
    is_broken: bool,
}

impl Pending {
    pub fn of(input: &str) -> Pending {
        let mut pending = Pending::default();
        pending.add_line(input);
        pending
    }

    pub fn add_line(&mut self, line: &str) {
        use SyntaxKind::*;
        // With this line break, only what is still open reaches the end.
        let text = format!("{} {line}\n", self.inside.take().unwrap_or_default());
        let text = text.strip_prefix(' ').unwrap_or(&text);
        for leaf in syntax::parse(text).leaves() {
            let (token, is_open) = (leaf.span.of(text), leaf.span.end as usize == text.len());
            match leaf.kind {
                OpenParen | OpenBracket | OpenBrace => self.open_brackets += 1,
                CloseParen | CloseBracket | CloseBrace if self.open_brackets > 0 => self.open_brackets -= 1,
                CloseParen | CloseBracket | CloseBrace => self.is_broken = true,
                BlockComment if is_open => self.inside = Some("/*"),
                Str if is_open && token.starts_with(r#"""""#) => self.inside = Some(r#"""""#),
                Str if token.len() < 2 || !token.ends_with(&token[..1]) => self.is_broken = true,
                _ => {}
            }
            self.last = Some(leaf.kind).filter(|kind| !kind.is_trivia()).or(self.last);
        }
    }

    /// Whether it is only blanks and whole comments.
    pub fn is_blank(&self) -> bool {
        self.last.is_none() && self.inside.is_none()
    }

    pub fn needs_more(&self) -> bool {
        use SyntaxKind::*;
        let wants_operand = self.last.is_some_and(|last| (Colon..=ShiftRight).contains(&last));
        !self.is_broken && (self.open_brackets > 0 || self.inside.is_some() || wants_operand)
    }
}
