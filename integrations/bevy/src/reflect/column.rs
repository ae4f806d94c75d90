//! One component type's values, found by id. Bevy's own reflection would look the id up again at each use.

use std::any::TypeId;

use bevy_ecs::change_detection::{Mut, MutUntyped};
use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::entity::Entity;
use bevy_ecs::ptr::Ptr;
use bevy_ecs::world::{World, WorldId};
use bevy_reflect::{Reflect, ReflectFromPtr};
use protos::ConversionError;

use super::Fallible;

/// Invariant: in `world`, the component `id` is of the type that `from_ptr` is for.
#[derive(Clone)]
pub struct Column {
    world: WorldId,
    id: ComponentId,
    from_ptr: ReflectFromPtr,
    name: &'static str,
    is_writable: bool,
}

impl Column {
    /// Nothing, unless the world has registered the type as a component.
    pub fn new(world: &World, from_ptr: ReflectFromPtr, name: &'static str) -> Option<Column> {
        let id = world.components().get_valid_id(from_ptr.type_id())?;
        let info = world.components().get_info(id)?;
        // Only the hooks of a relationship's other side may change it.
        let is_writable = info.mutable() && info.relationship_accessor().is_none();
        Some(Column { world: world.id(), id, from_ptr, name, is_writable })
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    #[inline]
    pub fn has(&self, world: &World, entity: Entity) -> bool {
        world.get_entity(entity).is_ok_and(|entity| entity.contains_id(self.id))
    }

    #[inline(always)]
    pub fn get<'w>(&self, world: &'w World, entity: Entity) -> Fallible<&'w dyn Reflect> {
        // SAFETY: the invariant, and `find` has checked the world.
        self.find(world, entity).map(|found| unsafe { self.from_ptr.ptr_as_reflect(found) })
    }

    #[inline(always)]
    pub fn get_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<&'w mut dyn Reflect> {
        // SAFETY: as in `get`.
        self.find_mut(world, entity).map(|found| unsafe { self.from_ptr.ptr_as_reflect_mut(found.into_inner()) })
    }

    /// The same column, if it is one of `T`s.
    pub fn typed<T: Component>(&self) -> Option<Typed<T>> {
        (self.from_ptr.type_id() == TypeId::of::<T>()).then(|| Typed(self.clone(), std::marker::PhantomData))
    }

    #[inline(always)]
    fn find<'w>(&self, world: &'w World, entity: Entity) -> Fallible<Ptr<'w>> {
        if world.id() == self.world
            && let Ok(cell) = world.as_unsafe_world_cell_readonly().get_entity(entity)
            // SAFETY: the whole world is borrowed for `'w`.
            && let Some(found) = unsafe { cell.get_by_id(self.id) }
        {
            return Ok(found);
        }
        Err(self.refusal(world, entity))
    }

    #[inline(always)]
    fn find_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<MutUntyped<'w>> {
        let world = world.as_unsafe_world_cell();
        if world.id() == self.world
            && self.is_writable
            && let Ok(cell) = world.get_entity(entity)
            // SAFETY: the whole world is borrowed exclusively for `'w`, and the component is a mutable one.
            && let Ok(found) = unsafe { cell.get_mut_assume_mutable_by_id(self.id) }
        {
            return Ok(found);
        }
        // SAFETY: nothing was taken from the exclusive borrow.
        Err(self.refusal(unsafe { world.world() }, entity))
    }

    #[cold]
    #[inline(never)]
    fn refusal(&self, world: &World, entity: Entity) -> ConversionError {
        let name = self.name;
        ConversionError::new(match world.get_entity(entity) {
            _ if world.id() != self.world => format!("this `{name}` belongs to another world"),
            Err(_) => format!("the entity {entity}, whose `{name}` this was, has been despawned"),
            Ok(found) if !found.contains_id(self.id) => format!("the `{name}` has been removed from entity {entity}"),
            Ok(_) => format!("a `{name}` cannot be changed in place: insert a new one"),
        })
    }
}

/// A column of `T`s.
#[derive(Clone)]
pub struct Typed<T>(Column, std::marker::PhantomData<fn() -> T>);

impl<T> Typed<T> {
    #[inline(always)]
    pub fn get<'w>(&self, world: &'w World, entity: Entity) -> Fallible<&'w T> {
        // SAFETY: `typed` has checked the type, and `find` the world.
        self.0.find(world, entity).map(|found| unsafe { found.deref() })
    }

    #[inline(always)]
    pub fn get_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<Mut<'w, T>> {
        // SAFETY: as in `get`.
        self.0.find_mut(world, entity).map(|found| unsafe { found.with_type() })
    }
}
