//! A folder on disk as a [`FileTree`].
//!
//! Confinement never rests on the text of a path. Each name is opened relative to the handle of the directory before
//! it, without following links, and what was opened is then checked to be on the folder's own device.

use std::io::{self, ErrorKind};
use std::path::{Component, Path};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{self, Dir, Metadata};

use super::tree::{Abilities, EntryKind, FileTree, OpenFile, OpenOptions};

pub struct Folder {
    base: Dir,
    device: u64,
}

impl Folder {
    pub fn new(path: &Path) -> io::Result<Folder> {
        let base = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Folder { device: base.dir_metadata()?.dev(), base })
    }

    fn directory(&self, path: &[String]) -> io::Result<Dir> {
        path.iter().try_fold(self.base.try_clone()?, |parent, name| {
            let directory = parent.open_dir_nofollow(single(name)?)?;
            self.check_device(&directory.dir_metadata()?)?;
            Ok(directory)
        })
    }

    /// The directory that holds the last name of `path`, and that name.
    fn locate<'a>(&self, path: &'a [String]) -> io::Result<(Dir, &'a Path)> {
        let (name, parent) = path.split_last().ok_or_else(|| refusal("it is the granted folder itself"))?;
        Ok((self.directory(parent)?, single(name)?))
    }

    fn check_device(&self, metadata: &Metadata) -> io::Result<()> {
        if metadata.dev() == self.device { Ok(()) } else { Err(refusal("it is on another mount")) }
    }
}

fn refusal(reason: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason)
}

/// `name`, if the system reads it as exactly one name.
fn single(name: &str) -> io::Result<&Path> {
    let path = Path::new(name);
    let is_whole = matches!(path.components().next(), Some(Component::Normal(first)) if first == name);
    let names_a_stream = cfg!(windows) && name.contains(':');
    if is_whole && !names_a_stream { Ok(path) } else { Err(refusal("a name holds a separator; use `child` for each")) }
}

fn check_regular(metadata: &Metadata) -> io::Result<()> {
    if metadata.is_file() { Ok(()) } else { Err(refusal("it is not a regular file")) }
}

impl FileTree for Folder {
    fn open(&self, path: &[String], options: OpenOptions) -> io::Result<Box<dyn OpenFile>> {
        let (directory, name) = self.locate(path)?;
        // Merely opening a device or a pipe has effects. The check that counts is the one on the handle.
        let existing = directory.symlink_metadata(name).ok();
        existing.as_ref().map_or(Ok(()), check_regular)?;
        // Creating takes write access, which a file that is only to be read may not give.
        let create = options.create && (options.write || existing.is_none());
        let mut flags = fs::OpenOptions::new();
        flags.read(options.read).write(options.write || create || options.create_new);
        flags.create(create).create_new(options.create_new).follow(FollowSymlinks::No).nonblock(true);
        let file = directory.open_with(name, &flags)?;
        let metadata = file.metadata()?;
        check_regular(&metadata)?;
        self.check_device(&metadata)?;
        if options.truncate {
            file.set_len(0)?;
        }
        Ok(Box::new(DiskFile(file.into_std())))
    }

    fn entries(&self, path: &[String]) -> io::Result<Vec<(String, EntryKind)>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let name = entry.file_name().into_string().map_err(|name| refusal(&format!("{name:?} is not Unicode")))?;
            let kind = match entry.file_type()? {
                kind if kind.is_symlink() => EntryKind::Link,
                kind if kind.is_dir() => EntryKind::Directory,
                kind if kind.is_file() => EntryKind::Regular,
                _ => EntryKind::Other,
            };
            Ok((name, kind))
        };
        self.directory(path)?.entries()?.map(describe).collect()
    }

    fn replace(&self, source: &[String], target: &[String]) -> io::Result<()> {
        let ((from, source), (to, target)) = (self.locate(source)?, self.locate(target)?);
        from.rename(source, &to, target)
    }

    fn remove(&self, path: &[String]) -> io::Result<()> {
        let (directory, name) = self.locate(path)?;
        if directory.symlink_metadata(name)?.is_dir() {
            directory.remove_dir(name)
        } else {
            directory.remove_file_or_symlink(name)
        }
    }
}

struct DiskFile(std::fs::File);

impl OpenFile for DiskFile {
    fn abilities(&self) -> Abilities {
        Abilities { seek: true, truncate: true, sync: true, is_quick: true }
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(&self.0, buffer, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(&self.0, buffer, offset);
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::write_at(&self.0, bytes, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_write(&self.0, bytes, offset);
    }

    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn truncate(&mut self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.sync_all()
    }
}
