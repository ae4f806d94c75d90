//! One frame of scripts: edits, hooks and tasks, in order.
//!
//! The world is lent for one call into the engine at a time, so that it can be looked at in between.

use std::collections::HashMap;
use std::mem;
use std::sync::mpsc::Receiver;

use bevy_asset::AssetId;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use protos::{Engine, Error, IntoArgs, Object, Result};

use super::crew::{Crew, Loaded, State};
use super::{ScriptError, ScriptReloaded};
use crate::asset::ScriptAsset;
use crate::entity::ScriptEntity;
use crate::inbox::{Inbox, Letter};
use crate::reflect::Shown;
use crate::script::{Instance, Roster, Script};

pub struct Runtime {
    pub engine: Engine,
    task_errors: Receiver<Error>,
    crews: Vec<Crew>,
    crew_of: HashMap<AssetId<ScriptAsset>, usize>,
    /// Those of this frame.
    errors: Vec<ScriptError>,
}

impl Runtime {
    pub fn new(engine: Engine, task_errors: Receiver<Error>) -> Runtime {
        Runtime { engine, task_errors, crews: Vec::new(), crew_of: HashMap::new(), errors: Vec::new() }
    }

    pub fn run_frame(&mut self, world: &mut World) {
        let dt = world.get_resource::<Time>().map_or(0.0, Time::delta_secs_f64);
        self.stop_removed(world);
        self.reload(world);
        self.start_added(world);
        for letter in mem::take(&mut world.resource_mut::<Inbox>().0) {
            let outcome = self.deliver(world, letter);
            self.note(None, outcome);
        }
        for crew in 0..self.crews.len() {
            self.stop_removed(world);
            let outcome = self.update(world, crew, dt);
            self.note(None, outcome);
        }
        self.stop_removed(world);
        let outcome = self.engine.lend(world, |engine| engine.tick(dt));
        self.note(None, outcome);
        self.stop_removed(world);
        self.report(world);
    }

    fn reload(&mut self, world: &mut World) {
        for report in self.engine.lend(world, Engine::reload_changed) {
            if report.is_applied() {
                log::info!("{report}");
                for crew in &mut self.crews {
                    if matches!(&crew.state, State::Broken(path) if path == report.file()) {
                        crew.state = State::Awaited { is_reported: false };
                    }
                }
                // The fault may have been in any file.
                world.resource_mut::<Roster>().running.values_mut().for_each(|instance| instance.has_failed = false);
                let all = scripted(world, |_| true);
                world.resource_mut::<Roster>().changed.extend(all);
            } else {
                log::error!("{report}");
            }
            world.write_message(ScriptReloaded(report));
        }
    }

    /// An entity that a hook spawns here starts in the next frame, so that a frame always ends.
    fn start_added(&mut self, world: &mut World) {
        for &entity in &world.resource::<Roster>().changed {
            if let Some(Script(asset)) = world.get(entity) {
                self.crew_of.entry(asset.id()).or_insert_with(|| {
                    self.crews.push(Crew::new(asset.clone()));
                    self.crews.len() - 1
                });
            }
        }
        let mut changed = mem::take(&mut world.resource_mut::<Roster>().changed);
        for crew in 0..self.crews.len() {
            let outcome = self.crews[crew].try_load(&mut self.engine, world);
            if self.note(None, outcome) == Some(true) {
                changed.extend(scripted(world, |script| script.0 == self.crews[crew].asset));
            }
        }
        let mut seen = EntityHashSet::default();
        for entity in changed.into_iter().filter(|&entity| seen.insert(entity)) {
            // A script's `stop` comes before the `start` of the one that replaces it.
            self.stop_removed(world);
            let outcome = self.start(world, entity).and_then(|()| self.seat(world, entity));
            self.note(Some(entity), outcome);
        }
    }

    /// Does nothing unless the entity has a script that is loaded and not running.
    fn start(&mut self, world: &mut World, entity: Entity) -> Result<()> {
        let crew = world.get::<Script>(entity).and_then(|script| self.crew_of.get(&script.0.id()).copied());
        let is_due = !world.resource::<Roster>().running.contains_key(&entity) && !is_disabled(world, entity);
        let Some((crew, Loaded { module, driver })) =
            crew.filter(|_| is_due).and_then(|crew| Some((crew, self.crews[crew].loaded()?.clone())))
        else {
            return Ok(());
        };
        let (object, tasks): (Object, Object) =
            self.engine.send(&driver, "make", (&module, ScriptEntity::from(entity)))?;
        let seat = self.crews[crew].take_seat(entity);
        let instance = Instance { entity, object: object.clone(), tasks, crew, driver, seat, has_failed: false };
        world.resource_mut::<Roster>().running.insert(entity, instance);
        let outcome = self.call_hook(world, &object, "start", ());
        // One that is half made is dropped, and the next edit starts another.
        if outcome.is_err()
            && let Some(instance) = world.resource_mut::<Roster>().running.remove(&entity)
        {
            self.dismiss(&instance)?;
        }
        outcome
    }

