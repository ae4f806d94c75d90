//! Decoded text that has not been read yet, and splitting it into lines.
//!
//! Each byte is decoded once, searched once and moved at most once, however the
//! input is cut into chunks and however long its lines are.

use std::ops::Range;

use crate::builtins::encoding::{BYTE_ORDER_MARK, Encoding};

pub struct Lines {
    pub encoding: Encoding,
    /// The start of a scalar whose end has not arrived.
    undecoded: Vec<u8>,
    text: String,
    /// Where the unread part of `text` begins.
    start: usize,
    /// `text[start..searched]` has no terminator.
    searched: usize,
    /// How many bytes that part was decoded from.
    searched_encoded: usize,
    /// What to drop if it comes next: a byte-order mark at first, and then the LF after a CR.
    skippable: Option<char>,
}

/// The line that is being read is longer than its bound.
pub struct TooLong;

impl Lines {
    pub fn new(encoding: Encoding) -> Lines {
        let (undecoded, text) = (Vec::new(), String::new());
        Lines {
            encoding,
            undecoded,
            text,
            start: 0,
            searched: 0,
            searched_encoded: 0,
            skippable: Some(BYTE_ORDER_MARK),
        }
    }

    /// Adds input, and answers whether it was well formed. The text before a bad byte is kept.
    pub fn feed(&mut self, octets: impl Iterator<Item = u8>) -> bool {
        if self.start > 0 {
            self.text = self.text[self.start..].into();
            self.searched -= std::mem::take(&mut self.start);
        }
        self.undecoded.extend(octets);
        let decoded = self.encoding.decode(&self.undecoded, &mut self.text);
        self.undecoded.drain(..decoded.consumed);
        !decoded.is_malformed
    }

    /// Whether the input so far stops in the middle of a scalar.
    pub fn is_cut_off(&self) -> bool {
        !self.undecoded.is_empty()
    }

    /// Takes all the text, if there is any.
    pub fn take_text(&mut self) -> Option<&str> {
        self.skip();
        let rest = self.start..self.text.len();
        (!rest.is_empty()).then(|| self.take(rest, 0))
    }

    /// Takes a line, if its terminator has arrived. `most` bounds its encoded bytes.
    pub fn take_line(&mut self, most: usize) -> Result<Option<&str>, TooLong> {
        self.skip();
        let unsearched = &self.text[self.searched..];
        let found = memchr::memchr2(b'\n', b'\r', unsearched.as_bytes());
        let length = found.unwrap_or(unsearched.len());
        self.searched_encoded += self.encoding.encoded_len(&unsearched[..length]);
        self.searched += length;
        if self.searched_encoded > most {
            return Err(TooLong);
        }
        Ok(found.map(|_| {
            self.skippable = (self.text.as_bytes()[self.searched] == b'\r').then_some('\n');
            self.take(self.start..self.searched, 1)
        }))
    }

    pub fn owned_bytes(&self) -> usize {
        self.text.capacity() + self.undecoded.capacity()
    }

    fn skip(&mut self) {
        if let Some(next) = self.text[self.start..].chars().next()
            && self.skippable.take() == Some(next)
        {
            self.take(self.start..self.start, next.len_utf8());
        }
    }

    fn take(&mut self, part: Range<usize>, dropped_after: usize) -> &str {
        self.start = part.end + dropped_after;
        (self.searched, self.searched_encoded) = (self.start, 0);
        &self.text[part]
    }
}
