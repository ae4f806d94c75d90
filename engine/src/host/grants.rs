//! The builder's options that give scripts authority. Only the first entry is given any.

use std::ffi::OsString;
use std::io::{Read, Write};

use smol::io::{AssertAsync, AsyncRead};

use super::Builder;
use crate::io::files::{FileTree, Filesystem};
use crate::io::process::{Input, Output, Variables};

impl Builder {
    /// What `process.args()` answers. The default is none.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Builder {
        self.grants.process.args = Some(args.into_iter().map(Into::into).collect());
        self
    }

    /// The names and values of `process.environment()`. The default is none.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Builder {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.grants.process.environment = Variables::new(variables.collect());
        self
    }

    /// What `process.stdin()` reads. By default there is no such stream.
    ///
    /// It is read on a worker thread, at most 64 KiB ahead. Nothing can interrupt a blocking read, so one that is
    /// under way keeps its thread until it returns, even if the engine is dropped. [`Builder::async_stdin`] does not.
    pub fn stdin(self, reader: impl Read + Send + 'static) -> Builder {
        self.async_stdin(AssertAsync::new(reader))
    }

    /// As [`Builder::stdin`], for a reader that never blocks.
    pub fn async_stdin(mut self, reader: impl AsyncRead + Send + 'static) -> Builder {
        self.grants.process.stdin = Some(Input::new(reader));
        self
    }

    /// Where `process.stdout()` writes. By default there is no such stream.
    ///
    /// Each write is made and flushed on a worker thread. `print` goes here too, in order with those writes, unless
    /// [`Builder::output`] is called afterwards.
    pub fn stdout(self, writer: impl Write + Send + 'static) -> Builder {
        self.print_to(Output::new(writer))
    }

    /// As [`Builder::stdout`], but spares a write the trip to another thread when `accept` takes it.
    ///
    /// `accept` must not block. It takes all of the bytes and answers `true`, or else takes none. What it takes, and
    /// what `print` writes, is the host's to flush.
    pub fn buffered_stdout<W: Write + Send + 'static>(
        self,
        writer: W,
        accept: impl FnMut(&mut W, &[u8]) -> bool + Send + 'static,
    ) -> Builder {
        self.print_to(Output::buffered(writer, accept))
    }

    fn print_to(mut self, output: Output) -> Builder {
        self.grants.process.stdout = Some(output.clone());
        self.output(output)
    }

    /// Where `process.stderr()` writes, on a worker thread. By default there is no such stream.
    pub fn stderr(mut self, writer: impl Write + Send + 'static) -> Builder {
        self.grants.process.stderr = Some(Output::new(writer));
        self
    }

    /// Grants `filesystem`, confined to `folder`: it follows no symbolic link, enters no other mount, and opens only
    /// regular files. [`Builder::build`] fails if the folder cannot be opened.
    #[cfg(feature = "filesystem")]
    pub fn allow_filesystem(mut self, folder: impl AsRef<std::path::Path>) -> Builder {
        use crate::diagnostics::{Error, ErrorKind};

        let folder = folder.as_ref();
        match crate::io::files::Folder::new(folder) {
            Ok(folder) => self.filesystem(folder),
            Err(error) => {
                let message = format!("cannot grant the folder {}: {error}", folder.display());
                self.refusal = Some(Error::new(ErrorKind::Io, message));
                self
            }
        }
    }

    /// Grants `filesystem` as a tree of the host's own, such as an archive.
    pub fn filesystem(mut self, tree: impl FileTree) -> Builder {
        self.grants.filesystem = Some(Filesystem::new(tree));
        self
    }

    /// Grants `network`: TCP to and from any address.
    pub fn allow_network(mut self) -> Builder {
        self.grants.network = true;
        self
    }

    /// Grants `entropy`: secure random bytes from the operating system.
    pub fn allow_entropy(mut self) -> Builder {
        self.grants.entropy = true;
        self
    }

    /// Grants `clock`: the time of day.
    pub fn allow_clock(mut self) -> Builder {
        self.grants.clock = true;
        self
    }
}
