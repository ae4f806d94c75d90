//! The control flow of bytecode: which registers are live, in what order to compile, and where the loops are.

use std::ops::RangeInclusive;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use crate::compile::bytecode::{
    Arguments, Callee, CaptureSource, Label, Op, Operand, Otherwise, Proto, Reg, RegionKind, WINDOW_HEAD,
};
use crate::syntax::ast::ExprId;

/// A function with a larger frame is not compiled.
pub const MOST_REGISTERS: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers([u64; MOST_REGISTERS / 64]);

impl Registers {
    pub fn add(&mut self, reg: Reg) {
        self.0[usize::from(reg) / 64] |= 1 << (reg % 64);
    }

    fn add_run(&mut self, first: Reg, count: usize) {
        (first..).take(count).for_each(|reg| self.add(reg));
    }

    fn zip(self, other: Registers, combine: fn(u64, u64) -> u64) -> Registers {
        Registers(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }

    pub fn or(self, other: Registers) -> Registers {
        self.zip(other, |left, right| left | right)
    }

    pub fn and(self, other: Registers) -> Registers {
        self.zip(other, |left, right| left & right)
    }

    fn without(self, other: Registers) -> Registers {
        self.zip(other, |left, right| left & !right)
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        self.0.into_iter().zip((0..).step_by(64)).flat_map(|(word, first): (u64, Reg)| {
            let remaining = std::iter::successors(Some(word), |&word| Some(word & word.wrapping_sub(1)));
            remaining.take_while(|&word| word != 0).map(move |word| first + word.trailing_zeros() as Reg)
        })
    }
}

pub struct Flow {
    /// Before each instruction.
    pub live: Vec<Registers>,
    /// While each instruction is waiting for a call: what it, or unwinding through it, needs afterwards.
    pub live_during: Vec<Registers>,
    pub is_target: Vec<bool>,
    /// Each from the target of a backward jump to the last such jump, outer ones first.
    pub loops: Vec<RangeInclusive<usize>>,
}

impl Flow {
    pub fn of(proto: &Proto) -> Flow {
        let count = proto.ops.len();
        let none = vec![Registers::default(); count];
        let mut flow = Flow { live: none.clone(), live_during: none, is_target: vec![false; count], loops: Vec::new() };
        for (index, mut op) in proto.ops.iter().copied().enumerate().rev() {
            let Some(target) = op.target_mut().map(|target| *target as usize) else { continue };
            flow.is_target[target] = true;
            if target <= index && flow.loops.iter().all(|known| *known.start() != target) {
                flow.loops.push(target..=index);
            }
        }
        while (0..count).rev().fold(false, |has_changed, index| flow.update(proto, index) | has_changed) {}
        flow
    }

