//! The system allocator, asking Linux for huge pages under large buffers, as NumPy does.
//!
//! Faulting in fresh memory 4 kB at a time otherwise takes a quarter of a large sort.

use std::alloc::{GlobalAlloc, Layout, System};

const LARGE: usize = 4 << 20;
/// A multiple of every base page size.
const PAGE: usize = 64 << 10;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

fn advised(start: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !start.is_null() {
        let skipped = start.align_offset(PAGE);
        // SAFETY: the range lies within the allocation, and the advice changes none of its contents.
        // If it is refused, small pages serve.
        unsafe {
            libc::madvise(
                start.add(skipped).cast(),
                size - skipped,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    start
}

// SAFETY: every call goes to the system allocator, and its result is returned unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contracts are the same.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contracts are the same.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    // Advice splits a mapping, which the kernel then cannot move, so growing buffers get none.
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the contracts are the same.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(start, layout) }
    }
}
