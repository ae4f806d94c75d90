//! From a graph to Cranelift's instructions, nearly one for one.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F32X4, F64, F64X2, I8, I32, I64, I64X2};
use cranelift_codegen::ir::{
    self, AbiParam, BlockArg, Endianness, Function, InstBuilder, MemFlagsData, SigRef, Signature, UserFuncName, Value,
};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

use crate::heap::Tag;
use crate::vm::jit::graph::{BlockId, End, ExitId, Graph, Inst, IntCC, Op, Place, Ty, Var, Width};

const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();
const LITTLE: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);
const MOST_ARGUMENTS: usize = 6;

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

/// Calls its last argument with the three before it.
pub fn thunk() -> Function {
    let mut function = Function::with_name_signature(UserFuncName::default(), signature(CallConv::PreserveAll, 4, 0));
    let (callee, block) = (function.import_signature(signature(CallConv::SystemV, 3, 0)), function.dfg.make_block());
    let words = [(); 4].map(|()| function.dfg.append_block_param(block, I64));
    let mut cursor = FuncCursor::new(&mut function);
    cursor.insert_block(block);
    cursor.ins().call_indirect(callee, words[3], &words[..3]);
    cursor.ins().return_(&[]);
    function
}

/// The function takes the machine and the frame, and answers a value; or a head of zero, if it has left by an exit.
pub fn lower(graph: &Graph, order: &[BlockId], thunk: usize) -> Function {
    let mut function = Function::with_name_signature(UserFuncName::default(), signature(CallConv::SystemV, 2, 2));
    let calls = std::array::from_fn(|count| function.import_signature(signature(CallConv::SystemV, count, 2)));
    let preserving = function.import_signature(signature(CallConv::PreserveAll, 4, 0));
    let blocks: Vec<ir::Block> = graph.blocks.iter().map(|_| function.dfg.make_block()).collect();
    let mut values = vec![None; graph.insts.len()];
    function.dfg.append_block_param(blocks[0], I64);
    for (block, &made) in graph.blocks.iter().zip(&blocks) {
        for var in &block.parameters {
            values[var.0 as usize] = Some(function.dfg.append_block_param(made, type_of(graph.inst(*var).ty)));
        }
    }
    let frame = values[graph.blocks[0].parameters[0].0 as usize].expect("it is a parameter");
    let (seconds, exits) = (values.iter().map(|_| None).collect(), vec![None; graph.exits.len()]);
    let (cursor, left) = (FuncCursor::new(&mut function), None);
    let mut lowering = Lowering {
        graph,
        cursor,
        blocks,
        values,
        seconds,
        exits,
        left,
        calls,
        preserving,
        thunk,
        frame,
        is_cold: false,
    };
    order.iter().for_each(|&id| lowering.block(id));
    lowering.exits();
    function
}

fn type_of(ty: Ty) -> ir::Type {
    match ty {
        Ty::Word => I64,
        Ty::Flag => I8,
        Ty::Float => F64,
        Ty::Single => F32,
        Ty::Lanes => F32X4,
    }
}

struct Lowering<'a> {
    graph: &'a Graph,
    cursor: FuncCursor<'a>,
    blocks: Vec<ir::Block>,
    values: Vec<Option<Value>>,
    seconds: Vec<Option<Value>>,
    /// The block of each exit that is used.
    exits: Vec<Option<ir::Block>>,
    /// Where every exit ends. It takes the description, or zero if the runtime has already left by it.
    left: Option<ir::Block>,
    /// By the count of arguments.
    calls: [SigRef; MOST_ARGUMENTS + 1],
    preserving: SigRef,
    thunk: usize,
    frame: Value,
    is_cold: bool,
}

