use crate::panics::release_box;
use crate::{Device, Published, Result, Value, Vertex, ffi, sys};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

/// A stretch of a value's bytes, on the host or on a device.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Part<'a>(sys::tracer_part_t, PhantomData<&'a [u8]>);

// SAFETY: it is a shared slice, and a device.
unsafe impl Send for Part<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Part<'_> {}

impl<'a> Part<'a> {
    /// Bytes on the host.
    pub fn host(bytes: &'a [u8]) -> Self {
        let (data, len) = (bytes.as_ptr().cast(), bytes.len());
        Self(sys::tracer_part_t { data, len, device: ptr::null() }, PhantomData)
    }

    /// Bytes on a device.
    ///
    /// # Safety
    /// They must be initialised, and stay as they are for `'a`.
    pub unsafe fn on_device(device: Device, bytes: *const [u8]) -> Self {
        let (data, len) = (bytes.cast(), bytes.len());
        Self(sys::tracer_part_t { data, len, device: device.0.as_ptr() }, PhantomData)
    }

    /// The device that it is on, if any.
    pub fn device(self) -> Option<Device> {
        NonNull::new(self.0.device.cast_mut()).map(Device)
    }

    /// Its address and length, wherever it is.
    pub fn as_ptr(self) -> *const [u8] {
        ptr::slice_from_raw_parts(self.0.data.cast(), self.0.len)
    }

    /// Its bytes, if it is on the host.
    pub fn bytes(self) -> Option<&'a [u8]> {
        let span = sys::tracer_span_t { data: self.0.data, len: self.0.len };
        // SAFETY: a part on the host is borrowed for `'a`.
        self.0.device.is_null().then(|| unsafe { ffi::bytes(span) })
    }
}

/// Values in parts.
impl Value {
    /// Where the bytes lie, without gathering them. An ordinary value has one part, and an empty
    /// one none.
    pub fn parts(&self) -> Vec<Part<'_>> {
        let mut parts = vec![Part::host(&[]); self.part_count()];
        // SAFETY: there is room for them, and they are "valid while the value is held".
        unsafe { sys::tracer_value_parts(self.as_ptr(), parts.as_mut_ptr().cast(), parts.len()) };
        parts
    }

    #[inline]
    pub(crate) fn part_count(&self) -> usize {
        // SAFETY: the value is held.
        unsafe { sys::tracer_value_parts(self.as_ptr(), ptr::null_mut(), 0) }
    }
}

/// Values in parts.
impl Vertex {
    /// Publishes as one value the parts of `owner` that `choose` names, where they are. They are
    /// gathered on the host, once, only if someone needs them whole. The owner is dropped, on any
    /// thread, once nothing uses them.
    ///
    /// ```
    /// use tracer::{Node, Part};
    ///
    /// let node = Node::open()?;
    /// let image = node.vertex("/image")?;
    /// let frame = (*b"P5 2 1 255\n", vec![0, 255]);
    /// image.publish_parts(frame, |(header, pixels)| [Part::host(header), Part::host(pixels)].into())?;
    /// assert_eq!(image.read(tracer::FOREVER)?.len(), 13);
    /// # Ok::<(), tracer::Error>(())
    /// ```
    pub fn publish_parts<O: Send + 'static>(
        &self,
        owner: O,
        choose: impl for<'a> FnOnce(&'a O) -> Vec<Part<'a>>,
    ) -> Result<Published> {
        let owner = Box::into_raw(Box::new(owner));
        // SAFETY: as in `publish_owned`. A `Part` is the header's.
        Published::of(unsafe {
            let parts = choose(&*owner);
            let (first, release) = (parts.as_ptr().cast(), Some(release_box::<O> as _));
            sys::tracer_publish_parts(self.raw, first, parts.len(), release, owner.cast())
        })
    }
}
