use crate::error::check;
use crate::panics::release_box;
use crate::{Error, ErrorKind, Result, Vertex, sys};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// How a read of an [attached register](Vertex::attach_register) gets its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// It copies them.
    Snapshot {
        /// Bytes in each access; with 0, the most that fit, up to a pointer's.
        width: u32,
    },
    /// A value's bytes are the register itself: aligned as it is, and changing.
    Live,
    /// It copies them between two writes. [`Seqlock`] does this with no `unsafe`.
    Seqlock {
        /// As for a snapshot.
        width: u32,
        /// Starts at 0, and is odd during a write.
        sequence: *const u32,
    },
}

/// Hardware registers.
impl Vertex {
    /// Has reads of the vertex give the bytes at `address`, in place of its handlers. Peers cannot
    /// write it. `owner` is dropped, on any thread, when a handler would be.
    ///
    /// # Safety
    /// The bytes, and a seqlock's sequence, must be readable from any thread until `owner` is
    /// dropped. For [`Register::Live`] they must last as long as any value that was read, and must
    /// not change while one is borrowed as a slice: read them through [`Part::as_ptr`] instead.
    ///
    /// [`Part::as_ptr`]: crate::Part::as_ptr
    pub unsafe fn attach_register<O: Send + 'static>(
        &self,
        address: *const [u8],
        register: Register,
        owner: O,
    ) -> Result<()> {
        let (binding, width, sequence) = match register {
            Register::Snapshot { width } => {
                (sys::TRACER_REGISTER_SNAPSHOT, width, std::ptr::null())
            }
            Register::Live => (sys::TRACER_REGISTER_LIVE, 0, std::ptr::null()),
            Register::Seqlock { width, sequence } => {
                (sys::TRACER_REGISTER_SEQLOCK, width, sequence)
            }
        };
        let owner = Box::into_raw(Box::new(owner));
        let options = sys::tracer_register_options_t {
            size: size_of::<sys::tracer_register_options_t>(),
            binding,
            width,
            sequence,
            release: Some(release_box::<O>),
            ctx: owner.cast(),
        };
        // SAFETY: the caller's promise. As for handlers, `release` does not run if this fails.
        unsafe {
            check(sys::tracer_attach_register(self.raw, address.cast(), address.len(), &options))
                .inspect_err(|_| drop(Box::from_raw(owner)))
        }
    }
}

/// Bytes that one writer keeps current without ever waiting or allocating, and that reads of a
/// vertex copy whole.
///
/// ```
/// let node = tracer::Node::open()?;
/// let vertex = node.vertex("/encoder")?;
/// let mut encoder = tracer::Seqlock::attach(&vertex, 4)?;
/// encoder.write(1234u32.to_le_bytes())?;
/// assert_eq!(vertex.read(tracer::FOREVER)?[..], 1234u32.to_le_bytes());
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Debug)]
pub struct Seqlock {
    memory: Arc<Memory>,
    len: usize,
}

/// Only the library touches it. Atomics, since it changes behind a shared reference.
#[derive(Debug)]
struct Memory {
    sequence: AtomicU32,
    words: Vec<AtomicUsize>,
}

impl Seqlock {
    /// Has reads of `vertex` give `len` bytes, which start as zeros.
    pub fn attach(vertex: &Vertex, len: usize) -> Result<Self> {
        let (count, mut words) = (len.div_ceil(size_of::<usize>()), Vec::new());
        words.try_reserve_exact(count).map_err(|_| {
            Error::new(ErrorKind::Backpressure, format!("no memory for a register of {len} bytes"))
        })?;
        words.resize_with(count, AtomicUsize::default);
        let memory = Arc::new(Memory { sequence: AtomicU32::new(0), words });
        let address = std::ptr::slice_from_raw_parts(memory.words.as_ptr().cast(), len);
        let register = Register::Seqlock { width: 0, sequence: memory.sequence.as_ptr() };
        // SAFETY: the owner keeps the memory.
        unsafe { vertex.attach_register(address, register, memory.clone()) }?;
        Ok(Self { memory, len })
    }

    /// Replaces the bytes, or fails with [`ErrorKind::TypeMismatch`] for another number of them.
    #[inline]
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let bytes = bytes.as_ref();
        if bytes.len() != self.len {
            let cause = format!("the register holds {} bytes, not {}", self.len, bytes.len());
            return Err(Error::new(ErrorKind::TypeMismatch, cause));
        }
        let (sequence, address) = (self.memory.sequence.as_ptr(), self.memory.words.as_ptr());
        // SAFETY: they fit, and `&mut self` makes this the "one writer at a time".
        check(unsafe {
            sys::tracer_seqlock_write(
                sequence,
                address.cast_mut().cast(),
                bytes.as_ptr().cast(),
                self.len,
            )
        })
    }
}
