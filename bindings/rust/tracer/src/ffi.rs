//! Conversions between Rust's types and the header's.

use crate::{Error, ErrorKind, Result, sys};
use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::time::Duration;

pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| Error::new(ErrorKind::InvalidArgument, format!("{text:?} holds a NUL")))
}

#[inline]
pub(crate) fn nanos(timeout: Duration) -> i64 {
    i64::try_from(timeout.as_nanos()).unwrap_or(sys::TRACER_FOREVER)
}

#[inline]
pub(crate) fn flag(bit: u32, is_set: bool) -> u32 {
    if is_set { bit } else { 0 }
}

#[inline]
pub(crate) fn span(bytes: &[u8]) -> sys::tracer_span_t {
    sys::tracer_span_t { data: bytes.as_ptr().cast(), len: bytes.len() }
}

/// # Safety
/// Unless its address is null, the span's bytes must stay as they are for `'a`.
#[inline]
pub(crate) unsafe fn bytes<'a>(span: sys::tracer_span_t) -> &'a [u8] {
    if span.data.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(span.data.cast(), span.len) }
}

/// Text that a peer or the system may have had a hand in.
///
/// # Safety
/// `text` must be a C string that lasts for `'a`.
pub(crate) unsafe fn text<'a>(text: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy()
}

/// A path, or one of the library's own words.
///
/// # Safety
/// As for [`text`].
pub(crate) unsafe fn name<'a>(name: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_str().expect("the library refuses names that are not UTF-8")
}
