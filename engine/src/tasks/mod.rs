//! Futures, tasks and the scheduler of one domain, and how other domains and Rust futures reach it.
//!
//! A task is a fiber and a [`Future`]. Waking one is a push on the domain's own
//! queue. Only what comes from outside goes through a [`Port`] or the domain's
//! smol executor, so a domain that has neither takes no lock and starts no thread.
//!
//! Invariants: settling a Future runs no script. Every pending task is reachable
//! from the root scope through its owners, so the queues need not be traced.

mod allowance;
mod between_turns;
mod combine;
mod driver;
mod entry;
mod feed;
mod future;
mod methods;
mod native;
mod outlook;
mod ownership;
mod port;
mod queue;
mod reports;
mod scheduler;
mod task;
pub mod time;

pub use self::between_turns::{Unfinished, call_without_waiting, for_each_fiber, start_now};
pub use self::combine::{first, relay};
pub use self::driver::{drive, run_input, run_program, run_until, tick};
pub use self::entry::{finish_entry, heed_stop};
pub use self::feed::{Feed, Served, feed, serve};
pub use self::future::{Canceller, Future, Observer, Settled};
pub use self::methods::install;
pub use self::native::{Completion, abandon_rust_futures, executor, spawn_native};
pub use self::outlook::Origin;
pub use self::ownership::{Owner, cancel_all};
pub use self::port::{Port, Token, lock};
pub use self::reports::{Reporter, report, report_later, report_unless_asked, report_unobserved};
pub use self::scheduler::{join_process, live_count, port, set_exclusive};
pub use self::task::{Class, Options, abandon, spawn};
