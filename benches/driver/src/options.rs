//! The command line.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bench_harness::{Group, Measure};

use crate::engine::Engine;
use crate::results::is_in_mean;

pub const USAGE: &str = "\
Usage: benches/run [OPTIONS] [FILTER...]

  FILTER           Run only the measures whose names contain it; `workloads`, `programs` and `crossings` select all of those
  --engines A,B    Build and run only these: protos, protos-interpreter, lua54, luau, luau-native, luajit, rhai, rune
  --rounds N       Keep the best of N samples (default 3)
  --quick          One round and few frames: enough to check that the engines agree
  --chart FILE     Also write an SVG chart of each engine's speed on the workloads, relative to LuaJIT
";

const DEFAULT_ROUNDS: u32 = 3;

pub struct Options {
    pub engines: Vec<Engine>,
    pub measures: Vec<Measure>,
    pub rounds: u32,
    pub quick: bool,
    pub chart: Option<PathBuf>,
}

impl Options {
    /// Answers `None` when asked for help.
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let mut engines = Engine::ALL.to_vec();
        let mut filters = Vec::new();
        let mut rounds = None;
        let mut quick = false;
        let mut chart = None;
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().with_context(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--help" | "-h" => return Ok(None),
                "--engines" => engines = engines_named(&value()?)?,
                "--rounds" => rounds = Some(value()?.parse().context("--rounds needs a number")?),
                "--quick" => quick = true,
                "--chart" => chart = Some(path::absolute(value()?).context("--chart needs a file")?),
                option if option.starts_with('-') => bail!("unknown option `{option}`\n\n{USAGE}"),
                _ => filters.push(argument),
            }
        }
        let rounds = rounds.unwrap_or(if quick { 1 } else { DEFAULT_ROUNDS });
        ensure!(rounds > 0, "--rounds must be at least 1");
        let measures = measures_matching(&filters)?;
        // A run takes minutes, so a chart that cannot be made is refused before it.
        if let Some(file) = &chart {
            ensure!(engines.contains(&Engine::LUAJIT), "--chart needs luajit among the engines");
            let has_workload = measures.iter().any(|measure| is_in_mean(Group::Workloads, measure));
            ensure!(has_workload, "--chart needs a workload among the measures");
            let has_folder = file.parent().is_some_and(|folder| folder.is_dir());
            ensure!(has_folder && !file.is_dir(), "--chart needs a file in an existing folder, not {}", file.display());
        }
        Ok(Some(Self { engines, measures, rounds, quick, chart }))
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
            || matches!(measure, Measure::Workload(group, _) if group.folder() == filter)
            || matches!((filter, measure), ("crossings", Measure::Crossing(_)))
    };
    let mut measures = Measure::all()?;
    for filter in filters {
        ensure!(measures.iter().any(|measure| selects(filter, measure)), "no measure matches `{filter}`");
    }
    measures.retain(|measure| filters.is_empty() || filters.iter().any(|filter| selects(filter, measure)));
    Ok(measures)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(line.split(' ').map(String::from))?.context("help was asked for")
    }

    #[test]
    fn a_group_is_selected_alone() {
        for group in Group::ALL {
            let measures = parse(group.folder()).unwrap().measures;
            assert!(measures.len() >= 10 && measures.iter().all(|measure| measure.is_in(group)));
        }
    }

    #[test]
    fn a_chart_that_cannot_be_made_is_refused_at_once() {
        assert!(parse("--chart speed.svg").is_ok());
        for (line, cause) in [
            ("--chart speed.svg --engines protos", "luajit"),
            ("--chart speed.svg programs", "a workload"),
            ("--chart missing/speed.svg", "existing folder"),
        ] {
            assert!(parse(line).is_err_and(|error| error.to_string().contains(cause)), "{line}");
        }
    }
}
