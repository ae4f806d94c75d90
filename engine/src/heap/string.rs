//! Strings: UTF-8 that knows its hash and how many scalars it has.
//!
//! A short string is stored inline. A long one is a prefix of a shared
//! [`Text`], which has spare room at its end: appending to the longest prefix
//! writes there instead of copying, so `s = s + x` in a loop is linear. The
//! `Text` also remembers where every 32nd scalar starts, which makes indexing
//! non-ASCII text take constant time.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hasher};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use super::cell::{Header, Kind};
use super::{Boxed, Gc, Heap, Marker, OutOfMemory, Tag, Trace, Value, short_bytes};

const MOST_INLINE_BYTES: usize = 240;
const SCALARS_PER_LANDMARK: usize = 32;

pub(super) const SHARED: u16 = 1;
pub(super) const INTERNED: u16 = 2;

/// The header's `extra` is the length in bytes. The bytes follow, or a [`Share`] does.
#[repr(C)]
pub struct Str {
    header: Header,
    pub(super) scalars: u32,
    /// Zero until it is first needed.
    hash: Cell<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Share {
    pub bytes: *const u8,
    text: Gc<Boxed<Text>>,
}

/// Bytes that are only ever appended to, and never move.
struct Text {
    room: Box<[Cell<MaybeUninit<u8>>]>,
    len: Cell<usize>,
    landmarks: RefCell<Vec<u32>>,
}

impl Trace for Text {
    fn owned_bytes(&self) -> usize {
        self.room.len()
    }
}

impl Text {
    fn append(&self, text: &str) {
        let unused = &self.room[self.len.get()..][..text.len()];
        // SAFETY: `unused` is as long as `text`, is made of `Cell`s, and lies past the end of every string.
        unsafe { unused.as_ptr().cast::<u8>().cast_mut().copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        self.len.set(self.len.get() + text.len());
    }
}

/// The hash of a String with this text. It is salted once per process, and never zero.
#[inline]
pub fn hash_text(text: &str) -> u32 {
    static STATE: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);
    let mut hasher = STATE.build_hasher();
    hasher.write(text.as_bytes());
    let hash = hasher.finish();
    ((hash >> 32) as u32 ^ hash as u32).max(1)
}

impl Gc<Str> {
    #[inline(always)]
    pub fn value(self) -> Value {
        Value::pointer(Tag::Str, self)
    }

    #[inline(always)]
    pub fn byte_len(self) -> usize {
        self.header.extra.get() as usize
    }

    #[inline(always)]
    pub fn scalar_count(self) -> usize {
        self.scalars as usize
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.scalar_count() == self.byte_len()
    }

    #[inline(always)]
    fn share(self) -> Option<Share> {
        // SAFETY: with this flag, a `Share` follows.
        self.header.has(SHARED).then(|| unsafe { self.tail::<Share>().read() })
    }

    #[inline(always)]
    pub fn as_str(&self) -> &str {
        // SAFETY: the borrow is of this pointer, which is not kept across a poll.
        unsafe { self.as_str_unbounded() }
    }

    /// # Safety
    /// The answer must not be used after the next collector step, unless a root reaches the string.
    #[inline(always)]
    pub unsafe fn as_str_unbounded<'a>(self) -> &'a str {
        let bytes = self.share().map_or(self.tail::<u8>().cast_const(), |share| share.bytes);
        // SAFETY: these bytes were copied from whole `str`s, and never change.
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(bytes, self.byte_len())) }
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        if self.hash.get() == 0 { self.first_hash() } else { self.hash.get() }
    }

    #[inline(never)]
    fn first_hash(self) -> u32 {
        self.hash.set(hash_text(self.as_str()));
        self.hash.get()
    }

    /// Whether the two differ, if that is plain without reading their text.
    #[inline(always)]
    pub fn is_surely_not(self, other: Gc<Str>) -> bool {
        let both_interned = self.header.has(INTERNED) && other.header.has(INTERNED);
        self.byte_len() != other.byte_len() || both_interned && self != other
    }

    #[inline(always)]
    pub fn equals(self, other: Gc<Str>) -> bool {
        self == other
            || !self.is_surely_not(other) && short_bytes::are_equal(self.as_str().as_bytes(), other.as_str().as_bytes())
    }

    pub(super) fn is_interned(self) -> bool {
        self.header.has(INTERNED)
    }

    pub(super) fn set_interned(self, hash: u32) {
        self.hash.set(hash);
        self.header.set_flags(INTERNED, true);
    }

    /// Where scalar number `index` starts. An `index` at or past the end gives the length.
    #[inline]
    pub fn byte_offset(self, index: usize) -> usize {
        if self.is_ascii() || index >= self.scalar_count() {
            return if self.is_ascii() { index.min(self.byte_len()) } else { self.byte_len() };
        }
        let text = self.as_str();
        let skip = |from: usize, count: usize| from + text[from..].char_indices().nth(count).map_or(0, |(at, _)| at);
        let Some(share) = self.share() else { return skip(0, index) };
        let mut landmarks = share.text.landmarks.borrow_mut();
        while landmarks.len() <= index / SCALARS_PER_LANDMARK {
            let next = landmarks.last().map_or(0, |&last| skip(last as usize, SCALARS_PER_LANDMARK));
            landmarks.push(next as u32);
        }
        skip(landmarks[index / SCALARS_PER_LANDMARK] as usize, index % SCALARS_PER_LANDMARK)
    }

    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        let Some(share) = self.share() else { return size_of::<Str>() + self.byte_len() };
        marker.cell(share.text);
        size_of::<Str>() + size_of::<Share>()
    }
}

