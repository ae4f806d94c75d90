//! The order of a wrapper's reads. What they answer is up to its [`Backlog`].
//!
//! The source is asked only for the sake of a waiting read, and whatever it gives goes to the backlog first. So
//! cancelling a read loses nothing.

use std::cell::{Cell, RefCell};

use super::link::Link;
use super::{Tenure, breach};
use crate::heap::{Boxed, Buffer, Gc, Marker, Trace, Value};
use crate::io::opaque::Opaque;
use crate::io::stream::{Failure, operation};
use crate::tasks::{Canceller, Future, Observer, Settled};
use crate::vm::{Args, Outcome, Standard, Vm};

const MOST_READ_AHEAD: usize = 64 * 1024;

/// What a reader has taken from its source, and not yet given out.
pub trait Backlog: Trace {
    const PROTOTYPE: Standard;
    const DESCRIPTION: &'static str;

    /// Called only after [`Backlog::take`] has answered `None`.
    fn receive(&mut self, vm: &mut Vm, arrival: Arrival);

    /// The outcome of a read, or `None` if it needs more input.
    fn take(&mut self, vm: &mut Vm, want: Want) -> Option<Outcome>;
}

#[derive(Clone, Copy)]
pub struct Want {
    /// In bytes of the source.
    pub most: usize,
    pub is_line: bool,
}

impl Trace for Want {}

pub enum Arrival {
    Data(Gc<Buffer<u8>>),
    Stop(Stop),
}

/// What came instead of data.
#[derive(Clone, Copy)]
pub enum Stop {
    End,
    Error(Value),
}

impl Stop {
    pub fn report(self, vm: &mut Vm) -> Outcome {
        match self {
            Stop::End => Ok(Value::NULL),
            Stop::Error(error) => Err(vm.signal(error)),
        }
    }

    pub fn trace(self, marker: &mut Marker) {
        if let Stop::Error(error) = self {
            marker.value(error);
        }
    }
}

pub struct Reader<B> {
    link: Link<Want>,
    backlog: RefCell<B>,
    /// The request has been asked to cancel, because no read was left to want it.
    is_withdrawn: Cell<bool>,
}

impl<B: Backlog> Trace for Reader<B> {
    fn trace(&self, marker: &mut Marker) {
        self.link.trace(marker);
        self.backlog.borrow().trace(marker);
    }

    fn owned_bytes(&self) -> usize {
        self.link.owned_bytes() + self.backlog.borrow().owned_bytes()
    }
}

impl<B: Backlog> Opaque for Reader<B> {
    const PROTOTYPE: Standard = B::PROTOTYPE;
    const DESCRIPTION: &'static str = B::DESCRIPTION;
}

impl<B: Backlog> Reader<B> {
    /// A reader of a factory's first argument.
    pub fn wrap(vm: &mut Vm, args: Args<'_>, backlog: B, tenure: Tenure) -> Outcome {
        let link = Link::new(vm, args, "read", tenure).map_err(|failure| failure.raise(vm))?;
        Ok(Reader { link, backlog: RefCell::new(backlog), is_withdrawn: Cell::new(false) }.into_object(vm))
    }

    pub fn read(vm: &mut Vm, args: Args<'_>, want: Result<Want, Failure>) -> Outcome {
        let reader = Self::receiver(vm, args)?;
        operation(vm, |vm| {
            let want = want?;
            reader.link.check_open()?;
            if reader.link.first(vm).is_none()
                && let Some(outcome) = reader.take(vm, want)
            {
                return Ok(Future::from_outcome(vm, outcome).map(Future::value));
            }
            let read = reader.link.enqueue(vm, want, Handle(reader));
            Handle(reader).ask(vm);
            Ok(Ok(read.value()))
        })
    }

    pub fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
        let reader = Self::receiver(vm, args)?;
        Ok(reader.link.close(vm, None, |vm| {
            reader.withdraw(vm);
            reader.link.finish_closing(vm, Settled::Resolved(args.this()));
        }))
    }

    fn take(&self, vm: &mut Vm, want: Want) -> Option<Outcome> {
        self.backlog.borrow_mut().take(vm, want)
    }

    fn withdraw(&self, vm: &mut Vm) {
        if let Some(request) = self.link.request() {
            self.is_withdrawn.set(true);
            request.cancel(vm);
        }
    }
}

/// How Futures reach a reader.
struct Handle<B>(Gc<Boxed<Reader<B>>>);

impl<B: Backlog> Handle<B> {
    fn ask(&self, vm: &mut Vm) {
        if self.0.link.request().is_none() {
            self.0.is_withdrawn.set(false);
            self.0.link.begin_request(vm, "read", &[Value::count(read_ahead(vm))], Handle(self.0));
        }
    }

    /// Serves the waiting reads, as far as the backlog goes.
    fn advance(&self, vm: &mut Vm) {
        while let Some((read, want)) = self.0.link.first(vm) {
            let Some(outcome) = self.0.take(vm, want) else { return self.ask(vm) };
            let outcome = Settled::of(vm, outcome);
            read.settle(vm, outcome);
        }
        self.0.withdraw(vm);
    }
}

impl<B: Backlog> Trace for Handle<B> {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.0);
    }
}

impl<B: Backlog> Canceller for Handle<B> {
    fn cancel(&mut self, vm: &mut Vm, read: Future) {
        read.settle(vm, Settled::Cancelled);
        self.advance(vm);
    }

    fn source(&self) -> Option<Future> {
        self.0.link.request()
    }
}

impl<B: Backlog> Observer for Handle<B> {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, outcome: Settled) {
        let reader = self.0;
        reader.link.end_request(vm);
        if reader.link.is_closed() {
            return;
        }
        match arrival(vm, outcome) {
            Some(arrival) => reader.backlog.borrow_mut().receive(vm, arrival),
            None if reader.is_withdrawn.get() => {}
            // Somebody else cancelled the source's read. Asking again might never end.
            None => _ = reader.link.first(vm).inspect(|(read, _)| read.settle(vm, Settled::Cancelled)),
        }
        self.advance(vm);
    }
}

fn read_ahead(vm: &Vm) -> usize {
    (vm.heap.limit() / 16).clamp(1, MOST_READ_AHEAD)
}

/// What the outcome of the source's `read` brings. A cancelled one brings nothing.
fn arrival(vm: &mut Vm, outcome: Settled) -> Option<Arrival> {
    let stop = match outcome {
        Settled::Cancelled => return None,
        Settled::Failed(error) => Stop::Error(error),
        Settled::Resolved(end) if end.is_null() => Stop::End,
        Settled::Resolved(data) => match data.as_bytes().filter(|data| (1..=read_ahead(vm)).contains(&data.len())) {
            Some(data) => {
                vm.heap.account(data.len());
                return Some(Arrival::Data(data.buffer()));
            }
            None => Stop::Error(breach(vm, "read", "must give `null`, or Bytes of 1 to `max` octets")),
        },
    };
    Some(Arrival::Stop(stop))
}
