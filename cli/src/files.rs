//! The scripts that a tool is pointed at: finding, reading and replacing them.

use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use protos::syntax::Source;
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

/// `path` itself, whatever its name; or for a folder, the `.protos` files under it, by name. Hidden entries, `target`
/// and symbolic links are passed over. An `Err` is a whole message.
pub fn scripts(path: &Path) -> Vec<Result<PathBuf, String>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != "target"
    };
    let script = |entry: walkdir::Result<DirEntry>| match entry {
        Ok(entry) => (entry.file_type().is_file() && entry.path().extension()? == "protos")
            .then(|| Ok(entry.path().strip_prefix(".").unwrap_or(entry.path()).into())),
        Err(error) => Some(Err(unreadable(error.path().unwrap_or(path), error.io_error()?))),
    };
    WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted).filter_map(script).collect()
}

/// `-` is standard input. An `Err` is a whole message.
pub fn read(path: &Path) -> Result<Source, String> {
    let source = match path == "-" {
        true => Source::read("<stdin>", io::stdin()),
        false => File::open(path).and_then(|file| Source::read(path.display().to_string(), file)),
    };
    source.map_err(|error| unreadable(path, error))
}

pub fn unreadable(path: &Path, reason: impl Display) -> String {
    format!("protos: cannot read {}: {reason}", path.display())
}

/// Gives a file new text, and keeps its permissions, its owner and every link to it. The text is written whole beside
/// the file first, so neither a full disk nor a crash can lose it.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut original = File::options().write(true).open(&path)?;
    let mut copy = NamedTempFile::with_prefix_in(".protos-format-", path.parent().unwrap_or(&path))?;
    let can_take_its_place = take_identity(copy.as_file(), &metadata);
    copy.as_file().set_permissions(metadata.permissions())?;
    fill(copy.as_file_mut(), text)?;
    if can_take_its_place {
        drop(original);
        return Ok(copy.persist(&path).map(drop)?);
    }
    fill(&mut original, text).map_err(|error| match copy.keep() {
        Ok((_, kept)) => io::Error::other(format!("{error}; its whole text is in {}", kept.display())),
        Err(_) => error,
    })
}

fn fill(file: &mut File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}

/// Answers whether `copy` can be renamed over the original without parting it from its hard links or its owner.
#[cfg(unix)]
fn take_identity(copy: &File, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    original.nlink() == 1 && fchown(copy, Some(original.uid()), Some(original.gid())).is_ok()
}

#[cfg(not(unix))]
fn take_identity(_: &File, _: &Metadata) -> bool {
    true
}
