//! The workloads' geometric means as an SVG bar chart.
//!
//! An image cannot see the theme of the page that shows it, so there is no
//! background, and every colour is a middle tone that reads on white and on black.

use std::fmt::Write;

use anyhow::{Context, Result};
use bench_harness::{Group, Measure};

use crate::engine::Engine;
use crate::results::{Results, is_in_mean};

const WIDTH: usize = 664;
const HEADING_HEIGHT: usize = 36;
const ROW_HEIGHT: usize = 28;
const BAR_HEIGHT: usize = 18;
const BARS_LEFT: f64 = 168.0;
const LONGEST_BAR: f64 = 430.0;
const GAP: f64 = 8.0;
const GREY: &str = "#737d89";
const BLUE: &str = "#2f7ce8";

/// A bar for each engine that ran, the fastest first.
pub fn draw(measures: &[Measure], results: &Results) -> Result<String> {
    let mean = |engine| results.mean(Group::Workloads, measures, &[engine]);
    let luajit = mean(Engine::LUAJIT).context("LuaJIT ran no workload")?;
    let mut speeds: Vec<_> =
        Engine::ALL.into_iter().filter_map(|engine| Some((engine, luajit / mean(engine)?))).collect();
    speeds.sort_by(|a, b| b.1.total_cmp(&a.1));

    let count = measures.iter().filter(|measure| is_in_mean(Group::Workloads, measure)).count();
    let plural = if count == 1 { "" } else { "s" };
    let heading = format!("Speed relative to LuaJIT: geometric mean of {count} workload{plural}, longer is faster");
    let height = HEADING_HEIGHT + speeds.len() * ROW_HEIGHT;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="14">
  <title>{heading}</title>
  <text x="{GAP}" y="18" fill="{GREY}">{heading}</text>
"#
    );
    for (row, &(engine, speed)) in speeds.iter().enumerate() {
        let (colour, weight) = if engine.is_protos() { (BLUE, "bold") } else { (GREY, "normal") };
        let (title, top) = (engine.title, HEADING_HEIGHT + row * ROW_HEIGHT);
        let length = speed / speeds[0].1 * LONGEST_BAR;
        let (title_end, figure_start) = (BARS_LEFT - GAP, BARS_LEFT + length + GAP);
        writeln!(
            svg,
            r#"  <g transform="translate(0 {top})" fill="{colour}" font-weight="{weight}">
    <text x="{title_end}" y="14" text-anchor="end">{title}</text>
    <rect x="{BARS_LEFT}" width="{length:.1}" height="{BAR_HEIGHT}" rx="2"/>
    <text x="{figure_start:.1}" y="14">{speed:.2}×</text>
  </g>"#
        )?;
    }
    Ok(svg + "</svg>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_in_order_of_speed_and_to_scale() {
        let measures = [Measure::Workload(Group::Workloads, "a".into())];
        let mut results = Results::default();
        for (engine, time) in [(Engine::PROTOS, 1.0), (Engine::LUA54, 10.0), (Engine::LUAJIT, 2.0)] {
            results.add_time(&measures[0], engine, time);
        }
        let svg = draw(&measures, &results).unwrap();
        let parts = [">Protos<", "430.0", "2.00×", ">LuaJIT<", "215.0", "1.00×", ">Lua 5.4<", "43.0", "0.20×"];
        assert!(parts.map(|part| svg.find(part).expect(part)).is_sorted());
        assert_eq!(svg.matches("<rect").count(), 3);
    }
}
