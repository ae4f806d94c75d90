//! Advice for mistakes that only show when a script runs.
//!
//! A hint shows the rewrite, in the user's own text when that is short, and otherwise with a stand-in such as `x`.
//! The mistakes that the text alone gives away are in `syntax::hints`.

mod names;
mod returns;
mod slots;
mod spelling;
mod values;

pub use self::names::habit as name_habit;
pub use self::slots::member_habit;
pub use self::spelling::{nearest, slot_names};
use super::site::Site;
use crate::vm::{Problem, Vm};

const IMPORT_TEXT: &str = "with `Text: import(\"std:text/string\")`";
const IMPORT_LIST: &str = "with `List: import(\"std:collections/list\")`";

/// There is no `site` when the host itself made the mistake.
pub fn help(vm: &mut Vm, problem: &Problem, site: Option<Site<'_>>) -> Option<String> {
    match *problem {
        Problem::Text { ref help, .. } => help.as_deref().map(String::from),
        Problem::WrongValue { purpose, found, .. } => values::wrong_value(purpose, found, site?),
        Problem::UnknownName { name, this, is_assignment: false } => names::unknown(vm, name.as_str(), this, site?),
        Problem::UnknownName { name, this, is_assignment: true } => Some(names::unassignable(vm, name, this, site?)),
        Problem::NoSlot { name, receiver } => slots::missing(vm.realm, name.as_str(), receiver, site),
        Problem::NotLocal { name, receiver } => slots::not_local(vm, name, receiver, site?),
        Problem::NotAMethod { name, found } => slots::not_a_method(name.as_str(), found, site?),
        Problem::NoHome => returns::no_home(site?),
        Problem::Syntax(_) => None,
    }
}
