//! Register bytecode. It is immutable, and holds nothing of any heap.
//!
//! A frame's registers are `this`, the parameters, the locals of every block
//! in scope, then temporaries. A call is made in a *window* at the top:
//!
//! ```text
//! window + 0   the Closure that runs      | the callee's base - 2
//! window + 1   where to return            | base - 1
//! window + 2   this                       | the callee's register 0
//! window + 3   the arguments, in order    | its parameters
//! ```
//!
//! Every operator is a send, so each names a free window for the case where
//! its operands are not the ones that the interpreter knows.

use std::ops::Range;

use super::scopes::ScopeId;
use crate::syntax::ast::{ExprId, Param, Run, Span, Symbol};

/// A register of the current frame.
pub type Reg = u16;

/// The index of an instruction.
pub type Label = u32;

/// The most registers that one frame can have.
pub const MOST_REGISTERS: usize = 32_000;

/// How many registers of a window come before the arguments.
pub const WINDOW_HEAD: Reg = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// An index into the unit's big Integer literals.
    BigInt(u32),
    Str(Symbol),
    Absent,
    /// The prelude's own, whatever the names have come to mean.
    Map,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Reg(Reg),
    Constant(Constant),
}

/// One-argument sends that the interpreter does itself for the standard values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Arithmetic(Arithmetic),
    Integer(IntegerOp),
    Compare(Comparison),
    At,
    /// A List's `add`.
    Append,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Quotient,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
}

/// The same, with no argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    Size,
}

/// What a branch does when its value is not a Boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Otherwise {
    /// Makes the real send that this expression stands for.
    FallBack(ExprId),
    Fail(BooleanUse),
}

/// A place where the language demands a Boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BooleanUse {
    LoopCondition,
    RightOperand,
    Inequality,
}

