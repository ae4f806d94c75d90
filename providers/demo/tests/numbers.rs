//! `demo:numbers`, linked in and loaded.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use protos::Engine;

#[test]
fn it_is_the_same_either_way() -> protos::Result<()> {
    let (mut linked, mut loaded) = (Engine::new(), Engine::new());
    linked.register_provider::<protos_demo::Demo>()?;
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}protos_demo{DLL_SUFFIX}"));
    // SAFETY: it is this package's own library.
    unsafe { loaded.load_provider_library(library) }?;

    for engine in [&mut linked, &mut loaded] {
        for claim in [
            r#"import("demo:numbers") === n"#,
            "n.twice(21) === 42",
            "n.twice !== n.twice",
            "thrown(() => n.twice(0.5)).parent() === Error",
            r#"thrown(() => n.twice("4")).parent() === Error"#,
            "thrown(() => n.twice(1 << 63)).parent() === Error",
            "thrown(() => n.twice(n: 1)).parent() === Error",
            "foreign(() => n.twice()).message === null",
            "foreign(() => n.twice(1, 2)).message === null",
            r#"foreign(() => n.twice(1 << 62)).message === "too large""#,
            "thrown(() => n.half).parent() === SlotNotFound",
            r#"thrown(() => import("demo:words")).parent() === Error"#,
        ] {
            let names = r#"n: import("demo:numbers")
                thrown: (action) => Error.handle(action, (error) => error)
                foreign: (action) => ForeignError.handle(action, (error) => error)"#;
            assert!(engine.eval_as::<bool>(format!("{names}\n{claim}"))?, "{claim}");
        }
    }
    Ok(())
}
