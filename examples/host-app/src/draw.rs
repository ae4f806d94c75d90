//! The picture of a game: a bar of status, the arena, and a bar of timings.

use std::time::Duration;

use embedded_graphics::mono_font::iso_8859_1::{FONT_7X13, FONT_9X15_BOLD, FONT_10X20};
use embedded_graphics::text::Alignment::{Center, Left, Right};
use protos::Report;
use protos::glam::{Vec2, vec2};

use crate::screen::Screen;
use crate::world::{COLUMNS, Role, SIZE, TILE, World};
use crate::{Canvas, Game};

const TOP_BAR: f32 = 28.0;
const MOST_LINES: usize = 12;

const FLOOR: u32 = 0x0b0d1a;
const WALL: u32 = 0x232a4d;
const BRIGHT: u32 = 0xe8ecff;
const DIM: u32 = 0x8f98c4;
const GOOD: u32 = 0x8ff0b0;
const BAD: u32 = 0xff8f8f;

impl Game {
    /// Draws the game as it is, with `hint` for the player.
    pub fn draw(&self, canvas: &mut Canvas, frame_time: Duration, hint: &str) {
        canvas.pixels.fill(FLOOR);
        arena(canvas, &self.stage.world, &self.stage.screen);
        status(canvas, &self.stage.screen);

        let [frame, scripts] = [frame_time, self.script_time].map(|time| time.as_secs_f64() * 1e3);
        let timings = format!("frame {frame:4.1} ms   scripts {scripts:4.2} ms   {} entities", self.entity_count());
        let bottom = TOP_BAR + SIZE.y;
        canvas.rectangle(vec2(0.0, bottom), Canvas::SIZE, FLOOR, 1.0);
        canvas.text(&timings, vec2(10.0, bottom + 6.0), Left, &FONT_7X13, BRIGHT);
        canvas.text(hint, vec2(SIZE.x - 10.0, bottom + 6.0), Right, &FONT_7X13, DIM);

        if let Some(report) = &self.report {
            let color = if report.is_applied() { GOOD } else { BAD };
            panel(canvas, &summary(report), bottom, color);
        }
        if let Some(error) = &self.error {
            panel(
                canvas,
                &error.to_string().replace(&self.scripts.join("").display().to_string(), ""),
                bottom - TILE,
                BAD,
            );
        }
    }
}

/// One line, which fits on the outer wall.
fn summary(report: &Report) -> String {
    let text = report.to_string();
    let lines = text.lines().take(if report.error().is_some() { 1 } else { MOST_LINES });
    lines.filter(|line| !line.trim_start().starts_with("kept:")).collect::<Vec<_>>().join(" ")
}

fn arena(canvas: &mut Canvas, world: &World, screen: &Screen) {
    let origin = vec2(0.0, TOP_BAR) + screen.jolt();
    for (tile, _) in world.walls.0.iter().enumerate().filter(|(_, is_wall)| **is_wall) {
        let corner = vec2((tile % COLUMNS) as f32, (tile / COLUMNS) as f32) * TILE;
        canvas.rectangle(origin + corner + 1.0, Vec2::splat(TILE - 2.0), WALL, 1.0);
    }
    for particle in &screen.particles {
        canvas.disc(origin + particle.position, 1.2, particle.color, particle.life);
    }
    for body in [Role::Scenery, Role::Enemy, Role::Shot, Role::Hero].into_iter().flat_map(|role| world.with_role(role))
    {
        if body.role == Role::Hero {
            canvas.disc(origin + body.position, body.radius + 5.0, body.color, 0.3);
        }
        if body.radius > 4.0 {
            canvas.glow(origin + body.position, 3.0 * body.radius, body.color);
        }
        canvas.disc(origin + body.position, body.radius, body.color, 1.0);
    }
}

fn status(canvas: &mut Canvas, screen: &Screen) {
    canvas.rectangle(Vec2::ZERO, vec2(SIZE.x, TOP_BAR), FLOOR, 1.0);
    canvas.text(&screen.status, vec2(10.0, 7.0), Left, &FONT_9X15_BOLD, BRIGHT);
    for ((label, fullness, color), place) in screen.meters.iter().rev().zip(0u8..4) {
        let (corner, size) = (vec2(SIZE.x - 170.0 - 240.0 * f32::from(place), 9.0), vec2(160.0, 10.0));
        canvas.text(label, corner - vec2(8.0, 2.0), Right, &FONT_9X15_BOLD, *color);
        canvas.rectangle(corner, size, WALL, 1.0);
        canvas.rectangle(corner, size * vec2(fullness.clamp(0.0, 1.0), 1.0), *color, 1.0);
    }
    if let (text, 0.0..) = &screen.announcement {
        canvas.rectangle(vec2(0.0, 120.0), vec2(SIZE.x, 20.0 * (text.lines().count() + 1) as f32), 0, 0.55);
        canvas.text(text, vec2(SIZE.x / 2.0, 130.0), Center, &FONT_10X20, BRIGHT);
    }
}

/// Shows the start of `text` above `bottom`.
fn panel(canvas: &mut Canvas, text: &str, bottom: f32, color: u32) {
    let lines: Vec<&str> = text.lines().take(MOST_LINES).collect();
    let widest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let size = vec2(widest as f32 * 7.0, lines.len() as f32 * 13.0) + 12.0;
    let corner = vec2(4.0, bottom - size.y);
    canvas.rectangle(corner, size, 0, 0.8);
    canvas.text(&lines.join("\n"), corner + 6.0, Left, &FONT_7X13, color);
}
