//! The prelude's methods, one file for each family.
//!
//! A method is one table row and an ordinary function. One that calls back
//! into a script checks its receiver and arguments here, and then forwards to
//! a function in the `.protos` file beside it.

pub mod arguments;
pub mod array;
pub mod bytes;
mod control;
pub mod encoding;
mod errors;
pub mod map;
mod matching;
mod numbers;
mod object;
pub mod print;
mod range;
mod string;
mod vector;

use crate::vm::{RealmBuilder, Standard};

/// Gives the standard objects their methods.
pub fn install(realm: &mut RealmBuilder) {
    for (owner, methods) in [
        (Standard::Object, object::METHODS),
        (Standard::Object, control::METHODS),
        (Standard::Object, matching::OBJECT_METHODS),
        (Standard::Any, matching::ANY_METHODS),
        (Standard::Capture, matching::CAPTURE_METHODS),
        (Standard::Error, errors::METHODS),
        (Standard::String, string::METHODS),
        (Standard::Vec2, vector::METHODS),
        (Standard::Vec3, vector::METHODS),
        (Standard::Array, array::METHODS),
        (Standard::Array, matching::ARRAY_METHODS),
        (Standard::Bytes, bytes::METHODS),
        (Standard::Map, map::Methods::<false>::TABLE),
        (Standard::Map, matching::MAP_METHODS),
        (Standard::IdentityMap, map::Methods::<true>::TABLE),
        (Standard::Range, range::Methods::<true>::TABLE),
        (Standard::InvertedRange, range::Methods::<false>::TABLE),
    ] {
        realm.methods(owner, methods);
    }
    numbers::install(realm);
    encoding::install(realm);
    realm.install(realm.prelude, errors::FUNCTIONS);
    realm.install(realm.print_scope, print::FUNCTIONS);

    let object = realm.object(Standard::Object).shape();
    debug_assert!(object.names().iter().all(|name| crate::compile::OBJECT_SELECTORS.contains(&name.as_str())));
}
