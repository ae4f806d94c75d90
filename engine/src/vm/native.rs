//! The calling convention of Rust functions. Built-ins, libraries and hosts' providers all use it.
//!
//! A native runs to its end with no collection in between, so it roots nothing.
//! It never calls a script: one that must is a check followed by [`Vm::forward`].

use std::borrow::Cow;

use super::dispatch::Regs;
use super::function::native_closure;
use super::{Outcome, Purpose, Raised, ScriptFunction, Standard, Vm, describe};
use crate::heap::{Closure, Gc, Name, Object, Slot, Value};

/// A function behind the C convention, so that machine code can call it as the interpreter does.
#[derive(Clone, Copy)]
pub struct NativeFn(unsafe extern "C-unwind" fn(&mut Vm, *const Slot, usize) -> Words);

/// A value; or a head of zero, for none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words(pub(super) u64, pub(super) u64);

impl Words {
    pub(super) const NONE: Words = Words(0, 0);

    #[inline(always)]
    pub(super) fn of(value: Value) -> Words {
        Words(value.head(), value.bits())
    }

    #[inline(always)]
    pub(super) fn value(self) -> Option<Value> {
        // SAFETY: natives, machine code and its services answer only the words of values.
        (self.0 != 0).then(|| unsafe { Value::from_words(self.0, self.1) })
    }
}

impl NativeFn {
    const fn of<F: Fn(&mut Vm, Args<'_>) -> Outcome + Copy>(_: F) -> NativeFn {
        unsafe extern "C-unwind" fn enter<F: Fn(&mut Vm, Args<'_>) -> Outcome + Copy>(
            vm: &mut Vm,
            window: *const Slot,
            count: usize,
        ) -> Words {
            const { assert!(size_of::<F>() == 0, "a native is a named function, or a closure that captures nothing") };
            // SAFETY: `F` has no bytes and is `Copy`, and `of` was given one. The window is that of a native's call.
            let (body, args) = unsafe { (std::mem::zeroed::<F>(), Args::new(window, count)) };
            body(vm, args).map_or(Words::NONE, Words::of)
        }
        NativeFn(enter::<F>)
    }

    #[inline(always)]
    pub(super) fn call(self, vm: &mut Vm, args: Args<'_>) -> Outcome {
        // SAFETY: these are the parts of an `Args`.
        unsafe { (self.0)(vm, args.0.as_ptr(), args.len()) }.value().ok_or(Raised::ESCAPED)
    }

    #[cfg(jit)]
    pub(super) fn address(self) -> usize {
        (self.0 as *const ()).expose_provenance()
    }
}

/// How many positional arguments a native takes. Any other count is an Error before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arity {
    pub least: u32,
    pub most: u32,
}

impl Arity {
    pub const ANY: Arity = Arity { least: 0, most: u32::MAX };
    /// For the natives that the machine runs by itself.
    pub(super) const NONE: Arity = Arity { least: 1, most: 0 };

    #[inline(always)]
    pub fn allows(self, count: usize) -> bool {
        self.least as usize <= count && count <= self.most as usize
    }
}

/// One row of a table of natives.
#[cfg_attr(not(jit), expect(dead_code, reason = "some of it is for machine code"))]
pub struct Native {
    pub name: &'static str,
    pub arity: Arity,
    /// The labels that it accepts, by position. With none, a named argument is an Error.
    pub labels: &'static [&'static str],
    /// Whether a skipped argument is left absent, for [`Args::given`], rather than made `null`.
    pub sees_omissions: bool,
    pub run: NativeFn,
    pub effects: Effects,
    pub intrinsic: Option<Intrinsic>,
    /// What it comes to for a List, when it has so many arguments and the first is a Closure.
    pub walk: Option<(usize, ScriptFunction)>,
}

/// What a native may change of what existed before its call. Machine code keeps the rest in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// At most the entries of Maps: no slot, variable, element of a sequence, or host's value.
    None,
    /// Only the host's values.
    Host,
    /// Only the entries of Maps, and the elements and sizes of sequences.
    Elements,
    /// Only a native with these may call back. Others may forward, which costs machine code more the first time.
    Any,
}

