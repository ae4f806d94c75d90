use protos::{Context, Function, protos_module};

struct Log(Vec<&'static str>);

#[protos_module("game:log")]
impl Log {
    fn keep(&mut self, line: &'static str) {
        self.0.push(line);
    }

    fn keep_lent(#[lent] _world: &'static mut u8) {}

    fn compare(cx: &mut Context, block: Function) -> protos::Result<bool> {
        let first: &str = cx.call(&block, ())?;
        Ok(cx.call::<String>(&block, ())? == first)
    }
}

fn main() {}
