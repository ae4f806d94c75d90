//! A player with simple habits, for when there is no other.

use protos::Vec2;

use crate::world::{Role, SIZE, World};
use crate::{Button, Input};

const DIRECTIONS: u8 = 16;
const STRIDE: f32 = 36.0;
const PANIC_DISTANCE: f32 = 40.0;

/// Circles the arena, by the step that is safest. It sets off the nova when an enemy is close.
pub fn decide(world: &World) -> Input {
    let Some(hero) = world.with_role(Role::Hero).next().map(|hero| hero.position) else { return Input::default() };
    let lap = ((hero - SIZE / 2.0) / SIZE).normalize_or(Vec2::X).rotate_angle(0.6) * SIZE * 0.33 + SIZE / 2.0;
    let cost = |direction: Vec2| {
        let place = hero + direction * STRIDE;
        let threats = world.with_role(Role::Enemy).map(|it| it.radius / (it.position.distance_squared(place) + 100.0));
        threats.sum::<f32>() * 300.0 + place.distance(lap)
    };
    let directions = (0..DIRECTIONS).map(|n| Vec2::from_angle(std::f32::consts::TAU * n as f32 / DIRECTIONS as f32));
    let is_open =
        |direction: &Vec2| [0.3, 0.6, 1.0].iter().all(|part| !world.walls.cover(hero + direction * STRIDE * part));
    let best =
        directions.filter(is_open).map(|direction| (direction, cost(direction))).min_by(|a, b| a.1.total_cmp(&b.1));
    let is_cornered = world.nearest(Role::Enemy, hero).is_some_and(|enemy| enemy.distance(hero) < PANIC_DISTANCE);
    Input { direction: best.unwrap_or_default().0, presses: Vec::from_iter(is_cornered.then_some(Button::Nova)) }
}
