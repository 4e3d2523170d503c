use crate::error::check;
use crate::node::Shared;
use crate::panics::{Panics, release_box};
use crate::{Node, Result, Value, Vertex, ffi, sys};
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Weak};
use sys::{tracer_span_t, tracer_status_t, tracer_value_t};

type WriteFn = Box<dyn Fn(&[u8], &Value) -> Result<()> + Send + Sync>;
type ReadFn = Box<dyn Fn(&Node, &[u8]) -> Result<Value> + Send + Sync>;
type FieldFn = Box<dyn Fn(&[u8], &str, &Value) + Send + Sync>;
type CreateFn = Box<dyn Fn(&Node, &[u8], &str, &Value) -> Result<()> + Send + Sync>;

/// The application's code on a vertex.
///
/// Each closure is given the `caller`: a peer's subject, or nothing for this node. The kind of an
/// error that it returns goes to whoever asked. A panic refuses the request as
/// [`Denied`](crate::ErrorKind::Denied), and waits in [`Node::take_panic`]. With `on_write` or
/// `on_read` the vertex stores nothing.
///
/// ```
/// use tracer::{FOREVER, Handlers, Node};
///
/// let node = Node::open()?;
/// let version = node.vertex("/version")?;
/// version.set_handlers(Handlers::new().on_read(|node, _caller| node.value("1.4")))?;
/// assert_eq!(&version.read(FOREVER)?[..], b"1.4");
/// # Ok::<(), tracer::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Handlers {
    admit: Option<WriteFn>,
    on_write: Option<WriteFn>,
    on_read: Option<ReadFn>,
    on_field_write: Option<FieldFn>,
    on_create: Option<CreateFn>,
}

impl Handlers {
    /// No handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// `(caller, value)`: sees each value before it is stored or delivered.
    pub fn admit(self, call: impl Fn(&[u8], &Value) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { admit: Some(Box::new(call)), ..self }
    }

    /// `(caller, value)`: a value that it accepts is then delivered.
    pub fn on_write(
        self,
        call: impl Fn(&[u8], &Value) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { on_write: Some(Box::new(call)), ..self }
    }

    /// `(node, caller)`: answers a read, usually with [`Node::value`].
    pub fn on_read(
        self,
        call: impl Fn(&Node, &[u8]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self { on_read: Some(Box::new(call)), ..self }
    }

    /// `(caller, name, value)`: a peer has written an application field.
    pub fn on_field_write(
        self,
        call: impl Fn(&[u8], &str, &Value) + Send + Sync + 'static,
    ) -> Self {
        Self { on_field_write: Some(Box::new(call)), ..self }
    }

    /// `(node, caller, name, spec)`: a peer asks for a child of a type other than `stored_value`.
    /// Open it, or return [`NoSuchField`](crate::ErrorKind::NoSuchField) for an unknown type.
    pub fn on_create(
        self,
        call: impl Fn(&Node, &[u8], &str, &Value) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { on_create: Some(Box::new(call)), ..self }
    }
}

impl Vertex {
    /// Replaces the vertex's handlers. They stay when the handle is dropped, until they are
    /// replaced, the vertex is retired or the node is closed.
    pub fn set_handlers(&self, handlers: Handlers) -> Result<()> {
        let calls = sys::tracer_handlers_t {
            size: size_of::<sys::tracer_handlers_t>(),
            admit: handlers.admit.as_ref().and(Some(admit)),
            on_write: handlers.on_write.as_ref().and(Some(on_write)),
            on_read: handlers.on_read.as_ref().and(Some(on_read)),
            on_field_write: handlers.on_field_write.as_ref().and(Some(on_field_write)),
            on_create: handlers.on_create.as_ref().and(Some(on_create)),
            release: Some(release_box::<Context>),
        };
        let context = Context { handlers, node: self.node.clone(), panics: self.panics.clone() };
        let context = Box::into_raw(Box::new(context));
        // SAFETY: the context lives until `release`, which "does not run if setting them fails".
        unsafe {
            check(sys::tracer_set_handlers(self.raw, &calls, context.cast()))
                .inspect_err(|_| drop(Box::from_raw(context)))
        }
    }

