//! A mod for the example game. `hero.protos` takes its weapon from `mod:weapon`, if the host has loaded one.

use std::f32::consts::TAU;

use protos::{Vec2, protos_module};

#[derive(Default)]
struct Pinwheel;

/// One aimed shot, inside a turning wheel of others.
#[protos_module("mod:weapon")]
impl Pinwheel {
    /// The directions of one volley.
    fn volley(aim: Vec2, level: u8, seconds: f32) -> Vec<Vec2> {
        let spokes = 2 + 3 * u16::from(level);
        let spoke = |n| Vec2::from_angle(2.0 * seconds + TAU * f32::from(n) / f32::from(spokes));
        (0..spokes).map(spoke).chain([aim]).collect()
    }
}

protos::export_providers!();
