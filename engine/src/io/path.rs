//! `Path`: an immutable list of names, read downward from a filesystem's base.

use std::hash::BuildHasher;
use std::sync::Arc;

use super::opaque::Opaque;
use crate::builtins::arguments;
use crate::heap::{Trace, Value};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("relative", 0, relative),
    Native::exact("child", 1, child),
    Native::exact("==", 1, equals),
    Native::exact("hash", 0, hash),
];

#[derive(Clone, Default)]
pub struct Path(pub Arc<[String]>);

impl Trace for Path {
    fn owned_bytes(&self) -> usize {
        self.0.iter().map(|name| size_of::<String>() + name.len()).sum()
    }
}

impl Opaque for Path {
    const PROTOTYPE: Standard = Standard::Path;
    const DESCRIPTION: &'static str = "a Path";
}

pub fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
}

fn relative(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::exactly(vm, args, Standard::Path)?;
    Ok(Path::default().into_frozen_object(vm))
}

fn child(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (path, name) = (Path::receiver(vm, args)?, arguments::string(vm, args, 0)?);
    let name = name.as_str();
    if !is_name(name) {
        return Err(vm.fail(format!("{name:?} cannot be a name in a Path, which only leads downward")));
    }
    vm.charge_bytes(path.owned_bytes() + name.len())?;
    vm.heap.check_room(path.owned_bytes() + name.len())?;
    Ok(Path(path.0.iter().cloned().chain([name.into()]).collect()).into_frozen_object(vm))
}

/// The prototype and the children of a Path inherit this too, and are equal only to themselves.
fn equals(vm: &mut Vm, args: Args<'_>) -> Outcome {
    charge_for_receiver(vm, args)?;
    Ok(Value::bool(match (Path::of(args.this()), Path::of(args.get(0))) {
        (Some(left), Some(right)) => left.0 == right.0,
        _ => args.this().same_words(args.get(0)),
    }))
}

fn charge_for_receiver(vm: &mut Vm, args: Args<'_>) -> Outcome<()> {
    vm.charge_bytes(Path::of(args.this()).map_or(0, |path| path.owned_bytes()))
}

fn hash(vm: &mut Vm, args: Args<'_>) -> Outcome {
    charge_for_receiver(vm, args)?;
    let hash = Path::of(args.this()).map_or(0, |path| foldhash::fast::FixedState::default().hash_one(&path.0));
    Ok(Value::int((hash >> 1) as i64))
}
