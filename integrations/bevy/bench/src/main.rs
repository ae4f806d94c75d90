//! The benchmark of `benches/crowd`, on bevy_mod_scripting and Lua 5.4.
//!
//! Its bindings of glam are left out, so its scripts change only `x`, which spares them making vectors.

#[path = "../../benches/crowd/harness.rs"]
mod harness;

use bevy_app::{App, PluginGroup, Update};
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_mod_scripting::core::event::ScriptErrorMessage;
use bevy_mod_scripting::core::script::ContextPolicy;
use bevy_mod_scripting::prelude::*;
use bevy_time::Time;
use harness::{Baselines, populate, time_moving, transforms};

callback_labels!(OnUpdate => "on_update");

fn call_update(mut callbacks: MessageWriter<ScriptCallbackMessage>, time: Res<Time>) {
    callbacks.write(ScriptCallbackMessage::new_for_all_scripts(OnUpdate, vec![time.delta_secs_f64().into()]));
}

fn refuse_errors(mut errors: MessageReader<ScriptErrorMessage>) {
    if let Some(failure) = errors.read().next() {
        panic!("{failure:?}");
    }
}

fn scripted(file: &str, policy: ContextPolicy) -> (App, ScriptComponent) {
    let text = std::fs::read_to_string(format!("{}/scripts/{file}.lua", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut app = harness::app();
    app.add_plugins(BMSPlugin.set(LuaScriptingPlugin::default().set_context_policy(policy)))
        .add_systems(Update, (call_update, event_handler::<OnUpdate, LuaScriptingPlugin>, refuse_errors).chain());
    let asset = ScriptAsset::new(text).with_language(Language::Lua);
    let script = ScriptComponent(vec![app.world_mut().resource_mut::<Assets<ScriptAsset>>().add(asset)]);
    (app, script)
}

fn main() {
    let baselines = Baselines::measure();

    let (mut app, script) = scripted("query", ContextPolicy::default());
    app.world_mut().spawn(script);
    populate(&mut app, ());
    baselines.show("One script, with a query", time_moving(app, transforms));

    for (name, file, policy) in [
        ("One Lua for all, with `get_component`", "fetched", ContextPolicy::per_script()),
        ("A Lua for each, with a kept reference", "kept", ContextPolicy::default()),
    ] {
        let (mut app, script) = scripted(file, policy);
        populate(&mut app, script);
        baselines.show(name, time_moving(app, transforms));
    }
}
