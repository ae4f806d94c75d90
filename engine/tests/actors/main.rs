//! Actors and parallel work, as a host sees them. What scripts see is in `cases/concurrency`.

mod audit;
mod closing;
mod hosting;
mod random;
mod sizes;

use std::sync::{Arc, Mutex};

use protos::{Builder, Engine, Error, Result, Threads};

/// Runs `test` with each way of running Actors.
fn with_each_mode(test: impl Fn(Builder, &Reports) -> Result<()>) {
    for threads in [Threads::Inline, Threads::Pool(1), Threads::Pool(3)] {
        println!("with {threads:?}");
        let reports = Reports::default();
        test(reports.builder().threads(threads), &reports).unwrap();
    }
}

/// What `on_task_error` has been told.
#[derive(Clone, Default)]
struct Reports(Arc<Mutex<Vec<Error>>>);

impl Reports {
    fn builder(&self) -> Builder {
        let reports = self.clone();
        let builder = Engine::builder().on_task_error(move |error| reports.0.lock().unwrap().push(error));
        builder.app_module("app:helper", include_str!("helper.protos"))
    }

    fn take(&self) -> Vec<Error> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    #[track_caller]
    fn assert_one(&self, words: &str) {
        let reports = self.take();
        assert!(matches!(&reports[..], [only] if only.to_string().contains(words)), "{reports:?}");
    }
}
