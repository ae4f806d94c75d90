//! Moving what a loop never changes out of it, guards and loads included.
//!
//! A load is safe only behind the guards that the builder put before it. So one moves only from a block that every
//! pass runs, in order with those guards, and never past a branch that might have stood in for one.

use crate::vm::jit::graph::{BlockId, End, ExitId, Graph, IntCC, Memory, Op, Ty, Var, Width};

pub fn hoist(graph: &mut Graph, order: &[BlockId]) {
    if graph.loops.is_empty() {
        return;
    }
    let mut predecessors = vec![Vec::new(); graph.blocks.len()];
    for &id in order {
        graph.block(id).end.successors().iter().for_each(|next| predecessors[next.0 as usize].push(id));
    }
    let dominators = Dominators::of(order, &predecessors);
    for index in (0..graph.loops.len()).rev() {
        hoist_from(graph, index, order, &predecessors, &dominators);
    }
}

fn hoist_from(
    graph: &mut Graph,
    index: usize,
    order: &[BlockId],
    predecessors: &[Vec<BlockId>],
    dominators: &Dominators,
) {
    let (before, header, exit) = (graph.loops[index].before, graph.loops[index].header, graph.loops[index].exit);
    let latches: Vec<BlockId> = predecessors[header.0 as usize].iter().copied().filter(|&it| it != before).collect();
    let Some(last_sure) = latches.iter().copied().reduce(|left, right| dominators.common(left, right)) else { return };
    let (mut is_inside, mut waiting) = (vec![false; graph.blocks.len()], latches);
    is_inside[header.0 as usize] = true;
    while let Some(id) = waiting.pop() {
        if !std::mem::replace(&mut is_inside[id.0 as usize], true) {
            waiting.extend(&predecessors[id.0 as usize]);
        }
    }
    let body: Vec<BlockId> = order.iter().copied().filter(|id| is_inside[id.0 as usize]).collect();
    body.iter().for_each(|&id| graph.block_mut(id).depth += 1);
    let (mut varies, mut written) = (vec![false; graph.insts.len()], Memory::MACHINE);
    for block in body.iter().map(|&id| graph.block(id)) {
        block.parameters.iter().chain(&block.insts).for_each(|var| varies[var.0 as usize] = true);
        written = block.insts.iter().fold(written, |all, &var| all.or(graph.inst(var).writes()));
    }
    let mut exit = exit;
    for id in body.into_iter().filter(|&id| dominators.common(id, last_sure) == id) {
        let mut insts = std::mem::take(&mut graph.block_mut(id).insts);
        insts.retain(|&var| {
            if exit.is_some_and(|exit| hoist_bounds_check(graph, index, var, exit, &mut varies)) {
                return false;
            }
            let inst = &mut graph.insts[var.0 as usize];
            let is_movable = !inst.operands.iter().any(|operand: &Var| varies[operand.0 as usize])
                && match &mut inst.op {
                    Op::Guard { exit: own, .. } => exit.map(|exit| *own = exit).is_some(),
                    Op::Load(place) => exit.is_some() && !place.memory.overlaps(written),
                    Op::Divide | Op::Remainder if inst.ty == Ty::Word => exit.is_some(),
                    Op::Allocate { .. } | Op::StackPointer => false,
                    _ => !inst.has_effect(),
                };
            if is_movable {
                varies[var.0 as usize] = false;
                graph.block_mut(before).insts.push(var);
            }
            !is_movable
        });
        graph.block_mut(id).insts = insts;
        if matches!(graph.block(id).end, End::Branch(flag, _) if !varies[flag.0 as usize]) {
            exit = None;
        }
    }
}

/// If `guard` tests that the counter, or its sum or difference with a fixed amount, is below a fixed length, tests
/// both its ends before the loop instead. Answers whether it has.
fn hoist_bounds_check(graph: &mut Graph, index: usize, guard: Var, exit: ExitId, varies: &mut Vec<bool>) -> bool {
    let (Some(counter), Op::Guard { holds: true, .. }) = (graph.loops[index].counter, graph.inst(guard).op) else {
        return false;
    };
    let (test, is_fixed) = (graph.inst(graph.inst(guard).operands[0]), |var: Var| !varies[var.0 as usize]);
    let (Op::Compare(IntCC::UnsignedLessThan), &[position, len]) = (test.op, &test.operands[..]) else { return false };
    let is_length = matches!(graph.inst(len).op, Op::Load(place) if place.width == Width::Half) && is_fixed(len);
    let (op, operands) = (graph.inst(position).op, graph.inst(position).operands.clone());
    let shift = match (op, &operands[..]) {
        _ if !is_length => return false,
        _ if position == counter.var => None,
        (_, &[a, b]) if !(a == counter.var && is_fixed(b) || b == counter.var && is_fixed(a)) => return false,
        (Op::Add | Op::CheckedAdd, _) => Some(Op::Add),
        (Op::Subtract | Op::CheckedSubtract, _) => Some(Op::Subtract),
        _ => return false,
    };
    let mut emit = |op, ty, operands: &[Var]| {
        let var = graph.add(op, ty, operands);
        graph.block_mut(graph.loops[index].before).insts.push(var);
        varies.push(false);
        var
    };
    for end in [counter.first, counter.last] {
        let operands: Vec<Var> = operands.iter().map(|&it| if it == counter.var { end } else { it }).collect();
        let position = shift.map_or(end, |op| emit(op, Ty::Word, &operands));
        let is_inside = emit(Op::Compare(IntCC::UnsignedLessThan), Ty::Flag, &[position, len]);
        emit(Op::Guard { holds: true, exit }, Ty::Flag, &[is_inside]);
    }
    true
}

struct Dominators {
    /// By block: its place in the order, and the last block that every way to it passes.
    places: Vec<usize>,
    parents: Vec<BlockId>,
}

impl Dominators {
    /// One pass is enough, since every loop has one way in.
    fn of(order: &[BlockId], predecessors: &[Vec<BlockId>]) -> Dominators {
        let count = predecessors.len();
        let mut tree = Dominators { places: vec![usize::MAX; count], parents: vec![BlockId(0); count] };
        for (place, id) in order.iter().enumerate() {
            let earlier = predecessors[id.0 as usize].iter().copied().filter(|it| tree.places[it.0 as usize] < place);
            tree.parents[id.0 as usize] = earlier.reduce(|left, right| tree.common(left, right)).unwrap_or(*id);
            tree.places[id.0 as usize] = place;
        }
        tree
    }

    fn common(&self, mut left: BlockId, mut right: BlockId) -> BlockId {
        while left != right {
            let later =
                if self.places[left.0 as usize] > self.places[right.0 as usize] { &mut left } else { &mut right };
            *later = self.parents[later.0 as usize];
        }
        left
    }
}
