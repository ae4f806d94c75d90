//! The scripts that the engine can read: those assets that have arrived, with all that they import.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bevy_asset::{AssetEvent, AssetId, AssetServer, Assets};
use bevy_ecs::prelude::*;
use protos::{AssetChanges, AssetSource};

use crate::asset::ScriptAsset;

#[derive(Resource, Default)]
pub struct Sources {
    pub texts: Arc<Texts>,
    /// New or edited, and waiting for their imports.
    pending: HashSet<AssetId<ScriptAsset>>,
}

/// Actors and the engine's watcher read it from their own threads.
#[derive(Default)]
pub struct Texts {
    by_path: Mutex<HashMap<String, Arc<[u8]>>>,
    changes: OnceLock<AssetChanges>,
}

impl AssetSource for Texts {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = self.by_path.lock().unwrap_or_else(PoisonError::into_inner).get(path).map(|bytes| bytes.to_vec());
        let reason = "there is no such asset, or it is not loaded: only a literal path is loaded with its importer";
        found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, reason))
    }

    fn watch(&self, changes: AssetChanges) {
        self.changes.get_or_init(|| changes);
    }
}

impl Texts {
    /// Gives the engine a script and what it imports, unless some of that is still loading. Answers whether it has.
    pub fn publish(&self, script: &ScriptAsset, assets: &Assets<ScriptAsset>, server: &AssetServer) -> bool {
        // Bevy's own state of the dependencies never settles if they form a cycle, as imports may.
        let (mut found, mut seen, mut next) = (vec![script], HashSet::new(), 0);
        while let Some(script) = found.get(next) {
            for import in script.imports.iter().filter(|import| seen.insert(import.id())) {
                match assets.get(import) {
                    Some(imported) => found.push(imported),
                    None if server.load_state(import).is_loading() => return false,
                    // The engine reports it, if the `import` runs.
                    None => {}
                }
            }
            next += 1;
        }
        let mut by_path = self.by_path.lock().unwrap_or_else(PoisonError::into_inner);
        for ScriptAsset { path, bytes, .. } in found {
            if by_path.insert(path.clone(), bytes.clone()).as_ref() != Some(bytes) {
                self.changes.get().inspect(|changes| changes.notify(path));
            }
        }
        true
    }
}

pub fn publish_edits(
    mut events: MessageReader<AssetEvent<ScriptAsset>>,
    sources: ResMut<Sources>,
    assets: Res<Assets<ScriptAsset>>,
    server: Res<AssetServer>,
) {
    let Sources { texts, pending } = sources.into_inner();
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = *event {
            pending.insert(id);
        }
    }
    pending.retain(|&id| assets.get(id).is_some_and(|script| !texts.publish(script, &assets, &server)));
}
