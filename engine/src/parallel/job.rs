//! One job: a domain that makes some calls, one after another, and sends back what they answered.
//!
//! Each call starts from fresh copies, so no script can tell which calls shared a job.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use smol::future::FutureExt;

use crate::domains::{Domain, Process, Promise};
use crate::heap::{Trace, Value};
use crate::tasks::{self, Canceller, Future, Options, Owner, Port, Settled, lock};
use crate::transfer::{Isolated, Refusal, Route, Snapshot};
use crate::vm::{Args, Escape, Native, Outcome, Problem, Script, ScriptFunction, StackTrace, Standard, Vm, describe};

static SCRIPT: Script = Script::new("job.protos", include_str!("job.protos"), &[&[Native::exact("unpack", 1, unpack)]]);
static PERFORM: ScriptFunction = ScriptFunction(&SCRIPT, "perform");

/// What a queued job holds besides its snapshots.
const BOOKKEEPING_BYTES: usize = 1024;

pub struct Job {
    /// The callee, then the arguments that end every call.
    pub callee: Snapshot,
    /// The arguments that begin each call, as additions to `callee`.
    pub calls: Vec<Snapshot>,
    pub goal: Goal,
}

/// What a job's Future resolves with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// The result of its only call.
    Result,
    /// An Array of all the results.
    Values,
    /// The same, and they must be Booleans.
    Verdicts,
    /// The verdicts up to the first `true`.
    FirstMatch,
}

/// Why a job has no results.
enum Failure {
    Error(Snapshot, StackTrace),
    Refused(Refusal),
    /// The Process has too many domains, as these words say.
    Crowded(String),
    Cancelled,
}

impl Job {
    /// Its snapshots have leases of their own.
    pub fn bytes(&self) -> usize {
        BOOKKEEPING_BYTES + size_of_val(&self.calls[..])
    }

    /// Starts the job. Until it ends, it counts against the memory of `vm`.
    pub fn submit(self, vm: &mut Vm) -> Outcome<Future> {
        let (process, control, bytes) = (Process::of(vm), Control::default(), self.bytes());
        let future = Future::pending(vm);
        let (promise, port) = (Promise::new(vm, future), tasks::port(vm));
        let (queued, shared, origin) = (port.activity(), control.clone(), process.clone());
        let recorder = vm.recorder();
        let job = async move {
            let (mut vm, goal) = (origin.new_domain(), self.goal);
            vm.record_into(recorder);
            if !shared.start(tasks::port(&mut vm)) {
                port.post(move |vm| vm.heap.repin(bytes, 0));
                return;
            }
            drop(queued);
            let results = AssertUnwindSafe(self.run(&mut vm, &shared)).catch_unwind().await;
            let _ending = port.activity();
            drop(vm);
            promise.settle(move |vm, future| {
                vm.heap.repin(bytes, 0);
                let results = results.map_err(|_| vm.fail("a panic has ended the parallel work"))?;
                receive(vm, future, results, goal)
            });
        };
        process.spawn_job(job).map_err(|why| vm.fail(format!("cannot start parallel work: {why}")))?;
        vm.heap.repin(0, bytes);
        future.on_cancel(vm, control);
        future.own(vm, Owner::Current);
        Ok(future)
    }

    async fn run(self, vm: &mut Domain, control: &Control) -> Result<Vec<Snapshot>, Failure> {
        vm.check_admitted().map_err(Failure::Crowded)?;
        vm.extension::<Isolated>();
        vm.extension::<Call>().callee = self.callee;
        let mut results = Vec::with_capacity(self.calls.len());
        for call in self.calls {
            if control.is_cancelled() {
                return Err(Failure::Cancelled);
            }
            vm.extension::<Call>().arguments = call;
            let result = perform(vm).await?;
            if matches!(self.goal, Goal::Verdicts | Goal::FirstMatch) && result.as_bool().is_none() {
                return Err(not_a_verdict(vm, result));
            }
            results.push(Snapshot::of(vm, [result], Route::Parallel).map_err(Failure::Refused)?);
            if self.goal == Goal::FirstMatch && result.as_bool() == Some(true) {
                break;
            }
        }
        Ok(results)
    }
}

/// The call that a job is making.
#[derive(Default)]
struct Call {
    callee: Snapshot,
    arguments: Snapshot,
}

impl Trace for Call {}

