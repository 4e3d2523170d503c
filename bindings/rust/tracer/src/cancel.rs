use crate::sys;
use std::cell::UnsafeCell;
use std::sync::Arc;

/// Lets one thread end the waits of others, without shutting their node down. Clones are the same
/// one.
///
/// ```
/// use tracer::{Cancel, ErrorKind, Node};
///
/// let (node, cancel) = (Node::open()?, Cancel::new());
/// let (samples, obeyed) = (node.subscribe("/quiet")?, cancel.clone());
/// let waiter = std::thread::spawn(move || obeyed.scope(|| samples.recv()));
/// cancel.cancel();
/// assert_eq!(waiter.join().unwrap().unwrap_err().kind(), ErrorKind::Timeout);
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<State>);

#[derive(Debug, Default)]
struct State(UnsafeCell<sys::tracer_cancel_t>);

// SAFETY: "Threads may share one", and only the library touches it.
unsafe impl Sync for State {}

impl Cancel {
    /// One that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `call`, with this thread's waits under this one in place of any other.
    // Not a guard, which could be forgotten and leave the thread with a dangling pointer.
    pub fn scope<T>(&self, call: impl FnOnce() -> T) -> T {
        struct Restore(*mut sys::tracer_cancel_t);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it is null, or that of a scope around this one.
                unsafe { sys::tracer_cancel_use(self.0) };
            }
        }
        // SAFETY: it stays in place while `self` is borrowed, which is longer than it is in use.
        let _restore = Restore(unsafe { sys::tracer_cancel_use(self.0.0.get()) });
        call()
    }

    /// Ends every wait in its scopes, now and from now on, as if its time had run out. Polling and
    /// closing a node are not cut short.
    pub fn cancel(&self) {
        // SAFETY: it stays in place while `self` is borrowed.
        unsafe { sys::tracer_cancel(self.0.0.get()) }
    }
}
