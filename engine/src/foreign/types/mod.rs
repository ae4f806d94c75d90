//! Host types: what the derive says of one, and the prototype and the module member that are made from that.

pub mod conversions;
pub mod probes;

use std::alloc::Layout;
use std::any::TypeId;
use std::sync::OnceLock;

use super::facade::Facade;
use super::failure::Operation;
use super::interop::Callable;
use super::routine::{Export, Member, Routine};
use super::signature::Role;
use crate::builtins::arguments;
use crate::convert::Traced;
use crate::heap::{Gc, Object, Slot, State, Storage, Value};
use crate::vm::{Args, Class, Field, Native, Outcome, Script, ScriptFunction, Standard, Vm};
#[cfg(jit)]
use crate::vm::{PlainField, Scalar};

/// A Rust type that scripts can hold. [Derive](macro@crate::HostType) it.
///
/// # Safety
/// Only the derive can implement it: the definition must be this type's own.
pub unsafe trait HostType: Traced + Send + Sized + 'static {
    #[doc(hidden)]
    fn definition() -> &'static TypeDefinition;
}

/// A host type whose values each have a cell, and so can be borrowed.
#[diagnostic::on_unimplemented(
    message = "a script's `{Self}` cannot be borrowed mutably",
    note = "only a `HostType` that is not a value type can: anything else is a copy, and the script would never see a \
            change, so take it by value"
)]
pub trait InCell: HostType {}

/// What the derive has found out.
pub struct Description {
    /// As scripts spell it.
    pub name: &'static str,
    /// As a message would name a value of it.
    pub described: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// Its slots.
    pub fields: &'static [Property],
    /// Those that the derive writes itself.
    pub members: &'static [Member],
    /// Whether it is a value type.
    pub is_packed: bool,
    /// Whether it is `Copy`, and may go to other Actors.
    pub is_sendable: bool,
    /// Takes a pointer to a value of the type.
    pub owned_bytes: Option<unsafe fn(&Storage, std::ptr::NonNull<u8>) -> usize>,
}

/// One host type, for the whole process.
pub struct TypeDefinition {
    pub(super) storage: Storage,
    pub(super) doc: &'static str,
    pub(super) fields: &'static [Property],
    pub(super) members: &'static [Member],
    /// Finds its `#[protos_methods]` blocks. A shared library's type has none in this program.
    pub(super) id: Option<TypeId>,
    /// Its path in Rust. A shared library's type has none in this program.
    pub(super) rust_name: Option<fn() -> &'static str>,
    /// In a shared library: its description for the C ABI.
    pub(super) exported: OnceLock<super::shared::ExportedType>,
}

impl TypeDefinition {
    /// The definition of `T`.
    pub const fn new<T: HostType>(description: Description) -> TypeDefinition {
        let Description { name, described, doc, fields, members, is_packed, is_sendable, owned_bytes } = description;
        let storage = Storage {
            name,
            described,
            layout: Layout::new::<T>(),
            is_packed,
            is_sendable,
            owned_bytes,
            context: 0,
            // SAFETY: a cell with this storage holds a `T`, and drops it once.
            drop: |_, data| unsafe { data.cast::<T>().drop_in_place() },
            // SAFETY: a cell with this storage holds a `T`, and traces it only while nothing borrows it.
            trace: |_, data, tracer| unsafe { data.cast::<T>().as_mut() }.trace(tracer),
        };
        let (id, rust_name) = (Some(TypeId::of::<T>()), Some(std::any::type_name::<T> as fn() -> _));
        TypeDefinition { storage, doc, fields, members, id, rust_name, exported: OnceLock::new() }
    }

    /// All of them, in an order that does not depend on the linker's.
    pub(super) fn routines(&self) -> Vec<&'static Routine> {
        let mut blocks: Vec<&Methods> =
            inventory::iter::<Methods>().filter(|block| Some(block.id) == self.id).collect();
        blocks.sort_unstable_by_key(|block| block.members.first().map(Member::name));
        let members = self.members.iter().chain(blocks.into_iter().flat_map(|block| block.members));
        members.filter_map(|member| member.routine().ok()).collect()
    }

    /// Says why scripts cannot be given the type, if they cannot.
    pub(super) fn check(&self) -> Result<(), String> {
        let (name, routines) = (self.storage.name, self.routines());
        let (inherited, own): (Vec<&Routine>, Vec<&Routine>) = routines.into_iter().partition(|it| is_inherited(it));
        if self.storage.is_packed && inherited.iter().any(|it| matches!(it.signature.name, "==" | "hash")) {
            return Err(format!("`{name}` is compared by content, so it cannot have its own `==` or `hash`"));
        }
        if own.iter().filter(|it| it.signature.role == Role::Constructor).count() > 1 {
            return Err(format!("`{name}` has two constructors"));
        }
        let of_values = inherited.into_iter().chain(self.fields.iter().map(|field| &field.get));
        super::facade::check_unique(name, of_values.map(|it| it.signature.name))?;
        super::facade::check_unique(name, own.into_iter().map(|it| it.signature.name))
    }

    /// What a module holds for the type: its constructor, or else a plain object, with the type's own members.
    pub(super) fn instantiate(&'static self, vm: &mut Vm) -> Outcome {
        const RECOGNIZES: &Native = &Native::exact("recognizes", 1, |_, args| {
            let storage = args.get(0).host_storage().map_or(0, |storage| std::ptr::from_ref(storage).addr());
            Ok(Value::bool(storage as u64 == args.capture(0).bits()))
        });
        self.check().map_err(|reason| vm.fail(reason))?;
        let mut routines = self.routines();
        routines.retain(|routine| !is_inherited(routine));
        let constructor = routines.extract_if(.., |routine| routine.signature.role == Role::Constructor).next();
        let value = match constructor {
            Some(constructor) => constructor.instantiate(vm, Value::NULL)?,
            None => Facade::object(vm, Standard::Object).value(),
        };
        let object = value.as_object().expect("a Closure is an object");
        for routine in &routines {
            let member = routine.instantiate(vm, Value::NULL)?;
            Facade::add(vm, value, routine.signature.name, member)?;
        }
        if routines.iter().all(|routine| routine.signature.name != RECOGNIZES.name) {
            let storage = Value::word(0, std::ptr::from_ref(&self.storage).addr() as u64);
            let recognizes = vm.native_closure(RECOGNIZES, &[storage, Callable::Function.mark()]);
            Facade::add(vm, value, RECOGNIZES.name, recognizes)?;
        }
        vm.restrict(object, State::Frozen);
        Ok(value)
    }
}

