use protos::{HostType, protos_module};

struct Game;
struct Plain;

#[protos_module("game:world")]
impl Game {
    fn take(_plain: Plain) {}
    fn change(_text: &mut String) {}
    fn give() -> Plain {
        Plain
    }
}

#[derive(HostType)]
#[protos(value)]
struct Wide(u64, u8);

#[derive(HostType)]
#[protos(sendable)]
struct Owner(String);

#[derive(HostType)]
struct Local(std::rc::Rc<u8>);

fn main() {}
