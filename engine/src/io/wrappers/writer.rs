//! The order of a wrapper's writes and flushes, and `BufferedWriter`.
//!
//! An operation commits when its bytes enter the buffer or it is passed to the target. One that was passed on is
//! cancelled only if the target's own operation is, which means that nothing was written.

use std::cell::{Cell, RefCell};

use super::Tenure;
use super::link::{Link, failure_of};
use crate::builtins::{arguments, bytes};
use crate::heap::{Boxed, Gc, Marker, Trace, Value};
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Failure, operands, operation};
use crate::tasks::{self, Canceller, Future, Observer, Settled, Token};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const BUFFERED_METHODS: &[Native] = &[
    Native::exact("construct", 1, |vm, args| construct(vm, args, Tenure::Borrowed)),
    Native::exact("owning", 1, |vm, args| construct(vm, args, Tenure::Owned)),
    Native::exact("write", 1, |vm, args| Writer::write(vm, args, |vm, Buffered| operands::octets(vm, args).map(Ok))),
    Native::exact("flush", 0, Writer::<Buffered>::flush),
    Native::exact("close", 0, Writer::<Buffered>::close),
];

/// What sets one prototype's writers apart.
pub trait Kind: Copy + 'static {
    const PROTOTYPE: Standard;
    const DESCRIPTION: &'static str;
    /// How many bytes it may hold back.
    const BUFFER: usize;
}

#[derive(Clone, Copy)]
struct Buffered;

impl Kind for Buffered {
    const PROTOTYPE: Standard = Standard::BufferedWriter;
    const DESCRIPTION: &'static str = "a BufferedWriter";
    const BUFFER: usize = 32 * 1024;
}

fn construct(vm: &mut Vm, args: Args<'_>, tenure: Tenure) -> Outcome {
    arguments::exactly(vm, args, Standard::BufferedWriter)?;
    Writer::wrap(vm, args, Buffered, tenure)
}

#[derive(Clone, Copy)]
enum Want {
    /// Private Bytes, and their size.
    Write(Value, usize),
    Flush,
}

impl Want {
    fn size(self) -> usize {
        if let Want::Write(_, size) = self { size } else { 0 }
    }
}

impl Trace for Want {
    fn trace(&self, marker: &mut Marker) {
        if let Want::Write(bytes, _) = *self {
            marker.value(bytes);
        }
    }
}

pub struct Writer<K> {
    kind: K,
    link: Link<Want>,
    buffer: RefCell<Vec<u8>>,
    /// The bytes of the operations that are not settled.
    queued: Cell<usize>,
    /// The request is that of the first operation, rather than one that empties the buffer.
    is_first_passed_on: Cell<bool>,
    /// Why output has failed for good.
    failure: Cell<Option<Value>>,
}

impl<K: Kind> Trace for Writer<K> {
    fn trace(&self, marker: &mut Marker) {
        self.link.trace(marker);
        self.failure.get().inspect(|&error| marker.value(error));
    }

    fn owned_bytes(&self) -> usize {
        self.link.owned_bytes() + self.buffer.borrow().capacity()
    }
}

impl<K: Kind> Opaque for Writer<K> {
    const PROTOTYPE: Standard = K::PROTOTYPE;
    const DESCRIPTION: &'static str = K::DESCRIPTION;
}

impl<K: Kind> Writer<K> {
    /// A writer to a factory's first argument.
    pub fn wrap(vm: &mut Vm, args: Args<'_>, kind: K, tenure: Tenure) -> Outcome {
        let link = Link::new(vm, args, "write", tenure).map_err(|failure| failure.raise(vm))?;
        let (buffer, queued, is_first_passed_on, failure) = Default::default();
        Ok(Writer { kind, link, buffer, queued, is_first_passed_on, failure }.into_object(vm))
    }

    /// Writes what `octets` makes of the arguments. Either kind of failure fails only this write.
    pub fn write(
        vm: &mut Vm,
        args: Args<'_>,
        octets: impl FnOnce(&mut Vm, K) -> Result<Outcome<Vec<u8>>, Failure>,
    ) -> Outcome {
        let handle = Handle::<K>::receiver(vm, args)?;
        let writer = handle.writer;
        operation(vm, |vm| {
            writer.link.check_open()?;
            let outcome = match octets(vm, writer.kind)? {
                Err(raised) => Err(raised),
                Ok(octets) if writer.is_idle(vm) && writer.has_room(octets.len()) => {
                    writer.hold(vm, octets.into_iter());
                    Ok(args.this())
                }
                Ok(octets) if writer.queued.get() > 0 && writer.queued.get() + octets.len() > stream::CAPACITY => {
                    return Err(Failure::Full);
                }
                Ok(mut octets) => {
                    let copy = bytes::new(vm, &mut octets);
                    return Ok(copy.map(|copy| handle.submit(vm, Want::Write(copy, octets.len()))));
                }
            };
            Ok(Future::from_outcome(vm, outcome).map(Future::value))
        })
    }

    pub fn flush(vm: &mut Vm, args: Args<'_>) -> Outcome {
        let handle = Handle::<K>::receiver(vm, args)?;
        operation(vm, |vm| handle.writer.link.check_open().map(|()| Ok(handle.submit(vm, Want::Flush))))
    }

