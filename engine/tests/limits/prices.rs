//! Built-ins pay in proportion to what they are given.

use crate::host::{Host, check_each, passes, scripts};

/// Each is made in an entry of its own, from the size `n`.
const VALUES: [(&str, &str); 11] = [
    ("text", r#"Text.repeat("ab", 4 * n)"#),
    ("twin", r#"Text.repeat("ab", 4 * n)"#),
    ("digits", r#"Text.repeat("12", n)"#),
    ("big", "(1 << 64 * n) - 1"),
    ("list", "List.filled(n, 1)"),
    ("array", "list.toArray()"),
    ("map", "(() => { m: %{}; for(i, 0, n) { m[i] = true }; m })()"),
    ("bytes", "Encoding.UTF8.encode(text)"),
    ("object", r#"(() => { o: {}; for(i, 0, n) { Data.setSlot(o, Text.of(i), 1) }; o })()"#),
    ("json", "Data.toJson(list)"),
    ("vector", "Algebra.Vector(...array)"),
];

/// Runs each operation 200 times, on values of size `n`.
fn run_all(n: usize, check: impl Fn(protos::Result<()>) -> Result<(), String>) {
    let operations = scripts("prices");
    let makers = VALUES.map(|(name, value)| format!("{name}: null; make_{name}: () => {{ {name} = {value}; null }}"));
    let loops = operations.iter().enumerate().map(|(index, it)| format!("run{index}: () => for(i, 0, 200) {{ {it} }}"));
    let mut host = Host::new(Host::builder().fuel(40_000).output(std::io::sink()));
    host.eval(&format!("n: {n}\n{}", makers.into_iter().chain(loops).collect::<Vec<_>>().join("\n"))).unwrap();
    let mut call = |name: String| {
        let function = host.function(&name);
        host.engine.call::<()>(function, ())
    };
    VALUES.iter().for_each(|(name, _)| call(format!("make_{name}")).unwrap());
    let mut indexes = 0..;
    check_each("prices", |_| check(call(format!("run{}", indexes.next().unwrap()))));
}

#[test]
fn large_arguments_use_the_fuel_up() {
    run_all(2000, |outcome| passes(outcome, "`fuel`"));
}

#[test]
fn small_ones_do_not() {
    run_all(2, |outcome| outcome.map_err(|error| error.message().into()));
}
