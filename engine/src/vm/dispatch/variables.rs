//! Handlers for registers, cells, captures, module-level names and homes.

use super::instr::{Operand, Pc, Regs};
use super::operands::Source;
use super::{answer, go, jump, miss, next, store};
use crate::compile::bytecode::CaptureSource;
use crate::heap::{ClosureParts, Gc, Object, Slot, Value, VarCell};
use crate::vm::unwind::inherited_home;
use crate::vm::{Standard, Vm};

/// `a` = the source.
pub(super) fn load<S: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    answer(pc, regs, vm, S::get(pc, regs))
}

/// Copies the first `x` elements of the Array in `c` to the registers from `d` on.
pub(super) fn unpack(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let buffer = regs.get(pc.c()).as_array().map(|array| array.buffer());
    let Some(elements) = buffer.as_ref().and_then(|buffer| buffer.places().get(..pc.x() as usize)) else {
        return miss(pc, regs, vm);
    };
    for (index, element) in elements.iter().enumerate() {
        regs.from(pc.d()).nth(index).set_unbarriered(element.get());
    }
    next(pc, regs, vm)
}

/// `a` = a cell that holds the source.
pub(super) fn new_cell<S: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let cell = vm.heap.var_cell(S::get(pc, regs));
    answer(pc, regs, vm, cell)
}

#[inline(always)]
fn cell(holder: Value) -> Gc<VarCell> {
    debug_assert!(holder.as_cell().is_some());
    // SAFETY: the compiler emits cell instructions only for the registers and captures that it boxed.
    unsafe { Gc::from_address(holder.bits() as usize) }
}

/// `a` = what the cell in `d` holds.
pub(super) fn get_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    answer(pc, regs, vm, cell(regs.get(pc.d())).value.get())
}

/// Writes `c` to the cell in `d`.
pub(super) fn set_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    store(pc, regs, vm, &cell(regs.get(pc.d())).value, regs.get(pc.c()))
}

/// The same, for a place that need not be a cell.
pub(super) fn set_if_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if regs.get(pc.d()).as_cell().is_some() { set_cell(pc, regs, vm) } else { miss(pc, regs, vm) }
}

/// `a` = capture number `x`.
pub(super) fn get_capture(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    answer(pc, regs, vm, regs.capture(pc.x() as usize))
}

pub(super) fn get_captured_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    answer(pc, regs, vm, cell(regs.capture(pc.x() as usize)).value.get())
}

pub(super) fn set_captured_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    store(pc, regs, vm, &cell(regs.capture(pc.x() as usize)).value, regs.get(pc.c()))
}

/// The result goes to `c`, because `a` and `b` are the jump.
pub(super) fn try_captured_cell(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let value = cell(regs.capture(pc.x() as usize)).value.get();
    if value.is_absent() {
        return next(pc, regs, vm);
    }
    regs.set(pc.c(), value);
    jump::<false>(pc, regs, vm)
}

#[inline(always)]
fn global<'a>(pc: Pc) -> &'a Slot {
    // SAFETY: `x` is the address of a slot of one of the module's scopes, which the module keeps alive. Before those
    // slots move, `ResolvedSites::forget` takes this handler away.
    unsafe { &*std::ptr::with_exposed_provenance(pc.x() as usize) }
}

pub(super) fn get_global(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    answer(pc, regs, vm, global(pc).get())
}

/// Writes `c`, if the place in `d` is still the module's context and no cached method is being replaced.
pub(super) fn set_global(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if !regs.get(pc.d()).is_null() || global(pc).get().is_closure() {
        return miss(pc, regs, vm);
    }
    store(pc, regs, vm, global(pc), regs.get(pc.c()))
}

/// `a` = a Closure of the cached function, with `d` as its `this`. `x` is the address of `c` capture sources.
pub(super) fn new_closure(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let count = usize::from(pc.instr().c.get());
    // SAFETY: `link` took both from a slice in the bytecode, which the code keeps alive, and cached the function.
    let (sources, function) = unsafe {
        (
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance::<CaptureSource>(pc.x() as usize), count),
            pc.cache(),
        )
    };
    let parts = ClosureParts { shape: vm.realm.shape(Standard::Object), function, this: regs.get(pc.d()) };
    let closure = vm.heap.closure_with(parts, count, |index| match sources[index] {
        CaptureSource::Reg(reg) => regs.nth(reg.into()).get(),
        CaptureSource::CellIn(reg) => cell(regs.nth(reg.into()).get()).value.get(),
        CaptureSource::Capture(index) => regs.capture(index as usize),
        CaptureSource::Absent => Value::ABSENT,
    });
    answer(pc, regs, vm, closure.value())
}

/// What the prologue sets up: the return home in `c`, and the method home in `d`.
pub(super) const HAS_HOME: u64 = 1;
pub(super) const INHERITS_HOME: u64 = 2;
pub(super) const HAS_METHOD_HOME: u64 = 4;

pub(super) fn enter_plain(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let inherits = pc.x() & INHERITS_HOME != 0;
    if pc.x() & HAS_HOME != 0 {
        regs.set(pc.c(), if inherits { inherited_home(regs.capture(0)) } else { vm.new_home() });
    }
    if pc.x() & HAS_METHOD_HOME != 0 {
        regs.set(pc.d(), regs.capture(inherits.into()));
    }
    next(pc.next(), regs, vm)
}

pub(super) fn enter_method(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if pc.x() & HAS_HOME != 0 {
        regs.set(pc.c(), vm.new_home());
    }
    if pc.x() & HAS_METHOD_HOME != 0 {
        let home = vm.method_home.or_else(|| regs.get(Operand::THIS).as_object());
        regs.set(pc.d(), home.map_or(Value::ABSENT, Gc::<Object>::value));
    }
    go(pc.next(), regs, vm)
}
