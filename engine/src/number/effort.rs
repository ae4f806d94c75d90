//! Who pays for long arithmetic.
//!
//! One multiplication can take minutes, so the work is done in pieces, and each is paid for first. The payer belongs to
//! the thread, which spares every operation on small numbers an argument. With none, everything is free.

use scoped_tls_hkt::scoped_thread_local;

use super::{NumberError, NumberResult};

/// Each method answers whether the work may go on.
pub trait Payer {
    /// A unit is some eight operations on 64-bit digits.
    fn spend(&mut self, units: u64) -> bool;

    fn has_room(&mut self, bytes: usize) -> bool;
}

scoped_thread_local!(static mut PAYER: for<'a> &'a mut (dyn Payer + 'a));

/// Work of fewer units than this is free.
const LEAST_CHARGE: u64 = 16;

/// Runs `work`, whose operations fail with [`NumberError::Stopped`] once `payer` refuses.
#[inline]
pub fn paid_by<R>(payer: &mut dyn Payer, work: impl FnOnce() -> R) -> R {
    PAYER.set(payer, work)
}

/// For work that cannot fail, and that the caller has paid for or bounded.
pub(super) fn unpaid<R>(work: impl FnOnce() -> NumberResult<R>) -> R {
    struct Nobody;

    impl Payer for Nobody {
        fn spend(&mut self, _: u64) -> bool {
            true
        }

        fn has_room(&mut self, _: usize) -> bool {
            true
        }
    }

    paid_by(&mut Nobody, work).expect("nobody refuses")
}

fn ask(request: impl FnOnce(&mut dyn Payer) -> bool) -> NumberResult<()> {
    if !PAYER.is_set() || PAYER.with(|payer| request(payer)) { Ok(()) } else { Err(NumberError::Stopped) }
}

/// Pays for one step of a loop, however small.
pub fn spend(units: u64) -> NumberResult<()> {
    ask(|payer| payer.spend(units))
}

/// Pays for `count` operations on digits.
#[inline]
pub(super) fn spend_on_digits(count: u64) -> NumberResult<()> {
    if count / 8 < LEAST_CHARGE { Ok(()) } else { spend(count / 8) }
}

/// Asks for working space of `count` digits.
pub(super) fn reserve_digits(count: u64) -> NumberResult<()> {
    ask(|payer| payer.has_room(usize::try_from(count.saturating_mul(8)).unwrap_or(usize::MAX)))
}
