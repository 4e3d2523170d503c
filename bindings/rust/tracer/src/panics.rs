//! Keeps panics from unwinding into C.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// What a closure panicked with, as [`std::panic::resume_unwind`] takes it.
pub type Panic = Box<dyn Any + Send>;

/// Holds the first panic until it is taken. It is not per thread, since a closure may run on one of
/// the library's.
#[derive(Default)]
pub(crate) struct Panics(Mutex<Option<Panic>>);

impl Panics {
    /// Nothing if `call` panicked.
    #[inline]
    pub(crate) fn contain<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(call)).map_err(|panic| self.park(panic)).ok()
    }

    #[cold]
    fn park(&self, panic: Panic) {
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.is_none() {
            *first = Some(panic);
            return;
        }
        drop(first);
        drop_quietly(panic);
    }

    pub(crate) fn take(&self) -> Option<Panic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// Drops something whose destructor may panic, with nobody to tell but the panic hook.
pub(crate) fn drop_quietly<T>(item: T) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(item))) {
        // Its destructor could panic in turn.
        catch_unwind(AssertUnwindSafe(|| drop(panic))).unwrap_or_else(std::mem::forget);
    }
}

/// A `release` hook.
///
/// # Safety
/// `ctx` must come from `Box::<T>::into_raw`, and be in use no longer.
pub(crate) unsafe extern "C" fn release_box<T: Send>(ctx: *mut c_void) {
    // SAFETY: the caller's promise.
    drop_quietly(unsafe { Box::from_raw(ctx.cast::<T>()) });
}
