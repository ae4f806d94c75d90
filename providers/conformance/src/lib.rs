//! One provider that uses every feature of the macros, for the tests to link in and to load.

#![forbid(unsafe_code)]

use std::time::Duration;

use protos::{Context, Function, HostType, Object, Serde, Value, Vec3, protos_methods, protos_module};

/// Something that moves.
#[derive(HostType, Default)]
pub struct Body {
    /// Where it is.
    #[protos(get, set)]
    pub x: f64,
    /// How fast.
    pub speed: f64,
    /// Who is told.
    #[protos(get, set)]
    pub on_hit: Option<Function>,
}

#[protos_methods]
impl Body {
    const LIMIT: f64 = 9.0;

    fn new(x: f64, #[protos(default = Self::LIMIT)] speed: f64) -> Body {
        Body { x, speed, on_hit: None }
    }

    fn speed(&self) -> f64 {
        self.speed
    }

    fn absorb(&mut self, other: Option<&mut Body>) {
        self.x += other.map_or(0.0, |other| std::mem::take(&mut other.x));
    }

    #[protos(operator = "+")]
    fn plus(&self, other: &Body) -> Body {
        Body::new(self.x + other.x, self.speed)
    }

    #[protos(each)]
    fn parts(&self) -> impl Iterator<Item = f64> {
        [self.x, self.speed].into_iter()
    }
}

/// An entity.
#[derive(HostType, Clone, Copy, Debug, PartialEq)]
#[protos(value)]
pub struct Id(#[protos(get, name = "index")] pub u32, pub u16);

#[derive(HostType, Clone, Copy)]
enum Team {
    Red,
    Blue,
}

#[derive(HostType, Clone, PartialEq)]
#[protos(eq)]
enum Shape {
    Empty,
    Circle(#[protos(get, name = "radius")] f64),
    Square {
        #[protos(get)]
        side: f64,
    },
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Item {
    name: String,
    count: u32,
    tags: Vec<String>,
}

/// The lent type.
pub struct World(pub u32);

/// The provider.
#[derive(Default)]
pub struct Game {
    handlers: Vec<Function>,
}

/// The world.
#[protos_module("game:world", types(Body, Id, Team, Shape))]
impl Game {
    const MAX_ENEMIES: i64 = 64;

    fn spawn_enemy(#[lent] world: &mut World, hp: u32) -> Id {
        world.0 += hp;
        Id(world.0, 7)
    }

    fn id(index: u32) -> Id {
        Id(index, 1)
    }

    fn on_hit(&mut self, handler: Function) {
        self.handlers.push(handler)
    }

    fn hit(&self, cx: &mut Context, damage: i64) -> protos::Result<()> {
        self.handlers.iter().try_for_each(|handler| cx.call(handler, (damage,)))
    }

    fn with_body(cx: &mut Context, block: &Function) -> protos::Result<f64> {
        let mut body = Body::default();
        cx.call::<Value>(block, (&mut body,))?;
        Ok(body.x)
    }

    fn bump(cx: &mut Context, object: Object, name: &str) -> protos::Result<()> {
        let old: i64 = cx.get(&object, name)?;
        cx.set(&object, name, old + 1)
    }

    fn consume(body: Body, factor: f64) -> f64 {
        body.x * factor
    }

    fn sum(first: i64, #[protos(rest)] others: Vec<i64>) -> i64 {
        first + others.iter().sum::<i64>()
    }

    fn restock(item: Serde<Item>) -> Serde<Item> {
        Serde(Item { count: item.count + 1, ..item.0 })
    }

    fn up() -> Vec3 {
        Vec3::Y
    }

    async fn load_level(name: String) -> std::io::Result<String> {
        smol::Timer::after(Duration::from_millis(1)).await;
        Ok(name + "!")
    }

    #[protos(blocking)]
    fn slow(n: u64) -> u64 {
        n + 1
    }
}

protos::export_providers!();
