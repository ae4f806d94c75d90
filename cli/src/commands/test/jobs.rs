//! Parallel work whose results are reported as if it had been done in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// As much as a main thread has, so that a script's callbacks nest as deeply as they do under `protos FILE`.
const STACK_BYTES: usize = 8 << 20;
const MOST_THREADS: usize = 256;

/// Does `work` on up to `jobs` items at once. Each result goes to `report` as soon as those before it have.
pub fn in_order<'a, T: Sync, R: Send, E>(
    items: &'a [T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(&'a T, R) -> Result<(), E>,
) -> Result<(), E> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..jobs.min(items.len()).min(MOST_THREADS) {
            let sender = sender.clone();
            let mut indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let job = move || indexes.try_for_each(|index| sender.send((index, work(items.get(index)?))).ok());
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job).expect("a thread starts");
        }
        drop(sender);
        let (mut early, mut due) = (HashMap::new(), 0);
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(&items[due], result)?;
                due += 1;
            }
        }
        Ok(())
    })
}
