//! Which providers an engine accepts, and exposes.

use protos::{Engine, ErrorKind, Result, protos_module};

use crate::support::assert_fails;

/// Defines a provider with a `ping()` in each of these modules.
macro_rules! provider {
    ($name:ident $(, $specifier:literal $function:ident)*) => {
        #[derive(Default)]
        struct $name;

        $(
            #[protos_module($specifier)]
            impl $name {
                #[protos(name = "ping")]
                fn $function() -> &'static str {
                    stringify!($name)
                }
            }
        )*
    };
}

#[test]
fn an_engine_exposes_only_what_was_registered() -> Result<()> {
    provider!(Odd, "a1+b.c-d:x/y:z" ping);
    let ping = r#"import("a1+b.c-d:x/y:z").ping()"#;
    let mut engine = Engine::new();
    engine.register_provider::<Odd>()?;
    assert_eq!(engine.eval_as::<&str>(ping)?, "Odd");
    assert_fails(Engine::new().eval(ping), ErrorKind::Runtime, "no provider has the scheme `a1+b.c-d:`");
    Ok(())
}

#[test]
fn bad_and_reserved_schemes_are_refused() {
    macro_rules! refused {
        ($words:literal: $($specifier:literal),*) => {$({
            provider!(Refused, $specifier ping);
            assert_fails(Engine::new().register_provider::<Refused>(), ErrorKind::Usage, $words);
        })*};
    }
    refused!("does not match": ":x", "Game:x", "9lives:x", "my_game:x", "é:x");
    refused!("is reserved": "std:x", "self:x", "dep:x", "app:x", "tool-shared:x");
}

#[test]
fn a_refused_provider_leaves_nothing_behind() -> Result<()> {
    provider!(Empty);
    provider!(Split, "one:x" first, "two:x" second);
    provider!(Clash, "one:x" first, "one:x" second);
    provider!(Owner, "one:x" ping);
    provider!(Rival, "one:y" ping);
    let mut engine = Engine::new();
    assert_fails(engine.register_provider::<Empty>(), ErrorKind::Usage, "Empty`: it has no `impl` block");
    assert_fails(engine.register_provider::<Split>(), ErrorKind::Usage, "`one:` and `two:`");
    assert_fails(engine.register_provider::<Clash>(), ErrorKind::Usage, "`one:x` has two members named `ping`");
    engine.register_provider::<Owner>()?;
    assert_fails(engine.register_provider::<Owner>(), ErrorKind::Usage, "already registered");
    assert_fails(engine.register_provider::<Rival>(), ErrorKind::Usage, "::Owner`");
    assert_eq!(engine.eval_as::<&str>(r#"import("one:x").ping()"#)?, "Owner");
    assert_fails(engine.eval(r#"import("one:y")"#), ErrorKind::Runtime, "has only one:x");
    Ok(())
}
