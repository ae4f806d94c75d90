//! An Actor from its spawning to its termination.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use smol::future::FutureExt;

use super::mailbox::Mailbox;
use super::references::Address;
use super::turns;
use crate::builtins::print::Output;
use crate::diagnostics::{Error, ErrorKind};
use crate::domains::{DOMAIN_BYTES, Domain, Process, Threads};
use crate::heap::{Marker, Name, Trace, Value};
use crate::modules::spawning;
use crate::tasks::{self, Class, Future, Observer, Options, Owner, Settled};
use crate::transfer::Snapshot;
use crate::vm::{
    Args, Escape, Limit, ModuleRef, Native, Outcome, Purpose, Script, ScriptFunction, Signal, Standard, Vm,
};

const INTRINSICS: &[Native] = &[Native::exact("entry", 2, entry), Native::exact("behaviour", 1, behaviour)];

static SCRIPT: Script = Script::new("life.protos", include_str!("life.protos"), &[INTRINSICS, spawning::IMPORT_KEY]);
static SPAWNED: ScriptFunction = ScriptFunction(&SCRIPT, "spawned");
static SERVICE: ScriptFunction = ScriptFunction(&SCRIPT, "service");

/// The Actor that a machine is.
#[derive(Default)]
pub(super) struct Actor {
    /// The root has none until it is asked for.
    pub mailbox: Option<Arc<Mailbox>>,
    /// It has one from READY on.
    pub behaviour: Option<Value>,
    pub last_selector: Option<Name>,
    initialization: Option<Future>,
    is_winding_down: bool,
    /// The first error that escaped.
    failure: Option<Error>,
    /// The root's failure is not reported, because it is what the host's entry answers.
    is_spawned: bool,
}

impl Trace for Actor {
    fn trace(&self, marker: &mut Marker) {
        self.behaviour.inspect(|&behaviour| marker.value(behaviour));
        marker.optional(self.last_selector.map(Name::string));
        self.initialization.inspect(|initialization| initialization.trace(marker));
    }
}

/// A message in the mailbox may name the mailbox, and would keep it alive for ever.
impl Drop for Actor {
    fn drop(&mut self) {
        self.mailbox.iter().for_each(|mailbox| mailbox.stop());
    }
}

pub(super) fn own_mailbox(vm: &mut Vm) -> Arc<Mailbox> {
    let (port, signals) = (tasks::port(vm), vm.signals().clone());
    vm.extension::<Actor>().mailbox.get_or_insert_with(|| Mailbox::new(port, signals)).clone()
}

/// Starts an Actor from its module's `key`. `start` holds that key, the binding and the arguments.
pub(super) fn spawn(creator: &mut Vm, key: &str, start: Snapshot) -> Arc<Mailbox> {
    let process = Process::of(creator);
    let mut vm = process.new_domain();
    creator.heap.answer_for(DOMAIN_BYTES);
    vm.extension::<Actor>().is_spawned = true;
    vm.inherit::<Output>(creator);
    process.watch_printing(&mut vm);
    crate::io::share_workers(creator, &mut vm);
    spawning::inherit(&mut vm, creator);
    vm.record_into(creator.recorder());
    crate::reload::enrol(&mut vm, creator);
    let mailbox = own_mailbox(&mut vm);
    let refusal = match (process.threads, vm.check_admitted()) {
        (Threads::Forbidden, _) => {
            let help = "build the engine with `.threads(Threads::Pool(n))`, or with `.threads(Threads::Inline)`";
            Some(("this engine may not run Actors".into(), Some(help)))
        }
        (_, Err(reason)) => Some((reason, None)),
        _ => process.spawn_actor(live(vm, mailbox.clone(), start)).err().map(|error| (error.to_string(), None)),
    };
    if let Some((reason, help)) = refusal {
        terminate(&mailbox);
        let message = format!("the Actor of {key:?} has terminated without starting: {reason}");
        tasks::report(&tasks::port(creator), Error::described(ErrorKind::Usage, &message, help));
    }
    mailbox
}

async fn live(mut vm: Domain, mailbox: Arc<Mailbox>, start: Snapshot) {
    match start.restore(&mut vm) {
        Ok(arguments) => _ = initialize(&mut vm, &SPAWNED, &arguments),
        Err(raised) => {
            let escape = vm.take_escape(raised);
            fail(&mut vm, escape);
        }
    }
    drop(start);
    let port = tasks::port(&mut vm);
    let ended = AssertUnwindSafe(tasks::drive(&mut vm, has_stopped)).catch_unwind().await;
    // The watchers and the unanswered requests must hear before the Process can look quiet.
    let _ending = port.activity();
    match ended {
        Ok(Ok(())) => {}
        Ok(Err(limit)) => port.end_process(limit),
        Err(_) => tasks::report(&port, Error::new(ErrorKind::Stopped, "a panic has ended an Actor")),
    }
    drop(vm);
    terminate(&mailbox);
}

