//! The dispatch over core forms, with operands, operators and literals.

use super::{Dest, Emitter, Place};
use crate::compile::bytecode::{BinaryOp, Comparison, Constant, Op, Operand, Reg, UnaryOp, WINDOW_HEAD};
use crate::compile::selectors::{Control, Selector};
use crate::compile::with_stack;
use crate::syntax::ast::{Arg, Expr, ExprId, Run, Symbol};

/// A send, by how it is compiled.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Control(Control),
    Binary { op: BinaryOp, left: ExprId, right: ExprId, selector: Symbol },
    Unary { op: UnaryOp, operand: ExprId, selector: Symbol },
    Other,
}

impl Emitter<'_> {
    pub(super) fn form(&self, id: ExprId) -> Form {
        let Expr::Send { receiver, selector, args } = self.ast.expr(id) else { return Form::Other };
        match (self.unit.selectors[selector.0 as usize], args.of(&self.ast.args)) {
            (Selector::Other, _) => Form::Other,
            (Selector::Binary(op), &[Arg::Positional(right)]) => Form::Binary { op, left: receiver, right, selector },
            (Selector::Unary(op), []) => Form::Unary { op, operand: receiver, selector },
            (known, args) => {
                Control::of(self.ast, self.scopes, known, receiver, args).map_or(Form::Other, Form::Control)
            }
        }
    }

    pub(super) fn constant(&self, id: ExprId) -> Option<Constant> {
        Some(match self.ast.expr(id) {
            Expr::Null => Constant::Null,
            Expr::Bool(value) => Constant::Bool(value),
            Expr::Int(value) => Constant::Int(value),
            Expr::BigInt(index) => Constant::BigInt(index),
            Expr::Float(value) => Constant::Float(value),
            Expr::Str(text) => Constant::Str(text),
            Expr::Send { receiver, selector, args }
                if self.unit.selectors[selector.0 as usize] == Selector::Unary(UnaryOp::Negate) =>
            {
                match (self.ast.expr(receiver), args.of(&self.ast.args)) {
                    (Expr::Int(value), []) => Constant::Int(-value),
                    (Expr::Float(value), []) => Constant::Float(-value),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    pub(super) fn expression(&mut self, id: ExprId, dest: Dest) {
        match (self.constant(id), self.ast.expr(id)) {
            (Some(constant), _) => self.deliver(dest, Operand::Constant(constant)),
            (_, Expr::Lookup(name)) => self.read_name(id, name, dest),
            (_, expr) => with_stack(|| self.compound(id, expr, dest)),
        }
    }

    fn compound(&mut self, id: ExprId, expr: Expr, dest: Dest) {
        let ast = self.ast;
        match expr {
            Expr::This => self.deliver(dest, Operand::Reg(self.place.this)),
            Expr::Context => {
                let context = self.scope_object(self.scopes.candidates_of(id).first().copied());
                self.deliver(dest, Operand::Reg(context));
            }
            Expr::Member { object, name } => self.produce(dest, |emitter, dest, dst| {
                let object = emitter.operand(object, false, dest.scratch());
                emitter.emit_for(id, Op::GetField { dst, object, name });
            }),
            Expr::Send { .. } | Expr::SuperSend { .. } | Expr::Call { .. } => match self.form(id) {
                Form::Control(control) => self.control(id, control, dest),
                Form::Binary { op, left, right, selector } => self.binary(id, op, [left, right], selector, dest),
                Form::Unary { op, operand, selector } => self.produce(dest, |emitter, dest, dst| {
                    let src = emitter.operand(operand, false, dest.scratch());
                    let window = emitter.free_window(0);
                    emitter.emit_for(id, Op::Unary { op, dst, src, window, selector });
                }),
                Form::Other => self.produce(dest, |emitter, dest, dst| emitter.call(id, dest, dst)),
            },
            Expr::Create { name, value } => self.create_name(id, name, value, dest),
            Expr::CreateMany { names, value } => self.create_names(id, names.of(&ast.name_lists), value, dest),
            Expr::Assign { name, value } => self.assign_name(id, name, value, dest),
            Expr::CreateMember { object, name, value } => {
                self.write(id, [object, value], dest, |[object, src], _| Op::CreateField { object, src, name });
            }
            Expr::AssignMember { object, name, value } => {
                self.write(id, [object, value], dest, |[object, src], _| Op::SetField { object, src, name });
            }
            Expr::AssignIndex { object, index, value } => {
                let set = |[object, index, src]: [Reg; 3], window| Op::SetIndex { object, index, src, window };
                self.write(id, [object, index, value], dest, set);
            }
            Expr::Identical { .. } | Expr::NotEqual { .. } => self.boolean(id, dest),
            Expr::Object { parent, items } => {
                self.produce(dest, |emitter, _, dst| emitter.object(id, parent, items.of(&ast.sequences), dst));
            }
            Expr::Map { factory, entries } => {
                self.produce(dest, |emitter, _, dst| emitter.map(id, factory, entries.of(&ast.sequences), dst));
            }
            Expr::Closure { .. } => self.produce(dest, |emitter, _, dst| emitter.closure(id, dst)),
            Expr::Return(value) => self.leave(id, value),
            _ => unreachable!("constants, names and compositions are compiled by their callers"),
        }
    }

    /// Evaluates `id` into a register: its own if it is a local, else `scratch`, else a new one that the caller frees.
    pub(super) fn operand(&mut self, id: ExprId, later_is_complex: bool, scratch: Option<Reg>) -> Reg {
        let own = match self.ast.expr(id) {
            Expr::This => Some(self.place.this),
            Expr::Lookup(_) => self.register_of(id, later_is_complex),
            _ => None,
        };
        own.unwrap_or_else(|| {
            let reg = scratch.unwrap_or_else(|| self.register());
            self.expression(id, Dest::Scratch(reg));
            reg
        })
    }

    /// Evaluates two operands. The right one stays a constant if `accepts` it.
    pub(super) fn operands(
        &mut self,
        [left, right]: [ExprId; 2],
        scratch: Option<Reg>,
        accepts: impl Fn(Constant) -> bool,
    ) -> (Reg, Operand) {
        let left = self.operand(left, self.scopes.is_complex(right), scratch);
        match self.constant(right).filter(|&constant| accepts(constant)) {
            Some(constant) => (left, Operand::Constant(constant)),
            None => (left, Operand::Reg(self.operand(right, false, None))),
        }
    }

    fn binary(&mut self, id: ExprId, op: BinaryOp, [left, right]: [ExprId; 2], selector: Symbol, dest: Dest) {
        self.produce(dest, |emitter, dest, dst| {
            let is_arithmetic = matches!(op, BinaryOp::Arithmetic(_));
            let accepts = |constant| match constant {
                Constant::Int(_) => matches!(op, BinaryOp::Arithmetic(_) | BinaryOp::Integer(_) | BinaryOp::At),
                Constant::Float(_) => is_arithmetic,
                _ => false,
            };
            let (left, right) = match emitter.constant(left).filter(|&constant| is_arithmetic && accepts(constant)) {
                Some(left) => (Operand::Constant(left), Operand::Reg(emitter.operand(right, false, dest.scratch()))),
                None => {
                    let (left, right) = emitter.operands([left, right], dest.scratch(), accepts);
                    (Operand::Reg(left), right)
                }
            };
            let window = emitter.free_window(1);
            emitter.emit_for(id, Op::Binary { op, dst, left, right, window, selector });
        });
    }

    /// A slot or index write. Its value is that of its last part.
    fn write<const N: usize>(&mut self, id: ExprId, parts: [ExprId; N], dest: Dest, op: impl Fn([Reg; N], Reg) -> Op) {
        self.scoped(|emitter| {
            let regs: [Reg; N] = std::array::from_fn(|index| {
                let later_is_complex = parts[index + 1..].iter().any(|&part| emitter.scopes.is_complex(part));
                emitter.operand(parts[index], later_is_complex, None)
            });
            // Only an index write is a send.
            let window = if N == 3 { emitter.free_window(2) } else { 0 };
            emitter.emit_for(id, op(regs, window));
            emitter.deliver(dest, Operand::Reg(regs[N - 1]));
        });
    }

    fn object(&mut self, id: ExprId, parent: Option<ExprId>, items: &[ExprId], object: Reg) {
        let ast = self.ast;
        let declared = items.iter().flat_map(|item| match &ast.exprs[item.0 as usize] {
            Expr::Create { name, .. } => std::slice::from_ref(name),
            Expr::CreateMany { names, .. } => names.of(&ast.name_lists),
            _ => &[],
        });
        let parent = parent.map(|parent| self.operand(parent, false, Some(object)));
        // An empty literal is usually about to be filled, and a composition brings a few slots.
        let composes = items.iter().any(|&item| matches!(ast.expr(item), Expr::Compose(_)));
        let likely = if items.is_empty() { 2 } else { declared.clone().count() + if composes { 4 } else { 0 } };
        let room = u16::try_from(likely).unwrap_or(u16::MAX);
        self.emit_for(id, Op::NewObject { dst: object, parent, room });

        let outer = self.place;
        self.place = Place { this: object, has_receiver: true, method_home: None, ..outer };
        let mut declared_run = None;
        for &item in items {
            let Expr::Compose(source) = ast.expr(item) else {
                self.expression(item, Dest::Discard);
                continue;
            };
            let declared =
                *declared_run.get_or_insert_with(|| Run::push(&mut self.proto.name_lists, declared.clone().copied()));
            self.scoped(|emitter| {
                let source = emitter.operand(source, false, None);
                emitter.emit_for(item, Op::Compose { object, source, declared });
            });
        }
        self.place = outer;
    }

    fn map(&mut self, id: ExprId, factory: ExprId, entries: &[ExprId], map: Reg) {
        let factory = self.operand(factory, false, Some(map));
        self.emit_for(id, Op::NewMap { dst: map, factory });
        for entry in entries.chunks_exact(2) {
            self.scoped(|emitter| {
                let window = emitter.registers(WINDOW_HEAD.into());
                entry.iter().for_each(|&part| emitter.push(part));
                emitter.emit_for(entry[0], Op::AddEntry { map, window });
            });
        }
    }

    /// Evaluates `id` into the next free register.
    pub(super) fn push(&mut self, id: ExprId) {
        let reg = self.register();
        self.expression(id, Dest::Scratch(reg));
    }
}

impl Dest {
    /// The register that may hold something else on the way.
    pub(super) fn scratch(self) -> Option<Reg> {
        if let Dest::Scratch(reg) = self { Some(reg) } else { None }
    }
}

/// Whether a comparison has an instruction with this constant on its right.
pub(super) fn compares_with(op: Comparison, constant: Constant) -> bool {
    match constant {
        Constant::Int(_) | Constant::Float(_) => true,
        Constant::Null | Constant::Str(_) => op == Comparison::Equal,
        _ => false,
    }
}
