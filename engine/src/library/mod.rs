//! The `std:` modules.
//!
//! A member that the specification defines behaves as a plain Closure does: it
//! ignores a surplus argument, and takes a missing one as `null`. Our own
//! extensions count their arguments, as the built-in methods do.

mod bounds;
mod collections;
mod data;
mod json;
mod layouts;
mod math;
mod network;
mod runtime;
mod streams;
mod tasks;
mod test;
mod text;
mod time;

use crate::heap::{Gc, Object};
use crate::vm::{Native, RealmBuilder, Script, Standard, Vm};

/// One module. Its members are its natives, then what `fill` adds, then what its script publishes with `this.name:`.
pub struct Library {
    pub natives: &'static [Native],
    pub fill: fn(&mut Vm, Gc<Object>),
    pub script: Option<&'static Script>,
}

impl Library {
    const EMPTY: Library = Library { natives: &[], fill: |_, _| {}, script: None };

    pub const fn of(natives: &'static [Native]) -> Library {
        Library { natives, ..Library::EMPTY }
    }
}

/// Makes a standard object a member of `module`, under its own name.
fn publish(vm: &mut Vm, module: Gc<Object>, which: Standard) {
    vm.define(module, which.name(), vm.realm.object(which).value());
}

/// Every module, by what follows `std:`.
pub static LIBRARIES: &[(&str, &Library)] = &[
    ("collections/array", &collections::array::LIBRARY),
    ("collections/identity_set", &collections::set::IDENTITY_LIBRARY),
    ("collections/list", &collections::list::LIBRARY),
    ("collections/map", &collections::map::LIBRARY),
    ("collections/range", &collections::RANGE_LIBRARY),
    ("collections/set", &collections::set::LIBRARY),
    ("data", &data::LIBRARY),
    ("io/buffered_reader", &streams::BUFFERED_READER),
    ("io/buffered_writer", &streams::BUFFERED_WRITER),
    ("io/files", &streams::FILES),
    ("io/process_streams", &streams::PROCESS_STREAMS),
    ("json/json", &json::LIBRARY),
    ("math/integer", &math::INTEGER_LIBRARY),
    ("math/linear_algebra", &math::linear_algebra::LIBRARY),
    ("math/math", &math::LIBRARY),
    ("network/ip_addresses", &network::ADDRESSES_LIBRARY),
    ("network/ip_endpoints", &network::ENDPOINTS_LIBRARY),
    ("runtime", &runtime::LIBRARY),
    ("tasks", &tasks::LIBRARY),
    ("test/assertions", &test::ASSERTIONS_LIBRARY),
    ("test/test", &test::TEST_LIBRARY),
    ("text/ansi", &text::styled::ANSI_LIBRARY),
    ("text/base64url", &text::base64url::LIBRARY),
    ("text/color_mode", &text::color_mode::LIBRARY),
    ("text/latin1", &streams::LATIN1),
    ("text/string", &text::LIBRARY),
    ("text/style", &text::style::LIBRARY),
    ("text/styled_text", &text::styled::LIBRARY),
    ("text/utf16be", &streams::UTF16BE),
    ("text/utf16le", &streams::UTF16LE),
    ("text/utf8", &streams::UTF8),
    ("time", &time::LIBRARY),
];

/// Gives the library's shared prototypes their methods.
pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::List, collections::list::METHODS);
    realm.methods(Standard::Vector, math::linear_algebra::VECTOR_METHODS);
    realm.methods(Standard::Matrix, math::linear_algebra::MATRIX_METHODS);
    realm.methods(Standard::Style, text::style::METHODS);
    realm.methods(Standard::Promise, tasks::PROMISE_METHODS);
    realm.methods(Standard::Scope, tasks::SCOPE_METHODS);
}
