//! The world, and the module `game:arena` through which scripts act on it.

use std::collections::BTreeMap;
use std::fmt;

use protos::{ConversionError, Converted, IntoScript, Outgoing, protos_module};

/// Enemies walk straight to the centre, and each one that arrives takes a life.
pub struct Arena {
    enemies: BTreeMap<u32, Enemy>,
    spawned: u32,
    kills: u32,
    lives: u32,
}

#[derive(Clone, Copy)]
struct Enemy {
    id: u32,
    angle: f64,
    distance: f64,
    speed: f64,
    hp: u32,
}

/// Scripts see a copy, as a plain object.
impl IntoScript for Enemy {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        let (y, x) = self.angle.sin_cos();
        let slots = [
            ("id", self.id.into_script(out)?),
            ("x", (x * self.distance).into_script(out)?),
            ("y", (y * self.distance).into_script(out)?),
            ("hp", self.hp.into_script(out)?),
        ];
        out.object(&slots)
    }
}

#[protos_module("game:arena")]
impl Arena {
    /// How far from the centre enemies appear.
    const RADIUS: f64 = 100.0;
    /// How far the turret reaches.
    const RANGE: f64 = 60.0;

    /// Puts an enemy on the rim, and answers its id.
    fn spawn_enemy(&mut self, angle: f64, speed: f64, hp: u32) -> u32 {
        self.spawned += 1;
        self.enemies.insert(self.spawned, Enemy { id: self.spawned, angle, distance: Arena::RADIUS, speed, hp });
        self.spawned
    }

    /// Those that are alive, oldest first.
    fn enemies(&self) -> Vec<Enemy> {
        self.enemies.values().copied().collect()
    }

    /// Takes one hit point from an enemy, and answers whether that killed it.
    fn shoot(&mut self, id: u32) -> Result<bool, String> {
        let target = self.enemies.get_mut(&id).filter(|enemy| enemy.distance <= Arena::RANGE);
        let target = target.ok_or_else(|| format!("no enemy {id} is in range"))?;
        target.hp = target.hp.saturating_sub(1);
        let is_dead = target.hp == 0;
        if is_dead {
            self.enemies.remove(&id);
            self.kills += 1;
        }
        Ok(is_dead)
    }
}

impl Arena {
    pub fn with_lives(lives: u32) -> Arena {
        Arena { enemies: BTreeMap::new(), spawned: 0, kills: 0, lives }
    }

    pub fn advance(&mut self, seconds: f64) {
        self.enemies.values_mut().for_each(|enemy| enemy.distance -= enemy.speed * seconds);
        for _ in self.enemies.extract_if(.., |_, enemy| enemy.distance <= 0.0) {
            self.lives = self.lives.saturating_sub(1);
        }
    }

    pub fn is_lost(&self) -> bool {
        self.lives == 0
    }
}

impl fmt::Display for Arena {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "shot {} of {} enemies, with {} lives left", self.kills, self.spawned, self.lives)
    }
}
