//! The protocol of a call, worked out as the code is built: `call`, `construct`, `init`, and the arguments.

use std::mem::offset_of;

use super::cases::Found;
use super::objects::fixed_value;
use super::state::Val;
use super::unmade::MOST_CONTENTS;
use super::{Builder, Step};
use crate::compile::bytecode::{Arguments, Callee, Op, Reg, WINDOW_HEAD};
use crate::heap::{Closure, Gc, Name, Object, Tag, Value, layout};
use crate::vm::code::CodeRef;
use crate::vm::function::{Function, FunctionRef, function_of};
use crate::vm::jit::flow;
use crate::vm::jit::graph::{IntCC, Memory, Ty};
use crate::vm::jit::runtime::Recipe;
use crate::vm::jit::tiers::{Case, Tags, Watch};
use crate::vm::stack::Link;
use crate::vm::{Native, Standard};

/// A call that the present instruction makes.
#[derive(Clone)]
pub struct Call {
    pub link: Link,
    /// The positional ones, then one for each label.
    pub arguments: Vec<Val>,
    pub labels: Vec<Name>,
}

/// A Closure that is about to run.
#[derive(Clone, Copy)]
pub struct Activation {
    pub closure: Val,
    pub this: Val,
    /// For a method call: who has the slot.
    pub home: Option<Val>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Fixed(Gc<Closure>, Gc<Object>),
    InSlot(Found),
}

#[derive(Clone, Copy, PartialEq)]
enum Calling {
    Closure,
    Bound,
    Array,
    Constructing(Gc<Object>),
    Sending(Method, Name),
}

