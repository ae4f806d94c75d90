//! An `async fn`, as a script's Future.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use super::call::{IntoReply, answer};
use super::context::Caller;
use super::failure::{Failure, Operation, contain, guard};
use crate::heap::Value;
use crate::tasks::{self, Completion, lock};
use crate::vm::Vm;

/// Makes the script's value of a result, once the engine is at hand again.
pub(super) type Finish = Box<dyn FnOnce(&mut dyn Caller) -> Result<Value, Failure> + Send>;

/// Neither polling it nor its `Finish` ever unwinds.
pub(super) type Work = Pin<Box<dyn Future<Output = Finish> + Send>>;

pub(super) fn work<R: IntoReply<Value: Send + 'static>>(
    name: &'static str,
    future: impl Future<Output = R> + Send + 'static,
) -> Work {
    Box::pin(async move {
        let mut future = std::pin::pin!(async move { future.await.then(Ok) });
        let outcome = std::future::poll_fn(|waker| {
            guard(|| Ok(future.as_mut().poll(waker))).unwrap_or_else(|panic| Poll::Ready(Err(panic)))
        });
        let outcome = outcome.await;
        Box::new(move |caller: &mut dyn Caller| guard(|| answer(caller, name, outcome?))) as Finish
    })
}

/// The executor drops a cancelled task only when it next runs, so the work is kept where the canceller can reach it.
struct Shared(Mutex<Option<Work>>);

impl Shared {
    fn abandon(&self) {
        let work = lock(&self.0).take();
        contain(|| drop(work));
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.abandon();
    }
}

pub(super) fn spawn(vm: &mut Vm, name: &'static str, work: Work) -> Value {
    let shared = Arc::new(Shared(Mutex::new(Some(work))));
    let polled = shared.clone();
    let completion = async move {
        let poll = |waker: &mut std::task::Context<'_>| match &mut *lock(&polled.0) {
            Some(work) => work.as_mut().poll(waker),
            None => Poll::Pending,
        };
        let finish = std::future::poll_fn(poll).await;
        Box::new(move |vm: &mut Vm| finish(vm).or_else(|failure| Operation::Execute.conclude(vm, name, failure, None)))
            as Completion
    };
    let cancel = move || {
        shared.abandon();
        true
    };
    tasks::spawn_native(vm, completion, cancel).value()
}
