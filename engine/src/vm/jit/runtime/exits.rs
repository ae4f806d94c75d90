//! Exits: how the interpreter's frames are rebuilt from what machine code had in its registers.

use std::cell::Cell;

use glam::Vec3;

use super::calls::Step;
use super::{Resume, Words};
use crate::heap::{ClosureParts, ShapeRef, Slot, Tag, Value};
use crate::vm::code::CodeRef;
use crate::vm::dispatch::Regs;
use crate::vm::function::FunctionRef;
use crate::vm::jit::tiers::CompiledRef;
use crate::vm::poll::TICKS_PER_POLL;
use crate::vm::stack::BASE_OFFSET;
use crate::vm::{JitStress, Standard, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// It is exact if every guard that takes it belongs to its own instruction.
    Guard { is_exact: bool },
    /// A guard that was moved to the start of a loop.
    Hoisted,
    /// The instruction had never run.
    Unseen,
    /// The instruction is left to the interpreter.
    Planned,
    /// The loop that was compiled has ended.
    EndOfLoop,
    /// The function's frames do not fit, in one stack or the other.
    NoRoom,
    /// The instruction's call has surfaced.
    Call,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Reason::Guard { is_exact: true } => "a value was not as before",
            Reason::Guard { is_exact: false } => "a value here or soon after was not as before",
            Reason::Hoisted => "a value that the loop uses was not as before",
            Reason::Unseen => "this had not run before",
            Reason::Planned | Reason::EndOfLoop | Reason::NoRoom | Reason::Call => "as planned",
        }
    }
}

/// Where one value is. The numbers are of words in the spill buffer.
#[derive(Clone, Copy)]
pub enum Source {
    Constant(Value),
    Bits {
        head: u64,
        at: u16,
    },
    Both {
        head: u16,
        bits: u16,
    },
    Flag(u16),
    Lanes(Tag, u16),
    /// One of the exit's objects, which was never allocated.
    Recipe(u16),
}

/// An object that has not been made, but for its contents.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// It starts as `root`, and has `shape` by now.
    Object {
        root: ShapeRef,
        shape: ShapeRef,
        room: u8,
    },
    Cell,
    /// Its contents are its `this`, then its captures.
    Closure(FunctionRef),
    Array(ShapeRef),
    /// A String. Its contents are its pieces, each a short String or a small Integer.
    Text,
}

impl Recipe {
    pub fn is_data(self) -> bool {
        matches!(self, Recipe::Object { .. } | Recipe::Array(_))
    }
}

pub struct Exit {
    /// Where the innermost frame is.
    pub code: CodeRef,
    pub index: usize,
    /// Like the slots below, it is counted from the window of the outermost frame.
    pub base: usize,
    pub reason: Reason,
    pub writes: Vec<(u32, Source)>,
    pub recipes: Vec<(Recipe, Vec<Source>)>,
    /// The call that each frame is waiting in, and so one for each frame that the interpreter has not counted.
    pub calls: Vec<(CodeRef, usize)>,
    /// Whether the last of those is one that has been counted after all.
    pub is_last_counted: bool,
    /// In metered code: the ticks that are left are the first word that is spilled, less these.
    pub owed_ticks: Option<u16>,
    /// The call of a native or a field that machine code has made by itself, and that has given no value.
    pub native: Option<Box<Step>>,
    pub owner: Cell<Option<CompiledRef>>,
    pub count: Cell<u32>,
}

impl Vm {
    /// `made` holds the exit's objects so far.
    fn read_spilled(&self, source: Source, made: &[Value]) -> Value {
        let word = |at: u16| self.jit.spill[usize::from(at)];
        let lane = |bits: u64| f32::from_bits(bits as u32);
        match source {
            Source::Constant(value) => value,
            // SAFETY: the builder spilled the bits that go with this head.
            Source::Bits { head, at } => unsafe { Value::from_words(head, word(at)) },
            // SAFETY: it spilled both words of one value.
            Source::Both { head, bits } => unsafe { Value::from_words(word(head), word(bits)) },
            Source::Flag(at) => Value::bool(word(at) as u8 != 0),
            Source::Lanes(tag, at) => {
                let lanes = Vec3::new(lane(word(at)), lane(word(at) >> 32), lane(word(at + 1)));
                if tag == Tag::Vec3 { Value::vec3(lanes) } else { Value::vec2(lanes.truncate()) }
            }
            Source::Recipe(number) => made.get(usize::from(number)).copied().unwrap_or(Value::NULL),
        }
    }

    /// Every object is allocated before any is filled, since they may hold each other.
    fn make_objects(&mut self, exit: &Exit) -> Vec<Value> {
        let made: Vec<Value> =
            exit.recipes.iter().map(|(recipe, contents)| self.make_empty(*recipe, contents)).collect();
        for ((recipe, contents), &value) in exit.recipes.iter().zip(&made) {
            let contents: Vec<Value> = contents.iter().map(|&source| self.read_spilled(source, &made)).collect();
            let (object, mut contents) = (value.as_object(), contents.into_iter());
            if let (Recipe::Object { shape, .. }, Some(object)) = (recipe, object) {
                shape
                    .names()
                    .into_iter()
                    .zip(contents)
                    .for_each(|(name, value)| self.heap.add_slot(object, name, value));
            } else if let Some(cell) = value.as_cell() {
                contents.for_each(|value| cell.value.set_unbarriered(value));
            } else if let Some(closure) = value.as_plain_closure() {
                [&closure.this]
                    .into_iter()
                    .chain(closure.captures())
                    .zip(contents)
                    .for_each(|(slot, it)| slot.set_unbarriered(it));
            } else if let Some(array) = value.as_array() {
                contents.by_ref().for_each(|element| _ = array.buffer().try_push(element));
            }
        }
        made
    }

