//! `std:collections/array`: functions that read an Array and never change it.

use super::{copies, parallel, search, sort, walks};
use crate::library::Library;
use crate::vm::Native;

pub static LIBRARY: Library =
    Library { fill: |vm, module| vm.install(module, parallel::FUNCTIONS), ..Library::of(FUNCTIONS) };

const FUNCTIONS: &[Native] = &[
    Native::any("map", walks::map::<false>).labelled(&["a", "f"]),
    Native::any("filter", walks::filter::<false>).labelled(&["a", "p"]),
    Native::any("reduce", walks::reduce::<false>).labelled(&["a", "f", "seed"]),
    Native::any("findIndex", walks::find_index::<false>).labelled(&["a", "p"]),
    Native::any("find", walks::find::<false>).labelled(&["a", "p"]),
    Native::any("any", walks::any::<false>).labelled(&["a", "p"]),
    Native::any("all", walks::all::<false>).labelled(&["a", "p"]),
    Native::any("contains", search::contains::<false>).pure().labelled(&["a", "v"]),
    Native::any("sort", sort::sorted_array).labelled(&["a", "less"]),
    Native::any("append", copies::append).pure().labelled(&["a", "v"]),
    Native::any("concat", copies::concat).pure().labelled(&["a", "b"]),
    Native::any("slice", copies::slice::<false>).pure().labelled(&["a", "from", "to"]),
    Native::any("insertAt", copies::insert_at).pure().labelled(&["a", "i", "v"]),
    Native::any("removeAt", copies::remove_at).pure().labelled(&["a", "i"]),
    Native::any("reverse", copies::reverse).pure().labelled(&["a"]),
    Native::any("take", copies::cut::<true>).pure().labelled(&["a", "n"]),
    Native::any("drop", copies::cut::<false>).pure().labelled(&["a", "n"]),
    Native::any("flatMap", walks::flat_map::<false>).labelled(&["a", "f"]),
    Native::any("zip", copies::zip).pure().labelled(&["a", "b"]),
    Native::any("partition", walks::partition::<false>).labelled(&["a", "p"]),
    Native::any("distinct", search::distinct).pure().labelled(&["a"]),
];
