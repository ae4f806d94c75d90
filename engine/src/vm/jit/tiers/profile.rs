//! What the instructions of a warm function have seen.

use std::cell::{Cell, Ref, RefCell, RefMut};

use smallvec::SmallVec;

use super::CompiledRef;
use crate::compile::bytecode::{Callee, Op, Operand, Proto, Reg};
use crate::heap::{Gc, Object, ShapeRef, Tag, Value};
use crate::vm::dispatch::{Cursor, Handler};
use crate::vm::function::FunctionRef;
use crate::vm::jit::flow::{self, Flow};
use crate::vm::stack::Frame;
use crate::vm::{Class, Vm};

const MOST_CASES: usize = 8;
const MOST_CALLEES: usize = 6;
const OTHER_LENGTH: usize = u16::BITS as usize - 1;

/// A set of tags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tags(u32);

impl Tags {
    pub const BOOLEANS: Tags = Tags::of(&[Tag::False, Tag::True]);

    pub const fn of(tags: &[Tag]) -> Tags {
        match tags {
            [] => Tags(0),
            [first, rest @ ..] => Tags(1 << *first as u8 | Tags::of(rest).0),
        }
    }

    fn add(&mut self, value: Value) {
        self.0 |= 1 << value.tag() as u8;
    }

    pub fn has(self, tag: Tag) -> bool {
        self.0 & 1 << tag as u8 != 0
    }

    /// Whether there are some, and all are among `allowed`.
    pub fn are_within(self, allowed: Tags) -> bool {
        self.0 != 0 && self.0 & !allowed.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Tag> {
        Tag::all().filter(move |&tag| self.has(tag))
    }

    pub fn only(self) -> Option<Tag> {
        self.iter().next().filter(|_| self.0.is_power_of_two())
    }
}

/// Values that lookup treats alike.
#[derive(Clone, Copy)]
pub struct Case {
    pub tag: Tag,
    pub shape: ShapeRef,
    /// The one object that has the shape, if it has a shape of its own.
    pub object: Option<Gc<Object>>,
    /// The type of a host's value, and the head of a packed one.
    pub class: Option<(&'static dyn Class, u64)>,
}

impl Case {
    pub fn of(vm: &Vm, value: Value) -> Case {
        let shape = vm.realm.shape_of(value);
        let (object, class) = (value.as_object().filter(|_| shape.is_unique()), vm.class_of(value));
        Case { tag: value.tag(), shape, object, class: class.map(|class| (class, value.head())) }
    }

    pub fn is(&self, other: &Case) -> bool {
        self.tag == other.tag && self.object == other.object && (self.object.is_some() || self.shape == other.shape)
    }
}

/// The Integers that are not [`Traits::LARGE`] are at most this far from zero.
pub const MODEST: i64 = 1 << 30;
pub const LEAST_LONG_TEXT: usize = 85;

bitflags::bitflags! {
    /// What has been true of an instruction's values, at least once.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u8 {
        /// Its subject was a negative Integer.
        const NEGATIVE = 1;
        /// An Integer was not modest, or a String was not short.
        const LARGE = 2;
        const NON_ASCII = 4;
        /// A Map's keys were not in counting order.
        const SCATTERED = 8;
        /// A walk was over Bytes, or over a range.
        const OCTETS = 16;
        const COUNTED = 32;
    }
}

impl Traits {
    fn of(value: Value) -> Traits {
        let mut traits = Traits::empty();
        if let Some(int) = value.as_int() {
            traits.set(Traits::NEGATIVE, int < 0);
            traits.set(Traits::LARGE, !(-MODEST..=MODEST).contains(&int));
        } else if let Some(text) = value.as_str() {
            traits.set(Traits::LARGE, text.byte_len() >= LEAST_LONG_TEXT);
            traits.set(Traits::NON_ASCII, !text.is_ascii());
        } else if let Some(map) = value.as_map() {
            traits.set(Traits::SCATTERED, !map.is_in_counting_order());
        } else {
            traits.set(Traits::OCTETS, Cursor::Octets.is(value));
            traits.set(Traits::COUNTED, Cursor::Count.is(value));
        }
        traits
    }
}

/// One instruction.
#[derive(Clone, Default)]
pub struct Site {
    /// How often it was recorded.
    pub runs: u8,
    /// How many more times it is to be.
    pub(super) wanted: u8,
    /// Its own handler, while the detour has that place.
    pub(super) handler: Option<Handler>,
    /// Its receiver, its callee, or whatever else decides what it does.
    pub cases: SmallVec<[Case; 1]>,
    pub has_more_cases: bool,
    /// Its second operand, or each of a call's first arguments.
    pub operands: [Tags; 3],
    pub result: Tags,
    /// The scripts that it has started.
    pub callees: SmallVec<[FunctionRef; 1]>,
    pub has_more_callees: bool,
    /// How many cases or callees have died. They still count, so that a site whose receivers keep dying settles too.
    pub(super) lost: u8,
    /// The lengths of the Arrays that it has spread, as a set. The last bit is for anything else.
    lengths: u16,
    pub counts_up: bool,
    pub counts_down: bool,
    /// A loop has stepped by something other than one.
    pub counts_otherwise: bool,
    pub traits: Traits,
    pub suspends: bool,
    /// How many versions of machine code were replaced for the guards here, or for those moved to a loop's start here.
    pub failures: u8,
    pub hoist_failures: u8,
    /// The machine code that starts here, and how many versions of it there have been.
    pub entry: Option<CompiledRef>,
    pub generation: u8,
    /// That code has run for long enough to be worth a longer compilation.
    pub is_ambitious: bool,
}

impl Site {
    /// Whether no machine code has been replaced for its guards, so that they may ask for more than it needs.
    pub fn is_trusted(&self) -> bool {
        self.failures == 0
    }

