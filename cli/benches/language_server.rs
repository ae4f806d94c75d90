//! How long an editor waits for the real command, over its pipes. Run it with `cargo bench --bench language_server`.

use std::io::{BufRead, BufReader, BufWriter, Read};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const URI: &str = "untitled:game";
const ROUNDS: usize = 21;
const IMPORTS: &str = "Math: import(\"math:scalar\"); List: import(\"std:collections/list\")\n";

/// It has twenty lines.
const PROTOTYPE: &str = "// Chases the hero, « à pied ».
Enemy#: {
    speed: 1.5
    drops: %{ \"gold\": 3; \"gems\": 1 }
    init: (x) => {
        this.x: x
        this.trail: List()
    }
    step: (dt, limit: 100) => {
        this.x = Math.clamp(this.x + this.speed * dt, 0, limit)
        if(this.x > 50 && !this.trail.isEmpty()) { this.trail.removeLast() }
        total: 0
        for(i, 0, 3) { total = total + Math.floor(i * dt) }
        seen: List(total, this.x)
        seen.map((n) => n * 2).sort()
    }
}
spawn#: (x) => Enemy#(x).step(0.016)
print(spawn#(3))

";

struct Editor {
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Editor {
    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(&mut self.input).unwrap();
    }

    /// It is not decoded, since that time is the editor's own.
    fn receive(&mut self) -> Vec<u8> {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut header).unwrap() > 0, "the server has gone");
        }
        let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        body
    }

    fn ask(&mut self, method: &str, params: Value) -> Vec<u8> {
        self.send(Request::new(0.into(), method.into(), params));
        self.receive()
    }

    /// Replaces the text, and waits for its diagnostics.
    fn edit(&mut self, text: &str) {
        let document = json!({ "uri": URI, "languageId": "protos", "version": 0, "text": text });
        self.send(Notification::new("textDocument/didOpen".into(), json!({ "textDocument": document })));
        self.receive();
    }
}

fn time(label: &str, mut run: impl FnMut()) {
    let once = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..ROUNDS).map(once).collect();
    times.sort();
    println!("  {label:<32}{:>10.1?}{:>10.1?}", times[ROUNDS / 2], times[ROUNDS - 1]);
}

fn main() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_protos"));
    let start = Instant::now();
    let mut server = command.arg("language-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (input, output) = (BufWriter::new(server.stdin.take().unwrap()), BufReader::new(server.stdout.take().unwrap()));
    let mut editor = Editor { input, output };
    editor.ask("initialize", json!({ "capabilities": {} }));
    editor.edit(IMPORTS);
    println!("from the start to the first diagnostics: {:.1?}", start.elapsed());

    for lines in [5_000, 50_000] {
        println!("{:<34}{:>10}{:>10}", format!("{lines} lines"), "median", "worst");
        let prototypes: String = (0..lines / 20).map(|index| PROTOTYPE.replace('#', &index.to_string())).collect();
        let text = format!("{IMPORTS}{prototypes}print(Enemy0.step(1,  2))");
        let unimported = text.replacen("List:", "Lists:", 1);
        time("an edit that loses an import", || editor.edit(&unimported));
        time("an edit, to its diagnostics", || editor.edit(&text));
        for (label, method, character) in [
            ("completion after a dot", "completion", 13),
            ("completion of every name", "completion", 21),
            ("hover", "hover", 14),
            ("signature help", "signatureHelp", 21),
            ("definition", "definition", 14),
            ("symbols", "documentSymbol", 0),
            ("semantic highlighting", "semanticTokens/full", 0),
            ("formatting", "formatting", 0),
        ] {
            let params =
                json!({ "textDocument": { "uri": URI }, "position": { "line": lines + 1, "character": character } });
            let mut ask = || editor.ask(&format!("textDocument/{method}"), params.clone());
            let answer: Value = serde_json::from_slice(&ask()).unwrap();
            assert!(!answer["result"].is_null() && answer["result"] != json!([]), "{label}");
            time(label, || drop(ask()));
        }
    }
    editor.ask("shutdown", Value::Null);
    editor.send(Notification::new("exit".into(), Value::Null));
    assert!(server.wait().unwrap().success());
}
