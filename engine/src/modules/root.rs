//! Where a program's files come from: a directory, or the host's own assets.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{self, Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use hashbrown::{HashMap, HashSet};

use super::files::{self, FileError};
use super::{Packages, Parsed};
use crate::compile::{Author, Unit};
use crate::syntax::Source;
use crate::tasks::lock;

/// Scripts that are not in a directory: an archive, text embedded in the program, or an asset pipeline.
///
/// A table of paths and texts is one: `[("enemy.protos", include_str!("enemy.protos"))]`.
pub trait AssetSource: Send + Sync + 'static {
    /// The bytes of a script. `path` has `/` between its parts, and no `.`, `..` or empty part.
    ///
    /// It may be called on any thread.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Called once, as the engine is built. A source whose scripts can change keeps `changes`, to say when.
    fn watch(&self, changes: AssetChanges) {
        drop(changes);
    }
}

impl<const N: usize> AssetSource for [(&'static str, &'static str); N] {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (_, text) = self.iter().find(|(known, _)| *known == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(text.as_bytes().into())
    }
}

impl<S: AssetSource + ?Sized> AssetSource for Arc<S> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        S::read(self, path)
    }

    fn watch(&self, changes: AssetChanges) {
        S::watch(self, changes);
    }
}

/// How an [`AssetSource`] tells the engine of an edit, from any thread.
#[derive(Clone)]
pub struct AssetChanges(pub(crate) Arc<dyn Fn(&str) + Send + Sync>);

impl AssetChanges {
    /// Has the script at `path`, or every script under it, read again. `""` means all of them.
    pub fn notify(&self, path: &str) {
        self.0(path);
    }
}

impl std::fmt::Debug for AssetChanges {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("AssetChanges").finish_non_exhaustive()
    }
}

/// An attempt to import a file.
pub struct Reading {
    pub location: String,
    pub content: Content,
    pub unit: Option<Arc<Unit>>,
}

/// A file's text, or why it cannot be read.
pub type Content = Result<String, String>;

pub fn content_of(read: &Result<Source, FileError>) -> Content {
    read.as_ref().map(|source| source.text().into()).map_err(FileError::to_string)
}

enum Origin {
    Directory {
        /// Absolute, so that a later change of the working directory does not matter.
        path: PathBuf,
        shown_as: PathBuf,
    },
    Host(Box<dyn AssetSource>),
}

/// A program's files. Every Actor shares it.
pub struct Root {
    origin: Origin,
    /// The host chose it, so no entry file replaces it.
    pub is_assets: bool,
    pub packages: Packages,
    /// Told of each reading, if the files are watched.
    pub on_reading: Option<Box<dyn Fn(Reading) + Send + Sync>>,
    state: Mutex<State>,
}

/// Each is by location.
#[derive(Default)]
struct State {
    /// What spawned Actors import.
    units: HashMap<String, Arc<Unit>>,
    wanted_by_actors: HashSet<String>,
    /// Text from the host, which stands in for the file until that next changes.
    supplied: HashMap<String, String>,
    /// The host named these by their paths, which may therefore be links.
    entries: HashSet<String>,
}

pub(super) fn parse(source: Source) -> Parsed {
    Unit::new(source, Author::User).map(Arc::new)
}

