//! Each feature of the language server.

use protos_tools::Api;
use serde_json::{Value, json};

use crate::client::{Client, uri_of};
use crate::host::{Project, api};

const WORLD: &str = "World: import('game:world')\n";

fn range(line: u32, from: u32, to: u32) -> Value {
    json!({ "start": { "line": line, "character": from }, "end": { "line": line, "character": to } })
}

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn it_keeps_to_the_life_cycle() {
    let mut client = Client::uninitialized(Api::default());
    assert_eq!(client.request("textDocument/hover", json!({})).unwrap_err().code, -32002);
    assert!(client.exit().is_err());

    let mut client = Client::new(Api::default());
    assert_eq!(client.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(client.request("textDocument/hover", json!({ "position": 3 })).unwrap_err().code, -32602);
    client.notify("textDocument/didOpen", json!([]));
    assert_eq!(client.ask_at("hover", &json!({ "line": 0, "character": 0 })), Value::Null);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(client.request("shutdown", Value::Null).unwrap_err().code, -32600);
    client.exit().unwrap();
}

#[test]
fn diagnostics_follow_edits_in_utf16() {
    let mut client = Client::new(api());
    for line_break in ["\n", "\r\n", "\r"] {
        client.open(&format!("{WORLD}['😀é', World.TILES]").replace('\n', line_break));
        let [found] = &client.diagnostics()[..] else { panic!("there is one") };
        assert_eq!((&found["range"], &found["code"]), (&range(1, 14, 19), &json!("unknown-member")));
        assert_eq!(found["message"], "`game:world` has no member `TILES`\nhelp: did you mean `TILE`?");
        client.change(json!([{ "range": range(1, 18, 19), "text": "" }]));
        assert_eq!(client.diagnostics(), [] as [Value; 0]);
    }
    client.change(json!([{ "text": "\u{feff}a += 1" }]));
    assert_eq!(client.diagnostics()[0]["range"], range(0, 3, 5));
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri } }));
    assert!(client.diagnostics().is_empty());
}

#[test]
fn diagnostics_follow_other_files() {
    let project = Project::new(&[("lib.protos", "hp: 1")]);
    let (main, lib) = (uri_of(&project.path("main.protos")), uri_of(&project.path("lib.protos")));
    let mut client = Client::new(Api::default());
    client.uri = main.clone();
    client.open("import('./lib.protos').hp; import('game:world').nothing");
    assert!(client.diagnostics().is_empty());

    client.uri = lib;
    client.open("health: 1");
    client.uri = main;
    assert_eq!(client.diagnostics().len(), 1, "unsaved text counts");

    let mut after_a_save = |change: &dyn Fn()| {
        change();
        client.notify("textDocument/didSave", json!({ "textDocument": { "uri": client.uri } }));
        client.diagnostics()
    };
    assert_eq!(after_a_save(&|| api().save(project.path(Api::FILE_NAME)).unwrap()).len(), 2);
    let found = after_a_save(&|| project.write(Api::FILE_NAME, "{"));
    assert!(found[0]["message"].as_str().unwrap().contains(Api::FILE_NAME));
}

