use crate::error::check;
use crate::tlv::Tlv;
use crate::{Error, ErrorKind, Node, Result, ffi, sys};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::{fmt, ptr};

/// Immutable bytes, shared by everyone who holds them. Cloning copies nothing, and a value outlives
/// its node. The bytes are aligned for any C type.
///
/// # Panics
/// Dereferencing a value that is in [parts](Self::parts) gathers them first, and panics if that
/// fails. [`try_bytes`](Self::try_bytes) does not.
#[repr(transparent)]
pub struct Value(*const sys::tracer_value_t);

// SAFETY: a value is "immutable, refcounted", and "every function may be called from any thread".
unsafe impl Send for Value {}
// SAFETY: as for `Send`.
unsafe impl Sync for Value {}

impl Value {
    /// Takes the value that `call` gives.
    ///
    /// # Safety
    /// When `call` succeeds, it must have written a reference that is the caller's to release.
    #[inline]
    pub(crate) unsafe fn given_by(
        call: impl FnOnce(*mut *const sys::tracer_value_t) -> sys::tracer_status_t,
    ) -> Result<Self> {
        let mut raw = ptr::null();
        check(call(&raw mut raw)).map(|()| Self(raw))
    }

    /// # Safety
    /// `raw` must stay held for as long as it is borrowed.
    #[inline]
    pub(crate) unsafe fn borrowed(raw: &*const sys::tracer_value_t) -> &Self {
        // SAFETY: the type is transparent, and nothing is dropped through a shared reference.
        unsafe { &*ptr::from_ref(raw).cast() }
    }

    pub(crate) fn into_raw(self) -> *const sys::tracer_value_t {
        ManuallyDrop::new(self).0
    }

    /// The C handle, for calls through [`sys`]. The value still owns its reference.
    #[inline]
    pub fn as_ptr(&self) -> *const sys::tracer_value_t {
        self.0
    }

    /// The TLV type: [`tlv::VALUE`](crate::tlv::VALUE) for all that `publish` makes.
    pub fn kind(&self) -> u8 {
        // SAFETY: the value is held.
        unsafe { sys::tracer_value_type(self.0) }
    }

    /// The value as a TLV, for reading a structured one. It gathers as dereferencing does.
    pub fn tlv(&self) -> Tlv<'_> {
        let body = ffi::span(self);
        // SAFETY: the body is "valid while the value is held".
        unsafe { Tlv::from_raw(sys::tracer_tlv_t { body, ..sys::tracer_value_tlv(self.0) }) }
    }

    /// The bytes, unless the value is in parts that cannot be gathered.
    #[inline]
    pub fn try_bytes(&self) -> Result<&[u8]> {
        // SAFETY: the value is held.
        let span = unsafe { sys::tracer_value_bytes(self.0) };
        if span.data.is_null() && self.part_count() != 0 {
            return Err(cannot_gather());
        }
        // SAFETY: the payload is "valid while the value is held".
        Ok(unsafe { ffi::bytes(span) })
    }
}

#[cold]
fn cannot_gather() -> Error {
    let cause = "cannot gather the value's parts: out of memory, or its device failed";
    Error::new(ErrorKind::Backpressure, cause)
}

impl Deref for Value {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.try_bytes().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl AsRef<[u8]> for Value {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: the value is held.
        unsafe { sys::tracer_value_retain(self.0) };
        Self(self.0)
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this reference is ours.
        unsafe { sys::tracer_value_release(self.0) }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 64;
        let bytes = match self.try_bytes() {
            Ok(bytes) => bytes,
            Err(error) => return write!(f, "Value({error})"),
        };
        let start = bytes[..bytes.len().min(SHOWN)].escape_ascii();
        let more = if bytes.len() > SHOWN { "..." } else { "" };
        write!(f, "Value({} bytes: \"{start}\"{more})", bytes.len())
    }
}

/// Values.
impl Node {
    /// Makes a value from a copy of `bytes`.
    pub fn value(&self, bytes: impl AsRef<[u8]>) -> Result<Value> {
        let bytes = ffi::span(bytes.as_ref());
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe {
            Value::given_by(|out| sys::tracer_value_new(self.as_ptr(), bytes.data, bytes.len, out))
        }
    }

    /// Makes a value of any type from a copy of one whole TLV.
    pub fn value_from_tlv(&self, frame: &[u8]) -> Result<Value> {
        let (node, frame) = (self.as_ptr(), ffi::span(frame));
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe {
            Value::given_by(|out| sys::tracer_value_from_tlv(node, frame.data, frame.len, out))
        }
    }
}
