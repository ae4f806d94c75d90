use protos::{Context, HostType, protos_methods, protos_module};

struct Game;

#[protos_module("world")]
impl Game {}

#[protos_module("game:world")]
impl Game {
    fn consume(self) {}
    fn generic<T>(_value: T) {}
    unsafe fn risky() {}
    fn fill(_values: &mut [u8]) {}
    fn lent_by_value(#[lent] _world: u8) {}
    fn shared_context(_cx: &Context) {}
    fn rest_first(#[protos(rest)] _all: Vec<u8>, _last: u8) {}
    fn default_first(#[protos(default = 1)] _first: u8, _last: u8) {}
    async fn with_session(&self) {}
    async fn with_text(_text: &str) {}
    #[protos(hidden)]
    fn misspelt() {}
}

#[protos_module("game:twins")]
impl Game {
    fn max_hp() {}
    #[protos(name = "maxHp")]
    fn most() {}
}

#[derive(HostType)]
struct Generic<T>(T);

#[derive(HostType)]
#[protos(value)]
struct Id(#[protos(get, set)] u32);

#[derive(HostType)]
struct WriteOnly(#[protos(set)] u32);

#[derive(HostType)]
#[protos(wrapper)]
struct Opaque(String);

#[derive(HostType)]
struct Body;

#[protos_methods]
impl Body {
    #[protos(operator = "**")]
    fn power(&self, _exponent: u8) {}
    #[protos(each)]
    fn parts(&self) -> Result<Vec<u8>, String> {
        Ok(Vec::new())
    }
}

fn main() {}
