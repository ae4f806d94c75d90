//! Bodies and walls: where everything is, and what touches what.

use protos::{HostType, Object, Vec2};
use slotmap::{DefaultKey, SlotMap};

pub const COLUMNS: usize = 40;
pub const ROWS: usize = 22;
pub const TILE: f32 = 24.0;
pub const SIZE: Vec2 = Vec2::new(COLUMNS as f32 * TILE, ROWS as f32 * TILE);

/// How the world treats a body. They are drawn in this order.
#[derive(HostType, Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Touches nothing.
    Scenery,
    /// Is stopped by walls, and jostles with other enemies.
    Enemy,
    /// Touches enemies.
    Shot,
    /// Is stopped by walls, and touches enemies.
    Hero,
}

pub struct Body {
    /// The script's object for it.
    pub owner: Object,
    pub role: Role,
    pub position: Vec2,
    pub radius: f32,
    pub color: u32,
}

pub struct World {
    pub bodies: SlotMap<DefaultKey, Body>,
    pub walls: Walls,
}

impl World {
    pub fn new() -> World {
        World { bodies: SlotMap::new(), walls: Walls([false; _]) }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Body> {
        self.bodies.values().filter(move |body| body.role == role)
    }

    pub fn nearest(&self, role: Role, to: Vec2) -> Option<Vec2> {
        let positions = self.with_role(role).map(|body| body.position);
        positions.min_by(|a, b| a.distance_squared(to).total_cmp(&b.distance_squared(to)))
    }

    /// Pushes crowded enemies apart, and answers each hero or shot that touches an enemy, with that enemy.
    pub fn collide(&mut self) -> Vec<[DefaultKey; 2]> {
        let discs = self.bodies.iter().filter(|(_, body)| body.role != Role::Scenery);
        let mut discs: Vec<Disc> =
            discs.map(|(key, &Body { role, position, radius, .. })| Disc { key, role, position, radius }).collect();
        discs.sort_by(|a, b| a.left().total_cmp(&b.left()));

        let (mut touches, mut pushes) = (Vec::new(), vec![Vec2::ZERO; discs.len()]);
        for (i, a) in discs.iter().enumerate() {
            let beside = discs.iter().enumerate().skip(i + 1).take_while(|(_, b)| b.left() < a.position.x + a.radius);
            for (j, b) in beside.filter(|(_, b)| a.overlaps(b)) {
                match (a.role, b.role) {
                    (Role::Enemy, Role::Enemy) => {
                        pushes[i] += a.push_from(b);
                        pushes[j] += b.push_from(a);
                    }
                    (_, Role::Enemy) => touches.push([a.key, b.key]),
                    (Role::Enemy, _) => touches.push([b.key, a.key]),
                    _ => {}
                }
            }
        }
        for (disc, push) in discs.iter().zip(pushes) {
            self.walls.slide(&mut self.bodies[disc.key], push.clamp_length_max(disc.radius));
        }
        touches
    }
}

struct Disc {
    key: DefaultKey,
    role: Role,
    position: Vec2,
    radius: f32,
}

impl Disc {
    fn left(&self) -> f32 {
        self.position.x - self.radius
    }

    fn overlaps(&self, other: &Disc) -> bool {
        self.position.distance_squared(other.position) < (self.radius + other.radius).powi(2)
    }

    /// The smaller of two gives more way.
    fn push_from(&self, other: &Disc) -> Vec2 {
        let (away, distance) = (self.position - other.position).normalize_and_length();
        away * (self.radius + other.radius - distance) * other.radius.powi(2) / (self.radius + other.radius).powi(2)
    }
}

/// Whether each tile is a wall, row by row.
pub struct Walls(pub [bool; COLUMNS * ROWS]);

impl Walls {
    pub fn cover(&self, position: Vec2) -> bool {
        position.clamp(Vec2::ZERO, SIZE) != position || self.0[tile_at(position)]
    }

    /// Moves a body as far along each axis as it may go. A big one squeezes through any gap of one tile, and one that
    /// starts in a wall can leave it.
    pub fn slide(&self, body: &mut Body, offset: Vec2) {
        if matches!(body.role, Role::Scenery | Role::Shot) || self.cover(body.position) {
            return body.position += offset;
        }
        for step in [Vec2::X * offset, Vec2::Y * offset] {
            let edge = body.position + step + step.normalize_or_zero() * body.radius.min(TILE / 2.0);
            if !self.cover(edge) && !self.cover(body.position + step) {
                body.position += step;
            }
        }
    }
}

/// The number of the nearest tile.
pub fn tile_at(position: Vec2) -> usize {
    let tile = position / TILE;
    (tile.y as usize).min(ROWS - 1) * COLUMNS + (tile.x as usize).min(COLUMNS - 1)
}
