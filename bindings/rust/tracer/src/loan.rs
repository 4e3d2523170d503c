use crate::error::check;
use crate::{Error, ErrorKind, Published, Result, Vertex, sys};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::{fmt, io, ptr, slice};

/// The library's memory, to fill and publish in place.
///
/// It starts empty and fills as a `Vec` does, though it never grows past its capacity. Only what
/// has been written can be read or is published. Dropping it gives it back unpublished.
///
/// ```
/// use std::io::Write;
///
/// let node = tracer::Node::open()?;
/// let status = node.vertex("/status")?;
/// let mut loan = status.loan(64)?;
/// write!(loan, "battery {}%", 87)?;
/// loan.publish()?;
/// assert_eq!(&status.read(tracer::FOREVER)?[..], b"battery 87%");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a loan that is dropped publishes nothing"]
pub struct Loan {
    raw: *mut sys::tracer_loan_t,
    data: *mut u8,
    /// This many bytes from `data` are initialised.
    len: usize,
    capacity: usize,
}

// SAFETY: "Every function may be called from any thread", and the bytes are this loan's alone.
unsafe impl Send for Loan {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for Loan {}

impl Vertex {
    /// Borrows room for `capacity` bytes, aligned for any C type. The loan may outlive the vertex.
    #[inline]
    pub fn loan(&self, capacity: usize) -> Result<Loan> {
        let mut raw = ptr::null_mut();
        let mut span = sys::tracer_mut_span_t { data: ptr::null_mut(), len: 0 };
        // SAFETY: the handle is open, and the loan is ours.
        unsafe {
            check(sys::tracer_loan(self.raw, capacity, &mut raw, &mut span))?;
            Ok(Loan::from_raw(raw, span))
        }
    }
}

impl Loan {
    /// # Safety
    /// The loan must be the caller's, and `span` its first bytes.
    #[inline]
    pub(crate) unsafe fn from_raw(
        raw: *mut sys::tracer_loan_t,
        span: sys::tracer_mut_span_t,
    ) -> Self {
        let data = ptr::NonNull::new(span.data.cast()).unwrap_or(ptr::NonNull::dangling()).as_ptr();
        Self { raw, data, len: 0, capacity: span.len }
    }

    /// How many bytes it can hold.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Appends `bytes`, or fails with [`ErrorKind::TooLarge`] and appends nothing.
    #[inline]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) -> Result<()> {
        let len = self.fitting(self.len + bytes.len())?;
        // SAFETY: they fit, and cannot overlap a loan that is borrowed mutably.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.data.add(self.len), bytes.len()) };
        self.len = len;
        Ok(())
    }

    /// Cuts it to `len` bytes, or fills it up to that many with `byte`.
    #[inline]
    pub fn resize(&mut self, len: usize, byte: u8) -> Result<()> {
        let added = self.fitting(len)?.saturating_sub(self.len);
        self.spare_capacity_mut()[..added].fill(MaybeUninit::new(byte));
        self.len = len;
        Ok(())
    }

    /// The room that has not been written, for a driver or a system call to fill. Follow it with
    /// [`set_len`](Self::set_len).
    #[inline]
    pub fn spare_capacity_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the range is inside the loan.
        unsafe {
            slice::from_raw_parts_mut(self.data.add(self.len).cast(), self.capacity - self.len)
        }
    }

    /// Counts the first `len` bytes as written.
    ///
    /// # Safety
    /// `len` must be at most the capacity, and all those bytes must be initialised.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.capacity);
        self.len = len;
    }

    /// Publishes what has been written, without copying it; otherwise as [`Vertex::publish`].
    #[inline]
    pub fn publish(self) -> Result<Published> {
        let len = self.len;
        // SAFETY: that many bytes are initialised.
        unsafe { self.publish_first(len) }
    }

    /// # Safety
    /// The first `len` bytes must be initialised.
    #[inline]
    pub(crate) unsafe fn publish_first(self, len: usize) -> Result<Published> {
        let mut raw = ManuallyDrop::new(self).raw;
        // SAFETY: the call "consumes `*loan`, even on failure", and it is not dropped again.
        Published::of(unsafe { sys::tracer_loan_publish(&mut raw, len) })
    }

    #[inline]
    fn fitting(&self, len: usize) -> Result<usize> {
        #[cold]
        fn too_large(len: usize, capacity: usize) -> Error {
            Error::new(
                ErrorKind::TooLarge,
                format!("{len} bytes do not fit in a loan of {capacity}"),
            )
        }
        if len <= self.capacity { Ok(len) } else { Err(too_large(len, self.capacity)) }
    }
}

impl Deref for Loan {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: these bytes are initialised.
        unsafe { slice::from_raw_parts(self.data, self.len) }
    }
}

impl DerefMut for Loan {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are initialised, and this loan's alone.
        unsafe { slice::from_raw_parts_mut(self.data, self.len) }
    }
}

/// Appends. A write that does not fit fails whole, so a value is never cut short unnoticed.
impl io::Write for Loan {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend_from_slice(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Loan {
    #[inline]
    fn drop(&mut self) {
        // Through a copy, so that a loan's address is never taken and it can live in registers.
        let mut raw = self.raw;
        // SAFETY: the loan has not been published.
        unsafe { sys::tracer_loan_drop(&mut raw) }
    }
}

impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loan({} of {} bytes)", self.len, self.capacity)
    }
}
