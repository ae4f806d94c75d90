//! The formatter: its layout by example, and its promises over every script of the repository.

mod layout;
mod properties;