impl Builder<'_> {
    /// The call of the present instruction, with these arguments.
    pub(super) fn call_with(&self, arguments: &[Val]) -> Call {
        let (frame, op) = (self.frame(), self.frame().op());
        let (Op::Call { window, .. }
        | Op::Binary { window, .. }
        | Op::Unary { window, .. }
        | Op::Compare { window, .. }
        | Op::SetIndex { window, .. }
        | Op::AddEntry { window, .. }) = op
        else {
            unreachable!("{op:?} makes no call")
        };
        let needed = frame.profile().flow.live_during[frame.index];
        debug_assert!(needed.iter().all(|reg| reg < window), "{op:?} overwrites a live register");
        let link = Link::new(flow::result(op).unwrap_or(window), window, frame.code.pc(frame.index).next());
        Call { link, arguments: arguments.into(), labels: Vec::new() }
    }

    /// Nothing, if the arguments are gathered in a list that has been allocated.
    pub(super) fn written_call(&self, arguments: Arguments) -> Option<Call> {
        let mut call = self.call_with(&[]);
        let in_window = |count: usize| (call.link.window() as Reg + WINDOW_HEAD..).take(count).map(|reg| self.get(reg));
        call.arguments = match arguments {
            Arguments::Plain { count: 0, .. } => Vec::new(),
            Arguments::Plain { count, last } => in_window(usize::from(count) - 1).chain([self.get(last)]).collect(),
            Arguments::Labelled { count, labels } => {
                call.labels = labels.of_parallel(&self.frame().code.name_lists).into();
                in_window(usize::from(count) + call.labels.len()).collect()
            }
            Arguments::Gathered { labels } => {
                call.labels = labels.of_parallel(&self.frame().code.name_lists).into();
                let mut given = in_window(1 + call.labels.len());
                self.unmade_elements(given.next()?)?.into_iter().chain(given).collect()
            }
        };
        Some(call)
    }

    pub(super) fn call(&mut self, callee: Callee, arguments: Arguments) -> Step {
        let Some(call) = self.written_call(arguments) else { return self.miss() };
        match callee {
            Callee::Value(callee) => self.call_value(self.get(callee), &call),
            Callee::Method { receiver, selector } => {
                let name = self.name(selector);
                let send = |builder: &mut Self, receiver, method| builder.send(receiver, method, name, &call);
                self.dispatch(self.get(receiver), |builder, case| builder.method(case, name), send)
            }
            Callee::Super { home, selector } => {
                let name = self.name(selector);
                let choose = |builder: &mut Self, case: &Case| {
                    let parent = case.object?.shape().parent;
                    let start = Case::of(builder.vm, parent.as_object()?.value());
                    builder.method(&start, name).filter(|method| matches!(method, Method::Fixed(..)))
                };
                self.dispatch(self.get(home), choose, |builder, _, method| {
                    builder.send(builder.get(0), method, name, &call)
                })
            }
        }
    }

    pub(super) fn method(&mut self, case: &Case, name: Name) -> Option<Method> {
        match self.find(case, name)? {
            Found::Held(holder, index) if let Some(value) = fixed_value(holder, index) => {
                Some(Method::Fixed(value.as_closure()?, holder))
            }
            Found::Host(_) => None,
            found => Some(Method::InSlot(found)),
        }
    }

    pub(super) fn send_operator(&mut self, receiver: Val, method: Method, name: Name, arguments: &[Val]) -> Step {
        self.send(receiver, method, name, &self.call_with(arguments))
    }

    fn send(&mut self, this: Val, method: Method, name: Name, call: &Call) -> Step {
        let (closure, home) = match method {
            Method::Fixed(closure, holder) => (self.constant(closure.value()), self.constant(holder.value())),
            Method::InSlot(found) => {
                let stored = self.read(this, found, name, Tags::default())?;
                let home = if let Found::Held(holder, _) = found { self.constant(holder.value()) } else { this };
                let is_extracted = self.has_tag(stored, Tag::Bound);
                if !self.site().is_trusted() || self.tag_of(stored).is_some() {
                    self.split(is_extracted, |builder| {
                        let closure = builder.extraction(stored)?.closure;
                        let activation = Activation { closure, this, home: Some(home) };
                        // This path may never be taken, so it is not worth a copy of each callee.
                        match builder.known_function(closure) {
                            Some(function) => builder.activate_known(function, activation, call),
                            None => builder.activate_any(activation, call),
                        }
                    })?;
                }
                (self.expect(stored, Tag::Closure)?, home)
            }
        };
        self.activate(Activation { closure, this, home: Some(home) }, call)
    }

    /// `bound` is known to be an extracted Closure.
    fn extraction(&mut self, bound: Val) -> Step<Activation> {
        if let Some(known) = self.state.resolve(bound).value().and_then(Value::as_bound) {
            let [closure, this, home] =
                [known.closure.value(), known.receiver, known.home.value()].map(|it| self.constant(it));
            return Ok(Activation { closure, this, home: Some(home) });
        }
        let address = self.words(bound).1;
        let [closure, home] =
            [layout::BOUND_CLOSURE, layout::BOUND_HOME].map(|at| self.load(address, at, Ty::Word, Memory::FIXED));
        let this = self.load_slot(address, layout::BOUND_RECEIVER, Memory::FIXED, Tags::default())?;
        // Only its address is ever used, unless it is asked for: see `Builder::inline`.
        Ok(Activation {
            closure: Val::Pointer(Tag::Closure, closure),
            this,
            home: Some(Val::Pointer(Tag::Internal, home)),
        })
    }

    pub(super) fn call_value(&mut self, callee: Val, call: &Call) -> Step {
        let realm = self.vm.realm;
        let choose = |builder: &mut Self, case: &Case| {
            let (mut selector, mut method) = (realm.selectors.call, builder.method(case, realm.selectors.call)?);
            if matches!(method, Method::Fixed(closure, _) if closure == realm.methods.call) {
                match case.tag {
                    Tag::Closure => return Some(Calling::Closure),
                    Tag::Bound => return Some(Calling::Bound),
                    Tag::Object if case.class.is_none() => {}
                    _ => return None,
                }
                (selector, method) = (realm.selectors.construct, builder.method(case, realm.selectors.construct)?);
            }
            Some(match method {
                _ if case.object == Some(realm.object(Standard::Array)) => Calling::Array,
                Method::Fixed(closure, _) if closure == realm.methods.construct => Calling::Constructing(case.object?),
                method => Calling::Sending(method, selector),
            })
        };
        let arm = |builder: &mut Self, callee: Val, calling| match calling {
            Calling::Closure => {
                let this = builder.part_of_closure(callee, 0, Tags::default())?;
                builder.activate(Activation { closure: callee, this, home: None }, call)
            }
            Calling::Bound => {
                let activation = builder.extraction(callee)?;
                builder.activate(activation, call)
            }
            Calling::Array if call.labels.is_empty() && call.arguments.len() <= MOST_CONTENTS => {
                let array = builder.defer_array(call.arguments.clone());
                builder.answer(array)
            }
            Calling::Array => builder.miss(),
            Calling::Constructing(prototype) => builder.construct(prototype, call),
            Calling::Sending(method, selector) => builder.send(callee, method, selector, call),
        };
        if let Some(known) =
            callee.value().filter(|it| it.is_closure()).and_then(Value::as_object).filter(|it| it.is_pristine())
        {
            self.watches.insert(Watch::plain_call(known));
            return arm(self, callee, if known.value().is(Tag::Bound) { Calling::Bound } else { Calling::Closure });
        }
        self.dispatch(callee, choose, arm)
    }

    fn construct(&mut self, prototype: Gc<Object>, call: &Call) -> Step {
        let (realm, Some(root)) = (self.vm.realm, prototype.child_shape()) else { return self.miss() };
        let Some(Method::Fixed(init, holder)) =
            self.method(&self.case_of_shape(Tag::Object, root), realm.selectors.init)
        else {
            return self.miss();
        };
        let child = self.defer_object(root, root.expected_slots());
        if function_of(init).native().is_some() {
            return if init == realm.methods.init && call.arguments.is_empty() {
                self.answer(child)
            } else {
                self.miss()
            };
        }
        let (closure, home) = (self.constant(init.value()), self.constant(holder.value()));
        self.activate(
            Activation { closure, this: child, home: Some(home) },
            &Call { link: call.link.with(Link::KEEPS_THIS), ..call.clone() },
        )
    }

    fn known_function(&self, closure: Val) -> Option<FunctionRef> {
        match self.state.unmade(closure).map(|unmade| unmade.recipe) {
            Some(Recipe::Closure(function)) => Some(function),
            _ => self.state.resolve(closure).value()?.as_plain_closure().map(function_of),
        }
    }

    /// Whether a call of `block` with no arguments will have no guard and no miss.
    pub(super) fn is_sure_to_inline(&mut self, block: Val) -> bool {
        let code = self.known_function(block).and_then(|function| function.code());
        code.is_some_and(|code| code.proto.params.is_empty() && self.should_inline(code, &self.call_with(&[])))
    }

    pub(super) fn activate(&mut self, activation: Activation, call: &Call) -> Step {
        if let Some(function) = self.known_function(activation.closure) {
            return self.activate_known(function, activation, call);
        }
        let closure = self.unboxed(activation.closure);
        let function = self.load(closure, layout::FUNCTION, Ty::Word, Memory::FIXED);
        let mut inlined = self.site().callees.clone();
        inlined.retain(|callee| callee.code().is_some_and(|code| self.should_inline(code, call)));
        let is_closed =
            inlined.len() == self.site().callees.len() && !self.site().has_more_callees && self.site().is_trusted();
        for (number, &callee) in inlined.iter().enumerate() {
            let address = self.cell(callee);
            let is_it = self.compare(IntCC::Equal, function, address);
            if is_closed && number + 1 == inlined.len() {
                self.insist(is_it, true)?;
                return self.activate_known(callee, activation, call);
            }
            self.split(is_it, |builder| builder.activate_known(callee, activation, call))?;
        }
        self.activate_any(activation, call)
    }

    fn activate_any(&mut self, activation: Activation, call: &Call) -> Step {
        if !call.labels.is_empty() {
            return self.miss();
        }
        let closure = self.unboxed(activation.closure);
        let function = self.load(closure, layout::FUNCTION, Ty::Word, Memory::FIXED);
        let ready_count =
            self.load(function, layout::BOXED + offset_of!(Function, ready_count) as i32, Ty::Word, Memory::MACHINE);
        let is_ready = self.compare_to(IntCC::UnsignedLessThanOrEqual, ready_count, call.arguments.len() as u64);
        self.miss_unless(is_ready)?;
        self.call_script(function, activation, call)
    }

    fn activate_known(&mut self, function: FunctionRef, activation: Activation, call: &Call) -> Step {
        if let Some(native) = function.native() {
            let closure = self.state.resolve(activation.closure).value().and_then(Value::as_plain_closure);
            let is_plain = call.labels.is_empty() && native.arity.allows(call.arguments.len());
            let Some(closure) = closure.filter(|_| is_plain) else { return self.miss() };
            if let Some(closure) = self.inlinable_walk(native, activation.this, call) {
                if self.is_metered() {
                    // For no elements, the native may start no script.
                    let size = self.size(activation.this);
                    let size = self.unboxed(size);
                    let has_elements = self.compare_to(IntCC::NotEqual, size, 0);
                    self.guard(has_elements)?;
                }
                let walk = Activation { closure: self.constant(closure.value()), this: activation.this, home: None };
                return self.activate(walk, call);
            }
            native.intrinsic.map_or(Ok(()), |intrinsic| self.intrinsic(intrinsic, activation.this, &call.arguments))?;
            return self.call_native(closure, native, activation.this, call);
        }
        let Some((code, arguments)) = function.code().and_then(|code| Some((code, self.bind(code, call)?))) else {
            return self.miss();
        };
        let call = Call { link: call.link, arguments, labels: Vec::new() };
        if self.should_inline(code, &call) && self.has_method_home(code, activation) {
            return self.inline(code, activation, &call);
        }
        if function.ready_count.get() != call.arguments.len() && !code.proto.has_rest() {
            return self.miss();
        }
        let address = self.cell(function);
        self.call_script(address, activation, &call)
    }

    /// The script that `native` is sure to hand over to, if it has one and that has been compiled.
    fn inlinable_walk(&mut self, native: &'static Native, this: Val, call: &Call) -> Option<Gc<Closure>> {
        let (_, function) = native.walk.as_ref().filter(|(count, _)| *count == call.arguments.len())?;
        let is_plain = self.tag_of(this) == Some(Tag::List) && self.tag_of(call.arguments[0]) == Some(Tag::Closure);
        is_plain.then(|| self.vm.script_function(function)).filter(|&closure| function_of(closure).code().is_some())
    }

    /// Whether the method home is a whole value, if `code` wants it.
    fn has_method_home(&self, code: CodeRef, activation: Activation) -> bool {
        let wants_it =
            matches!(code.proto.ops[code.proto.method_entry as usize], Op::EnterMethod { method_home: Some(_), .. });
        !wants_it || !matches!(activation.home, Some(Val::Pointer(Tag::Internal, _)))
    }

    /// One value for each parameter. Nothing, if the call fails or gathers a long rest.
    fn bind(&mut self, code: CodeRef, call: &Call) -> Option<Vec<Val>> {
        let params = &code.proto.params[..code.proto.params.len() - usize::from(code.proto.has_rest())];
        let (positional, named) = call.arguments.split_at(call.arguments.len() - call.labels.len());
        let omitted = |index: usize| Val::of(if params[index].default.is_some() { Value::ABSENT } else { Value::NULL });
        let mut bound: Vec<Val> =
            (0..params.len()).map(|index| positional.get(index).copied().unwrap_or_else(|| omitted(index))).collect();
        for (&label, &value) in call.labels.iter().zip(named) {
            let index = params.iter().position(|param| code.module.name(&mut self.vm.heap, param.name) == label);
            bound[index.filter(|&index| index >= positional.len())?] = value;
        }
        if code.proto.has_rest() {
            let rest =
                Some(positional.get(params.len()..).unwrap_or_default()).filter(|it| it.len() <= MOST_CONTENTS)?;
            bound.push(self.defer(Recipe::Array(self.vm.realm.frozen_array_shape), rest.into()));
        }
        Some(bound)
    }
}
