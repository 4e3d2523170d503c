use crate::error::check;
use crate::ffi::{self, nanos};
use crate::node::Shared;
use crate::panics::{Panics, release_box};
use crate::{Error, Node, Result, Value, VertexOptions, sys};
use std::fmt;
use std::io::IoSlice;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// How a publish that succeeded went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    /// Every subscriber has the value, or has it queued.
    ToAll,
    /// A subscriber had no room. It is told how many values it [lost](crate::Sample::lost).
    Lagged,
}

impl Published {
    #[inline]
    pub(crate) fn of(status: sys::tracer_status_t) -> Result<Self> {
        match status {
            _ if status < 0 => Err(Error::last(status)),
            sys::TRACER_LAGGED => Ok(Self::Lagged),
            _ => Ok(Self::ToAll),
        }
    }
}

/// A path, resolved once. Under a mount it is another node's vertex.
///
/// Dropping the handle leaves the vertex and its value where they are.
pub struct Vertex {
    pub(crate) raw: *mut sys::tracer_vertex_t,
    pub(crate) node: Weak<Shared>,
    pub(crate) panics: Arc<Panics>,
}

// SAFETY: "Every function may be called from any thread; only a handle's own close may not overlap
// other calls on it", and only `drop` closes. It stays safe to use after its node has closed.
unsafe impl Send for Vertex {}
// SAFETY: as for `Send`.
unsafe impl Sync for Vertex {}

/// Vertices.
impl Node {
    /// Opens `path`, such as `/sensor/temp`, creating the vertex unless it is under a mount.
    /// [`VertexOptions`] has the settings.
    pub fn vertex(&self, path: &str) -> Result<Vertex> {
        VertexOptions::new().open(self, path)
    }
}

impl Vertex {
    /// The C handle, for calls through [`sys`]. The vertex still owns it.
    pub fn as_ptr(&self) -> *mut sys::tracer_vertex_t {
        self.raw
    }

    /// Copies `bytes` into a value, stores it and hands it to every subscriber. This node's
    /// callbacks run inside the call.
    ///
    /// When it fails nobody got the value, so a retry is safe.
    #[inline]
    pub fn publish(&self, bytes: impl AsRef<[u8]>) -> Result<Published> {
        let bytes = ffi::span(bytes.as_ref());
        // SAFETY: the handle is open, and the bytes are copied.
        Published::of(unsafe { sys::tracer_publish(self.raw, bytes.data, bytes.len) })
    }

    /// Publishes `parts` as one value, copying each once.
    #[inline]
    pub fn publish_vectored(&self, parts: &[IoSlice<'_>]) -> Result<Published> {
        let spans = parts.as_ptr().cast();
        // SAFETY: an `IoSlice` is an `iovec`, which is an address and a length as a span is.
        Published::of(unsafe { sys::tracer_publish_spans(self.raw, spans, parts.len()) })
    }

    /// Publishes a value from any node without copying it.
    #[inline]
    pub fn publish_value(&self, value: &Value) -> Result<Published> {
        // SAFETY: the handle is open, and the value is held.
        Published::of(unsafe { sys::tracer_publish_value(self.raw, value.as_ptr()) })
    }

    /// Publishes a copy of one whole [TLV](crate::tlv). A structured POINT is a branch write, whose
    /// values go to the vertices that it names.
    pub fn publish_tlv(&self, frame: &[u8]) -> Result<Published> {
        let frame = ffi::span(frame);
        // SAFETY: the handle is open, and the bytes are copied.
        Published::of(unsafe { sys::tracer_publish_tlv(self.raw, frame.data, frame.len) })
    }

    /// Publishes the bytes of a `Vec`, an `Arc<[u8]>` or any other owner where they are; unless
    /// they are aligned to 16, a copy. The owner is dropped, on any thread, once nothing uses them.
    pub fn publish_owned<B: AsRef<[u8]> + Send + 'static>(&self, owner: B) -> Result<Published> {
        // Boxed first, since the bytes may be part of the owner itself.
        let owner = Box::into_raw(Box::new(owner));
        // SAFETY: nothing moves or touches the owner until the hook frees it, which "runs exactly
        // once, even on failure".
        Published::of(unsafe {
            let bytes = ffi::span((*owner).as_ref());
            let release = Some(release_box::<B> as _);
            sys::tracer_publish_borrowed(self.raw, bytes.data, bytes.len, release, owner.cast())
        })
    }

    /// Waits until at least `count` subscriptions cover the vertex.
    pub fn wait_subscribers(&self, count: usize, timeout: Duration) -> Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_wait_subscribers(self.raw, count, nanos(timeout)) })
    }

    /// The last value, or [`NotFound`](crate::ErrorKind::NotFound). Under a mount it asks that
    /// node. In a domain it asks the members if there is none here, unless `timeout` is zero.
    #[inline]
    pub fn read(&self, timeout: Duration) -> Result<Value> {
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe { Value::given_by(|out| sys::tracer_read(self.raw, nanos(timeout), out)) }
    }

    /// Waits for the next value written to this very vertex.
    #[doc(alias = "await")]
    pub fn next_value(&self, timeout: Duration) -> Result<Value> {
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe { Value::given_by(|out| sys::tracer_await(self.raw, nanos(timeout), out)) }
    }
}

impl Drop for Vertex {
    fn drop(&mut self) {
        // SAFETY: nothing else can use the handle.
        unsafe { sys::tracer_vertex_close(self.raw) }
    }
}

impl fmt::Debug for Vertex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Vertex").field(&self.raw).finish()
    }
}