#[test]
fn completion() {
    let mut client = Client::new(api());
    for (text, offered, withheld) in [
        ("World.‸", "spawnEnemy", "print"),
        ("World.‸\nprint(1)", "TILE", "print"),
        ("f: () => {\n  if(World.sp‸", "spawnEnemy", "f"),
        ("print(1 +); print('😀', World.‸)", "bodies", "x"),
        ("body: World.spawnEnemy(1)\nbody.‸", "velocity", "TILE"),
        ("World.spawnEnemy(1)\n  .velocity()\n  .‸", "normalized", "z"),
        ("for(body in World.bodies()) { body.‸ }", "x", "size"),
        ("import('std:text/string').‸", "padStart", "spawnEnemy"),
        ("import('std:collections/list')().‸", "swapRemove", "filled"),
        ("import('math:random').seeded(1).‸", "shuffle", "seeded"),
        ("Base: { hp: 1 }\nBase { init: () => { this.mana: 2 }; f: () => this.‸ }", "hp", "Base"),
        ("Ship: { init: () => { this.fuel: 2 } }\nShip().‸", "fuel", "Ship"),
        ("f: (speed) => { hidden: () => { secret: 1 }; 1 + ‸ }", "speed", "secret"),
        ("f: (speed) => {\n  sp‸\n}", "World", "sp"),
        ("‸", "print", "TILE"),
        ("World.spawnEnemy(1, ‸", "name:", "hp:"),
        ("import('‸", "game:world", "print"),
        ("import(\"std:‸\")", "std:time", "print"),
    ] {
        let items = client.ask("completion", &format!("{WORLD}{text}"));
        assert!(
            labels(&items).contains(&offered) && !labels(&items).contains(&withheld),
            "{text}: {:?}",
            labels(&items)
        );
    }
    for text in ["// World.‸", "'World.‸'", "unknown.‸", "1.5‸"] {
        assert_eq!(client.ask("completion", &format!("{WORLD}{text}")), json!([]), "{text}");
    }
    let items = client.ask("completion", &format!("{WORLD}World.‸"));
    let item = items.as_array().unwrap().iter().find(|item| item["label"] == "TILE").unwrap();
    assert_eq!(
        (&item["detail"], &item["documentation"]["value"]),
        (&json!("TILE: Float"), &json!("The side of a tile."))
    );
}

#[test]
fn hover() {
    let mut client = Client::new(api());
    for (text, signature, doc) in [
        ("World.spawn‸Enemy(1)", "spawnEnemy(hp: Integer, name?: String?) -> Body", "It starts at rest."),
        ("‸World", "World: game:world", "Bodies and walls."),
        ("import('game:‸world')", "game:world", "Bodies and walls."),
        ("World.spawnEnemy(1).x‸", "x: Float", "Where it is."),
        ("v: import('math:vector').vec2; ‸v(1, 2)", "v(x: Float, y: Float) -> Vec2", "A vector in the plane."),
        ("import('std:time').af‸ter(1)", "after(seconds: Number) -> Future", "that much later"),
        (
            "x: 1 // Not this.\n// Heals.\n// A lot.\nheal: (who, by: 2) => by\nhe‸al(",
            "heal(who, by?)",
            "```\n\nHeals.\nA lot.",
        ),
        ("speed: 4.5; sp‸eed", "speed: 4.5", ""),
    ] {
        let hover = client.ask("hover", &format!("{WORLD}{text}"));
        let shown = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(shown.starts_with(&format!("```protos\n{signature}\n```")) && shown.contains(doc), "{text}: {shown}");
    }
    assert_eq!(client.ask("hover", "'😀'; pri‸nt(1)")["range"], range(0, 6, 11));
    assert_eq!(client.ask("hover", "1 ‸+ 2"), Value::Null);
}

#[test]
fn signature_help() {
    let mut client = Client::new(api());
    for (text, active) in [
        ("World.spawnEnemy(‸", "hp: Integer"),
        ("World.spawnEnemy([1, 2].size(), ‸)", "name?: String?"),
        ("World.spawnEnemy((1 + [1, ‸", "hp: Integer"),
        ("f: () => {\n  World.spawnEnemy(name: ‸\n}", "name?: String?"),
        ("import('std:text/string').format('', 1, 2, ‸", "...values"),
        ("größe: (ä, ö: 1) => ä\ngröße(1, ‸", "ö?"),
        ("Ship: { init: (fuel) => fuel }\nShip(‸)", "fuel"),
        ("List: import('std:collections/list')\nList(‸", "...elements"),
    ] {
        let help = client.ask("signatureHelp", &format!("{WORLD}{text}"));
        let signature = &help["signatures"][0];
        let label: Vec<u16> = signature["label"].as_str().expect(text).encode_utf16().collect();
        let place = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
        let [start, end] = [0, 1].map(|index| place[index].as_u64().unwrap() as usize);
        assert_eq!(String::from_utf16(&label[start..end]).unwrap(), active, "{text}");
    }
    let help = client.ask("signatureHelp", &format!("{WORLD}World.spawnEnemy(‸"));
    assert!(help["signatures"][0]["documentation"]["value"].as_str().unwrap().starts_with("Makes an enemy"));
    assert_eq!(client.ask("signatureHelp", "print(1)‸"), Value::Null);
}

