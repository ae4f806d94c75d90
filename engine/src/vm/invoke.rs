//! The whole protocol of a call: `call`, `construct`, `init`, and binding the arguments.

use smallvec::SmallVec;

use super::dispatch::Pc;
use super::fault::Pending;
use super::function::{FunctionRef, function_of};
use super::stack::{BASE_OFFSET, Frame, Link};
use super::{Args, Limit, Native, Outcome, Problem, Raised, Standard, Vm, describe};
use crate::compile::bytecode::WINDOW_HEAD;
use crate::heap::{Closure, Gc, Name, Object, Value};

/// How often one call may be passed along with no frame in between. Only a cycle of `call` slots comes near it.
const MOST_HOPS: usize = 1000;

/// A call whose arguments are in their window.
pub(super) struct Call<'a> {
    /// As an index into the stack.
    pub window: usize,
    /// How many are positional. One for each label follows those.
    pub count: usize,
    pub labels: &'a [Name],
    pub link: Link,
}

impl Call<'_> {
    fn argument(&self, index: usize) -> usize {
        self.window + usize::from(WINDOW_HEAD) + index
    }
}

/// Who is being called.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// `value(...)`
    Value(Value),
    Send {
        receiver: Value,
        selector: Name,
    },
    /// With a `home`, this is a method call.
    Activate {
        closure: Gc<Closure>,
        this: Value,
        home: Option<Gc<Object>>,
    },
}

impl Target {
    /// Running a Closure plainly, with no look at its `call` slot.
    #[inline]
    fn plain(value: Value) -> Option<Target> {
        if let Some(closure) = value.as_plain_closure() {
            return Some(Target::Activate { closure, this: closure.this.get(), home: None });
        }
        value.as_bound().map(|bound| Target::Activate {
            closure: bound.closure,
            this: bound.receiver,
            home: Some(bound.home),
        })
    }
}

impl Vm {
    /// Starts a call from the running frame. Answers the callee's first instruction or, for a native, the caller's next.
    pub(super) fn invoke(&mut self, mut call: Call<'_>, mut target: Target) -> Outcome<Pc> {
        let realm = self.realm;
        for _ in 0..MOST_HOPS {
            target = match target {
                Target::Value(value) => {
                    let is_pristine = value.as_object().is_some_and(|object| object.is_pristine());
                    let plain = Target::plain(value).filter(|_| is_pristine);
                    plain.unwrap_or(Target::Send { receiver: value, selector: realm.selectors.call })
                }
                Target::Send { receiver, selector } => self.method(receiver, receiver, selector)?,
                Target::Activate { closure, this, .. } if closure == realm.methods.call => match Target::plain(this) {
                    Some(plain) => plain,
                    None => Target::Send { receiver: self.constructible(this)?, selector: realm.selectors.construct },
                },
                Target::Activate { closure, this, .. } if closure == realm.methods.construct => {
                    let prototype = self.constructible(this)?;
                    let shape = self.heap.child_shape(prototype);
                    call.link = call.link.with(Link::KEEPS_THIS);
                    Target::Send {
                        receiver: self.heap.object(shape, shape.expected_slots()),
                        selector: realm.selectors.init,
                    }
                }
                Target::Activate { closure, this, home } => {
                    self.stack.set(call.window, closure.value());
                    self.stack.set(call.window + BASE_OFFSET, this);
                    let function = function_of(closure);
                    let Some(native) = function.native() else { return self.enter(call, function, home) };
                    match self.run_native(&mut call, native) {
                        Ok(result) => {
                            return Ok(self.deliver(call.link, if call.link.keeps_this() { this } else { result }));
                        }
                        Err(raised) => {
                            let (closure, count) = self.take_forward(raised)?;
                            // The native may have replaced its receiver.
                            let this = self.stack.get(call.window + BASE_OFFSET);
                            call.count = count;
                            Target::Activate { closure, this, home: None }
                        }
                    }
                }
            };
        }
        Err(self.exceed(Limit::CallDepth(self.limits.call_depth)))
    }

