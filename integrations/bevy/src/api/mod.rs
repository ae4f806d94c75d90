//! The module `bevy:world`.
//!
//! A [`Given`] reads the world as it is converted, so it must come before a mutable loan among a function's parameters.

mod entity;

use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::{ReflectEvent, ReflectMessage};
use bevy_reflect::TypeData;
use protos::{Context, ErrorKind, protos_module};

use crate::entity::ScriptEntity;
use crate::reflect::{Fetched, Given, Reflected, Stored, Type, name_of};
use crate::script::halt_removed_scripts;

#[derive(Default)]
pub struct Bevy;

/// The entities, resources and messages of the Bevy app.
#[protos_module("bevy:world", script = "world.protos", types(ScriptEntity, Type, Reflected))]
impl Bevy {
    /// The registered type that has this short or full name.
    #[protos(name = "type")]
    fn type_named(name: &str, #[lent] world: &mut World) -> Result<Type, String> {
        Type::named(world, name)
    }

    /// Makes an entity with these components.
    fn spawn(
        cx: &mut Context,
        #[protos(rest)] components: Vec<Given>,
        #[lent] world: &mut World,
    ) -> protos::Result<ScriptEntity> {
        let components = check_components(world, components)?;
        let entity = world.spawn_empty().id();
        insert(world, entity, components);
        halt_removed_scripts(cx, world).map(|()| entity.into())
    }

    /// The entities that have all of some components, and none of others. `query` is built on this.
    fn entities(
        with: Vec<Type>,
        without: Option<Vec<Type>>,
        #[lent] world: &World,
    ) -> Result<Vec<ScriptEntity>, String> {
        let ids = |types: Vec<Type>| types.iter().map(|it| Ok(it.component()?.column.id())).collect();
        let with: Result<Vec<_>, String> = ids(with);
        let (with, mut without) = (with?, ids(without.unwrap_or_default())?);
        if with.is_empty() {
            return Err("a query needs at least one type of component".into());
        }
        let disabling = world.get_resource::<DefaultQueryFilters>().into_iter().flat_map(|it| it.disabling_ids());
        without.extend(disabling.filter(|id| !with.contains(id)));
        let matching = world.archetypes().iter().filter(|archetype| {
            with.iter().all(|&id| archetype.contains(id)) && !without.iter().any(|&id| archetype.contains(id))
        });
        Ok(matching.flat_map(|archetype| archetype.entities()).map(|entity| entity.id().into()).collect())
    }

    /// The resource of this type, as `entity.get` answers a component, or `null` if there is none.
    fn resource(of: &Type, #[lent] world: &World) -> Result<Option<Fetched>, String> {
        let stored = of.resource()?;
        Ok(holder(world, stored).and_then(|entity| stored.fetch(world, entity)))
    }

    /// Adds a resource, or replaces it.
    fn insert_resource(cx: &mut Context, value: Given, #[lent] world: &mut World) -> protos::Result<()> {
        let stored = type_of(world, &value.0)?.resource().map_err(misuse)?;
        let entity = holder(world, stored).unwrap_or_else(|| world.spawn_empty().id());
        insert(world, entity, vec![(stored, value.0)]);
        halt_removed_scripts(cx, world)
    }

    /// Removes a resource, and answers whether there was one.
    fn remove_resource(cx: &mut Context, of: &Type, #[lent] world: &mut World) -> protos::Result<bool> {
        let was_there = world.remove_resource_by_id(of.resource().map_err(misuse)?.column.id());
        halt_removed_scripts(cx, world).map(|()| was_there)
    }

    /// Writes a message, for the systems that read its type.
    fn write(message: Given, #[lent] world: &mut World) -> protos::Result<()> {
        let functions: ReflectMessage = type_data(world, &message.0, "a message", "add_script_message")?;
        let registry = world.resource::<AppTypeRegistry>().clone();
        functions.write_message(world, &*message.0.value, &registry.read());
        Ok(())
    }

    /// Triggers an event. Its observers in Rust run at once.
    fn trigger(cx: &mut Context, event: Given, #[lent] world: &mut World) -> protos::Result<()> {
        let functions: ReflectEvent = type_data(world, &event.0, "an event", "add_script_event")?;
        let registry = world.resource::<AppTypeRegistry>().clone();
        functions.trigger(world, &*event.0.value, &registry.read());
        halt_removed_scripts(cx, world)
    }
}

fn misuse(reason: String) -> protos::Error {
    protos::Error::new(ErrorKind::Usage, reason)
}

/// A resource is a component of an entity of its own.
fn holder(world: &World, resource: &Stored) -> Option<Entity> {
    world.resource_entities().get(resource.column.id())
}

fn type_of(world: &mut World, value: &Reflected) -> protos::Result<Type> {
    Type::named(world, value.info.type_path()).map_err(misuse)
}

fn type_data<T: TypeData + Clone>(world: &World, value: &Reflected, role: &str, adder: &str) -> protos::Result<T> {
    let found = world.resource::<AppTypeRegistry>().read().get_type_data(value.info.type_id()).cloned();
    found.ok_or_else(|| misuse(format!("`{}` is not {role}, or needs `app.{adder}`", name_of(value.info))))
}

/// Either all can be inserted, or none is.
fn check_components(world: &mut World, given: Vec<Given>) -> protos::Result<Vec<(&'static Stored, Reflected)>> {
    given.into_iter().map(|Given(value)| Ok((type_of(world, &value)?.component().map_err(misuse)?, value))).collect()
}

fn insert(world: &mut World, entity: Entity, components: Vec<(&Stored, Reflected)>) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    for (stored, component) in components {
        // An observer of one may despawn the entity.
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            stored.functions.insert(&mut entity, &*component.value, &registry.read());
        }
    }
}