/// An error that is certain once its instruction is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certain {
    DuplicateLocal(Symbol),
    SuperWithoutHome,
    ReturnWithoutHome,
    TooManyRegisters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// Calls the value in this register.
    Value(Reg),
    Method {
        receiver: Reg,
        selector: Symbol,
    },
    /// `home` holds the method home, which may be absent.
    Super {
        home: Reg,
        selector: Symbol,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arguments {
    /// `count` positional ones. All but the last are in the window; the last is in `last`, if there is one.
    Plain { count: u16, last: Reg },
    /// The window holds `count` positional ones, then one for each label.
    Labelled { count: u16, labels: Run<Symbol> },
    /// The window holds a list of the positional ones, then one for each label.
    Gathered { labels: Run<Symbol> },
}

/// One instruction. `dst` is written only once the instruction has succeeded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Move {
        dst: Reg,
        src: Reg,
    },
    Load {
        dst: Reg,
        value: Constant,
    },
    /// Loads the module's context.
    LoadContext {
        dst: Reg,
    },

    /// Makes a cell that holds `src`, or an absent one.
    NewCell {
        dst: Reg,
        src: Option<Reg>,
    },
    GetCell {
        dst: Reg,
        cell: Reg,
    },
    SetCell {
        cell: Reg,
        src: Reg,
    },
    GetCapture {
        dst: Reg,
        index: u32,
    },
    GetCapturedCell {
        dst: Reg,
        index: u32,
    },
    SetCapturedCell {
        index: u32,
        src: Reg,
    },
    /// Reads a captured cell and jumps, unless it is absent.
    TryCapturedCell {
        dst: Reg,
        index: u32,
        found: Label,
    },
    /// Reads a local slot as it is stored and jumps, unless there is none.
    TrySlot {
        dst: Reg,
        object: Reg,
        name: Symbol,
        found: Label,
    },
    /// Reads a name from the module, the prelude or, failing those, `this`.
    GetGlobal {
        dst: Reg,
        name: Symbol,
        this: Option<Reg>,
    },
    /// Chooses where `name = ...` will write: the object, or `null` for the module's context.
    FindGlobal {
        place: Reg,
        name: Symbol,
        this: Option<Reg>,
    },
    /// Writes to a cell, or to a place that `FindGlobal` chose.
    SetPlace {
        place: Reg,
        src: Reg,
        name: Symbol,
    },

    GetField {
        dst: Reg,
        object: Reg,
        name: Symbol,
    },
    SetField {
        object: Reg,
        src: Reg,
        name: Symbol,
    },
    CreateField {
        object: Reg,
        src: Reg,
        name: Symbol,
    },
    NewObject {
        dst: Reg,
        parent: Option<Reg>,
        room: u16,
    },
    /// Makes the object of a scope that mentions `context`.
    NewContext {
        dst: Reg,
    },
    /// `...source`, leaving out the `declared` names.
    Compose {
        object: Reg,
        source: Reg,
        declared: Run<Symbol>,
    },
    /// `child` indexes [`Proto::children`].
    NewClosure {
        dst: Reg,
        this: Reg,
        child: u32,
    },
    NewMap {
        dst: Reg,
        factory: Reg,
    },
    /// Adds a key that must be new. The window holds the key and the value as its arguments.
    AddEntry {
        map: Reg,
        window: Reg,
    },
    /// Copies the first `count` elements of an Array to the registers from `first` on.
    Unpack {
        first: Reg,
        src: Reg,
        count: u16,
    },

    /// At most one operand is a constant.
    Binary {
        op: BinaryOp,
        dst: Reg,
        left: Operand,
        right: Operand,
        window: Reg,
        selector: Symbol,
    },
    Unary {
        op: UnaryOp,
        dst: Reg,
        src: Reg,
        window: Reg,
        selector: Symbol,
    },
    SetIndex {
        object: Reg,
        index: Reg,
        src: Reg,
        window: Reg,
    },

    Jump {
        target: Label,
    },
    JumpIfPresent {
        src: Reg,
        target: Label,
    },
    /// Jumps if `src` is the Boolean `when`.
    Branch {
        src: Reg,
        when: bool,
        target: Label,
        otherwise: Otherwise,
    },
    /// Compares and branches, skipping the `Branch` that follows. If it must send, the answer goes to `window`.
    Compare {
        op: Comparison,
        left: Reg,
        right: Operand,
        when: bool,
        target: Label,
        window: Reg,
    },
    /// Jumps if `left === right` is `when`.
    BranchIdentical {
        left: Reg,
        right: Operand,
        when: bool,
        target: Label,
    },
    /// Falls back unless `selector` finds its standard method on `src`.
    GuardStandard {
        src: Reg,
        selector: Symbol,
        site: ExprId,
    },

    Call {
        dst: Reg,
        window: Reg,
        callee: Callee,
        arguments: Arguments,
    },
    /// Starts the list of an [`Arguments::Gathered`].
    NewArguments {
        dst: Reg,
    },
    PushArguments {
        list: Reg,
        first: Reg,
        count: u16,
    },
    /// If `src` is `list`, it only checks that that is an Array.
    SpreadArguments {
        list: Reg,
        src: Reg,
    },

    /// Where a plain call starts: takes the homes from the captures, and skips the `EnterMethod` that follows.
    EnterPlain {
        home: Option<Reg>,
        inherits_home: bool,
        method_home: Option<Reg>,
    },
    /// Where a send starts: makes a fresh return home, and takes the method home from the send.
    EnterMethod {
        home: Option<Reg>,
        method_home: Option<Reg>,
    },
    NewHome {
        dst: Reg,
    },
    Return {
        value: Operand,
    },
    /// Unwinds to the owner of the token in `home`. If that is this frame and `is_direct`, just returns.
    Leave {
        src: Reg,
        home: Reg,
        is_direct: bool,
    },
    /// Unwinds to this frame's own home region, which has no token.
    LeaveTo {
        src: Reg,
        home: Reg,
    },
    /// Ends a cleanup, and goes on with whatever unwinding it interrupted.
    EndEnsure {
        state: Reg,
    },
    Fail(Certain),

    /// Starts walking `state + 2`, and jumps to the `EachNext`. `state` and `state + 1` keep the place.
    EachStart {
        state: Reg,
        next: Label,
        site: ExprId,
    },
    /// Loads the next element into `binder` (and a Map's value after it, if `pair`) and jumps, unless there is none.
    EachNext {
        state: Reg,
        binder: Reg,
        pair: bool,
        body: Label,
    },
    /// Ends the walk. `state + 2` is then what `each` answers.
    EachEnd {
        state: Reg,
    },
    /// Calls `window` with two bounds. The standard `Range` is left unmade: `window` becomes absent.
    NewRange {
        window: Reg,
    },
    /// Starts counting through `window`, by the step after the bounds if `stepped`. Jumps if the range is empty.
    RangeStart {
        window: Reg,
        binder: Reg,
        stepped: bool,
        exit: Label,
        site: ExprId,
    },
    RangeNext {
        window: Reg,
        binder: Reg,
        body: Label,
    },
}

