use crate::error::check;
use crate::ffi::{self, c_string, nanos};
use crate::{ErrorKind, LinkState, Node, Result, sys};
use std::ffi::c_void;
use std::ops::BitOr;
use std::time::Duration;

/// What to ask [`Node::inspect`] for, besides each node's own record. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inspect(u32);

impl Inspect {
    /// Nothing more.
    pub const NODES: Self = Self(sys::TRACER_RECORD_NODE);
    /// The vertices at or below the path, parents first.
    pub const VERTICES: Self = Self(sys::TRACER_RECORD_VERTEX);
    /// The mounts at or below the path.
    pub const LINKS: Self = Self(sys::TRACER_RECORD_LINK);
    /// The node's own subscriptions at, above or below the path.
    pub const SUBSCRIPTIONS: Self = Self(sys::TRACER_RECORD_SUBSCRIPTION);
    /// Its peers' subscriptions to it, likewise.
    pub const FEEDS: Self = Self(sys::TRACER_RECORD_FEED);
    /// Vertices come with the start of their values.
    pub const VALUES: Self = Self(sys::TRACER_INSPECT_VALUES);
    /// All of those.
    pub const ALL: Self = Self(sys::TRACER_INSPECT_ALL);
    /// No vertex below the path's children.
    pub const SHALLOW: Self = Self(sys::TRACER_INSPECT_SHALLOW);
}

impl BitOr for Inspect {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a [`Record`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordKind {
    /// A node. Its other records follow.
    Node,
    /// A vertex.
    Vertex,
    /// A mount.
    Link,
    /// A subscription of the node's own.
    Subscription,
    /// A peer's subscription to the node.
    Feed,
    /// Something that only a newer library knows.
    Unknown,
}

/// One thing in a running system. Fields that its kind lacks are zero or empty, and counts start
/// when the thing was made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// What it is.
    pub kind: RecordKind,
    /// `Timeout` for a node that did not answer, `Backpressure` while a reader is not keeping up,
    /// or why a subscription is not live.
    pub trouble: Option<ErrorKind>,
    /// How the caller reaches its owner: `/`, `/net/local/imu-7`, `/robot`.
    pub node: String,
    /// Its path, as the owner knows it.
    pub path: String,
    /// Feed: the subscriber's link.
    pub peer: String,
    /// Link: what carries it now, such as `tcp` or `shm`.
    pub transport: String,
    /// Link: its URL without options, or where a client came from.
    pub address: String,
    /// Link: who the peer is to an access list. In the first record, who the caller is.
    pub subject: String,
    /// Link: the peer's `none`, `read`, `write` or `admin`. In the first record, the caller's.
    pub rights: String,
    /// Link: why it last went down, or what it was last refused.
    pub fault: String,
    /// Link: what it is doing.
    pub state: Option<LinkState>,
    /// Vertex: writes. Threads that race on it may be undercounted.
    pub published: u64,
    /// Vertex: the subscriptions that cover it.
    pub subscribers: u64,
    /// Feed, link: values sent.
    pub delivered: u64,
    /// Subscription, link: values that came from peers.
    pub received: u64,
    /// Subscription, feed, link: values missed.
    pub lost: u64,
    /// Subscription, feed, link: values queued.
    pub backlog: u64,
    /// The bytes of those.
    pub backlog_bytes: u64,
    /// Feed: payloads. Link: frames.
    pub bytes_sent: u64,
    /// Link: frames.
    pub bytes_received: u64,
    /// Link: how often it was dialled again.
    pub redials: u64,
    /// Link: handshakes, denied requests, and writes that failed here.
    pub refused: u64,
    /// Vertex: its value's TLV type, if it has a value.
    pub value_kind: Option<u8>,
    /// Vertex: its value's length.
    pub value_len: u64,
    /// Vertex, with [`Inspect::VALUES`]: the first 128 bytes at most.
    pub value: Vec<u8>,
}

unsafe extern "C" fn push(records: *mut c_void, raw: *const sys::tracer_record_t) {
    // SAFETY: `records` is the vector in `inspect`, and the record "is valid until it returns".
    let (records, raw, value) =
        unsafe { (&mut *records.cast::<Vec<Record>>(), &*raw, ffi::bytes((*raw).value)) };
    // SAFETY: so are its strings.
    let text = |text| unsafe { ffi::text(text) }.into_owned();
    let kind = match raw.kind {
        sys::TRACER_RECORD_NODE => RecordKind::Node,
        sys::TRACER_RECORD_VERTEX => RecordKind::Vertex,
        sys::TRACER_RECORD_LINK => RecordKind::Link,
        sys::TRACER_RECORD_SUBSCRIPTION => RecordKind::Subscription,
        sys::TRACER_RECORD_FEED => RecordKind::Feed,
        _ => RecordKind::Unknown,
    };
    records.push(Record {
        kind,
        trouble: (raw.status < 0).then(|| ErrorKind::of(raw.status)),
        node: text(raw.node),
        path: text(raw.path),
        peer: text(raw.peer),
        transport: text(raw.transport),
        address: text(raw.address),
        subject: text(raw.subject),
        rights: text(raw.rights),
        fault: text(raw.fault),
        state: (kind == RecordKind::Link).then(|| LinkState::of(raw.state.try_into().unwrap_or(0))),
        published: raw.published,
        subscribers: raw.subscribers,
        delivered: raw.delivered,
        received: raw.received,
        lost: raw.lost,
        backlog: raw.backlog,
        backlog_bytes: raw.backlog_bytes,
        bytes_sent: raw.bytes_sent,
        bytes_received: raw.bytes_received,
        redials: raw.redials,
        refused: raw.refused,
        value_kind: raw.value_type.try_into().ok().filter(|&kind| kind != 0),
        value_len: raw.value_len,
        value: value.to_vec(),
    });
}

/// Inspecting.
impl Node {
    /// Describes what concerns `path`, which need not exist: on this node and each member, or under
    /// a mount on that node. A member that has not answered after `timeout` has only its node
    /// record, and with zero the members are left out.
    pub fn inspect(&self, path: &str, what: Inspect, timeout: Duration) -> Result<Vec<Record>> {
        let path = c_string(path)?;
        let mut records = Vec::<Record>::new();
        let ctx = (&raw mut records).cast();
        // SAFETY: the handle is open, and `push` "runs inside this call".
        check(unsafe {
            sys::tracer_inspect(
                self.as_ptr(),
                path.as_ptr(),
                what.0,
                nanos(timeout),
                Some(push),
                ctx,
            )
        })?;
        Ok(records)
    }
}
