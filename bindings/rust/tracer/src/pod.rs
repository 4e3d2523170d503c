//! Plain structs as values. Their bytes travel as they lie in memory.

use crate::{Error, ErrorKind, Loan, Published, Result, Sample, Value, Vertex};
use bytemuck::{AnyBitPattern, NoUninit, Pod, PodCastError};
use std::any::type_name;

#[cold]
fn mismatch<T: ?Sized>(len: usize, cause: PodCastError) -> Error {
    let name = type_name::<T>();
    let message = match cause {
        PodCastError::SizeMismatch | PodCastError::OutputSliceWouldHaveSlop => {
            format!("a value of {len} bytes is not the size of a {name}")
        }
        _ => format!("the bytes are not aligned for a {name}"),
    };
    Error::new(ErrorKind::TypeMismatch, message)
}

#[inline]
fn view<T: AnyBitPattern>(bytes: &[u8]) -> Result<&T> {
    bytemuck::try_from_bytes(bytes).map_err(|cause| mismatch::<T>(bytes.len(), cause))
}

#[inline]
fn view_slice<T: AnyBitPattern>(bytes: &[u8]) -> Result<&[T]> {
    if bytes.is_empty() {
        return Ok(&[]);
    }
    bytemuck::try_cast_slice(bytes).map_err(|cause| mismatch::<[T]>(bytes.len(), cause))
}

/// Plain structs.
impl Vertex {
    /// Publishes a copy of a struct that has no padding.
    #[inline]
    pub fn publish_pod<T: NoUninit>(&self, item: &T) -> Result<Published> {
        self.publish(bytemuck::bytes_of(item))
    }

    /// Publishes a copy of several, as one value.
    #[inline]
    pub fn publish_pods<T: NoUninit>(&self, items: &[T]) -> Result<Published> {
        self.publish(bytemuck::cast_slice::<T, u8>(items))
    }
}

/// Plain structs.
impl Loan {
    /// Appends a struct of zeros, to fill in place.
    pub fn push_zeroed<T: Pod>(&mut self) -> Result<&mut T> {
        let start = self.len();
        if !self.as_ptr_range().end.cast::<T>().is_aligned() {
            return Err(mismatch::<T>(size_of::<T>(), PodCastError::AlignmentMismatch));
        }
        self.resize(start + size_of::<T>(), 0)?;
        Ok(bytemuck::from_bytes_mut(&mut self[start..]))
    }
}

macro_rules! views {
    ($($owner:ty),*) => {$(
        /// Plain structs.
        impl $owner {
            /// The bytes as a `T`, in place, or [`ErrorKind::TypeMismatch`] if they are another
            /// size.
            #[inline]
            pub fn as_pod<T: AnyBitPattern>(&self) -> Result<&T> {
                view(self)
            }

            /// The bytes as any number of `T`, in place.
            #[inline]
            pub fn as_pods<T: AnyBitPattern>(&self) -> Result<&[T]> {
                view_slice(self)
            }
        }
    )*};
}

views!(Value, Sample);
