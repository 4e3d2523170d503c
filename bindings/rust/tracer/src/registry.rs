//! Contexts for the callbacks that have no release hook: a node's log and its HTTP handlers.
//!
//! A close from inside a callback completes later, unannounced, so no moment is known to be safe
//! for freeing them. The library is given a number instead of an address, and a late call finds
//! nothing under it.

use crate::panics::drop_quietly;
use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Contexts = BTreeMap<usize, Arc<dyn Any + Send + Sync>>;

fn contexts() -> MutexGuard<'static, Contexts> {
    static CONTEXTS: Mutex<Contexts> = Mutex::new(BTreeMap::new());
    CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a context findable until it is dropped.
pub(crate) struct Registered(usize);

impl Registered {
    pub(crate) fn new(context: impl Any + Send + Sync) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        contexts().insert(number, Arc::new(context));
        Self(number)
    }

    pub(crate) fn ctx(&self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.0)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        let context = contexts().remove(&self.0);
        // With the lock released, since a closure may own a node.
        drop(context);
    }
}

/// Runs `call` on the context, if it is still registered.
pub(crate) fn with<T: Any>(ctx: *mut c_void, call: impl FnOnce(&T)) {
    let Some(context) = contexts().get(&ctx.addr()).cloned() else { return };
    if let Some(context) = context.downcast_ref() {
        call(context);
    }
    drop_quietly(context);
}
