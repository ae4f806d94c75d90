//! Comparing and copying a few bytes, as two words that may overlap. Most Strings are too short to be worth a call.

use std::mem::MaybeUninit;

/// The first and last `N` bytes, which are all of them if there are at most twice that many.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

#[inline(always)]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    match left.len() {
        len if len != right.len() => false,
        1 => left[0] == right[0],
        2..4 => ends::<2>(left) == ends(right),
        4..8 => ends::<4>(left) == ends(right),
        8..=16 => ends::<8>(left) == ends(right),
        _ => left == right,
    }
}

/// Fills the start of `room`, and answers the rest.
#[inline(always)]
pub fn write<'a>(room: &'a mut [MaybeUninit<u8>], bytes: &[u8]) -> &'a mut [MaybeUninit<u8>] {
    #[inline(always)]
    fn write_ends<const N: usize>(target: &mut [MaybeUninit<u8>], bytes: &[u8]) {
        let last = bytes.len() - N;
        target[..N].write_copy_of_slice(&bytes[..N]);
        target[last..][..N].write_copy_of_slice(&bytes[last..][..N]);
    }
    let (target, rest) = room.split_at_mut(bytes.len());
    match bytes.len() {
        0 => {}
        1 => write_ends::<1>(target, bytes),
        2..4 => write_ends::<2>(target, bytes),
        4..8 => write_ends::<4>(target, bytes),
        8..=16 => write_ends::<8>(target, bytes),
        17..=32 => write_ends::<16>(target, bytes),
        _ => _ = target.write_copy_of_slice(bytes),
    }
    rest
}
