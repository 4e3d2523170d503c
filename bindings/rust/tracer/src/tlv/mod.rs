//! Structured values: reading and writing the protocol's TLVs, with no node and no allocation.
//!
//! ```
//! use tracer::tlv::{self, Tlv, Writer};
//!
//! let mut buffer = [0; 64];
//! let mut writer = Writer::new(&mut buffer);
//! writer.nest(tlv::SETTINGS, |pairs| {
//!     pairs.put(tlv::NAME, "rate").put(tlv::VALUE, 50u32.to_le_bytes());
//! });
//! let settings = Tlv::parse(writer.finish()?)?;
//! assert_eq!(settings.find("rate", tlv::VALUE)?.unwrap().body(), 50u32.to_le_bytes());
//! # Ok::<(), tracer::Error>(())
//! ```

mod writer;

pub use writer::Writer;

use crate::error::{self, found};
use crate::ffi::{self, c_string};
use crate::{Result, sys};
use std::marker::PhantomData;
use std::time::Duration;

/// Plain bytes.
pub const VALUE: u8 = sys::TRACER_TLV_VALUE;
/// A path segment, or the key of a pair.
pub const NAME: u8 = sys::TRACER_TLV_NAME;
/// A vertex: its NAME, perhaps a VALUE, and its children.
pub const POINT: u8 = sys::TRACER_TLV_POINT;
/// Pairs of a NAME and any TLV.
pub const SETTINGS: u8 = sys::TRACER_TLV_SETTINGS;
/// Nanoseconds since the Unix epoch.
pub const TIME: u8 = sys::TRACER_TLV_TIME;
/// Timed samples. The types above it are the application's.
pub const BATCH: u8 = sys::TRACER_TLV_BATCH;

/// Checks that `frame` is exactly one well-formed TLV, at every depth, CRCs included.
pub fn check(frame: &[u8]) -> Result<()> {
    // SAFETY: the call only reads the bytes.
    error::check(unsafe { sys::tracer_tlv_check(frame.as_ptr().cast(), frame.len()) })
}

/// One TLV, in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tlv<'a> {
    kind: u8,
    is_structured: bool,
    body: &'a [u8],
}

impl<'a> Tlv<'a> {
    /// Reads a frame that passes [`check`].
    pub fn parse(frame: &'a [u8]) -> Result<Self> {
        check(frame)?;
        Reader::new(frame).next().expect("a frame that passed the check holds a TLV")
    }

    /// # Safety
    /// The body must last for `'a`.
    pub(crate) unsafe fn from_raw(raw: sys::tracer_tlv_t) -> Self {
        // SAFETY: the caller's promise.
        let body = unsafe { ffi::bytes(raw.body) };
        Self { kind: raw.type_, is_structured: raw.structured != 0, body }
    }

    fn to_raw(self) -> sys::tracer_tlv_t {
        let structured = self.is_structured.into();
        sys::tracer_tlv_t { type_: self.kind, structured, body: ffi::span(self.body) }
    }

    /// Its type, such as [`VALUE`].
    pub fn kind(self) -> u8 {
        self.kind
    }

    /// Whether its body is TLVs.
    pub fn is_structured(self) -> bool {
        self.is_structured
    }

    /// Its payload.
    pub fn body(self) -> &'a [u8] {
        self.body
    }

    /// The TLVs in its body: none, unless it is structured.
    pub fn children(self) -> Reader<'a> {
        Reader::new(if self.is_structured { self.body } else { &[] })
    }

    /// The last child of type `kind` that follows the NAME `key`.
    pub fn find(self, key: &str, kind: u8) -> Result<Option<Self>> {
        let (key, mut child) = (c_string(key)?, sys::tracer_tlv_t::default());
        // SAFETY: the child lies inside this body.
        unsafe {
            let status = sys::tracer_tlv_find(&self.to_raw(), key.as_ptr(), kind, &mut child);
            Ok(found(status, sys::TRACER_NOT_FOUND)?.then(|| Self::from_raw(child)))
        }
    }

    /// The samples of a [`BATCH`], which are `period` apart, or else carry their own offsets.
    pub fn samples(self, period: Option<Duration>) -> Result<Samples<'a>> {
        let period = u64::try_from(period.unwrap_or_default().as_nanos()).unwrap_or(u64::MAX);
        let mut place = sys::tracer_batch_t::default();
        // SAFETY: the call only reads the body.
        error::check(unsafe { sys::tracer_batch_open(&self.to_raw(), period, &mut place) })?;
        Ok(Samples { place, body: PhantomData })
    }
}

/// Reads TLVs that lie back to back, checking their CRCs. It ends after an error.
#[derive(Clone, Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Result<Tlv<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = ffi::span(std::mem::take(&mut self.0));
        let mut tlv = sys::tracer_tlv_t::default();
        // SAFETY: the TLV and the rest both lie inside the bytes.
        unsafe {
            let read = found(sys::tracer_tlv_next(&mut rest, &mut tlv), sys::TRACER_NOT_FOUND);
            read.map(|is_found| {
                self.0 = ffi::bytes(rest);
                is_found.then(|| Tlv::from_raw(tlv))
            })
            .transpose()
        }
    }
}

/// A [`BATCH`]'s samples, each after its time in nanoseconds since the Unix epoch.
#[derive(Clone, Debug)]
pub struct Samples<'a> {
    place: sys::tracer_batch_t,
    body: PhantomData<&'a [u8]>,
}

// SAFETY: it is only a place in borrowed bytes.
unsafe impl Send for Samples<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Samples<'_> {}

impl<'a> Iterator for Samples<'a> {
    type Item = (i64, Tlv<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut sample, mut time) = (sys::tracer_tlv_t::default(), 0);
        // SAFETY: the place and the sample lie inside the body. Opening checked all of it, so the
        // only failure is the end.
        unsafe {
            (sys::tracer_batch_next(&mut self.place, &mut sample, &mut time) >= 0)
                .then(|| (time, Tlv::from_raw(sample)))
        }
    }
}
