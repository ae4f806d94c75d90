//! Large graphs, long backlogs and many domains.

use std::time::Duration;

use protos::{ErrorKind, Threads};

use super::{Reports, with_each_mode};

#[test]
fn a_million_deep_graph_crosses() -> protos::Result<()> {
    let mut engine = Reports::default().builder().threads(Threads::Pool(1)).build()?;
    let script = r#"
        chain: null
        for(n, 0, 1000000) { chain = [chain] }
        lineage: {}
        for(n, 0, 50000) { lineage = lineage { } }
        (link, child): Actor.spawn("app:helper", "start").request("echo", [chain, lineage]).value()
        depth: 0
        while(link !== null) { link = link[0]; depth = depth + 1 }
        depth"#;
    assert_eq!(engine.eval_as::<i64>(script)?, 1_000_000);
    Ok(())
}

#[test]
fn messages_that_wait_count_against_their_sender() {
    with_each_mode(|builder, _| {
        let script = r#"stuck: Actor.spawn("app:helper", "stuck"); while(true) { stuck.send("echo", 1) }"#;
        assert_eq!(builder.max_memory(1 << 20).build()?.eval(script).unwrap_err().kind(), ErrorKind::Limit);
        Ok(())
    });
}

#[test]
fn a_backlog_stops_counting_once_it_is_accepted_or_withdrawn() {
    with_each_mode(|builder, _| {
        builder.max_memory(2 << 20).build()?.eval(
            r#"helper: Actor.spawn("app:helper", "start")
               for(round, 0, 10) {
                   for(n, 0, 5000) { helper.send("echo", n) }
                   helper.request("echo", 0).value()
               }
               stuck: Actor.spawn("app:helper", "stuck")
               for(n, 0, 50000) { stuck.send("echo", n).cancel() }"#,
        )?;
        Ok(())
    });
}

#[test]
fn references_to_dead_actors_are_collected() {
    with_each_mode(|builder, _| {
        let mut engine = builder.build()?;
        engine.eval(
            r#"for(n, 0, 3000) { actor: Actor.spawn("app:helper", "start"); actor.stop(); actor.termination().value() }"#,
        )?;
        (0..2).for_each(|_| assert!(engine.collect_for(Duration::MAX)));
        assert!(engine.memory_used() < 100_000, "{}", engine.memory_used());
        Ok(())
    });
}

#[test]
fn ten_thousand_actors_live_at_once() -> protos::Result<()> {
    let script = r#"
        replies: import("std:collections/list")()
        for(n, 0, 10000) { replies.add(Actor.spawn("app:helper", "start").request("echo", n)) }
        sum: 0
        replies.each((reply) => { sum = sum + reply.value() })
        sum"#;
    assert_eq!(Reports::default().builder().threads(Threads::Pool(2)).build()?.eval_as::<i64>(script)?, 49_995_000);
    Ok(())
}

#[test]
fn deeply_nested_jobs_progress() {
    with_each_mode(|builder, _| {
        let script =
            "down: (down, n) => { if(n == 0) { ^0 }; 1 + down.parallel(down, n - 1).value() }; down(down, 2000)";
        assert_eq!(builder.build()?.eval_as::<i64>(script)?, 2000);
        Ok(())
    });
}

#[test]
fn a_long_parallel_sort_agrees_with_sort() {
    with_each_mode(|builder, _| {
        let mut engine = builder.build()?;
        engine.eval(
            r#"Arrays: import("std:collections/array")
               agrees: (keys) => {
                   items: Arrays.map(keys, (key) => [key])
                   less: (a, b) => a[0] < b[0]
                   sorted: Arrays.parallelSort(items, less)
                   sorted.then((sorted) => Arrays.all(Arrays.zip(sorted, Arrays.sort(items, less)), (it) => it[0] === it[1]))
               }"#,
        )?;
        let (mut random, agrees) = (fastrand::Rng::with_seed(1), engine.bindings().get::<protos::Function>("agrees")?);
        let task = engine.spawn(&agrees, ((0..2501).map(|_| random.i64(0..100)).collect::<Vec<_>>(),))?;
        while !task.is_finished() {
            engine.tick(0.0)?;
        }
        assert!(engine.convert::<bool>(task.outcome().unwrap()?)?);
        Ok(())
    });
}

#[test]
fn the_number_of_domains_is_bounded() {
    with_each_mode(|builder, reports| {
        let mut engine = builder.max_domains(3).on_error(protos::OnError::Continue).build()?;
        let nest = "down: (down, n) => { if(n == 0) { ^0 }; 1 + down.parallel(down, n - 1).value() }";
        assert_eq!(engine.eval_as::<i64>(format!("{nest}; down(down, 3)"))?, 3);
        assert!(engine.eval(format!("{nest}; down(down, 4)")).unwrap_err().message().contains("`max_domains`"));
        let script = r#"hire: () => Actor.spawn("app:helper", "start")
            hired: [hire(), hire(), hire(), hire()]
            hired[3].termination().value()
            hired[0].stop()
            hired[0].termination().value()
            hire().request("echo", 5).value()"#;
        assert_eq!(engine.eval_as::<i64>(script)?, 5);
        reports.assert_one("`max_domains`");
        Ok(())
    });
}

#[test]
fn queued_jobs_count_against_their_submitter() {
    let mut engine = Reports::default().builder().max_memory(1 << 20).build().unwrap();
    assert_eq!(engine.eval("for(n, 0, 2000) { (() => 1).parallel() }").unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_job_that_has_not_started_is_cancelled_though_every_worker_is_busy() -> protos::Result<()> {
    let mut engine = Reports::default().builder().threads(Threads::Pool(1)).build()?;
    let script =
        "(() => while(true) { }).parallel(); Cancelled.handle(() => (() => 1).parallel().cancel().value(), (e) => 2)";
    assert_eq!(engine.eval_as::<i64>(script)?, 2);
    Ok(())
}

#[test]
fn an_entry_can_wait_for_the_parallel_functions() {
    with_each_mode(|builder, reports| {
        let script = r#"Arrays: import("std:collections/array")
            many: import("std:collections/list").filled(1200, 1).toArray()
            Error.handle(() => Arrays.parallelSort(many, (a, b) => nowhere).value(), (e) => 0)
            doubled: Arrays.parallelMap([3, 1, 2], (n) => n * 2).value()
            [Arrays.parallelSort(doubled).value()[0], Arrays.parallelReduce(doubled, (a, b) => a + b).value()]"#;
        assert_eq!(builder.build()?.eval_as::<Vec<i64>>(script)?, [2, 12]);
        assert_eq!(reports.take().len(), 0);
        Ok(())
    });
}
