//! `filesystem`, and the Files that it opens.

mod cursor;
mod file;
#[cfg(feature = "filesystem")]
mod folder;
mod tree;

use std::io;
use std::sync::Arc;

use self::file::File;
#[cfg(feature = "filesystem")]
pub use self::folder::Folder;
pub use self::tree::{Abilities, EntryKind, FileTree, OpenFile, OpenOptions};
use super::opaque::{Opaque, freeze};
use super::path::{self, Path};
use super::stream::{self, Answer, Driver, Failure, Held, Request, operands};
use crate::heap::{Trace, Value};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

const OPEN_LABELS: &[&str] = &["path", "read", "write", "create", "createNew", "truncate"];

pub const METHODS: &[Native] = &[
    Native::between("open", 1, 6, |vm, args| queued(vm, args, open)).labelled(OPEN_LABELS).seeing_omissions(),
    Native::exact("entries", 1, |vm, args| queued(vm, args, entries)),
    Native::exact("replace", 2, |vm, args| queued(vm, args, replace)),
    Native::exact("remove", 1, |vm, args| queued(vm, args, remove)),
];

type Tree = Arc<dyn FileTree>;

/// Its operations need no order, but one queue keeps any number of them to one thread.
pub struct Filesystem(Arc<Held<Tree>>);

impl Trace for Filesystem {}

impl Opaque for Filesystem {
    const PROTOTYPE: Standard = Standard::Filesystem;
    const DESCRIPTION: &'static str = "`filesystem`";

    fn on_creation(&self, vm: &mut Vm) {
        self.0.register(vm);
    }
}

impl Filesystem {
    pub fn new(tree: impl FileTree) -> Filesystem {
        Filesystem(Held::new(Arc::new(tree)))
    }
}

fn queued(vm: &mut Vm, args: Args<'_>, request: fn(Args<'_>, Tree) -> Result<Request, Failure>) -> Outcome {
    let filesystem = Filesystem::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        Ok(stream::start(vm, args, &filesystem.0.queues[0], Driver::Thread, request(args, filesystem.0.handle()?)?))
    })
}

fn path(args: Args<'_>, index: usize) -> Result<Arc<[String]>, Failure> {
    let expected = "a Path, such as `Path.relative().child(\"name\")`";
    let value = args.given(index).unwrap_or(Value::NULL);
    Path::of(value).map(|path| path.0.clone()).ok_or_else(|| operands::invalid(args, expected, value))
}

fn failure(verb: &str, path: &[String], error: io::Error) -> Failure {
    Failure::System(format!("{verb} `./{}`", path.join("/")), error)
}

fn options(args: Args<'_>) -> Result<OpenOptions, Failure> {
    let option = |index: usize, default| {
        let not_boolean = |value| operands::invalid(args, &format!("a Boolean for `{}`", OPEN_LABELS[index]), value);
        args.given(index).map_or(Ok(default), |value| value.as_bool().ok_or_else(|| not_boolean(value)))
    };
    let options = OpenOptions {
        read: option(1, true)?,
        write: option(2, false)?,
        create: option(3, false)?,
        create_new: option(4, false)?,
        truncate: option(5, false)?,
    };
    let conflict = match options {
        OpenOptions { read: false, write: false, .. } => "`open` needs `read` or `write`",
        OpenOptions { truncate: true, write: false, .. } => "`truncate` needs `write: true`",
        OpenOptions { create: true, create_new: true, .. } => "`create` and `createNew` exclude each other",
        _ => return Ok(options),
    };
    Err(Failure::Invalid(conflict.into()))
}

fn open(args: Args<'_>, tree: Tree) -> Result<Request, Failure> {
    let (path, options) = (path(args, 0)?, options(args)?);
    Ok(Request::new(|claim| async move {
        if options.create || options.create_new || options.truncate {
            claim.commit()?;
        }
        let file = tree.open(&path, options).map_err(|error| failure("open", &path, error))?;
        let abilities = file.abilities();
        Ok(Answer::made(move |vm, _| Ok(File::object(vm, file, options, abilities))))
    }))
}

fn entries(args: Args<'_>, tree: Tree) -> Result<Request, Failure> {
    let path = path(args, 0)?;
    Ok(Request::new(|_| async move {
        let entries = tree.entries(&path).map_err(|error| failure("list", &path, error))?;
        if let Some((name, _)) = entries.iter().find(|(name, _)| !path::is_name(name)) {
            return Err(failure("list", &path, io::Error::other(format!("{name:?} cannot be a name in a Path"))));
        }
        Ok(Answer::made(move |vm, _| {
            let entries: Outcome<Vec<_>> = entries.iter().map(|(name, kind)| entry(vm, name, *kind)).collect();
            vm.array_of(entries?.into_iter())
        }))
    }))
}

fn entry(vm: &mut Vm, name: &str, kind: EntryKind) -> Outcome {
    let kind = match kind {
        EntryKind::Regular => "regular",
        EntryKind::Directory => "directory",
        EntryKind::Link => "link",
        EntryKind::Other => "other",
    };
    let (entry, name, kind) = (vm.plain_object(2), vm.string(name)?, vm.string(kind)?);
    vm.define(entry, "name", name);
    vm.define(entry, "kind", kind);
    Ok(freeze(vm, entry.value()))
}

fn replace(args: Args<'_>, tree: Tree) -> Result<Request, Failure> {
    let (source, target) = (path(args, 0)?, path(args, 1)?);
    Ok(Request::atomic(move || {
        tree.replace(&source, &target).map(|()| Answer::Receiver).map_err(|error| failure("rename", &source, error))
    }))
}

fn remove(args: Args<'_>, tree: Tree) -> Result<Request, Failure> {
    let path = path(args, 0)?;
    Ok(Request::atomic(move || {
        tree.remove(&path).map(|()| Answer::Receiver).map_err(|error| failure("remove", &path, error))
    }))
}
