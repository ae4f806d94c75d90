//! `math:vector`. The engine has the methods of `Vec2` and `Vec3`, since they are values of the language's own.

use std::hash::{Hash, Hasher};

use protos::{
    ConversionError, Converted, Family, FromScript, Incoming, IntoScript, Outgoing, Vec2, Vec3, protos_module,
};

use crate::{Mat4, Quat, StdMath};

/// Vectors, rotations and transforms, all immutable and made of 32-bit floats.
#[protos_module("math:vector", types(Quat, Mat4))]
impl StdMath {
    /// A vector in the plane.
    #[inline(always)]
    #[protos(same_as = "vec2")]
    fn vec2(x: f32, y: f32) -> Vec2 {
        Vec2::new(x, y)
    }

    /// A vector in space.
    #[inline(always)]
    #[protos(same_as = "vec3")]
    fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3::new(x, y, z)
    }

    /// The vector in the plane that has this angle from the x axis, and this length.
    fn polar(radians: f32, #[protos(default = 1.0)] length: f32) -> Vec2 {
        Vec2::from_angle(radians) * length
    }
}

/// What a rotation or a transform can multiply: a vector, or another of its kind.
pub enum Operand<T> {
    Vector(Vec3),
    Alike(T),
}

impl<'a, T: FromScript<'a>> FromScript<'a> for Operand<T> {
    #[inline(always)]
    fn from_script(mut value: Incoming<'_, 'a>) -> Result<Self, ConversionError> {
        match value.family() {
            Family::Vec2 | Family::Vec3 => value.read().map(Operand::Vector),
            _ => value.read().map(Operand::Alike),
        }
    }
}

impl<T: IntoScript> IntoScript for Operand<T> {
    #[inline(always)]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        match self {
            Operand::Vector(vector) => vector.into_script(out),
            Operand::Alike(alike) => alike.into_script(out),
        }
    }
}

/// A vector of which only the direction counts, as one of length 1.
pub struct Direction(pub Vec3);

impl FromScript<'_> for Direction {
    fn from_script(value: Incoming<'_, '_>) -> Result<Direction, ConversionError> {
        let unit = Vec3::from_script(value)?.try_normalize();
        unit.map(Direction).ok_or_else(|| ConversionError::new("its length is zero or not finite"))
    }
}

/// Agrees with `==`: adding zero makes both zeros the same.
pub fn hash_floats<const N: usize>(floats: [f32; N], hasher: &mut impl Hasher) {
    floats.map(|float| (float + 0.0).to_bits()).hash(hasher);
}
