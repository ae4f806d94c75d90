//! The natives of the crossings, and the entities, each in the quickest form that mlua's safe API has.

use anyhow::Result;
use bench_harness::{Entities, Item};
use mlua::{
    BorrowedStr, Function, Lua, LuaSerdeExt, UserData, UserDataFields, UserDataMethods, UserDataRegistry, Value,
};

struct Body {
    x: i64,
    speed: i64,
}

impl UserData for Body {
    fn register(registry: &mut UserDataRegistry<Self>) {
        registry.add_field_method_get("x", |_, body| Ok(body.x));
        registry.add_field_method_set("x", |_, body, x| {
            body.x = x;
            Ok(())
        });
        registry.add_method_mut("advance", |_, body, step: i64| {
            body.x += step;
            Ok(())
        });
        registry.add_method("speed", |_, body, ()| Ok(body.speed));
        #[cfg(feature = "luau")]
        registry.enable_namecall();
    }
}

pub fn register(lua: &Lua) -> mlua::Result<()> {
    let restock = |lua: &Lua, item: Value| lua.to_value(&lua.from_value::<Item>(item)?.restocked());
    let restock_all = |lua: &Lua, items: Value| {
        lua.to_value(&lua.from_value::<Vec<Item>>(items)?.into_iter().map(Item::restocked).collect::<Vec<_>>())
    };
    let sum_of = |_: &Lua, (term, count): (Function, i64)| -> mlua::Result<i64> {
        (1..=count).map(|n| term.call::<i64>(n)).sum()
    };
    let natives = [
        ("body", lua.create_function(|_, ()| Ok(Body { x: 1, speed: 3 }))?),
        ("text", lua.create_function(|_, size| Ok("a".repeat(size)))?),
        ("echo_text", lua.create_function(|lua, text: BorrowedStr| lua.create_string(&*text))?),
        ("floats", lua.create_function(|_, size| Ok(vec![0.5; size]))?),
        ("echo_floats", lua.create_function(|_, floats: Vec<f64>| Ok(floats))?),
        ("items", lua.create_function(|lua, size| lua.to_value(&Item::many(size)))?),
        ("restock", lua.create_function(restock)?),
        ("restock_all", lua.create_function(restock_all)?),
        ("sum_of", lua.create_function(sum_of)?),
    ];
    natives.into_iter().try_for_each(|(name, native)| lua.globals().set(name, native))
}

/// LuaJIT has room for only 8,000 of mlua's direct handles.
type Handle = cfg_select! {
    feature = "luajit" => mlua::RegistryKey,
    _ => mlua::Table,
};

pub struct Tables {
    entities: Vec<Handle>,
    update: Function,
    distance: Function,
}

impl Tables {
    pub fn spawn(lua: &Lua, source: &str, count: i64) -> mlua::Result<Tables> {
        lua.load(source).exec()?;
        let function = |name| lua.globals().get::<Function>(name);
        let spawn = function("spawn")?;
        let entities = (0..count).map(|n| spawn.call(n)).collect::<mlua::Result<_>>()?;
        Ok(Tables { entities, update: function("update")?, distance: function("distance")? })
    }
}

impl Entities for Tables {
    fn update_each(&mut self, dt: f64) -> Result<()> {
        Ok(self.entities.iter().try_for_each(|entity| self.update.call((entity, dt)))?)
    }

    fn checksum(&mut self) -> Result<i64> {
        self.entities.iter().map(|entity| Ok(self.distance.call::<i64>(entity)?)).sum()
    }
}
