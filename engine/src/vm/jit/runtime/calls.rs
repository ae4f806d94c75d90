//! What machine code calls when it does not know an instruction's outcome: the interpreter's own means, with the
//! interpreter nested on the machine stack for any script that they start.

use super::{LEAST_FRAME_BYTES, Resume, Words};
use crate::compile::bytecode::Reg;
use crate::heap::{Closure, Gc, Name, Value};
use crate::vm::code::CodeRef;
use crate::vm::dispatch::{self, Pc, Regs};
use crate::vm::fault::Pending;
use crate::vm::function::function_of;
use crate::vm::invoke::{Call, Target};
use crate::vm::jit::flow;
use crate::vm::jit::tiers::{patch, unpatch};
use crate::vm::native::NativeFn;
use crate::vm::stack::{BASE_OFFSET, Frame, Link};
use crate::vm::{Args, Outcome, Raised, Vm};

/// One instruction of a frame, which may be an inlined one.
pub struct Step {
    pub code: CodeRef,
    pub index: usize,
    /// How many slots its frame is above the one that machine code has the address of.
    pub base: usize,
    pub link: Link,
    /// How many arguments are positional.
    pub count: usize,
    pub labels: Box<[Name]>,
    pub callee: Callee,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// It is in the window's first slot.
    Value,
    /// The receiver is in the window.
    Send(Name),
    Native {
        closure: Gc<Closure>,
        run: NativeFn,
    },
}

impl Step {
    #[inline(always)]
    pub(super) fn frame(&self, vm: &Vm, regs: Regs) -> Frame {
        Frame { base: vm.base_of(regs) + self.base, code: self.code, index: self.index }
    }
}

impl Vm {
    /// Runs `start` with an estimate of the depth, which is too large if anything. It answers where to go on.
    /// The answer here is the value of a script that it has started, if it has, and the place of that script's window.
    #[inline(always)]
    fn nest(&mut self, base: usize, start: impl FnOnce(&mut Vm) -> Outcome<Pc>) -> Outcome<Nested> {
        let uncounted = ((self.regs.address() - self.jit.activation.entered) / LEAST_FRAME_BYTES) as isize;
        self.calls_left -= uncounted;
        let outcome = start(self).map(|pc| match self.base() {
            _ if pc == Pc::abrupt_exit() => Nested::Surfaced,
            callee if callee == base => Nested::Done(pc),
            callee => self.run_nested(callee, pc),
        });
        self.calls_left += uncounted;
        outcome
    }

    /// Until it surfaces, the frame seems to have been called by the host.
    #[inline(always)]
    fn run_nested(&mut self, base: usize, entry: Pc) -> Nested {
        let (window, link) = (base - BASE_OFFSET, Link(self.stack.get(base - 1)));
        let boundary = Link::new(0, 0, Pc::exit());
        self.stack.set(base - 1, if link.keeps_this() { boundary.with(Link::KEEPS_THIS) } else { boundary }.0);
        let has_returned = dispatch::run(self, entry);
        self.stack.set(base - 1, link.0);
        if has_returned { Nested::Returned(window) } else { Nested::Surfaced }
    }

    /// Ends a step of `frame`. `epoch` is what that was before it, and `dst` is where the interpreter puts its result.
    #[inline(always)]
    fn conclude(&mut self, frame: Frame, epoch: u64, dst: Option<Reg>, outcome: Outcome<Nested>) -> Words {
        let value = match outcome {
            Ok(Nested::Returned(window)) => self.stack.get(window),
            Ok(Nested::Done(_)) => dst.map_or(Value::NULL, |dst| self.stack.get(frame.slot(dst))),
            Ok(Nested::Surfaced) => return Words::SURFACED,
            Err(raised) => return self.surface_raised(frame, raised),
        };
        if self.jit.epoch == epoch {
            return Words::of(value);
        }
        let pc = if let Ok(Nested::Done(pc)) = outcome { pc } else { frame.pc().next() };
        self.jit.resume = Some(Resume::Go { base: frame.base, pc, result: dst.map(|dst| (frame.slot(dst), value)) });
        Words::SURFACED
    }

    /// For a native that was expected to start no script, and has given no value. If it has forwarded after all, the
    /// script takes over once the frames have surfaced, and the next code for `frame` expects that.
    pub(super) fn conclude_direct_call(&mut self, frame: Frame, step: &Step) {
        let raised = self.take_forward(Raised::ESCAPED).map_or_else(std::convert::identity, |(closure, count)| {
            let window = frame.base + step.link.window();
            frame.code.warmth.recorded().site_mut(frame.index).has_more_callees = true;
            self.drop_machine_code();
            self.stack.set(window, closure.value());
            self.hold(Pending::Again { window, count })
        });
        self.surface_raised(frame, raised);
    }

    #[cold]
    #[inline(never)]
    fn surface_raised(&mut self, frame: Frame, _: Raised) -> Words {
        if !self.is_suspending() {
            self.jit.resume = Some(Resume::Throw { base: frame.base, pc: frame.pc() });
        }
        Words::SURFACED
    }
}

enum Nested {
    /// No script was started.
    Done(Pc),
    /// The result is in the first slot of this window.
    Returned(usize),
    Surfaced,
}

