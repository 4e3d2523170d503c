//! A `GlobalAlloc` as the library's allocator.

use crate::panics::release_box;
use crate::sys;
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;

/// Owns its context, until it is forgotten in the library's favour.
pub(crate) struct Allocator(sys::tracer_allocator_t);

// SAFETY: the context is a box of something that is `Send + Sync`.
unsafe impl Send for Allocator {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocator {}

impl Allocator {
    pub(crate) fn new<A: GlobalAlloc + Send + Sync + 'static>(allocator: A) -> Self {
        Self(sys::tracer_allocator_t {
            alloc: Some(alloc::<A>),
            free: Some(free::<A>),
            release: Some(release_box::<A>),
            ctx: Box::into_raw(Box::new(allocator)).cast(),
        })
    }

    pub(crate) fn calls(&self) -> &sys::tracer_allocator_t {
        &self.0
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: no node has the context, or this would have been forgotten.
            unsafe { release(self.0.ctx) }
        }
    }
}

fn layout(size: usize) -> Option<Layout> {
    const ANY_C_TYPE: usize = 16;
    Layout::from_size_align(size.max(1), ANY_C_TYPE).ok()
}

unsafe extern "C" fn alloc<A: GlobalAlloc>(ctx: *mut c_void, size: usize) -> *mut c_void {
    let Some(layout) = layout(size) else { return std::ptr::null_mut() };
    // SAFETY: the context lives until its release hook, and the layout is not empty.
    unsafe { (*ctx.cast::<A>()).alloc(layout).cast() }
}

unsafe extern "C" fn free<A: GlobalAlloc>(ctx: *mut c_void, block: *mut c_void, size: usize) {
    let Some(layout) = layout(size) else { return };
    // SAFETY: the library gives a block back with the size that it asked for.
    unsafe { (*ctx.cast::<A>()).dealloc(block.cast(), layout) }
}
