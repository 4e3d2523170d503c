use crate::{Error, Result, ffi, sys};

/// Writes TLVs into a buffer. After a failure it ignores further calls, and
/// [`finish`](Self::finish) reports it.
#[derive(Debug)]
pub struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
    failure: Option<Error>,
}

impl<'a> Writer<'a> {
    /// Starts at the first byte of `buffer`.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0, failure: None }
    }

    /// Writes a TLV whose body is `body`.
    pub fn put(&mut self, kind: u8, body: impl AsRef<[u8]>) -> &mut Self {
        let body = ffi::span(body.as_ref());
        // SAFETY: the body is copied.
        self.step(|raw| unsafe { sys::tracer_tlv_put(raw, kind, body.data, body.len) });
        self
    }

    /// Writes a structured TLV whose body is what `children` writes.
    pub fn nest(&mut self, kind: u8, children: impl FnOnce(&mut Self)) -> &mut Self {
        // SAFETY: it stays inside the buffer.
        let opened = self.step(|raw| unsafe { sys::tracer_tlv_begin(raw, kind) });
        self.fill(opened, children)
    }

    /// Writes a [`BATCH`](super::BATCH) of what `samples` writes, taken from `base_ns` since the
    /// Unix epoch: at a fixed period, or else at `offsets_ns`.
    pub fn batch(
        &mut self,
        base_ns: i64,
        offsets_ns: Option<&[i32]>,
        samples: impl FnOnce(&mut Self),
    ) -> &mut Self {
        let (offsets, count) = offsets_ns.map_or((std::ptr::null(), 0), |o| (o.as_ptr(), o.len()));
        let opened = self.step(|raw| {
            // SAFETY: the offsets are copied.
            unsafe { sys::tracer_batch_begin(raw, base_ns, offsets, count) }
        });
        self.fill(opened, samples)
    }

    /// All that was written, or the first failure.
    pub fn finish(self) -> Result<&'a [u8]> {
        self.failure.map_or(Ok(&self.buffer[..self.len]), Err)
    }

    fn fill(&mut self, opened: usize, children: impl FnOnce(&mut Self)) -> &mut Self {
        children(self);
        // SAFETY: it checks `opened` against the buffer, which `children` could have swapped.
        self.step(|raw| unsafe { sys::tracer_tlv_end(raw, opened) });
        self
    }

    fn step<T>(&mut self, call: impl FnOnce(&mut sys::tracer_tlv_writer_t) -> T) -> T {
        let mut raw = sys::tracer_tlv_writer_t {
            data: self.buffer.as_mut_ptr().cast(),
            capacity: self.buffer.len(),
            len: self.len,
            status: self.failure.as_ref().map_or(sys::TRACER_OK, Error::status),
        };
        let result = call(&mut raw);
        self.len = raw.len;
        if raw.status < 0 && self.failure.is_none() {
            self.failure = Some(Error::last(raw.status));
        }
        result
    }
}
