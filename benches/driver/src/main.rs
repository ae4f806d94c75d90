//! Builds the engines, runs them in turn and prints the comparison as Markdown.

mod agreement;
mod chart;
mod engine;
mod options;
mod report;
mod results;
mod targets;

use anyhow::{Context, Result};

use options::Options;
use results::Results;

fn main() -> Result<()> {
    let Some(options) = Options::parse(std::env::args().skip(1))? else {
        print!("{}", options::USAGE);
        return Ok(());
    };
    let binaries = options.engines.iter().map(|engine| engine.build()).collect::<Result<Vec<_>>>()?;

    // Rounds are outermost and engines innermost, so a spell of noise spoils
    // one sample of every engine and not every sample of one.
    let mut results = Results::default();
    for round in 1..=options.rounds {
        eprintln!("Round {round} of {}", options.rounds);
        for measure in &options.measures {
            for binary in binaries.iter().filter(|binary| binary.engine.can_run(measure)) {
                results.add(measure, binary.engine, binary.sample(measure, options.quick)?);
            }
            agreement::check(measure, &results)?;
        }
    }
    report::print(&options, &results);
    if let Some(path) = &options.chart {
        let svg = chart::draw(&options.measures, &results)?;
        std::fs::write(path, svg).with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(())
}