    pub fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
        let handle = Handle::<K>::receiver(vm, args)?;
        let committed = handle.writer.passed_on(vm);
        Ok(handle.writer.link.close(vm, committed, |vm| handle.advance(vm)))
    }

    fn is_idle(&self, vm: &mut Vm) -> bool {
        self.link.request().is_none() && self.link.first(vm).is_none() && self.failure.get().is_none()
    }

    fn has_room(&self, size: usize) -> bool {
        self.buffer.borrow().len() + size <= K::BUFFER
    }

    fn hold(&self, vm: &mut Vm, octets: impl ExactSizeIterator<Item = u8>) {
        vm.heap.account(octets.len());
        self.buffer.borrow_mut().extend(octets);
    }

    fn passed_on(&self, vm: &mut Vm) -> Option<Future> {
        self.link.first(vm).map(|(future, _)| future).filter(|_| self.is_first_passed_on.get())
    }

    fn settle(&self, vm: &mut Vm, (future, want): (Future, Want), outcome: Settled) {
        self.queued.set(self.queued.get() - want.size());
        future.settle(vm, outcome);
    }
}

/// A writer, with the object that its operations answer.
#[derive(Clone, Copy)]
struct Handle<K> {
    object: Value,
    writer: Gc<Boxed<Writer<K>>>,
}

impl<K: Kind> Handle<K> {
    fn receiver(vm: &mut Vm, args: Args<'_>) -> Outcome<Handle<K>> {
        Ok(Handle { object: args.this(), writer: Writer::receiver(vm, args)? })
    }

    fn submit(self, vm: &mut Vm, want: Want) -> Value {
        self.writer.queued.set(self.writer.queued.get() + want.size());
        let future = self.writer.link.enqueue(vm, want, Queued(self, want));
        self.advance(vm);
        future.value()
    }

    /// Serves the waiting operations, and then `close`, until one needs the target.
    fn advance(self, vm: &mut Vm) {
        let Handle { object, writer } = self;
        while writer.link.request().is_none() {
            let outcome = writer.failure.get().map_or(Settled::Resolved(object), Settled::Failed);
            let is_holding = !writer.buffer.borrow().is_empty();
            let Some(first @ (_, want)) = writer.link.first(vm) else {
                match (writer.link.is_closed(), is_holding) {
                    (false, _) => return,
                    (true, false) => return writer.link.finish_closing(vm, outcome),
                    (true, true) => self.empty_buffer(vm),
                }
                continue;
            };
            match want {
                _ if writer.failure.get().is_some() => writer.settle(vm, first, outcome),
                Want::Write(bytes, size) if writer.has_room(size) => {
                    writer.hold(vm, bytes.as_bytes().expect("a write has Bytes").buffer().iter());
                    writer.settle(vm, first, outcome);
                }
                _ if is_holding => self.empty_buffer(vm),
                Want::Write(bytes, _) => self.ask(vm, "write", &[bytes], true),
                Want::Flush if writer.link.stream_has(vm, "flush") => self.ask(vm, "flush", &[], true),
                Want::Flush => writer.settle(vm, first, outcome),
            }
        }
    }

    fn empty_buffer(self, vm: &mut Vm) {
        let held = bytes::new(vm, &mut self.writer.buffer.take());
        match Settled::of(vm, held) {
            Settled::Resolved(bytes) => self.ask(vm, "write", &[bytes], false),
            failed => self.writer.failure.set(failure_of(vm, "write", failed)),
        }
    }

    fn ask(self, vm: &mut Vm, selector: &'static str, args: &[Value], is_first_passed_on: bool) {
        self.writer.is_first_passed_on.set(is_first_passed_on);
        let asked = Asked { handle: self, _unfinished: tasks::port(vm).unfinished_write() };
        self.writer.link.begin_request(vm, selector, args, asked);
    }
}

/// Cancels one operation.
struct Queued<K>(Handle<K>, Want);

impl<K: Kind> Trace for Queued<K> {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.0.object);
    }
}

impl<K: Kind> Canceller for Queued<K> {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        let writer = self.0.writer;
        match writer.link.request() {
            Some(request) if writer.passed_on(vm) == Some(future) => request.cancel(vm),
            _ => writer.settle(vm, (future, self.1), Settled::Cancelled),
        }
    }

    fn source(&self) -> Option<Future> {
        self.0.writer.link.request()
    }
}

/// Waits for the target.
struct Asked<K> {
    handle: Handle<K>,
    /// A program does not end with its output half written.
    _unfinished: Token,
}

impl<K: Kind> Trace for Asked<K> {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.handle.object);
    }
}

impl<K: Kind> Observer for Asked<K> {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, outcome: Settled) {
        let Handle { object, writer } = self.handle;
        writer.link.end_request(vm);
        match (writer.link.first(vm).filter(|_| writer.is_first_passed_on.take()), outcome) {
            (None, _) => writer.failure.set(failure_of(vm, "write", outcome)),
            (Some(first), Settled::Resolved(_)) => writer.settle(vm, first, Settled::Resolved(object)),
            (Some((_, Want::Write(..))), Settled::Failed(error)) => writer.failure.set(Some(error)),
            (Some(first), _) => writer.settle(vm, first, outcome),
        }
        self.handle.advance(vm);
    }
}
