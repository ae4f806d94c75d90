//! A File as scripts see it. Its selectors are its own slots, since each File has only those that it can honour.

use std::cell::Cell;
use std::panic;
use std::sync::{Arc, Mutex};

use smol::lock::Semaphore;

use super::cursor::{Cursor, SMALL};
use super::tree::{Abilities, OpenFile, OpenOptions};
use crate::heap::{Marker, Trace, Value};
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Driver, Failure, Held, Reply, Request, lock, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

const LARGEST_READ: usize = 4 << 20;

const CLOSE: &[Native] = &[Native::exact("close", 0, close)];
const READ: &[Native] = &[Native::exact("read", 1, |vm, args| queued(vm, args, read))];
const WRITE: &[Native] = &[Native::exact("write", 1, |vm, args| queued(vm, args, write))];
const TRUNCATE: &[Native] = &[Native::exact("truncate", 1, |vm, args| queued(vm, args, truncate))];
const SYNC: &[Native] =
    &[Native::exact("sync", 0, |vm, args| queued(vm, args, |_, _, file| Ok(file.request(Cursor::sync)?.quick(false))))];
const SEEK: &[Native] = &[
    Native::exact("position", 0, |vm, args| asked(vm, args, |cursor| Ok(Answer::Count(cursor.position())))),
    Native::exact("size", 0, |vm, args| asked(vm, args, |cursor| cursor.size().map(Answer::Count))),
    Native::exact("seek", 1, |vm, args| queued(vm, args, seek)),
    Native::exact("seekBy", 1, |vm, args| queued(vm, args, seek_by)),
    Native::exact("seekToEnd", 0, |vm, args| {
        asked(vm, args, |cursor| cursor.size().and_then(|size| cursor.seek(size.into())))
    }),
];

pub struct File {
    cursor: Arc<Held<Arc<Mutex<Cursor>>>>,
    backlog: Arc<Semaphore>,
    is_quick: bool,
    /// Why the first `close` failed, as its worker saw it.
    close_failure: Arc<Mutex<Option<Failure>>>,
    /// What every `close` fails with, if the first did. It is set once, so it needs no barrier.
    close_error: Cell<Option<Value>>,
}

impl Trace for File {
    fn trace(&self, marker: &mut Marker) {
        self.close_error.get().into_iter().for_each(|error| marker.value(error));
    }
}

impl Opaque for File {
    const PROTOTYPE: Standard = Standard::Object;
    const DESCRIPTION: &'static str = "a File";

    fn on_creation(&self, vm: &mut Vm) {
        self.cursor.register(vm);
    }
}

impl File {
    pub fn object(vm: &mut Vm, file: Box<dyn OpenFile>, options: OpenOptions, abilities: Abilities) -> Value {
        let file = File {
            cursor: Held::new(Arc::new(Mutex::new(Cursor::new(file, abilities.seek)))),
            backlog: stream::read_backlog(),
            is_quick: abilities.is_quick,
            close_failure: Arc::default(),
            close_error: Cell::new(None),
        };
        let value = file.into_object(vm);
        let groups = [
            (true, CLOSE),
            (options.read, READ),
            (options.write, WRITE),
            (abilities.seek, SEEK),
            (abilities.sync, SYNC),
            (options.write && abilities.truncate, TRUNCATE),
        ];
        for (_, selectors) in groups.into_iter().filter(|(is_present, _)| *is_present) {
            vm.install(value.as_object().expect("an object was made"), selectors);
        }
        value
    }

    fn request(&self, job: impl FnOnce(&mut Cursor) -> Reply + Send + 'static) -> Result<Request, Failure> {
        let cursor = self.cursor.handle()?;
        Ok(Request::atomic(move || job(&mut lock(&cursor))).quick(self.is_quick))
    }
}

fn queued(
    vm: &mut Vm,
    args: Args<'_>,
    request: impl FnOnce(&mut Vm, Args<'_>, &File) -> Result<Request, Failure>,
) -> Outcome {
    let file = File::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let request = request(vm, args, &file)?;
        Ok(stream::start(vm, args, &file.cursor.queues[0], Driver::Thread, request))
    })
}

/// An operation with no arguments.
fn asked(vm: &mut Vm, args: Args<'_>, job: fn(&mut Cursor) -> Reply) -> Outcome {
    queued(vm, args, |_, _, file| file.request(job))
}

fn read(vm: &mut Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let most = operands::read_size(vm, args, LARGEST_READ)?;
    let (cursor, backlog) = (file.cursor.handle()?, file.backlog.clone());
    let request = Request::new(|claim| async move {
        let room = backlog.acquire_arc().await;
        claim.commit()?;
        Ok(Answer::bytes(lock(&cursor).read(most)?, Some(room)))
    });
    Ok(request.quick(file.is_quick && most <= SMALL))
}

fn write(vm: &mut Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let octets = operands::octets(vm, args)?;
    let size = octets.len();
    Ok(file.request(move |cursor| cursor.write(&octets))?.writing(size).quick(file.is_quick && size <= SMALL))
}

fn offset(args: Args<'_>) -> Result<i128, Failure> {
    operands::integer(args, 0, "an Integer from zero")
}

fn seek(_: &mut Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let position = offset(args)?;
    file.request(move |cursor| cursor.seek(position))
}

fn seek_by(_: &mut Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let distance = operands::integer(args, i128::MIN, "an Integer")?;
    file.request(move |cursor| cursor.seek(i128::from(cursor.position()) + distance))
}

fn truncate(_: &mut Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let size = offset(args)?;
    Ok(file.request(move |cursor| cursor.truncate(size))?.quick(false))
}

/// The first call closes. Later ones only wait their turn, and report the same.
fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let file = File::receiver(vm, args)?;
    let (cursor, failure) = (file.cursor.handle(), file.close_failure.clone());
    file.cursor.close();
    let request = Request::atomic(move || {
        if let Ok(cursor) = cursor {
            let closed = panic::catch_unwind(|| lock(&cursor).close());
            *lock(&failure) = closed.unwrap_or(Err(Failure::Panicked)).err();
        }
        Ok(Answer::made(outcome_of_close))
    });
    stream::start(vm, args, &file.cursor.queues[0], Driver::Thread, request.quick(file.is_quick).irrevocable())
}

fn outcome_of_close(vm: &mut Vm, receiver: Value) -> Outcome {
    let file = File::of(receiver).expect("the receiver was checked");
    if let Some(failure) = lock(&file.close_failure).take() {
        file.close_error.set(Some(failure.to_error(vm)));
    }
    file.close_error.get().map_or(Ok(receiver), |error| Err(vm.signal(error)))
}
