use crate::error::check;
use crate::ffi::{c_string, flag};
use crate::{Result, Value, Vertex, sys};
use std::ffi::CStr;
use std::ops::BitOr;
use std::time::{SystemTime, UNIX_EPOCH};

/// A set of rights. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rights(u32);

impl Rights {
    /// To read the value.
    pub const READ: Self = Self(sys::TRACER_RIGHT_READ);
    /// To write a value.
    pub const WRITE: Self = Self(sys::TRACER_RIGHT_WRITE);
    /// To subscribe.
    pub const SUBSCRIBE: Self = Self(sys::TRACER_RIGHT_SUBSCRIBE);
    /// To create a child.
    pub const CREATE: Self = Self(sys::TRACER_RIGHT_CREATE);
    /// To read the access list.
    pub const READ_ACL: Self = Self(sys::TRACER_RIGHT_READ_ACL);
    /// To replace the access list.
    pub const WRITE_ACL: Self = Self(sys::TRACER_RIGHT_WRITE_ACL);
}

impl BitOr for Rights {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

const fn subject(name: &CStr) -> &str {
    let Ok(name) = name.to_str() else { panic!("the header's subjects are ASCII") };
    name
}

/// One entry of an access list.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct AclEntry<'a> {
    subject: &'a str,
    rights: Rights,
    denies: bool,
    inherit: bool,
    expires: Option<SystemTime>,
}

impl<'a> AclEntry<'a> {
    /// The subject that matches every peer.
    pub const EVERYONE: &'static str = subject(sys::TRACER_EVERYONE);
    /// The subject that matches every member of the domain.
    pub const DOMAIN_MEMBERS: &'static str = subject(sys::TRACER_DOMAIN_MEMBERS);

    /// Gives `rights` to `subject`: whom a peer's credentials name, or else the peer's name.
    pub fn allow(subject: &'a str, rights: Rights) -> Self {
        Self { subject, rights, denies: false, inherit: false, expires: None }
    }

    /// Refuses `subject` those rights.
    pub fn deny(subject: &'a str, rights: Rights) -> Self {
        Self { denies: true, ..Self::allow(subject, rights) }
    }

    /// Whether it also applies below the vertex.
    pub fn inherit(self, inherit: bool) -> Self {
        Self { inherit, ..self }
    }

    /// When it stops applying.
    pub fn expires(self, time: SystemTime) -> Self {
        Self { expires: Some(time), ..self }
    }

    fn expires_ns(&self) -> u64 {
        // 0 would be never, so the earliest time is 1.
        self.expires.map_or(0, |time| {
            let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            u64::try_from(since.as_nanos()).unwrap_or(u64::MAX).max(1)
        })
    }
}

/// Access lists. These calls fail under a mount.
impl Vertex {
    /// Replaces the vertex's access list. The first live entry with a peer's subject and the right
    /// decides; where there are entries and none does, the peer is denied.
    pub fn set_acl(&self, entries: &[AclEntry<'_>]) -> Result<()> {
        let subjects: Vec<_> =
            entries.iter().map(|entry| c_string(entry.subject)).collect::<Result<_>>()?;
        let entries: Vec<_> = std::iter::zip(entries, &subjects)
            .map(|(entry, subject)| sys::tracer_acl_entry_t {
                subject: subject.as_ptr(),
                rights: entry.rights.0,
                flags: flag(sys::TRACER_ACL_DENY, entry.denies)
                    | flag(sys::TRACER_ACL_INHERIT, entry.inherit),
                expires_ns: entry.expires_ns(),
            })
            .collect();
        // SAFETY: the handle is open, and the entries and their subjects are copied.
        check(unsafe { sys::tracer_set_acl(self.raw, entries.as_ptr(), entries.len()) })
    }

    /// The vertex's own entries, as the ACL TLV that a peer reads.
    pub fn acl(&self) -> Result<Value> {
        // SAFETY: the handle is open, and the value is the caller's.
        unsafe { Value::given_by(|out| sys::tracer_get_acl(self.raw, out)) }
    }
}