    /// Whether code may insist that its values have none of `traits`.
    pub fn has_never_seen(&self, traits: Traits) -> bool {
        self.is_trusted() && !self.traits.intersects(traits)
    }

    /// The length of every Array that it has spread, if they are short and alike.
    pub fn only_length(&self) -> Option<usize> {
        self.lengths.is_power_of_two().then(|| self.lengths.ilog2() as usize).filter(|&length| length < OTHER_LENGTH)
    }

    /// One that has just seen something new is likely to see more.
    fn keep_looking(&mut self, is_varied: bool) {
        self.wanted = self.wanted.max(if is_varied { 40 } else { 0 });
    }
}

pub struct Profile {
    pub(in crate::vm::jit) flow: Flow,
    sites: Box<[RefCell<Site>]>,
    /// For an entry or the target of a jump: what each register has held there.
    arrivals: Box<[RefCell<Vec<Tags>>]>,
    /// How often a site has forgotten something.
    pub(super) losses: Cell<u64>,
}

impl Profile {
    pub(super) fn new(proto: &Proto) -> Profile {
        let (sites, arrivals): (Vec<_>, Vec<_>) = proto.ops.iter().map(|_| Default::default()).unzip();
        Profile { flow: Flow::of(proto), sites: sites.into(), arrivals: arrivals.into(), losses: Cell::new(0) }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.sites) + size_of_val(&*self.arrivals) + 2 * size_of_val(&*self.flow.live)
    }

