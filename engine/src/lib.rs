//! A fast, safe scripting engine for Rust games and apps, running the Protos language.
//!
//! An [`Engine`] runs scripts and calls their functions. [`protos_module`] makes Rust code a module that they import.
//!
//! ```
//! use protos::{Engine, Function, protos_module};
//!
//! #[derive(Default)]
//! struct Dice;
//!
//! #[protos_module("game:dice")]
//! impl Dice {
//!     fn highest_roll(count: u32, sides: u32) -> u32 {
//!         count * sides
//!     }
//! }
//!
//! let mut engine = Engine::new();
//! engine.register_provider::<Dice>()?;
//! engine.eval(r#"Dice: import("game:dice"); damage: (bonus) => { Dice.highestRoll(2, 6) + bonus }"#)?;
//!
//! let damage: Function = engine.bindings().get("damage")?;
//! assert_eq!(engine.call::<i64>(&damage, (3,))?, 15);
//! # Ok::<(), protos::Error>(())
//! ```

mod actors;
mod builtins;
mod compile;
mod convert;
mod diagnostics;
mod domains;
mod foreign;
mod heap;
mod host;
mod io;
mod library;
mod modules;
mod number;
mod parallel;
mod reload;
pub mod syntax;
mod tasks;
pub mod tooling;
mod transfer;
mod vm;

pub use convert::{
    Arguments, BigNumber, Bytes, ConversionError, Converted, Family, FromScript, Function, Incoming, IntoArgs,
    IntoScript, Name, Number, Object, Outgoing, Ref, RefMut, Serde, SlotName, ToScript, Traced, Tracer, Value,
};
pub use diagnostics::{Error, ErrorKind, FunctionTime, Position, Profile, StackFrame};
pub use domains::Threads;
pub use foreign::{
    Context, Environment, HostFunction, HostType, Module, Pack, ProxyField, ProxyType, bridge, declarations,
};
pub use glam::{self, Vec2, Vec3};
pub use host::{Bindings, Builder, Engine, Interrupter, OnError, Profiler, Task};
pub use io::files::{Abilities, EntryKind, FileTree, OpenFile, OpenOptions};
pub use modules::{AssetChanges, AssetSource, Package};
pub use num_bigint::BigInt;
pub use protos_macros::{HostType, protos_methods, protos_module};
pub use reload::{Change, ChangeKind, Report};
#[doc(hidden)]
pub use vm::{JitStress, Stress};

/// The outcome of a call into the engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/limits.md")]
struct LimitsManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/providers.md")]
struct ProvidersManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/shared-libraries.md")]
struct SharedLibrariesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/reload.md")]
struct ReloadManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/bridges.md")]
struct BridgesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tasks.md")]
struct TasksManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/profiling.md")]
struct ProfilingManual;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// For the code that the macros write. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;
    pub use linkme;
    pub use smol::unblock;

    pub use crate::convert::{Claimed, Viewed};
    pub use crate::foreign::generated::*;
}
