//! The allocator that gives the CPU's large arrays their memory quickly.

use std::alloc::{GlobalAlloc, Layout, System};

/// The system allocator, asking for huge pages for large blocks. Page faults otherwise cost as
/// much as the work done on these arrays, so make it your program's `#[global_allocator]`.
pub struct HugePageAllocator {
    /// Called when the system refuses a block of this size, before Rust aborts. It must not unwind.
    pub on_failure: fn(usize),
}

impl HugePageAllocator {
    const SMALLEST_BLOCK: usize = 4 << 20;
    const PAGE: usize = 4096;

    fn advise(&self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            (self.on_failure)(size);
        } else if size >= Self::SMALLEST_BLOCK {
            // Whole pages, the allocator's header included: advice on part of a mapping splits
            // it, and a split mapping cannot grow in place.
            let lead = block.addr() % Self::PAGE;
            // SAFETY: the pages are mapped, and this advice changes no contents.
            unsafe {
                libc::madvise(block.wrapping_sub(lead).cast(), size + lead, libc::MADV_HUGEPAGE)
            };
        }
        block
    }
}

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for HugePageAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
