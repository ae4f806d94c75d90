//! A small game's provider, with every item as private as a host would leave it.

use protos::{Context, Function, HostType, protos_methods, protos_module};

#[derive(HostType)]
struct Body {
    #[protos(get, set)]
    x: f64,
    speed: f64,
}

#[protos_methods]
impl Body {
    fn speed(&self) -> f64 {
        self.speed
    }
}

#[derive(Default)]
struct Game {
    handlers: Vec<Function>,
}

#[protos_module("game:world")]
impl Game {
    const MAX_ENEMIES: i64 = 64; // World.MAX_ENEMIES
    fn spawn_enemy(#[lent] world: &mut World, hp: u32) -> u64 {
        world.enemies.push(hp);
        world.enemies.len() as u64
    }
    fn on_hit(&mut self, handler: Function) {
        self.handlers.push(handler)
    }
    fn hit(&self, cx: &mut Context, damage: i64) -> protos::Result<()> {
        self.handlers.iter().try_for_each(|handler| cx.call(handler, (damage,)))
    }
    async fn load_level(name: String) -> std::io::Result<String> {
        smol::fs::read_to_string(name).await
    }
}

/// What the host lends.
#[derive(Default)]
pub struct World {
    /// The hit points of each.
    pub enemies: Vec<u32>,
}

/// Links the provider in.
pub fn register(engine: &mut protos::Engine) -> protos::Result<()> {
    engine.register_provider::<Game>()
}

/// How many handlers the session has, if it is open.
pub fn handler_count(engine: &mut protos::Engine) -> Option<usize> {
    engine.session::<Game>().map(|game| game.handlers.len())
}

/// Lends a `Body` to `step`, and answers where that leaves it.
pub fn lend_body(engine: &mut protos::Engine, step: &Function) -> protos::Result<f64> {
    let mut body = Body { x: 1.0, speed: 2.0 };
    engine.call::<()>(step, (&mut body,))?;
    Ok(body.x)
}

/// A second module of the same provider.
#[protos_module("game:bodies")]
impl Game {
    fn body(x: f64, speed: f64) -> Body {
        Body { x, speed }
    }
}