#[test]
fn definitions() {
    let project = Project::new(&[("lib/base.protos", "\u{feff}Base: {\r\n  think: () => 1\r\n}")]);
    let mut client = Client::new(api());
    client.uri = uri_of(&project.path("main.protos"));
    for (text, place) in [
        ("x: 1\nf: (a, x) => '😀' + ‸x", range(1, 7, 8)),
        ("x: 1\nf: () => { print(x‸); x: 2 }", range(0, 0, 1)),
        ("for(i, 0, 3) { ‸i }", range(0, 4, 5)),
        ("(a, b): [1, 2]; ‸b", range(0, 4, 5)),
        ("o: { hp: 1; f: () => this.‸hp }", range(0, 5, 7)),
        ("o: { hp: 1; f: () => ‸hp }\nbroken(", range(0, 5, 7)),
    ] {
        assert_eq!(client.ask("definition", text), json!({ "uri": client.uri, "range": place }), "{text}");
    }
    let base = uri_of(&project.path("lib/base.protos"));
    for (text, place) in [
        ("import('./lib/‸base.protos')", range(0, 0, 0)),
        ("import('./lib/base.protos').‸Base", range(0, 0, 4)),
        ("B: import('./lib/base.protos').Base\nB { think: () => super.‸think() }", range(1, 2, 7)),
    ] {
        assert_eq!(client.ask("definition", text), json!({ "uri": base, "range": place }), "{text}");
    }
    let items = client.ask("completion", "import('./lib/‸')");
    assert_eq!(items[0]["textEdit"], json!({ "range": range(0, 8, 14), "newText": "./lib/base.protos" }));
}

#[test]
fn symbols() {
    fn outline(symbols: &Value) -> String {
        let one = |it: &Value| format!("{}:{}{}", it["name"].as_str().unwrap(), it["kind"], outline(&it["children"]));
        symbols.as_array().map_or(String::new(), |all| format!("({})", Vec::from_iter(all.iter().map(one)).join(" ")))
    }
    let text = format!("{WORLD}n: [1, 2] // two\nShip: {{ hp: 1; fly: (to) => {{ step: 1; go: () => 1 }} }}\nhalf: (");
    let symbols = Client::new(api()).ask("documentSymbol", &text);
    assert_eq!(outline(&symbols), "(World:2 n:13 Ship:19(hp:8 fly:6(go:12)) half:13)");
    assert_eq!((&symbols[1]["range"], &symbols[1]["selectionRange"]), (&range(1, 0, 9), &range(1, 0, 1)));
}

#[test]
fn formatting() {
    let mut client = Client::new(api());
    assert_eq!(
        client.ask("formatting", "a:'😀'"),
        json!([{ "range": range(0, 0, 6), "newText": protos_tools::format("a:'😀'").unwrap() }])
    );
    assert_eq!(client.ask("formatting", "a: 1\n"), json!([]));
    assert_eq!(client.ask("formatting", "a:("), Value::Null);
}

#[test]
fn semantic_tokens() {
    let mut client = Client::new(api());
    let text = "W: import('game:world') /* 😀\r\n\r\nb */; f: (if) => if(if) { W.bodies().x + 1 }";
    let data: Vec<usize> = serde_json::from_value(client.ask("semanticTokens/full", text)["data"].take()).unwrap();
    let lines: Vec<Vec<u16>> = text.lines().map(|line| line.encode_utf16().collect()).collect();
    let (mut line, mut column, mut found) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        (line, column) = (line + token[0], if token[0] == 0 { column } else { 0 } + token[1]);
        let kind = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"][token[3]].as_str().unwrap();
        found.push(format!("{} {kind}", String::from_utf16(&lines[line][column..][..token[2]]).unwrap()));
    }
    let expected = "W namespace, import function, 'game:world' string, /* 😀 comment, b */ comment, f function, \
                    if parameter, => operator, if keyword, if parameter, W namespace, bodies method, x property, \
                    + operator, 1 number";
    assert_eq!(found.join(", "), expected);
}