impl Lowering<'_> {
    fn word(&mut self, word: usize) -> Value {
        self.cursor.ins().iconst(I64, word as i64)
    }

    fn value(&mut self, var: Var) -> Value {
        let inst = self.graph.inst(var);
        match (inst.op, inst.ty) {
            // One load, where a scalar constant takes a word and a move.
            (Op::Constant(bits), Ty::Float) if bits != 0 => {
                let constant = self.cursor.func.dfg.constants.insert(u128::from(bits).to_le_bytes()[..].into());
                let lanes = self.cursor.ins().vconst(F64X2, constant);
                self.cursor.ins().extractlane(lanes, 0)
            }
            (Op::Constant(bits), Ty::Float) => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            (Op::Constant(bits), Ty::Single) => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            (Op::Constant(bits), ty) => self.cursor.ins().iconst(type_of(ty), bits as i64),
            _ => self.values[var.0 as usize].expect("a result is made before it is used"),
        }
    }

    fn start(&mut self, block: ir::Block, is_cold: bool) {
        self.cursor.insert_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
    }

    fn new_block(&mut self) -> ir::Block {
        self.cursor.func.dfg.make_block()
    }

    fn exit(&mut self, exit: ExitId) -> ir::Block {
        *self.exits[exit.0 as usize].get_or_insert_with(|| self.cursor.func.dfg.make_block())
    }

    fn left(&mut self) -> ir::Block {
        *self.left.get_or_insert_with(|| {
            let block = self.cursor.func.dfg.make_block();
            self.cursor.func.dfg.append_block_param(block, I64);
            block
        })
    }

    fn jump(&mut self, target: ir::Block, arguments: &[Value]) {
        self.cursor.ins().jump(target, &arguments.iter().map(|&it| BlockArg::Value(it)).collect::<SmallVec<[_; 8]>>());
    }

    fn block(&mut self, id: BlockId) {
        let block = self.graph.block(id);
        self.is_cold = block.is_cold;
        self.start(self.blocks[id.0 as usize], self.is_cold);
        for &var in &block.insts {
            self.values[var.0 as usize] = self.inst(var, self.graph.inst(var));
        }
        match &block.end {
            End::Jump(target, arguments) => {
                let arguments: Vec<Value> = arguments.iter().map(|&var| self.value(var)).collect();
                self.jump(self.blocks[target.0 as usize], &arguments);
            }
            End::Branch(flag, targets) => {
                let [yes, no] = targets.map(|target| self.graph.block(target).depth);
                self.branch(*flag, targets.map(|target| self.blocks[target.0 as usize]), yes > no);
            }
            End::Return(words) => {
                let words = words.map(|var| self.value(var));
                self.cursor.ins().return_(&words);
            }
            End::Exit(exit) => {
                let exit = self.exit(*exit);
                self.jump(exit, &[]);
            }
            End::Unfinished => unreachable!("every block that can be reached is finished"),
        }
    }

    /// Logic becomes jumps, so that each comparison is tested where it is made. Cranelift puts the second target of a
    /// branch next, so one that `favours_yes` is turned round: a loop's body then has no jump but its last.
    fn branch(&mut self, flag: Var, [yes, no]: [ir::Block; 2], favours_yes: bool) {
        let inst = self.graph.inst(flag);
        match (inst.op, &inst.operands[..]) {
            (Op::Xor, &[opposite, one]) if self.graph.constant(one) == Some(1) => {
                self.branch(opposite, [no, yes], !favours_yes)
            }
            (Op::And | Op::Or, &[first, second]) => {
                let undecided = self.new_block();
                let targets = if inst.op == Op::And { [undecided, no] } else { [yes, undecided] };
                self.branch(first, targets, inst.op == Op::And);
                self.start(undecided, self.is_cold);
                self.branch(second, [yes, no], favours_yes);
            }
            (op @ (Op::Compare(_) | Op::FloatCompare(_)), &[left, right]) if favours_yes => {
                let (left, right) = (self.value(left), self.value(right));
                let opposite = match op {
                    Op::Compare(condition) => self.cursor.ins().icmp(condition.complement(), left, right),
                    Op::FloatCompare(condition) => self.cursor.ins().fcmp(condition.complement(), left, right),
                    _ => unreachable!("it is a comparison"),
                };
                self.cursor.ins().brif(opposite, no, &[], yes, &[]);
            }
            _ => {
                let flag = self.value(flag);
                self.cursor.ins().brif(flag, yes, &[], no, &[]);
            }
        }
    }

    /// Answers the description's address.
    fn spill(&mut self, exit: ExitId) -> Value {
        let exit = &self.graph.exits[exit.0 as usize];
        let (buffer, mut offset) = (self.word(self.graph.addresses.spill), 0);
        for &var in &exit.spilled {
            let value = self.value(var);
            self.cursor.ins().store(TRUSTED, value, buffer, offset);
            offset += if self.graph.inst(var).ty == Ty::Lanes { 16 } else { 8 };
        }
        self.word(exit.description)
    }

    fn exits(&mut self) {
        for index in 0..self.exits.len() {
            let Some(block) = self.exits[index] else { continue };
            self.start(block, true);
            let (description, left) = (self.spill(ExitId(index as u32)), self.left());
            self.jump(left, &[description]);
        }
        let Some(left) = self.left else { return };
        self.start(left, true);
        let [leave, machine] = [self.graph.addresses.leave, self.graph.addresses.machine].map(|it| self.word(it));
        let description = self.cursor.func.dfg.block_params(left)[0];
        let words = self.call(leave, &[machine, self.frame, description]);
        self.cursor.ins().return_(&words);
    }

    fn call(&mut self, target: Value, arguments: &[Value]) -> [Value; 2] {
        let call = self.cursor.ins().call_indirect(self.calls[arguments.len()], target, arguments);
        self.cursor.func.dfg.inst_results(call).try_into().expect("it answers two words")
    }

    fn call_preserving(&mut self, target: Value, [first, second, third]: [Value; 3]) {
        let thunk = self.word(self.thunk);
        self.cursor.ins().call_indirect(self.preserving, thunk, &[first, second, third, target]);
    }

    fn call_runtime(&mut self, target: usize, first: Value, second: Value) {
        let [target, machine] = [target, self.graph.addresses.machine].map(|it| self.word(it));
        self.call_preserving(target, [machine, first, second]);
    }

    fn load_at(&mut self, address: usize, ty: ir::Type) -> Value {
        let address = self.word(address);
        self.cursor.ins().load(ty, TRUSTED, address, 0)
    }

    fn load_ticks(&mut self) -> Value {
        let ticks = self.load_at(self.graph.addresses.ticks, I32);
        self.cursor.ins().sextend(I64, ticks)
    }

    /// If `flag` is set, has `rare` replace `usual` out of line.
    fn rarely<const N: usize>(
        &mut self,
        flag: Value,
        usual: [Value; N],
        rare: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (cold, after) = (self.new_block(), self.new_block());
        self.cursor.ins().brif(flag, cold, &[], after, &usual.map(BlockArg::Value));
        self.start(cold, true);
        let instead = rare(self);
        self.jump(after, &instead);
        self.start(after, self.is_cold);
        usual.map(|_| self.cursor.func.dfg.append_block_param(after, I64))
    }

    fn is(&mut self, condition: IntCC, value: Value, constant: usize) -> Value {
        let ty = self.cursor.func.dfg.value_type(value);
        let constant = self.cursor.ins().iconst(ty, constant as i64);
        self.cursor.ins().icmp(condition, value, constant)
    }

    fn inst(&mut self, var: Var, inst: &Inst) -> Option<Value> {
        if inst.op == Op::Second {
            return self.seconds[inst.operands[0].0 as usize];
        }
        if let Op::Guard { holds, exit } = inst.op {
            let (after, exit) = (self.new_block(), self.exit(exit));
            self.branch(inst.operands[0], if holds { [after, exit] } else { [exit, after] }, false);
            self.start(after, self.is_cold);
            return None;
        }
        let operands: SmallVec<[Value; 6]> = inst.operands.iter().map(|&operand| self.value(operand)).collect();
        let [first, second] = match (inst.op, &operands[..]) {
            (Op::CheckedAdd, &[a, b]) => self.cursor.ins().sadd_overflow(a, b).into(),
            (Op::CheckedSubtract, &[a, b]) => self.cursor.ins().ssub_overflow(a, b).into(),
            (Op::CheckedMultiply, &[a, b]) => self.cursor.ins().smul_overflow(a, b).into(),
            (Op::Call(_), [target, arguments @ ..]) => self.call(*target, arguments),
            (Op::Allocate { bytes }, &[ticks]) => self.allocate(bytes as usize, ticks),
            (Op::Poll(exit), &[ticks]) => return Some(self.poll(exit, ticks)),
            _ if inst.has_effect() => {
                self.effect(inst.op, &operands);
                return None;
            }
            _ => return Some(self.pure(inst, &operands)),
        };
        self.seconds[var.0 as usize] = Some(second);
        Some(first)
    }

    fn effect(&mut self, op: Op, operands: &[Value]) {
        let addresses = self.graph.addresses;
        match (op, operands) {
            (Op::Store(Place { offset, width, .. }), &[address, value]) => {
                match width {
                    Width::Whole => self.cursor.ins().store(TRUSTED, value, address, offset),
                    Width::Byte => self.cursor.ins().istore8(TRUSTED, value, address, offset),
                    Width::Half | Width::SignedHalf => self.cursor.ins().istore32(TRUSTED, value, address, offset),
                };
            }
            (Op::Barrier(expects_pointer), &[slot]) => {
                // The runtime makes both tests, so the one that fails more often is enough here.
                let may_shade = if expects_pointer {
                    let phase = self.load_at(addresses.phase, I8);
                    self.is(IntCC::Equal, phase, addresses.marking.into())
                } else {
                    let tag = self.cursor.ins().load(I8, TRUSTED, slot, 0);
                    self.is(IntCC::UnsignedGreaterThanOrEqual, tag, Tag::Internal as usize)
                };
                self.rarely(may_shade, [], |this| {
                    this.call_runtime(addresses.shade, slot, slot);
                    []
                });
            }
            (Op::RareCall(_), &[target, first, second, third]) => self.call_preserving(target, [first, second, third]),
            _ => unreachable!("{op:?} has other operands"),
        }
    }

    fn poll(&mut self, exit: ExitId, ticks: Value) -> Value {
        let is_due = self.is(IntCC::SignedLessThanOrEqual, ticks, 0);
        let [ticks] = self.rarely(is_due, [ticks], |this| {
            let description = this.spill(exit);
            this.call_runtime(this.graph.addresses.poll, this.frame, description);
            let has_left = this.load_at(this.graph.addresses.spill, I64);
            let (left, stays, zero) = (this.left(), this.new_block(), this.word(0));
            this.cursor.ins().brif(has_left, left, &[BlockArg::Value(zero)], stays, &[]);
            this.start(stays, true);
            [this.load_ticks()]
        });
        ticks
    }

    fn allocate(&mut self, bytes: usize, ticks: Value) -> [Value; 2] {
        let addresses = self.graph.addresses;
        let list = addresses.free_lists + bytes.div_ceil(16) * 8;
        let first = self.load_at(list, I64);
        let is_empty = self.is(IntCC::Equal, first, 0);
        let [cell, ticks] = self.rarely(is_empty, [first, ticks], |this| {
            let bytes = this.word(bytes);
            this.call_runtime(addresses.allocate, bytes, ticks);
            [this.load_at(list, I64), this.load_ticks()]
        });
        let (next, list) = (self.cursor.ins().load(I64, TRUSTED, cell, 8), self.word(list));
        self.cursor.ins().store(TRUSTED, next, list, 0);
        [cell, ticks]
    }

    /// Most dividends are small, and a narrow division is several times quicker.
    fn divide(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (both, shift) = (self.cursor.ins().bor(left, right), self.word(32));
        let is_wide = self.cursor.ins().ushr(both, shift);
        let (wide, narrow, after) = (self.new_block(), self.new_block(), self.new_block());
        self.cursor.ins().brif(is_wide, wide, &[], narrow, &[]);
        self.start(narrow, self.is_cold);
        let [a, b] = [left, right].map(|it| self.cursor.ins().ireduce(I32, it));
        let result = if op == Op::Divide { self.cursor.ins().udiv(a, b) } else { self.cursor.ins().urem(a, b) };
        let result = self.cursor.ins().uextend(I64, result);
        self.jump(after, &[result]);
        self.start(wide, true);
        let result =
            if op == Op::Divide { self.cursor.ins().sdiv(left, right) } else { self.cursor.ins().srem(left, right) };
        self.jump(after, &[result]);
        self.start(after, self.is_cold);
        self.cursor.func.dfg.append_block_param(after, I64)
    }

    fn pure(&mut self, inst: &Inst, operands: &[Value]) -> Value {
        let (ty, is_word) = (type_of(inst.ty), inst.ty == Ty::Word);
        let from = inst.operands.first().map(|&operand| self.graph.inst(operand).ty);
        let ins = self.cursor.ins();
        match (inst.op, operands) {
            (Op::StackPointer, []) => ins.get_stack_pointer(I64),
            (Op::Divide | Op::Remainder, &[a, b]) if is_word => self.divide(inst.op, a, b),
            (Op::MultiplyHigh { is_signed: true }, &[a, b]) => ins.smulhi(a, b),
            (Op::MultiplyHigh { is_signed: false }, &[a, b]) => ins.umulhi(a, b),
            (Op::Add, &[a, b]) if is_word => ins.iadd(a, b),
            (Op::Subtract, &[a, b]) if is_word => ins.isub(a, b),
            (Op::Multiply, &[a, b]) if is_word => ins.imul(a, b),
            (Op::Add, &[a, b]) => ins.fadd(a, b),
            (Op::Subtract, &[a, b]) => ins.fsub(a, b),
            (Op::Multiply, &[a, b]) => ins.fmul(a, b),
            (Op::Divide, &[a, b]) => ins.fdiv(a, b),
            (Op::And, &[a, b]) => ins.band(a, b),
            (Op::Or, &[a, b]) => ins.bor(a, b),
            (Op::Xor, &[a, b]) => ins.bxor(a, b),
            (Op::ShiftLeft, &[a, b]) => ins.ishl(a, b),
            (Op::ShiftRight, &[a, b]) => ins.sshr(a, b),
            (Op::UnsignedShiftRight, &[a, b]) => ins.ushr(a, b),
            (Op::Negate, &[a]) => ins.fneg(a),
            (Op::Absolute, &[a]) if is_word => ins.iabs(a),
            (Op::Absolute, &[a]) => ins.fabs(a),
            (Op::CopySign, &[a, b]) => ins.fcopysign(a, b),
            (Op::SquareRoot, &[a]) => ins.sqrt(a),
            (Op::Floor, &[a]) => ins.floor(a),
            (Op::Ceiling, &[a]) => ins.ceil(a),
            (Op::Compare(condition), &[a, b]) => ins.icmp(condition, a, b),
            (Op::FloatCompare(condition), &[a, b]) => ins.fcmp(condition, a, b),
            (Op::Select, &[flag, a, b]) => ins.select(flag, a, b),
            (Op::Convert, &[a]) => match from {
                Some(Ty::Flag) => ins.uextend(ty, a),
                Some(Ty::Word) => ins.fcvt_from_sint(ty, a),
                Some(Ty::Single) => ins.fpromote(ty, a),
                _ if is_word => ins.fcvt_to_sint_sat(ty, a),
                _ => ins.fdemote(ty, a),
            },
            (Op::Reinterpret, &[a]) => ins.bitcast(ty, MemFlagsData::new(), a),
            (Op::Splat, &[a]) => ins.splat(ty, a),
            (Op::Lane(lane), &[a]) => ins.extractlane(a, lane),
            (Op::WithLane(lane), &[a, b]) => ins.insertlane(a, b, lane),
            (Op::LanePair(pair), &[a]) => {
                let pairs = ins.bitcast(I64X2, LITTLE, a);
                self.cursor.ins().extractlane(pairs, pair)
            }
            (Op::FromLanePairs, &[a, b]) => {
                let first = ins.scalar_to_vector(I64X2, a);
                let both = self.cursor.ins().insertlane(first, b, 1);
                self.cursor.ins().bitcast(ty, LITTLE, both)
            }
            (Op::Load(Place { offset, width, .. }), &[address]) => match width {
                Width::Whole => ins.load(ty, TRUSTED, address, offset),
                Width::Byte => ins.uload8(ty, TRUSTED, address, offset),
                Width::Half => ins.uload32(TRUSTED, address, offset),
                Width::SignedHalf => ins.sload32(TRUSTED, address, offset),
            },
            (op, _) => unreachable!("{op:?} has other operands"),
        }
    }
}
