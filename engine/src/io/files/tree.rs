//! What stands behind `filesystem`: a folder on disk, or whatever the host makes look like one.

use std::io::{self, ErrorKind};

/// A tree of files, to grant with [`Builder::filesystem`](crate::Builder::filesystem).
///
/// A path is a list of names below the tree's base. No name is `""`, `"."` or `".."`, but one may hold any character,
/// `/` included: refuse such a name if you must, and never split it.
///
/// The methods may block, since they run on a worker thread. An error or a panic is an `IOError` to the script.
/// A read-only tree needs only `open` and `entries`.
pub trait FileTree: Send + Sync + 'static {
    /// Opens a file. The options have been checked against each other.
    fn open(&self, path: &[String], options: OpenOptions) -> io::Result<Box<dyn OpenFile>>;

    /// The names in a directory, in any order, without `.` and `..`.
    fn entries(&self, path: &[String]) -> io::Result<Vec<(String, EntryKind)>>;

    /// Renames `source` to `target` atomically, overwriting whatever is there.
    fn replace(&self, _source: &[String], _target: &[String]) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    /// Removes one entry, never recursively.
    fn remove(&self, _path: &[String]) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }
}

/// A file of a [`FileTree`]. The engine keeps the position, and runs one operation at a time.
pub trait OpenFile: Send + 'static {
    /// What the file can do besides reading and writing. It is asked once.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// Fills the start of `buffer` from `offset`, and answers how far. Zero means the end.
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Writes the start of `bytes` at `offset`, and answers how many. Any gap before `offset` then reads as zeros.
    ///
    /// A script chooses `offset`, up to `i64::MAX`, so a file in memory must refuse what it cannot hold.
    fn write_at(&mut self, _offset: u64, _bytes: &[u8]) -> io::Result<usize> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    /// The length. Needed for [`Abilities::seek`] and [`Abilities::truncate`].
    fn size(&mut self) -> io::Result<u64> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Shortens the file to `size`, which is less than its length.
    fn truncate(&mut self, _size: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Makes earlier changes durable.
    fn sync(&mut self) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Called once if the script closes the file. A file that it does not close is only dropped.
    fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The optional parts of an [`OpenFile`]. A script's File has only the selectors that these allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    /// `position`, `seek`, `seekBy`, `seekToEnd` and `size`. Without it, offsets only run on from zero.
    pub seek: bool,
    /// `truncate`, if the file was opened for writing.
    pub truncate: bool,
    /// `sync`.
    pub sync: bool,
    /// Whether `size`, `close` and transfers of up to 64 KiB are brief enough to run on the script's own thread.
    pub is_quick: bool,
}

/// The options of `filesystem.open`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenOptions {
    /// The script may read. This or `write` is set.
    pub read: bool,
    /// The script may write.
    pub write: bool,
    /// Create the file if it is missing.
    pub create: bool,
    /// Create the file, and fail if it exists. Never set with `create`.
    pub create_new: bool,
    /// Empty the file. Set only with `write`.
    pub truncate: bool,
}

/// What a directory's entry is, without following links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A file.
    Regular,
    /// A directory.
    Directory,
    /// A symbolic link.
    Link,
    /// A device, a pipe or a socket.
    Other,
}
