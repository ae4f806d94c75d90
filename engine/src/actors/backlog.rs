//! The bytes of a domain's messages that nobody has accepted. They count against its memory limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::heap::Trace;
use crate::tasks::{self, Port};
use crate::vm::Vm;

/// Neighbouring messages share a charge of up to this, and a backlog below it is not worth waking its sender for.
const NEGLIGIBLE_BYTES: usize = 8 << 10;

#[derive(Default)]
struct Backlog {
    account: Option<Arc<Account>>,
    /// What the heap was last told.
    pinned: usize,
}

impl Trace for Backlog {}

/// Two totals that wrap around. Only the sender writes the first, which spares it an atomic addition.
struct Account {
    charged: AtomicUsize,
    refunded: AtomicUsize,
    sender: Port,
}

/// A part of a backlog, which is refunded when this is dropped.
pub(super) struct Charge {
    account: Arc<Account>,
    bytes: usize,
}

impl Charge {
    /// Charges `bytes` to `vm`. If `previous` is a small charge of the same sender, the new one takes it over.
    #[inline]
    pub fn new(vm: &mut Vm, bytes: usize, previous: &mut Option<Charge>) -> Charge {
        if vm.extension::<Backlog>().account.is_none() {
            let account = Account { charged: 0.into(), refunded: 0.into(), sender: tasks::port(vm) };
            vm.extension::<Backlog>().account = Some(Arc::new(account));
        }
        let account = vm.extension::<Backlog>().account.as_ref().expect("it was just made");
        account.charged.store(account.charged.load(Relaxed).wrapping_add(bytes), Relaxed);
        let shared = previous.take_if(|it| it.bytes < NEGLIGIBLE_BYTES && Arc::ptr_eq(&it.account, account));
        let mut charge = shared.unwrap_or_else(|| Charge { account: account.clone(), bytes: 0 });
        charge.bytes += bytes;
        repin(vm);
        charge
    }

    pub fn is_spent(&self) -> bool {
        self.bytes == 0
    }

    pub fn refund(&mut self, bytes: usize) {
        self.bytes -= bytes;
        let Account { charged, refunded, sender } = &*self.account;
        let earlier = refunded.fetch_add(bytes, Relaxed);
        let before = charged.load(Relaxed).wrapping_sub(earlier);
        // The sender is told only when its backlog has halved, to spare it a wake-up for each message.
        if before >= NEGLIGIBLE_BYTES && before.leading_zeros() != before.wrapping_sub(bytes).leading_zeros() {
            sender.post(repin);
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.refund(self.bytes);
    }
}

#[inline]
fn repin(vm: &mut Vm) {
    let Backlog { account: Some(account), pinned } = vm.extension() else { return };
    let now = account.charged.load(Relaxed).wrapping_sub(account.refunded.load(Relaxed));
    let before = std::mem::replace(pinned, now);
    vm.heap.repin(before.saturating_sub(now), now.saturating_sub(before));
}
