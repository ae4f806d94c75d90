//! Host types, as scripts and hosts see them.

use protos::{Function, Object, Ref, RefMut, Value};
use protos_conformance::types::{Body, Id, Span};

use crate::support::{WAYS, Way, builder, check};

#[test]
fn a_host_value_is_a_closed_object() {
    check(&[
        ("b: K.Body(1); for(i, 0, 3) { b.x = b.x + b.topSpeed }; b", "Body{x: 28.0, topSpeed: 9.0}"),
        ("[K.Body(1, topSpeed: 2).topSpeed, K.Body.LIMIT, K.Body.atRest().x]", "[2.0, 9.0, 0.0]"),
        ("[K.Body.recognizes(K.Body(1)), K.Body.recognizes(K.Row()), K.Body.recognizes(1)]", "[true, false, false]"),
        ("b: K.Body(1); [b === b, b == K.Body(1), %{ b: 2 }[b]]", "[true, false, 2]"),
        ("K.Body(1).topSpeed = 2", "Error: cannot assign `topSpeed`: that slot of a `Body` is read-only"),
        (r#"K.Body(1).x = "far""#, "Error: argument `value` of `x`: expected a real Number, found a String"),
        ("K.Body(1).y: 2", "Error: ..."),
        ("K.Body(1).x: 2", "Error: ..."),
        ("K.Body(1).y", "SlotNotFound: a `Body` has no slot `y`"),
        ("K.Body(1).parent().absorb = 1", "Error: ..."),
        ("K.Body(1)()", "Error: ..."),
        (
            r#"b: K.Body(1); [b.slotNames(), b.hasSlot("x"), b.hasSlot("absorb")]"#,
            r#"[["topSpeed", "x"], true, false]"#,
        ),
        (r#"K.Body(1).removeSlot("x")"#, "Error: ..."),
        ("b: K.Body(1); b.x = 2; b.freeze(); [caught(() => { b.x = 3 }).parent() === Error, b.x]", "[true, 2.0]"),
        ("o: { ...K.Body(1) }; o.x = 4; o", "{x: 4, topSpeed: 9.0}"),
        (r#"b: K.Body(1); D: import("std:data"); D.setSlot(b, "x", 2); [b.x, D.copy([b])[0] === b]"#, "[2.0, true]"),
        (r#"import("std:data").toJson([K.Body(1)])"#, "Error: `toJson` cannot write `value[0]`: it is a `Body`..."),
        ("xs: [K.Body(1), { x: 2 }, K.flat(3, 0), K.Body(4)]; t: 0; for(i, 0, 8) { t = t + xs[i % 4].x }; t", "20.0"),
        (
            "set: (o) => { o.x = 5 }; a: K.Body(1); b: K.Body(1).freeze(); set(a); set(a); caught(() => set(b)); b.x",
            "1.0",
        ),
    ]);
}

#[test]
fn a_wrong_receiver_is_an_error() {
    check(&[
        ("b: K.Body(1); child: b {}; child.x", "1.0"),
        (
            "b: K.Body(1); child: b {}; child.intoX()",
            "Error: the receiver of `intoX`: expected a `Body`, found an object",
        ),
        ("K.Body(1).parent().intoX()", "Error: the receiver of `intoX`: expected a `Body`, found an object"),
        ("K.Row().parent().each(print)", "Error: ..."),
        ("K.Body(1) + K.Row()", "Error: argument `other` of `+`: expected a `Body`, found a `Row`"),
        ("K.rival(K.id(0))", "Error: argument `team` of `rival`: expected a `Team`, found an `Id`"),
    ]);
}

#[test]
fn operators_indexing_and_iteration_work() {
    check(&[
        ("[(K.Body(1) + K.Body(2)).x, (-K.Body(1)).x, K.Body(1) < K.Body(2)]", "[3.0, -1.0, true]"),
        ("r: K.Row(1, 2); [r[0] = 7, r[0], K.total(r), r[1]]", "[7, 7, 9, 2]"),
        ("K.Row()[0]", "ForeignError: `at` failed: no such cell"),
        (
            "[K.Row(1) == K.Row(1), K.Row(1) != K.Row(2), K.Row(1) == 1, %{ K.Row(1): 5 }[K.Row(1)]]",
            "[true, true, false, 5]",
        ),
        ("r: K.Row(1, 2); t: 0; [r.each((n) => { r[1] = 0; t = t + n }) === r, t]", "[true, 3]"),
        ("t: 0; for(n in K.Row(1, 2)) { t = t + K.later(n).value() }; [t, List.from(K.Row(4))]", "[3, List[4]]"),
    ]);
}

#[test]
fn borrows_keep_rusts_rules() {
    check(&[
        ("a: K.Body(1); b: K.Body(2); a.absorb(b); a.absorb(); [a.x, b.x, (a + a).x]", "[3.0, 0.0, 6.0]"),
        ("b: K.Body(1); b.absorb(b)", "Error: argument `other` of `absorb`: the `Body` is already borrowed mutably"),
        ("b: K.Body(1); caught(() => b.absorb(b)); b.x = 2; b.during(() => b.x)", "2.0"),
        (
            "b: K.Body(1); b.during(() => { b.x = 2 })",
            "Error: the receiver of `x`: the `Body` is already borrowed, so...",
        ),
        (
            "b: K.Body(1); b.during(() => b.intoX())",
            "Error: the receiver of `intoX`: the `Body` is already borrowed...",
        ),
        ("b: K.Body(1); caught(() => K.consume(b, null)); caught(() => b.absorb(1)); b.x = 2; b.intoX()", "2.0"),
        ("b: K.Body(1); caught(() => K.outlast([], [b, 1], () => 0)); b.intoX()", "1.0"),
        ("b: K.Body(1); o: { f: () => b.during(() => { ^1 }) }; o.f(); caught(() => b.during(fail)); b.intoX()", "1.0"),
        ("b: K.Body(1); K.consume(b, 2); b.x", "Error: the receiver of `x`: the `Body` has been moved to the host"),
        ("b: K.Body(1); [b.intoX(), b]", "[1.0, Body{<unavailable>}]"),
        (r#"b: K.Body(1); caught(() => K.consume(b, "2")); [b.x, K.consume(null, 1)]"#, "[1.0, null]"),
    ]);
}

#[test]
fn enums_value_types_and_wrappers_work() {
    check(&[
        (
            "[K.id(3), K.id(3) === K.id(3), K.id(3) == K.id(4), K.id(3) == 3]",
            "[Id{index: 3, offset: -1}, true, false, false]",
        ),
        ("m: %{ K.id(0): 1; K.Team.Red: 2; 0: 3 }; [m[K.id(0)], m[K.Team.Red], m[0]]", "[1, 2, 3]"),
        ("nan: 0.0 / 0.0; K.angle(nan) === K.angle(-nan)", "true"),
        ("K.id(3).index = 4", "Error: cannot assign `index`..."),
        (
            "[K.Team.Green.variant, K.rival(K.Team.Red) === K.Team.Blue, K.Team.recognizes(K.Team.Red)]",
            r#"["Green", true, true]"#,
        ),
        ("s: K.Shape.Circle(2); [s.variant, s.size, s.team, s == K.Shape.Circle(2)]", r#"["Circle", 2.0, null, true]"#),
        ("[K.Shape.Square(team: 1, size: 3).size, K.Shape.Empty().size]", "[3.0, null]"),
        ("s: K.span(1, 2); s.end = 5; s", "Span{start: 1, end: 5}"),
        ("K.span(1, 2).start = 0", "Error: cannot assign `start`..."),
        ("List(1, 2, 3, 4, 5).all((n) => K.Aligned(n).isAligned())", "true"),
    ]);
}

#[test]
fn only_value_types_and_sendable_ones_cross_between_actors() {
    let echo = |value| format!(r#"Actor.spawn("app:worker", "start").request("echo", {value}).value()"#);
    check(&[
        (&(echo("[K.id(3)]") + "[0] === K.id(3)"), "true"),
        (r#"Actor.spawn("app:worker", "start").request("rival", K.Team.Red).value() === K.Team.Blue"#, "true"),
        (&format!("a: K.Aligned(1); b: {}; b.value = 2; [a.value, b.value, b.isAligned()]", echo("a")), "[1, 2, true]"),
        (&format!("a: K.Aligned(1); pair: {}; pair[0] === pair[1]", echo("[a, a]")), "true"),
        (&echo("K.Body(1)"), "NonTransferableValue: ..."),
        (&format!("b: K.Body(1); {}", echo("b {}")), "NonTransferableValue: ..."),
        (&format!("id: K.id(3); {}.index", echo("id {}")), "3"),
        (&echo("K"), "NonTransferableValue: ..."),
    ]);
}

#[test]
fn value_types_are_never_allocated() -> protos::Result<()> {
    for way in WAYS {
        let mut engine = way.engine(builder());
        let spin: Function = engine.eval_as(r#"K: import("kit:all"); (n) => for(i, 0, n) { K.id(i).index }"#)?;
        engine.call::<()>(&spin, (10,))?;
        let before = engine.memory_used();
        engine.call::<()>(&spin, (1000,))?;
        assert_eq!(engine.memory_used(), before);
    }
    Ok(())
}

#[test]
fn the_host_gives_borrows_and_takes_back() -> protos::Result<()> {
    for mut engine in Way::Linked.engines() {
        let body: Object = engine.eval_as(r#"import("kit:all").Body(1)"#)?;
        engine.convert::<RefMut<Body>>(&body)?.x = 2.0;
        engine.set(&body, "x", 3)?;
        assert_eq!((engine.get::<f64>(&body, "x")?, engine.has(&body, "topSpeed")?), (3.0, true));
        assert_eq!(engine.convert::<Body>(&body)?.x, 3.0);
        assert!(engine.convert::<Ref<Body>>(&body).is_err());

        let id: Value = engine.new_value(Id(u32::MAX, i16::MIN))?;
        assert_eq!(engine.convert::<Id>(&id)?, Id(u32::MAX, i16::MIN));

        let (widen, mut range): (Function, _) = (engine.eval_as("(span) => { span.end = 9 }")?, 1..2);
        engine.call::<()>(&widen, (Span::from_mut(&mut range),))?;
        assert_eq!(range, 1..9);
    }
    Ok(())
}
