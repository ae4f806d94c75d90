//! The system allocator, with a count of bytes that is off except inside [`bytes_held_by`].

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

static COUNTING: AtomicBool = AtomicBool::new(false);
static BALANCE: AtomicIsize = AtomicIsize::new(0);

/// Answers what `build` made, and the bytes that it allocated and did not free.
pub fn bytes_held_by<T>(build: impl FnOnce() -> T) -> (T, usize) {
    BALANCE.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let built = build();
    COUNTING.store(false, Relaxed);
    (built, BALANCE.load(Relaxed).try_into().unwrap_or(0))
}

struct CountingAllocator;

#[inline]
fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        BALANCE.fetch_add(change, Relaxed);
    }
}

// SAFETY: every method hands its arguments unchanged to `System`, whose contract is the caller's.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}