impl Root {
    /// The root that an entry file gives, and the file's location in it.
    pub(super) fn around(entry: &Path) -> (Root, String) {
        let root = Root { is_assets: false, ..Root::in_directory(entry.parent().unwrap_or(Path::new(""))) };
        (root, entry.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn in_directory(shown_as: &Path) -> Root {
        Root::new(Origin::Directory { path: absolute(shown_as), shown_as: shown_as.into() })
    }

    pub fn in_source(source: Box<dyn AssetSource>) -> Root {
        Root::new(Origin::Host(source))
    }

    fn new(origin: Origin) -> Root {
        Root { origin, is_assets: true, packages: Packages::default(), on_reading: None, state: Mutex::default() }
    }

    pub fn directory(&self) -> Option<&Path> {
        if let Origin::Directory { path, .. } = &self.origin { Some(path) } else { None }
    }

    pub fn source(&self) -> Option<&dyn AssetSource> {
        if let Origin::Host(source) = &self.origin { Some(&**source) } else { None }
    }

    /// The location of an entry file, from its path in the file system or in the host's own assets.
    pub(super) fn locate_entry(&self, path: &Path) -> Option<String> {
        let whole = absolute(path);
        let inside = self.directory().map_or(Some(path), |directory| whole.strip_prefix(directory).ok())?;
        let parts = inside.components().filter(|&part| part != Component::CurDir).map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        let location = parts.collect::<Option<Vec<_>>>()?.join("/");
        lock(&self.state).entries.insert(location.clone());
        Some(location)
    }

    /// What diagnostics call a file.
    pub fn name_of(&self, location: &str) -> String {
        match &self.origin {
            Origin::Directory { shown_as, .. } => shown_as.join(location).display().to_string(),
            Origin::Host(_) => location.into(),
        }
    }

    /// What the origin holds now.
    pub fn read(&self, location: &str) -> Result<Source, FileError> {
        let is_entry = lock(&self.state).entries.contains(location);
        match &self.origin {
            Origin::Directory { path, shown_as } if is_entry && path.join(location).is_file() => {
                files::read_source(&path.join(location), &shown_as.join(location))
            }
            Origin::Directory { path, shown_as } => {
                let (package, inside) = self.packages.split(location);
                files::read_within(&path.join(package), inside, &shown_as.join(location))
            }
            Origin::Host(source) => {
                let read = panic::catch_unwind(AssertUnwindSafe(|| source.read(location)));
                let bytes = read.map_err(|_| FileError::Refused("the host's `AssetSource` panicked".into()))??;
                files::decode(bytes, location.into())
            }
        }
    }

    /// Reads and parses a file afresh.
    pub fn unit(&self, location: &str) -> Result<Parsed, FileError> {
        let read = self.read(location);
        let watcher = self.on_reading.as_ref().map(|tell| (tell, content_of(&read)));
        let supplied = lock(&self.state).supplied.get(location).map(|text| Source::new(self.name_of(location), text));
        let parsed = supplied.map_or(read, Ok).map(parse);
        let unit = parsed.as_ref().ok().and_then(|parsed| parsed.as_ref().ok()).cloned();
        // An Actor must not meet an edit that was refused.
        if let Some(unit) = unit.clone().filter(|_| self.is_assets) {
            lock(&self.state).units.entry_ref(location).or_insert(unit);
        }
        if let Some((tell, content)) = watcher {
            tell(Reading { location: location.into(), content, unit });
        }
        parsed
    }

    /// As [`Root::unit`], but a file that parses is read only once.
    pub(super) fn shared_unit(&self, location: &str) -> Result<Parsed, FileError> {
        let mut state = lock(&self.state);
        state.wanted_by_actors.get_or_insert_with(location, str::to_owned);
        if let Some(unit) = state.units.get(location) {
            return Ok(Ok(unit.clone()));
        }
        drop(state);
        Ok(self.unit(location)?.map(|unit| lock(&self.state).units.entry_ref(location).or_insert(unit).clone()))
    }

    pub(super) fn is_wanted_by_actors(&self, location: &str) -> bool {
        lock(&self.state).wanted_by_actors.contains(location)
    }

    /// Changes what spawned Actors import, and answers what that was.
    pub(super) fn publish(&self, location: &str, unit: Option<Arc<Unit>>) -> Option<Arc<Unit>> {
        let units = &mut lock(&self.state).units;
        match unit {
            Some(unit) => units.insert(location.into(), unit),
            None => units.remove(location),
        }
    }

    /// Has `text` stand in for a file; or, with none, the file stand for itself again.
    pub fn supply(&self, location: &str, text: Option<&str>) {
        let supplied = &mut lock(&self.state).supplied;
        match text {
            Some(text) => supplied.insert(location.into(), text.into()),
            None => supplied.remove(location),
        };
    }
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into())
}
