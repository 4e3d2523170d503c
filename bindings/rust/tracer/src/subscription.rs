use crate::error::check;
use crate::ffi::{c_string, flag};
use crate::panics::{Panics, release_box};
use crate::{ErrorKind, Node, Panic, Result, Sample, Subscriber, Vertex, sys};
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

/// What has become of a subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It is in force.
    Live,
    /// A link or a publishing member went away.
    LinkDown,
    /// Values were lost, with no sample after them to say so.
    Lagged,
    /// A peer refused it.
    Refused(ErrorKind),
}

type StateFn = Box<dyn Fn(State) + Send + Sync>;

/// A subscription's settings.
///
/// ```
/// let node = tracer::Node::open()?;
/// node.vertex("/config/rate")?.publish("50")?;
/// let config = tracer::SubscribeOptions::new().current(true).subscribe(&node, "/config")?;
/// assert_eq!(&config.recv()?[..], b"50");
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct SubscribeOptions {
    current: bool,
    latest: bool,
    parts: bool,
    backlog: usize,
    on_state: Option<StateFn>,
}

impl SubscribeOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Start with the stored values.
    pub fn current(self, current: bool) -> Self {
        Self { current, ..self }
    }

    /// Only the newest value of each vertex. It never holds a publisher back.
    pub fn latest(self, latest: bool) -> Self {
        Self { latest, ..self }
    }

    /// Values stay in their [parts](crate::Value::parts) until a sample is dereferenced.
    pub fn parts(self, parts: bool) -> Self {
        Self { parts, ..self }
    }

    /// Bytes queued for this subscription; the node's [`backlog`](crate::NodeOptions::backlog).
    pub fn backlog(self, backlog: usize) -> Self {
        Self { backlog, ..self }
    }

    /// Hears of outages, losses and refusals as they happen. It runs as a callback does.
    pub fn on_state(self, on_state: impl Fn(State) + Send + Sync + 'static) -> Self {
        Self { on_state: Some(Box::new(on_state)), ..self }
    }

    /// As [`Node::subscribe`].
    pub fn subscribe(self, node: &Node, path: &str) -> Result<Subscriber> {
        self.start(node, path, (), None).map(Subscriber)
    }

    /// As [`Node::subscribe_with`].
    pub fn subscribe_with<F>(self, node: &Node, path: &str, callback: F) -> Result<Subscription>
    where
        F: Fn(&Sample) + Send + Sync + 'static,
    {
        self.start(node, path, callback, Some(on_sample::<F>))
    }

    /// `call`, if there is one, must be `on_sample::<F>`.
    fn start<F: Send + Sync + 'static>(
        self,
        node: &Node,
        path: &str,
        callback: F,
        call: sys::tracer_sample_fn,
    ) -> Result<Subscription> {
        let path = c_string(path)?;
        let options = sys::tracer_sub_options_t {
            size: size_of::<sys::tracer_sub_options_t>(),
            flags: flag(sys::TRACER_SUB_CURRENT, self.current)
                | flag(sys::TRACER_SUB_LATEST, self.latest)
                | flag(sys::TRACER_SUB_PARTS, self.parts),
            release: Some(release_box::<Context<F>>),
            on_state: self.on_state.as_ref().and(Some(on_state::<F>)),
            backlog: self.backlog,
        };
        let panics = Arc::<Panics>::default();
        let context = Context { callback, on_state: self.on_state, panics: panics.clone() };
        let context = Box::into_raw(Box::new(context));
        let (node, mut raw) = (node.as_ptr(), ptr::null_mut());
        // SAFETY: the context lives until `release`, which "does not run if subscribing fails".
        unsafe {
            check(sys::tracer_subscribe(
                node,
                path.as_ptr(),
                &options,
                call,
                context.cast(),
                &mut raw,
            ))
            .inspect_err(|_| drop(Box::from_raw(context)))?;
        }
        Ok(Subscription { raw, panics })
    }
}

struct Context<F> {
    callback: F,
    on_state: Option<StateFn>,
    panics: Arc<Panics>,
}

unsafe extern "C" fn on_sample<F: Fn(&Sample)>(ctx: *mut c_void, raw: *const sys::tracer_sample_t) {
    // SAFETY: the context is released only "after the last callback", and the sample "is valid
    // until it returns". Behind a shared reference it is never dropped.
    let (context, sample) = unsafe { (&*ctx.cast::<Context<F>>(), &*raw.cast::<Sample>()) };
    context.panics.contain(|| (context.callback)(sample));
}

unsafe extern "C" fn on_state<F>(ctx: *mut c_void, status: sys::tracer_status_t) {
    // SAFETY: the context is released only "after the last callback".
    let context = unsafe { &*ctx.cast::<Context<F>>() };
    let state = match status {
        sys::TRACER_OK => State::Live,
        sys::TRACER_LAGGED => State::Lagged,
        sys::TRACER_LINK_DOWN => State::LinkDown,
        _ => State::Refused(ErrorKind::of(status)),
    };
    if let Some(on_state) = &context.on_state {
        context.panics.contain(|| on_state(state));
    }
}

/// Keeps a subscription in force.
///
/// Dropping it unsubscribes and never waits, so a callback that is running on another thread may
/// end later. The closure is dropped after its last call, on any thread.
#[must_use = "dropping it unsubscribes"]
pub struct Subscription {
    pub(crate) raw: *mut sys::tracer_sub_t,
    panics: Arc<Panics>,
}

// SAFETY: "Every function may be called from any thread; only a handle's own close may not overlap
// other calls on it", and only `drop` closes. It stays safe to use after its node has closed.
unsafe impl Send for Subscription {}
// SAFETY: as for `Send`.
unsafe impl Sync for Subscription {}

impl Subscription {
    /// The first panic in the subscription's closures since this was last called. A panic ends only
    /// the call that raised it.
    pub fn take_panic(&self) -> Option<Panic> {
        self.panics.take()
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // SAFETY: nothing else can use the handle.
        unsafe { sys::tracer_unsubscribe(self.raw) }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscription").field(&self.raw).finish()
    }
}

/// Subscriptions. Each hears its path and all below it, existing or not: here and in the domain, or
/// under a mount. Once it has been made, the next publish is delivered.
impl Node {
    /// Queues samples until they are received. [`SubscribeOptions`] has the settings.
    pub fn subscribe(&self, path: &str) -> Result<Subscriber> {
        SubscribeOptions::new().subscribe(self, path)
    }

    /// Calls `callback` inside each local publish, and on the I/O thread for a peer's. It may
    /// therefore run on several threads at once, and inside itself if it publishes.
    pub fn subscribe_with<F>(&self, path: &str, callback: F) -> Result<Subscription>
    where
        F: Fn(&Sample) + Send + Sync + 'static,
    {
        SubscribeOptions::new().subscribe_with(self, path, callback)
    }

    /// Stores each value in `target`, a vertex of this node, without a copy. The target's own
    /// subscribers do not hear it. A target under a mount is sent each value as a write.
    pub fn subscribe_into(&self, path: &str, target: &Vertex) -> Result<Subscription> {
        let path = c_string(path)?;
        let mut raw = ptr::null_mut();
        // SAFETY: both handles are open, and "`target` may be closed afterwards".
        check(unsafe {
            sys::tracer_subscribe_into(self.as_ptr(), path.as_ptr(), target.raw, &mut raw)
        })?;
        Ok(Subscription { raw, panics: Arc::default() })
    }
}
