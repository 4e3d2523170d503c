use crate::error::check;
use crate::ffi::{self, c_string, nanos};
use crate::panics::{Panics, drop_quietly};
use crate::{Result, Value, Vertex, sys};
use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

struct Request<F> {
    then: F,
    panics: Arc<Panics>,
}

unsafe extern "C" fn on_reply<F: FnOnce(Result<&Value>)>(
    ctx: *mut c_void,
    status: sys::tracer_status_t,
    value: *const sys::tracer_value_t,
) {
    // SAFETY: this "runs exactly once", and the library holds the value, if any, meanwhile.
    let (request, value) =
        unsafe { (Box::from_raw(ctx.cast::<Request<F>>()), Value::borrowed(&value)) };
    let Request { then, panics } = *request;
    panics.contain(|| then(check(status).map(|()| value)));
    drop_quietly(panics);
}

/// Operations on another node. The vertex must be under a mount.
///
/// The closure of a `_then` call runs exactly once if the call succeeded: on the I/O thread, or with
/// [`Closed`](crate::ErrorKind::Closed) as the node closes. The vertex may be dropped meanwhile.
impl Vertex {
    /// Writes one value and waits for the peer to accept or refuse it. Unlike a publish it does not
    /// queue, so it fails on a link that is down.
    pub fn write(&self, bytes: impl AsRef<[u8]>, timeout: Duration) -> Result<()> {
        let bytes = ffi::span(bytes.as_ref());
        // SAFETY: the handle is open, and the bytes are copied.
        check(unsafe { sys::tracer_write(self.raw, bytes.data, bytes.len, nanos(timeout)) })
    }

    /// A [`write`](Self::write) that does not wait.
    pub fn write_then(
        &self,
        bytes: impl AsRef<[u8]>,
        timeout: Duration,
        then: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        let bytes = ffi::span(bytes.as_ref());
        self.request(
            |reply| then(reply.map(|_| ())),
            // SAFETY: the handle is open, and the bytes are copied.
            |call, ctx| unsafe {
                sys::tracer_write_async(self.raw, bytes.data, bytes.len, nanos(timeout), call, ctx)
            },
        )
    }

    /// A [`read`](Self::read) that does not wait.
    pub fn read_then(
        &self,
        timeout: Duration,
        then: impl FnOnce(Result<Value>) + Send + 'static,
    ) -> Result<()> {
        self.request(
            |reply| then(reply.cloned()),
            // SAFETY: the handle is open.
            |call, ctx| unsafe { sys::tracer_read_async(self.raw, nanos(timeout), call, ctx) },
        )
    }

    /// A [`next_value`](Self::next_value) that does not wait.
    pub fn next_value_then(
        &self,
        timeout: Duration,
        then: impl FnOnce(Result<Value>) + Send + 'static,
    ) -> Result<()> {
        self.request(
            |reply| then(reply.cloned()),
            // SAFETY: the handle is open.
            |call, ctx| unsafe { sys::tracer_await_async(self.raw, nanos(timeout), call, ctx) },
        )
    }

    /// Has the node that owns this vertex send its values to `target`, a path on that node which
    /// leads through one of its own links. It needs `admin` there.
    pub fn wire(&self, target: &str, timeout: Duration) -> Result<()> {
        let target = c_string(target)?;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_wire(self.raw, target.as_ptr(), nanos(timeout)) })
    }

    fn request<F: FnOnce(Result<&Value>) + Send + 'static>(
        &self,
        then: F,
        start: impl FnOnce(sys::tracer_reply_fn, *mut c_void) -> sys::tracer_status_t,
    ) -> Result<()> {
        let request = Box::into_raw(Box::new(Request { then, panics: self.panics.clone() }));
        check(start(Some(on_reply::<F>), request.cast()))
            // SAFETY: a request that did not start is never answered.
            .inspect_err(|_| drop(unsafe { Box::from_raw(request) }))
    }
}
