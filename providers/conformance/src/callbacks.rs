//! Functions that call scripts, and those that use what the host lends.

use protos::{Context, Function, Object, Ref, Result, Value, protos_module};

use crate::example::World;
use crate::types::Body;
use crate::{Kit, crash};

#[protos_module("kit:all")]
impl Kit {
    fn apply(cx: &mut Context, block: Function, #[protos(rest)] arguments: Vec<Value>) -> Result<Value> {
        cx.call(block, arguments)
    }

    fn ask(cx: &mut Context, receiver: Value, selector: &str) -> Result<String> {
        cx.send(receiver, selector, (1, "two"))
    }

    fn increment(cx: &mut Context, object: Object, name: &str) -> Result<()> {
        let old: i64 = cx.get(&object, name)?;
        cx.set(&object, name, old + 1)
    }

    /// Answers how many of the calls failed.
    fn swallow(cx: &mut Context, times: usize, block: Function) -> usize {
        (0..times).filter(|_| cx.call::<()>(&block, ()).is_err()).count()
    }

    fn wrap(cx: &mut Context, block: Function) -> Result<(), String> {
        cx.call(block, ()).map_err(|error| format!("wrapped: {}", error.message()))
    }

    /// Returns the first block's error after it has run the second.
    fn finally(cx: &mut Context, first: Function, second: Function) -> Result<()> {
        let outcome = cx.call(first, ());
        _ = cx.call::<()>(second, ());
        outcome
    }

    /// Keeps this call's error, and returns that of the call before.
    fn postpone(&mut self, cx: &mut Context, block: Function) -> Result<()> {
        std::mem::replace(&mut self.kept_error, cx.call::<()>(block, ()).err()).map_or(Ok(()), Err)
    }

    fn crash_after(cx: &mut Context, body: &mut Body, block: Function) {
        _ = cx.call::<()>(block, (body,));
        crash("late")
    }

    /// Uses what it borrowed from inside its arguments after a script has had the chance to drop that.
    fn outlast(cx: &mut Context, texts: Vec<&str>, bodies: Vec<Ref<'_, Body>>, block: Function) -> Result<String> {
        cx.call::<()>(block, ())?;
        Ok(format!("{} {}", texts.concat(), bodies.iter().map(|body| body.x).sum::<f64>()))
    }

    fn while_reading(&self, cx: &mut Context, block: Function) -> Result<Value> {
        cx.call(block, ())
    }

    fn keep(&mut self, block: Function) {
        self.kept = Some(block);
    }

    fn call_kept(&self, cx: &mut Context) -> Result<Option<Value>> {
        self.kept.as_ref().map(|kept| cx.call(kept, ())).transpose()
    }

    fn with_body(cx: &mut Context, block: &Function) -> Result<f64> {
        let mut body = Body::default();
        cx.call::<()>(block, (&mut body,))?;
        Ok(body.x)
    }

    fn enemies(#[lent] world: &World) -> Vec<u32> {
        world.enemies.clone()
    }

    fn holding_world(cx: &mut Context, #[lent] world: &mut World, is_shared: bool, block: Function) -> Result<Value> {
        if is_shared { cx.lend(world, |cx| cx.call(block, ())) } else { cx.call(block, ()) }
    }
}
