//! What people are told when a script fails, through the public interface.

mod hints;
mod reports;

use protos::{Engine, Error};

#[track_caller]
fn failure(text: &str) -> Error {
    Engine::new().eval(text).map(drop).expect_err(text)
}
