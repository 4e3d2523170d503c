use crate::error::check;
use crate::ffi::{self, c_string};
use crate::{Published, Result, Value, Vertex, sys};

/// What peers may do with an application field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum FieldAccess {
    /// Read and write it.
    ReadWrite = sys::TRACER_FIELD_RW,
    /// Read it.
    ReadOnly = sys::TRACER_FIELD_RO,
    /// Write it. It keeps no value: writes go to
    /// [`on_field_write`](crate::Handlers::on_field_write).
    WriteOnly = sys::TRACER_FIELD_WO,
}

type HistoryFn = unsafe extern "C" fn(
    *mut sys::tracer_vertex_t,
    *mut *const sys::tracer_value_t,
    usize,
    *mut usize,
) -> sys::tracer_status_t;

/// Owning a vertex. These calls fail under a mount.
impl Vertex {
    /// Stores a value, but leaves delivering it to [`propagate`](Self::propagate).
    pub fn assign(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let bytes = ffi::span(bytes.as_ref());
        // SAFETY: the handle is open, and the bytes are copied.
        check(unsafe { sys::tracer_assign(self.raw, bytes.data, bytes.len) })
    }

    /// Delivers the vertex's value, then those of the descendants that their
    /// [`Delivery`](crate::Delivery) selects. It never waits.
    pub fn propagate(&self) -> Result<Published> {
        // SAFETY: the handle is open.
        Published::of(unsafe { sys::tracer_propagate(self.raw, 0) })
    }

    /// As [`propagate`](Self::propagate), in one POINT.
    pub fn propagate_folded(&self) -> Result<Published> {
        // SAFETY: the handle is open.
        Published::of(unsafe { sys::tracer_propagate(self.raw, sys::TRACER_PROPAGATE_FOLDED) })
    }

    /// The newest values that the vertex keeps, at most `max`, oldest first.
    pub fn history(&self, max: usize) -> Result<Vec<Value>> {
        self.values_from(sys::tracer_history, max)
    }

    /// Takes the oldest values out of the history, at most `max`, which makes room in it.
    pub fn take_history(&self, max: usize) -> Result<Vec<Value>> {
        self.values_from(sys::tracer_history_take, max)
    }

    fn values_from(&self, fill: HistoryFn, max: usize) -> Result<Vec<Value>> {
        const DEEPEST: usize = 1 << 24;
        let max = max.min(DEEPEST);
        let mut values = Vec::<Value>::with_capacity(max);
        let mut count = 0;
        // SAFETY: a `Value` is its handle, and the first `count` become the caller's.
        unsafe {
            check(fill(self.raw, values.as_mut_ptr().cast(), max, &mut count))?;
            values.set_len(count);
        }
        values.shrink_to_fit();
        Ok(values)
    }

    /// How many values the history has dropped for want of bytes, or refused from a subscription.
    pub fn history_lost(&self) -> Result<u64> {
        let mut lost = 0;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_history_lost(self.raw, &mut lost) }).map(|()| lost)
    }

    /// A number that goes up by one with each write, from the first time it is asked for. It wraps.
    pub fn sequence(&self) -> Result<u32> {
        let mut sequence = 0;
        // SAFETY: the handle is open.
        check(unsafe { sys::tracer_vertex_sequence(self.raw, &mut sequence) }).map(|()| sequence)
    }

    /// Declares the field that peers reach as `:settings.app.NAME`, or changes its declaration.
    /// `descriptor`, which may be empty, is [TLV](crate::tlv) pairs for `:schema`.
    pub fn declare_field(&self, name: &str, access: FieldAccess, descriptor: &[u8]) -> Result<()> {
        let (name, pairs) = (c_string(name)?, ffi::span(descriptor));
        // SAFETY: the handle is open, and the rest is copied.
        check(unsafe {
            sys::tracer_field_declare(self.raw, name.as_ptr(), access as u32, pairs.data, pairs.len)
        })
    }

    /// Sets a declared field, whatever its access, and tells nobody.
    pub fn set_field(&self, name: &str, value: &Value) -> Result<()> {
        let name = c_string(name)?;
        // SAFETY: the handle is open, and the value is held.
        check(unsafe { sys::tracer_field_set(self.raw, name.as_ptr(), value.as_ptr()) })
    }

    /// A declared field's value, or [`NotFound`](crate::ErrorKind::NotFound).
    pub fn field(&self, name: &str) -> Result<Value> {
        let name = c_string(name)?;
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe { Value::given_by(|out| sys::tracer_field_get(self.raw, name.as_ptr(), out)) }
    }
}