    /// Has the entity's script updated or not, as it should be now.
    fn seat(&mut self, world: &World, entity: Entity) -> Result<()> {
        let Some(instance) = world.resource::<Roster>().running.get(&entity) else { return Ok(()) };
        self.engine.send(&instance.driver, "place", (instance.seat, active(world, entity).map(|it| &it.object)))
    }

    fn dismiss(&mut self, instance: &Instance) -> Result<()> {
        self.crews[instance.crew].free_seat(instance.seat);
        self.engine.send(&instance.driver, "halt", (instance.seat, &instance.tasks))
    }

    fn stop_removed(&mut self, world: &mut World) {
        while !world.resource::<Roster>().removed.is_empty() {
            let mut roster = world.resource_mut::<Roster>();
            roster.halted = 0;
            for instance in mem::take(&mut roster.removed) {
                let outcome =
                    self.dismiss(&instance).and_then(|()| self.call_hook(world, &instance.object, "stop", ()));
                self.note(Some(instance.entity), outcome);
            }
        }
    }

    fn deliver(&mut self, world: &mut World, Letter { subject, target, content }: Letter) -> Result<()> {
        let hook = format!("on{subject}");
        let mut readers = Vec::from_iter(target);
        for crew in self.crews.iter().filter(|_| target.is_none()) {
            if crew.loaded().is_some_and(|loaded| self.engine.has(&loaded.module, &hook).unwrap_or(false)) {
                readers.extend(crew.seats().iter().flatten());
            }
        }
        if readers.is_empty() {
            return Ok(());
        }
        let content = self.engine.new_value(Shown(&*content))?;
        for entity in readers {
            if let Some(object) = active(world, entity).map(|instance| instance.object.clone())
                && let Err(error) = self.call_hook(world, &object, &hook, (&content,))
            {
                self.suspend(world, entity, error)?;
            }
        }
        Ok(())
    }

    fn update(&mut self, world: &mut World, crew: usize, dt: f64) -> Result<()> {
        let Some(Loaded { module, driver }) = self.crews[crew].loaded().cloned() else { return Ok(()) };
        let mut first = 0;
        while first < self.crews[crew].seats().len()
            && self.engine.has(&module, "update")?
            && let Err(error) = self.engine.lend(world, |engine| engine.send::<()>(&driver, "updateFrom", (first, dt)))
        {
            let seat: usize = self.engine.get(&driver, "turn")?;
            // A limit may be passed, or the engine have stopped, with nobody's `update` running.
            let Some(entity) = self.crews[crew].seats()[seat].filter(|_| seat >= first) else { return Err(error) };
            self.suspend(world, entity, error)?;
            first = seat + 1;
        }
        Ok(())
    }

    fn call_hook(&mut self, world: &mut World, object: &Object, hook: &str, args: impl IntoArgs) -> Result<()> {
        if !self.engine.has(object, hook)? {
            return Ok(());
        }
        self.engine.lend(world, |engine| engine.send(object, hook, args))
    }

    /// A hook that has failed would fail in every frame, so the entity's hooks rest until the next edit.
    fn suspend(&mut self, world: &mut World, entity: Entity, error: Error) -> Result<()> {
        self.errors.push(ScriptError { entity: Some(entity), error });
        if let Some(instance) = world.resource_mut::<Roster>().running.get_mut(&entity) {
            instance.has_failed = true;
        }
        self.seat(world, entity)
    }

    fn note<T>(&mut self, entity: Option<Entity>, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.errors.push(ScriptError { entity, error })).ok()
    }

    fn report(&mut self, world: &mut World) {
        self.errors.extend(self.task_errors.try_iter().map(|error| ScriptError { entity: None, error }));
        // A crowd that runs one script fails together, and once in the log is enough.
        for alike in self.errors.chunk_by(|a, b| a.error.message() == b.error.message()) {
            match (&alike[0], alike.len() - 1) {
                (ScriptError { entity: Some(entity), error }, 0) => log::error!("in entity {entity}: {error}"),
                (ScriptError { error, .. }, 0) => log::error!("{error}"),
                (ScriptError { error, .. }, more) => log::error!("{error}\n(and {more} more like it)"),
            }
        }
        if !self.errors.is_empty() {
            world.write_message_batch(self.errors.drain(..));
        }
    }
}

fn scripted(world: &mut World, is_wanted: impl Fn(&Script) -> bool) -> Vec<Entity> {
    let mut query = world.query::<(Entity, &Script)>();
    query.iter(world).filter(|(_, script)| is_wanted(script)).map(|(entity, _)| entity).collect()
}

fn is_disabled(world: &World, entity: Entity) -> bool {
    world.get::<Disabled>(entity).is_some()
}

/// The entity's script, if its hooks are to run.
fn active(world: &World, entity: Entity) -> Option<&Instance> {
    let instance = world.resource::<Roster>().running.get(&entity)?;
    Some(instance).filter(|_| !instance.has_failed && !is_disabled(world, entity))
}
