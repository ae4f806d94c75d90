//! `ForeignError`, and panics.

use protos::{Engine, ErrorKind, OnError, Result};

use super::check;
use super::toy::{IMPORT, Toy, with_toy};
use crate::support::assert_fails;

const CAUGHT: &str = "caught: (body) => ForeignError.handle(body, (error) => error)";

#[test]
fn a_foreign_error_has_six_slots_and_a_chain() {
    with_toy(|engine, _| {
        let length = "length: (e) => { n: 0; while(e !== null) { n = n + 1; e = e.cause }; n }";
        let rows = [
            (
                "caught(() => m.fail()).slotNames()",
                r#"["category", "cause", "foreignCategory", "language", "message", "operation"]"#,
            ),
            (
                "e: caught(() => m.fail()); [e.language, e.operation, e.category, e.foreignCategory, e.message, e.cause]",
                r#"["toy", "execute", "value", "ToyError", "it failed", null]"#,
            ),
            ("[caught(() => m.fail()).parent() === ForeignError, ForeignError.parent() === Error]", "[true, true]"),
            ("caught(() => m.fail()) === caught(() => m.fail())", "false"),
            ("caught(() => m.list()[0]).operation", "readElement"),
            (
                "e: caught(() => m.chain(2)); [e.message, e.cause.message, e.cause.parent() === ForeignError]",
                r#"[null, "root", true]"#,
            ),
            ("[length(caught(() => m.chain(5))), length(caught(() => m.chain(500)))]", "[5, 32]"),
            ("length(caught(() => m.cyclic()))", "1"),
        ];
        check(engine, &format!("{IMPORT}; {CAUGHT}; {length}"), &rows)?;
        let words = "`execute` failed in toy: ToyError: it failed";
        assert_fails(engine.eval(format!("{IMPORT}; m.fail()")), ErrorKind::Runtime, words);
        let words = "argument 2 of `call`: an Array cannot cross to toy";
        assert_fails(engine.eval(format!("{IMPORT}; m.list(1, [])")), ErrorKind::Runtime, words);
        Ok(())
    });
}

#[test]
fn a_failed_acquisition_is_tried_again() {
    with_toy(|engine, toy| {
        let rows = [
            (r#"e: caught(() => import("toy:flaky")); [e.operation, e.message]"#, r#"["acquireModule", "not yet"]"#),
            (r#"import("toy:flaky").small"#, "5"),
        ];
        check(engine, CAUGHT, &rows)?;
        assert_eq!([toy.log.count("openSession"), toy.log.count("acquireModule")], [1, 2]);
        Ok(())
    });
}

#[test]
fn a_session_that_fails_to_open_is_never_closed() -> Result<()> {
    let mut engine = Engine::builder().provider_option("toy", "broken", "yes").on_error(OnError::Continue).build()?;
    let toy = Toy::new("toy");
    engine.register_bridge(toy.clone())?;
    check(&mut engine, CAUGHT, &[(r#"caught(() => import("toy:main")).operation"#, "openSession"); 2])?;
    drop(engine);
    assert_eq!([toy.log.count("openSession"), toy.log.count("closeSession")], [2, 0]);
    Ok(())
}

#[test]
fn every_panic_is_contained() {
    with_toy(|engine, toy| {
        for (method, expression, outcome) in [
            ("canonicalTarget", "1", "Error"),
            ("openSession", "1", "ForeignError"),
            ("facadeScript", "1", "Error"),
            ("acquireModule", "1", "ForeignError"),
            ("classify", "1", "ForeignError"),
            ("canFaithfullyReadMember", "m.small", "Error"),
            ("readMember", "m.small", "ForeignError"),
            ("acceptsArgument", "m.echo(1)", "Error"),
            ("acceptsArgument", "m.echo(() => 1)", "Error"),
            ("execute", "m.apply(() => 1)", "ForeignError"),
            ("execute", "e: caught(() => m.echo(1)); [e.language, e.message]", r#"["toy", null]"#),
            ("describeFailure", "m.fail()", "ForeignError"),
            ("writeMember", r#"Interop.writeMember(m.list(), "a", 1)"#, "ForeignError"),
            ("instantiate", "Interop.instantiate(m.Maker)", "ForeignError"),
            ("readElement", "m.list(1)[0]", "ForeignError"),
            ("writeElement", "m.list(1).atPut(0, 1)", "ForeignError"),
            ("openIterator", "m.list(1).each((x) => x)", "ForeignError"),
            ("iteratorNext", "m.list(1).each((x) => x)", "ForeignError"),
            ("dropHandle", "m.list(1).each((x) => x); 1", "1"),
        ] {
            *toy.trap.lock().unwrap() = method;
            check(engine, &format!("{IMPORT}; {CAUGHT}"), &[(expression, outcome)])?;
            assert_eq!(*toy.trap.lock().unwrap(), "", "it was not reached");
        }
        let other = Toy::new("other");
        *other.trap.lock().unwrap() = "language";
        assert_fails(engine.register_bridge(other), ErrorKind::Usage, "trapped language");
        *toy.trap.lock().unwrap() = "closeSession";
        check(engine, IMPORT, &[("m.apply((x) => x + 1, 1)", "2")])
    });
}
