//! glam's vectors, which are values of the language's own and never allocate.

use glam::{Vec2, Vec3, Vec3A};

use super::{ConversionError, Converted, FromScript, Incoming, Outgoing, ToScript, by_value_too};
use crate::heap::Value;

macro_rules! vectors {
    ($($type:ident: $expected:literal, $read:ident, $make:ident;)*) => {$(
        impl FromScript<'_> for $type {
            #[inline(always)]
            fn from_script(from: Incoming<'_, '_>) -> Result<$type, ConversionError> {
                from.value.$read().map($type::from).ok_or_else(|| from.mismatch($expected))
            }
        }

        impl ToScript for $type {
            #[inline(always)]
            fn to_script<'s>(&self, _: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                Ok(Converted::new(Value::$make((*self).into())))
            }
        }

        by_value_too!($type);
    )*};
}

vectors! {
    Vec2: "a Vec2", as_vec2, vec2;
    Vec3: "a Vec3", as_vec3, vec3;
    Vec3A: "a Vec3", as_vec3, vec3;
}