    #[inline(always)]
    pub(in crate::vm::jit) fn site(&self, index: usize) -> Ref<'_, Site> {
        self.sites[index].borrow()
    }

    pub(in crate::vm::jit) fn site_mut(&self, index: usize) -> RefMut<'_, Site> {
        self.sites[index].borrow_mut()
    }

    pub(in crate::vm::jit) fn arrival(&self, index: usize, reg: Reg) -> Tags {
        self.arrivals[index].borrow().get(usize::from(reg)).copied().unwrap_or_default()
    }

    pub(super) fn add_callee(&self, index: usize, function: FunctionRef) {
        let mut site = self.site_mut(index);
        if !site.callees.contains(&function) {
            let is_varied = !site.callees.is_empty() && !site.has_more_callees;
            site.keep_looking(is_varied);
            site.has_more_callees |= site.callees.len() + usize::from(site.lost) >= MOST_CALLEES;
            let is_full = site.has_more_callees;
            site.callees.extend(Some(function).filter(|_| !is_full));
        }
    }

    /// Records the instruction that `frame` is about to run. `last` is the one of this code that was recorded last.
    pub(super) fn observe(&self, vm: &Vm, frame: Frame, last: Option<usize>) {
        let (proto, index) = (&frame.code.proto, frame.index);
        let get = |reg: Reg| vm.stack.get(frame.slot(reg));
        let is_entry = proto.is_entry(index);
        if is_entry || self.flow.is_target[index] {
            let mut arrivals = self.arrivals[index].borrow_mut();
            arrivals.resize(proto.frame_size, Tags::default());
            self.flow.live[index].iter().for_each(|reg| arrivals[usize::from(reg)].add(get(reg)));
        }
        let alone = index.checked_sub(1).filter(|_| !is_entry && !self.flow.is_target[index]);
        if let Some(before) = last
            .filter(|&last| leads_to(proto.ops[last], last, index))
            .or(alone.filter(|&it| leads_to(proto.ops[it], it, index)))
        {
            loaded(proto.ops[before]).inspect(|&reg| self.site_mut(before).result.add(get(reg)));
        }
        let mut site = self.site_mut(index);
        (site.runs, site.wanted) = (site.runs.saturating_add(1), site.wanted.saturating_sub(1));
        let (subject, operands) = examined(proto.ops[index]);
        site.operands.iter_mut().zip(&operands).for_each(|(tags, &reg)| tags.add(get(reg)));
        let is_call = matches!(proto.ops[index], Op::Call { .. });
        let signed = if is_call { operands.first().copied() } else { subject };
        for reg in subject.into_iter().chain(operands) {
            site.traits |= Traits::of(get(reg)) - if Some(reg) == signed { Traits::empty() } else { Traits::NEGATIVE };
        }
        if let Op::RangeStart { window, .. } | Op::RangeNext { window, .. } = proto.ops[index] {
            let [counter, end] = [get(window + 3), get(window + 4)];
            site.counts_up |= counter.as_int() < end.as_int();
            site.counts_down |= counter.as_int() > end.as_int();
            site.counts_otherwise |= get(window + 5).as_int() != Some(1);
            site.traits |= Traits::of(counter) | Traits::of(end);
        }
        if let Op::SpreadArguments { src, .. } = proto.ops[index] {
            site.lengths |= 1 << get(src).as_array().map_or(OTHER_LENGTH, |array| array.len().min(OTHER_LENGTH));
        }
        if let Some(case) =
            subject.map(|reg| Case::of(vm, get(reg))).filter(|case| !site.cases.iter().any(|it| it.is(case)))
        {
            let is_varied = !site.cases.is_empty() && !site.has_more_cases;
            site.keep_looking(is_varied);
            site.has_more_cases |= site.cases.len() + usize::from(site.lost) >= MOST_CASES;
            let is_kept = !site.has_more_cases || case.tag < Tag::Object && case.class.is_none();
            site.cases.extend(is_kept.then_some(case));
        }
    }
}

/// Whether `op`, which is at `index`, has its result when the instruction `next` follows it.
fn leads_to(op: Op, index: usize, next: usize) -> bool {
    match op {
        Op::EachNext { body: target, .. }
        | Op::TrySlot { found: target, .. }
        | Op::TryCapturedCell { found: target, .. } => target as usize == next,
        _ => index + 1 == next,
    }
}

fn loaded(op: Op) -> Option<Reg> {
    if let Op::EachNext { binder, .. } = op { Some(binder) } else { flow::result(op) }
}

/// The registers of the instruction's subject, and of its other operands.
fn examined(op: Op) -> (Option<Reg>, SmallVec<[Reg; 3]>) {
    use crate::compile::bytecode::{Arguments, WINDOW_HEAD};
    let of = |operand| if let Operand::Reg(reg) = operand { Some(reg) } else { None };
    let (subject, operand) = match op {
        Op::TrySlot { object, .. }
        | Op::GetField { object, .. }
        | Op::CreateField { object, .. }
        | Op::SetPlace { place: object, .. }
        | Op::NewMap { factory: object, .. }
        | Op::Compose { source: object, .. }
        | Op::Unary { src: object, .. }
        | Op::Branch { src: object, .. }
        | Op::GuardStandard { src: object, .. } => (Some(object), None),
        Op::GetGlobal { this, .. } | Op::FindGlobal { this, .. } | Op::NewObject { parent: this, .. } => (this, None),
        Op::Binary { left, right, .. } => (of(left), of(right)),
        Op::Compare { left, right, .. } | Op::BranchIdentical { left, right, .. } => (Some(left), of(right)),
        Op::SetIndex { object, index: operand, .. } | Op::SetField { object, src: operand, .. } => {
            (Some(object), Some(operand))
        }
        Op::EachStart { state, .. } => (Some(state + 2), None),
        Op::EachNext { state, .. } => (None, Some(state + 1)),
        Op::Call { window, callee, arguments, .. } => {
            let (Callee::Value(subject)
            | Callee::Method { receiver: subject, .. }
            | Callee::Super { home: subject, .. }) = callee;
            let Arguments::Plain { count: count @ 1..=3, last } = arguments else {
                return (Some(subject), SmallVec::new());
            };
            return (Some(subject), (window + WINDOW_HEAD..).take(usize::from(count) - 1).chain([last]).collect());
        }
        _ => (None, None),
    };
    (subject, operand.into_iter().collect())
}
