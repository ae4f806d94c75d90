//! One run's result, and the line of text that carries it to the driver.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A quantity that a run reports, in seconds unless it says otherwise. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    /// The whole of a program, one call of a loop, or one new engine.
    Time,
    WorstFrame,
    Percentile99Frame,
    MedianFrame,
    /// The first engine of a process, which also pays for whatever later ones share.
    FirstEngine,
    BytesHeld,
}

impl Figure {
    const ALL: [Self; 6] =
        [Self::Time, Self::WorstFrame, Self::Percentile99Frame, Self::MedianFrame, Self::FirstEngine, Self::BytesHeld];
}

pub struct Sample {
    pub checksum: i64,
    pub figures: Vec<(Figure, f64)>,
}

impl Sample {
    pub fn get(&self, wanted: Figure) -> Option<f64> {
        self.figures.iter().find(|(figure, _)| *figure == wanted).map(|(_, value)| *value)
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.checksum)?;
        self.figures.iter().try_for_each(|(figure, value)| write!(out, " {figure:?}={value}"))
    }
}

impl FromStr for Sample {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let mut words = line.split_whitespace();
        let checksum = words.next().context("no checksum")?.parse()?;
        Ok(Self { checksum, figures: words.map(parse_figure).collect::<Result<_>>()? })
    }
}

fn parse_figure(word: &str) -> Result<(Figure, f64)> {
    let (name, value) = word.split_once('=').context("expected FIGURE=VALUE")?;
    let figure = Figure::ALL.into_iter().find(|figure| format!("{figure:?}") == name);
    Ok((figure.with_context(|| format!("unknown figure `{name}`"))?, value.parse()?))
}
