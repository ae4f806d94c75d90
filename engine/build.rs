//! Chooses how instructions are dispatched, and lists the engine's own scripts.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    choose_dispatch();
    choose_tiers();
    list_scripts()
}

/// Writes an array of the path and text of every `.protos` file in `src`, which is what a core root must supply.
fn list_scripts() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let (mut folders, mut rows) = (vec![String::new()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(Path::new("src").join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".protos") {
                rows.push(format!(
                    r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", {path:?})))"#
                ));
            }
        }
    }
    rows.sort();
    let output = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&output).join("scripts.rs"), format!("[{}]", rows.join(",\n")))
}

/// Decides whether instruction handlers may jump straight to one another.
///
/// Stable Rust does not promise tail calls, so `cfg(threaded)` is set only
/// where LLVM is known to make them: optimised, uninstrumented builds for
/// x86-64 and AArch64. Everywhere else each handler returns to a loop.
fn choose_dispatch() {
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

/// Sets `cfg(jit)` where the feature is on and the target is one that the compiler supports.
fn choose_tiers() {
    let is_set = |name: &str| env::var_os(name).is_some();
    let is_supported = is_set("CARGO_CFG_UNIX") && env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    println!("cargo::rustc-check-cfg=cfg(jit)");
    if is_set("CARGO_FEATURE_JIT") && is_supported && !is_set("CARGO_CFG_MIRI") {
        println!("cargo::rustc-cfg=jit");
    }
}
