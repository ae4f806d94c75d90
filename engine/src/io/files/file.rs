//! A File as scripts see it. Its selectors are its own slots, since each File has only those that it can honour.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use smol::lock::Semaphore;

use super::cursor::{Cursor, SMALL};
use super::tree::{Abilities, OpenFile, OpenOptions};
use crate::heap::{Marker, Trace, Value};
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Driver, Failure, Queue, Reply, Request, lock, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

const LARGEST_READ: usize = 4 << 20;

const CLOSE: &[Native] = &[Native::exact("close", 0, close)];
const READ: &[Native] = &[Native::exact("read", 1, |vm, args| queued(vm, args, read))];
const WRITE: &[Native] = &[Native::exact("write", 1, |vm, args| queued(vm, args, write))];
const TRUNCATE: &[Native] = &[Native::exact("truncate", 1, |vm, args| queued(vm, args, truncate))];
const SYNC: &[Native] =
    &[Native::exact("sync", 0, |vm, args| queued(vm, args, |_, _, file| Ok(file.request(Cursor::sync).quick(false))))];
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
    queue: Queue,
    cursor: Arc<Mutex<Cursor>>,
    backlog: Arc<Semaphore>,
    is_quick: bool,
    is_closed: Cell<bool>,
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
}

impl File {
    pub fn object(vm: &mut Vm, file: Box<dyn OpenFile>, options: OpenOptions, abilities: Abilities) -> Value {
        let file = File {
            queue: Queue::default(),
            cursor: Arc::new(Mutex::new(Cursor::new(file, abilities.seek))),
            backlog: stream::read_backlog(),
            is_quick: abilities.is_quick,
            is_closed: Cell::new(false),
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

    fn request(&self, job: impl FnOnce(&mut Cursor) -> Reply + Send + 'static) -> Request {
        let cursor = self.cursor.clone();
        Request::atomic(move || job(&mut lock(&cursor))).quick(self.is_quick)
    }
}

fn queued(
    vm: &mut Vm,
    args: Args<'_>,
    request: impl FnOnce(&Vm, Args<'_>, &File) -> Result<Request, Failure>,
) -> Outcome {
    let file = File::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let request = request(vm, args, &file)?;
        if file.is_closed.get() {
            return Err(Failure::Closed);
        }
        Ok(stream::start(vm, args, &file.queue, Driver::Thread, request))
    })
}

/// An operation with no arguments.
fn asked(vm: &mut Vm, args: Args<'_>, job: fn(&mut Cursor) -> Reply) -> Outcome {
    queued(vm, args, |_, _, file| Ok(file.request(job)))
}

fn read(vm: &Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let most = operands::read_size(vm, args, LARGEST_READ)?;
    let (cursor, backlog) = (file.cursor.clone(), file.backlog.clone());
    let request = Request::new(|claim| async move {
        let room = backlog.acquire_arc().await;
        claim.commit()?;
        Ok(Answer::bytes(lock(&cursor).read(most)?, Some(room)))
    });
    Ok(request.quick(file.is_quick && most <= SMALL))
}

fn write(_: &Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let octets = operands::octets(args)?;
    let size = octets.len();
    Ok(file.request(move |cursor| cursor.write(&octets)).writing(size).quick(file.is_quick && size <= SMALL))
}

fn offset(args: Args<'_>) -> Result<i128, Failure> {
    operands::integer(args, 0, "an Integer from zero")
}

fn seek(_: &Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let position = offset(args)?;
    Ok(file.request(move |cursor| cursor.seek(position)))
}

fn seek_by(_: &Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let distance = operands::integer(args, i128::MIN, "an Integer")?;
    Ok(file.request(move |cursor| cursor.seek(i128::from(cursor.position()) + distance)))
}

fn truncate(_: &Vm, args: Args<'_>, file: &File) -> Result<Request, Failure> {
    let size = offset(args)?;
    Ok(file.request(move |cursor| cursor.truncate(size)).quick(false))
}

fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let file = File::receiver(vm, args)?;
    file.is_closed.set(true);
    file.queue.dismiss(|| Err(Failure::Closed));
    let request = file.request(|cursor| {
        Ok(cursor.close().map_or(Answer::Receiver, |failure| {
            Answer::made(move |vm, receiver| {
                let file = File::of(receiver).expect("the receiver was checked");
                let error = file.close_error.get().unwrap_or_else(|| failure.to_error(vm));
                file.close_error.set(Some(error));
                Err(vm.signal(error))
            })
        }))
    });
    stream::start(vm, args, &file.queue, Driver::Thread, request.irrevocable())
}
