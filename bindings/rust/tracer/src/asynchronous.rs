//! Receiving and remote calls for Tokio.

use crate::{Error, ErrorKind, Result, Sample, Subscriber, Value, Vertex};
use std::os::fd::{AsRawFd, RawFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{Interest, unix::AsyncFd};
use tokio::sync::oneshot;

/// A subscriber's samples, as a [`Stream`](futures_core::Stream) that ends when the node is shut
/// down. Samples stay in the library's backlog until they are asked for.
#[derive(Debug)]
#[must_use = "dropping it unsubscribes"]
pub struct SampleStream {
    // First, so that the runtime lets go of the descriptor before the subscriber closes it.
    readiness: AsyncFd<RawFd>,
    subscriber: Subscriber,
}

impl Subscriber {
    /// Receives on the current Tokio runtime, with no thread of its own.
    ///
    /// # Panics
    /// Outside a runtime that has I/O enabled.
    pub fn into_stream(self) -> Result<SampleStream> {
        let fd = self.fd()?.as_raw_fd();
        // SAFETY: the subscriber owns the descriptor, and is dropped after the registration.
        let readiness = unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }
            .map_err(|refusal| cannot_watch(refusal.into()))?;
        Ok(SampleStream { readiness, subscriber: self })
    }
}

fn cannot_watch(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::System, format!("the runtime cannot watch the subscription: {cause}"))
}

impl SampleStream {
    /// Waits for the next sample. Cancelling it loses nothing.
    pub async fn recv(&mut self) -> Result<Sample> {
        std::future::poll_fn(|context| self.poll_recv(context)).await
    }

    /// The subscriber, for calls that do not wait.
    pub fn get_ref(&self) -> &Subscriber {
        &self.subscriber
    }

    fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Sample>> {
        loop {
            // Asked first, since it is what makes a busy stream yield to other tasks.
            let mut readiness =
                ready!(self.readiness.poll_read_ready(context)).map_err(cannot_watch)?;
            match self.subscriber.try_recv()? {
                Some(sample) => return Poll::Ready(Ok(sample)),
                None => readiness.clear_ready(),
            }
        }
    }
}

impl futures_core::Stream for SampleStream {
    type Item = Result<Sample>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_recv(context).map(|received| match received {
            Err(error) if error.kind() == ErrorKind::Closed => None,
            received => Some(received),
        })
    }
}

/// The answer to a request that is already on its way. Dropping it discards the answer, but does
/// not take the request back.
#[derive(Debug)]
#[must_use = "only awaiting it tells whether the request failed"]
pub struct Reply<T>(Result<oneshot::Receiver<Result<T>>>);

impl<T> Reply<T> {
    fn to(start: impl FnOnce(oneshot::Sender<Result<T>>) -> Result<()>) -> Self {
        let (sender, receiver) = oneshot::channel();
        Self(start(sender).map(|()| receiver))
    }
}

impl<T> Future for Reply<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let receiver = self.0.as_mut().map_err(|error| error.clone())?;
        Pin::new(receiver).poll(context).map(|answer| answer.map_err(|_| ErrorKind::Closed)?)
    }
}

/// Operations on another node, as futures. The vertex must be under a mount.
impl Vertex {
    /// As [`read`](Self::read).
    pub fn read_async(&self, timeout: Duration) -> Reply<Value> {
        Reply::to(|sender| self.read_then(timeout, |answer| drop(sender.send(answer))))
    }

    /// As [`write`](Self::write).
    pub fn write_async(&self, bytes: impl AsRef<[u8]>, timeout: Duration) -> Reply<()> {
        Reply::to(|sender| self.write_then(bytes, timeout, |answer| drop(sender.send(answer))))
    }

    /// As [`next_value`](Self::next_value).
    pub fn next_value_async(&self, timeout: Duration) -> Reply<Value> {
        Reply::to(|sender| self.next_value_then(timeout, |answer| drop(sender.send(answer))))
    }
}
