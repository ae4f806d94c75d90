//! Habits from Lua, JavaScript, Python and Rust that show up as two operands side by side.

use super::Site;
use crate::syntax::Diagnostic;
use crate::syntax::SyntaxKind::*;

impl Site<'_> {
    /// Recognizes another language's keyword at this token or just before it.
    pub(super) fn foreign_habit(self) -> Option<Diagnostic> {
        let before = self.previous().filter(|_| self.follows_operand() && !self.token().starts_line)?;
        let is_bare = before.previous().is_none_or(|dot| dot.kind() != Dot);
        let starts_operand = self.kind().is_atom() || self.kind() == Bang;
        let after_keyword = (is_bare && starts_operand).then(|| before.keyword_habit()).flatten();
        after_keyword.or_else(|| self.infix_word()).or_else(|| before.header_without_block())
    }

    /// At a word that an operand follows.
    fn keyword_habit(self) -> Option<Diagnostic> {
        let (keyword, next) = (self.word(), self.ahead(1));
        let (message, help) = match keyword {
            "local" if next.word() == "function" => return next.keyword_habit(),
            "let" | "local" | "var" | "const" => {
                let name = if next.word() == "mut" { next.ahead(1) } else { next };
                let equals = name.find(|site| site.kind() == Equals);
                let value = if equals.kind() == Equals { equals.ahead(1).rest("...") } else { "null" };
                (
                    format!("there is no `{keyword}`"),
                    format!("create a slot with `:`, as in `{}: {value}`", name.word()),
                )
            }
            "function" | "fn" | "func" | "def" => {
                let opener = next.find(|site| site.kind() == OpenParen);
                let params = if opener.kind() == OpenParen { opener.up_to(opener.skip(), "(...)") } else { "()" };
                let help = format!("put a closure in a slot: `{}: {params} => {{ ... }}`", next.up_to(opener, "name"));
                (format!("there is no `{keyword}` declaration"), help)
            }
            "if" if self.previous().is_some_and(|before| before.word() == "else") => {
                ("there is no `else if`".into(), self.nested_if())
            }
            "if" | "while" | "for" => {
                (format!("`{keyword}` needs parentheses"), format!("write `{keyword}({}) {{ ... }}`", self.header()))
            }
            "else" if next.word() == "if" => return Some(self.else_without_block()),
            "return" => ("`return` cannot be an operand".into(), format!("write `({})`", self.rest("return value"))),
            "not" => ("there is no `not` operator".into(), format!("write `!{}`", next.word())),
            "new" => ("there is no `new`".into(), format!("call the prototype: `{}`", next.rest("Thing()"))),
            _ => return None,
        };
        Some(self.error(message).with_help(help))
    }

    /// At a word that follows an operand.
    fn infix_word(self) -> Option<Diagnostic> {
        let word = self.word();
        let help = match word {
            "and" => "write `&&`".into(),
            "or" => "write `||`".into(),
            "elif" | "elseif" | "elsif" => self.nested_if(),
            "then" | "do" => "put the body in braces: `{ ... }`".into(),
            _ => return None,
        };
        Some(self.error(format!("there is no `{word}`")).with_help(help))
    }

    /// At the `)` of `if(c)` or `while(c)`, when something other than a block follows.
    fn header_without_block(self) -> Option<Diagnostic> {
        let keyword = self.at(self.token().partner()?).previous()?;
        let body = self.ahead(1);
        (matches!(keyword.word(), "if" | "while") && self.kind() == CloseParen && body.kind() != Comma).then(|| {
            let help = format!("write `{} {{ {} }}`", keyword.up_to(body, "if(...)"), body.rest("..."));
            body.error(format!("the body of `{}` needs braces", keyword.word())).with_help(help)
        })
    }

    /// At a word that begins a second condition.
    pub(super) fn nested_if(self) -> String {
        format!("nest it: `else {{ if({}) {{ ... }} }}`", self.header())
    }

    /// The text between this keyword and its body, without any parentheses around it.
    fn header(&self) -> &str {
        let first = self.ahead(1);
        let body = first.find(|site| site.kind() == OpenBrace || matches!(site.word(), "then" | "do"));
        match first.token().partner() {
            Some(closer) if closer + 1 == body.index => first.ahead(1).up_to(self.at(closer), "..."),
            _ => first.up_to(body, "..."),
        }
    }
}
