//! The game in a window, with a keyboard.

use std::time::{Duration, Instant};

use host_app::{Button, Canvas, FRAME_SECONDS, Game, Input, Setup};
use minifb::{Key, KeyRepeat, ScaleMode, Window, WindowOptions};
use protos::{Threads, Vec2};

const BUTTONS: [(Key, Button); 4] =
    [(Key::Space, Button::Nova), (Key::R, Button::Restart), (Key::F5, Button::Save), (Key::F9, Button::Load)];

const DIRECTIONS: [([Key; 2], Vec2); 4] = [
    ([Key::Left, Key::A], Vec2::NEG_X),
    ([Key::Right, Key::D], Vec2::X),
    ([Key::Up, Key::W], Vec2::NEG_Y),
    ([Key::Down, Key::S], Vec2::Y),
];

pub fn open() -> minifb::Result<Window> {
    let options = WindowOptions { resize: true, scale_mode: ScaleMode::AspectRatioStretch, ..Default::default() };
    Window::new("Swarm", Canvas::WIDTH, Canvas::HEIGHT, options)
}

/// The autopilot plays until a key is pressed, which leaves both hands free to edit the scripts.
pub fn play(mut window: Window, setup: Setup, frames: usize, canvas: &mut Canvas) -> crate::Result<Game> {
    println!("Edit the scripts in {} while the game runs.", setup.scripts.display());
    let mut game = Game::new(Setup { threads: Threads::Pool(1), ..setup })?;
    let (mut has_player, mut frame_time) = (false, Duration::ZERO);
    window.set_target_fps(FRAME_SECONDS.recip().round() as usize);
    for _ in 0..frames {
        if !window.is_open() || window.is_key_down(Key::Escape) {
            break;
        }
        let (started, keys) = (Instant::now(), read_keys(&window));
        has_player |= keys.direction != Vec2::ZERO || !keys.presses.is_empty();
        has_player &= !window.is_key_pressed(Key::P, KeyRepeat::No);
        let (input, hint) = match has_player {
            true => (keys, "arrows move   space nova   R restart   F5 save   F9 load   P autopilot"),
            false => (game.autopilot(), "autopilot: take over with the arrows or WASD"),
        };
        game.advance(input);
        game.draw(canvas, frame_time, hint);
        frame_time = started.elapsed();
        window.update_with_buffer(&canvas.pixels, Canvas::WIDTH, Canvas::HEIGHT)?;
    }
    Ok(game)
}

fn read_keys(window: &Window) -> Input {
    let held = DIRECTIONS.iter().filter(|(keys, _)| keys.iter().any(|&key| window.is_key_down(key)));
    let pressed = BUTTONS.iter().filter(|(key, _)| window.is_key_pressed(*key, KeyRepeat::No));
    Input {
        direction: held.map(|(_, direction)| direction).sum::<Vec2>().normalize_or_zero(),
        presses: pressed.map(|&(_, button)| button).collect(),
    }
}
