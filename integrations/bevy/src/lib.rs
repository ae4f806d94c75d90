//! Protos scripts for Bevy.
//!
//! Add [`ProtosPlugin`], and give an entity a [`Script`]. The script's `start`, `update` and `stop` then run for that
//! entity, and reach every reflected component, resource and message through the module `bevy:world`. Saving the file
//! changes its code and keeps its state.
//!
//! ```no_run
//! use bevy_app::{App, ScheduleRunnerPlugin, Startup, TaskPoolPlugin};
//! use bevy_asset::{AssetPlugin, AssetServer};
//! use bevy_ecs::prelude::*;
//! use protos_bevy::{ProtosPlugin, Script};
//!
//! App::new()
//!     .add_plugins((TaskPoolPlugin::default(), ScheduleRunnerPlugin::default(), bevy_time::TimePlugin))
//!     .add_plugins((AssetPlugin::default(), ProtosPlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
//!         commands.spawn(Script(assets.load("enemy.protos")));
//!     })
//!     .run();
//! ```

// Each imports only those before it.
mod entity;
mod reflect;

mod asset;
mod script;

mod api;
mod inbox;
mod runtime;

mod plugin;

pub use asset::ScriptAsset;
pub use entity::ScriptEntity;
pub use plugin::{ProtosPlugin, ScriptApp, ScriptSystems};
pub use protos;
pub use protos_tools::Api;
pub use runtime::{ScriptError, ScriptReloaded, ScriptWorld};
pub use script::{Script, halt_removed_scripts};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
