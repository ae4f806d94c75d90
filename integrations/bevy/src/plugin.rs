//! Setting an app up.

use std::any::TypeId;
use std::collections::HashSet;

use bevy_app::{App, Plugin, PreUpdate, Update};
use bevy_asset::{AssetApp, AssetServer, AssetTrackingSystems};
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::{ReflectEvent, ReflectMessage};
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_reflect::{FromReflect, Reflectable};
use bevy_transform::components::Transform;
use protos::Builder;

use crate::asset::{Loader, ScriptAsset};
use crate::inbox::{self, Inbox};
use crate::reflect::Types;
use crate::runtime::{self, ScriptError, ScriptReloaded, ScriptWorld};
use crate::script::{self, Roster, Script};

/// Runs the entities' [`Script`]s. Add it after Bevy's `AssetPlugin`.
pub struct ProtosPlugin {
    schedule: InternedScheduleLabel,
    configure: Box<dyn Fn(Builder) -> Builder + Send + Sync>,
}

/// Where scripts run, for ordering other systems and for run conditions. It has the world to itself.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptSystems;

#[derive(Resource)]
struct Setup {
    schedule: InternedScheduleLabel,
    /// The types of message and event that have been added, each with its role.
    delivered: HashSet<TypeId>,
}

impl Default for ProtosPlugin {
    fn default() -> ProtosPlugin {
        ProtosPlugin { schedule: Update.intern(), configure: Box::new(|builder| builder) }
    }
}

impl ProtosPlugin {
    /// Runs scripts in this schedule, such as `FixedUpdate`, instead of `Update`.
    #[must_use]
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> ProtosPlugin {
        ProtosPlugin { schedule: schedule.intern(), ..self }
    }

    /// Sets the engine's options, such as its limits and threads. Its assets are always Bevy's.
    #[must_use]
    pub fn with_options(self, configure: impl Fn(Builder) -> Builder + Send + Sync + 'static) -> ProtosPlugin {
        ProtosPlugin { configure: Box::new(configure), ..self }
    }
}

impl Plugin for ProtosPlugin {
    fn build(&self, app: &mut App) {
        assert!(app.world().contains_resource::<AssetServer>(), "add `ProtosPlugin` after `AssetPlugin`");
        if let Err(error) = runtime::install(app.world_mut(), &self.configure) {
            panic!("cannot start the scripting engine: {error}");
        }
        app.init_asset::<ScriptAsset>()
            .register_asset_loader(Loader)
            .init_resource::<Roster>()
            .init_resource::<Inbox>()
            .init_resource::<Types>()
            .insert_resource(Setup { schedule: self.schedule, delivered: HashSet::new() })
            .register_type::<(Script, Transform, Name, ChildOf, Children)>()
            .add_message::<ScriptError>()
            .add_message::<ScriptReloaded>()
            .add_observer(script::note_disabling)
            .add_observer(script::note_enabling)
            .add_systems(PreUpdate, runtime::publish_edits.after(AssetTrackingSystems))
            .add_systems(self.schedule, runtime::run_scripts.in_set(ScriptSystems));
    }
}

/// Gives scripts more of an app. Each method panics unless [`ProtosPlugin`] has been added.
///
/// Components and resources need nothing here: it is enough that they are registered for reflection.
pub trait ScriptApp {
    /// Lets scripts write this message. Each one is passed to their `on<Type>` hooks.
    fn add_script_message<M: Message + Reflectable + FromReflect>(&mut self) -> &mut Self;

    /// Lets scripts trigger this event. Each one is passed to their `on<Type>` hooks.
    fn add_script_event<E>(&mut self) -> &mut Self
    where
        E: Event<Trigger<'static>: Default> + Reflectable + FromReflect;

    /// As [`ScriptApp::add_script_event`], but only its target's script is told.
    fn add_script_entity_event<E>(&mut self) -> &mut Self
    where
        E: EntityEvent<Trigger<'static>: Default> + Reflectable + FromReflect;

    /// Lets scripts import a provider, whose functions may take `#[lent] world: &mut World`.
    ///
    /// # Panics
    /// If the engine refuses it, as when its scheme is taken.
    fn add_script_provider<P: Default + Send + 'static>(&mut self) -> &mut Self;
}

impl ScriptApp for App {
    fn add_script_message<M: Message + Reflectable + FromReflect>(&mut self) -> &mut Self {
        let Some(schedule) = first_time::<M, ReflectMessage>(self) else { return self };
        let post = inbox::post_messages::<M>.in_set(ScriptSystems).before(runtime::run_scripts);
        self.add_message::<M>().register_type_data::<M, ReflectMessage>().add_systems(schedule, post)
    }

    fn add_script_event<E>(&mut self) -> &mut Self
    where
        E: Event<Trigger<'static>: Default> + Reflectable + FromReflect,
    {
        let Some(_) = first_time::<E, ReflectEvent>(self) else { return self };
        self.register_type_data::<E, ReflectEvent>().add_observer(inbox::post_event::<E>)
    }

    fn add_script_entity_event<E>(&mut self) -> &mut Self
    where
        E: EntityEvent<Trigger<'static>: Default> + Reflectable + FromReflect,
    {
        let Some(_) = first_time::<E, ReflectEvent>(self) else { return self };
        self.register_type_data::<E, ReflectEvent>().add_observer(inbox::post_entity_event::<E>)
    }

    fn add_script_provider<P: Default + Send + 'static>(&mut self) -> &mut Self {
        if let Err(error) = self.world_mut().with_engine(|engine| engine.register_provider::<P>()) {
            panic!("{error}");
        }
        self
    }
}

/// Registers `T`, and answers where scripts run, unless it has this role already: it would then be delivered twice.
fn first_time<T: Reflectable, Role: 'static>(app: &mut App) -> Option<InternedScheduleLabel> {
    let setup = app.register_type::<T>().world_mut().get_resource_mut::<Setup>();
    let mut setup = setup.expect("add `ProtosPlugin` before its messages and events");
    setup.delivered.insert(TypeId::of::<(T, Role)>()).then_some(setup.schedule)
}
