//! The system's watches on the folders of imported files.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::modules::AssetChanges;

pub struct Folders {
    /// The system may have none to give. Polling is all there is then.
    events: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
}

impl Folders {
    pub fn new(directory: &Path, changes: AssetChanges) -> Folders {
        // Some systems resolve symbolic links in what they report.
        let spellings = [directory.to_owned(), directory.canonicalize().unwrap_or_else(|_| directory.into())];
        let handle = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if event.kind.is_access() => {}
            Ok(event) if !event.need_rescan() => {
                let inside =
                    event.paths.iter().filter_map(|path| spellings.iter().find_map(|it| path.strip_prefix(it).ok()));
                inside
                    .filter_map(Path::to_str)
                    .for_each(|path| changes.notify(&path.replace(std::path::MAIN_SEPARATOR, "/")));
            }
            _ => changes.notify(""),
        };
        Folders { events: notify::recommended_watcher(handle).ok(), watched: HashSet::new() }
    }

    pub fn watch_around(&mut self, directory: &Path, location: &str) {
        let Some(events) = &mut self.events else { return };
        for folder in Path::new(location).ancestors().skip(1).map(|folder| directory.join(folder)) {
            if !self.watched.contains(&folder) && events.watch(&folder, RecursiveMode::NonRecursive).is_ok() {
                self.watched.insert(folder);
            }
        }
    }

    /// A watch stays with its folder when that is moved away.
    pub fn forget(&mut self) {
        self.events.iter_mut().for_each(|events| self.watched.drain().for_each(|folder| _ = events.unwatch(&folder)));
    }
}