/// `unpack(block)` answers the callee and an Array of its arguments.
fn unpack(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let home = args.get(0).as_closure().expect("the engine's script passes a block").captures()[0].get();
    let call = std::mem::take(vm.extension::<Call>());
    let paid = vm.charge_bytes(call.callee.bytes() + call.arguments.bytes());
    let restored = paid.and_then(|()| call.callee.restore_with(vm, &call.arguments, home));
    *vm.extension() = call;
    let (callee, mut arguments) = restored?;
    arguments.extend_from_slice(&callee[1..]);
    let arguments = vm.array_of(arguments.into_iter())?;
    vm.array_of([callee[0], arguments].into_iter())
}

/// Runs the current call as a task, until it and its children have ended.
async fn perform(vm: &mut Vm) -> Result<Value, Failure> {
    let function = vm.script_function(&PERFORM).value();
    let task = tasks::spawn(vm, function, None, &[], Options { adopts: false, ..Options::DETACHED });
    task.demand(vm);
    let root = vm.heap.root(task.value());
    let task = move || Future::of(root.value()).expect("a Future was rooted");
    tasks::drive(vm, |_| task().is_settled()).await.map_err(|_| Failure::Cancelled)?;
    // Copying the outcome has a budget of its own, since the call may have used up its last.
    vm.begin_turn();
    match task().outcome() {
        Some(Settled::Resolved(result)) => Ok(result),
        Some(Settled::Failed(error)) => Err(failure(vm, error, task().escape().map(|escape| escape.trace))),
        _ => Err(Failure::Cancelled),
    }
}

fn failure(vm: &mut Vm, error: Value, trace: Option<StackTrace>) -> Failure {
    let copy = Snapshot::of(vm, [error], Route::Parallel);
    copy.map_or_else(Failure::Refused, |copy| Failure::Error(copy, trace.unwrap_or_default()))
}

fn not_a_verdict(vm: &mut Vm, answer: Value) -> Failure {
    let message = format!("a parallel predicate must answer `true` or `false`, not {}", describe(answer));
    let error = vm.new_error(vm.realm.object(Standard::InvalidPredicateResult).value(), Problem::text(message));
    failure(vm, error, None)
}

/// The outcome, in the domain that submitted the job.
fn receive(vm: &mut Vm, future: Future, results: Result<Vec<Snapshot>, Failure>, goal: Goal) -> Outcome<Settled> {
    let (error, trace) = match results {
        Ok(results) if goal == Goal::Result => return Ok(Settled::Resolved(results[0].restore(vm)?[0])),
        Ok(results) => {
            let values = results.iter().map(|result| Ok(result.restore(vm)?[0])).collect::<Outcome<Vec<Value>>>()?;
            return vm.array_of(values.into_iter()).map(Settled::Resolved);
        }
        Err(Failure::Cancelled) => return Ok(Settled::Cancelled),
        Err(Failure::Error(error, trace)) => (error.restore(vm)?[0], trace),
        Err(Failure::Refused(refusal)) => (refusal.error(vm)?, StackTrace::default()),
        Err(Failure::Crowded(why)) => {
            let problem = Problem::text(format!("cannot start parallel work: {why}"));
            (vm.new_error(vm.realm.object(Standard::Error).value(), problem), StackTrace::default())
        }
    };
    // A batch's failure is reported by the task that reads it, if that gets so far.
    if goal == Goal::Result {
        tasks::report_unless_asked(vm, future, Escape { cause: Ok(error), trace, module: None });
    }
    Ok(Settled::Failed(error))
}

/// Carries a request to cancel to a job, whether or not it has started.
#[derive(Clone, Default)]
struct Control(Arc<Mutex<Stage>>);

#[derive(Default)]
enum Stage {
    #[default]
    Queued,
    Running(Port),
    Cancelled,
}

impl Control {
    /// Answers whether the job may start.
    fn start(&self, job: Port) -> bool {
        let mut stage = lock(&self.0);
        let is_queued = matches!(*stage, Stage::Queued);
        if is_queued {
            *stage = Stage::Running(job);
        }
        is_queued
    }

    fn is_cancelled(&self) -> bool {
        matches!(*lock(&self.0), Stage::Cancelled)
    }
}

impl Trace for Control {}

/// Once the job has started, the Future stays pending until it says how it ended.
impl Canceller for Control {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        let stage = std::mem::replace(&mut *lock(&self.0), Stage::Cancelled);
        match stage {
            Stage::Queued => future.settle(vm, Settled::Cancelled),
            Stage::Running(job) => _ = job.post(tasks::cancel_all),
            Stage::Cancelled => {}
        }
    }
}
