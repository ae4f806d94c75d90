//! The name that a misspelt one was meant to be.

use crate::heap::{Name, Value};
use crate::vm::Realm;

/// Comparing two names takes time in the product of their lengths.
const LONGEST_COMPARED: usize = 60;
const MOST_CANDIDATES: usize = 4096;

/// The first of the nearest candidates, if it differs in case or by at most one scalar in three.
pub fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let (folded, most_edits) = (name.to_lowercase(), name.chars().count() / 3);
    // Each letter that a candidate lacks takes an edit, which rules most out at a glance.
    let letters = letters_of(name);
    candidates
        .take(MOST_CANDIDATES)
        .filter(|&candidate| candidate != name && candidate.len() <= LONGEST_COMPARED)
        .filter(|candidate| (letters & !letters_of(candidate)).count_ones() as usize <= most_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// A bit for each ASCII letter that it has, in either case.
fn letters_of(name: &str) -> u32 {
    name.bytes().filter(u8::is_ascii_alphabetic).fold(0, |letters, letter| letters | 1 << (letter % 32))
}

/// The names of its slots, its own before those that it inherits.
pub fn slot_names(realm: &Realm, value: Value) -> Vec<Name> {
    realm.ancestry(value).filter_map(Value::as_object).flat_map(|object| object.shape().names()).collect()
}
