//! Values that the host lends to `#[lent]` parameters for the length of a closure.
//!
//! The loans are a list on the lending thread's own stack. So whatever happens to the engine meanwhile, a native can
//! find a loan only while the closure is running below it, and ending one needs neither the engine nor a lock.

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::ptr::{self, NonNull};

use crate::convert::machine::{Access, Borrow};
use crate::convert::{ConversionError, Incoming, Outgoing, Ref, RefMut, unavailable};
use crate::diagnostics::ErrorKind;
use crate::heap::Borrows;

struct Loan {
    engine: u64,
    id: TypeId,
    data: NonNull<u8>,
    borrows: Borrows,
    older: *const Loan,
}

thread_local! {
    static NEWEST: Cell<*const Loan> = const { Cell::new(ptr::null()) };
}

/// Lends `value` to the natives of one engine until `run` ends.
#[inline]
pub fn lend<T: 'static, R>(engine: u64, value: &mut T, run: impl FnOnce() -> R) -> R {
    struct Revoke(*const Loan);

    impl Drop for Revoke {
        #[inline]
        fn drop(&mut self) {
            NEWEST.set(self.0);
        }
    }

    let (data, older) = (NonNull::from(value).cast(), NEWEST.get());
    let loan = Loan { engine, id: TypeId::of::<T>(), data, borrows: Borrows::default(), older };
    let _revoke = Revoke(NEWEST.replace(&raw const loan));
    run()
}

/// Borrows the newest `T` that was lent to this engine. The borrow must end before the running native does.
#[inline(always)]
pub(super) fn borrow<T: 'static>(engine: u64, access: Access) -> Result<Borrow, ConversionError> {
    let mut next = NEWEST.get();
    // SAFETY: each loan in the list is in a frame of `lend` that is still running on this thread.
    while let Some(loan) = unsafe { next.as_ref() } {
        if loan.engine == engine && loan.id == TypeId::of::<T>() {
            return match loan.borrows.try_begin(access != Access::Shared) {
                true => Ok(Borrow::new(loan.data, &loan.borrows)),
                false => Err(unavailable(type_name::<T>(), loan.borrows.obstacle())),
            };
        }
        next = loan.older;
    }
    Err(refusal(type_name::<T>(), "is not lent now: the host lends it with `engine.lend`"))
}

macro_rules! borrowing {
    ($conversion:ty, $($(#[$doc:meta])* $name:ident: $guard:ident, $access:ident;)*) => {
        impl<'s> $conversion {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name<T: 'static>(&self) -> Result<$guard<'s, T>, ConversionError> {
                // SAFETY: it is such a borrow of a `T`. The loan outlasts `'s`, which ends with the conversion: that
                // has the engine to itself, so the loan began before it.
                Ok(unsafe { $guard::new(borrow::<T>(self.machine.id(), Access::$access)?) })
            }
        )*}
    };
}

borrowing! {
    Incoming<'s, '_>,
    /// Borrows what the host has lent, as a `#[lent]` parameter does.
    lent: Ref, Shared;
    /// Borrows what the host has lent, mutably.
    lent_mut: RefMut, Exclusive;
}

borrowing! {
    Outgoing<'s>,
    /// Borrows what the host has lent, as a `#[lent]` parameter does.
    lent: Ref, Shared;
}

pub(super) fn out_of_reach<T>() -> ConversionError {
    refusal(type_name::<T>(), "cannot be lent to a shared library: link the provider into the host")
}

#[cold]
#[inline(never)]
fn refusal(name: &str, reason: &str) -> ConversionError {
    ConversionError::of_kind(ErrorKind::Usage, format!("the `{name}` {reason}"))
}