    /// Runs the native in `window` once more, now that `frame` and all its callers are in the stack.
    #[cold]
    pub(super) fn call_again(&mut self, frame: Frame, window: usize, count: usize) -> Pc {
        self.pending = Pending::default();
        let closure = self.stack.get(window).as_plain_closure().expect("a window starts with its Closure");
        let call = Call { window, count, labels: &[], link: Link(self.stack.get(window + 1)) };
        let target = Target::Activate { closure, this: self.stack.get(window + BASE_OFFSET), home: None };
        self.invoke(call, target).unwrap_or_else(|_| self.throw(Some(frame)))
    }

    /// The method that lookup from `start` finds for `receiver`.
    pub(super) fn method(&mut self, receiver: Value, start: Value, name: Name) -> Outcome<Target> {
        let Some((found, home)) = self.lookup(start, name) else {
            // A foreign member is invoked as whatever it is, but a field is a slot, which must hold a method.
            let found = self.unshaped_or_missing(start, name)?;
            if !found.is_closure() && self.realm.ancestry(start).any(|owner| self.field(owner, name).is_some()) {
                return Err(self.raise(Standard::Error, Problem::NotAMethod { name, found }));
            }
            return Ok(Target::Value(found));
        };
        match found.as_closure() {
            Some(closure) => Ok(Target::Activate { closure, this: receiver, home: Some(home) }),
            None => Err(self.raise(Standard::Error, Problem::NotAMethod { name, found })),
        }
    }

    fn constructible(&mut self, value: Value) -> Outcome {
        match value.as_object().filter(|_| value.as_host_cell().is_none()) {
            Some(_) if !value.is_closure() => Ok(value),
            Some(_) => Err(self.fail("a Closure cannot construct")),
            None => Err(self.fail(format!("{} cannot be called", describe(value)))),
        }
    }

    /// What takes over from a native that gave no value, and with how many arguments; unless the native failed.
    #[inline(always)]
    pub(super) fn take_forward(&mut self, raised: Raised) -> Outcome<(Gc<Closure>, usize)> {
        let Pending::Forward { closure, count } = self.pending else { return Err(raised) };
        self.pending = Pending::default();
        Ok((closure, count))
    }

    /// Gives the running frame the result of a call that it made.
    fn deliver(&mut self, link: Link, result: Value) -> Pc {
        self.stack.set(self.base() + link.dst(), result);
        link.next()
    }

    fn run_native(&mut self, call: &mut Call<'_>, native: &'static Native) -> Outcome {
        if !call.labels.is_empty() {
            let position = |_: &mut Vm, label: Name| native.labels.iter().position(|&known| known == label.as_str());
            let filled = self.place_labelled(call, native.labels.len(), position)?;
            for slot in (call.count..filled).filter(|_| !native.sees_omissions).map(|index| call.argument(index)) {
                self.stack
                    .set(slot, Some(self.stack.get(slot)).filter(|value| !value.is_absent()).unwrap_or(Value::NULL));
            }
            call.count = filled;
        }
        if !native.arity.allows(call.count) {
            return Err(self.wrong_count(native, call.count));
        }
        self.stack.set(call.window + 1, call.link.0);
        let window = self.stack.slots(call.window, usize::from(WINDOW_HEAD) + call.count).as_ptr();
        // SAFETY: the slots were just seen to exist, and this is a native's call.
        native.run.call(self, unsafe { Args::new(window, call.count) })
    }

