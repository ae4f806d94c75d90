//! `std:runtime`: what is running the script.

use std::env::consts::{ARCH, OS};

use super::Library;
use crate::heap::State;
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library::of(&[Native::exact("info", 0, info)]);

fn info(vm: &mut Vm, _: Args<'_>) -> Outcome {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    let facts = [
        ("implementation", "Protos"),
        ("implementationVersion", VERSION),
        ("engineVersion", VERSION),
        ("platform", &format!("{OS}-{ARCH}")),
    ];
    let info = vm.plain_object(facts.len());
    for (name, text) in facts {
        let text = vm.string(text)?;
        vm.define(info, name, text);
    }
    vm.restrict(info, State::Frozen);
    Ok(info.value())
}