impl Op {
    /// Where the instruction may jump.
    pub fn target_mut(&mut self) -> Option<&mut Label> {
        match self {
            Op::TryCapturedCell { found: target, .. }
            | Op::TrySlot { found: target, .. }
            | Op::Jump { target }
            | Op::JumpIfPresent { target, .. }
            | Op::Branch { target, .. }
            | Op::Compare { target, .. }
            | Op::BranchIdentical { target, .. }
            | Op::EachStart { next: target, .. }
            | Op::EachNext { body: target, .. }
            | Op::RangeStart { exit: target, .. }
            | Op::RangeNext { body: target, .. } => Some(target),
            _ => None,
        }
    }
}

/// A stretch of instructions that unwinding must not just drop. Entering one costs nothing.
#[derive(Clone, Debug)]
pub struct Region {
    pub kind: RegionKind,
    pub range: Range<Label>,
    /// What the kind says. The value that is unwinding lands in the register after it.
    pub state: Reg,
    pub landing: Label,
    /// The index of the region around it.
    pub outer: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// The body of `handle`. `state` holds the prototype, and is absent once the handler is chosen.
    Handler,
    /// The body of `ensure`. While the cleanup runs, `state` says where the unwinding was headed.
    Ensure,
    /// The body of `each`. `state` holds the buffer that must be released.
    Walk,
    /// What `^` leaves. `state` holds a token, if any Closure needs one.
    Home { has_token: bool },
}

/// A register that holds its variable's cell rather than its value.
#[derive(Clone, Debug)]
pub struct BoxedRange {
    pub reg: Reg,
    pub range: Range<Label>,
    /// Before this instruction, the variable is absent.
    pub created: Label,
}

/// The code that makes the real send of an inlined form, with real Closures.
#[derive(Clone, Copy, Debug)]
pub struct Fallback {
    pub entry: Label,
    /// Where it expects the receiver.
    pub receiver: Reg,
}

/// Where a new Closure gets one capture from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureSource {
    Reg(Reg),
    /// The value inside the cell in this register.
    CellIn(Reg),
    Capture(u32),
    Absent,
}

/// A Closure literal that the code evaluates.
#[derive(Debug)]
pub struct Child {
    pub scope: ScopeId,
    pub captures: Box<[CaptureSource]>,
}

/// The bytecode of one Closure literal, or of a file's top level.
#[derive(Debug, Default)]
pub struct Proto {
    pub ops: Vec<Op>,
    /// For each instruction, what an error there underlines.
    pub spans: Vec<Span>,
    pub params: Box<[Param]>,
    pub frame_size: usize,
    /// Where a send starts. A plain call starts at zero.
    pub method_entry: Label,
    pub children: Vec<Child>,
    /// In the order that they end, so inner regions come first.
    pub regions: Vec<Region>,
    pub boxed: Vec<BoxedRange>,
    /// The locals that are assigned and in no cell, and where each exists.
    pub variables: Vec<(Reg, Range<Label>)>,
    pub fallbacks: hashbrown::HashMap<ExprId, Fallback>,
    /// The arena of labels and of composition's declared names.
    pub name_lists: Vec<Symbol>,
}

impl Proto {
    /// Whether a call of either kind starts at this instruction.
    #[cfg(jit)]
    pub fn is_entry(&self, index: usize) -> bool {
        index == 0 || index == self.method_entry as usize
    }

    /// The regions around an instruction, innermost first.
    pub fn regions_at(&self, at: Label) -> impl Iterator<Item = &Region> {
        // Whatever encloses the instruction also encloses the next region to end, or is that region.
        let next_to_end = self.regions.get(self.regions.partition_point(|region| region.range.end <= at));
        let outwards = std::iter::successors(next_to_end, |region| Some(&self.regions[region.outer?]));
        outwards.filter(move |region| region.range.start <= at)
    }

    #[inline]
    pub fn has_rest(&self) -> bool {
        self.params.last().is_some_and(|param| param.is_rest)
    }
}
