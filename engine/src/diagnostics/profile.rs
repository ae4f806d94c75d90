//! A profiler's samples, by name: as a table, and as the stacks of a flame graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use indexmap::IndexMap;

use super::{Position, StackFrame};
use crate::vm::Samples;

/// How many functions the table shows.
const ROWS: usize = 25;

/// Where scripts have spent their time. `Display` writes a table of the functions that took the most.
#[derive(Clone, Debug)]
pub struct Profile {
    functions: Vec<FunctionTime>,
    /// By the names of their frames, outermost first and joined by `;`.
    stacks: BTreeMap<String, Duration>,
}

/// The time of one script function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionTime {
    /// The slot that the function was written into, or else `<closure>` or `<top level>`.
    pub name: String,
    /// Where it is written.
    pub position: Position,
    /// The time in its own code, and in the built-ins, providers and collections that this led to.
    pub own: Duration,
    /// That, and the time in the script functions that it called.
    pub total: Duration,
}

impl Profile {
    pub(crate) fn of(samples: &Samples) -> Profile {
        // One function of a file is sampled as several if engines, Actors or reloads have each compiled it.
        let mut functions = IndexMap::new();
        let mut merge = |frame: StackFrame| {
            let (label, StackFrame { function: name, position }) = (frame.to_string().replace(';', ","), frame);
            let time = FunctionTime { name, position, own: Duration::ZERO, total: Duration::ZERO };
            functions.insert_full(label, time).0
        };
        let merged: Vec<usize> = samples.functions.values().map(|entry| merge(StackFrame::of(entry))).collect();

        let mut stacks = BTreeMap::new();
        for (stack, &microseconds) in &samples.stacks {
            let (indexes, time) = (stack.iter().map(|&it| merged[it as usize]), Duration::from_micros(microseconds));
            functions[merged[stack[0] as usize]].own += time;
            HashSet::<usize>::from_iter(indexes.clone()).into_iter().for_each(|index| functions[index].total += time);
            let labels = indexes.rev().filter_map(|index| functions.get_index(index)).map(|(label, _)| &**label);
            *stacks.entry(Vec::from_iter(labels).join(";")).or_default() += time;
        }
        let mut functions: Vec<_> = functions.into_values().collect();
        functions.sort_by_key(|function| Reverse((function.own, function.total)));
        Profile { functions, stacks }
    }

    /// Every function that was seen, with the most time of its own first.
    pub fn functions(&self) -> &[FunctionTime] {
        &self.functions
    }

    /// The time in scripts, summed over all threads. Waiting is not part of it.
    pub fn total(&self) -> Duration {
        self.stacks.values().sum()
    }

    /// The stacks in the "folded" format, which speedscope, inferno and `flamegraph.pl` read. The unit is microseconds.
    pub fn folded(&self) -> String {
        self.stacks.iter().map(|(stack, time)| format!("{stack} {}\n", time.as_micros())).collect()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.total();
        if whole.is_zero() {
            return formatter.write_str("no script ran long enough to be sampled");
        }
        let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
        let cell = |time| format!("{:>10.1} {:>5.1}%", milliseconds(time), 100.0 * time.div_duration_f64(whole));
        writeln!(formatter, "{:>10} {:>6} {:>10} {:>6}  function", "own ms", "", "total ms", "")?;
        for FunctionTime { name, position, own, total } in self.functions.iter().take(ROWS) {
            writeln!(formatter, "{} {}  {name} ({position})", cell(*own), cell(*total))?;
        }
        if self.functions.len() > ROWS {
            let rest = &self.functions[ROWS..];
            writeln!(formatter, "{} {:17}  {} more", cell(rest.iter().map(|it| it.own).sum()), "", rest.len())?;
        }
        write!(formatter, "{:>10.1} ms in scripts, interpreted", milliseconds(whole))
    }
}
