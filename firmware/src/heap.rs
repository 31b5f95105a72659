//! A heap that remembers its peak.

use core::alloc::{GlobalAlloc, Layout};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use linked_list_allocator::LockedHeap;

const HEAP_BYTES: usize = 2 << 20;

#[global_allocator]
static HEAP: MeteredHeap = MeteredHeap {
    heap: LockedHeap::empty(),
    peak: AtomicUsize::new(0),
};

struct MeteredHeap {
    heap: LockedHeap,
    peak: AtomicUsize,
}

// SAFETY: both methods pass their arguments on to an allocator.
unsafe impl GlobalAlloc for MeteredHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that the inner allocator needs.
        let pointer = unsafe { self.heap.alloc(layout) };
        self.peak.fetch_max(used(), Relaxed);
        pointer
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { self.heap.dealloc(pointer, layout) }
    }
}

/// # Safety
///
/// Call it once, before anything allocates.
pub unsafe fn initialise() {
    // SAFETY: RAM from the end of the statics is free, and the stack starts more than 1 MiB above the heap's end.
    unsafe {
        HEAP.heap
            .lock()
            .init(cortex_m_rt::heap_start().cast(), HEAP_BYTES)
    }
}

/// Forgets the peak so far, and returns the bytes in use.
pub fn restart_peak() -> usize {
    HEAP.peak.store(used(), Relaxed);
    used()
}

pub fn peak() -> usize {
    HEAP.peak.load(Relaxed)
}

pub fn used() -> usize {
    HEAP.heap.lock().used()
}
