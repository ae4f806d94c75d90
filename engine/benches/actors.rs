//! What crowds of tasks, Actors and parallel work cost, beside the same exchanges on smol's channels.
//! Run it with `cargo bench --bench actors`.

mod counting;

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use protos::{Engine, Function, Result, Threads};
use smol::channel::{self, Sender};
use smol::{Executor, future};

const MODULE: &str = r#"
    crunch: (count) => { x: 0; for(i, 0, count) { x = (x * 31 + i) % 1000003 }; x }
    start: () => {
        worker: {
            sum: 0
            add: (n) => { this.sum = this.sum + n }
            crunch: crunch
        }
        worker
    }"#;

const PROGRAM: &str = r#"
    Arrays: import("std:collections/array")
    crunch: import("app:worker").crunch
    hire: () => Actor.spawn("app:worker", "start")
    (left, right): [hire(), hire()]
    requests: (count) => for(i, 0, count) { left.request("add", 1).value() }
    sends: (count) => { for(i, 1, count) { left.send("add", 1) }; left.request("add", 1).value() }
    spawns: (count) => {
        replies: import("std:collections/list")()
        for(i, 0, count) { replies.add(hire().request("add", 1)) }
        replies.each((reply) => reply.value())
    }
    jobs: (count) => for(i, 0, count) { crunch.parallel(0).value() }
    alone: (count) => { crunch(count); crunch(count) }
    onActors: (count) => Future.all(left.request("crunch", count), right.request("crunch", count)).value()
    inParallel: (count) => Future.all(crunch.parallel(count), crunch.parallel(count)).value()
    numbers: (count) => {
        made: import("std:collections/list")()
        for(i, 0, count) { made.add(i * 7919 % 10007) }
        made.toArray()
    }
    maps: (count) => Arrays.parallelMap(numbers(count), (n) => n + 1).value()
    sorts: (count) => Arrays.parallelSort(numbers(count), (a, b) => a > b).value()
    Time: import("std:time")
    crowd: (count) => for(i, 0, count) { (() => while(true) { Time.nextFrame().value() }).future() }"#;

const EXCHANGES: u32 = 20_000;
const ACTORS: u32 = 10_000;

fn main() -> Result<()> {
    [10_000, 1_000_000].into_iter().try_for_each(waiting_tasks)?;
    for threads in [Threads::Pool(1), Threads::Inline] {
        println!("{threads:?}");
        let mut engine = engine(threads)?;
        for (name, function, wants_reply) in [("request and reply", "requests", true), ("one way", "sends", false)] {
            let ours = fastest(|| run(&mut engine, function, EXCHANGES))?;
            let theirs = by_hand(threads, wants_reply)?;
            let ratio = ours.div_duration_f64(theirs);
            println!("  {name:<28}{:>10.0?}   by hand {:.0?}   {ratio:.2}x", ours / EXCHANGES, theirs / EXCHANGES);
        }
        println!("  {:<28}{:>10.1?}", "an empty job", fastest(|| run(&mut engine, "jobs", 2000))? / 2000);
        println!(
            "  {:<28}{:>10.0?}",
            "parallelMap, each element",
            fastest(|| run(&mut engine, "maps", EXCHANGES))? / EXCHANGES
        );
        println!(
            "  {:<28}{:>10.0?}",
            "parallelSort, each element",
            fastest(|| run(&mut engine, "sorts", EXCHANGES))? / EXCHANGES
        );
        idle_actors(threads)?;
    }
    let mut engine = engine(Threads::Pool(2))?;
    let alone = fastest(|| run(&mut engine, "alone", 5_000_000))?;
    for (name, function) in [("two Actors", "onActors"), ("two jobs", "inParallel")] {
        let speedup = alone.div_duration_f64(fastest(|| run(&mut engine, function, 5_000_000))?);
        println!("{name:<30}{speedup:>9.2}x one core");
    }
    // On a busy machine, this shows how much of a second core there was to be had.
    let mut engines = [self::engine(Threads::Inline)?, self::engine(Threads::Inline)?];
    let together = fastest(|| {
        let crunch = |engine| move || run(engine, "crunch", 5_000_000);
        let [first, second] = engines.each_mut().map(crunch);
        thread::scope(|scope| [scope.spawn(first), scope.spawn(second)].map(|it| it.join().expect("no panic")))
            .into_iter()
            .collect()
    })?;
    println!("{:<30}{:>9.2}x one core", "two engines, two threads", alone.div_duration_f64(together));
    Ok(())
}

