use crate::error::check;
use crate::{Error, ErrorKind, Loan, Published, Result, Vertex, sys};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

/// Memory that the CPU may not touch. As with `GlobalAlloc`, a panic in it aborts the process.
///
/// # Safety
/// Its methods must not call Tracer, since they may run with its locks held, and must do as they
/// say.
pub unsafe trait DeviceMemory: Sync {
    /// The address on the device of `size` new bytes.
    fn alloc(&self, size: usize) -> Option<NonNull<u8>>;

    /// Gives a block back.
    ///
    /// # Safety
    /// The block must come from `alloc(size)`, and be in use no longer.
    unsafe fn free(&self, block: NonNull<u8>, size: usize);

    /// Fills all of `to` from the device, or fails.
    ///
    /// # Safety
    /// `from` must be the address of that many initialised bytes on the device.
    unsafe fn copy_to_host(&self, to: &mut [MaybeUninit<u8>], from: *const u8) -> Result<()>;
}

/// A GPU or the like, in whose memory a value may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device(pub(crate) NonNull<sys::tracer_device_t>);

// SAFETY: it lasts for ever, and "its calls may come from any thread".
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}

impl Device {
    /// The GPU that CUDA numbers `ordinal`, or [`ErrorKind::NotFound`].
    pub fn cuda(ordinal: i32) -> Result<Self> {
        let mut raw = ptr::null();
        // SAFETY: "`*out` lasts for ever".
        unsafe {
            check(sys::tracer_cuda_device(ordinal, &mut raw))?;
            Ok(Self(NonNull::new_unchecked(raw.cast_mut())))
        }
    }

    /// A device of the application's. It lasts for ever, so make it once.
    pub fn new<M: DeviceMemory>(memory: &'static M) -> Self {
        Self(NonNull::from(Box::leak(Box::new(sys::tracer_device_t {
            alloc: Some(alloc::<M>),
            free: Some(free::<M>),
            copy_to_host: Some(copy_to_host::<M>),
            ctx: ptr::from_ref(memory).cast_mut().cast(),
        }))))
    }
}

unsafe extern "C" fn alloc<M: DeviceMemory>(ctx: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the context is a static reference.
    unsafe { &*ctx.cast::<M>() }.alloc(size).map_or(ptr::null_mut(), |block| block.as_ptr().cast())
}

unsafe extern "C" fn free<M: DeviceMemory>(ctx: *mut c_void, block: *mut c_void, size: usize) {
    // SAFETY: the context is a static reference, and the block is one that `alloc` gave.
    unsafe { (*ctx.cast::<M>()).free(NonNull::new_unchecked(block.cast()), size) }
}

unsafe extern "C" fn copy_to_host<M: DeviceMemory>(
    ctx: *mut c_void,
    to: *mut c_void,
    from: *const c_void,
    len: usize,
) -> sys::tracer_status_t {
    // SAFETY: the context is a static reference, `to` is the library's, and `from` was published.
    unsafe {
        (*ctx.cast::<M>()).copy_to_host(std::slice::from_raw_parts_mut(to.cast(), len), from.cast())
    }
    .map_or_else(|error| error.status(), |()| sys::TRACER_OK)
}

/// A loan in two parts: a head on the host, which starts as zeros, and then a body on a device.
/// Dropping it gives both back unpublished.
#[derive(Debug)]
#[must_use = "a loan that is dropped publishes nothing"]
pub struct DeviceLoan {
    head: Loan,
    body: *mut [u8],
}

// SAFETY: as for `Loan`. Only the caller touches the body.
unsafe impl Send for DeviceLoan {}
// SAFETY: as for `Send`.
unsafe impl Sync for DeviceLoan {}

/// Device memory.
impl Vertex {
    /// Borrows `head_len` bytes on the host and `body_len` on `device`, to publish as one value.
    pub fn loan_device(
        &self,
        device: Device,
        head_len: usize,
        body_len: usize,
    ) -> Result<DeviceLoan> {
        let (device, mut raw) = (device.0.as_ptr(), ptr::null_mut());
        let (mut head, mut body) = Default::default();
        // SAFETY: the handle is open, the device lasts for ever, and the loan is ours.
        let mut head = unsafe {
            check(sys::tracer_loan_device(
                self.raw, device, head_len, body_len, &mut raw, &mut head, &mut body,
            ))?;
            Loan::from_raw(raw, head)
        };
        head.resize(head_len, 0)?;
        Ok(DeviceLoan { head, body: ptr::slice_from_raw_parts_mut(body.data.cast(), body.len) })
    }
}

impl DeviceLoan {
    /// The head.
    pub fn head_mut(&mut self) -> &mut [u8] {
        &mut self.head
    }

    /// The body's address and length on the device.
    pub fn body(&self) -> *mut [u8] {
        self.body
    }

    /// Publishes the head and the first `body_len` bytes of the body, without copying them.
    ///
    /// # Safety
    /// The device must have finished writing those bytes, and must not write them again.
    pub unsafe fn publish(self, body_len: usize) -> Result<Published> {
        if body_len > self.body.len() {
            let cause = format!("cannot publish {body_len} bytes of a body of {}", self.body.len());
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let len = self.head.len() + body_len;
        // SAFETY: the head is initialised, and the rest is the caller's promise.
        unsafe { self.head.publish_first(len) }
    }
}
