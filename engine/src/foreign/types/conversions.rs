//! The bodies of the conversions that the derive writes for each type. Blanket ones would conflict with each other.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::{HostType, InCell};
use crate::convert::machine::{Access, Borrow, Fallible};
use crate::convert::{Claimed, ConversionError, Converted, FromScript, Incoming, Outgoing, Ref, RefMut};
use crate::diagnostics::ErrorKind;
use crate::foreign::Pack;

/// A borrow of a `T` that lasts for as long as what is read from `from` may.
#[inline(always)]
fn borrow<T: InCell>(mut from: Incoming<'_, '_>, access: Access) -> Fallible<Borrow> {
    from.hold();
    from.machine.borrow(T::definition(), from.value, access)
}

impl<'a: 'r, 'r, T: InCell> FromScript<'a> for Ref<'r, T> {
    #[inline(always)]
    fn from_script(from: Incoming<'_, 'a>) -> Fallible<Self> {
        // SAFETY: it is a shared borrow of a `T`, whose cell is not collected during `'a`.
        Ok(unsafe { Ref::new(borrow::<T>(from, Access::Shared)?) })
    }
}

impl<'a: 'r, 'r, T: InCell> FromScript<'a> for RefMut<'r, T> {
    #[inline(always)]
    fn from_script(from: Incoming<'_, 'a>) -> Fallible<Self> {
        // SAFETY: as above, and exclusive.
        Ok(unsafe { RefMut::new(borrow::<T>(from, Access::Exclusive)?) })
    }
}

/// A clone of the script's value, if there is a way to make one, and otherwise the value itself.
#[inline(always)]
pub fn claim<'a, T: InCell>(from: Incoming<'_, 'a>, clone: Option<fn(&T) -> T>) -> Fallible<Claimed<'a, T>> {
    match clone {
        Some(clone) => Ref::from_script(from).map(|value| Claimed::copied(clone(&value))),
        // SAFETY: as for `Ref`, and the borrow is an owning one.
        None => Ok(unsafe { Claimed::new(borrow::<T>(from, Access::Owning)?) }),
    }
}

/// Moves `value` to the script.
#[inline]
pub fn give<'s, T: InCell>(value: T, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
    let mut value = ManuallyDrop::new(value);
    // SAFETY: it is a `T`, and is dropped here only if the heap did not take it.
    unsafe {
        let made = out.machine.new_host(T::definition(), NonNull::from(&*value).cast());
        made.map(Converted::new).inspect_err(|_| ManuallyDrop::drop(&mut value))
    }
}

/// Lends `value` to the script.
///
/// # Safety
/// As for `IntoScript::lend`.
#[inline]
pub unsafe fn lend<'s, T: InCell>(value: &mut T, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
    // SAFETY: it is a `T`, borrowed exclusively until the loan ends, by the caller's promise.
    unsafe { out.machine.lend(T::definition(), NonNull::from(value).cast()) }.map(Converted::new)
}

/// For a `&mut T` anywhere else.
#[cold]
pub fn cannot_lend<T: InCell>() -> ConversionError {
    let name = T::definition().storage.name;
    let reason =
        format!("a `&mut {name}` can only be an argument of `call`, `send` or `construct`, which ends the loan");
    ConversionError::of_kind(ErrorKind::Usage, reason)
}

/// The script's version of a value type.
#[inline(always)]
pub fn pack<'s, T: HostType + Pack>(value: &T, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
    out.machine.pack(T::definition(), value.pack()).map(Converted::new)
}

/// Reads a value type.
#[inline(always)]
pub fn unpack<T: HostType + Pack>(from: Incoming<'_, '_>) -> Fallible<T> {
    from.machine.unpack(T::definition(), from.value).map(T::unpack)
}

/// What `hash` answers for `#[protos(hash)]`. It is the same on every run.
pub fn hash(value: &impl std::hash::Hash) -> i64 {
    std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), value).cast_signed()
}