    #[cold]
    fn wrong_count(&mut self, native: &Native, count: usize) -> Raised {
        let (name, least, most) = (native.name, native.arity.least, native.arity.most);
        let plural = |count: u32| if count == 1 { "1 argument".into() } else { format!("{count} arguments") };
        let expected = match most {
            0 => "no arguments".into(),
            _ if least == most => plural(most),
            u32::MAX => format!("at least {}", plural(least)),
            _ => format!("{least} to {}", plural(most)),
        };
        let message = format!("`{name}` takes {expected}, but was given {count}");
        match name {
            "init" => self.fail_with_help(
                message,
                "give the prototype an `init` of its own, or write `Prototype { slot: value }`",
            ),
            _ => self.fail(message),
        }
    }

    /// Moves each named argument to its parameter, and leaves the other unfilled parameters absent.
    /// Answers how many parameters there are up to the last one that is filled.
    fn place_labelled(
        &mut self,
        call: &mut Call<'_>,
        param_count: usize,
        position: impl Fn(&mut Vm, Name) -> Option<usize>,
    ) -> Outcome<usize> {
        self.reserve_stack(call.argument(param_count))?;
        let labels = std::mem::take(&mut call.labels);
        let values = self.stack.slots(call.argument(call.count), labels.len());
        let mut saved = SmallVec::<[Value; 8]>::new();
        values.iter().for_each(|slot| saved.push(slot.get()));
        (call.count..param_count).for_each(|index| self.stack.set(call.argument(index), Value::ABSENT));
        let mut filled = call.count;
        for (&label, &value) in labels.iter().zip(&saved) {
            match position(self, label) {
                None => return Err(self.fail(format!("there is no parameter named `{label}`"))),
                Some(index) if index < call.count => {
                    return Err(self.fail(format!("`{label}` is given both by position and by name")));
                }
                Some(index) => {
                    self.stack.set(call.argument(index), value);
                    filled = filled.max(index + 1);
                }
            }
        }
        Ok(filled)
    }

    /// Pushes a script's frame.
    fn enter(&mut self, mut call: Call<'_>, function: FunctionRef, home: Option<Gc<Object>>) -> Outcome<Pc> {
        let (function, code) = match function.code() {
            Some(code) => (function, code),
            None => self.prepare_first_call(function, call.window),
        };
        let base = call.window + BASE_OFFSET;
        self.reserve_stack(base + code.proto.frame_size)?;
        if call.count < function.ready_count.get() || !call.labels.is_empty() {
            self.bind_arguments(&mut call, code)?;
        }
        self.calls_left -= 1;
        self.stack.set(base - 1, call.link.0);
        self.set_base(base);
        self.method_home = home;
        let entry = if home.is_some() { function.method_entry.get() } else { function.plain_entry.get() };
        Ok(if self.calls_left < 0 || self.heap.ticks == 0 { self.poll_entry(entry) } else { self.tick(entry) })
    }

    /// Fills every parameter: by name, with `null`, with the rest, or absent for its default to run.
    fn bind_arguments(&mut self, call: &mut Call<'_>, code: super::code::CodeRef) -> Outcome<()> {
        let (module, all) = (code.module, &code.proto.params);
        let has_rest = code.proto.has_rest();
        let params = &all[..all.len() - usize::from(has_rest)];
        let is_labelled = !call.labels.is_empty();
        if is_labelled {
            let position =
                |vm: &mut Vm, label| params.iter().position(|param| module.name(&mut vm.heap, param.name) == label);
            self.place_labelled(call, params.len(), position)?;
        }
        for (index, param) in params.iter().enumerate().skip(call.count) {
            if !is_labelled || self.stack.get(call.argument(index)).is_absent() {
                self.stack.set(call.argument(index), if param.default.is_some() { Value::ABSENT } else { Value::NULL });
            }
        }
        if has_rest {
            let surplus = self.stack.slots(call.argument(params.len()), call.count.saturating_sub(params.len()));
            let buffer = self.heap.buffer_of(surplus.iter().map(|slot| slot.get()))?;
            self.stack.set(call.argument(params.len()), self.heap.array(self.realm.frozen_array_shape, buffer));
        }
        Ok(())
    }
}
