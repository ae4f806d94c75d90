//! Building a callee inside its caller, and returning from frames.

use super::calls::{Activation, Call};
use super::state::{Held, Val};
use super::{Builder, Ended, Frame, Step};
use crate::compile::bytecode::{Label, Op, RegionKind};
use crate::heap::Tag;
use crate::vm::code::CodeRef;
use crate::vm::jit::graph::End;
use crate::vm::jit::runtime::Reason;
use crate::vm::stack::BASE_OFFSET;

/// In instructions that have run. A tiny function is no larger than its call.
const TINY: usize = 12;
const MOST_CALLEE_SIZE: usize = 70;
const MOST_INLINED_SIZE: usize = 260;
const MOST_DEPTH: usize = 7;
const MOST_RECURSIVE_SIZE: usize = 30;
const AMBITION: usize = 2;

/// How many instructions have run. Nothing, if it has no profile or waits.
fn size_of(code: CodeRef) -> Option<usize> {
    let profile = code.warmth.profile()?;
    let mut sites = (0..code.proto.ops.len()).map(|index| profile.site(index));
    sites
        .try_fold(0, |size, site| (!site.suspends).then_some(size + usize::from(site.runs > 0)))
        .filter(|&size| size > 0)
}

impl Builder<'_> {
    pub(super) fn should_inline(&mut self, code: CodeRef, call: &Call) -> bool {
        let fits = self.fits_inline(code, call, if self.lessons.is_ambitious { AMBITION } else { 1 });
        self.parts.has_more_to_gain |= !fits && self.fits_inline(code, call, AMBITION);
        fits
    }

    /// `scale` multiplies the limits.
    fn fits_inline(&self, code: CodeRef, call: &Call, scale: usize) -> bool {
        let (most_size, room) =
            (scale * MOST_CALLEE_SIZE, (scale * MOST_INLINED_SIZE).saturating_sub(self.inlined_size));
        let Some(size) = size_of(code).filter(|_| code.proto.ops.len() <= 4 * most_size) else { return false };
        let fits = match self.frames.iter().filter(|frame| frame.code == code).count() {
            0 if size <= TINY => self.inlined_size < (3 + scale) * MOST_INLINED_SIZE,
            0 => size <= most_size.min(room) && self.site().runs > 2,
            copies => copies <= scale && size <= MOST_RECURSIVE_SIZE.min(room),
        };
        // A call costs little beside a loop, unless the loop is to call a block.
        let has_loop = code.warmth.profile().is_some_and(|profile| !profile.flow.loops.is_empty());
        let is_useful = !has_loop || call.arguments.iter().any(|&it| self.tag_of(it) == Some(Tag::Closure));
        fits && is_useful && self.frames.len() < MOST_DEPTH
    }

    /// `call` has one argument for each parameter.
    pub(super) fn inline(&mut self, code: CodeRef, activation: Activation, call: &Call) -> Step {
        self.inlined_size += size_of(code).unwrap_or(0);
        let base = self.frame().base + call.link.window() + BASE_OFFSET;
        let mut frame = Frame::new(code, base, Some(call.link), self.path_from_here());
        frame.index = if activation.home.is_some() { code.proto.method_entry as usize } else { 0 };
        let (entry, prologue) = (frame.index, frame.op());
        self.push_frame(frame);
        self.spend_if_metered();
        self.step_count += 1;
        self.state.regs[base - BASE_OFFSET..].fill(Held::default());
        self.state.regs[base - BASE_OFFSET].val = activation.closure;
        (0..).zip([activation.this].iter().chain(&call.arguments)).for_each(|(reg, &val)| self.set(reg, val));
        stacker::maybe_grow(64 * 1024, 1 << 20, || {
            // No exit may lead to the prologue, since the method home is not handed over as the interpreter expects.
            if matches!(prologue, Op::EnterPlain { .. } | Op::EnterMethod { .. }) {
                _ = self.enter(prologue, activation.home);
                let first = code.proto.method_entry as usize + 1;
                self.state = self
                    .frame_mut()
                    .waiting
                    .remove(&first)
                    .and_then(|mut states| states.pop())
                    .expect("it has no guards");
                self.walk(first);
            } else {
                self.walk(entry);
            }
        });
        let returns = self.frames.pop().expect("it was pushed").returns;
        self.step_count += 1;
        for state in returns {
            self.state = state;
            _ = self.next();
        }
        Err(Ended)
    }

    /// Returns from frame number `depth`.
    pub(super) fn finish(&mut self, depth: usize, value: Val) -> Step {
        let Frame { base, link: Some(link), .. } = self.frames[depth] else {
            let words = self.words(value);
            self.store_ticks();
            return Err(self.end(End::Return(words.into())));
        };
        let val = if link.keeps_this() { self.state.regs[base].val } else { value };
        self.state.regs[self.frames[depth - 1].base + link.dst()] = Held { val, is_stored: false };
        let state = std::mem::take(&mut self.state);
        self.frames[depth].returns.push(state);
        Err(Ended)
    }

    /// `^value`, which is a return if the home is a frame of this graph and no cleanup is on the way.
    pub(super) fn leave_home(&mut self, value: Val, home: Val) -> Step {
        let owner = match home {
            Val::Home { path, .. } => self.frames.iter().rposition(|frame| frame.path == path),
            _ => None,
        };
        let Some(depth) = owner else { return self.leave_unknown_home(value, home) };
        let (mut walks, mut has_cleanup) = (Vec::new(), false);
        for frame in &self.frames[depth..] {
            for region in frame.code.proto.regions_at(frame.index as Label) {
                match region.kind {
                    RegionKind::Ensure => has_cleanup = true,
                    RegionKind::Walk => walks.push(self.state.regs[frame.base + usize::from(region.state)].val),
                    RegionKind::Handler | RegionKind::Home { .. } => {}
                }
            }
        }
        if has_cleanup {
            return self.leave(Reason::Planned);
        }
        walks.into_iter().for_each(|walked| self.end_walk(walked));
        self.finish(depth, value)
    }

    /// Code that starts in a loop has its frame's token from the interpreter.
    fn leave_unknown_home(&mut self, value: Val, home: Val) -> Step {
        if let (Op::Leave { is_direct: true, .. }, Val::Any(head, _)) = (self.frame().op(), home) {
            let is_own = self.compare_to(
                crate::vm::jit::graph::IntCC::Equal,
                head,
                crate::vm::unwind::home_token(true, 0).head(),
            );
            self.split(is_own, |builder| builder.finish(builder.frames.len() - 1, value))?;
        }
        self.leave(Reason::Planned)
    }
}
