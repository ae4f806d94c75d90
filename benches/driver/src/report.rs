//! The results as Markdown tables, padded so that they also read well in a terminal.

use std::iter::once;

use bench_harness::{CROSSINGS, Figure, Group, Measure};

use crate::engine::Engine;
use crate::options::Options;
use crate::results::{Results, is_in_mean};
use crate::targets::{self, EMBEDDING_ROWS, Verdict};

pub fn print(options: &Options, results: &Results) {
    let Options { engines, measures, rounds, quick, .. } = options;
    let agreement = if engines.len() > 1 { "All results agree." } else { "One engine ran, so none was compared." };
    println!("Best of {rounds}. {agreement}");
    if let Some(ours) = baseline(engines) {
        println!("A ratio is a figure over that of {0}: above 1, {0} is ahead.", ours.title);
    }
    if *quick {
        println!("This was a quick run, too short to judge the targets by.");
    }
    let header = |title: &'static str| once(title).chain(engines.iter().map(|engine| engine.title));

    for (group, heading) in [(Group::Workloads, "Workload"), (Group::Programs, "Program")] {
        let mut rows = Vec::new();
        for workload in measures.iter().filter(|measure| measure.is_in(group)) {
            let note = if is_in_mean(group, workload) { "" } else { " (not in the mean)" };
            let time = |engine| results.best(workload, Figure::Time, &[engine]);
            rows.extend(comparison(&format!("{}{note}", workload.name()), engines, Figure::Time, time));
        }
        let mean = |engine| results.mean(group, measures, &[engine]);
        rows.extend(comparison("**Geometric mean**", engines, Figure::Time, mean));
        print_table(header(heading), rows);
    }

    let embedding = EMBEDDING_ROWS.iter().filter_map(|row| {
        comparison(row.title, engines, row.figure, |engine| results.best(&row.measure, row.figure, &[engine]))
    });
    print_table(header("Embedding"), embedding.collect());

    let crossings = CROSSINGS.iter().filter_map(|row| {
        let time = |engine| results.best(&Measure::Crossing(row), Figure::Time, &[engine]);
        comparison(row.title, engines, Figure::Time, time)
    });
    print_table(header("Crossing"), crossings.collect());

    for (heading, verdicts) in [
        ("Target for Protos", targets::judge_jit(measures, results)),
        ("Target for its interpreter", targets::judge_interpreter(measures, results)),
    ] {
        print_table([heading, "Against", "Ratio", "Wanted", "Verdict"], verdicts.iter().map(verdict_row).collect());
    }
}

/// What the tables' ratios are taken to: Protos, or its interpreter if only that ran.
fn baseline(engines: &[Engine]) -> Option<Engine> {
    engines.iter().copied().find(|engine| engine.is_protos())
}

/// A row with each engine's figure and its ratio to the baseline, unless no engine has one.
fn comparison(
    title: &str,
    engines: &[Engine],
    figure: Figure,
    value_of: impl Fn(Engine) -> Option<f64>,
) -> Option<Vec<String>> {
    let baseline = baseline(engines);
    let cells = engines.iter().map(|&engine| match (value_of(engine), baseline.and_then(&value_of)) {
        (None, _) => "-".to_owned(),
        (Some(value), Some(ours)) if Some(engine) != baseline => {
            format!("{} ({:.2}x)", quantity(figure, value), value / ours)
        }
        (Some(value), _) => quantity(figure, value),
    });
    let measured = engines.iter().any(|&engine| value_of(engine).is_some());
    measured.then(|| once(title.to_owned()).chain(cells).collect())
}

fn verdict_row(verdict: &Verdict) -> Vec<String> {
    let Verdict { title, rival, ratio, target } = verdict;
    let wanted = target.map_or("-".into(), |target| format!("{target:.2}x"));
    let outcome = verdict.is_met().map_or("-", |is_met| if is_met { "met" } else { "**missed**" });
    vec![title.clone(), rival.to_string(), format!("{ratio:.2}x"), wanted, outcome.into()]
}

fn quantity(figure: Figure, value: f64) -> String {
    let (scaled, unit) = match value {
        _ if figure == Figure::BytesHeld => (value / 1024.0, "KiB"),
        ..1e-6 => (value * 1e9, "ns"),
        ..1e-3 => (value * 1e6, "us"),
        _ => (value * 1e3, "ms"),
    };
    let decimals = usize::from(scaled < 100.0) + usize::from(scaled < 10.0);
    format!("{scaled:.decimals$} {unit}")
}

fn print_table(header: impl IntoIterator<Item = &'static str>, mut rows: Vec<Vec<String>>) {
    if rows.is_empty() {
        return;
    }
    rows.insert(0, header.into_iter().map(String::from).collect());
    let widest = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(widest).collect();
    let rule =
        widths.iter().enumerate().map(|(column, &width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
    rows.insert(1, rule.collect());
    println!();
    for row in rows {
        print!("| {:<1$} |", row[0], widths[0]);
        row.iter().zip(&widths).skip(1).for_each(|(cell, &width)| print!(" {cell:>width$} |"));
        println!();
    }
}
