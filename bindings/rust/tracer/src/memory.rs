use crate::error::check;
use crate::{Node, Result, sys};

/// One of the pools of a node that was opened with
/// [`value_memory`](crate::NodeOptions::value_memory).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Pool {
    /// Vertices, subscriptions, queues and links.
    Structure = sys::TRACER_POOL_STRUCTURE,
    /// Values.
    Values = sys::TRACER_POOL_VALUES,
}

/// What a [`Pool`] holds. Bytes are as asked for, without padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Blocks in use.
    pub blocks: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The most bytes that have been in use.
    pub peak_bytes: u64,
    /// Requests granted since the node opened.
    pub granted: u64,
    /// Requests refused.
    pub refused: u64,
}

/// Memory.
impl Node {
    /// What `pool` holds now.
    pub fn memory(&self, pool: Pool) -> Result<Memory> {
        let mut raw = sys::tracer_memory_t::default();
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_node_memory(self.as_ptr(), pool as u32, &mut raw) })?;
        let sys::tracer_memory_t { blocks, bytes, peak_bytes, granted, refused } = raw;
        Ok(Memory { blocks, bytes, peak_bytes, granted, refused })
    }
}
