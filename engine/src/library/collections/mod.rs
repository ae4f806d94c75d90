//! `std:collections`.
//!
//! A List's methods and the functions of `std:collections/array` share their
//! algorithms, in `copies`, `search`, `sort` and `walks`. Each is generic over
//! `LIST`, which `subject` turns into where the elements and arguments are.

pub mod array;
mod comparator;
mod copies;
pub mod list;
pub mod map;
mod parallel;
mod search;
pub mod set;
mod sort;
mod sort_keys;
mod subject;
mod walks;

use super::Library;
use crate::vm::Standard;

pub static RANGE_LIBRARY: Library = Library {
    fill: |vm, module| {
        for prototype in [Standard::Range, Standard::InvertedRange] {
            super::publish(vm, module, prototype);
        }
    },
    ..Library::EMPTY
};
