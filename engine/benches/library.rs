//! What each member of the prelude, `std:` and `math:` costs: `cargo bench --bench library [-- FILTER...]`.
//!
//! The rows are in `library_table/rows.txt`. Each runs in a loop, in an engine of its own that holds only the inputs
//! that it mentions. A filter keeps the rows whose `holder.member` contains it.

mod timing;

use std::collections::HashSet;
use std::error::Error;
use std::time::Duration;
use std::{env, fs, io, thread};

use protos::declarations::{Kind, Member};
use protos::tooling::Builtins;
use protos::{Engine, Function, Threads};
use protos_std_math::StdMath;

const SMALL: usize = 8;
const LARGE: usize = 100_000;
const BATCH_TIME: Duration = Duration::from_millis(3);
/// Each has eight scalars, of which the fourth is a space.
const ALPHABETS: [(&str, &str); 2] = [("ASCII", "Orc bane"), ("non-ASCII", "Örç 剣と盾🗡")];

struct Row {
    holder: String,
    /// `*` stands for all of them.
    member: String,
    /// Nothing, if the row says why the member is not timed.
    expression: Option<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    // These are read as it runs, so that trying a row needs no build.
    let read = |name| fs::read_to_string(format!("{}/benches/library_table/{name}", env!("CARGO_MANIFEST_DIR")));
    let (rows, inputs) = (parse(&read("rows.txt")?), read("inputs.protos")?);
    let has_row = |(holder, member): &(String, String)| {
        rows.iter().any(|row| row.holder == *holder && (row.member == *member || row.member == "*"))
    };
    let missing: Vec<_> = members()?.into_iter().filter(|member| !has_row(member)).collect();
    if !missing.is_empty() {
        return Err(format!("these members have no row: {missing:?}").into());
    }

    let filters: Vec<String> = env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    println!("{:<40}{:>10}{:>13}{:>12}", "ns, by size", SMALL, LARGE, "an element");
    for row in &rows {
        let name = format!("{}.{}", row.holder, row.member);
        let is_wanted = filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
        if let Some(expression) = row.expression.as_ref().filter(|_| is_wanted) {
            report(&name, expression, &inputs).map_err(|error| format!("{name}: {error}"))?;
        }
    }
    Ok(())
}

fn parse(table: &str) -> Vec<Row> {
    let (mut holders, mut rows) = ("", Vec::new());
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            holders = heading;
            continue;
        }
        let (member, expression) = line.split_once(' ').expect("a row has a member and an expression");
        let expression = Some(expression.trim()).filter(|expression| !expression.starts_with("- "));
        rows.extend(holders.split(' ').map(|holder| {
            let short_name = holder.rsplit(['/', ':']).next().unwrap_or(holder);
            let expression = expression.map(|expression| expression.replace('$', short_name));
            Row { holder: holder.into(), member: member.into(), expression }
        }));
    }
    rows
}

/// Everything that can be called, with its holder.
fn members() -> protos::Result<Vec<(String, String)>> {
    fn add_declared(all: &mut Vec<(String, String)>, holder: &str, members: &[Member]) {
        for Member { name, kind, .. } in members {
            match kind {
                Kind::Function { .. } => all.push((holder.into(), name.clone())),
                Kind::Slot { .. } => {}
                Kind::Type { constructor, members, value_members } => {
                    all.extend(constructor.iter().map(|_| (holder.into(), name.clone())));
                    add_declared(all, name, members);
                    add_declared(all, name, value_members);
                }
            }
        }
    }

    let Builtins { prelude, prototypes, modules } = Builtins::read();
    let holders = prototypes.into_iter().chain(modules).map(|holder| (holder.name, holder.slots));
    let mut all = Vec::new();
    for (holder, slots) in holders.chain([("prelude".into(), prelude)]) {
        all.extend(slots.into_iter().filter(|slot| slot.takes.is_some()).map(|slot| (holder.clone(), slot.name)));
    }
    engine()?.declarations().iter().for_each(|module| add_declared(&mut all, &module.specifier, &module.members));
    Ok(all)
}

fn report(name: &str, expression: &str, inputs: &str) -> protos::Result<()> {
    // An input is defined before those that use it, so one pass from the end finds all that are needed.
    let (mut mentioned, mut needed): (HashSet<&str>, _) = (words(expression).collect(), Vec::new());
    for line in inputs.lines().rev() {
        if line.split_once(':').is_some_and(|(input, _)| mentioned.contains(input)) {
            mentioned.extend(words(line));
            needed.insert(0, line);
        }
    }
    let (needed, is_text) = (needed.join("\n"), mentioned.contains("letters"));
    for (alphabet, letters) in &ALPHABETS[..if is_text { 2 } else { 1 }] {
        let time = |size: usize| {
            let pass = format!("k: i.bitAnd(7); j: (i * 7919) % n; sink[0] = if(true) {{ {expression} }}");
            let inputs = format!("n: {size}; letters: \"{letters}\"; sink: [null]\n{needed}");
            time_pass(&format!("{inputs}\n(passes) => {{ for(i, 0, passes) {{ {pass} }} }}"))
        };
        let large = match mentioned.contains("n") {
            true => time(LARGE).map(|large| format!("{large:>13.1}{:>12.2}", large / LARGE as f64))?,
            false => String::new(),
        };
        let name = if is_text { format!("{name}, {alphabet}") } else { name.into() };
        println!("{name:<40}{:>10.1}{large:<25}  {expression}", time(SMALL)?);
    }
    Ok(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

fn time_pass(script: &str) -> protos::Result<f64> {
    let mut engine = engine()?;
    let run: Function = engine.eval_as(script)?;
    let mut batch = |passes: u32| {
        // As a task, it may wait for frames.
        let task = engine.spawn(&run, (passes,))?;
        while !task.is_finished() {
            engine.tick(1.0)?;
        }
        task.outcome().transpose().map(drop)
    };
    timing::fastest_pass(3, BATCH_TIME, &mut batch)?;
    // On a busy machine, the JIT's thread may not have had a turn.
    thread::sleep(BATCH_TIME);
    timing::fastest_pass(12, BATCH_TIME, batch)
}

fn engine() -> protos::Result<Engine> {
    let mut engine = Engine::builder().threads(Threads::Inline).output(io::sink()).build()?;
    engine.register_provider::<StdMath>()?;
    Ok(engine)
}
