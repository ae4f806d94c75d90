//! Keeping what code has cached from keeping anything alive.
//!
//! An instruction's cache and a profile remember shapes and functions, which lead to prototypes and modules. So a cycle
//! marks them last. What is still unmarked then is dead, and they forget it first.
//!
//! Invariant: whatever they do not forget is marked. So this is ordinary marking, put off, and needs no other barrier.

use super::Realm;
use super::code::CodeRef;
use crate::heap::Marker;

const INSTRUCTIONS_PER_SLICE: usize = 4096;

/// All of a machine's code, held weakly.
#[derive(Default)]
pub(super) struct Caches {
    codes: Vec<CodeRef>,
    /// This cycle has marked the caches of so many at the front.
    marked_count: usize,
}

impl Caches {
    pub fn add(&mut self, code: CodeRef) {
        self.codes.push(code);
    }

    /// Marks a slice of the caches of the code that is marked. Answers whether none is left.
    pub fn mark_more(&mut self, realm: &Realm, marker: &mut Marker) -> bool {
        let mut work = 0;
        for place in self.marked_count..self.codes.len() {
            let code = self.codes[place];
            if marker.is_marked(code) {
                if work >= INSTRUCTIONS_PER_SLICE {
                    return false;
                }
                for (index, op) in code.proto.ops.iter().enumerate() {
                    code.pc(index).mark_cache(op, realm, marker);
                }
                super::jit::mark_profile(code, marker);
                self.codes.swap(place, self.marked_count);
                self.marked_count += 1;
                work += code.proto.ops.len();
            }
        }
        true
    }

    pub fn forget_unmarked(&mut self) {
        self.codes.truncate(std::mem::take(&mut self.marked_count));
    }
}
