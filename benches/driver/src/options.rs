//! The command line.

use anyhow::{Context, Result, bail, ensure};
use bench_harness::Measure;

use crate::engine::Engine;

pub const USAGE: &str = "\
Usage: benches/run [OPTIONS] [FILTER...]

  FILTER           Run only the measures whose names contain it; `workloads` and `crossings` select all of those
  --engines A,B    Build and run only these: protos, lua54, luau, luau-native, luajit, rhai, rune
  --rounds N       Keep the best of N samples (default 3)
  --quick          One round and few frames: enough to check that the engines agree
";

const DEFAULT_ROUNDS: u32 = 3;

pub struct Options {
    pub engines: Vec<Engine>,
    pub measures: Vec<Measure>,
    pub rounds: u32,
    pub quick: bool,
}

impl Options {
    /// Answers `None` when asked for help.
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let mut engines = Engine::ALL.to_vec();
        let mut filters = Vec::new();
        let mut rounds = None;
        let mut quick = false;
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().with_context(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--help" | "-h" => return Ok(None),
                "--engines" => engines = engines_named(&value()?)?,
                "--rounds" => rounds = Some(value()?.parse().context("--rounds needs a number")?),
                "--quick" => quick = true,
                option if option.starts_with('-') => bail!("unknown option `{option}`\n\n{USAGE}"),
                _ => filters.push(argument),
            }
        }
        let rounds = rounds.unwrap_or(if quick { 1 } else { DEFAULT_ROUNDS });
        ensure!(rounds > 0, "--rounds must be at least 1");
        Ok(Some(Self { engines, measures: measures_matching(&filters)?, rounds, quick }))
    }
}

fn engines_named(list: &str) -> Result<Vec<Engine>> {
    let names: Vec<&str> = list.split(',').collect();
    for name in &names {
        ensure!(Engine::ALL.iter().any(|engine| engine.name == *name), "unknown engine `{name}`\n\n{USAGE}");
    }
    Ok(Engine::ALL.into_iter().filter(|engine| names.contains(&engine.name)).collect())
}

fn measures_matching(filters: &[String]) -> Result<Vec<Measure>> {
    let selects = |filter: &str, measure: &Measure| {
        measure.name().contains(filter)
            || matches!((filter, measure), ("workloads", Measure::Workload(_)) | ("crossings", Measure::Crossing(_)))
    };
    let mut measures = Measure::all()?;
    for filter in filters {
        ensure!(measures.iter().any(|measure| selects(filter, measure)), "no measure matches `{filter}`");
    }
    measures.retain(|measure| filters.is_empty() || filters.iter().any(|filter| selects(filter, measure)));
    Ok(measures)
}
