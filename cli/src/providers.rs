//! The shared libraries that `--foreign-provider-path` lists. Nothing else is ever loaded.

use std::collections::HashSet;
use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use protos::{Engine, Error, ErrorKind};

/// Each of `lists` is files and folders, joined by the path separator. A library that is reached twice is loaded once.
pub fn load(engine: &mut Engine, lists: &[OsString]) -> protos::Result<()> {
    let mut loaded = HashSet::new();
    // An empty entry, as an unset variable leaves, does not stand for the working directory.
    for path in lists.iter().flat_map(env::split_paths).filter(|path| !path.as_os_str().is_empty()) {
        let unreadable = |reason| Error::new(ErrorKind::Io, format!("cannot read {}: {reason}", path.display()));
        for library in libraries(&path).map_err(unreadable)? {
            if loaded.insert(library.canonicalize().unwrap_or_else(|_| library.clone())) {
                // SAFETY: whoever runs the command has named the library, and so trusts it.
                unsafe { engine.load_provider_library(library) }?;
            }
        }
    }
    Ok(())
}

/// The file itself, or the libraries directly inside the folder, by name.
fn libraries(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case(DLL_EXTENSION)) && !file.is_dir());
    files.sort();
    Ok(files)
}
