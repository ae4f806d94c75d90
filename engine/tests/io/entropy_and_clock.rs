//! The two capabilities that are not streams.

use std::time::{SystemTime, UNIX_EPOCH};

use protos::{Builder, Engine, Result};

use crate::script::check;

#[test]
fn each_grant_adds_one_slot_to_the_first_entry_alone() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for (builder, slots) in [
        (Engine::builder(), &["process"][..]),
        (Engine::builder().allow_clock(), &["clock", "process"]),
        (Engine::builder().allow_entropy(), &["entropy", "process"]),
        (Engine::builder().allow_network(), &["network", "process"]),
        (Engine::builder().allow_filesystem(&folder), &["filesystem", "process"]),
    ] {
        let mut engine = builder.app_module("app:empty", "").build()?;
        assert_eq!(engine.eval_as::<usize>(r#"import("app:empty").slotNames().size()"#)?, 0);
        assert_eq!(engine.bindings().names(), slots);
        engine.eval("1")?;
        assert!(engine.bindings().names().is_empty());
    }
    Ok(())
}

#[test]
fn entropy_gives_fresh_bytes_until_it_is_closed() {
    check(
        Builder::allow_entropy,
        r#"
        for(size in [0, 1, 65536]) { same(entropy.bytes(size).value().size(), size) }
        draw: () => Encoding.Latin1.decode(entropy.bytes(32).value())
        same(draw() == draw(), false)
        entropy.bytes(0).value().add(1)
        for(size in [-1, 65537, 1 << 70, 1.0, "1", null]) { fails(InvalidIOArgument, entropy.bytes(size)) }
        child: entropy {}
        signals(Error, () => child.bytes(1))
        for(i, 0, 2) { same(entropy.close().value(), entropy) }
        fails(IOLifecycleError, entropy.bytes(1))"#,
    );
}

#[test]
fn the_clock_tells_the_time_of_day() -> Result<()> {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos();
    let before = now();
    let told: u128 = Engine::builder().allow_clock().build()?.eval_as("clock.epochNanoseconds()")?;
    assert!((before..=now()).contains(&told));
    check(
        Builder::allow_clock,
        "
        signals(InvalidIOArgument, () => clock.epochNanoseconds(1))
        child: clock {}
        signals(InvalidIOArgument, () => child.epochNanoseconds())
        same(clock.close(), clock)
        same(clock.epochNanoseconds() > 0, true)",
    );
    Ok(())
}
