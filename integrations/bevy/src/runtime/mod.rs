//! The engine, as the world keeps it. It is taken out while it runs, so that the whole world can be lent to it.

mod crew;
mod frame;
mod sources;

use std::sync::{Mutex, PoisonError, mpsc};

use bevy_ecs::prelude::*;
use protos::{Builder, Engine, Error, ErrorKind, FromScript, IntoArgs, Object, Report, Result};
use protos_tools::Api;

use self::frame::Runtime;
use self::sources::Sources;
pub use self::sources::publish_edits;
use crate::api::Bevy;
use crate::script::Roster;

/// A script has failed to load, or one of its hooks or tasks has failed. It is logged too.
#[derive(Message, Clone, Debug)]
pub struct ScriptError {
    /// The entity whose hook it was.
    pub entity: Option<Entity>,
    /// It displays as a full report.
    pub error: Error,
}

/// An edit has been applied, or refused. It is logged too.
#[derive(Message, Debug)]
pub struct ScriptReloaded(pub Report);

/// The mutex only makes it `Sync`, and is never locked.
#[derive(Resource)]
struct Parked(Mutex<Option<Box<Runtime>>>);

pub fn install(world: &mut World, configure: impl FnOnce(Builder) -> Builder) -> Result<()> {
    let (sources, (sender, task_errors)) = (Sources::default(), mpsc::channel());
    let builder = Engine::builder().on_task_error(move |error| _ = sender.send(error));
    let mut engine = configure(builder).asset_source(sources.texts.clone()).build()?;
    engine.register_provider::<protos_std_math::StdMath>()?;
    engine.register_provider::<Bevy>()?;
    world.insert_resource(sources);
    world.insert_resource(Parked(Mutex::new(Some(Box::new(Runtime::new(engine, task_errors))))));
    Ok(())
}

fn with_runtime<R>(world: &mut World, run: impl FnOnce(&mut Runtime, &mut World) -> R) -> Result<R> {
    fn place(world: &mut World) -> Result<&mut Option<Box<Runtime>>> {
        let parked = world.get_resource_mut::<Parked>().ok_or_else(|| misuse("the app has no `ProtosPlugin`"))?;
        Ok(parked.into_inner().0.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    let mut runtime = place(world)?.take().ok_or_else(|| misuse("the engine is in use: a script has led here"))?;
    let result = run(&mut runtime, world);
    *place(world)? = Some(runtime);
    Ok(result)
}

fn misuse(reason: &str) -> Error {
    Error::new(ErrorKind::Usage, reason)
}

pub fn run_scripts(world: &mut World) -> bevy_ecs::error::Result {
    Ok(with_runtime(world, Runtime::run_frame)?)
}

/// Calls scripts from Rust: in an exclusive system, or in a command.
pub trait ScriptWorld {
    /// Gives `run` the engine, with this world lent to it.
    ///
    /// # Errors
    /// Those of `run`; or if a script is running, as when an event that it triggered has led here.
    fn with_engine<R>(&mut self, run: impl FnOnce(&mut Engine) -> Result<R>) -> Result<R>;

    /// All that scripts can use, for `protos check` and editors. Save it in the assets as [`Api::FILE_NAME`].
    ///
    /// # Errors
    /// As [`ScriptWorld::with_engine`].
    fn script_api(&mut self) -> Result<Api>;

    /// The `this` of the entity's script, once that has started.
    fn script_of(&self, entity: Entity) -> Option<Object>;

    /// Calls a function of the entity's script, as its hooks are called.
    ///
    /// # Errors
    /// As [`ScriptWorld::with_engine`]; or if the entity has no running script.
    fn send_to_script<R>(&mut self, entity: Entity, function: &str, args: impl IntoArgs) -> Result<R>
    where
        R: for<'a> FromScript<'a>;
}

impl ScriptWorld for World {
    fn with_engine<R>(&mut self, run: impl FnOnce(&mut Engine) -> Result<R>) -> Result<R> {
        with_runtime(self, |runtime, world| runtime.engine.lend(world, run))?
    }

    fn script_api(&mut self) -> Result<Api> {
        Ok(self
            .with_engine(|engine| Ok(Api::of(engine)))?
            .with_name("entity", "Entity", "The entity that runs this script.")
            .with_name("tasks", "", "Starts tasks that end with the entity."))
    }

    fn script_of(&self, entity: Entity) -> Option<Object> {
        Some(self.get_resource::<Roster>()?.running.get(&entity)?.object.clone())
    }

    fn send_to_script<R>(&mut self, entity: Entity, function: &str, args: impl IntoArgs) -> Result<R>
    where
        R: for<'a> FromScript<'a>,
    {
        let script = self.script_of(entity).ok_or_else(|| misuse(&format!("entity {entity} has no running script")))?;
        self.with_engine(|engine| engine.send(&script, function, args))
    }
}
