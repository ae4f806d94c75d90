//! The provider contract, for providers that are linked in and for the same ones loaded from a shared library.

#[cfg(target_os = "linux")]
mod c;
mod callbacks;
mod closures;
mod data;
mod declarations;
mod example;
mod functions;
mod lending;
mod lifetimes;
mod limits;
mod support;
mod types;

/// After a change to a message, or to the compiler, `TRYBUILD=overwrite` writes the new expectations.
#[test]
fn misuse_fails_to_compile_on_the_users_own_tokens() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
