//! Lowering half-written text, for editors.
//!
//! A node whose parts are all there is lowered as usual. Any other becomes a call of `null` with the parts that it has,
//! so it still leaves one operand, and nothing inside it is lost.

use super::{Ast, Expr, FlatTree, Kind, Lowering, Node, lower_with};

pub fn salvage(text: &str, flat: &FlatTree) -> Ast {
    lower_with(text, flat, |lowering, node| match lowering.is_whole(node) {
        true => lowering.node(node),
        false => lowering.gather(node),
    })
}

impl Lowering<'_> {
    fn is_whole(&self, Node { kind, start, end }: Node) -> bool {
        let kind_at = |token: u32| self.tokens[token as usize].kind;
        let before = || self.first_operand_from(start);
        let parts = || self.operands.len() - before();
        let has_value = || {
            let is_written =
                |value: u32| value >= start + 2 && matches!(kind_at(value - 1), Kind::Colon | Kind::Equals);
            self.operands.last().is_some_and(|value| is_written(value.start) && !kind_at(value.start - 2).is_opener())
        };
        let has_header = || self.partner(start + 1) > start + 4;
        match kind {
            Kind::Literal => !self.tokens[start as usize].is_faulty,
            Kind::Member | Kind::Send | Kind::Call | Kind::Index | Kind::ObjectBody => before() > 0,
            Kind::Operation => before() > 0 && parts() == 1,
            Kind::Prefix | Kind::Group | Kind::SpreadArg | Kind::NamedArg => parts() == 1,
            Kind::Compose | Kind::Return | Kind::Closure => parts() == 1,
            Kind::Create | Kind::CreateMany | Kind::Assign => parts() == 1 && has_value(),
            Kind::CreateMember | Kind::AssignMember => parts() == 2 && has_value(),
            Kind::AssignIndex => parts() == 3 && has_value(),
            Kind::Until => parts() == 2 && self.partner(end - 1) + 2 < end,
            Kind::ForIn => parts() == 2 && has_header(),
            Kind::ForRange => {
                let commas = self.tokens[start as usize + 1].plain_commas();
                has_header() && commas.is_some_and(|commas| parts() == usize::from(commas) + 1)
            }
            Kind::Param => {
                let name = start + u32::from(kind_at(start) == Kind::Ellipsis);
                kind_at(name) == Kind::Identifier && parts() == usize::from(end > name + 1)
            }
            _ => true,
        }
    }

    fn gather(&mut self, Node { kind, start, end }: Node) {
        let (span, args) = (self.span(start, end), self.pop_args(start));
        self.pop_params(start);
        // A parameter leaves no operand.
        if kind != Kind::Param {
            let callee = self.add(Expr::Null, span);
            self.push(Expr::Call { callee, args }, span, start);
        }
    }
}
