//! A *crew* is one script, and the seats of the entities that run it.

use bevy_asset::{AssetServer, Assets, Handle, LoadState};
use bevy_ecs::prelude::*;
use protos::{Engine, Error, ErrorKind, Object, Result};

use super::sources::Sources;
use crate::asset::ScriptAsset;

pub struct Crew {
    /// The engine never forgets a module, so this keeps its asset loaded, and watched.
    pub asset: Handle<ScriptAsset>,
    pub state: State,
    seats: Vec<Option<Entity>>,
    free: Vec<usize>,
}

pub enum State {
    /// Its asset, or one that it imports, has not arrived.
    Awaited {
        is_reported: bool,
    },
    /// Its top level has failed. The engine tries it again at each edit, and reports it by this path.
    Broken(String),
    Ready(Loaded),
}

#[derive(Clone)]
pub struct Loaded {
    pub module: Object,
    /// This crew's own instance of `crew.protos`.
    pub driver: Object,
}

impl Crew {
    pub fn new(asset: Handle<ScriptAsset>) -> Crew {
        Crew { asset, state: State::Awaited { is_reported: false }, seats: Vec::new(), free: Vec::new() }
    }

    pub fn loaded(&self) -> Option<&Loaded> {
        if let State::Ready(loaded) = &self.state { Some(loaded) } else { None }
    }

    /// Runs the script's top level if it was awaited and has arrived, and answers whether it has.
    pub fn try_load(&mut self, engine: &mut Engine, world: &mut World) -> Result<bool> {
        let State::Awaited { is_reported } = &mut self.state else { return Ok(false) };
        let (assets, server) = (world.resource::<Assets<ScriptAsset>>(), world.resource::<AssetServer>());
        let Some(script) = assets.get(&self.asset) else {
            return match server.load_state(&self.asset) {
                LoadState::Failed(cause) if !std::mem::replace(is_reported, true) => {
                    Err(Error::new(ErrorKind::Io, format!("cannot load a script: {cause}")))
                }
                _ => Ok(false),
            };
        };
        if !world.resource::<Sources>().texts.publish(script, assets, server) {
            return Ok(false);
        }
        let path = script.path.clone();
        self.state = State::Broken(path.clone());
        let module = engine.lend(world, |engine| engine.load(&path))?;
        let driver = engine.eval_named("bevy:crew", concat!(include_str!("crew.protos"), "context"))?;
        self.state = State::Ready(Loaded { module, driver });
        Ok(true)
    }

    pub fn take_seat(&mut self, entity: Entity) -> usize {
        let seat = self.free.pop().unwrap_or(self.seats.len());
        self.seats.resize(self.seats.len().max(seat + 1), None);
        self.seats[seat] = Some(entity);
        seat
    }

    pub fn free_seat(&mut self, seat: usize) {
        self.seats[seat] = None;
        self.free.push(seat);
    }

    pub fn seats(&self) -> &[Option<Entity>] {
        &self.seats
    }
}