/// What a native does, if machine code can do the same with no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Intrinsic {
    /// The buffer of an Array or a List.
    Elements,
    NewList,
    IsEmpty,
    Last,
    RemoveLast,
    Swap,
    ContainsKey,
    AtIfAbsent,
    Remove,
    TextOf,
    Format,
    CodePoint,
    Dot,
    Distance,
    DistanceSquared,
    Length,
    LengthSquared,
    ToFloat,
    SquareRoot,
    /// These four answer an Integer.
    Round,
    Floor,
    Ceiling,
    Truncate,
    Absolute,
    Minimum,
    Maximum,
    Clamp,
    /// These two round the quotient down.
    FloorDivide,
    Modulo,
    WrappingMultiply,
    Vec2,
    Vec3,
}

impl Native {
    /// Takes exactly `count` arguments.
    pub const fn exact(name: &'static str, count: u32, run: impl Fn(&mut Vm, Args<'_>) -> Outcome + Copy) -> Native {
        Native::between(name, count, count, run)
    }

    pub const fn between(
        name: &'static str,
        least: u32,
        most: u32,
        run: impl Fn(&mut Vm, Args<'_>) -> Outcome + Copy,
    ) -> Native {
        Native {
            name,
            arity: Arity { least, most },
            labels: &[],
            sees_omissions: false,
            run: NativeFn::of(run),
            effects: Effects::Any,
            intrinsic: None,
            walk: None,
        }
    }

    /// Takes any number of arguments, as a script's Closure does.
    pub const fn any(name: &'static str, run: impl Fn(&mut Vm, Args<'_>) -> Outcome + Copy) -> Native {
        Native::between(name, Arity::ANY.least, Arity::ANY.most, run)
    }

    /// Lets callers name the arguments. One that is skipped is `null`.
    pub const fn labelled(self, labels: &'static [&'static str]) -> Native {
        Native { labels, ..self }
    }

    /// For a native that tells a skipped argument from `null`. It must read those with [`Args::given`].
    pub const fn seeing_omissions(self) -> Native {
        Native { sees_omissions: true, ..self }
    }

    pub const fn changing(self, effects: Effects) -> Native {
        Native { effects, ..self }
    }

    /// See [`Effects::None`].
    pub const fn pure(self) -> Native {
        self.changing(Effects::None)
    }

    /// Lets machine code inline `function`, and so the block.
    pub const fn walking(self, count: usize, function: ScriptFunction) -> Native {
        Native { walk: Some((count, function)), ..self }
    }

    pub const fn doing(self, intrinsic: Intrinsic) -> Native {
        Native { intrinsic: Some(intrinsic), ..self.pure() }
    }

    /// `Object.call` or `Object.construct`. The machine runs these itself, because they pass labels along.
    pub const fn intercepted(name: &'static str) -> Native {
        Native { arity: Arity::NONE, ..Native::any(name, |_, _| unreachable!("no count of arguments is allowed")) }
    }
}

/// A native's window: its own Closure, a link, `this`, then the arguments.
#[derive(Clone, Copy)]
pub struct Args<'a>(&'a [Slot]);

const HEAD: usize = crate::compile::bytecode::WINDOW_HEAD as usize;

