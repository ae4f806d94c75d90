//! Rotations in space.

use std::hash::{Hash, Hasher};

use protos::glam::{self, EulerRot};
use protos::{HostType, protos_methods};

use crate::vector::{Direction, Operand, hash_floats};

/// A rotation in space. Only one of length 1 keeps the length of what it turns.
#[derive(HostType, Clone, Copy, Debug, Default, PartialEq)]
#[protos(name = "quat", wrapper, eq, hash, sendable)]
#[repr(transparent)]
pub struct Quat(
    /// A component.
    #[protos(get(x, y, z, w))]
    pub glam::Quat,
);

#[protos_methods]
impl Quat {
    /// No rotation.
    const IDENTITY: Quat = Quat(glam::Quat::IDENTITY);

    /// Has these components, as they are.
    fn new(x: f32, y: f32, z: f32, w: f32) -> Quat {
        Quat(glam::Quat::from_xyzw(x, y, z, w))
    }

    /// Turns anticlockwise, seen from the tip of `axis`.
    fn from_axis_angle(axis: Direction, radians: f32) -> Quat {
        Quat(glam::Quat::from_axis_angle(axis.0, radians))
    }

    /// Turns about z by `roll`, then about x by `pitch`, then about y by `yaw`.
    fn from_euler(yaw: f32, pitch: f32, roll: f32) -> Quat {
        Quat(glam::Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll))
    }

    /// The least turn from one direction to another.
    fn between(from: Direction, to: Direction) -> Quat {
        Quat(glam::Quat::from_rotation_arc(from.0, to.0))
    }

    /// Turns a Vec3. With another rotation, that one turns first.
    #[protos(operator = "*")]
    #[inline(always)]
    fn times(&self, other: Operand<Quat>) -> Operand<Quat> {
        match other {
            Operand::Vector(vector) => Operand::Vector(self.0 * vector),
            Operand::Alike(first) => Operand::Alike(Quat(self.0 * first.0)),
        }
    }

    /// The rotation that undoes this one.
    fn inverse(&self) -> Result<Quat, &'static str> {
        let inverse = self.0.conjugate() / self.0.length_squared();
        inverse.is_finite().then_some(Quat(inverse)).ok_or("a `quat` whose length is zero or not finite has no inverse")
    }

    /// The same rotation with length 1, from which a long chain of products drifts.
    fn normalized(&self) -> Result<Quat, &'static str> {
        let unit = glam::Vec4::from(self.0).try_normalize().map(glam::Quat::from_vec4);
        unit.map(Quat).ok_or("cannot normalize a `quat` whose length is zero or not finite")
    }

    /// The root of the sum of the components' squares.
    fn length(&self) -> f32 {
        self.0.length()
    }

    /// The sum of the components' products.
    fn dot(&self, other: Quat) -> f32 {
        self.0.dot(other.0)
    }

    /// The radians of the least turn from this rotation to `other`.
    fn angle_to(&self, other: Quat) -> f32 {
        self.0.angle_between(other.0)
    }

    /// The rotation at `t` on the shortest way to `other`, at an even pace.
    fn slerp(&self, other: Quat, t: f32) -> Quat {
        Quat(self.0.slerp(other.0, t))
    }

    /// The arguments that `fromEuler` would take.
    fn to_euler(self) -> (f32, f32, f32) {
        self.0.to_euler(EulerRot::YXZ)
    }

    /// The arguments that `quat` would take.
    #[protos(name = "toArray")]
    fn components(&self) -> [f32; 4] {
        self.0.to_array()
    }
}

impl Hash for Quat {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hash_floats(self.0.to_array(), hasher);
    }
}
