//! What stands in for `folders` without the feature `watch`: there are no events, so polling finds every save.

use std::path::Path;

use crate::modules::AssetChanges;

pub struct Folders;

impl Folders {
    pub fn new(_: &Path, _: AssetChanges) -> Folders {
        Folders
    }

    pub fn watch_around(&mut self, _: &Path, _: &str) {}

    pub fn forget(&mut self) {}
}
