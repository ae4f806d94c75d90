//! The `math:` modules as scripts see them, both linked in and loaded from the shared library.

mod random;
mod scalar;
mod vector;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use protos::{Engine, FromScript, Result, Threads};
use protos_std_math::StdMath;

const PRELUDE: &str = r#"
    M: import("math:scalar"); Random: import("math:random"); V: import("math:vector")
    vec2: V.vec2; vec3: V.vec3; quat: V.quat; mat4: V.mat4
    Data: import("std:data"); List: import("std:collections/list"); Text: import("std:text/string")
    big: 1 << 100; least: -(1 << 63); nan: 0.0 / 0.0; inf: 1.0 / 0.0
"#;

/// The outcome, which must not depend on how the provider got into the engine.
#[track_caller]
fn eval<T: for<'a> FromScript<'a> + PartialEq + std::fmt::Debug>(text: &str) -> Result<T> {
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}protos_math{DLL_SUFFIX}"));
    let [mut linked, mut loaded] = [(); 2].map(|()| Engine::builder().threads(Threads::Inline).build().unwrap());
    linked.register_provider::<StdMath>()?;
    // SAFETY: it is this crate's own library.
    unsafe { loaded.load_provider_library(library) }?;
    let [linked, loaded] = [linked, loaded].map(|mut engine| engine.eval_as::<T>(format!("{PRELUDE}{text}")));
    assert_eq!(linked.as_ref().map_err(|it| it.message()), loaded.as_ref().map_err(|it| it.message()), "{text}");
    linked
}

/// Checks what `print` would write for each script's last value.
#[track_caller]
fn shows(cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let shown = eval::<String>(&format!("Text.of((() => {{ {script} }})())"));
        assert_eq!(shown.unwrap_or_else(|error| panic!("{error}")), *expected, "{script}");
    }
}

/// Checks a part of each script's error.
#[track_caller]
fn refuses(cases: &[(&str, &str)]) {
    for (script, part) in cases {
        let error = eval::<()>(script).expect_err(script);
        assert!(error.message().contains(part), "{script}: {error}");
    }
}