    /// Removes the vertex's handlers.
    pub fn clear_handlers(&self) -> Result<()> {
        // SAFETY: the handle is open, and null removes them.
        check(unsafe { sys::tracer_set_handlers(self.raw, std::ptr::null(), std::ptr::null_mut()) })
    }
}

struct Context {
    handlers: Handlers,
    node: Weak<Shared>,
    panics: Arc<Panics>,
}

/// Runs the handler that `choose` picks, and gives its answer as a status.
///
/// # Safety
/// `ctx` and `caller` must be those of a handler that is running.
unsafe fn answer<H>(
    ctx: *mut c_void,
    caller: tracer_span_t,
    choose: fn(&Handlers) -> &Option<H>,
    call: impl FnOnce(&H, &Weak<Shared>, &[u8]) -> Result<()>,
) -> tracer_status_t {
    // SAFETY: the context is released only "after the last call", and `caller` lasts for this one.
    let (context, caller) = unsafe { (&*ctx.cast::<Context>(), ffi::bytes(caller)) };
    let Some(handler) = choose(&context.handlers) else { return sys::TRACER_NOT_FOUND };
    match context.panics.contain(|| call(handler, &context.node, caller)) {
        Some(Ok(())) => sys::TRACER_OK,
        Some(Err(error)) => error.status(),
        None => sys::TRACER_DENIED,
    }
}

unsafe extern "C" fn admit(
    ctx: *mut c_void,
    caller: tracer_span_t,
    value: *const tracer_value_t,
) -> tracer_status_t {
    // SAFETY: the library holds the arguments for this call.
    unsafe { answer(ctx, caller, |h| &h.admit, |f, _, caller| f(caller, Value::borrowed(&value))) }
}

unsafe extern "C" fn on_write(
    ctx: *mut c_void,
    caller: tracer_span_t,
    value: *const tracer_value_t,
) -> tracer_status_t {
    // SAFETY: the library holds the arguments for this call.
    unsafe { answer(ctx, caller, |h| &h.on_write, |f, _, who| f(who, Value::borrowed(&value))) }
}

unsafe extern "C" fn on_read(
    ctx: *mut c_void,
    caller: tracer_span_t,
    out: *mut *const tracer_value_t,
) -> tracer_status_t {
    let read = |f: &ReadFn, node: &Weak<Shared>, caller: &[u8]| {
        let value = Node::lend(node, |node| f(node, caller))?;
        // SAFETY: "the library releases `*out`".
        unsafe { out.write(value.into_raw()) };
        Ok(())
    };
    // SAFETY: the library holds the arguments for this call.
    unsafe { answer(ctx, caller, |h| &h.on_read, read) }
}

unsafe extern "C" fn on_field_write(
    ctx: *mut c_void,
    caller: tracer_span_t,
    name: *const c_char,
    value: *const tracer_value_t,
) {
    // SAFETY: the library holds the arguments for this call.
    unsafe {
        let tell = |f: &FieldFn, _: &Weak<Shared>, caller: &[u8]| {
            f(caller, &ffi::text(name), Value::borrowed(&value));
            Ok(())
        };
        answer(ctx, caller, |h| &h.on_field_write, tell);
    }
}

unsafe extern "C" fn on_create(
    ctx: *mut c_void,
    caller: tracer_span_t,
    name: *const c_char,
    spec: *const tracer_value_t,
) -> tracer_status_t {
    // SAFETY: the library holds the arguments for this call.
    unsafe {
        let create = |f: &CreateFn, node: &Weak<Shared>, caller: &[u8]| {
            Node::lend(node, |node| f(node, caller, ffi::name(name), Value::borrowed(&spec)))
        };
        answer(ctx, caller, |h| &h.on_create, create)
    }
}
