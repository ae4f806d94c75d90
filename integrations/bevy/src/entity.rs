//! Entities as scripts hold them. Their methods are in `api`.

use bevy_ecs::entity::{Entity, EntityGeneration, EntityIndex};
use protos::HostType;

/// An entity, as a provider takes it from a script or answers it. It converts to and from [`Entity`].
#[derive(HostType, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[protos(value, name = "Entity")]
pub struct ScriptEntity {
    /// Its index, which a later entity may reuse.
    #[protos(get)]
    index: u32,
    /// Tells apart the entities that have had its index.
    #[protos(get)]
    generation: u32,
}

impl From<Entity> for ScriptEntity {
    #[inline]
    fn from(entity: Entity) -> ScriptEntity {
        ScriptEntity { index: entity.index_u32(), generation: entity.generation().to_bits() }
    }
}

impl From<ScriptEntity> for Entity {
    #[inline]
    fn from(entity: ScriptEntity) -> Entity {
        let index = EntityIndex::from_raw_u32(entity.index).expect("it was an entity's");
        Entity::from_index_and_generation(index, EntityGeneration::from_bits(entity.generation))
    }
}
