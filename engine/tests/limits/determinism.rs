//! What scripts can see is the same on every run, although Maps file their keys by secrets.

use std::process::Command;

use protos::Stress;

use crate::host::{Host, TIERS};

const PROGRAM: &str = r#"
    log: List(); Vector: import("math:vector"); a: spawn(); b: spawn(); Random: import("math:random")
    values: ["", "goblin", 0.5, 1 / 3, 1 << 70, Complex(1, 2), 0.0 / 0.0, Vector.vec3(1, 2, 3), {}, [], () => 1, Object, Array,
        a, b, Path.relative().child("a"), null, true, List]
    for(i, 0, 300) { [i, {}]; if(i % 50 == 0) { log.add({}.hash()) } }
    log.addAll(Arrays.map(values, value => value.hash()))
    m: %{}; ids: IdentityMap(); values.each(value => { m[value] = m.size(); ids[value] = ids.size() })
    log.add(Maps.values(m)); log.add(Maps.values(ids)); log.add(Json.slotNames()); log.add(Random.seeded(1).float())
    for(i, 0, 20) { a.termination().then(x => log.add(i)); b.request("count", i).then(n => log.add(-n)) }
    for(i, 0, 5) { (n => n * n).parallel(i).then(n => log.add(n)); Time.after(0.01 * (5 - i)).then(x => log.add(i)) }
    a.stop()
    text: () => Text.of(log)
"#;

fn output(builder: protos::Builder) -> String {
    let mut host = Host::new(builder);
    host.eval(PROGRAM).unwrap();
    (0..10).for_each(|_| host.engine.tick(0.01).unwrap());
    let text = host.function("text");
    host.engine.call(text, ()).unwrap()
}

#[test]
fn every_engine_and_tier_agrees() {
    let expected = output(Host::builder());
    println!("<{expected}>");
    TIERS.iter().for_each(|tier| assert_eq!(output(tier(Host::builder())), expected));
    assert_eq!(output(Host::builder().collector_stress(Stress::Full)), expected);
}

/// The secrets are chosen once for each process.
#[test]
fn so_does_another_process() {
    let mut other = Command::new(std::env::current_exe().unwrap());
    let printed = other.args(["every_engine_and_tier_agrees", "--nocapture"]).output().unwrap().stdout;
    assert!(String::from_utf8(printed).unwrap().contains(&format!("<{}>", output(Host::builder()))));
}

#[test]
fn a_key_that_borrows_anothers_hash_finds_it() {
    let script = r#"
        Alias: { init: (target) => { this.target: target }; hash: () => target.hash(); eq: (other) => other === target }
        Key: Alias { ...Alias.alias("eq", "==").without("init").without("hash").without("eq") }
        keys: List("a", 0.5, 1 / 3, 1 << 70, 7, {}, null, import("math:vector").vec2(1, 2)); for(i, 0, 50) { keys.add(Text.of(i)) }
        m: %{}; wrong: 0
        check: (map, key, isThere) => if(map.containsKey(Key(key)) != isThere || map.containsKey(key) != isThere) { wrong = wrong + 1 }
        for(round, 0, 3) {
            keys.each(key => { check(m, key, false); m[key] = 1; check(m, key, true) })
            keys.each(key => check(Maps.copy(m), key, true))
            keys.each(key => { m.remove(Key(key)); check(m, key, false) })
        }"#;
    let mut host = Host::new(Host::builder());
    host.eval(script).unwrap();
    assert_eq!(host.number("wrong"), 0);
}

/// If any family collided, it would take minutes.
#[test]
fn chosen_keys_do_not_collide() {
    for key in [
        "0.0 / 0.0",
        "Complex(0.0 / 0.0, 1)",
        "i << 32",
        "i << 64",
        "i * ((1 << 61) - 1)",
        "Float(i << 20) + 0.5",
        "1 / (i + 2)",
        r#"Text.replace(Text.replace(Text.format("{:017b}", i), "0", "Aa"), "1", "BB")"#,
    ] {
        let mut host = Host::new(Host::builder());
        host.eval(&format!("m: %{{}}; for(i, 0, 60000) {{ m[{key}] = i }}; size: m.size()")).unwrap();
        assert_eq!(host.number("size"), 60_000, "{key}");
    }
}
