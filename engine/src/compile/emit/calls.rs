//! Calls and sends that are not inlined.

use super::{Dest, Emitter};
use crate::compile::bytecode::{Arguments, Callee, Certain, Op, Reg, WINDOW_HEAD};
use crate::syntax::ast::{Arg, Expr, ExprId, Run, Symbol};

/// Longer argument lists are gathered in pieces of this size, so that a huge literal needs few registers.
const MOST_ARGUMENTS_IN_REGISTERS: usize = 64;

impl Emitter<'_> {
    pub(super) fn call(&mut self, id: ExprId, dest: Dest, dst: Reg) {
        // Reusing the destination keeps a long chain of calls in one window.
        let window = dest.scratch().filter(|&reg| usize::from(reg) + 1 == self.top).unwrap_or_else(|| self.register());
        let (Expr::Send { args, .. } | Expr::SuperSend { args, .. } | Expr::Call { args, .. }) = self.ast.expr(id)
        else {
            unreachable!("only these are calls")
        };
        let args = args.of(&self.ast.args);
        let is_complex = args.iter().any(|arg| self.scopes.is_complex(arg.value()));
        let callee = match self.ast.expr(id) {
            Expr::Send { receiver, selector, .. } => {
                Some(Callee::Method { receiver: self.operand(receiver, is_complex, Some(window)), selector })
            }
            Expr::SuperSend { selector, .. } => self.place.method_home.map(|home| Callee::Super { home, selector }),
            Expr::Call { callee, .. } => Some(Callee::Value(self.operand(callee, is_complex, Some(window)))),
            _ => None,
        };
        self.registers(usize::from(WINDOW_HEAD) - 1);
        let arguments = self.arguments(args);
        let op =
            callee.map_or(Op::Fail(Certain::SuperWithoutHome), |callee| Op::Call { dst, window, callee, arguments });
        self.emit_for(id, op);
    }

    /// Evaluates the arguments into the top of a window.
    fn arguments(&mut self, args: &[Arg]) -> Arguments {
        let positional = args.iter().filter(|arg| matches!(arg, Arg::Positional(_))).count();
        let has_spread = args.iter().any(|arg| matches!(arg, Arg::Spread(_)));
        if has_spread || positional > MOST_ARGUMENTS_IN_REGISTERS {
            return self.gathered(args);
        }
        let count = positional as u16;
        if positional < args.len() {
            let mut next_positional = self.registers(positional);
            let (labels, mut next_named) = self.labels(args);
            for arg in args {
                let next = if let Arg::Named(..) = arg { &mut next_named } else { &mut next_positional };
                self.expression(arg.value(), Dest::Scratch(*next));
                *next = next.saturating_add(1);
            }
            return Arguments::Labelled { count, labels };
        }
        let Some((last, others)) = args.split_last() else { return Arguments::Plain { count, last: 0 } };
        others.iter().for_each(|arg| self.push(arg.value()));
        let place = self.register();
        Arguments::Plain { count, last: self.operand(last.value(), false, Some(place)) }
    }

    /// The labels of `args`, and the first of the registers for their values.
    fn labels(&mut self, args: &[Arg]) -> (Run<Symbol>, Reg) {
        let labels = args.iter().filter_map(|arg| if let Arg::Named(label, _) = arg { Some(*label) } else { None });
        let first = self.registers(labels.clone().count());
        (Run::push(&mut self.proto.name_lists, labels), first)
    }

    fn gathered(&mut self, args: &[Arg]) -> Arguments {
        let list = self.register();
        let (labels, mut next_named) = self.labels(args);
        if let &[Arg::Spread(value)] = args {
            // Nothing runs between this and the call, so the Array itself can be the list.
            self.expression(value, Dest::Scratch(list));
            self.emit_for(value, Op::SpreadArguments { list, src: list });
            return Arguments::Gathered { labels };
        }
        self.emit(Op::NewArguments { dst: list });
        let runs = args.chunk_by(|left, right| matches!((left, right), (Arg::Positional(_), Arg::Positional(_))));
        for piece in runs.flat_map(|run| run.chunks(MOST_ARGUMENTS_IN_REGISTERS)) {
            self.scoped(|emitter| match piece[0] {
                Arg::Named(_, value) => {
                    emitter.expression(value, Dest::Scratch(next_named));
                    next_named = next_named.saturating_add(1);
                }
                Arg::Spread(value) => {
                    let src = emitter.operand(value, false, None);
                    emitter.emit_for(value, Op::SpreadArguments { list, src });
                }
                Arg::Positional(_) => {
                    let first = emitter.registers(0);
                    piece.iter().for_each(|arg| emitter.push(arg.value()));
                    emitter.emit(Op::PushArguments { list, first, count: piece.len() as u16 });
                }
            });
        }
        Arguments::Gathered { labels }
    }
}
