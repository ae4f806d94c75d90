//! What scripts can do with an entity.

use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use protos::{Context, Object, protos_methods};

use super::{check_components, insert, misuse};
use crate::entity::ScriptEntity;
use crate::reflect::{Fetched, Given, Type};
use crate::script::{Roster, halt_removed_scripts};

#[protos_methods]
impl ScriptEntity {
    /// Whether it has not been despawned.
    fn is_alive(self, #[lent] world: &World) -> bool {
        world.get_entity(Entity::from(self)).is_ok()
    }

    /// Whether it has a component of this type.
    fn has(self, of: &Type, #[lent] world: &World) -> Result<bool, String> {
        Ok(of.component()?.column.has(world, self.into()))
    }

    /// Its component of this type, or `null`. A struct is a live view, and anything else is a copy.
    #[inline(always)]
    fn get(self, of: &Type, #[lent] world: &World) -> Result<Option<Fetched>, String> {
        Ok(of.component()?.fetch(world, self.into()))
    }

    /// A copy of its component of this type, as plain data, or `null`.
    fn copy(self, of: &Type, #[lent] world: &World) -> Result<Option<Fetched>, String> {
        Ok(of.component()?.copy(world, self.into()))
    }

    /// Adds these components, or replaces them, and answers the entity.
    fn insert(
        self,
        cx: &mut Context,
        #[protos(rest)] components: Vec<Given>,
        #[lent] world: &mut World,
    ) -> protos::Result<ScriptEntity> {
        let (entity, components) = (Entity::from(self), check_components(world, components)?);
        world.get_entity(entity).map_err(|_| misuse(format!("the entity {entity} has been despawned")))?;
        insert(world, entity, components);
        halt_removed_scripts(cx, world).map(|()| self)
    }

    /// Removes its component of this type, and answers whether it had one.
    fn remove(self, cx: &mut Context, of: &Type, #[lent] world: &mut World) -> protos::Result<bool> {
        let stored = of.component().map_err(misuse)?;
        let had_one = stored.column.has(world, self.into());
        if had_one {
            stored.functions.remove(&mut world.entity_mut(Entity::from(self)));
        }
        halt_removed_scripts(cx, world).map(|()| had_one)
    }

    /// Despawns it and its children at once, and answers whether it was alive.
    fn despawn(self, cx: &mut Context, #[lent] world: &mut World) -> protos::Result<bool> {
        if world.get::<IsResource>(self.into()).is_some() {
            return Err(misuse("this entity holds a resource: use `removeResource`".into()));
        }
        let was_alive = world.try_despawn(self.into()).is_ok();
        halt_removed_scripts(cx, world).map(|()| was_alive)
    }

    /// The `this` of its script, or `null` if none is running.
    fn script(self, #[lent] world: &World) -> Option<Object> {
        world.resource::<Roster>().running.get(&Entity::from(self)).map(|instance| instance.object.clone())
    }
}
