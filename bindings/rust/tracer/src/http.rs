use crate::error::check;
use crate::ffi::{self, c_string};
use crate::panics::Panics;
use crate::registry::{self, Registered};
use crate::{Node, Result, sys};
use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::{Arc, PoisonError};

/// A plain HTTP request to a WebSocket listener. Unanswered, it gets 404.
#[derive(Debug)]
pub struct HttpRequest<'a> {
    method: Cow<'a, str>,
    path: Cow<'a, str>,
    query: Cow<'a, str>,
    response: *mut sys::tracer_http_response_t,
}

impl HttpRequest<'_> {
    /// `GET` or `HEAD`.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The path, decoded and without its query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The query, or nothing.
    pub fn query(&self) -> &str {
        &self.query
    }

    /// Answers, copying `body`.
    pub fn respond(self, code: u16, content_type: &str, body: impl AsRef<[u8]>) -> Result<()> {
        let content_type = c_string(content_type)?;
        let body = ffi::span(body.as_ref());
        let (response, code) = (self.response, code.into());
        // SAFETY: the lifetime keeps the request inside its handler, and it is not `Send`.
        check(unsafe {
            sys::tracer_http_respond(response, code, content_type.as_ptr(), body.data, body.len)
        })
    }
}

struct Handler {
    call: Box<dyn Fn(HttpRequest<'_>) + Send + Sync>,
    panics: Arc<Panics>,
}

unsafe extern "C" fn on_request(
    ctx: *mut c_void,
    request: *const sys::tracer_http_request_t,
    response: *mut sys::tracer_http_response_t,
) {
    // SAFETY: the request and its strings last for this call.
    let [method, path, query] =
        unsafe { [(*request).method, (*request).path, (*request).query].map(|s| ffi::text(s)) };
    registry::with(ctx, |handler: &Handler| {
        let request = HttpRequest { method, path, query, response };
        if handler.panics.contain(|| (handler.call)(request)).is_none() {
            // SAFETY: this is inside the handler. It is refused if there is an answer already.
            unsafe {
                sys::tracer_http_respond(response, 500, c"text/plain".as_ptr(), std::ptr::null(), 0)
            };
        }
    });
}

/// HTTP.
impl Node {
    /// Has the `ws://` or `wss://` listener at `mount` answer plain HTTP through `handler`, which
    /// runs on the I/O thread. It is set once. If it panics, the answer is 500.
    pub fn serve_http(
        &self,
        mount: &str,
        handler: impl Fn(HttpRequest<'_>) + Send + Sync + 'static,
    ) -> Result<()> {
        let path = c_string(mount)?;
        let panics = self.shared().panics.clone();
        let handler = Registered::new(Handler { call: Box::new(handler), panics });
        // SAFETY: the handle is open, and the context is only ever looked up.
        check(unsafe {
            sys::tracer_serve_http(self.as_ptr(), path.as_ptr(), Some(on_request), handler.ctx())
        })?;
        self.keep_http_handlers(vec![(mount.to_owned(), handler)]);
        Ok(())
    }

    pub(crate) fn keep_http_handlers(&self, handlers: Vec<(String, Registered)>) {
        self.shared().http_handlers.lock().unwrap_or_else(PoisonError::into_inner).extend(handlers);
    }

    pub(crate) fn take_http_handlers(&self, mount: &str) -> Vec<(String, Registered)> {
        let mut kept = self.shared().http_handlers.lock().unwrap_or_else(PoisonError::into_inner);
        let (taken, others) = kept.drain(..).partition(|(path, _)| path == mount);
        *kept = others;
        taken
    }
}
