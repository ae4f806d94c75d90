//! Seeded runs of spawns, sends, cancels and stops.

use super::{audit, with_each_mode};

#[test]
fn no_message_is_lost_or_repeated() {
    for seed in 0..20 {
        println!("seed {seed}");
        with_each_mode(|builder, reports| {
            let mut random = fastrand::Rng::with_seed(seed);
            audit::play(builder, (0..500).map(|_| [100, 4, 4].map(|end| random.u8(..end))).collect())?;
            let reports = reports.take();
            assert!(reports.iter().all(|report| report.message().contains("`fail()`")), "{reports:?}");
            Ok(())
        });
    }
}
