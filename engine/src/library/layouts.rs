//! The slot names of the shapes that one walk meets, so that each shape is listed only once.

use hashbrown::HashMap;

use crate::heap::{Name, ShapeRef};

#[derive(Default)]
pub struct Layouts {
    /// One shape's after another's, each in the order of its slots.
    pub names: Vec<Name>,
    starts: HashMap<ShapeRef, usize>,
}

impl Layouts {
    /// Where in `names` those of `shape` start.
    #[inline]
    pub fn first_name(&mut self, shape: ShapeRef) -> usize {
        *self.starts.entry(shape).or_insert_with(|| {
            self.names.extend(shape.names());
            self.names.len() - shape.slot_count()
        })
    }
}
