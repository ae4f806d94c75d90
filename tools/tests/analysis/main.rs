//! The checker, the declarations and the language server, through their public interfaces.

mod api;
mod check;
mod client;
mod host;
mod repository;
mod rough_input;
mod server;
