//! What scripts have put on the screen that is no part of the world.

use protos::Vec2;

const MOST_PARTICLES: usize = 6000;
const ANNOUNCEMENT_SECONDS: f32 = 2.5;
/// Steps of this angle spread evenly around a circle, however many there are.
const GOLDEN_ANGLE: f32 = 2.399_963;

#[derive(Default)]
pub struct Screen {
    pub status: String,
    /// Each one's label, fullness and colour. They last for a frame.
    pub meters: Vec<(String, f32, u32)>,
    /// With the seconds that it has left.
    pub announcement: (String, f32),
    pub particles: Vec<Particle>,
    /// In pixels.
    pub shake: f32,
    turn: f32,
}

pub struct Particle {
    pub position: Vec2,
    velocity: Vec2,
    pub color: u32,
    /// From 1 down to 0.
    pub life: f32,
}

impl Screen {
    pub fn announce(&mut self, text: String) {
        self.announcement = (text, ANNOUNCEMENT_SECONDS);
    }

    pub fn burst(&mut self, position: Vec2, color: u32, pieces: usize) {
        let pieces = pieces.min(MOST_PARTICLES - self.particles.len());
        for piece in 1..=pieces {
            let velocity = self.next_direction() * (30.0 + 22.0 * (piece as f32).sqrt());
            self.particles.push(Particle { position, velocity, color, life: 1.0 });
        }
    }

    /// How far the shaking has moved the arena.
    pub fn jolt(&self) -> Vec2 {
        Vec2::from_angle(self.turn) * self.shake.min(8.0)
    }

    pub fn advance(&mut self, seconds: f32) {
        self.meters.clear();
        self.announcement.1 -= seconds;
        self.shake *= 0.85;
        self.next_direction();
        self.particles.retain_mut(|particle| {
            particle.position += particle.velocity * seconds;
            particle.velocity *= 0.95;
            particle.life -= 1.6 * seconds;
            particle.life > 0.0
        });
    }

    fn next_direction(&mut self) -> Vec2 {
        self.turn = (self.turn + GOLDEN_ANGLE) % std::f32::consts::TAU;
        Vec2::from_angle(self.turn)
    }
}