fn terminate(mailbox: &Arc<Mailbox>) {
    for watcher in mailbox.terminate() {
        let address = Address::Actor(mailbox.clone());
        watcher.settle(move |vm, _| Ok(Settled::Resolved(address.reference(vm))));
    }
}

/// Makes the root Actor a service: `binding` of `module` answers its behaviour. It serves until it stops or fails,
/// or until nothing is left that could send to it.
pub fn serve(vm: &mut Vm, module: ModuleRef, binding: &str) -> Result<(), Error> {
    let arguments = [vm.module_body(module), module.instance().value(), vm.heap.intern(binding).value()];
    own_mailbox(vm);
    let initialization = initialize(vm, &SERVICE, &arguments);
    let limit = tasks::run_until(vm, initialization, has_stopped);
    let limit = limit.map(|limit| Error::from_escape(vm, Escape::bare(Err(limit))));
    vm.extension::<Actor>().failure.take().or(limit).map_or(Ok(()), Err)
}

fn initialize(vm: &mut Vm, function: &'static ScriptFunction, arguments: &[Value]) -> Future {
    tasks::set_exclusive(vm, true);
    let (function, options) =
        (vm.script_function(function), Options { owner: Owner::Root, class: Class::Entry, adopts: false });
    let initialization = tasks::spawn(vm, function.value(), None, arguments, options);
    initialization.observe(vm, Readiness);
    *vm.extension::<Actor>().initialization.insert(initialization)
}

/// `entry(instance, binding)`
fn entry(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let name = vm.heap.name_of(args.get(1).as_str().expect("a binding is a String"));
    match args.get(0).as_object().and_then(|instance| Some((instance, instance.slot(name)?.get()))) {
        Some((instance, stored)) => Ok(vm.extract(stored, instance.value(), instance)?),
        None => Err(vm.fail(format!("the Actor's module has no `{name}` to start it with"))),
    }
}

fn behaviour(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let behaviour = args.get(0);
    behaviour
        .as_object()
        .map(|_| behaviour)
        .ok_or_else(|| vm.reject(Purpose::Other, "an Actor's behaviour must be an object", behaviour))
}

struct Readiness;

impl Trace for Readiness {}

impl Observer for Readiness {
    fn settled(self: Box<Self>, vm: &mut Vm, source: Future, outcome: Settled) {
        tasks::set_exclusive(vm, false);
        match outcome {
            Settled::Resolved(behaviour) => {
                vm.extension::<Actor>().behaviour = Some(behaviour);
                turns::resume(vm);
            }
            Settled::Failed(error) => fail(vm, source.escape().unwrap_or(Escape::bare(Ok(error)))),
            Settled::Cancelled => {}
        }
    }

    fn stalled(&self, vm: &Vm, frame: u64) {
        vm.existing_extension::<Actor>().and_then(|actor| actor.mailbox.as_ref()).inspect(|it| it.stall(frame));
    }
}

/// Ends the Actor because of what escaped from its initialisation or a handler.
pub(super) fn fail(vm: &mut Vm, escape: Escape) {
    own_mailbox(vm).stop();
    if let Err(limit @ (Limit::OutputClosed | Limit::Closing)) = escape.cause {
        return tasks::port(vm).end_process(limit);
    }
    let error = Error::from_escape(vm, escape);
    if vm.extension::<Actor>().is_spawned {
        tasks::report(&tasks::port(vm), error.with_note("this has ended an Actor"));
    } else {
        vm.extension::<Actor>().failure.get_or_insert(error);
    }
}

/// What a stop or a failure does inside the Actor, before any other turn.
pub(super) fn wind_down(vm: &mut Vm) {
    // This may be ahead of the thread that sets it.
    own_mailbox(vm).signals.raise(Signal::Stop);
    let actor = vm.extension::<Actor>();
    actor.is_winding_down = true;
    if let Some(initialization) = actor.initialization {
        tasks::abandon(vm, initialization);
    }
    tasks::cancel_all(vm);
}

/// Whether the Actor was stopped or has failed, and its tasks have unwound.
pub fn has_stopped(vm: &Vm) -> bool {
    vm.existing_extension::<Actor>().is_some_and(|actor| actor.is_winding_down) && tasks::live_count(vm) == 0
}

/// A program whose root Actor is stopped has been cancelled, which is no failure.
pub fn excuse_stop(vm: &Vm, escape: Escape) -> Result<Value, Escape> {
    let is_cancelled = escape.cause.is_ok_and(|error| vm.realm.nearest_standard(error) == Standard::Cancelled);
    if is_cancelled && vm.is_stopping() { Ok(Value::NULL) } else { Err(escape) }
}
