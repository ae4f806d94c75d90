//! Where cells live: pages of one size class each, swept lazily.
//!
//! A page is swept just before it is allocated from, which also brings it into
//! the cache. A class's pages start small and double, so a heap that holds
//! little costs little. Cells too large for a class get their own allocation.
//! The largest are kept for a cycle once dead, since fresh memory costs a page fault for every 4 KiB.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};

use hashbrown::HashMap;

use super::cell::{Header, Kind};
use super::{Gc, HostCell, MapObject, Raw};

const GRAIN: usize = 16;
pub(super) const LARGEST_SMALL_CELL: usize = 512;
const CLASS_COUNT: usize = LARGEST_SMALL_CELL / GRAIN + 1;
const FIRST_PAGE_BYTES: usize = 512;
const LARGEST_PAGE_BYTES: usize = 16 * 1024;
const LEAST_SPARE_BYTES: usize = 64 * 1024;
/// Bounds the pause of one allocation when page after page is full of survivors.
const PAGES_SWEPT_PER_REFILL: usize = 8;
const LARGE_CELLS_SWEPT_PER_REFILL: usize = 64;
/// Gives each cell a page of its own, so that a memory checker sees where cells end and when they are freed.
const IS_CHECKED: bool = option_env!("PROTOS_MEMCHECK").is_some();

#[repr(C)]
pub(super) struct FreeCell {
    /// Zero, which reads as [`Kind::Free`] with no colour.
    header: u64,
    next: *mut FreeCell,
}

/// A page, or one large cell.
struct Block {
    start: NonNull<u8>,
    bytes: usize,
}

impl Block {
    fn new(bytes: usize) -> Block {
        let layout = Block::layout(bytes);
        // SAFETY: no cell is empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).unwrap_or_else(|| alloc::handle_alloc_error(layout));
        Block { start, bytes }
    }

    fn layout(bytes: usize) -> Layout {
        Layout::from_size_align(bytes, GRAIN).expect("cell sizes are checked against the memory limit")
    }

    /// Frees each cell that `colour` does not mark, and chains the free cells in address order.
    fn sweep(&self, cell_bytes: usize, colour: u8) -> FreeList {
        self.chain(cell_bytes, |cell| {
            // SAFETY: every cell of a page starts with a header, free ones included.
            let header = unsafe { &*cell.cast::<Header>() };
            let is_dead = header.colour.get() & colour == 0;
            if is_dead && header.kind as u8 >= Kind::Map as u8 {
                // SAFETY: nothing reaches the cell, and `chain` marks it free before anything else runs.
                unsafe { release(Gc::from_address(cell.expose_provenance())) };
            }
            is_dead
        })
    }

    #[inline(always)]
    fn chain(&self, cell_bytes: usize, is_free: impl Fn(*mut FreeCell) -> bool) -> FreeList {
        let mut list = FreeList { first: ptr::null_mut(), bytes: 0 };
        let mut offset = self.bytes;
        while offset > 0 {
            offset -= cell_bytes;
            let cell = self.start.as_ptr().wrapping_add(offset).cast::<FreeCell>();
            if is_free(cell) {
                // SAFETY: a block is a whole number of cells, each at least as large as a `FreeCell`.
                unsafe { cell.write(FreeCell { header: 0, next: list.first }) };
                list = FreeList { first: cell, bytes: list.bytes + cell_bytes };
            }
        }
        list
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), Block::layout(self.bytes)) }
    }
}

/// Drops what a dead cell owns outside the heap.
///
/// # Safety
/// The cell must be a Map, a box or a host's value that is never used again.
unsafe fn release(cell: Raw) {
    // SAFETY: the kind says which it is.
    unsafe {
        match cell.kind {
            Kind::Boxed => (cell.vtable().drop)(cell),
            Kind::Host => cell.cast::<HostCell>().expire(),
            _ => ptr::with_exposed_provenance_mut::<MapObject>(cell.address()).drop_in_place(),
        }
    }
}

struct FreeList {
    first: *mut FreeCell,
    bytes: usize,
}

#[derive(Default)]
struct Blocks {
    swept: Vec<Block>,
    unswept: Vec<Block>,
    /// The free cells of pages that were swept ahead of need.
    ready: Vec<FreeList>,
}

pub(super) struct Space {
    pub free: [*mut FreeCell; CLASS_COUNT],
    /// Indexed by class. No cell is empty, so class zero holds the large cells.
    classes: Box<[Blocks; CLASS_COUNT]>,
    /// Dead large cells, by size.
    spares: HashMap<usize, Vec<Block>>,
    /// The size of all pages, however few of their cells are in use.
    pub page_bytes: usize,
}

const LARGE: usize = 0;

impl Space {
    pub fn new() -> Space {
        let classes = Box::new(std::array::from_fn(|_| Blocks::default()));
        Space { free: [ptr::null_mut(); CLASS_COUNT], classes, spares: HashMap::new(), page_bytes: 0 }
    }

