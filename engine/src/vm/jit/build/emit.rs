//! Adding instructions to the graph, with no repeats of what is already known.

use super::state::Fact;
use super::{Builder, Ended, MOST_FAILURES, Step};
use crate::heap::Gc;
use crate::vm::Vm;
use crate::vm::jit::graph::{End, IntCC, Memory, Op, Place, Ty, Var, Width};

impl Builder<'_> {
    pub(super) fn emit(&mut self, op: Op, ty: Ty, operands: &[Var]) -> Var {
        let var = self.graph.add(op, ty, operands);
        self.graph.block_mut(self.state.block).insts.push(var);
        var
    }

    pub(super) fn end(&mut self, end: End) -> Ended {
        self.graph.block_mut(self.state.block).end = end;
        Ended
    }

    pub(super) fn bits(&mut self, ty: Ty, bits: u64) -> Var {
        *self.constants.entry((ty, bits)).or_insert_with(|| self.graph.add(Op::Constant(bits), ty, &[]))
    }

    pub(super) fn word(&mut self, word: u64) -> Var {
        self.bits(Ty::Word, word)
    }

    pub(super) fn flag(&mut self, is_set: bool) -> Var {
        self.bits(Ty::Flag, is_set.into())
    }

    /// The address of a cell, which the code then keeps alive.
    pub(super) fn cell<T>(&mut self, cell: Gc<T>) -> Var {
        self.keep(cell);
        self.word(cell.address() as u64)
    }

    pub(super) fn keep<T>(&mut self, cell: Gc<T>) {
        if !cell.is_immortal() {
            self.vm.heap.shade_cell(cell);
            self.parts.constants.insert(cell.raw());
        }
    }

    /// The address of `description`, which the code then owns.
    pub(super) fn describe<T: 'static>(&mut self, description: T) -> Var {
        let boxed = Box::new(description);
        let address = std::ptr::from_ref(&*boxed).expose_provenance();
        self.parts.descriptions.push(boxed);
        self.word(address as u64)
    }

    pub(super) fn pure(&mut self, op: Op, ty: Ty, given: &[Var]) -> Var {
        let operands = [0, 1, 2].map(|index| given.get(index).copied().unwrap_or(Var(0)));
        let known = self.state.recall(|fact| match *fact {
            Fact::Computed { op: its_op, ty: its_ty, operands: its, result }
                if its == operands && its_op == op && its_ty == ty =>
            {
                Some(result)
            }
            _ => None,
        });
        known.unwrap_or_else(|| {
            let result = self.emit(op, ty, given);
            self.learn(Fact::Computed { op, ty, operands, result });
            result
        })
    }

    /// An operation whose result has the type of its operands.
    pub(super) fn apply(&mut self, op: Op, left: Var, right: Var) -> Var {
        let ty = self.graph.inst(left).ty;
        match (op, self.graph.constant(left), self.graph.constant(right)) {
            _ if ty != Ty::Word => self.pure(op, ty, &[left, right]),
            (Op::Add, Some(a), Some(b)) => self.word(a.wrapping_add(b)),
            (Op::Subtract, Some(a), Some(b)) => self.word(a.wrapping_sub(b)),
            (Op::Multiply, Some(a), Some(b)) => self.word(a.wrapping_mul(b)),
            (Op::And, Some(a), Some(b)) => self.word(a & b),
            (Op::And, Some(0), _) => left,
            (Op::Add | Op::Subtract | Op::ShiftLeft | Op::ShiftRight, _, Some(0)) => left,
            (Op::Multiply, _, Some(factor)) if factor.is_power_of_two() => {
                self.apply_to(Op::ShiftLeft, left, factor.ilog2().into())
            }
            _ => self.pure(op, ty, &[left, right]),
        }
    }

    pub(super) fn apply_to(&mut self, op: Op, left: Var, right: i64) -> Var {
        let right = self.word(right as u64);
        self.apply(op, left, right)
    }

    pub(super) fn offset(&mut self, address: Var, bytes: i64) -> Var {
        self.apply_to(Op::Add, address, bytes)
    }

    /// The address of one of the machine's own fields.
    pub(super) fn address_of<T>(&mut self, field: impl FnOnce(&mut Vm) -> *mut T) -> Var {
        let address = field(self.vm).expose_provenance();
        self.word(address as u64)
    }

    pub(super) fn compare(&mut self, condition: IntCC, left: Var, right: Var) -> Var {
        let Some((a, b)) = self.graph.constant(left).zip(self.graph.constant(right)) else {
            return self.pure(Op::Compare(condition), Ty::Flag, &[left, right]);
        };
        let (signed, unsigned) = (a.cast_signed().cmp(&b.cast_signed()), a.cmp(&b));
        self.flag(match condition {
            IntCC::Equal => a == b,
            IntCC::NotEqual => a != b,
            IntCC::SignedLessThan => signed.is_lt(),
            IntCC::SignedLessThanOrEqual => signed.is_le(),
            IntCC::SignedGreaterThan => signed.is_gt(),
            IntCC::SignedGreaterThanOrEqual => signed.is_ge(),
            IntCC::UnsignedLessThan => unsigned.is_lt(),
            IntCC::UnsignedLessThanOrEqual => unsigned.is_le(),
            IntCC::UnsignedGreaterThan => unsigned.is_gt(),
            IntCC::UnsignedGreaterThanOrEqual => unsigned.is_ge(),
        })
    }

    pub(super) fn compare_to(&mut self, condition: IntCC, left: Var, right: u64) -> Var {
        let right = self.word(right);
        self.compare(condition, left, right)
    }

    fn known_flag(&self, flag: Var) -> Option<bool> {
        let learnt = || {
            self.state.recall(|fact| {
                if let Fact::Flag(known, is_set) = *fact { (known == flag).then_some(is_set) } else { None }
            })
        };
        self.graph.constant(flag).map(|bits| bits != 0).or_else(learnt)
    }

    pub(super) fn not(&mut self, flag: Var) -> Var {
        use cranelift_codegen::ir::condcodes::CondCode;
        let inst = self.graph.inst(flag).clone();
        match (self.known_flag(flag), inst.op) {
            (Some(is_set), _) => self.flag(!is_set),
            (_, Op::Compare(condition)) => self.compare(condition.complement(), inst.operands[0], inst.operands[1]),
            _ => {
                let one = self.flag(true);
                self.apply(Op::Xor, flag, one)
            }
        }
    }

    /// `op` is `And` or `Or`.
    pub(super) fn logic(&mut self, op: Op, left: Var, right: Var) -> Var {
        let neutral = op == Op::And;
        match (self.known_flag(left), self.known_flag(right)) {
            (Some(known), _) => {
                if known == neutral {
                    right
                } else {
                    self.flag(known)
                }
            }
            (_, Some(known)) => {
                if known == neutral {
                    left
                } else {
                    self.flag(known)
                }
            }
            _ => self.apply(op, left, right),
        }
    }

    pub(super) fn load_part(&mut self, address: Var, place: Place, ty: Ty) -> Var {
        let known = self.state.recall(|fact| match *fact {
            Fact::Loaded { address: its, place: its_place, ty: its_ty, result }
                if its == address && its_place == place && its_ty == ty =>
            {
                Some(result)
            }
            _ => None,
        });
        known.unwrap_or_else(|| {
            let result = self.emit(Op::Load(place), ty, &[address]);
            if place.memory != Memory::MACHINE {
                self.learn(Fact::Loaded { address, place, ty, result });
            }
            result
        })
    }

    pub(super) fn load(&mut self, address: Var, offset: i32, ty: Ty, memory: Memory) -> Var {
        self.load_part(address, Place { offset, width: Width::Whole, memory }, ty)
    }

    pub(super) fn load_half(&mut self, address: Var, offset: i32, memory: Memory) -> Var {
        self.load_part(address, Place { offset, width: Width::Half, memory }, Ty::Word)
    }

    /// It is for the caller to note the effect.
    pub(super) fn store(&mut self, address: Var, offset: i32, value: Var, memory: Memory) {
        self.emit(Op::Store(Place { offset, width: Width::Whole, memory }), Ty::Word, &[address, value]);
    }

    /// Overwrites part of a cell, as an effect.
    pub(super) fn overwrite(&mut self, address: Var, place: Place, value: Var) {
        self.emit(Op::Store(place), Ty::Word, &[address, value]);
        self.effect(place.memory);
        self.learn(Fact::Loaded { address, place, ty: self.graph.inst(value).ty, result: value });
    }

    pub(super) fn machine(&mut self) -> Var {
        self.word(self.graph.addresses.machine as u64)
    }

    /// Calls a function of the runtime, for its two words.
    pub(super) fn service(&mut self, function: *const (), arguments: &[Var], writes: Memory) -> (Var, Var) {
        let target = self.word(function.expose_provenance() as u64);
        self.call_address(target, arguments, writes)
    }

    pub(super) fn call_address(&mut self, target: Var, arguments: &[Var], writes: Memory) -> (Var, Var) {
        let first = self.emit(Op::Call(writes), Ty::Word, &[&[target], arguments].concat());
        self.state.forget(writes);
        (first, self.emit(Op::Second, Ty::Word, &[first]))
    }

    /// The second word of a service that changes nothing, behind a guard that it has not declined.
    pub(super) fn ask(&mut self, function: *const (), arguments: &[Var]) -> Step<Var> {
        let (head, answer) = self.service(function, arguments, Memory::FIXED);
        let has_answered = self.compare_to(IntCC::NotEqual, head, 0);
        self.guard(has_answered).map(|()| answer)
    }

    /// Calls a service that takes the machine first. Any such may ask for a poll, which it does through the ticks.
    pub(super) fn machine_service(&mut self, function: *const (), arguments: &[Var], writes: Memory) -> (Var, Var) {
        self.store_ticks();
        let machine = self.machine();
        let words = self.service(function, &[&[machine], arguments].concat(), writes);
        self.load_ticks();
        words
    }

    /// Builds `then` for when `flag` is set, and goes on for when it is not. `then` must end its path.
    pub(super) fn split(&mut self, flag: Var, then: impl FnOnce(&mut Self) -> Step) -> Step {
        match self.known_flag(flag) {
            Some(true) => return then(self).and(Err(Ended)),
            Some(false) => return Ok(()),
            None => {}
        }
        let (targets, before) = ([self.graph.add_block(), self.graph.add_block()], self.state.clone());
        self.end(End::Branch(flag, targets));
        self.state.block = targets[0];
        self.learn(Fact::Flag(flag, true));
        then(self).expect_err("a path ends");
        self.state = before;
        self.state.block = targets[1];
        self.learn(Fact::Flag(flag, false));
        Ok(())
    }

    /// Leaves unless `flag` is `holds`.
    pub(super) fn insist(&mut self, flag: Var, holds: bool) -> Step {
        match self.known_flag(flag) {
            Some(known) if known == holds => return Ok(()),
            Some(_) => {
                let exit = self.exit();
                return Err(self.end(End::Exit(exit)));
            }
            None => {}
        }
        let exit = self.exit();
        self.emit(Op::Guard { holds, exit }, Ty::Flag, &[flag]);
        self.learn(Fact::Flag(flag, holds));
        Ok(())
    }

    /// Whether the present instruction's guards have failed too often to be trusted.
    pub(super) fn is_general(&self) -> bool {
        self.site().failures >= MOST_FAILURES
    }

    /// Goes on only if `flag` is set. Otherwise it leaves, or misses if it has left too often.
    pub(super) fn guard(&mut self, flag: Var) -> Step {
        if self.is_general() { self.miss_unless(flag) } else { self.insist(flag, true) }
    }

    pub(super) fn miss_unless(&mut self, flag: Var) -> Step {
        let is_refused = self.not(flag);
        self.split(is_refused, Builder::miss)?;
        self.learn(Fact::Flag(flag, true));
        Ok(())
    }
}
