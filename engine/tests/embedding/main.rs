//! The engine as a host sees it.

mod first_program;