impl Heap {
    /// A String with this text, unless it would pass the memory limit.
    #[inline]
    pub fn string(&mut self, text: &str) -> Result<Gc<Str>, OutOfMemory> {
        self.check_string_room(text.len())?;
        Ok(self.unchecked_string(text))
    }

    /// Refuses a String of `bytes` before anyone builds its text.
    #[inline]
    pub fn check_string_room(&self, bytes: usize) -> Result<(), OutOfMemory> {
        u32::try_from(bytes).map_err(|_| OutOfMemory)?;
        self.check_room(bytes)
    }

    /// For text whose length is bounded by other means, as a literal's is.
    #[inline]
    pub fn unchecked_string(&mut self, text: &str) -> Gc<Str> {
        let scalars = if text.is_ascii() { text.len() } else { text.chars().count() };
        self.joined(text, "", scalars, 0)
    }

    /// `left` followed by `right`.
    #[inline]
    pub fn concat(&mut self, left: Gc<Str>, right: Gc<Str>) -> Result<Gc<Str>, OutOfMemory> {
        let (bytes, scalars) = (left.byte_len() + right.byte_len(), left.scalar_count() + right.scalar_count());
        if bytes <= MOST_INLINE_BYTES {
            return Ok(self.joined(left.as_str(), right.as_str(), scalars, 0));
        }
        let ends_its_text = left.share().filter(|share| share.text.len.get() == left.byte_len());
        if let Some(share) = ends_its_text.filter(|share| bytes <= share.text.room.len()) {
            share.text.append(right.as_str());
            return Ok(self.prefix(share.text, scalars));
        }
        // Only text that is being appended to is given room to grow.
        let spare = if ends_its_text.is_some() { bytes / 2 } else { 0 };
        self.check_string_room(bytes + spare)?;
        self.spend_on(left.byte_len());
        Ok(self.joined(left.as_str(), right.as_str(), scalars, spare))
    }

    #[inline(always)]
    fn joined(&mut self, left: &str, right: &str, scalars: usize, spare: usize) -> Gc<Str> {
        let bytes = left.len() + right.len();
        if bytes > MOST_INLINE_BYTES {
            return self.long_string(left, right, scalars, spare);
        }
        let (string, room) = self.short_string(bytes, scalars);
        short_bytes::write(short_bytes::write(room, left.as_bytes()), right.as_bytes());
        string
    }

    /// A new String, and its text, which the caller must write before anything reads it.
    #[inline(always)]
    fn short_string(&mut self, bytes: usize, scalars: usize) -> (Gc<Str>, &mut [MaybeUninit<u8>]) {
        let head = Str { header: self.header(Kind::Str, 0, bytes as u32), scalars: scalars as u32, hash: Cell::new(0) };
        let string = self.emplace(head, bytes);
        // SAFETY: the new cell has room for `bytes` after its head, and nothing else points at it.
        (string, unsafe { std::slice::from_raw_parts_mut(string.tail(), bytes) })
    }

    /// A few short Strings and small Integers, written one after another.
    #[cfg(jit)]
    #[inline(always)]
    pub fn string_of_pieces(&mut self, pieces: &[super::Slot]) -> Gc<Str> {
        let (mut bytes, mut scalars) = (0, 0);
        for piece in pieces.iter().map(super::Slot::get) {
            let int = piece.bits().cast_signed();
            let width = || usize::from(int < 0) + 1 + int.unsigned_abs().checked_ilog10().unwrap_or(0) as usize;
            let sizes = piece.as_str().map_or_else(|| [width(); 2], |text| [text.byte_len(), text.scalar_count()]);
            (bytes, scalars) = (bytes + sizes[0], scalars + sizes[1]);
        }
        #[inline(always)]
        fn each_text(pieces: &[super::Slot], mut take: impl FnMut(&str)) {
            for piece in pieces.iter().map(super::Slot::get) {
                match piece.as_str() {
                    Some(text) => take(text.as_str()),
                    None => take(itoa::Buffer::new().format(piece.bits().cast_signed())),
                }
            }
        }
        if bytes > MOST_INLINE_BYTES {
            let mut text = String::with_capacity(bytes);
            each_text(pieces, |piece| text.push_str(piece));
            return self.long_string(&text, "", scalars, 0);
        }
        let (string, mut room) = self.short_string(bytes, scalars);
        each_text(
            pieces,
            #[inline(always)]
            |piece| room = short_bytes::write(std::mem::take(&mut room), piece.as_bytes()),
        );
        string
    }

    fn long_string(&mut self, left: &str, right: &str, scalars: usize, spare: usize) -> Gc<Str> {
        // SAFETY: the elements are `MaybeUninit`, so they need no value.
        let room = unsafe { Box::new_uninit_slice(left.len() + right.len() + spare).assume_init() };
        let text = Text { room, len: Cell::new(0), landmarks: RefCell::default() };
        text.append(left);
        text.append(right);
        let text = self.boxed(text);
        self.prefix(text, scalars)
    }

    /// A string of all that `text` holds now.
    fn prefix(&mut self, text: Gc<Boxed<Text>>, scalars: usize) -> Gc<Str> {
        let header = self.header(Kind::Str, SHARED, text.len.get() as u32);
        let string = self.emplace(Str { header, scalars: scalars as u32, hash: Cell::new(0) }, size_of::<Share>());
        // SAFETY: the new cell has room for a `Share` after its head.
        unsafe { string.tail::<Share>().write(Share { bytes: text.room.as_ptr().cast(), text }) };
        string
    }
}