    /// A cell from the current free list, if it is small and there is one.
    #[inline(always)]
    pub fn pop(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        let list = self.free.get_mut(bytes.div_ceil(GRAIN))?;
        let cell = NonNull::new(*list)?;
        // SAFETY: a free list holds only free cells of live pages.
        *list = unsafe { cell.as_ref() }.next;
        Some(cell.cast())
    }

    /// Allocates after `pop` failed. Also answers how many bytes this took from the pool.
    pub fn refill(&mut self, bytes: usize, colour: u8) -> (NonNull<u8>, usize) {
        if bytes > LARGEST_SMALL_CELL {
            // Sizes are rounded up by at most an eighth, so that a similar cell can take a spare's place.
            let rounded =
                if bytes < LEAST_SPARE_BYTES { bytes } else { bytes.next_multiple_of(1 << (bytes.ilog2() - 3)) };
            if rounded >= LEAST_SPARE_BYTES {
                self.sweep(LARGE_CELLS_SWEPT_PER_REFILL * LARGEST_SMALL_CELL, colour, true);
            }
            let block = self.spares.get_mut(&rounded).and_then(Vec::pop).unwrap_or_else(|| Block::new(rounded));
            let start = block.start;
            self.classes[LARGE].swept.push(block);
            return (start, bytes);
        }
        let taken = self.replenish(bytes, colour);
        (self.pop(bytes).expect("a refilled list is not empty"), taken)
    }

    /// Replaces the empty free list for small cells of `bytes`. Answers how many bytes the new one has.
    pub fn replenish(&mut self, bytes: usize, colour: u8) -> usize {
        let class = bytes.div_ceil(GRAIN);
        let list = self.classes[class].next_free_list(class * GRAIN, colour, &mut self.page_bytes);
        self.free[class] = list.first;
        list.bytes
    }

    /// Queues every block for sweeping, once marking is complete.
    pub fn start_sweeping(&mut self) {
        self.free.fill(ptr::null_mut());
        self.release_spares();
        for blocks in self.classes.iter_mut() {
            debug_assert!(blocks.unswept.is_empty());
            blocks.ready.clear();
            std::mem::swap(&mut blocks.swept, &mut blocks.unswept);
        }
    }

    pub fn release_spares(&mut self) {
        self.spares.clear();
    }

    /// Allocation sweeps pages by itself, but not these.
    pub fn has_unswept_large_cells(&self) -> bool {
        !self.classes[LARGE].unswept.is_empty()
    }

    /// Sweeps about `work` bytes, giving empty blocks back. Answers whether none are left.
    pub fn sweep(&mut self, mut work: usize, colour: u8, large_only: bool) -> bool {
        let count = if large_only { 1 } else { CLASS_COUNT };
        for (class, blocks) in self.classes[..count].iter_mut().enumerate() {
            while let Some(block) = blocks.unswept.pop() {
                let list = block.sweep(if class == LARGE { block.bytes } else { class * GRAIN }, colour);
                // A large cell costs one header to look at, whatever its size.
                work = work.saturating_sub(if class == LARGE { LARGEST_SMALL_CELL } else { block.bytes });
                if list.bytes < block.bytes {
                    blocks.swept.push(block);
                    blocks.ready.extend((list.bytes > 0).then_some(list));
                } else if class != LARGE {
                    self.page_bytes -= block.bytes;
                } else if block.bytes >= LEAST_SPARE_BYTES {
                    self.spares.entry(block.bytes).or_default().push(block);
                }
                if work == 0 {
                    return false;
                }
            }
        }
        true
    }
}

impl Blocks {
    fn next_free_list(&mut self, cell_bytes: usize, colour: u8, total_bytes: &mut usize) -> FreeList {
        if let Some(list) = self.ready.pop() {
            return list;
        }
        for _ in 0..PAGES_SWEPT_PER_REFILL {
            let Some(page) = self.unswept.pop() else { break };
            let list = page.sweep(cell_bytes, colour);
            self.swept.push(page);
            if list.bytes > 0 {
                return list;
            }
        }
        let doublings = (self.swept.len() + self.unswept.len()).min(8);
        let page_bytes = if IS_CHECKED { cell_bytes } else { (FIRST_PAGE_BYTES << doublings).min(LARGEST_PAGE_BYTES) };
        let page = Block::new(page_bytes - page_bytes % cell_bytes);
        *total_bytes += page.bytes;
        let list = page.chain(cell_bytes, |_| true);
        self.swept.push(page);
        list
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        for blocks in self.classes.iter_mut() {
            blocks.unswept.append(&mut blocks.swept);
        }
        // No cell is marked in colour zero, so this releases them all.
        self.sweep(usize::MAX, 0, false);
    }
}
