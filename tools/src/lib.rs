//! Tools that read Protos source without running it. They share the engine's parser.
//!
//! [`Api`] exports what a host's modules offer, and [`Checker`] finds mistakes in scripts against that. The feature
//! `server`, which is on by default, adds the language server.

#![cfg_attr(not(feature = "server"), allow(dead_code, reason = "only an editor asks some questions"))]

mod api;
mod check;
mod file;
mod format;
pub mod highlight;
mod infer;
#[cfg(feature = "server")]
pub mod server;
mod workspace;

pub use api::Api;
pub use check::{Checker, Finding, Report, Rule, Severity};
pub use format::{FormatError, format};

#[cfg(doctest)]
#[doc = include_str!("../../docs/check.md")]
struct CheckManual;
