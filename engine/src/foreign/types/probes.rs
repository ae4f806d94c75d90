//! How generated code asks whether a type has a trait.
//!
//! In `(&Probe::<T>::NEW).method()`, the method of `Probe` itself is tried first, and needs the trait. The one of
//! `&Probe` is the fallback.

use std::marker::PhantomData;

use crate::convert::{Traced, Tracer};
use crate::foreign::session::Opener;

/// Stands for `T`.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    /// The one value.
    pub const NEW: Probe<T> = Probe(PhantomData);

    /// For a type that the macro does not name.
    pub fn of(_: &T) -> Probe<T> {
        Probe::NEW
    }
}

macro_rules! probes {
    ($($has:ident, $lacks:ident, [$($bound:tt)*]: fn $method:ident() -> $result:ty = $found:expr;)*) => {$(
        /// For a type that has the trait.
        pub trait $has<T> {
            /// What the trait offers.
            fn $method(&self) -> Option<$result>;
        }

        impl<T: $($bound)*> $has<T> for Probe<T> {
            #[inline(always)]
            fn $method(&self) -> Option<$result> {
                Some($found)
            }
        }

        /// For any other.
        pub trait $lacks<T> {
            /// Nothing.
            #[inline(always)]
            fn $method(&self) -> Option<$result> {
                None
            }
        }

        impl<T> $lacks<T> for &Probe<T> {}
    )*};
}

probes! {
    HasClone, LacksClone, [Clone]: fn cloner() -> fn(&T) -> T = T::clone;
    HasTraced, LacksTraced, [Traced]: fn tracer() -> fn(&mut T, &mut Tracer<'_>) = T::trace;
    HasDefault, LacksDefault, [Default + Send + 'static]: fn opener() -> Opener = Opener::of::<T>();
}