/// What a function's entry is until it has machine code.
pub(super) unsafe extern "C" fn interpret<const IS_METHOD: bool>(vm: &mut Vm, regs: Regs) -> Words {
    let (base, epoch) = (vm.base_of(regs), vm.jit.epoch);
    let function = vm.function_at(base);
    vm.regs = regs;
    // The caller's exit writes the real link, if one is ever needed.
    vm.stack.set(base - 1, Link::new(0, 0, Pc::exit()).0);
    let outcome = vm.nest(usize::MAX, |vm| {
        vm.calls_left -= 1;
        let entry = if IS_METHOD { function.method_entry.get() } else { function.plain_entry.get() };
        let fits = vm.calls_left >= 0 && regs.address() + function.frame_bytes.get() <= vm.stack_end;
        Ok(if fits { vm.tick(entry) } else { vm.poll_entry(entry) })
    });
    let Ok(Nested::Returned(window)) = outcome else {
        // That exit counts the call too.
        vm.calls_left += 1;
        return Words::SURFACED;
    };
    let value = vm.stack.get(window);
    if vm.jit.epoch == epoch {
        return Words::of(value);
    }
    vm.jit.resume = Some(Resume::Deliver { window, value });
    Words::SURFACED
}

/// Calls a script whose `this` and arguments are in `window`, and are all that it needs.
#[inline(always)]
fn enter_function<const IS_METHOD: bool>(vm: &mut Vm, closure: Gc<Closure>, window: usize, link: Link) -> Words {
    vm.stack.set(window, closure.value());
    let run = function_of(closure).machine.runs[usize::from(IS_METHOD)].get();
    // SAFETY: the window is filled for this function.
    let words = unsafe { run(vm, vm.stack.regs(window + BASE_OFFSET)) };
    if words.value().is_none() {
        vm.stack.set(window + 1, link.0);
        vm.calls_left -= 1;
    }
    words
}

/// Any call, whose arguments are in the window.
pub extern "C" fn invoke(vm: &mut Vm, regs: Regs, step: &Step) -> Words {
    let (frame, epoch) = (step.frame(vm, regs), vm.jit.epoch);
    let window = frame.base + step.link.window();
    let this = vm.stack.get(window + BASE_OFFSET);
    let target = match step.callee {
        Callee::Value => Target::Value(vm.stack.get(window)),
        Callee::Native { closure, .. } => Target::Activate { closure, this, home: None },
        Callee::Send(selector) => {
            let entry = frame.pc().entry_for(vm.realm.shape_of(this)).unwrap_or_else(|| {
                let entry = vm.entry(this, selector);
                frame.pc().remember(vm, entry);
                entry
            });
            match entry.method {
                Some((closure, function)) if step.count >= function.ready_count.get() && step.labels.is_empty() => {
                    vm.method_home = entry.holder;
                    return enter_function::<true>(vm, closure, window, step.link);
                }
                Some((closure, _)) => Target::Activate { closure, this, home: entry.home(this) },
                None => Target::Send { receiver: this, selector },
            }
        }
    };
    vm.set_base(frame.base);
    let call = Call { window, count: step.count, labels: &step.labels, link: step.link };
    let outcome = vm.nest(frame.base, |vm| vm.invoke(call, target));
    vm.conclude(frame, epoch, Some(step.link.dst() as Reg), outcome)
}

/// A native that takes its arguments as they are, and may start a script.
pub extern "C" fn native(vm: &mut Vm, regs: Regs, step: &Step) -> Words {
    let Callee::Native { closure, run } = step.callee else { unreachable!("the step is a native's") };
    let (own, epoch) = (regs.above(step.base), vm.jit.epoch);
    let window = own.above(step.link.window());
    window.nth(0).set_unbarriered(closure.value());
    window.nth(1).set_unbarriered(step.link.0);
    vm.regs = own;
    // SAFETY: the window is inside the frame, and this is a native's call.
    match run.call(vm, unsafe { Args::new(window.as_ptr(), step.count) }) {
        Ok(value) if vm.jit.epoch == epoch => Words::of(value),
        outcome => conclude_native(vm, regs, step, epoch, outcome),
    }
}

#[inline(never)]
fn conclude_native(vm: &mut Vm, regs: Regs, step: &Step, epoch: u64, outcome: Outcome) -> Words {
    let frame = step.frame(vm, regs);
    let window = frame.base + step.link.window();
    let outcome = match outcome.map_err(|raised| vm.take_forward(raised)) {
        Ok(value) => {
            vm.stack.set(frame.base + step.link.dst(), value);
            Ok(Nested::Done(step.link.next()))
        }
        Err(Err(raised)) => Err(raised),
        Err(Ok((closure, count))) if count >= function_of(closure).ready_count.get() && vm.jit.epoch == epoch => {
            return enter_function::<false>(vm, closure, window, step.link);
        }
        Err(Ok((closure, count))) => {
            let target = Target::Activate { closure, this: vm.stack.get(window + BASE_OFFSET), home: None };
            vm.nest(frame.base, |vm| vm.invoke(Call { window, count, labels: &[], link: step.link }, target))
        }
    };
    vm.conclude(frame, epoch, Some(step.link.dst() as Reg), outcome)
}

/// Any instruction that goes on with the next. Its operands are in their registers.
pub extern "C" fn execute(vm: &mut Vm, regs: Regs, step: &Step) -> Words {
    let (frame, epoch) = (step.frame(vm, regs), vm.jit.epoch);
    vm.set_base(frame.base);
    unpatch(frame.code, frame.index);
    let outcome = vm.nest(frame.base, |vm| {
        let next = vm.execute_at(frame);
        patch(frame.code, frame.index);
        next
    });
    vm.conclude(frame, epoch, flow::result(frame.code.proto.ops[frame.index]), outcome)
}
