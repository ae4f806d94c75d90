//! Decides whether instruction handlers may jump straight to one another.
//!
//! Stable Rust does not promise tail calls, so `cfg(threaded)` is set only
//! where LLVM is known to make them: optimised, uninstrumented builds for
//! x86-64 and AArch64. Everywhere else each handler returns to a loop.

use std::env;

fn main() {
    let var = |name: &str| env::var(name).unwrap_or_default();
    let optimised =
        matches!(var("OPT_LEVEL").as_str(), "2" | "3") && env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none();
    let known_target = matches!(var("CARGO_CFG_TARGET_ARCH").as_str(), "x86_64" | "aarch64");
    let flags = var("CARGO_ENCODED_RUSTFLAGS");
    let altered = ["opt-level", "sanitizer", "instrument", "profile-generate", "codegen-backend", "debug-assertions"]
        .iter()
        .any(|flag| flags.contains(flag));

    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    if optimised && known_target && !altered && env::var_os("CARGO_CFG_MIRI").is_none() {
        println!("cargo::rustc-cfg=threaded");
    }
}
