//! Finding the programs under `tests/cases`.

use std::fs;
use std::path::{Path, PathBuf};

/// Each `NAME.protos`, and the `main.protos` of each folder that has one.
pub fn case_files() -> Vec<PathBuf> {
    let files = cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"));
    assert!(!files.is_empty(), "there are no cases");
    files
}

fn cases_in(path: &Path) -> Vec<PathBuf> {
    let main = path.join("main.protos");
    if main.is_file() {
        vec![main]
    } else if path.is_dir() {
        children(path).iter().flat_map(|child| cases_in(child)).collect()
    } else {
        path.extension().filter(|&extension| extension == "protos").map(|_| path.to_owned()).into_iter().collect()
    }
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
