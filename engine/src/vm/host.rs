//! Values whose slots are not in the heap: vectors, and the host's own types.
//!
//! Such a slot is a [`Field`], which is read and written through Rust code. It is in no shape, so code that knows
//! nothing of fields sees an empty object. A lookup entry records the field, and has no index.

use std::any::Any;
use std::ptr::NonNull;

use hashbrown::HashMap;

use super::{Outcome, Standard, Vm};
use crate::heap::{Boxed, Gc, HostCell, HostClass, Marker, Name, Object, State, Storage, Tag, Value};

/// A type of the host's.
pub trait Class: Any + Sync {
    fn storage(&self) -> &Storage;

    /// Field number `index`.
    fn field(&self, index: usize) -> Option<&dyn Field>;

    /// Gives a new prototype the type's methods.
    fn furnish(&'static self, vm: &mut Vm, prototype: Gc<Object>) -> Outcome<()>;
}

/// A local slot that Rust code stands for. Neither access may run a script.
pub trait Field: Sync {
    fn name(&self) -> &'static str;

    fn get(&'static self, vm: &mut Vm, owner: Value) -> Outcome;

    fn set(&'static self, vm: &mut Vm, owner: Value, value: Value) -> Outcome<()>;

    /// Where it is in its owner, if using it only copies a number.
    #[cfg(jit)]
    fn plain(&self) -> Option<super::PlainField> {
        None
    }
}

/// Reads what lookup did not find, if the receiver stands for something that has such a member.
pub type Projector = fn(&mut Vm, Value, Name) -> Outcome<Option<Value>>;

struct Component(usize);

static COMPONENTS: [Component; 3] = [Component(0), Component(1), Component(2)];

impl Field for Component {
    fn name(&self) -> &'static str {
        ["x", "y", "z"][self.0]
    }

    fn get(&self, _: &mut Vm, owner: Value) -> Outcome {
        Ok(Value::float(owner.lanes()[self.0].into()))
    }

    fn set(&self, vm: &mut Vm, _: Value, _: Value) -> Outcome<()> {
        let message = format!("cannot assign `{}`: a vector is immutable", self.name());
        Err(vm.fail_with_help(message, "make a new vector, and assign that"))
    }
}

type ClassRef = Gc<Boxed<HostClass>>;

#[derive(Default)]
pub(super) struct Hosted {
    /// By the address of each one's storage. None is ever removed, since packed values point at them.
    classes: HashMap<usize, (ClassRef, &'static dyn Class)>,
    /// The cells that point at values which the running calls have lent, oldest first.
    loans: Vec<Gc<HostCell>>,
    projector: Option<Projector>,
}

impl Hosted {
    pub fn trace(&self, marker: &mut Marker) {
        self.classes.values().for_each(|&(class, _)| marker.cell(class));
        self.loans.iter().for_each(|&loan| marker.cell(loan));
    }
}

fn key(storage: &Storage) -> usize {
    std::ptr::from_ref(storage).addr()
}

impl Vm {
    /// This machine's version of `class`, made on first use.
    #[inline]
    pub fn host_class(&mut self, class: &'static dyn Class) -> Outcome<ClassRef> {
        match self.hosted.classes.get(&key(class.storage())) {
            Some(&(known, _)) => Ok(known),
            None => self.new_host_class(class),
        }
    }

    #[cold]
    fn new_host_class(&mut self, class: &'static dyn Class) -> Outcome<ClassRef> {
        let prototype = self.object_of(Standard::Object, 0);
        class.furnish(self, prototype)?;
        let open = self.heap.child_shape(prototype.value());
        self.restrict(prototype, State::Frozen);
        let shape = self.heap.closed_shape(open);
        let made = self.heap.boxed(HostClass { storage: class.storage(), shape });
        self.hosted.classes.insert(key(class.storage()), (made, class));
        Ok(made)
    }

    /// The type of a host's value.
    pub fn class_of(&self, value: Value) -> Option<&'static dyn Class> {
        self.hosted.classes.get(&key(value.host_storage()?)).map(|&(_, class)| class)
    }

    /// The fields that `value` itself has.
    pub fn fields(&self, value: Value) -> impl Iterator<Item = &'static dyn Field> + use<> {
        let components = &COMPONENTS[..usize::from(value.is_vector()) * 2 + usize::from(value.is(Tag::Vec3))];
        let class = self.class_of(value);
        let components = components.iter().map(|component| component as &dyn Field);
        components.chain((0..).map_while(move |index| class?.field(index)))
    }

    pub fn field(&self, value: Value, name: Name) -> Option<&'static dyn Field> {
        self.fields(value).find(|field| field.name() == name.as_str())
    }

    /// The local slots of any value, fields included.
    pub fn local_slots(&mut self, value: Value) -> Outcome<Vec<(Name, Value)>> {
        let mut slots = value.as_object().map_or_else(Vec::new, |object| object.entries());
        for field in self.fields(value) {
            slots.push((self.heap.intern(field.name()), field.get(self, value)?));
        }
        Ok(slots)
    }

    /// Reads a member that is in no shape: a field, local or inherited, or else what the projector finds.
    pub fn unshaped_member(&mut self, receiver: Value, name: Name) -> Outcome<Option<Value>> {
        let mut searched = 0;
        let owners = self.realm.ancestry(receiver).inspect(|_| searched += 1);
        let found = owners.into_iter().find_map(|owner| Some((owner, self.field(owner, name)?)));
        self.heap.spend_on(searched * size_of::<Value>());
        match (found, self.hosted.projector) {
            (Some((owner, field)), _) => field.get(self, owner).map(Some),
            (None, Some(project)) => project(self, receiver, name),
            (None, None) => Ok(None),
        }
    }

    pub fn set_projector(&mut self, projector: Projector) {
        self.hosted.projector = Some(projector);
    }

    /// A script's view of a value that stays where it is.
    ///
    /// # Safety
    /// `data` must be a value of the class's type that nothing else uses until [`Vm::end_loans`] has ended this loan.
    #[inline]
    pub unsafe fn lend(&mut self, class: &'static dyn Class, data: NonNull<u8>) -> Outcome {
        let class = self.host_class(class)?;
        // SAFETY: the caller's promise.
        let cell = unsafe { self.heap.lent_cell(&class, data) };
        self.hosted.loans.push(cell);
        Ok(cell.value())
    }

    #[inline]
    pub fn loan_count(&self) -> usize {
        self.hosted.loans.len()
    }

    /// Ends all but the first `count` loans.
    #[inline]
    pub fn end_loans(&mut self, count: usize) {
        while self.hosted.loans.len() > count {
            self.hosted.loans.pop().inspect(|loan| loan.expire());
        }
    }
}
