//! Old code is freed.

use std::time::Duration;

use protos::Engine;

use crate::allocator::growth;
use crate::game::{FILE, Game};

/// Each version has other code, other captures and other names than the last.
fn version(n: usize) -> String {
    let captured = ["a", "b", "a + b"][n % 3];
    format!(
        "Time: import(\"std:time\")\nspeed: {n}\nhelper{n}: () => {n}\nmake: (a, b) => () => {captured} + {n}\n\
         first: make(1, 2)\nlast: null\nE: {{ step: () => {{ last = make(1, 2); Time.nextFrame().value(); helper: {n} }} }}\n\
         run: () => while(true) {{ E.step(); first(); last() }}\nrun.future()\nmake(\"{n}\", () => {n})\n"
    )
}

#[test]
fn memory_stays_flat_over_ten_thousand_reloads() {
    let text = version(0).leak();
    let mut game = Game::start(Engine::builder().jit(true).asset_source([(FILE, &*text)]), text);
    let mut reload = |versions: std::ops::Range<usize>| {
        for n in versions {
            assert!(game.engine.reload(FILE, version(n)).is_applied());
            game.engine.tick(0.016).unwrap();
        }
        (0..2).for_each(|_| assert!(game.engine.collect_for(Duration::MAX)));
    };
    reload(1..300);
    let growth = growth(|| reload(300..10_302));
    assert!(growth.kept < 200_000 && growth.peak < 8_000_000, "{} kept, {} at the peak", growth.kept, growth.peak);
}
