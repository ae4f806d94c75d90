//! Things with separators: sequences, which use line breaks and `;`, and
//! lists, which use `,`. These loops are where the parser recovers.

use foldhash::{HashSet, HashSetExt};

use super::Parser;
use crate::syntax::SyntaxKind::{self, *};
use crate::syntax::hints::Site;

impl Parser<'_> {
    /// `a; b`, or one item a line, up to the end of the brackets or the file.
    #[inline]
    pub(super) fn sequence(&mut self, item: impl Fn(&mut Self)) {
        let start = self.position;
        let mut has_commas = false;
        while !self.current().kind.ends_contents() {
            let item_start = self.position;
            self.is_recovering = false;
            item(self);
            let next = self.current();
            let is_separated = next.kind.ends_contents() || (next.starts_line && self.position > item_start);
            if !is_separated {
                self.separator(start, item_start, &mut has_commas);
            }
        }
    }

    /// Consumes the `;` after an item, or whatever stands in its place.
    fn separator(&mut self, sequence_start: usize, item_start: usize, has_commas: &mut bool) {
        match self.current().kind {
            Semicolon => {
                let next = self.token(self.position + 1);
                if next.starts_line || next.kind.ends_contents() {
                    self.error(|site| site.trailing_separator(item_start));
                }
                self.bump();
            }
            Comma => {
                if !std::mem::replace(has_commas, true) {
                    self.error(|site| site.comma_in_sequence(sequence_start));
                }
                self.leaf(Error);
            }
            _ => {
                self.expected("a new line or `;`");
                let start = self.position;
                self.skip_token_that_starts_line();
                self.finish(Error, start);
                self.skip_until(|token| token.begins_item() || token.kind == Semicolon);
                // That `;` ended an item in error, so it is not worth another.
                if self.at_attached(Semicolon) {
                    self.bump();
                }
            }
        }
    }

    /// Ensures progress when a line starts with something that no rule takes.
    fn skip_token_that_starts_line(&mut self) {
        if self.current().starts_line {
            self.position = self.current().partner().unwrap_or(self.position) + 1;
        }
    }

    /// `(a, b)` or `[a, b]`, brackets included.
    #[inline]
    fn list(&mut self, element: impl Fn(&mut Self)) {
        let opener = self.position;
        self.bracketed(|parser| {
            while !parser.current().kind.ends_contents() {
                element(parser);
                if parser.current().kind.ends_contents() || !parser.comma(opener) {
                    break;
                }
            }
        });
    }

    /// Consumes the `,` after an element. Answers whether the list goes on.
    fn comma(&mut self, opener: usize) -> bool {
        if !self.at_attached(Comma) {
            if self.tokens[opener].partner().is_none() {
                return false;
            }
            self.error(Site::missing_comma);
            self.skip_until(|token| token.kind == Comma);
            if !self.at(Comma) {
                return false;
            }
        }
        if self.token(self.position + 1).kind.is_closer() {
            self.error(|site| site.trailing_separator(opener));
        }
        self.bump();
        self.is_recovering = false;
        true
    }

    /// `(args)`, and the trailing block if there is one.
    pub(super) fn call_arguments(&mut self) {
        let start = self.position;
        self.arguments();
        self.finish(ArgList, start);
        if self.at_attached(OpenBrace) {
            self.block();
        }
    }

    /// `(1, label: 2, ...more)`, or the same in square brackets.
    pub(super) fn arguments(&mut self) {
        let outer_names = self.names.len();
        self.list(Self::argument);
        self.check_distinct(outer_names, "label");
    }

    fn argument(&mut self) {
        let start = self.position;
        match self.current().kind {
            Identifier if self.is_attached(start + 1, Colon) => {
                self.names.push(start);
                self.position += 2;
                self.item();
                self.finish(NamedArg, start);
            }
            Ellipsis => self.spread(SpreadArg),
            _ => self.item(),
        }
    }

    /// `...e`
    pub(super) fn spread(&mut self, kind: SyntaxKind) {
        let start = self.position;
        self.bump();
        self.item();
        self.finish(kind, start);
    }

    /// `(a, b: 1, ...rest)`
    pub(super) fn parameters(&mut self) {
        let start = self.position;
        let outer_names = self.names.len();
        self.list(Self::parameter);
        self.check_distinct(outer_names, "parameter");
        self.finish(ParamList, start);
    }

    fn parameter(&mut self) {
        let start = self.position;
        let is_rest = self.at(Ellipsis);
        if is_rest {
            self.bump();
        }
        if self.at(Identifier) {
            self.names.push(self.position);
            self.bump();
        } else {
            self.error(|site| site.expected_name("a parameter name"));
        }
        if self.at_attached(Colon) || self.at_attached(Equals) {
            if is_rest {
                self.error(|site| site.error("a rest parameter cannot have a default"));
            } else if self.at(Equals) {
                self.error(Site::default_with_equals);
            }
            self.bump();
            self.item();
        }
        if is_rest && self.at(Comma) && !self.token(self.position + 1).kind.is_closer() {
            self.error_at(start, |site| site.error("a rest parameter must come last"));
        }
        self.finish(Param, start);
    }

    /// `(a, b)`, before `:`.
    pub(super) fn name_list(&mut self) {
        let start = self.position;
        self.list(|parser| match parser.at(Identifier) {
            true => parser.leaf(Name),
            false => parser.error(|site| site.expected_name("a name")),
        });
        self.finish(NameList, start);
    }

    /// Reports repeats among the names of the list that just ended, and forgets them.
    #[inline]
    fn check_distinct(&mut self, outer_names: usize, role: &str) {
        if self.names.len() > outer_names + 1 {
            self.report_repeats(outer_names, role);
        }
        self.names.truncate(outer_names);
    }

    fn report_repeats(&mut self, first: usize, role: &str) {
        const LONGEST_SEARCHED_LIST: usize = 8;
        let is_short = self.names.len() - first <= LONGEST_SEARCHED_LIST;
        let mut seen = HashSet::new();
        for index in first..self.names.len() {
            let name = self.spelling(self.names[index]);
            let is_repeat = match is_short {
                true => self.names[first..index].iter().any(|&earlier| self.spelling(earlier) == name),
                false => !seen.insert(name),
            };
            if is_repeat {
                self.report_at(self.names[index], |site| site.repeated(role));
            }
        }
    }
}
