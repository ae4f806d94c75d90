//! The Rust types that are one value of the language's, whatever reflection says is inside them.

use std::any::TypeId;
use std::borrow::Cow;
use std::time::Duration;

use bevy_ecs::entity::Entity;
use bevy_ecs::name::Name;
use bevy_math::{Mat4, Quat, Vec2, Vec3, Vec3A};
use bevy_reflect::Reflect;
use protos::{ConversionError, Converted, Incoming, IntoScript, Outgoing, glam};

use super::Fallible;
use crate::entity::ScriptEntity;

pub trait Leaf: Reflect + Sized {
    fn show<'s>(&self, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>>;

    fn read(value: &mut Incoming<'_, '_>) -> Fallible<Self>;
}

/// Something to do with a leaf's type.
pub trait Visitor {
    type Output;

    fn visit<L: Leaf>(&mut self) -> Self::Output;
}

/// Each row is a type, what it crosses as, and the ways there and back.
macro_rules! leaves {
    ($($plain:ty),*; $($type:ty => $crossing:ty: |$own:ident| $show:expr, |$given:ident| $read:expr;)*) => {
        leaves!(@all $($plain => $plain: |own| own, |given| given;)* $($type => $crossing: |$own| $show, |$given| $read;)*);
    };
    (@all $($type:ty => $crossing:ty: |$own:ident| $show:expr, |$given:ident| $read:expr;)*) => {
        $(impl Leaf for $type {
            #[inline(always)]
            fn show<'s>(&self, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
                let $own = self;
                $show.into_script(out)
            }

            #[inline(always)]
            fn read(value: &mut Incoming<'_, '_>) -> Fallible<Self> {
                let $given: $crossing = value.read()?;
                Ok($read)
            }
        })*

        /// Visits the type that has this id, if it is a leaf.
        pub fn visit<V: Visitor>(id: TypeId, mut visitor: V) -> Option<V::Output> {
            $(if id == TypeId::of::<$type>() {
                return Some(visitor.visit::<$type>());
            })*
            None
        }
    };
}

// Bevy and the engine need not have the same version of glam, so its types cross as their components.
leaves! {
    f32, f64, bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, char, String;
    Vec2 => glam::Vec2: |own| glam::vec2(own.x, own.y), |given| Vec2::new(given.x, given.y);
    Vec3 => glam::Vec3: |own| glam::vec3(own.x, own.y, own.z), |given| Vec3::new(given.x, given.y, given.z);
    Vec3A => glam::Vec3: |own| glam::vec3(own.x, own.y, own.z), |given| Vec3A::new(given.x, given.y, given.z);
    Quat => protos_std_math::Quat:
        |own| protos_std_math::Quat(glam::Quat::from_array(own.to_array())),
        |given| Quat::from_array(given.0.to_array());
    Mat4 => protos_std_math::Mat4:
        |own| protos_std_math::Mat4(glam::Mat4::from_cols_array(&own.to_cols_array())),
        |given| Mat4::from_cols_array(&given.0.to_cols_array());
    Entity => ScriptEntity: |own| ScriptEntity::from(*own), |given| given.into();
    Name => String: |own| own.as_str(), |given| Name::new(given);
    Cow<'static, str> => String: |own| (&**own), |given| given.into();
    Duration => f64: |own| own.as_secs_f64(), |given| duration(given)?;
}

fn duration(seconds: f64) -> Fallible<Duration> {
    let refusal = |_| ConversionError::new(format!("expected a duration in seconds, found {seconds}"));
    Duration::try_from_secs_f64(seconds).map_err(refusal)
}

pub fn is_leaf(id: TypeId) -> bool {
    struct Nothing;

    impl Visitor for Nothing {
        type Output = ();

        fn visit<L: Leaf>(&mut self) {}
    }

    visit(id, Nothing).is_some()
}
