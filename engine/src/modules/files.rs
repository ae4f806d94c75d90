//! Source files: which ones a program may import, and reading them.
//!
//! A *location* is a file's path from the root of its program, with `/`
//! between its parts. It is worked out from the text alone. The disk is then
//! asked for exactly that spelling, so a program means the same on every system.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::syntax::{self, InvalidUtf8, MAX_SOURCE_BYTES, Source};

pub(super) const MODULE_FILE: &str = "module.protos";

/// Why a file has no text.
#[derive(Debug)]
pub enum FileError {
    Io(io::Error),
    Encoding(InvalidUtf8),
    Refused(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FileError::Io(error) => error.fmt(f),
            FileError::Encoding(InvalidUtf8 { line: 1, column: 1, byte: 0xFE | 0xFF }) => {
                f.write_str("it begins as UTF-16 does; save it as UTF-8")
            }
            FileError::Encoding(error) => write!(f, "{error}; save it as UTF-8"),
            FileError::Refused(reason) => f.write_str(reason),
        }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> FileError {
        FileError::Io(error)
    }
}

/// Reads the file at `path`. Diagnostics will call it `shown_as`.
pub fn read_source(path: &Path, shown_as: &Path) -> Result<Source, FileError> {
    read_all(File::open(path)?, shown_as.display().to_string())
}

fn read_all(reader: impl Read, name: String) -> Result<Source, FileError> {
    let mut bytes = Vec::new();
    reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    decode(bytes, name)
}

impl Source {
    /// Reads a script as the engine does.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is too large, or is not UTF-8.
    pub fn read(name: impl Into<String>, reader: impl Read) -> io::Result<Source> {
        read_all(reader, name.into()).map_err(|error| match error {
            FileError::Io(error) => error,
            refusal => io::Error::new(io::ErrorKind::InvalidData, refusal.to_string()),
        })
    }
}

pub(super) fn decode(bytes: Vec<u8>, name: String) -> Result<Source, FileError> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(FileError::Refused(format!("the file is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    Ok(Source::new(name, syntax::decode(bytes).map_err(FileError::Encoding)?))
}

pub fn is_relative(specifier: &str) -> bool {
    specifier.starts_with("./") || specifier.starts_with("../")
}

/// Whether it names a file, by a way that starts from the importer.
pub(super) fn is_located(specifier: &str) -> bool {
    is_relative(specifier) || specifier.starts_with("self:") || specifier.starts_with("dep:")
}

/// The location that `specifier` names, from the file at `importer`.
pub fn resolve(importer: &str, specifier: &str) -> Result<String, &'static str> {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in specifier.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop().ok_or("it is outside the entry file's directory or the assets, or its package")?,
            _ if part.is_empty() || part.contains(['\\', '\0']) => {
                return Err("the parts of a path are separated by one `/`");
            }
            _ => parts.push(part),
        }
    }
    match specifier.rsplit('/').next() {
        Some(MODULE_FILE) => Err("`module.protos` is the body of a module, and cannot be imported as a file"),
        Some(name) if name.ends_with(".protos") => Ok(parts.join("/")),
        _ => Err("a file's name must be written in full, with its `.protos`"),
    }
}

/// Reads the file at `location` in `directory`, which may hold no symbolic link on the way.
pub(super) fn read_within(directory: &Path, location: &str, shown_as: &Path) -> Result<Source, FileError> {
    let mut path = directory.to_owned();
    for part in location.split('/') {
        check_spelling(&path, part)?;
        path.push(part);
        if path.is_symlink() {
            return Err(FileError::Refused(format!("`{part}` is a symbolic link, and those are not followed")));
        }
    }
    if !path.is_file() {
        return Err(FileError::Refused("it is not a file".into()));
    }
    read_source(&path, shown_as)
}

/// Checks that `directory` has `name`, and nothing else that a file system which ignores case would take for it.
fn check_spelling(directory: &Path, name: &str) -> Result<(), FileError> {
    let folded = name.to_lowercase();
    let names = fs::read_dir(directory)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let alike: Vec<String> = names.filter(|other| other.to_lowercase() == folded).collect();
    Err(FileError::Refused(match &alike[..] {
        [only] if only == name => return Ok(()),
        [] => format!("there is no `{name}`"),
        [only] => format!("`{name}` is spelt `{only}`"),
        _ => format!("`{name}` is ambiguous, because several names differ from it only in case"),
    }))
}
