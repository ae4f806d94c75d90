//! Hot reload: what was edited changes, and everything else keeps its live value.
//!
//! ```text
//! watcher, or the host -> edits -> hub -> batches -> transaction -> reports
//!                                                    plan, lineage, undo
//! ```
//!
//! Files are parsed and outlined before they get here. Each Actor then compares the new outline with that of the
//! version it runs, so the work is in proportion to the file and to the waiting tasks, and never to the heap.

mod batches;
mod effects;
#[cfg_attr(not(feature = "watch"), path = "no_folders.rs")]
mod folders;
mod hiding;
mod history;
mod hub;
mod lineage;
mod plan;
mod report;
mod slots;
mod stale;
mod transaction;
mod undo;
mod watcher;

use std::sync::Arc;

pub use self::batches::{forget, receive};
pub use self::hub::{Hub, News, enrol};
pub use self::report::{Change, ChangeKind, Report};
pub use self::watcher::Watcher;
use crate::compile::{Author, Unit};
use crate::diagnostics::Error;
use crate::syntax::Source;

/// The new text of one module.
#[derive(Clone)]
pub struct Edit {
    pub key: String,
    pub unit: Result<Arc<Unit>, Error>,
}

impl Edit {
    /// Does all of a reload's work that needs no heap.
    pub fn compile(key: String, source: Source) -> Edit {
        let unit = Unit::new(source, Author::User).map(Arc::new).map_err(|errors| Error::from_syntax(*errors));
        unit.iter().for_each(|unit| _ = unit.outline());
        Edit { key, unit }
    }
}

/// Whether this is all that a file holds between an editor's truncating it and writing it.
pub fn is_blank(text: &str) -> bool {
    text.trim_start_matches(['\u{feff}', '\0']).trim().is_empty()
}