fn engine(threads: Threads) -> Result<Engine> {
    let mut engine = Engine::builder().threads(threads).app_module("app:worker", MODULE).build()?;
    engine.eval(PROGRAM)?;
    Ok(engine)
}

fn run(engine: &mut Engine, name: &str, count: u32) -> Result<()> {
    let function: Function = engine.bindings().get(name)?;
    engine.call::<protos::Value>(&function, (count,)).map(drop)
}

fn waiting_tasks(count: u32) -> Result<()> {
    let (mut engine, started) = (engine(Threads::Inline)?, Instant::now());
    let (bytes, outcome) = counting::bytes_kept_by(|| run(&mut engine, "crowd", count).and_then(|()| engine.tick(0.0)));
    let (start, bytes) = (outcome.map(|()| started.elapsed() / count)?, bytes / count as isize);
    let wake = fastest(|| engine.tick(0.0))?.as_secs_f64() * 1e9 / f64::from(count);
    println!("{count} tasks: each starts in {start:.0?}, holds {bytes} bytes and wakes in {wake:.1}ns");
    Ok(())
}

/// Each has been spawned, has loaded its module and has answered one request.
fn idle_actors(threads: Threads) -> Result<()> {
    let mut taken = Duration::MAX;
    for _ in 0..5 {
        let (mut engine, started) = (engine(threads)?, Instant::now());
        run(&mut engine, "spawns", ACTORS)?;
        taken = taken.min(started.elapsed());
    }
    let mut engine = engine(threads)?;
    let (bytes, outcome) = counting::bytes_kept_by(|| run(&mut engine, "spawns", ACTORS));
    outcome?;
    println!("  {:<28}{:>10.1?}   {} bytes", "an Actor, up to its reply", taken / ACTORS, bytes / ACTORS as isize);
    let started = Instant::now();
    drop(engine);
    println!("  {:<28}{:>10.1?}", format!("dropping all {ACTORS}"), started.elapsed());
    Ok(())
}

/// A bounded channel as the mailbox, and a channel for each reply.
fn by_hand(threads: Threads, wants_reply: bool) -> Result<Duration> {
    let (executor, (mailbox, messages)) = (Executor::new(), channel::bounded::<(i64, Option<Sender<i64>>)>(1024));
    let actor = executor.spawn(async move {
        let mut sum = 0;
        while let Ok((n, reply)) = messages.recv().await {
            sum += n;
            reply.inspect(|reply| _ = reply.try_send(sum));
        }
    });
    let exchange = async || {
        for count in 1..=EXCHANGES {
            let (reply, answer) = (wants_reply || count == EXCHANGES).then(|| channel::bounded(1)).unzip();
            mailbox.send((1, reply)).await.expect("the Actor is alive");
            if let Some(answer) = answer {
                black_box(answer.recv().await.expect("the Actor replies"));
            }
        }
        Ok(())
    };
    if threads == Threads::Inline {
        return fastest(|| future::block_on(executor.run(exchange())));
    }
    thread::scope(|scope| {
        scope.spawn(|| future::block_on(executor.run(actor)));
        let taken = fastest(|| future::block_on(exchange()));
        mailbox.close();
        taken
    })
}

fn fastest(mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    (0..9).try_fold(Duration::MAX, |fastest, _| {
        let started = Instant::now();
        run().map(|()| fastest.min(started.elapsed()))
    })
}
