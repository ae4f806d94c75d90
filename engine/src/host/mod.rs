//! What a Rust program sees.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::compile::{Author, Unit};
use crate::vm::{Limits, Note, Realm, RealmBuilder, Stress, Vm};
use crate::{builtins, library, modules};

static REALM: LazyLock<Realm> = LazyLock::new(|| {
    let mut realm = RealmBuilder::new();
    builtins::install(&mut realm);
    library::install(&mut realm);
    modules::install(&mut realm);
    realm.finish(builtins::map::ADD_ENTRY)
});

/// Runs a file.
pub fn run_file(path: &Path, stress: Option<Stress>) -> Result<(), String> {
    let mut vm = Vm::new(&REALM, Limits { memory: 2 << 30, call_depth: 200_000 });
    vm.stress = stress;
    let source = modules::read_source(path, path).map_err(|error| error.to_string())?;
    let unit = Unit::new(source, Author::User)
        .map_err(|errors| errors.source.render("Syntax error", &errors.diagnostics[0]))?;
    let module = modules::entry_module(&mut vm, path, Arc::new(unit));
    let body = vm.module_body(module);
    vm.call(body, 0).map(drop).map_err(|raised| {
        let escape = vm.take_escape(raised);
        let message = match escape.cause {
            Ok(error) => Note::of(error).map_or_else(
                || builtins::display::brief(&vm, error),
                |note| crate::diagnostics::message(vm.realm, &note.problem),
            ),
            Err(limit) => format!("{limit:?}"),
        };
        let place = escape.trace.inner.first();
        place.map_or(message.clone(), |at| {
            at.unit.source.render("Runtime error", &crate::syntax::Diagnostic::new(at.span, message))
        })
    })
}
