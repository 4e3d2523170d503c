use crate::{Value, ffi, sys};
use std::ops::Deref;
use std::{fmt, vec};

/// A value as a subscription received it. It derefs to the bytes, which nothing has copied.
///
/// A callback borrows one. One from a [`Subscriber`](crate::Subscriber) is owned, and outlives its
/// node.
// It must never be `Clone`: a callback's sample points into the publisher's stack.
#[repr(transparent)]
pub struct Sample(sys::tracer_sample_t);

// SAFETY: "Every function may be called from any thread", and nothing changes a sample.
unsafe impl Send for Sample {}
// SAFETY: as for `Send`.
unsafe impl Sync for Sample {}

impl Sample {
    /// The path of the vertex that was written, mount included.
    pub fn path(&self) -> &str {
        // SAFETY: it is "valid as long as the sample".
        unsafe { ffi::name(sys::tracer_sample_path(&self.0)) }
    }

    /// How many values the subscription missed just before this one.
    #[inline]
    pub fn lost(&self) -> u64 {
        self.0.lost
    }

    /// Whether a link was down before this one, so that more than [`lost`](Self::lost) may be
    /// missing.
    #[inline]
    pub fn resumed(&self) -> bool {
        self.0.flags & sys::TRACER_SAMPLE_RESUMED != 0
    }

    /// The value. Clone it to keep the bytes.
    #[inline]
    pub fn value(&self) -> &Value {
        // SAFETY: the sample holds the value.
        unsafe { Value::borrowed(&self.0.value) }
    }

    /// # Safety
    /// `raw` must be from `tracer_take`, and the caller's to release.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: &sys::tracer_sample_t) -> Self {
        // A plain copy uses wide loads, which stall on the narrow stores that have just filled it.
        #[inline]
        fn load<T: Copy>(field: &T) -> T {
            // SAFETY: it is a reference.
            unsafe { std::ptr::read_volatile(field) }
        }
        Self(sys::tracer_sample_t {
            data: load(&raw.data),
            len: load(&raw.len),
            lost: load(&raw.lost),
            flags: load(&raw.flags),
            value: load(&raw.value),
            origin: load(&raw.origin),
        })
    }
}

impl Deref for Sample {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        if self.0.data.is_null() {
            return self.value();
        }
        // SAFETY: the sample holds the value that the bytes are in.
        unsafe { std::slice::from_raw_parts(self.0.data.cast(), self.0.len) }
    }
}

impl AsRef<[u8]> for Sample {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Sample {
    #[inline]
    fn drop(&mut self) {
        // Through a copy, so that a sample's address need not be taken.
        let mut raw = self.0;
        // SAFETY: only a sample that was taken is ever owned.
        unsafe { sys::tracer_samples_release(&mut raw, 1) }
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sample")
            .field("path", &self.path())
            .field("value", self.value())
            .field("lost", &self.lost())
            .field("resumed", &self.resumed())
            .finish()
    }
}

/// Room for [`Subscriber::recv_batch`](crate::Subscriber::recv_batch) to fill, again and again. It
/// derefs to the samples that it holds.
#[derive(Debug)]
pub struct Batch {
    /// Has room for `max`.
    pub(crate) samples: Vec<Sample>,
    pub(crate) max: usize,
}

impl Batch {
    /// Room for up to `max` samples.
    pub fn new(max: usize) -> Self {
        Self { samples: Vec::with_capacity(max), max }
    }

    /// Releases the samples, in one call.
    #[inline]
    pub fn clear(&mut self) {
        let count = self.samples.len();
        // SAFETY: they were taken, and the vector forgets them first.
        unsafe {
            self.samples.set_len(0);
            sys::tracer_samples_release(self.samples.as_mut_ptr().cast(), count);
        }
    }

    /// Moves the samples out.
    pub fn drain(&mut self) -> vec::Drain<'_, Sample> {
        self.samples.drain(..)
    }
}

impl Deref for Batch {
    type Target = [Sample];

    #[inline]
    fn deref(&self) -> &[Sample] {
        &self.samples
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.clear();
    }
}