pub(super) fn is_inherited(routine: &Routine) -> bool {
    matches!(routine.signature.role, Role::Method | Role::Each)
}

impl Class for TypeDefinition {
    #[inline(always)]
    fn storage(&self) -> &Storage {
        &self.storage
    }

    fn field(&self, index: usize) -> Option<&dyn Field> {
        self.fields.get(index).map(|field| field as &dyn Field)
    }

    fn furnish(&'static self, vm: &mut Vm, prototype: Gc<Object>) -> Outcome<()> {
        self.check().map_err(|reason| vm.fail(reason))?;
        for routine in self.routines().into_iter().filter(|routine| is_inherited(routine)) {
            let mut method = routine.instantiate(vm, Value::NULL)?;
            if routine.signature.role == Role::Each {
                method =
                    vm.native_closure(const { &Native::exact("each", 1, each) }, &[method, Callable::Function.mark()]);
            }
            vm.define(prototype, routine.signature.name, method);
        }
        Ok(())
    }
}

static SCRIPT: Script = Script::new("foreign/each.protos", include_str!("each.protos"), &[]);
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

/// The block runs in ordinary frames, over a snapshot, so it may wait, and may use the value as it likes.
fn each(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::receiver(vm, args, "a host's value", Value::host_storage)?;
    let home = vm.realm.shape_of(args.this()).parent.as_object().expect("a host's value has a prototype");
    let elements = vm.extract(args.capture(0), args.this(), home)?;
    args.set(0, vm.array_of([elements, args.get(0)].into_iter())?);
    vm.forward(args, &EACH)
}

/// One `#[protos_methods]` block.
pub struct Methods {
    id: TypeId,
    members: &'static [Member],
}

inventory::collect!(Methods);

impl Methods {
    /// Members of `T`.
    pub const fn new<T: HostType>(members: &'static [Member]) -> Methods {
        Methods { id: TypeId::of::<T>(), members }
    }
}

/// A field that scripts can read, and perhaps write.
pub struct Property {
    pub(super) get: Routine,
    pub(super) set: Option<Routine>,
    /// Its offset and its type, if it is a field of a struct.
    #[cfg_attr(not(jit), expect(dead_code, reason = "it is for machine code"))]
    pub(super) place: Option<(usize, TypeId)>,
}

impl Property {
    /// One that `Get` reads.
    pub const fn read_only<Get: Export>() -> Property {
        Property { get: Routine::direct::<Get>(), set: None, place: None }
    }

    /// One that `Set` writes too.
    pub const fn writable<Get: Export, Set: Export>() -> Property {
        Property { get: Routine::direct::<Get>(), set: Some(Routine::direct::<Set>()), place: None }
    }

    /// Lets machine code read and write it in place, if it is a number. The function only gives the type.
    ///
    /// # Safety
    /// It must be a property of `T`, which has an `F` at `offset` that may be written if the property may.
    pub const unsafe fn stored_at<T, F: 'static>(self, offset: usize, _: fn(&T) -> &F) -> Property {
        Property { place: Some((offset, TypeId::of::<F>())), ..self }
    }
}

impl Field for Property {
    fn name(&self) -> &'static str {
        self.get.signature.name
    }

    #[cfg(jit)]
    fn plain(&self) -> Option<PlainField> {
        let (offset, id) = self.place?;
        Some(PlainField { offset, scalar: Scalar::of(id)?, is_writable: self.set.is_some() })
    }

    fn get(&'static self, vm: &mut Vm, owner: Value) -> Outcome {
        self.get.run(vm, Operation::ReadMember, owner, &[])
    }

    fn set(&'static self, vm: &mut Vm, owner: Value, value: Value) -> Outcome<()> {
        let Some(set) = &self.set else {
            let owner = owner.host_storage().map_or("", |storage| storage.name);
            return Err(vm.fail(format!("cannot assign `{}`: that slot of a `{owner}` is read-only", self.name())));
        };
        set.run(vm, Operation::WriteMember, owner, &[Slot::new(value)]).map(drop)
    }
}
