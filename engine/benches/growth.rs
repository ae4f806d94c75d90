//! Whether ten times the work takes about ten times as long, and whether garbage stays small. It fails if not.
//! Run it on Linux with `cargo bench --bench growth`, and a word to choose only the cases that have it.

use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use cpu_time::ThreadTime;
use protos::Engine;

/// Linear work gives 10, or more as it outgrows the caches. Quadratic work gives 100.
const MOST_RATIO: f64 = 40.0;
const MOST_RESIDENT_MIB: f64 = 100.0;
const RUNS: usize = 5;
const SHORT_LIVED: usize = 50_000_000;

const NAMES: &str = r#"
Data: import("std:data")
List: import("std:collections/list")
Tasks: import("std:tasks")
Text: import("std:text/string")
first: (xs) => { for(x in xs) { ^x } }
firstByCall: (xs) => { leave: (x) => { ^x }; xs.each(leave) }
second: (m) => { for(key in m) { if(key != 0) { ^key } } }
takeFirst: (m) => { for(key in m) { m.remove(key); ^key } }
clearFirst: (xs) => { for(x in xs) { xs[0] = 0; ^x } }
numbered: (n) => { m: %{}; for(i, 0, n) { m[i * 7] = i }; m }
dive: (n, cleanup) => (() => if(n == 0) { fail() } else { dive(n - 1, cleanup) }).ensure(cleanup)
"#;

