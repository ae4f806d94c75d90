//! One component type's values, found by id. Bevy's own reflection would look the id up again at each use.

use std::any::TypeId;
use std::marker::PhantomData;

use bevy_ecs::change_detection::MaybeLocation;
use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::entity::Entity;
use bevy_ecs::ptr::{Ptr, PtrMut};
use bevy_ecs::storage::{self, TableRow};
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
    /// Whether it is writable, and Bevy records nothing of a change but the value's own tick.
    has_one_tick: bool,
}

impl Column {
    /// Nothing, unless the world has registered the type as a component.
    pub fn new(world: &World, from_ptr: ReflectFromPtr, name: &'static str) -> Option<Column> {
        let id = world.components().get_valid_id(from_ptr.type_id())?;
        let info = world.components().get_info(id)?;
        // Only the hooks of a relationship's other side may change it.
        let is_writable = info.mutable() && info.relationship_accessor().is_none();
        let has_one_tick = is_writable && !info.summary_tick() && MaybeLocation::caller().into_option().is_none();
        Some(Column { world: world.id(), id, from_ptr, name, is_writable, has_one_tick })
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
        self.find_mut(world, entity).map(|found| unsafe { self.from_ptr.ptr_as_reflect_mut(found) })
    }

    /// The same column, if it is one of `T`s.
    pub fn typed<T: Component>(&self) -> Option<Typed<T>> {
        (self.from_ptr.type_id() == TypeId::of::<T>()).then(|| Typed(self.clone(), PhantomData))
    }

    /// Where the value is, if it is in a table, as most are. This much of Bevy's lookup can be inlined.
    #[inline(always)]
    fn in_table<'w>(&self, world: &'w World, entity: Entity) -> Option<(&'w storage::Column, TableRow)> {
        let place = world.entities().get_spawned(entity).ok().filter(|_| world.id() == self.world)?;
        Some((world.storages().tables.get(place.table_id)?.get_column(self.id)?, place.table_row))
    }

    #[inline(always)]
    fn find<'w>(&self, world: &'w World, entity: Entity) -> Fallible<Ptr<'w>> {
        match self.in_table(world, entity) {
            // SAFETY: the row is the entity's own, in this column's table.
            Some((column, row)) => Ok(unsafe { column.get_data_unchecked(row) }),
            None => self.find_anywhere(world, entity),
        }
    }

    /// Marks the value as changed.
    #[inline(always)]
    fn find_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<PtrMut<'w>> {
        let now = world.change_tick();
        if self.has_one_tick
            && let Some((column, row)) = self.in_table(world, entity)
        {
            // SAFETY: the row is as in `find`. The whole world is borrowed exclusively for `'w`, and the component is
            // a mutable one.
            unsafe {
                *column.get_changed_tick_unchecked(row).get() = now;
                return Ok(PtrMut::new(column.get_data_unchecked(row).into()));
            }
        }
        self.find_anywhere_mut(world, entity)
    }

    #[inline(never)]
    fn find_anywhere<'w>(&self, world: &'w World, entity: Entity) -> Fallible<Ptr<'w>> {
        let found = world.get_by_id(entity, self.id).filter(|_| world.id() == self.world);
        found.ok_or_else(|| self.refusal(world, entity))
    }

    #[inline(never)]
    fn find_anywhere_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<PtrMut<'w>> {
        if !(self.is_writable && world.id() == self.world && self.has(world, entity)) {
            return Err(self.refusal(world, entity));
        }
        let found = world.get_mut_by_id(entity, self.id).expect("it is there, and mutable");
        // SAFETY: the invariant, and the world has been checked.
        let found = found.map_unchanged(|found| unsafe { self.from_ptr.ptr_as_reflect_mut(found) });
        // A `Mut` updates the summary tick, which a `MutUntyped` does not.
        Ok(found.into_inner().into())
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
pub struct Typed<T>(Column, PhantomData<fn() -> T>);

impl<T> Typed<T> {
    #[inline(always)]
    pub fn get<'w>(&self, world: &'w World, entity: Entity) -> Fallible<&'w T> {
        // SAFETY: `typed` has checked the type, and `find` the world.
        self.0.find(world, entity).map(|found| unsafe { found.deref() })
    }

    #[inline(always)]
    pub fn get_mut<'w>(&self, world: &'w mut World, entity: Entity) -> Fallible<&'w mut T> {
        // SAFETY: as in `get`.
        self.0.find_mut(world, entity).map(|found| unsafe { found.deref_mut() })
    }
}
