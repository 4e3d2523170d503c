use crate::error::check;
use crate::ffi::{c_string, flag, nanos};
use crate::{Node, Result, Vertex, sys};
use std::sync::Arc;
use std::time::Duration;

/// What a vertex stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retention {
    /// Its last value.
    #[default]
    Last,
    /// Nothing: values are only delivered.
    Nothing,
    /// This many of its last values, from 1 to 2^24, for [`Vertex::history`].
    History(u32),
}

/// Whether [`Vertex::propagate`] on an ancestor includes a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Delivery {
    /// If it was assigned since it was last delivered.
    #[default]
    IfNewer = sys::TRACER_DELIVER_IF_NEWER,
    /// Always.
    Always = sys::TRACER_DELIVER_ALWAYS,
    /// Never.
    Explicit = sys::TRACER_DELIVER_EXPLICIT,
}

/// Settings for opening a vertex. [`wait`](Self::wait) belongs to the handle. The rest is the
/// vertex's policy, and setting any of it replaces the whole.
///
/// ```
/// use tracer::{FOREVER, Node, Retention, VertexOptions};
///
/// let node = Node::open()?;
/// let log = VertexOptions::new().wait(FOREVER).retention(Retention::History(8)).open(&node, "/log")?;
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct VertexOptions {
    wait: Duration,
    retention: Option<Retention>,
    history_bytes: usize,
    share_threshold: usize,
    delivery: Option<Delivery>,
    reliable: Option<bool>,
    peers_create: Option<bool>,
}

impl VertexOptions {
    /// The defaults, which leave the policy of a vertex that exists as it is.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long a publish waits for room in every backlog. By default it never waits, and a
    /// subscriber with no room misses the value and is told so.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// What the vertex stores.
    pub fn retention(self, retention: Retention) -> Self {
        Self { retention: Some(retention), ..self }
    }

    /// The memory that a history's values may hold; no limit.
    pub fn history_bytes(self, history_bytes: usize) -> Self {
        Self { history_bytes, ..self }
    }

    /// A history that is out of bytes refuses the write, where it would drop its oldest value.
    pub fn reliable(self, reliable: bool) -> Self {
        Self { reliable: Some(reliable), ..self }
    }

    /// A peer's write this large keeps the block that it came in; 4096.
    pub fn share_threshold(self, share_threshold: usize) -> Self {
        Self { share_threshold, ..self }
    }

    /// Whether propagating an ancestor includes the vertex.
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery: Some(delivery), ..self }
    }

    /// Peers that may write may create vertices below it.
    pub fn peers_create(self, peers_create: bool) -> Self {
        Self { peers_create: Some(peers_create), ..self }
    }

    /// Opens `path`, creating the vertex unless it is under a mount.
    pub fn open(self, node: &Node, path: &str) -> Result<Vertex> {
        let path = c_string(path)?;
        // A policy of all zeros would be ignored, so one that names only defaults says so here.
        let is_set = self.delivery.is_some() || self.reliable.or(self.peers_create).is_some();
        let (retention, depth) = match self.retention.or(is_set.then_some(Retention::Last)) {
            None => (0, 0),
            Some(Retention::Last) => (sys::TRACER_RETAIN_LAST, 0),
            Some(Retention::Nothing) => (sys::TRACER_RETAIN_NONE, 0),
            Some(Retention::History(depth)) => (sys::TRACER_RETAIN_N, depth),
        };
        let options = sys::tracer_vertex_options_t {
            size: size_of::<sys::tracer_vertex_options_t>(),
            wait_ns: nanos(self.wait),
            retention,
            depth,
            history_bytes: self.history_bytes,
            share_threshold: self.share_threshold,
            delivery: self.delivery.unwrap_or_default() as u32,
            flags: flag(sys::TRACER_VERTEX_RELIABLE, self.reliable == Some(true))
                | flag(sys::TRACER_VERTEX_PEERS_CREATE, self.peers_create == Some(true)),
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the node is open.
        check(unsafe {
            sys::tracer_vertex_open(node.as_ptr(), path.as_ptr(), &options, &mut raw)
        })?;
        Ok(Vertex {
            raw,
            node: Arc::downgrade(node.shared()),
            panics: node.shared().panics.clone(),
        })
    }
}