enum Work {
    /// The body of a function of `n`.
    Running(&'static str),
    /// A line that is there `n` times, with `@` for its number, in a function that is called once.
    Lines(&'static str),
    /// What opens and closes each of `n` levels, in thirty nests.
    Levels(&'static str, &'static str),
}

use Work::{Levels, Lines, Running};

#[rustfmt::skip]
const CASES: &[(&str, usize, Work)] = &[
    ("String: appending", 300_000, Running(r#"s: ""; for(i, 0, n) { s = s + "ab" }"#)),
    ("String: appending and indexing", 100_000, Running(r#"s: ""; for(i, 0, n) { s = s + "é"; s[i] }"#)),
    ("String: indexing non-ASCII text", 100_000, Running(r#"s: Text.repeat("aé😀", n); for(i, 0, n) { s[3 * (n - i) - 1] }"#)),
    ("Map: as a queue", 20_000, Running("m: numbered(n); for(i, 0, n) { m.remove(first(m)); m[-i - 1] = i }")),
    ("Map: removing the first in `each`", 20_000, Running("m: numbered(n); for(i, 0, n) { takeFirst(m) }")),
    ("Map: removing the second", 20_000, Running("m: numbered(n); for(i, 1, n) { m.remove(second(m)) }")),
    ("each: leaving by `^`", 100_000, Running("xs: List.filled(n, 1); for(i, 0, n) { xs[i] = first(xs) }")),
    ("each: from a real Closure", 100_000, Running("xs: List.filled(n, 1); for(i, 0, n) { xs[i] = firstByCall(xs) }")),
    ("each: by an Error", 30_000, Running("xs: List.filled(n, 1); for(i, 0, n) { xs[i] = Error.handle(() => xs.each((x) => fail()), (e) => 1) }")),
    ("each: after a change", 100_000, Running("xs: List.filled(n, 1); for(i, 0, n) { clearFirst(xs) }")),
    ("shapes: distinct names", 10_000, Running("xs: List(); for(i, 0, n) { o: xs.add({}); Data.setSlot(o, Text.of(i), 1); o.x: 1 }; xs.each((o) => o.x)")),
    ("shapes: distinct prototypes", 10_000, Running("xs: List(); for(i, 0, n) { P: { get: () => i }; xs.add(P {}) }; xs.each((o) => o.get())")),
    ("then: a chain", 10_000, Running("p: Tasks.Promise(); f: p.future(); for(i, 0, n) { f = f.then((x) => x + 1) }; p.resolve(0); f.value()")),
    ("then: each answers the next", 10_000, Running("go: (k) => (() => k).future().then((x) => if(x > 0) { go(x - 1) }); go(n).value()")),
    ("then: each answers the last", 10_000, Running("p: Tasks.Promise(); f: p.future(); for(i, 0, n) { last: f; f = (() => last).future(); f.then((x) => x) }; (() => p.resolve(1)).future(); f.value()")),
    ("Future.all: wide", 10_000, Running("Future.all(...List.from(Range(0, n)).map((i) => (() => i).future()).toArray()).value()")),
    ("Future.all: nested", 10_000, Running("p: Tasks.Promise(); f: p.future(); for(i, 0, n) { f = Future.all(f, p.future()) }; p.resolve(1); f.value()")),
    ("ensure: every cleanup fails", 5_000, Running("Error.handle(() => (() => dive(n, () => fail())).future().value(), (e) => 0)")),
    ("ensure: every cleanup returns", 5_000, Running("dive(n, () => { ^0 })")),
    ("compiling: functions", 2_000, Lines("f@: (y) => x + y; f@(1)")),
    ("compiling: branches", 2_000, Lines("if(x == @) { y: x; x = y - 1 }")),
    ("compiling: handlers", 2_000, Lines("Error.handle(() => fail(), (e) => @)")),
    ("compiling: nested branches", 90, Levels("if(x > 0) { x = x + 1; ", " }")),
    ("compiling: nested loops", 90, Levels("for(i, 0, 1) { x = x + i; ", " }")),
    ("compiling: nested Closures", 90, Levels("() => { x = x + 1; ", " }()")),
    ("compiling: nested guards that fail", 90, Levels("if(custom) { ", " }")),
];

/// Each is stored, so that machine code must really make it.
const GARBAGE: &[(&str, &str)] = &[
    ("garbage: objects", "{ x: i; y: 0.5 }"),
    ("garbage: Closures", "count: i; () => { count = count + 1 }"),
    ("garbage: cycles", "a: { other: null }; a.other = { other: a }"),
];

impl Work {
    fn text(&self, n: usize) -> String {
        let body = match self {
            Running(body) => body.to_string(),
            Lines(line) => (0..n).map(|number| line.replace('@', &number.to_string()) + "\n").collect(),
            Levels(open, close) => format!("{}1{}\n", open.repeat(n), close.repeat(n)).repeat(30),
        };
        format!("{NAMES}custom: {{ ifTrue: (block) => block() }}\nmain: (n, x) => {{\n{body}\n}}\nmain({n}, 1)")
    }
}

/// The processor's time, which other processes disturb less than the clock's.
fn time(text: &str, jit: bool) -> Duration {
    let (started, mut engine) = (ThreadTime::now(), Engine::builder().jit(jit).build().unwrap());
    engine.run_source("growth", text).unwrap_or_else(|error| panic!("{error}"));
    started.elapsed()
}

fn is_linear(name: &str, n: usize, work: &Work) -> bool {
    print!("{name:<36}{n:>8}");
    let ratios = [false, true].map(|jit| {
        let fastest = |text: String| (0..RUNS).map(|_| time(&text, jit)).min().unwrap();
        let (small, large) = (fastest(work.text(n)), fastest(work.text(10 * n)));
        let ratio = large.div_duration_f64(small);
        print!("{small:>12.1?}{large:>10.1?}{ratio:>6.1}");
        ratio
    });
    println!();
    ratios.iter().all(|&ratio| ratio <= MOST_RATIO)
}

/// In a process of its own, since a peak cannot be reset.
fn stays_small(name: &str, body: &str) -> bool {
    let run = |tier| Command::new(env::current_exe().unwrap()).args(["--garbage", body, tier]).output().unwrap();
    let peaks = ["interpreter", "jit"].map(|tier| String::from_utf8(run(tier).stdout).unwrap().parse::<f64>().unwrap());
    println!("{name:<36}{SHORT_LIVED:>8}{:>24.1} MiB{:>24.1} MiB", peaks[0], peaks[1]);
    peaks.iter().all(|&peak| peak < MOST_RESIDENT_MIB)
}

fn peak_mib_after_garbage(body: &str, jit: bool) -> f64 {
    let make = format!("make: (i) => {{ {body} }}; recent: List.filled(1000, null)");
    time(&format!("{NAMES}{make}\nfor(i, 0, {SHORT_LIVED}) {{ recent[i % 1000] = make(i) }}"), jit);
    let status = fs::read_to_string("/proc/self/status").expect("this needs Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    peak.unwrap().parse::<f64>().unwrap() / 1024.0
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, body, tier] = &args[..]
        && flag == "--garbage"
    {
        print!("{}", peak_mib_after_garbage(body, tier == "jit"));
        return ExitCode::SUCCESS;
    }
    let is_chosen = |name: &str| args.iter().all(|word| name.contains(word));
    println!("{:>44}{:>28}{:>28}", "n", "interpreted: n, 10n", "with the JIT");
    let slow = CASES.iter().filter(|(name, n, work)| is_chosen(name) && !is_linear(name, *n, work)).map(|case| case.0);
    let large = GARBAGE.iter().filter(|(name, body)| is_chosen(name) && !stays_small(name, body)).map(|case| case.0);
    let failures: Vec<&str> = slow.chain(large).collect();
    failures.iter().for_each(|name| println!("over its target: {name}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