    /// A String holds no other recipe, so it is made whole.
    fn make_empty(&mut self, recipe: Recipe, contents: &[Source]) -> Value {
        let count = contents.len();
        match recipe {
            Recipe::Text => {
                let pieces: Vec<Slot> = contents.iter().map(|&it| Slot::new(self.read_spilled(it, &[]))).collect();
                self.heap.string_of_pieces(&pieces).value()
            }
            Recipe::Object { root, room, .. } => self.heap.object(root, count.max(room.into())),
            Recipe::Cell => self.heap.var_cell(Value::NULL),
            Recipe::Closure(function) => {
                let parts = ClosureParts {
                    shape: self.realm.shape(Standard::Object),
                    function: function.raw(),
                    this: Value::NULL,
                };
                self.heap.closure(parts, std::iter::repeat_n(Value::NULL, count - 1)).value()
            }
            Recipe::Array(shape) => {
                let buffer = self.heap.buffer(count);
                self.heap.array(shape, buffer)
            }
        }
    }

    fn restore_ticks(&mut self, exit: &Exit) {
        exit.owed_ticks.inspect(|&owed| self.heap.ticks = self.jit.spill[0] as i32 - i32::from(owed));
    }

    fn rebuild_frames(&mut self, regs: Regs, exit: &Exit) {
        exit.native.iter().for_each(|step| self.conclude_direct_call(step.frame(self, regs), step));
        let window = self.base_of(regs) - BASE_OFFSET;
        let base = window + exit.base;
        let made = if exit.recipes.is_empty() { Vec::new() } else { self.make_objects(exit) };
        for &(slot, source) in &exit.writes {
            self.stack.set(window + slot as usize, self.read_spilled(source, &made));
        }
        self.calls_left -= (exit.calls.len() - usize::from(exit.is_last_counted)) as isize;
        match exit.reason {
            Reason::Call if self.suspended_window.is_some() => self.after_suspension(exit),
            Reason::Call => {}
            Reason::NoRoom => self.jit.resume = Some(Resume::Enter { base, pc: exit.code.pc(exit.index) }),
            _ => self.jit.resume = Some(Resume::Exit { base, exit }),
        }
    }
}

/// Leaves by `exit`, unless a poll has done so already.
pub(super) extern "C" fn leave(vm: &mut Vm, regs: Regs, exit: Option<&Exit>) -> Words {
    if let Some(exit) = exit {
        vm.restore_ticks(exit);
        vm.rebuild_frames(regs, exit);
    }
    Words::SURFACED
}

/// Collects, with what `exit` spilled as roots. If more than that is needed it leaves, and says so in the spill buffer.
pub(super) extern "C" fn poll(vm: &mut Vm, regs: Regs, exit: &Exit) {
    vm.restore_ticks(exit);
    let is_short_of_fuel = vm.is_short_of_fuel();
    let is_stopped = !is_short_of_fuel && (vm.is_aborting() || vm.is_interrupted());
    let refill = if vm.limits.jit.stress == Some(JitStress::Eager) { 0 } else { TICKS_PER_POLL };
    let wanted = vm.jit.banked_ticks.take().filter(|&ticks| ticks > 0).unwrap_or(refill);
    vm.grant_ticks(if is_short_of_fuel { 0 } else { wanted });
    vm.heap.age();
    let is_outdated = vm.sample_compiled(exit.owner.get().expect("running code has an owner"));
    let mut must_leave = is_outdated || is_short_of_fuel || is_stopped;
    if !must_leave && (vm.heap.wants_step() || vm.stress.is_some()) {
        let sources =
            exit.writes.iter().map(|(_, source)| source).chain(exit.recipes.iter().flat_map(|(_, contents)| contents));
        let mut held = std::mem::take(&mut vm.jit.held);
        held.extend(sources.map(|&source| vm.read_spilled(source, &[])));
        vm.jit.held = held;
        let base = vm.base_of(regs) - BASE_OFFSET + exit.base;
        must_leave = vm.collect_before(exit.code, exit.index, base).is_err();
        vm.jit.held.clear();
    }
    if must_leave {
        vm.pending = Default::default();
        vm.rebuild_frames(regs, exit);
        let Some(Resume::Exit { base, .. }) = vm.jit.resume else { unreachable!("a poll is not a call") };
        // Only a tick may find that the fuel is gone.
        let pc = exit.code.pc(exit.index);
        vm.jit.resume =
            Some(if is_short_of_fuel { Resume::Go { base, pc, result: None } } else { Resume::Poll { base, pc } });
    }
    vm.jit.spill[0] = must_leave.into();
}
