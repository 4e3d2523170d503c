use crate::error::check;
use crate::ffi::nanos;
use crate::{Batch, Error, ErrorKind, FOREVER, Panic, Result, Sample, Subscription, sys};
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// A subscription that queues samples until they are received. Dropping it unsubscribes.
///
/// Threads that share it get each sample once between them. After [`Node::shutdown`] it hands over
/// what it holds, and then fails with [`ErrorKind::Closed`].
///
/// [`Node::shutdown`]: crate::Node::shutdown
#[derive(Debug)]
#[must_use = "dropping it unsubscribes"]
pub struct Subscriber(pub(crate) Subscription);

impl Subscriber {
    /// Waits for the next sample.
    #[inline]
    pub fn recv(&self) -> Result<Sample> {
        self.recv_timeout(FOREVER)
    }

    /// Waits for the next sample, or fails with [`ErrorKind::Timeout`].
    #[inline]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Sample> {
        self.take_one(timeout).map_err(Error::last)
    }

    /// The next sample, if there is one already.
    #[inline]
    pub fn try_recv(&self) -> Result<Option<Sample>> {
        match self.take_one(Duration::ZERO) {
            Ok(sample) => Ok(Some(sample)),
            Err(sys::TRACER_TIMEOUT) => Ok(None),
            Err(status) => Err(Error::last(status)),
        }
    }

    #[inline]
    fn take_one(&self, timeout: Duration) -> Result<Sample, sys::tracer_status_t> {
        let (mut sample, mut taken) = (MaybeUninit::uninit(), 0);
        // SAFETY: the handle is open, and on success it has written one sample, which is ours.
        unsafe {
            match sys::tracer_take(self.0.raw, sample.as_mut_ptr(), 1, &mut taken, nanos(timeout)) {
                status @ ..0 => Err(status),
                _ => Ok(Sample::from_raw(sample.assume_init_ref())),
            }
        }
    }

    /// Releases what `batch` holds and refills it, waiting only for the first sample. This is the
    /// fastest way to receive a stream.
    #[inline]
    pub fn recv_batch<'b>(&self, batch: &'b mut Batch, timeout: Duration) -> Result<&'b [Sample]> {
        batch.clear();
        let (room, mut taken) = (batch.samples.as_mut_ptr().cast(), 0);
        // SAFETY: there is room for `max`, and the first `taken` become ours.
        unsafe {
            check(sys::tracer_take(self.0.raw, room, batch.max, &mut taken, nanos(timeout)))?;
            batch.samples.set_len(taken);
        }
        Ok(batch)
    }

    /// Waits for each sample in turn, until the node is shut down.
    pub fn iter(&self) -> Iter<'_> {
        Iter(Some(self))
    }

    /// A descriptor to poll, never to read. It is readable while there is a sample, and once the
    /// node has shut down.
    pub fn fd(&self) -> Result<BorrowedFd<'_>> {
        // SAFETY: the handle is open.
        let fd = unsafe { sys::tracer_sub_fd(self.0.raw) };
        // SAFETY: "the subscription owns it".
        check(fd).map(|()| unsafe { BorrowedFd::borrow_raw(fd) })
    }

    /// The first panic in [`on_state`](crate::SubscribeOptions::on_state) since this was last
    /// called.
    pub fn take_panic(&self) -> Option<Panic> {
        self.0.take_panic()
    }
}

/// A subscriber's samples. It ends when the node is shut down, or after any other error. It holds
/// none back, so leaving a loop early loses nothing.
#[derive(Debug)]
pub struct Iter<'a>(Option<&'a Subscriber>);

impl Iterator for Iter<'_> {
    type Item = Result<Sample>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.0?.recv() {
            Ok(sample) => Some(Ok(sample)),
            Err(error) => {
                self.0 = None;
                (error.kind() != ErrorKind::Closed).then_some(Err(error))
            }
        }
    }
}

impl std::iter::FusedIterator for Iter<'_> {}

impl<'a> IntoIterator for &'a Subscriber {
    type Item = Result<Sample>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}
