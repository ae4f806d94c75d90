//! The handler that takes an instruction's place, to record it or to enter machine code there.
//!
//! An instruction's own handler looks at, and changes, the place where it is kept. So to run, it is put back there:
//! the detour is *displaced*. The next detour or poll restores it, and a poll is asked for at once. That early poll
//! also finds out what script the instruction has called, if any.

use crate::vm::Vm;
use crate::vm::code::CodeRef;
use crate::vm::dispatch::{Handler, Pc, Regs};
use crate::vm::stack::{Frame, Link};

/// A function may have several addresses, but this has one value.
static DETOUR: Handler = |pc: Pc, regs: Regs, vm: &mut Vm| {
    vm.regs = regs;
    vm.detour(pc)
};

fn is_detoured(pc: Pc) -> bool {
    std::ptr::fn_addr_eq(pc.handler(), *std::hint::black_box(&DETOUR))
}

impl Vm {
    #[inline(always)]
    fn detour(&mut self, pc: Pc) -> Pc {
        self.settle_home();
        let base = self.base();
        let function = self.function_at(base);
        let frame = |vm: &Vm| vm.frame(base, pc).expect("only a script runs instructions");
        let found = function.machine.at(pc).map(|code| (code, true)).or_else(|| {
            let Frame { code, index, .. } = frame(self);
            let entry = code.warmth.recorded().site(index).entry.filter(|entry| entry.parts.is_worth_entering)?;
            Some(((entry.run.get()?, entry.parts.extent), entry.parts.is_whole_function))
        });
        let next = found.and_then(|(code, is_call)| self.run_compiled(base, code, is_call));
        next.unwrap_or_else(|| self.displace(frame(self)))
    }

    /// Records the instruction that `frame` is at, and lets it run in the interpreter.
    #[inline(never)]
    pub(in crate::vm::jit) fn displace(&mut self, frame: Frame) -> Pc {
        let (pc, profile) = (frame.pc(), frame.code.warmth.recorded());
        let last = self.restore_displaced().filter(|&(code, _)| code == frame.code).map(|(_, index)| index);
        if is_detoured(pc) {
            profile.observe(self, frame, last);
            unpatch(frame.code, frame.index);
            self.jit.displaced = Some((frame.code, frame.index));
            self.jit.banked_ticks.get_or_insert(self.heap.ticks);
            self.heap.ask_for_poll();
        }
        pc
    }

    fn restore_displaced(&mut self) -> Option<(CodeRef, usize)> {
        self.jit.displaced.take().inspect(|&(code, index)| patch(code, index))
    }

    /// For a poll before `frame` goes on. Answers whether it is an early one, which is no sample.
    pub(super) fn end_detour(&mut self, frame: Frame) -> bool {
        let is_entering = frame.code.proto.is_entry(frame.index);
        if let Some((code, index)) = self.jit.displaced {
            let caller = Link(self.stack.get(frame.base - 1)).next().previous();
            if is_entering && caller == code.pc(index) {
                let callee = self.function_at(frame.base);
                code.warmth.profile().inspect(|profile| profile.add_callee(index, callee));
                if frame.code.warmth.profile.get().is_none() {
                    self.record(frame.code, 0);
                }
            }
            // It stays the last to have been recorded, for the next detour to note its result.
            patch(code, index);
        }
        // A change to the module's scopes may have taken the detour's place.
        patch(frame.code, frame.index);
        let banked = self.jit.banked_ticks.take().filter(|&ticks| ticks > 0);
        self.jit.displaced = self.jit.displaced.filter(|_| banked.is_some() && is_detoured(frame.pc()));
        banked.map(|ticks| self.grant_ticks(ticks - 1)).is_some()
    }

    /// Has each instruction of profiled code recorded at least `count` more times.
    pub(super) fn arm(&mut self, code: CodeRef, count: u8) {
        let profile = code.warmth.recorded();
        for index in 0..code.proto.ops.len() {
            let wanted = profile.site(index).wanted;
            profile.site_mut(index).wanted = wanted.max(count);
            patch(code, index);
        }
    }
}

/// Gives the instruction its detour, if it should have one.
pub fn patch(code: CodeRef, index: usize) {
    let Some(mut site) = code.warmth.profile().map(|profile| profile.site_mut(index)) else { return };
    let is_wanted = site.wanted > 0 || site.entry.is_some_and(|entry| entry.parts.is_worth_entering);
    if is_wanted && !is_detoured(code.pc(index)) {
        site.handler = Some(code.pc(index).replace_handler(*std::hint::black_box(&DETOUR)));
    }
}

/// Gives the instruction its own handler.
pub fn unpatch(code: CodeRef, index: usize) {
    if is_detoured(code.pc(index)) {
        let own = code.warmth.profile().and_then(|profile| profile.site_mut(index).handler.take());
        code.pc(index).replace_handler(own.expect("a detour keeps the handler that it replaced"));
    }
}
