//! A copy of the game's scripts, to edit while it runs.

use std::fs;
use std::path::Path;

use host_app::Setup;
use protos::Threads;
use tempfile::TempDir;

pub struct Folder(pub TempDir);

impl Folder {
    pub fn of_scripts() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for script in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts")).unwrap().flatten() {
            fs::copy(script.path(), folder.0.path().join(script.file_name())).unwrap();
        }
        folder
    }

    pub fn edit(&self, script: &str, old: &str, new: &str) {
        let path = self.0.path().join(script);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{script} has no `{old}`");
        fs::write(path, text.replacen(old, new, 1)).unwrap();
    }

    pub fn setup(&self, threads: Threads) -> Setup {
        Setup { scripts: self.0.path().into(), save_file: self.0.path().join("save.json"), mods: Vec::new(), threads }
    }
}
