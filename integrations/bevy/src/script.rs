//! The script component, and the roster of which entities' scripts are running.
//!
//! A component's hooks can fire anywhere, even inside a script. So they only note the change here, and the runtime
//! acts on it once the engine is free.

use bevy_asset::Handle;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::Reflect;
use protos::{Context, Object};

use crate::asset::ScriptAsset;

/// Runs a script for this entity, from when its asset has loaded until this is removed or replaced.
#[derive(Component, Reflect, Clone, Debug)]
#[component(immutable, on_insert = note_insertion, on_discard = note_removal)]
#[reflect(Component, Clone, Debug)]
pub struct Script(pub Handle<ScriptAsset>);

#[derive(Resource, Default)]
pub(crate) struct Roster {
    /// Those whose script may have to start, pause or go on.
    pub changed: Vec<Entity>,
    pub running: EntityHashMap<Instance>,
    /// Those whose `stop` has yet to run.
    pub removed: Vec<Instance>,
    /// How many of those have been halted.
    pub halted: usize,
}

/// One entity's script.
pub(crate) struct Instance {
    pub entity: Entity,
    /// Its `this`.
    pub object: Object,
    pub tasks: Object,
    /// Its script's index among the runtime's crews, that crew's `crew.protos`, and its own seat there.
    pub crew: usize,
    pub driver: Object,
    pub seat: usize,
    pub has_failed: bool,
}

fn note_insertion(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut roster) = world.get_resource_mut::<Roster>() {
        roster.changed.push(entity);
    }
}

fn note_removal(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut roster) = world.get_resource_mut::<Roster>()
        && let Some(instance) = roster.running.remove(&entity)
    {
        roster.removed.push(instance);
    }
}

pub(crate) fn note_disabling(event: On<Add<Disabled>>, mut roster: ResMut<Roster>) {
    roster.changed.push(event.entity);
}

pub(crate) fn note_enabling(event: On<Remove<Disabled>>, mut roster: ResMut<Roster>) {
    roster.changed.push(event.entity);
}

/// For a provider's function that may have despawned an entity or removed its [`Script`]. Without this, that script's
/// `update` or tasks may still have their turn in the same frame.
pub fn halt_removed_scripts(cx: &mut Context, world: &mut World) -> protos::Result<()> {
    world.flush();
    let roster = world.resource_mut::<Roster>().into_inner();
    let fresh = &roster.removed[std::mem::replace(&mut roster.halted, roster.removed.len())..];
    fresh.iter().try_for_each(|instance| cx.send(&instance.driver, "halt", (instance.seat, &instance.tasks)))
}
