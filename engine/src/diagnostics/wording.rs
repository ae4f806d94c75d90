//! The one line that says what went wrong.

use super::place::Position;
use super::{display, text};
use crate::heap::{Name, Value};
use crate::vm::{Limit, ModuleRef, Problem, Realm, Standard, Vm, describe};

/// What an error that the engine made says, both in a report and when it is printed.
pub fn problem(realm: &Realm, problem: &Problem) -> String {
    let shown = |name: &Name| text::name(name.as_str());
    let subject = |value: Value| realm.identify(value).map_or(describe(value).into(), |it| format!("`{}`", it.name()));
    match problem {
        Problem::Text { message, .. } => text::line(message),
        Problem::WrongValue { message, .. } => text::line(message),
        Problem::UnknownName { name, is_assignment: false, .. } => format!("there is no `{}` in scope", shown(name)),
        Problem::UnknownName { name, .. } => format!("there is no `{}` to assign to", shown(name)),
        Problem::NoSlot { name, receiver } => format!("{} has no slot `{}`", subject(*receiver), shown(name)),
        Problem::NotLocal { name, receiver } => format!("{} has no local slot `{}`", subject(*receiver), shown(name)),
        Problem::NotAMethod { name, found } => format!("`{}` is {}, not a method", shown(name), describe(*found)),
        Problem::NoHome => "there is no running function to return from".into(),
        Problem::Syntax(errors) => {
            let position = Position::of(&errors.source, errors.diagnostics[0].span);
            format!("cannot import a file that has a syntax error, at {position}")
        }
    }
}

/// An error that a script or a provider made. `module` is where it was signalled.
pub fn error_object(vm: &mut Vm, error: Value, module: Option<ModuleRef>) -> String {
    let standard = vm.realm.nearest_standard(error);
    let name = module.and_then(|module| prototype_name(vm.realm, error, module));
    let name = name.as_deref().unwrap_or(standard.name());
    let message = vm.heap.intern("message");
    match vm.lookup(error, message).and_then(|(message, _)| message.as_str()) {
        Some(message) if standard == Standard::ForeignError => format!("{name}: {}", text::line(message.as_str())),
        _ => format!("unhandled {name}{}", display::slots(vm, error)),
    }
}

/// Objects have no names, but a module, or one that it imports, usually holds an error's prototype in a slot.
fn prototype_name(realm: &Realm, error: Value, module: ModuleRef) -> Option<String> {
    const MOST_SEARCHED: usize = 256;
    let mut slots = module.context.entries();
    let imported = slots.iter().filter_map(|(_, value)| value.as_object()).filter(|it| it.observer().is_some());
    let theirs: Vec<(Name, Value)> =
        imported.take(MOST_SEARCHED).flat_map(|module| module.entries()).take(64 * MOST_SEARCHED).collect();
    slots.extend(theirs);
    // A slot with a lower-case name is likely to hold one error, or one that it was made from, rather than a kind.
    slots.retain(|(name, value)| value.as_object().is_some() && name.as_str().starts_with(char::is_uppercase));
    let mut ancestors =
        realm.ancestry(error).take(MOST_SEARCHED).take_while(|&ancestor| realm.identify(ancestor).is_none());
    let (name, _) = ancestors.find_map(|ancestor| slots.iter().find(|(_, value)| value.same_words(ancestor)))?;
    Some(text::name(name.as_str()))
}

/// The message for a limit, and its help.
pub fn limit(limit: Limit) -> (String, Option<&'static str>) {
    const ENDLESS: &str = "look for a loop that never ends, or spread the work over several frames";
    match limit {
        Limit::CallDepth(depth) => (
            format!("calls are nested past the limit of {depth} (`max_call_depth`)"),
            Some("look for a recursion that never ends; if this depth is meant, the host can raise the limit"),
        ),
        Limit::CallbackDepth => (
            "the host's functions and their callbacks are nested past the limit of the thread's stack".into(),
            Some("look for a recursion that never ends; or the host can use a thread with a larger stack"),
        ),
        Limit::Memory(bytes) => (
            format!("memory has run past the limit of {} (`max_memory`)", size(bytes)),
            Some("look for data that only grows, or a recursion that never ends; or the host can raise the limit"),
        ),
        Limit::Fuel(units) => (format!("the script has run past the limit of {units} units of `fuel`"), Some(ENDLESS)),
        Limit::Time(time) => {
            (format!("the script has run past the time limit of {time:?} (`time_limit`)"), Some(ENDLESS))
        }
        Limit::Interrupted => ("the host has interrupted the script".into(), None),
        Limit::Closing => ("the Process is ending".into(), None),
        Limit::OutputClosed => ("the output has been closed".into(), None),
    }
}

/// In the largest unit that is exact.
fn size(bytes: usize) -> String {
    let mut units = [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter();
    let (shift, unit) = units.find(|&(shift, _)| bytes.trailing_zeros() >= shift).unwrap_or((0, "bytes"));
    format!("{} {unit}", bytes >> shift)
}
