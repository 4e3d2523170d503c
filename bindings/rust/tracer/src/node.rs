use crate::error::{check, found};
use crate::ffi::{self, c_string, nanos};
use crate::node_options::Log;
use crate::panics::Panics;
use crate::registry::{self, Registered};
use crate::{ErrorKind, LogLevel, NodeOptions, Panic, Result, sys};
use std::ffi::{c_char, c_void};
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fmt, mem, ptr};

/// A tree of vertices, and its links to other nodes.
///
/// Dropping it [closes](Self::close) it. Its vertices and subscriptions do not keep it open: they
/// fail with [`ErrorKind::Closed`] from then on. Values and samples stay valid.
pub struct Node {
    /// Taken only by closing.
    shared: Option<Arc<Shared>>,
    /// False for the node that a handler borrows.
    is_owner: bool,
}

/// Has one strong reference besides the owner's for each handler that is borrowing the node, so
/// that closing never overlaps a call.
pub(crate) struct Shared {
    raw: *mut sys::tracer_node_t,
    pub(crate) panics: Arc<Panics>,
    log: Option<Registered>,
    /// By mount.
    pub(crate) http_handlers: Mutex<Vec<(String, Registered)>>,
}

// SAFETY: "Every function may be called from any thread; only a handle's own close may not overlap
// other calls on it", and closing takes `&mut self`.
unsafe impl Send for Shared {}
// SAFETY: as for `Send`.
unsafe impl Sync for Shared {}

impl Shared {
    fn close(&mut self) -> Result<()> {
        let raw = mem::replace(&mut self.raw, ptr::null_mut());
        // SAFETY: nothing else can use the handle, and closing null does nothing.
        self.report(check(unsafe { sys::tracer_node_close(raw) }))
    }

    /// All of closing but freeing the handle, which is left to the last borrower.
    fn close_while_borrowed(&self) -> Result<()> {
        const FLUSH_TIME: Duration = Duration::from_secs(2);
        // SAFETY: the handle is open.
        let flushed = check(unsafe { sys::tracer_flush(self.raw, nanos(FLUSH_TIME)) });
        // SAFETY: the handle is open.
        unsafe { sys::tracer_node_shutdown(self.raw) };
        match flushed {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Closed) => {
                Ok(())
            }
            flushed => self.report(flushed),
        }
    }

    /// A destructor has nowhere else to say that values were not delivered.
    fn report(&self, closed: Result<()>) -> Result<()> {
        if let (Err(error), Some(log)) = (&closed, &self.log) {
            registry::with(log.ctx(), |log: &Log| log.say(LogLevel::Warning, &error.to_string()));
        }
        closed
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl Node {
    /// Opens a node with no links, and so no thread. [`NodeOptions`] has the settings.
    pub fn open() -> Result<Self> {
        NodeOptions::new().open()
    }

    /// # Safety
    /// `raw` must be an open node that nothing else will close.
    pub(crate) unsafe fn from_raw(
        raw: *mut sys::tracer_node_t,
        panics: Arc<Panics>,
        log: Option<Registered>,
    ) -> Self {
        let shared = Shared { raw, panics, log, http_handlers: Mutex::default() };
        Self { shared: Some(Arc::new(shared)), is_owner: true }
    }

    /// Lends a handler its node, which it could not capture without keeping it open for ever.
    pub(crate) fn lend<T>(node: &Weak<Shared>, call: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let shared = node.upgrade().ok_or(ErrorKind::Closed)?;
        call(&Self { shared: Some(shared), is_owner: false })
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        self.shared.as_ref().expect("closing consumes the node")
    }

    /// The C handle, for calls through [`sys`]. The node still owns it.
    pub fn as_ptr(&self) -> *mut sys::tracer_node_t {
        self.shared().raw
    }

    /// Delivers what is still queued, for up to 2 s, and closes the links. From inside a callback
    /// it completes after the callback returns.
    ///
    /// It fails as [`flush`](Self::flush) does. Dropping the node does the same work, but can
    /// report a failure only to the [log](NodeOptions::log).
    pub fn close(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        match self.shared.take().filter(|_| self.is_owner).map(Arc::try_unwrap) {
            Some(Ok(mut shared)) => shared.close(),
            Some(Err(shared)) => shared.close_while_borrowed(),
            None => Ok(()),
        }
    }

    /// Ends the subscriptions and wakes every waiting thread with [`ErrorKind::Closed`]. Later
    /// calls fail, except that a [`Subscriber`](crate::Subscriber) first hands over what it holds.
    pub fn shutdown(&self) {
        // SAFETY: the handle is open.
        unsafe { sys::tracer_node_shutdown(self.as_ptr()) }
    }

    /// Waits until every peer has received all that was accepted for it.
    ///
    /// It fails naming a peer that is behind, a remote write that was refused, or a link that broke
    /// with values on their way.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_flush(self.as_ptr(), nanos(timeout)) })
    }

    /// For a [driven](NodeOptions::driven) node: a descriptor that is readable whenever
    /// [`poll`](Self::poll) has work, timers included.
    pub fn fd(&self) -> Result<BorrowedFd<'_>> {
        // SAFETY: the handle is open.
        let fd = unsafe { sys::tracer_node_fd(self.as_ptr()) };
        // SAFETY: the node owns the descriptor until it is closed.
        check(fd).map(|()| unsafe { BorrowedFd::borrow_raw(fd) })
    }

    /// For a [driven](NodeOptions::driven) node: waits up to `timeout` for work and does it,
    /// callbacks included. False if there was none.
    pub fn poll(&self, timeout: Duration) -> Result<bool> {
        // SAFETY: the handle is open.
        found(unsafe { sys::tracer_node_poll(self.as_ptr(), nanos(timeout)) }, sys::TRACER_TIMEOUT)
    }

    /// The names of the children of `path`: shorter names first, then in byte order. Under a mount
    /// it asks that node.
    pub fn list(&self, path: &str) -> Result<Vec<String>> {
        unsafe extern "C" fn push(names: *mut c_void, name: *const c_char) {
            // SAFETY: `names` is the vector below, and `name` lasts for this call.
            unsafe { (*names.cast::<Vec<String>>()).push(ffi::text(name).into_owned()) }
        }
        let path = c_string(path)?;
        let mut names = Vec::<String>::new();
        let ctx = (&raw mut names).cast();
        // SAFETY: the handle is open, and `push` runs only inside this call.
        check(unsafe { sys::tracer_list(self.as_ptr(), path.as_ptr(), Some(push), ctx) })?;
        Ok(names)
    }

    /// Removes the vertex at `path` and all below it. Their handles fail with
    /// [`ErrorKind::NotFound`] until the path is opened again.
    pub fn retire(&self, path: &str) -> Result<()> {
        let path = c_string(path)?;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_retire(self.as_ptr(), path.as_ptr()) })
    }

    /// Sets the Ed25519 public key that peers read as `:identity`. It is only a claim.
    pub fn set_identity(&self, key: &[u8; 32]) -> Result<()> {
        // SAFETY: the handle is open, and the key is copied.
        check(unsafe { sys::tracer_set_identity(self.as_ptr(), key.as_ptr().cast(), key.len()) })
    }

    /// The first panic, since this was last called, in any of the node's closures but a
    /// [subscription's](crate::Subscription::take_panic).
    pub fn take_panic(&self) -> Option<Panic> {
        self.shared().panics.take()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.as_ptr()).finish()
    }
}
