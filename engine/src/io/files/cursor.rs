//! An open file with a position: the meaning of each File operation, as blocking calls.

use std::io::{self, ErrorKind};

use super::tree::OpenFile;
use crate::io::stream::{Answer, Failure, Reply, uninterrupted};

/// The largest transfer that counts as quick. A read of more asks first how much there is.
pub const SMALL: usize = 64 << 10;

/// Systems keep offsets in signed 64-bit numbers.
const LAST_POSITION: u64 = i64::MAX as u64;

pub struct Cursor {
    file: Box<dyn OpenFile>,
    position: u64,
    knows_size: bool,
}

impl Cursor {
    pub fn new(file: Box<dyn OpenFile>, knows_size: bool) -> Cursor {
        Cursor { file, position: 0, knows_size }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn size(&mut self) -> Result<u64, Failure> {
        self.file.size().map_err(Failure::of("measure the file"))
    }

    pub fn read(&mut self, mut most: usize) -> Result<Vec<u8>, Failure> {
        let position = self.position;
        if most > SMALL && self.knows_size {
            most = self.size()?.saturating_sub(position).clamp(SMALL as u64, most as u64) as usize;
        }
        let (file, mut octets) = (&mut self.file, vec![0; (most as u64).min(LAST_POSITION - position) as usize]);
        let count = uninterrupted(|| file.read_at(position, &mut octets)).map_err(Failure::of("read the file"))?;
        octets.truncate(count);
        self.position += octets.len() as u64;
        Ok(octets)
    }

    /// The position advances by what was written, even if the rest fails.
    pub fn write(&mut self, mut octets: &[u8]) -> Reply {
        let failure = |error| Failure::of("write to the file")(error);
        if octets.len() as u64 > LAST_POSITION - self.position {
            return Err(failure(ErrorKind::FileTooLarge.into()));
        }
        while !octets.is_empty() {
            let (position, file) = (self.position, &mut self.file);
            let count = uninterrupted(|| file.write_at(position, octets)).map_err(failure)?;
            if count == 0 {
                return Err(failure(ErrorKind::WriteZero.into()));
            }
            octets = &octets[count..];
            self.position += count as u64;
        }
        Ok(Answer::Receiver)
    }

    pub fn seek(&mut self, position: i128) -> Reply {
        let failure = |reason| Failure::of("seek")(io::Error::other(reason));
        let position = u64::try_from(position.min(u64::MAX.into())).map_err(|_| failure("that is before the start"))?;
        if position > LAST_POSITION {
            return Err(failure("no file can be that long"));
        }
        self.position = position;
        Ok(Answer::Count(position))
    }

    pub fn truncate(&mut self, size: i128) -> Reply {
        if size < self.size()?.into() {
            self.file.truncate(size as u64).map_err(Failure::of("truncate the file"))?;
        }
        Ok(Answer::Receiver)
    }

    pub fn sync(&mut self) -> Reply {
        self.file.sync().map(|()| Answer::Receiver).map_err(Failure::of("sync the file"))
    }

    pub fn close(&mut self) -> Result<(), Failure> {
        self.file.close().map_err(Failure::of("close the file"))
    }
}
