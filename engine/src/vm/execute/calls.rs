//! Calls, sends and operators: gathering their arguments, and choosing a shortcut for next time.

use smallvec::SmallVec;

use super::Execution;
use crate::compile::bytecode::{Arguments, Callee, Reg, WINDOW_HEAD};
use crate::heap::{Gc, Name, Sequence, Tag, Value};
use crate::vm::dispatch::{CalleeKind, Pc, Shortcut};
use crate::vm::invoke::{Call, Target};
use crate::vm::stack::Link;
use crate::vm::{Outcome, Problem, Purpose, Standard};

impl Execution<'_> {
    /// A call whose `count` arguments are in `window`.
    pub(super) fn call_in(&self, dst: Reg, window: Reg, count: usize) -> Call<'static> {
        let link = Link::new(dst, window, self.frame.pc().next());
        Call { window: self.frame.slot(window), count, labels: &[], link }
    }

    pub(super) fn operator(
        &mut self,
        dst: Reg,
        window: Reg,
        receiver: Value,
        selector: Name,
        arguments: &[Value],
    ) -> Outcome<Pc> {
        (window + WINDOW_HEAD..).zip(arguments).for_each(|(reg, &argument)| self.set(reg, argument));
        self.cached_entry(receiver, selector);
        self.vm.invoke(self.call_in(dst, window, arguments.len()), Target::Send { receiver, selector })
    }

    pub(super) fn call(&mut self, dst: Reg, window: Reg, callee: Callee, arguments: Arguments) -> Outcome<Pc> {
        let code = self.frame.code;
        let call = self.gather(dst, window, arguments, &code.name_lists)?;
        let target = match callee {
            Callee::Value(callee) => {
                let callee = self.get(callee);
                self.specialise_call(callee, arguments);
                Target::Value(callee)
            }
            Callee::Method { receiver, selector } => {
                let (receiver, selector) = (self.get(receiver), self.name(selector));
                self.cached_entry(receiver, selector);
                Target::Send { receiver, selector }
            }
            Callee::Super { home, selector } => {
                let Some(home) = self.get(home).as_object() else { return Err(self.super_without_home()) };
                let (start, name, this) = (home.shape().parent, self.name(selector), self.get(0));
                if start.is_absent() {
                    return Err(self.vm.raise(Standard::SlotNotFound, Problem::NoSlot { name, receiver: this }));
                }
                self.cached_entry(start, name);
                self.vm.method(this, start, name)?
            }
        };
        self.vm.invoke(call, target)
    }

    /// Lets the site skip the lookups of `call`, `construct` and `init`.
    fn specialise_call(&mut self, callee: Value, arguments: Arguments) {
        let (realm, pc) = (self.vm.realm, self.frame.pc());
        let selectors = &realm.selectors;
        let take = |execution: &mut Self, kind| pc.take_shortcut(execution.vm, Shortcut::Call { kind, arguments });
        if realm.is(callee, Standard::Array) && matches!(arguments, Arguments::Plain { .. }) {
            return take(self, CalleeKind::Array);
        }
        let has_slots = callee.as_bound().is_some_and(|bound| !bound.object.is_pristine());
        let is_factory = callee.is(Tag::Object) && callee.as_host_cell().is_none();
        if !(has_slots || is_factory) || matches!(arguments, Arguments::Gathered { .. }) {
            return;
        }
        let mut entry = self.vm.entry(callee, selectors.call);
        if has_slots {
            take(self, CalleeKind::ClosureWithSlots);
            return pc.remember(self.vm, entry);
        }
        if entry.method.is_some_and(|(method, _)| method == realm.methods.call) {
            entry = self.vm.entry(callee, selectors.construct);
            if entry.method.is_some_and(|(method, _)| method == realm.methods.construct) {
                let shape = self.vm.heap.child_shape(callee);
                let child = self.vm.heap.object(shape, 0);
                let init = self.vm.entry(child, selectors.init);
                take(self, CalleeKind::Prototype);
                return pc.remember(self.vm, init);
            }
        }
        if entry.method.is_some() {
            take(self, CalleeKind::Factory);
            pc.remember(self.vm, entry);
        }
    }

    /// Completes the window.
    fn gather<'a>(&mut self, dst: Reg, window: Reg, arguments: Arguments, names: &'a [Name]) -> Outcome<Call<'a>> {
        let first = window + WINDOW_HEAD;
        Ok(match arguments {
            Arguments::Plain { count, last } => {
                if count > 0 {
                    self.set(first + count - 1, self.get(last));
                }
                self.call_in(dst, window, count.into())
            }
            Arguments::Labelled { count, labels } => {
                Call { labels: labels.of_parallel(names), ..self.call_in(dst, window, count.into()) }
            }
            Arguments::Gathered { labels } => {
                let (positional, labels) = (self.argument_list(first).buffer(), labels.of_parallel(names));
                let named: SmallVec<[Value; 4]> = (first + 1..).take(labels.len()).map(|reg| self.get(reg)).collect();
                let first = self.frame.slot(first);
                self.vm.reserve_stack(first + positional.len() + named.len())?;
                let stack = &self.vm.stack;
                (first..).zip(positional.places()).for_each(|(slot, place)| stack.set(slot, place.get()));
                (first + positional.len()..).zip(named).for_each(|(slot, value)| stack.set(slot, value));
                Call { labels, ..self.call_in(dst, window, positional.len()) }
            }
        })
    }

    pub(super) fn new_arguments(&mut self, dst: Reg) {
        const LIKELY_ARGUMENTS: usize = 10;
        let buffer = self.vm.heap.buffer(LIKELY_ARGUMENTS);
        let list = self.vm.heap.array(self.vm.realm.shape(Standard::Array), buffer);
        self.set(dst, list);
    }

    fn argument_list(&self, list: Reg) -> Gc<Sequence> {
        self.get(list).as_array().expect("the list of arguments is an Array")
    }

    pub(super) fn push_arguments(&mut self, list: Reg, first: Reg, count: u16) -> Outcome<()> {
        let list = self.argument_list(list);
        for reg in first..first + count {
            let argument = self.get(reg);
            list.push(&mut self.vm.heap, argument)?;
        }
        Ok(())
    }

    pub(super) fn spread_arguments(&mut self, list: Reg, src: Reg) -> Outcome<()> {
        let source = self.get(src);
        if let Some(array) = source.as_array() {
            self.vm.charge_elements(array.len())?;
            if list != src {
                self.argument_list(list).extend(&mut self.vm.heap, array.buffer())?;
            }
            return Ok(());
        }
        Err(self.vm.reject(Purpose::Spread, "only an Array can be spread", source))
    }
}
