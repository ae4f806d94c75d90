//! What the tests of hosts and of providers share.

use std::fmt::Debug;

use protos::{Builder, Engine, ErrorKind, OnError, Result, Stress};

/// Runs `test` on an engine that survives errors: plainly, and then under each kind of collector stress.
pub fn with_each_engine(test: impl Fn(&mut Engine) -> Result<()>) {
    with_each_builder(|builder| test(&mut builder.on_error(OnError::Continue).build()?));
}

pub fn with_each_builder(test: impl Fn(Builder) -> Result<()>) {
    test(Engine::builder()).unwrap();
    for stress in [Stress::Full, Stress::Incremental] {
        println!("under {stress:?} stress");
        test(Engine::builder().collector_stress(stress)).unwrap();
    }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{:?}: {error}", error.kind());
}
