//! The natives behind `parallel.protos`. Calls are dealt into batches, and each batch is one job.

use std::cell::RefCell;

use super::sort::SORTING;
use super::subject::passed_position;
use crate::builtins::arguments;
use crate::heap::{Buffer, Gc, Trace, Value};
use crate::parallel::{Goal, Job, snapshot};
use crate::tasks::{self, Class, Future, Options};
use crate::transfer::{Common, Route, Snapshot, Values};
use crate::vm::{Args, Native, Outcome, Script, ScriptFunction, Vm};

/// Enough to keep many workers busy when calls take unequal times.
const MOST_BATCHES: usize = 128;

pub const FUNCTIONS: &[Native] = &[
    Native::any("parallelMap", |vm, args| begin(vm, args, &MAP)).labelled(&["a", "callback"]),
    Native::any("parallelFilter", |vm, args| begin(vm, args, &FILTER)).labelled(&["a", "callback"]),
    Native::any("parallelFindIndex", |vm, args| begin(vm, args, &FIND_INDEX)).labelled(&["a", "callback"]),
    Native::any("parallelReduce", |vm, args| begin(vm, args, &REDUCE)).labelled(&["a", "callback"]),
    Native::any("parallelSort", |vm, args| begin(vm, args, &SORT)).labelled(&["a", "callback"]),
];

const INTRINSICS: &[Native] = &[
    Native::exact("eachValue", 3, |vm, args| plan(vm, args, Goal::Values, 1)),
    Native::exact("eachPair", 3, |vm, args| plan(vm, args, Goal::Values, 2)),
    Native::exact("eachVerdict", 3, |vm, args| plan(vm, args, Goal::Verdicts, 1)),
    Native::exact("untilMatch", 3, |vm, args| plan(vm, args, Goal::FirstMatch, 1)),
    Native::exact("coordinate", 1, coordinate),
    Native::exact("unreported", 1, |vm, args| {
        Future::of(args.get(0)).inspect(|future| _ = future.demand(vm));
        Ok(args.get(0))
    }),
    Native::exact("start", 1, start),
    Native::exact("joined", 1, joined),
    Native::exact("accepted", 2, accepted),
    Native::exact("arranged", 2, arranged),
    Native::exact("isolated", 1, |vm, args| copies(vm, args, Snapshot::restore)),
    Native::exact("frozenCopies", 1, |vm, args| copies(vm, args, Snapshot::restore_frozen)),
    Native::exact("span", 3, |vm, args| {
        let [from, to] = [1, 2].map(|index| passed_position(args, index));
        vm.array_of(elements(args.get(0)).iter().take(to).skip(from))
    }),
    Native::exact("isClosure", 1, |_, args| Ok(Value::bool(args.get(0).is_closure()))),
];

static SCRIPT: Script = Script::new("parallel.protos", include_str!("parallel.protos"), &[INTRINSICS, SORTING]);
static MAP: ScriptFunction = ScriptFunction(&SCRIPT, "map");
static FILTER: ScriptFunction = ScriptFunction(&SCRIPT, "filter");
static FIND_INDEX: ScriptFunction = ScriptFunction(&SCRIPT, "findIndex");
static REDUCE: ScriptFunction = ScriptFunction(&SCRIPT, "reduce");
static SORT: ScriptFunction = ScriptFunction(&SCRIPT, "sort");

/// Hands over to `function` with a private copy of the source, which overrides nothing and never changes.
fn begin(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    let source = arguments::array(vm, args, 0)?;
    vm.charge_elements(source.len())?;
    args.set(0, vm.array_of(source.buffer().iter())?);
    vm.forward(args, function)
}

fn elements(array: Value) -> Gc<Buffer> {
    array.as_array().expect("the engine's script passes an Array").buffer()
}

/// An Array of copies of the elements of an Array.
fn copies(vm: &mut Vm, args: Args<'_>, restore: fn(&Snapshot, &mut Vm) -> Outcome<Values>) -> Outcome {
    let snapshot = snapshot(vm, elements(args.get(0)).iter())?;
    let copies = restore(&snapshot, vm)?;
    vm.array_of(copies.into_iter())
}

/// `coordinate(block)` is `block.future()`, but runs even while a host's call waits, as the jobs do.
fn coordinate(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(tasks::spawn(vm, args.get(0), None, &[], Options { class: Class::Urgent, ..Options::CHILD }).value())
}

/// Jobs that have not started.
struct Plan(RefCell<Vec<Job>>);

impl Trace for Plan {
    fn owned_bytes(&self) -> usize {
        self.0.borrow().iter().map(Job::bytes).sum()
    }
}

/// Given a callback, its extra arguments and an Array, plans one call for every `width` elements.
fn plan(vm: &mut Vm, args: Args<'_>, goal: Goal, width: usize) -> Outcome {
    let callee = std::iter::once(args.get(0)).chain(elements(args.get(1)).iter());
    let callee = Common::of(vm, callee, Route::Parallel).map_err(|refusal| refusal.signal(vm))?;
    let source = elements(args.get(2));
    let batch_size = (source.len() / width).div_ceil(MOST_BATCHES).max(1);
    let (mut jobs, mut bytes) = (Vec::new(), 0);
    for batch in source.places().chunks(width * batch_size).filter(|batch| batch.len() >= width) {
        let mut calls = Vec::with_capacity(batch_size);
        for arguments in batch.chunks_exact(width) {
            let call =
                callee.with(vm, arguments.iter().map(|slot| slot.get())).map_err(|refusal| refusal.signal(vm))?;
            bytes += size_of::<Snapshot>();
            vm.heap.check_room(bytes)?;
            vm.charge(1)?;
            calls.push(call);
        }
        jobs.push(Job { callee: callee.snapshot.clone(), calls, goal });
    }
    Ok(Value::internal(vm.heap.boxed(Plan(RefCell::new(jobs)))))
}

/// `start(plan)` answers a Future for each batch.
fn start(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let jobs = args.get(0).as_boxed::<Plan>().expect("the engine's script passes a plan").0.take();
    let futures = jobs.into_iter().map(|job| Ok(job.submit(vm)?.value())).collect::<Outcome<Vec<Value>>>()?;
    vm.array_of(futures.into_iter())
}

/// `joined(arrays)`
fn joined(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let all: Vec<Value> = elements(args.get(0)).iter().flat_map(|part| elements(part).iter()).collect();
    vm.array_of(all.into_iter())
}

/// `accepted(source, verdicts)`
fn accepted(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let judged = elements(args.get(0)).iter().zip(elements(args.get(1)).iter());
    let kept: Vec<Value> = judged.filter(|(_, verdict)| verdict.as_bool() == Some(true)).map(|(it, _)| it).collect();
    vm.array_of(kept.into_iter())
}

/// `arranged(source, indexes)`
fn arranged(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = elements(args.get(0));
    let element = |index: Value| index.as_int().and_then(|index| source.get(index as usize)).unwrap_or(Value::NULL);
    vm.array_of(elements(args.get(1)).iter().map(element))
}
