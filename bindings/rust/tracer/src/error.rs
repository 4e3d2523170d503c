use crate::{ffi, sys};
use std::{fmt, io};

/// What every call that can fail returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $status:ident,)*) => {
        /// The class of a failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum ErrorKind {
            $($(#[$doc])* $kind = sys::$status,)*
        }

        impl ErrorKind {
            pub(crate) fn of(status: sys::tracer_status_t) -> Self {
                match status {
                    $(sys::$status => Self::$kind,)*
                    _ => Self::Remote,
                }
            }
        }
    };
}

kinds! {
    /// A TLV ends early.
    FrameTruncated = TRACER_FRAME_TRUNCATED,
    /// A TLV is malformed.
    FrameInvalid = TRACER_FRAME_INVALID,
    /// A TLV's CRC is wrong.
    CrcFail = TRACER_CRC_FAIL,
    /// TLVs are nested too deeply.
    TooDeep = TRACER_TOO_DEEP,
    /// There is no such vertex, value or link.
    NotFound = TRACER_NOT_FOUND,
    /// The path is not a legal one, or leads nowhere.
    InvalidPath = TRACER_INVALID_PATH,
    /// The path or address is taken.
    InUse = TRACER_IN_USE,
    /// The value is not of the type that is needed.
    TypeMismatch = TRACER_TYPE_MISMATCH,
    /// The vertex has no such field.
    NoSuchField = TRACER_NO_SUCH_FIELD,
    /// Out of memory, or over a limit.
    Backpressure = TRACER_BACKPRESSURE,
    /// The time ran out.
    Timeout = TRACER_TIMEOUT,
    /// A peer found part of a sequence missing.
    Gap = TRACER_GAP,
    /// The caller lacks the right.
    Denied = TRACER_DENIED,
    /// A link on the way is down.
    LinkDown = TRACER_LINK_DOWN,
    /// A peer speaks another version of the protocol.
    VersionMismatch = TRACER_VERSION_MISMATCH,
    /// The node has been shut down or closed, or belongs to the parent process.
    Closed = TRACER_CLOSED,
    /// The call would wait for the thread that made it.
    WouldBlock = TRACER_WOULD_BLOCK,
    /// An argument or option is wrong.
    InvalidArgument = TRACER_INVALID_ARGUMENT,
    /// Something does not fit.
    TooLarge = TRACER_TOO_LARGE,
    /// The operating system refused.
    System = TRACER_SYSTEM,
    /// An error outside the protocol's table, which [`Error::status`] may tell more of.
    Remote = TRACER_REMOTE,
}

/// The status's name, such as `path::not_found`.
impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: any status may be asked about, and the name is static.
        f.pad(unsafe { ffi::name(sys::tracer_status_name(*self as i32)) })
    }
}

/// A failure. It displays as a sentence that names the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Cause>);

/// Boxed, so that a `Result` fits in registers.
#[derive(Clone, PartialEq, Eq)]
struct Cause {
    status: sys::tracer_status_t,
    message: String,
}

impl Error {
    /// An error for a [handler](crate::Handlers) to return. Whoever asked gets only its kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Cause { status: kind as i32, message: message.into() }))
    }

    /// The failure of the call that this thread has just made.
    #[cold]
    pub(crate) fn last(status: sys::tracer_status_t) -> Self {
        // SAFETY: the text lasts until this thread's next failure, and is copied first.
        let message = unsafe { ffi::text(sys::tracer_last_error()) }.into_owned();
        Self(Box::new(Cause { status, message }))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::of(self.0.status)
    }

    /// The C API's status, which is negative.
    pub fn status(&self) -> i32 {
        self.0.status
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind(), self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self::new(kind, kind.to_string())
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::Timeout => io::ErrorKind::TimedOut,
            ErrorKind::Denied => io::ErrorKind::PermissionDenied,
            ErrorKind::LinkDown => io::ErrorKind::NotConnected,
            ErrorKind::WouldBlock => io::ErrorKind::Deadlock,
            ErrorKind::InvalidArgument | ErrorKind::InvalidPath => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

#[inline]
pub(crate) fn check(status: sys::tracer_status_t) -> Result<()> {
    if status < 0 { Err(Error::last(status)) } else { Ok(()) }
}

/// For a call in which the status `none` means only that there was nothing.
#[inline]
pub(crate) fn found(status: sys::tracer_status_t, none: sys::tracer_status_t) -> Result<bool> {
    if status == none { Ok(false) } else { check(status).map(|()| true) }
}
