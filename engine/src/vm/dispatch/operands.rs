//! Where an operand is, and how a call's arguments reach its window, as types that handlers are generic over.

use super::instr::{Operand, Pc, Regs};
use crate::heap::{Gc, Name, Str, Value};

pub(super) trait Source {
    const USES_X: bool = true;

    fn get(pc: Pc, regs: Regs) -> Value;

    /// The operand, if arithmetic with a Float can take it as it is.
    #[inline(always)]
    fn float(value: Value) -> Option<f64> {
        value.as_float()
    }
}

/// The register `d`.
pub(super) struct Receiver;
/// The register `c`.
pub(super) struct Argument;
/// Any constant, in `c` and `x`.
pub(super) struct Constant;
/// An Integer in `x`.
pub(super) struct IntConstant;
/// A Float in `x`.
pub(super) struct FloatConstant;
/// A String in `x`.
pub(super) struct StrConstant;
pub(super) struct Null;
pub(super) struct True;
pub(super) struct False;

impl Source for Receiver {
    #[inline(always)]
    fn get(pc: Pc, regs: Regs) -> Value {
        regs.get(pc.d())
    }
}

impl Source for Argument {
    const USES_X: bool = false;

    #[inline(always)]
    fn get(pc: Pc, regs: Regs) -> Value {
        regs.get(pc.c())
    }
}

impl Source for Constant {
    #[inline(always)]
    fn get(pc: Pc, _: Regs) -> Value {
        pc.constant()
    }
}

impl Source for IntConstant {
    #[inline(always)]
    fn get(pc: Pc, _: Regs) -> Value {
        Value::int(pc.x() as i64)
    }

    #[inline(always)]
    fn float(value: Value) -> Option<f64> {
        Some(value.bits() as i64 as f64)
    }
}

impl Source for FloatConstant {
    #[inline(always)]
    fn get(pc: Pc, _: Regs) -> Value {
        Value::float(f64::from_bits(pc.x()))
    }
}

impl Source for StrConstant {
    #[inline(always)]
    fn get(pc: Pc, _: Regs) -> Value {
        // SAFETY: `link` put a literal's address there, and the module keeps its literals alive.
        unsafe { Gc::<Str>::from_address(pc.x() as usize) }.value()
    }
}

impl Source for Null {
    #[inline(always)]
    fn get(_: Pc, _: Regs) -> Value {
        Value::NULL
    }
}

impl Source for True {
    #[inline(always)]
    fn get(_: Pc, _: Regs) -> Value {
        Value::TRUE
    }
}

impl Source for False {
    #[inline(always)]
    fn get(_: Pc, _: Regs) -> Value {
        Value::FALSE
    }
}

pub(super) trait Passing {
    /// Whether the top of `x` is free for [`Pc::predict`].
    const PREDICTS: bool = true;

    /// How many are positional.
    fn count(pc: Pc) -> usize;

    #[inline(always)]
    fn labels<'a>(_: Pc) -> Option<&'a [Name]> {
        None
    }

    /// Copies the arguments that are not in the callee's frame yet.
    fn place(pc: Pc, regs: Regs, callee: Regs);

    #[inline(always)]
    fn dst_and_window(pc: Pc) -> u32 {
        pc.ab()
    }
}

pub(super) struct Nothing;
pub(super) struct One<S>(S);
/// `x` arguments, the last of them in `c`.
pub(super) struct Several;
/// All in the window already. `x` has the address of `c` labels, and in its low byte the count of the others.
pub(super) struct Labelled;
/// Two, in the window already.
pub(super) struct KeyAndValue;
/// The registers `c` and `x`.
pub(super) struct IndexAndValue;
/// One argument, for a comparison whose answer goes where the next instruction tests it.
pub(super) struct ToBranch<S>(S);

impl Passing for Nothing {
    #[inline(always)]
    fn count(_: Pc) -> usize {
        0
    }

    #[inline(always)]
    fn place(_: Pc, _: Regs, _: Regs) {}
}

impl<S: Source> Passing for One<S> {
    const PREDICTS: bool = !S::USES_X;

    #[inline(always)]
    fn count(_: Pc) -> usize {
        1
    }

    #[inline(always)]
    fn place(pc: Pc, regs: Regs, callee: Regs) {
        callee.nth(1).set_unbarriered(S::get(pc, regs));
    }
}

impl Passing for Several {
    #[inline(always)]
    fn count(pc: Pc) -> usize {
        usize::from(pc.x() as u16)
    }

    #[inline(always)]
    fn place(pc: Pc, regs: Regs, callee: Regs) {
        callee.nth(Self::count(pc)).set_unbarriered(regs.get(pc.c()));
    }
}

impl Passing for Labelled {
    #[inline(always)]
    fn count(pc: Pc) -> usize {
        usize::from(pc.x() as u8)
    }

    #[inline(always)]
    fn labels<'a>(pc: Pc) -> Option<&'a [Name]> {
        let first = std::ptr::with_exposed_provenance((pc.x() >> 8) as usize);
        // SAFETY: `link` took these from a slice of the code's own, and the running frame keeps that alive.
        Some(unsafe { std::slice::from_raw_parts(first, pc.instr().c.get().into()) })
    }

    #[inline(always)]
    fn place(_: Pc, _: Regs, _: Regs) {}
}

impl Passing for KeyAndValue {
    #[inline(always)]
    fn count(_: Pc) -> usize {
        2
    }

    #[inline(always)]
    fn place(_: Pc, _: Regs, _: Regs) {}
}

impl Passing for IndexAndValue {
    #[inline(always)]
    fn count(_: Pc) -> usize {
        2
    }

    #[inline(always)]
    fn place(pc: Pc, regs: Regs, callee: Regs) {
        callee.nth(1).set_unbarriered(regs.get(pc.c()));
        callee.nth(2).set_unbarriered(regs.get(Operand::in_x(pc)));
    }
}

impl<S: Source> Passing for ToBranch<S> {
    const PREDICTS: bool = !S::USES_X;

    #[inline(always)]
    fn count(_: Pc) -> usize {
        1
    }

    #[inline(always)]
    fn place(pc: Pc, regs: Regs, callee: Regs) {
        One::<S>::place(pc, regs, callee);
    }

    #[inline(always)]
    fn dst_and_window(pc: Pc) -> u32 {
        u32::from(pc.next().instr().d) * 0x1_0001
    }
}
