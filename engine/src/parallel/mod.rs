//! Parallel work: `closure.parallel(...)`, and the jobs that the library's parallel functions use too.

mod job;

pub use self::job::{Goal, Job};
use crate::builtins::arguments;
use crate::heap::Value;
use crate::transfer::{Route, Snapshot};
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

const METHODS: &[Native] = &[Native::any("parallel", parallel)];

pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::Object, METHODS);
}

fn parallel(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let closure = arguments::receiver(vm, args, "a Closure", |this| this.is_closure().then_some(this))?;
    let callee = snapshot(vm, std::iter::once(closure).chain(args.from(0)))?;
    Ok(Job { callee, calls: vec![Snapshot::default()], goal: Goal::Result }.submit(vm)?.value())
}

/// Copies `values` for a job, or signals `NonParallelValue`.
pub fn snapshot(vm: &mut Vm, values: impl IntoIterator<Item = Value>) -> Outcome<Snapshot> {
    Snapshot::of(vm, values, Route::Parallel).map_err(|refusal| refusal.signal(vm))
}
