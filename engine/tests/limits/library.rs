//! The library on deep, huge and damaged data. `serde_json` is the judge of what is JSON.

use protos::{Engine, Function};
use serde_json::{Value as Json, json};

use crate::on_small_stack;

const IMPORTS: &str = r#"
Data: import("std:data")
Json: import("std:json/json")
Text: import("std:text/string")
Integers: import("std:math/integer")
Matrix: import("std:math/linear_algebra").Matrix
StyledText: import("std:text/styled_text")
relay: (pieces) => {
    text: ""
    writer: Json.eventWriter((piece) => { text = text + piece })
    parser: Json.eventParser(writer.feed)
    pieces.each(parser.feed)
    parser.finish()
    writer.finish()
    text
}
"#;

#[test]
fn data_of_any_depth_is_read_written_and_copied() {
    on_small_stack(|| {
        let script = r#"
            text: Text.repeat("[{\"a\":", 20000) + "1" + Text.repeat("}]", 20000)
            styled: StyledText("")
            for(i, 0, 40000) { styled = StyledText.concat(styled, "a") }
            [
                Data.toJson(Data.copy(Data.fromJson(text))) == text,
                Json.encode(Json.parse(text)) == text,
                relay([text]) == text,
                import("std:text/ansi").render(styled, true).size() == 40000
            ]"#;
        assert_eq!(Engine::new().eval_as::<Vec<bool>>(format!("{IMPORTS}{script}")).unwrap(), [true; 4]);
    });
}

#[test]
fn a_long_path_is_shortened() {
    let script = "deep: [1 / 2]; for(i, 0, 10000) { deep = { a: deep } }; Data.toJson(deep)";
    let error = Engine::new().eval(format!("{IMPORTS}{script}")).unwrap_err();
    assert!(error.message().contains("`value.a.a.a.a.a.a.a.a ... .a.a.a.a.a.a.a[0]`"), "{error}");
}

#[test]
fn results_that_cannot_fit_pass_the_memory_limit() {
    for script in [
        "Integers.pow(3, 1 << 40)",
        "Integers.pow(-2, 1 << 100)",
        "Integers.pow(1 << 100, 1 << 62)",
        "Integers.factorial(10000000)",
        "Integers.factorial(1 << 100)",
        "Matrix(1 << 40, 0).matmul(Matrix(0, 1 << 40))",
        r#"Matrix(100, 100, ...import("std:collections/list").filled(10000, 1).toArray()).scale(1 << 100000)"#,
        "x: []; for(i, 0, 100) { x = [x, x] }; Data.toJson(x)",
        "x: Json.array(); for(i, 0, 100) { x = Json.array(x, x) }; Json.encode(x)",
        r#"x: StyledText("a"); for(i, 0, 100) { x = StyledText.concat(x, x) }"#,
        r#"Data.fromJson(Text.repeat("[", 1000000))"#,
        r#"Json.parse("[" + Text.repeat("1,", 500000))"#,
        r#"p: Json.eventParser((event) => null).feed("\""); while(true) { p.feed(Text.repeat("a", 10000)) }"#,
    ] {
        let mut engine = Engine::builder().max_memory(4 << 20).build().unwrap();
        let error = engine.eval(format!("{IMPORTS}{script}")).expect_err(script);
        assert!(error.message().contains("max_memory"), "{script}: {error}");
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let scalars = ['a', 'b', ' ', '!', '#', '"', '\\', '/', '\n', '\0', '\x1f', '\x7f', 'é', '😀'];
    (0..random.usize(..24)).filter_map(|_| random.choice(scalars)).collect()
}

fn random_json(random: &mut fastrand::Rng, depth: u32) -> Json {
    let members = 0..random.usize(..5);
    match random.u32(..if depth == 0 { 5 } else { 9 }) {
        0 => json!(null),
        1 => json!(random.bool()),
        2 => json!(random.i64(..) >> random.u32(..64)),
        3 => json!(f64::from_bits(random.u64(..))),
        4 => json!(random_text(random)),
        5 | 6 => members.map(|_| random_json(random, depth - 1)).collect(),
        _ => members.map(|n| (format!("{n}{}{n}", random_text(random)), random_json(random, depth - 1))).collect(),
    }
}

#[test]
fn random_and_damaged_json_is_read_as_serde_reads_it() {
    let script = r#"
        orNull: (action) => Error.handle(action, (error) => null)
        readThreeWays: (text) => [
            orNull(() => Data.toJson(Data.fromJson(text))),
            orNull(() => Json.encode(Json.parse(text))),
            orNull(() => relay(Text.chars(text)))
        ]"#;
    let mut engine = Engine::new();
    engine.eval(format!("{IMPORTS}{script}")).unwrap();
    let read: Function = engine.bindings().get("readThreeWays").unwrap();
    let random = &mut fastrand::Rng::with_seed(4);
    for round in 0..1500 {
        let document = random_json(random, 3);
        let mut scalars: Vec<char> =
            if round % 2 == 0 { format!("{document:#}") } else { format!("{document}") }.chars().collect();
        if round % 3 != 0 {
            let at = random.usize(..scalars.len());
            let replacement = random.choice(r#"[]{},:"\u0d8e.-+ é"#.chars().collect::<Vec<_>>());
            scalars.splice(at..at + random.usize(..2), replacement.filter(|_| random.u8(..4) > 0));
        }
        let text: String = scalars.into_iter().collect();
        let answers: Vec<Option<String>> = engine.call(&read, (text.as_str(),)).unwrap();
        let expected = serde_json::from_str::<Json>(&text);
        assert_eq!(answers[1], answers[2], "{text}");
        // Trees hold numbers of any size, and only serde takes `-0` for a Float.
        if !expected.as_ref().is_err_and(|error| error.to_string().contains("out of range")) {
            assert_eq!(answers[1].is_some(), expected.is_ok(), "{text}");
        }
        let restored = answers[0].as_ref().map(|json| serde_json::from_str::<Json>(json).unwrap());
        assert!(restored == expected.ok() || text == "-0", "{text}");
    }
}
