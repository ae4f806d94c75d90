//! The game in a window, with a keyboard.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use host_app::{Button, Canvas, FRAME_SECONDS, Game, Input, Setup};
use minifb::{InputCallback, Key, ScaleMode, Window, WindowOptions};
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
    let (sender, presses) = mpsc::channel();
    window.set_input_callback(Box::new(Presses(sender)));
    for _ in 0..frames {
        let pressed: Vec<Key> = presses.try_iter().collect();
        if !window.is_open() || pressed.contains(&Key::Escape) {
            break;
        }
        let (started, keys) = (Instant::now(), read_keys(&window, &pressed));
        has_player |= keys.direction != Vec2::ZERO || !keys.presses.is_empty();
        has_player &= !pressed.contains(&Key::P);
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

fn read_keys(window: &Window, pressed: &[Key]) -> Input {
    let held = DIRECTIONS.iter().filter(|(keys, _)| keys.iter().any(|&key| window.is_key_down(key)));
    let pressed = BUTTONS.iter().filter(|(key, _)| pressed.contains(key));
    Input {
        direction: held.map(|(_, direction)| direction).sum::<Vec2>().normalize_or_zero(),
        presses: pressed.map(|&(_, button)| button).collect(),
    }
}

/// Polling the keys would miss a tap that is shorter than a frame.
struct Presses(Sender<Key>);

impl InputCallback for Presses {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        if is_down {
            _ = self.0.send(key);
        }
    }
}
