//! `Serde<T>`.

use crate::support::check;

#[test]
fn a_struct_is_an_object() {
    let axe = r#"{name: "axe", stackSize: 1, tags: ["a"], owner: null}"#;
    check(&[
        (r#"K.item({ name: "axe"; stackSize: 1; tags: List("a"); extra: print })"#, axe),
        (r#"Base: { tags: ["a"]; stackSize: 9 }; K.item(Base { name: "axe"; stackSize: 1 })"#, axe),
        (r#"K.item(%{ "name": "axe"; "stackSize": 1; "tags": ["a"] })"#, axe),
        (r#"K.item({ name: ""; stackSize: 0; owner: "é" })"#, r#"{name: "", stackSize: 0, tags: [], owner: "é"}"#),
        (r#"K.item({ name: "axe" })"#, "Error: argument `item` of `item`: the slot `stackSize` is missing"),
        (
            r#"K.item({ name: "axe"; stackSize: 1; tags: ["a", 2] })"#,
            "Error: argument `item` of `item`: expected a String, found an Integer at `.tags[1]`",
        ),
        ("K.item([])", "Error: argument `item` of `item`: expected an object or a Map, found an Array"),
    ]);
}

#[test]
fn every_shape_comes_back() {
    check(&[
        (r#"K.form("Plain")"#, "Plain"),
        ("K.form({ Marked: null })", "{Marked: null}"),
        ("K.form({ Length: 1 / 2 })", "{Length: 0.5}"),
        ("K.form({ Pair: [-(1 << 70), true] })", "{Pair: [-1180591620717411303424, true]}"),
        (r#"K.form(%{ "Tuple": List(1, "a") })"#, r#"{Tuple: [1, "a"]}"#),
        ("K.form({ Record: { low: (1 << 64) - 1 } })", "{Record: {low: 18446744073709551615}}"),
        (r#"K.form({ Table: %{ 2: ["Plain"]; -1: [] } })"#, r#"{Table: {-1: [], 2: ["Plain"]}}"#),
        (
            r#"K.form({ Tagged: { kind: "Hit"; damage: 3; by: ["orc"] } })"#,
            r#"{Tagged: {"kind": "Hit", "damage": 3, "by": ["orc"]}}"#,
        ),
        (r#"K.tree([true, [1, 0.5, []], "a", K.flat(1, 2)])"#, r#"[true, [1, 0.5, []], "a", [1.0, 2.0]]"#),
    ]);
}

#[test]
fn a_wrong_shape_names_its_place() {
    let wrong = |reason: &str| format!("Error: argument `form` of `form`: {reason}");
    check(&[
        (r#"K.form("Round")"#, &wrong("unknown variant `Round`, expected one of `Plain`...")),
        ("K.form({})", &wrong("expected a variant's name, or an object with one slot, found an object")),
        (r#"K.form({ Tuple: [1, "a", 3] })"#, &wrong("expected an Array of size 2, found one of size 3 at `.Tuple`")),
        ("K.form({ Tuple: [1] })", &wrong("invalid length 1...")),
        (
            r#"K.form({ Table: %{ "a": [] } })"#,
            &wrong(r#"expected an Integer, found a String (in the key "a") at `.Table`"#),
        ),
        (
            "K.form({ Table: %{ 1: [{ Length: null }] } })",
            &wrong("expected a real Number, found `null` at `.Table[1][0].Length`"),
        ),
        ("all: List(); all.add({ Table: %{ 1: all } }); K.form(all[0])", &wrong("the value contains itself...")),
    ]);
}
