//! What the builder knows at one point of one path.

use std::rc::Rc;

use super::Builder;
use super::ticks::Ticks;
use crate::compile::bytecode::Reg;
use crate::heap::{ShapeRef, Slot, Tag, Value};
use crate::vm::jit::flow::Registers;
use crate::vm::jit::graph::{BlockId, ExitId, Memory, Op, Place, Ty, Var};
use crate::vm::jit::runtime::Recipe;
use crate::vm::stack::BASE_OFFSET;

/// The oldest third are forgotten when there are more.
const MOST_FACTS: usize = 120;

#[derive(Clone, Copy)]
pub struct Constant(pub Value);

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        self.0.same_words(other.0)
    }
}

/// A script's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Val {
    Constant(Constant),
    Int(Var),
    Float(Var),
    Flag(Var),
    Vector(Tag, Var),
    Pointer(Tag, Var),
    /// Its head and its bits.
    Any(Var, Var),
    /// A return home that the frame with this path has made.
    Home {
        path: u64,
        is_owned: bool,
        number: Var,
    },
    /// An object that has not been allocated, unless the state says that it has since.
    Unmade(u32),
}

impl Val {
    pub const NULL: Val = Val::of(Value::NULL);

    /// One that points at a cell must come from `Builder::constant`.
    pub const fn of(value: Value) -> Val {
        Val::Constant(Constant(value))
    }

    pub fn value(self) -> Option<Value> {
        if let Val::Constant(Constant(value)) = self { Some(value) } else { None }
    }

    /// Whether it may be all that keeps a cell alive.
    pub fn needs_root(self) -> bool {
        matches!(self, Val::Pointer(..) | Val::Any(..))
    }
}

#[derive(Clone, Copy)]
pub struct Held {
    pub val: Val,
    /// Whether the register's own slot in the stack has it too.
    pub is_stored: bool,
}

impl Default for Held {
    fn default() -> Held {
        Held { val: Val::NULL, is_stored: false }
    }
}

#[derive(Clone, PartialEq)]
pub struct Unmade {
    pub recipe: Recipe,
    pub contents: Vec<Val>,
    /// Which instruction of which frame would have allocated it.
    pub origin: u64,
}

#[derive(Clone)]
pub enum Allocation {
    Unmade(Rc<Unmade>),
    Made(Val),
}

#[derive(Clone)]
pub enum Fact {
    Computed {
        op: Op,
        ty: Ty,
        operands: [Var; 3],
        result: Var,
    },
    Loaded {
        address: Var,
        place: Place,
        ty: Ty,
        result: Var,
    },
    Holds {
        address: Var,
        offset: i32,
        memory: Memory,
        val: Val,
    },
    Flag(Var, bool),
    /// Where a search has found a key.
    Position {
        map: Var,
        key: Val,
        position: Var,
    },
    /// All the keys of a Map literal that is being built, and for how many it has room.
    Literal {
        map: Var,
        keys: Rc<[Value]>,
        room: usize,
    },
    Shapes(Var, Rc<[ShapeRef]>),
    /// The value with this head is of a known type.
    Refined(Var, Val),
}

impl Fact {
    fn memory(&self) -> Memory {
        match self {
            Fact::Loaded { place: Place { memory, .. }, .. } | Fact::Holds { memory, .. } => *memory,
            Fact::Shapes(..) => Memory::SHAPE,
            Fact::Position { .. } => Memory::KEYS,
            Fact::Computed { .. } | Fact::Flag(..) | Fact::Refined(..) | Fact::Literal { .. } => Memory::FIXED,
        }
    }
}

#[derive(Clone)]
pub struct State {
    pub block: BlockId,
    /// Those of every frame, by their slots, from the outermost window on.
    pub regs: Vec<Held>,
    /// In the order of their serial numbers. Only those that merging paths have from before they parted are kept.
    pub facts: Vec<(u32, Fact)>,
    pub allocations: Vec<(u32, Allocation)>,
    pub ticks: Ticks,
    /// An exit with no effect since, which guards may still take, and the step that made it.
    pub exit: Option<(ExitId, usize)>,
}

