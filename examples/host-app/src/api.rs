//! The `game:` modules, which are all that scripts can see of the host.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use protos::{Function, HostType, Object, Vec2, protos_methods, protos_module};
use slotmap::{DefaultKey, Key, KeyData};

use crate::input::{Button, Input};
use crate::screen::Screen;
use crate::world::{self, Body, Role, Walls, World};

/// What the host lends to the scripts for each frame.
pub struct Stage {
    pub world: World,
    pub screen: Screen,
    pub input: Input,
    pub save_file: PathBuf,
}

/// The provider. Its session is the scripts' handlers, one for each event.
#[derive(Default)]
pub struct Api {
    pub(crate) handlers: HashMap<Event, Function>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Event {
    Frame,
    Touch,
    Press(Button),
}

/// Bodies, walls and saves. Positions are in pixels, from the top left.
#[protos_module("game:world", types(Role, BodyId))]
impl Api {
    const COLUMNS: usize = world::COLUMNS;
    const ROWS: usize = world::ROWS;
    /// The side of a tile.
    const TILE: f32 = world::TILE;

    /// Calls `handler(dt)` on each frame.
    fn on_frame(&mut self, handler: Function) {
        self.handlers.insert(Event::Frame, handler);
    }

    /// Calls `handler(owner, enemy)` on each frame for each hero or shot that touches an enemy.
    fn on_touch(&mut self, handler: Function) {
        self.handlers.insert(Event::Touch, handler);
    }

    /// A new body, unseen until it is painted.
    fn spawn(#[lent] stage: &mut Stage, owner: Object, role: Role, position: Vec2) -> BodyId {
        BodyId(stage.world.bodies.insert(Body { owner, role, position, radius: 0.0, color: 0 }).data().as_ffi())
    }

    /// Where the nearest enemy is, or `null`.
    fn nearest_enemy(#[lent] stage: &Stage, position: Vec2) -> Option<Vec2> {
        stage.world.nearest(Role::Enemy, position)
    }

    fn enemy_count(#[lent] stage: &Stage) -> usize {
        stage.world.with_role(Role::Enemy).count()
    }

    /// Takes a Boolean for each tile, row by row.
    fn set_walls(#[lent] stage: &mut Stage, walls: [bool; world::COLUMNS * world::ROWS]) {
        stage.world.walls = Walls(walls);
    }

    fn is_wall(#[lent] stage: &Stage, position: Vec2) -> bool {
        stage.world.walls.cover(position)
    }

    /// The number of the nearest tile.
    fn tile_at(position: Vec2) -> usize {
        world::tile_at(position)
    }

    /// Replaces the save, whole or not at all.
    fn write_save(#[lent] stage: &Stage, text: &str) -> io::Result<()> {
        let draft = stage.save_file.with_added_extension("new");
        fs::write(&draft, text).and_then(|()| fs::rename(draft, &stage.save_file))
    }

    /// What was saved, or `null`.
    fn read_save(#[lent] stage: &Stage) -> io::Result<Option<String>> {
        stage.save_file.try_exists()?.then(|| fs::read_to_string(&stage.save_file)).transpose()
    }
}

/// A body in the world.
#[derive(HostType, Clone, Copy)]
#[protos(value, name = "Body")]
struct BodyId(u64);

#[protos_methods]
impl BodyId {
    /// Moves it as far as walls allow, and answers where it is now.
    fn r#move(self, #[lent] stage: &mut Stage, offset: Vec2) -> Result<Vec2, &'static str> {
        let body = stage.world.bodies.get_mut(self.key()).ok_or(REMOVED)?;
        stage.world.walls.slide(body, offset);
        Ok(body.position)
    }

    /// Sets its size, and its colour as `0xRRGGBB`.
    fn paint(self, #[lent] stage: &mut Stage, radius: f32, color: u32) -> Result<(), &'static str> {
        let body = stage.world.bodies.get_mut(self.key()).ok_or(REMOVED)?;
        (body.radius, body.color) = (radius, color);
        Ok(())
    }

    /// Takes it out of the world, if it is still there.
    fn remove(self, #[lent] stage: &mut Stage) {
        stage.world.bodies.remove(self.key());
    }
}

const REMOVED: &str = "the body has been removed";

impl BodyId {
    fn key(self) -> DefaultKey {
        KeyData::from_ffi(self.0).into()
    }
}

/// The player's wishes.
#[protos_module("game:input", types(Button))]
impl Api {
    /// Where the player wants to go. It is no longer than 1.
    fn direction(#[lent] stage: &Stage) -> Vec2 {
        stage.input.direction
    }

    /// Calls `handler()` when the button goes down.
    fn on_press(&mut self, button: Button, handler: Function) {
        self.handlers.insert(Event::Press(button), handler);
    }
}

/// Words and effects.
#[protos_module("game:screen")]
impl Api {
    /// Sets the line at the top.
    fn status(#[lent] stage: &mut Stage, text: String) {
        stage.screen.status = text;
    }

    /// Shows a bar for this frame. `fullness` is from 0 to 1.
    fn meter(#[lent] stage: &mut Stage, label: String, fullness: f32, color: u32) {
        stage.screen.meters.push((label, fullness, color));
    }

    /// Shows large text for a moment.
    fn announce(#[lent] stage: &mut Stage, text: String) {
        stage.screen.announce(text);
    }

    /// Throws out particles.
    fn burst(#[lent] stage: &mut Stage, position: Vec2, color: u32, pieces: usize) {
        stage.screen.burst(position, color, pieces);
    }

    /// Shakes the arena by about so many pixels.
    fn shake(#[lent] stage: &mut Stage, pixels: f32) {
        stage.screen.shake = stage.screen.shake.max(pixels);
    }
}
