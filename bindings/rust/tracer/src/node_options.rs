use crate::allocator::Allocator;
use crate::error::check;
use crate::ffi::{self, c_string, flag, nanos};
use crate::panics::Panics;
use crate::registry::{self, Registered};
use crate::{Node, Result, sys};
use std::alloc::GlobalAlloc;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

/// How much a log message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LogLevel {
    /// A link came or went.
    Info,
    /// Something failed or was refused.
    Warning,
}

/// Whether the thread that receives spins between frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spin {
    /// Briefly, when recent traffic says that the next frame is near.
    #[default]
    Adaptive,
    /// It always sleeps.
    Never,
    /// It never sleeps: the lowest latency, for a whole core.
    Always,
}

type LogFn = Box<dyn Fn(LogLevel, &str) + Send + Sync>;

pub(crate) struct Log {
    call: LogFn,
    panics: Arc<Panics>,
}

impl Log {
    pub(crate) fn say(&self, level: LogLevel, message: &str) {
        self.panics.contain(|| (self.call)(level, message));
    }
}

unsafe extern "C" fn on_log(ctx: *mut c_void, level: c_int, message: *const c_char) {
    let level = if level == sys::TRACER_LOG_INFO { LogLevel::Info } else { LogLevel::Warning };
    // SAFETY: the message lasts for this call.
    let message = unsafe { ffi::text(message) };
    registry::with(ctx, |log: &Log| log.say(level, &message));
}

/// A node's settings. A limit of zero is the default.
///
/// ```
/// let node = tracer::NodeOptions::new()
///     .name("camera")
///     .log(|level, message| eprintln!("{level:?}: {message}"))
///     .open()?;
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct NodeOptions {
    name: Option<String>,
    driven: bool,
    gateway: bool,
    spin: Spin,
    log: Option<LogFn>,
    allocator: Option<Allocator>,
    max_frame: usize,
    max_value: usize,
    backlog: usize,
    node_backlog: usize,
    max_peers: u32,
    max_per_peer: u32,
    max_vertices: usize,
    value_memory: usize,
    handshake_timeout: Duration,
    request_timeout: Duration,
}

impl NodeOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name in a domain; by default the program's name and its pid.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// No I/O thread: the application calls [`Node::poll`].
    pub fn driven(self, driven: bool) -> Self {
        Self { driven, ..self }
    }

    /// Network peers reach the domain through this node.
    pub fn gateway(self, gateway: bool) -> Self {
        Self { gateway, ..self }
    }

    /// Whether the thread that receives spins between frames.
    pub fn spin(self, spin: Spin) -> Self {
        Self { spin, ..self }
    }

    /// Hears of links coming and going, and why, on whichever thread is serving them.
    pub fn log(self, log: impl Fn(LogLevel, &str) + Send + Sync + 'static) -> Self {
        Self { log: Some(Box::new(log)), ..self }
    }

    /// Where the node gets all its memory. It is dropped when the last block is back, which a value
    /// can make later than the node's close.
    ///
    /// # Safety
    /// The allocator runs with the library's locks held. Neither it nor its destructor may call
    /// Tracer, which includes dropping a handle or a value.
    pub unsafe fn allocator(self, allocator: impl GlobalAlloc + Send + Sync + 'static) -> Self {
        Self { allocator: Some(Allocator::new(allocator)), ..self }
    }

    /// Bytes in a frame on a network link; 16 MiB.
    pub fn max_frame(self, max_frame: usize) -> Self {
        Self { max_frame, ..self }
    }

    /// Bytes in one value; 1 GiB, which is also the most.
    pub fn max_value(self, max_value: usize) -> Self {
        Self { max_value, ..self }
    }

    /// Bytes queued per subscription; 64 MiB.
    pub fn backlog(self, backlog: usize) -> Self {
        Self { backlog, ..self }
    }

    /// Bytes queued in all; 512 MiB.
    pub fn node_backlog(self, node_backlog: usize) -> Self {
        Self { node_backlog, ..self }
    }

    /// Peers per listener; 4096.
    pub fn max_peers(self, max_peers: u32) -> Self {
        Self { max_peers, ..self }
    }

    /// A network peer's subscriptions, requests and vertices; 65536 each.
    pub fn max_per_peer(self, max_per_peer: u32) -> Self {
        Self { max_per_peer, ..self }
    }

    /// Network peers create no vertex past this many in the node; 2^20.
    pub fn max_vertices(self, max_vertices: usize) -> Self {
        Self { max_vertices, ..self }
    }

    /// Bytes that the node's values may hold, or `usize::MAX`. If it is set they have a
    /// [pool](Node::memory) of their own, and each block costs a lock.
    pub fn value_memory(self, value_memory: usize) -> Self {
        Self { value_memory, ..self }
    }

    /// How long a link's handshake may take; 5 s.
    pub fn handshake_timeout(self, handshake_timeout: Duration) -> Self {
        Self { handshake_timeout, ..self }
    }

    /// How long a request that was given [`FOREVER`](crate::FOREVER) may take; 5 s.
    pub fn request_timeout(self, request_timeout: Duration) -> Self {
        Self { request_timeout, ..self }
    }

    /// Opens the node.
    pub fn open(self) -> Result<Node> {
        let name = self.name.as_deref().map(c_string).transpose()?;
        let panics = Arc::<Panics>::default();
        let log = self.log.map(|call| Registered::new(Log { call, panics: panics.clone() }));
        let options = sys::tracer_node_options_t {
            size: size_of::<sys::tracer_node_options_t>(),
            name: name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
            flags: flag(sys::TRACER_NODE_DRIVEN, self.driven)
                | flag(sys::TRACER_NODE_GATEWAY, self.gateway)
                | flag(sys::TRACER_NODE_NEVER_SPIN, self.spin == Spin::Never)
                | flag(sys::TRACER_NODE_ALWAYS_SPIN, self.spin == Spin::Always),
            allocator: self.allocator.as_ref().map_or(ptr::null(), |allocator| allocator.calls()),
            log: log.as_ref().and(Some(on_log)),
            log_ctx: log.as_ref().map_or(ptr::null_mut(), Registered::ctx),
            max_frame: self.max_frame,
            max_value: self.max_value,
            backlog: self.backlog,
            node_backlog: self.node_backlog,
            max_peers: self.max_peers,
            max_per_peer: self.max_per_peer,
            handshake_timeout_ns: nanos(self.handshake_timeout),
            request_timeout_ns: nanos(self.request_timeout),
            max_vertices: self.max_vertices,
            value_memory: self.value_memory,
        };
        let mut raw = ptr::null_mut();
        // SAFETY: what the options point to outlives the call, which copies it.
        check(unsafe { sys::tracer_node_open(&options, &mut raw) })?;
        // The library releases the allocator of a node that opened.
        std::mem::forget(self.allocator);
        // SAFETY: the node has just been opened.
        Ok(unsafe { Node::from_raw(raw, panics, log) })
    }
}
