//! One budget for every heap of an engine, and for what lies between them.

use protos::{Function, HostType, Threads};

use crate::host::{Host, TIERS, assert_passes, check_each};

const LIMIT: usize = 2 << 20;
const NAME: &str = "`max_memory`";
const BOTH: [Threads; 2] = [Threads::Inline, Threads::Pool(2)];

fn host(threads: Threads) -> Host {
    Host::new(Host::builder().max_memory(LIMIT).threads(threads))
}

#[test]
fn every_greedy_script_is_stopped() {
    for (tier, threads) in TIERS.into_iter().zip(BOTH) {
        check_each("greedy", |script| {
            let mut host = Host::new(tier(Host::builder()).max_memory(LIMIT).threads(threads));
            let error = host.eval(&format!("LIMIT: {LIMIT}; {script}")).err().ok_or("it completed")?;
            let is_named = host.reports().iter().any(|report| report.contains(NAME)) || error.message().contains(NAME);
            if is_named { Ok(()) } else { Err(error.message().into()) }
        });
    }
}

#[test]
fn actors_that_fit_alone_do_not_fit_together() {
    for threads in BOTH {
        let mut host = host(threads);
        let keep = format!(
            r#"kept: 0; keep: () => {{ spawn().request("keep", {}).value(); kept = kept + 1 }}"#,
            LIMIT * 3 / 10
        );
        host.eval(&keep).unwrap();
        let keep = host.function("keep");
        while host.engine.call::<()>(&keep, ()).is_ok() {}
        assert_eq!(host.number("kept"), 3, "{threads:?}");
        assert!(host.reports()[0].contains(NAME));
    }
}

#[test]
fn another_heaps_garbage_does_not_count() {
    let script = format!(
        r#"size: {}; a: spawn(); b: spawn()
        for(round, 0, 5) {{
            a.request("keep", size).value(); a.request("forget").value()
            b.request("keep", size).value(); b.request("forget").value()
            mine: [List.filled(size.div(16), 0)]; mine[0] = null
            a.request("count", 1).value()
        }}"#,
        LIMIT * 6 / 10
    );
    host(Threads::Inline).eval(&script).unwrap();
    for threads in BOTH {
        let mut host = host(threads);
        host.eval(
            r#"Future.all(...Arrays.map(List.filled(30, 0).toArray(), x => spawn().request("churn", 100))).value()"#,
        )
        .unwrap();
        assert_eq!(host.reports(), [""; 0]);
    }
}

#[test]
fn what_a_dead_actor_or_a_delivered_message_held_is_given_back() {
    for threads in BOTH {
        let script = r#"for(round, 0, 3) {
            a: spawn(); Error.handle(() => a.request("hoard").value(), e => 0); a.termination().value()
            b: spawn(); for(i, 0, 20) { b.request("take", Text.repeat("a", 200000)).value(); b.request("forget").value() }
        }"#;
        host(threads).eval(script).unwrap();
    }
}

#[test]
fn a_script_can_let_go_of_what_passed_the_limit() {
    let mut host = host(Threads::Inline);
    host.eval("xs: null; fill: () => while(true) { xs = [xs] }; clear: () => { [1, 2].each(x => [x]); xs = null }; work: () => List.filled(100000, 0).size()").unwrap();
    let [fill, clear, work] = ["fill", "clear", "work"].map(|name| host.function(name));
    for _ in 0..3 {
        assert_passes(host.engine.call::<()>(&fill, ()), NAME, "fill");
        host.engine.call::<()>(&clear, ()).unwrap();
        assert_eq!(host.engine.call::<i64>(&work, ()).unwrap(), 100_000);
    }
    (0..30).for_each(|_| assert_passes(host.engine.call::<()>(&fill, ()), NAME, "fill"));
    assert!(host.engine.memory_used() < LIMIT * 9 / 8, "failing again and again gains nothing");
}

#[derive(HostType)]
#[protos(owns = |image| image.0.capacity())]
struct Image(Vec<u8>);

#[test]
fn what_a_hosts_value_owns_counts() {
    let mut host = host(Threads::Inline);
    host.eval("xs: List(); keep: (image) => xs.add(image); drop: (image) => null").unwrap();
    let [keep, drop] = ["keep", "drop"].map(|name| host.function(name));
    let mut pass = |to: &Function| host.engine.call::<()>(to, (Image(vec![0; LIMIT / 10]),));
    (0..100).for_each(|_| pass(&drop).unwrap());
    assert_eq!((0..100).take_while(|_| pass(&keep).is_ok()).count(), 9);
}