impl<'a> Args<'a> {
    /// # Safety
    /// `window` must be followed by `HEAD + count` slots that stay in place for `'a`. That holds for a native's call,
    /// since only the machine moves the stack, and a native cannot re-enter it.
    #[inline(always)]
    pub(super) unsafe fn new(window: *const Slot, count: usize) -> Args<'a> {
        // SAFETY: the caller's promise.
        Args(unsafe { std::slice::from_raw_parts(window, HEAD + count) })
    }

    #[inline(always)]
    fn head(self, index: usize) -> Value {
        // SAFETY: `new` includes the head.
        unsafe { self.0.get_unchecked(index) }.get()
    }

    #[inline(always)]
    pub fn this(self) -> Value {
        self.head(2)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len() - HEAD
    }

    /// An argument, or `null` if there are too few.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.0.get(HEAD + index).map_or(Value::NULL, Slot::get)
    }

    /// An argument, unless the caller left it out.
    pub fn given(self, index: usize) -> Option<Value> {
        self.0.get(HEAD + index).map(Slot::get).filter(|value| !value.is_absent())
    }

    /// All the arguments, where they are.
    #[inline(always)]
    pub fn slots(self) -> &'a [Slot] {
        // SAFETY: `new` includes the head.
        unsafe { self.0.get_unchecked(HEAD..) }
    }

    /// The arguments from `first` on.
    #[inline]
    pub fn from(self, first: usize) -> impl ExactSizeIterator<Item = Value> + Clone + 'a {
        self.0.get(HEAD + first..).unwrap_or_default().iter().map(Slot::get)
    }

    /// Replaces an argument before a [`Vm::forward`].
    pub fn set(self, index: usize, value: Value) {
        self.0[HEAD + index].set_unbarriered(value);
    }

    /// Makes the first argument `this`, before a [`Vm::forward`]. There must be one.
    pub fn shifted(self) -> Args<'a> {
        self.0[HEAD - 1..].windows(2).for_each(|pair| pair[0].set_unbarriered(pair[1].get()));
        Args(&self.0[..HEAD + (self.len() - 1)])
    }

    #[inline(always)]
    fn closure(self) -> Gc<Closure> {
        self.head(0).as_plain_closure().expect("a window starts with its Closure")
    }

    pub(super) fn link(self) -> super::stack::Link {
        super::stack::Link(self.head(1))
    }

    /// If the answer would only be sent `selector`, with no arguments, lets the native answer for that send instead.
    #[inline]
    pub fn absorb_next_send(self, selector: Name) -> bool {
        let link = self.link().next().link_of_send_to(self.link(), selector);
        link.inspect(|link| self.0[1].set_unbarriered(link.0)).is_some()
    }

    /// For a native that has absorbed a send, and will do so whenever it can: yields if it may.
    #[inline]
    pub fn try_yield(self, vm: &mut Vm) -> Option<Raised> {
        self.link().next().previous().previous().learn_to_yield(self.closure());
        vm.try_yield(Regs::at(self.0.as_ptr())).then_some(Raised::ESCAPED)
    }

    /// One of the values given to [`Vm::native_closure`].
    #[inline(always)]
    pub fn capture(self, index: usize) -> Value {
        self.closure().captures()[index].get()
    }

    /// The name of the running native.
    pub fn name(self) -> &'static str {
        super::function::function_of(self.closure()).native().map_or("", |native| native.name)
    }
}

impl Vm {
    /// A fresh, open Closure that runs `native`.
    pub fn native_closure(&mut self, native: &'static Native, captures: &[Value]) -> Value {
        native_closure(&mut self.heap, self.realm.shape(Standard::Object), native, captures).value()
    }

    /// Gives a new object a slot for each native.
    pub fn install(&mut self, object: Gc<Object>, natives: &'static [Native]) {
        for native in natives {
            let closure = self.native_closure(native, &[]);
            self.define(object, native.name, closure);
        }
    }

    /// The Error for a receiver that is not of the method's family.
    #[cold]
    pub fn wrong_receiver(&mut self, args: Args<'_>, expected: &str) -> Raised {
        let found = match self.realm.identify(args.this()) {
            Some(prototype) => Cow::Owned(format!("the prototype `{}`", prototype.name())),
            None => Cow::Borrowed(describe(args.this())),
        };
        self.fail(format!("`{}` must be sent to {expected}, not to {found}", args.name()))
    }

    /// The Error for an argument of the wrong family.
    #[cold]
    pub fn wrong_argument(&mut self, args: Args<'_>, index: usize, expected: &str) -> Raised {
        let place = if index == 0 && args.len() == 1 { String::new() } else { format!(" as argument {}", index + 1) };
        let demand = format!("`{}` needs {expected}{place}", args.name());
        if index >= args.len() {
            return self.fail(format!("{demand}, which is missing"));
        }
        self.reject(Purpose::Other, &demand, args.get(index))
    }
}
