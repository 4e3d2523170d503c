use crate::error::check;
use crate::ffi::{self, c_string, nanos};
use crate::{Node, Result, sys};
use std::time::Duration;

/// What a link is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkState {
    /// It has not been up yet.
    Dialling,
    /// It was up, and is being dialled again.
    Reconnecting,
    /// It carries frames.
    Up,
    /// It is a listener.
    Listening,
    /// It has been unmounted, or its client has left.
    Gone,
}

impl LinkState {
    pub(crate) fn of(state: i32) -> Self {
        match state {
            sys::TRACER_LINK_DIALLING => Self::Dialling,
            sys::TRACER_LINK_RECONNECTING => Self::Reconnecting,
            sys::TRACER_LINK_UP => Self::Up,
            sys::TRACER_LINK_LISTENING => Self::Listening,
            _ => Self::Gone,
        }
    }
}

/// Links.
impl Node {
    /// Joins this user's domain on this machine: `$TRACER_DOMAIN`, or `default`. On return the
    /// members' subscriptions are in force here.
    pub fn join(&self) -> Result<()> {
        // SAFETY: the handle is open, and the name may be null.
        check(unsafe { sys::tracer_join(self.as_ptr(), std::ptr::null()) })
    }

    /// As [`join`](Self::join), for the domain `name`.
    pub fn join_domain(&self, name: &str) -> Result<()> {
        let name = c_string(name)?;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_join(self.as_ptr(), name.as_ptr()) })
    }

    /// Serves the node at `url`, such as `tcp://:7470`. Clients appear at `mount/p0`, `mount/p1`
    /// and so on. With no host it listens on loopback, and port 0 picks a free port.
    pub fn listen(&self, mount: &str, url: &str) -> Result<()> {
        let (mount, url) = (c_string(mount)?, c_string(url)?);
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_listen(self.as_ptr(), mount.as_ptr(), url.as_ptr()) })
    }

    /// Mounts the node at `url`, so that `mount/a` is its `/a`. It dials, and redials, in the
    /// background. Mount a link before opening or subscribing to anything below it.
    pub fn connect(&self, mount: &str, url: &str) -> Result<()> {
        let (mount, url) = (c_string(mount)?, c_string(url)?);
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_connect(self.as_ptr(), mount.as_ptr(), url.as_ptr()) })
    }

    /// Waits until the link at `mount` is up, or fails naming the address and the last cause.
    pub fn wait_link(&self, mount: &str, timeout: Duration) -> Result<()> {
        let mount = c_string(mount)?;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_wait_link(self.as_ptr(), mount.as_ptr(), nanos(timeout)) })
    }

    /// The URL of the link at `mount`, with the port that a listener was given.
    pub fn link_url(&self, mount: &str) -> Result<String> {
        let mount = c_string(mount)?;
        let mut url = [0; sys::TRACER_URL_MAX as usize];
        // SAFETY: the handle is open, and on success the buffer holds a C string.
        unsafe {
            check(sys::tracer_link_url(
                self.as_ptr(),
                mount.as_ptr(),
                url.as_mut_ptr(),
                url.len(),
            ))?;
            Ok(ffi::text(url.as_ptr()).into_owned())
        }
    }

    /// What the link at `mount` is doing.
    pub fn link_state(&self, mount: &str) -> Result<LinkState> {
        let mount = c_string(mount)?;
        // SAFETY: the handle is open.
        let state = unsafe { sys::tracer_link_state(self.as_ptr(), mount.as_ptr()) };
        check(state).map(|()| LinkState::of(state))
    }

    /// Closes the link or listener at `mount`. What is still queued for it is dropped, and reported
    /// by the next [`flush`](Self::flush).
    pub fn unmount(&self, mount: &str) -> Result<()> {
        let path = c_string(mount)?;
        // Taken first, since another thread may reuse the mount as soon as it is free.
        let handlers = self.take_http_handlers(mount);
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_unmount(self.as_ptr(), path.as_ptr()) })
            .inspect_err(|_| self.keep_http_handlers(handlers))
    }
}
