//! Moves objects between every kind of place while the collector is marking.

use protos::{Engine, Stress};

#[test]
fn nothing_that_is_moved_is_lost() {
    let mut engine = Engine::builder().collector_stress(Stress::Incremental).build().unwrap();
    let misplaced = engine.eval_as::<usize>(include_str!("shuffle.protos"));
    assert_eq!(misplaced.map_err(|error| error.to_string()), Ok(0));
}