    /// Answers whether anything changed.
    fn update(&mut self, proto: &Proto, index: usize) -> bool {
        // A failed guard gives the real send its receiver. Left live, that register would be restored over a callee's.
        let fallback = guarded_site(proto.ops[index]).and_then(|site| proto.fallbacks.get(&site));
        let needed_at = |next: usize| {
            let mut given = Registers::default();
            fallback.filter(|it| it.entry as usize == next).inspect(|it| given.add(it.receiver));
            self.live[next].without(given)
        };
        let after = successors(proto, index).into_iter().map(needed_at).fold(Registers::default(), Registers::or);
        let mut during = after.without(written(proto.ops[index]));
        for region in proto.regions_at(index as Label) {
            let mut set_by_unwinding = Registers::default();
            set_by_unwinding.add_run(region.state, 2);
            if region.kind != RegionKind::Walk {
                during = during.or(self.live[region.landing as usize].without(set_by_unwinding));
            }
            if !matches!(region.kind, RegionKind::Ensure | RegionKind::Home { has_token: false }) {
                during.add(region.state);
            }
        }
        self.live_during[index] = during;
        let before = during.or(read(proto, index));
        std::mem::replace(&mut self.live[index], before) != before
    }
}

/// Answers without the cost of a [`Flow`].
pub fn is_in_loop(proto: &Proto, index: usize) -> bool {
    proto.ops[index..].iter().any(|&(mut op)| op.target_mut().is_some_and(|target| *target as usize <= index))
}

/// The inlined send whose guard this instruction is.
pub fn guarded_site(op: Op) -> Option<ExprId> {
    match op {
        Op::Branch { otherwise: Otherwise::FallBack(site), .. }
        | Op::GuardStandard { site, .. }
        | Op::EachStart { site, .. }
        | Op::RangeStart { site, .. } => Some(site),
        _ => None,
    }
}

/// Where an instruction may go on, short of unwinding. The likelier come last.
fn successors(proto: &Proto, index: usize) -> SmallVec<[usize; 4]> {
    let mut op = proto.ops[index];
    let mut next: SmallVec<_> = match op {
        Op::Return { .. }
        | Op::Leave { .. }
        | Op::LeaveTo { .. }
        | Op::Fail(_)
        | Op::Jump { .. }
        | Op::EachStart { .. } => smallvec![],
        Op::Compare { .. } => smallvec![index + 2, index + 1],
        Op::EnterPlain { .. } => smallvec![index + 2],
        _ => smallvec![index + 1],
    };
    next.insert_many(0, op.target_mut().map(|target| *target as usize));
    next.insert_many(0, guarded_site(op).and_then(|site| proto.fallbacks.get(&site)).map(|it| it.entry as usize));
    next.retain(|next| *next < proto.ops.len());
    next
}

pub fn read(proto: &Proto, index: usize) -> Registers {
    let (op, mut regs) = (proto.ops[index], Registers::default());
    let of = |operand| if let Operand::Reg(reg) = operand { Some(reg) } else { None };
    let single = match op {
        Op::Move { src, .. }
        | Op::GetCell { cell: src, .. }
        | Op::SetCapturedCell { src, .. }
        | Op::TrySlot { object: src, .. }
        | Op::GetField { object: src, .. }
        | Op::NewMap { factory: src, .. }
        | Op::Unpack { src, .. }
        | Op::Unary { src, .. }
        | Op::JumpIfPresent { src, .. }
        | Op::Branch { src, .. }
        | Op::GuardStandard { src, .. }
        | Op::LeaveTo { src, .. }
        | Op::EachEnd { state: src } => [Some(src), None],
        Op::NewCell { src, .. } | Op::NewObject { parent: src, .. } => [src, None],
        Op::GetGlobal { this, .. } | Op::FindGlobal { this, .. } => [this, None],
        Op::SetCell { cell: first, src }
        | Op::SetPlace { place: first, src, .. }
        | Op::SetField { object: first, src, .. }
        | Op::CreateField { object: first, src, .. }
        | Op::Compose { object: first, source: src, .. }
        | Op::SpreadArguments { list: first, src }
        | Op::Leave { home: first, src, .. } => [Some(first), Some(src)],
        Op::Binary { left, right, .. } => [of(left), of(right)],
        Op::Compare { left, right, .. } | Op::BranchIdentical { left, right, .. } => [Some(left), of(right)],
        Op::Return { value } => [of(value), None],
        Op::EnterMethod { .. } => [Some(0), None],
        Op::EndEnsure { state } | Op::EachNext { state, .. } => [Some(state), Some(state + 1)],
        Op::EachStart { state, .. } => [Some(state + 2), None],
        Op::SetIndex { object, index, src, .. } => {
            regs.add(src);
            [Some(object), Some(index)]
        }
        Op::NewClosure { this, child, .. } => {
            for source in &proto.children[child as usize].captures {
                if let CaptureSource::Reg(reg) | CaptureSource::CellIn(reg) = *source {
                    regs.add(reg);
                }
            }
            [Some(this), None]
        }
        Op::AddEntry { map, window } => {
            regs.add_run(window + WINDOW_HEAD, 2);
            [Some(map), None]
        }
        Op::PushArguments { list, first, count } => {
            regs.add_run(first, count.into());
            [Some(list), None]
        }
        Op::NewRange { window } | Op::RangeStart { window, stepped: false, .. } => {
            regs.add_run(window + WINDOW_HEAD, 2);
            [Some(window), None]
        }
        Op::RangeStart { window, .. } | Op::RangeNext { window, .. } => {
            regs.add_run(window + WINDOW_HEAD, 3);
            [matches!(op, Op::RangeStart { .. }).then_some(window), None]
        }
        Op::Call { window, callee, arguments, .. } => {
            let (in_window, last) = match arguments {
                Arguments::Plain { count, last } => (count.saturating_sub(1).into(), (count > 0).then_some(last)),
                Arguments::Labelled { count, labels } => {
                    (usize::from(count) + labels.of(&proto.name_lists).len(), None)
                }
                Arguments::Gathered { labels } => (1 + labels.of(&proto.name_lists).len(), None),
            };
            regs.add_run(window + WINDOW_HEAD, in_window);
            regs.add_run(0, matches!(callee, Callee::Super { .. }).into());
            let (Callee::Value(subject)
            | Callee::Method { receiver: subject, .. }
            | Callee::Super { home: subject, .. }) = callee;
            [Some(subject), last]
        }
        _ => [None, None],
    };
    single.into_iter().flatten().for_each(|reg| regs.add(reg));
    // A real send may run none of the blocks, so what they would all assign must survive.
    if guarded_site(op).is_some() {
        // Its Closures may also capture the cell of a local that the inlined form never reaches.
        proto.boxed.iter().filter(|var| var.range.contains(&(index as Label))).for_each(|var| regs.add(var.reg));
        proto
            .variables
            .iter()
            .filter(|(_, range)| range.contains(&(index as Label)))
            .for_each(|&(reg, _)| regs.add(reg));
    }
    regs
}

/// The register of an instruction's one plain result.
pub fn result(op: Op) -> Option<Reg> {
    match op {
        Op::Move { dst, .. }
        | Op::Load { dst, .. }
        | Op::LoadContext { dst }
        | Op::NewCell { dst, .. }
        | Op::GetCell { dst, .. }
        | Op::GetCapture { dst, .. }
        | Op::GetCapturedCell { dst, .. }
        | Op::TryCapturedCell { dst, .. }
        | Op::TrySlot { dst, .. }
        | Op::GetGlobal { dst, .. }
        | Op::FindGlobal { place: dst, .. }
        | Op::GetField { dst, .. }
        | Op::NewObject { dst, .. }
        | Op::NewContext { dst }
        | Op::NewClosure { dst, .. }
        | Op::NewMap { dst, .. }
        | Op::Binary { dst, .. }
        | Op::Unary { dst, .. }
        | Op::Compare { window: dst, .. }
        | Op::SetIndex { window: dst, .. }
        | Op::AddEntry { window: dst, .. }
        | Op::NewRange { window: dst }
        | Op::Call { dst, .. }
        | Op::NewArguments { dst }
        | Op::NewHome { dst } => Some(dst),
        _ => None,
    }
}

/// A register that only one of the ways on writes is not live on the others.
fn written(op: Op) -> Registers {
    let mut regs = Registers::default();
    match op {
        Op::Unpack { first, count, .. } => regs.add_run(first, count.into()),
        Op::EnterPlain { home, method_home, .. } | Op::EnterMethod { home, method_home } => {
            home.into_iter().chain(method_home).for_each(|reg| regs.add(reg));
        }
        Op::EachStart { state, .. } => regs.add_run(state, 3),
        Op::EachNext { state, binder, pair, .. } => {
            regs.add(state + 1);
            regs.add_run(binder, 1 + usize::from(pair));
        }
        Op::RangeStart { window, binder, .. } => {
            regs.add_run(window + WINDOW_HEAD + 1, 2);
            regs.add(binder);
        }
        Op::RangeNext { window, binder, .. } => {
            [window + WINDOW_HEAD, binder].into_iter().for_each(|reg| regs.add(reg))
        }
        _ => result(op).into_iter().for_each(|reg| regs.add(reg)),
    }
    regs
}

/// The instructions of `range` that `entry` reaches, in an order where each follows all that lead to it but by a loop.
pub struct Order {
    pub steps: Vec<usize>,
    pub cycles: Vec<Cycle>,
}

/// A loop, as an [`Order`] finds it.
pub struct Cycle {
    /// Its instructions, in that order.
    pub steps: Rc<[usize]>,
    pub assigned: Registers,
}

impl Order {
    pub fn of(proto: &Proto, entry: usize, range: &RangeInclusive<usize>) -> Order {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Done,
        }
        let local = |index: usize| index - range.start();
        let mut visits = vec![Visit::Unseen; local(*range.end()) + 1];
        let mut predecessors: Vec<SmallVec<[usize; 2]>> = vec![SmallVec::new(); visits.len()];
        let (mut steps, mut back_edges) = (Vec::new(), Vec::new());
        let mut path = vec![(entry, successors(proto, entry).into_iter())];
        visits[local(entry)] = Visit::Open;
        while let Some((index, remaining)) = path.last_mut() {
            let Some(next) = remaining.find(|next| range.contains(next)) else {
                visits[local(*index)] = Visit::Done;
                steps.push(*index);
                path.pop();
                continue;
            };
            predecessors[local(next)].push(*index);
            if visits[local(next)] == Visit::Open {
                back_edges.push((next, *index));
            } else if visits[local(next)] == Visit::Unseen {
                visits[local(next)] = Visit::Open;
                path.push((next, successors(proto, next).into_iter()));
            }
        }
        steps.reverse();
        back_edges.sort_unstable();
        let cycle_of = |edges: &[(usize, usize)]| {
            let (header, mut is_inside) = (edges[0].0, vec![false; visits.len()]);
            let (mut assigned, mut waiting) =
                (written(proto.ops[header]), Vec::from_iter(edges.iter().map(|edge| edge.1)));
            is_inside[local(header)] = true;
            while let Some(index) = waiting.pop() {
                if !std::mem::replace(&mut is_inside[local(index)], true) {
                    assigned = assigned.or(written(proto.ops[index]));
                    waiting.extend(&predecessors[local(index)]);
                }
            }
            Cycle { steps: steps.iter().copied().filter(|&index| is_inside[local(index)]).collect(), assigned }
        };
        let cycles = back_edges.chunk_by(|left, right| left.0 == right.0).map(cycle_of).collect();
        Order { steps, cycles }
    }
}