impl Default for State {
    fn default() -> State {
        let (block, regs, facts, allocations) = Default::default();
        State { block, regs, facts, allocations, ticks: Ticks::of(Var(0), false), exit: None }
    }
}

impl State {
    pub fn recall<T>(&self, find: impl Fn(&Fact) -> Option<T>) -> Option<T> {
        self.facts.iter().rev().find_map(|(_, fact)| find(fact))
    }

    pub fn forget(&mut self, memory: Memory) {
        self.facts.retain(|(_, fact)| !fact.memory().overlaps(memory));
    }

    pub fn allocation(&self, id: u32) -> &Allocation {
        &self.allocations.iter().rev().find(|(known, _)| *known == id).expect("a live object has a record").1
    }

    pub fn unmade(&self, val: Val) -> Option<&Rc<Unmade>> {
        let Val::Unmade(id) = val else { return None };
        if let Allocation::Unmade(unmade) = self.allocation(id) { Some(unmade) } else { None }
    }

    /// The real object, if `val` was unmade and has been made.
    pub fn forward(&self, val: Val) -> Val {
        match val {
            Val::Unmade(id) if let Allocation::Made(made) = self.allocation(id) => *made,
            other => other,
        }
    }

    /// `val`, with all that is known of it.
    pub fn resolve(&self, val: Val) -> Val {
        let Val::Any(head, _) = val else { return self.forward(val) };
        self.recall(|fact| if let Fact::Refined(known, val) = *fact { (known == head).then_some(val) } else { None })
            .unwrap_or(val)
    }

    /// The unmade objects that `roots` lead to, each once.
    pub fn unmade_from(&self, roots: impl IntoIterator<Item = Val>) -> Vec<(u32, Rc<Unmade>)> {
        let (mut found, mut waiting) = (Vec::<(u32, Rc<Unmade>)>::new(), Vec::from_iter(roots));
        while let Some(val) = waiting.pop() {
            if let (Val::Unmade(id), Some(unmade)) = (val, self.unmade(val))
                && found.iter().all(|(known, _)| *known != id)
            {
                waiting.extend(&unmade.contents);
                found.push((id, unmade.clone()));
            }
        }
        found
    }
}

impl Builder<'_> {
    pub(super) fn get(&self, reg: Reg) -> Val {
        self.state.resolve(self.state.regs[self.frame().base + usize::from(reg)].val)
    }

    pub(super) fn set(&mut self, reg: Reg, val: Val) {
        let slot = self.frame().base + usize::from(reg);
        self.state.regs[slot] = Held { val, is_stored: false };
    }

    /// How far a slot is from the frame that machine code has the address of.
    pub(super) fn offset_of(&self, slot: usize) -> i32 {
        (slot as i32 - BASE_OFFSET as i32) * size_of::<Slot>() as i32
    }

    pub(super) fn learn(&mut self, fact: Fact) {
        if self.state.facts.len() == MOST_FACTS {
            self.state.facts.drain(..MOST_FACTS / 3);
        }
        self.serial += 1;
        self.state.facts.push((self.serial, fact));
    }

    /// Notes that something has happened which must not happen twice, and has written `memory`.
    pub(super) fn effect(&mut self, memory: Memory) {
        self.state.forget(memory);
        self.state.exit = None;
    }

    /// The slots that the frames need, if the innermost needs `own`.
    pub(super) fn slots_with(&self, own: Registers) -> Vec<usize> {
        let mut slots = Vec::new();
        for (depth, frame) in self.frames.iter().enumerate() {
            let is_innermost = depth + 1 == self.frames.len();
            let mut live = if is_innermost { own } else { frame.profile().flow.live_during[frame.index] };
            if frame.link.is_some_and(|link| link.keeps_this()) {
                live.add(0);
            }
            slots.push(frame.base - BASE_OFFSET);
            slots.extend(live.iter().map(|reg| frame.base + usize::from(reg)));
        }
        slots
    }

    /// Those that are live before the present instruction.
    pub(super) fn live_slots(&self) -> Vec<usize> {
        self.slots_with(self.frame().profile().flow.live[self.frame().index])
    }
}
