//! The compiler's own SSA form. It is made of machine words and addresses, so it can go to another thread.
//!
//! A guard is an instruction, not a branch, and names an exit. That keeps blocks long, and lets a guard move out of a
//! loop as a load does.

pub use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use smallvec::SmallVec;

/// An instruction, and so its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// An `i64` or an address.
    Word,
    Flag,
    Float,
    Single,
    /// Four `f32`, of which the last means nothing.
    Lanes,
}

/// Kinds of memory, as a set. A write to one kind cannot change a load of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub u64);

impl Memory {
    /// For a load, what never changes. For a write, a place that nothing has read yet.
    pub const FIXED: Memory = Memory(0);
    /// The machine's own state and its stack, whose loads are never reused or moved.
    pub const MACHINE: Memory = Memory(1);
    /// An object's shape, and where its slots are.
    pub const SHAPE: Memory = Memory(2);
    pub const CELL: Memory = Memory(4);
    pub const ELEMENTS: Memory = Memory(8);
    /// A sequence's buffer, and that buffer's length.
    pub const LENGTH: Memory = Memory(16);
    pub const WALKERS: Memory = Memory(32);
    /// The insides of the host's values.
    pub const HOST: Memory = Memory(64);
    /// Which keys a Map has and where, and its buffer.
    pub const KEYS: Memory = Memory(128);
    pub const MAP_VALUES: Memory = Memory(256);
    pub const MAPS: Memory = Memory::KEYS.or(Memory::MAP_VALUES);
    pub const ALL: Memory = Memory(u64::MAX);

    /// The slots with one name. Names share these kinds by their hashes.
    pub fn slots(hash: u32) -> Memory {
        Memory(512 << (hash % 55))
    }

    pub const fn or(self, other: Memory) -> Memory {
        Memory(self.0 | other.0)
    }

    pub fn overlaps(self, other: Memory) -> bool {
        self.0 & other.0 != 0
    }
}

/// How much of a word is in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Half,
    SignedHalf,
    /// The size of its type.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub offset: i32,
    pub width: Width,
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// It is in no block.
    Constant(u64),
    Parameter,
    /// The second result of another instruction.
    Second,
    StackPointer,

    /// These four take any numeric type.
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The divisor of a word must be positive.
    Remainder,
    /// The upper word of a product.
    MultiplyHigh {
        is_signed: bool,
    },
    /// The second result says whether it overflowed.
    CheckedAdd,
    CheckedSubtract,
    CheckedMultiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    Negate,
    Absolute,
    CopySign,
    SquareRoot,
    Floor,
    Ceiling,
    Compare(IntCC),
    FloatCompare(FloatCC),
    Select,
    /// To this instruction's type, by value. A Float saturates as a word.
    Convert,
    /// The same bits, between a word and a Float.
    Reinterpret,
    Splat,
    Lane(u8),
    WithLane(u8),
    /// Two lanes as a word.
    LanePair(u8),
    FromLanePairs,

    Load(Place),
    /// Takes the address, then the value.
    Store(Place),
    /// Leaves unless its flag is `holds`.
    Guard {
        holds: bool,
        exit: ExitId,
    },
    /// Takes the ticks that are left, and polls if there are none. Answers those left then.
    Poll(ExitId),
    /// Takes the address of a slot that is about to be overwritten, and says whether that is likely to hold a pointer.
    Barrier(bool),
    /// Takes the ticks that are left. Answers a cell, and the ticks left then.
    Allocate {
        bytes: u32,
    },
    /// Calls its first operand with the others, for two words.
    Call(Memory),
    /// Calls its first operand with three more, and keeps every register. So in a cold block it costs the others nothing.
    RareCall(Memory),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub operands: SmallVec<[Var; 3]>,
}

impl Inst {
    pub fn writes(&self) -> Memory {
        match self.op {
            Op::Store(Place { memory, .. }) | Op::Call(memory) | Op::RareCall(memory) => memory,
            _ => Memory::FIXED,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        matches!(
            self.op,
            Op::Store(_) | Op::Guard { .. } | Op::Poll(_) | Op::Barrier(_) | Op::Call(_) | Op::RareCall(_)
        )
    }
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Unfinished,
    Jump(BlockId, Vec<Var>),
    /// Neither block has parameters.
    Branch(Var, [BlockId; 2]),
    Return([Var; 2]),
    Exit(ExitId),
}

impl End {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            End::Jump(target, _) => std::slice::from_ref(target),
            End::Branch(_, targets) => targets,
            _ => &[],
        }
    }
}

#[derive(Debug, Default)]
pub struct Block {
    pub parameters: Vec<Var>,
    pub insts: Vec<Var>,
    pub end: End,
    pub is_cold: bool,
    /// How many loops it is in.
    pub depth: u32,
}

/// The machine code's half of an exit: it spills these, then hands the runtime the address of the other half.
#[derive(Debug)]
pub struct Exit {
    pub spilled: Vec<Var>,
    pub description: usize,
}

#[derive(Debug)]
pub struct Loop {
    /// The one block outside that jumps to the header.
    pub before: BlockId,
    pub header: BlockId,
    /// Where a guard that moves to `before` leaves by. With none, guards and loads stay.
    pub exit: Option<ExitId>,
    pub counter: Option<Counter>,
}

/// A parameter of a loop that takes each value from `first` to `last`, which are both far from overflowing.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub var: Var,
    pub first: Var,
    pub last: Var,
}

/// What the code needs to know of one machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Addresses {
    pub machine: usize,
    pub ticks: usize,
    /// A byte that equals `marking` while the collector is.
    pub phase: usize,
    pub marking: u8,
    /// One pointer for each 16 bytes of size.
    pub free_lists: usize,
    pub spill: usize,
    pub leave: usize,
    pub poll: usize,
    pub shade: usize,
    pub allocate: usize,
}

/// One function. The first block's one parameter is the address of the frame.
#[derive(Debug, Default)]
pub struct Graph {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub exits: Vec<Exit>,
    /// Outer loops come before those inside them.
    pub loops: Vec<Loop>,
    pub addresses: Addresses,
}

impl Graph {
    pub fn inst(&self, var: Var) -> &Inst {
        &self.insts[var.0 as usize]
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }

    /// An instruction that is in no block yet.
    pub fn add(&mut self, op: Op, ty: Ty, operands: &[Var]) -> Var {
        self.insts.push(Inst { op, ty, operands: operands.into() });
        Var(self.insts.len() as u32 - 1)
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Ty) -> Var {
        let parameter = self.add(Op::Parameter, ty, &[]);
        self.block_mut(block).parameters.push(parameter);
        parameter
    }

    pub fn constant(&self, var: Var) -> Option<u64> {
        if let Op::Constant(bits) = self.inst(var).op { Some(bits) } else { None }
    }

    /// The blocks that can be reached, each after all that lead to it but by a loop.
    pub fn order(&self) -> Vec<BlockId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let successors = |id: BlockId| self.block(id).end.successors().iter().rev();
        let mut path = vec![(BlockId(0), successors(BlockId(0)))];
        while let Some((id, remaining)) = path.last_mut() {
            match remaining.next() {
                Some(&next) if !std::mem::replace(&mut is_seen[next.0 as usize], true) => {
                    path.push((next, successors(next)))
                }
                Some(_) => {}
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
