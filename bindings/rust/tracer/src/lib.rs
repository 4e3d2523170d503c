//! Brokerless, zero-copy publish/subscribe, on `libtracer`.
//!
//! A [`Node`] holds a tree of vertices. Publishing at a [`Vertex`] hands one immutable [`Value`] to
//! every subscription at or above its path: in this process, on this machine once the node has
//! [joined](Node::join) the domain, or across a [link](Node::connect).
//!
//! ```
//! let node = tracer::Node::open()?;
//! let sensors = node.subscribe("/sensor")?;
//! node.vertex("/sensor/temp")?.publish("21.5")?;
//!
//! let sample = sensors.recv()?;
//! assert_eq!((sample.path(), &sample[..]), ("/sensor/temp", &b"21.5"[..]));
//! node.close()?;
//! # Ok::<(), tracer::Error>(())
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `tokio` | A `Stream` of samples, and remote calls as futures |
//! | `bytemuck` | Publishing and viewing plain structs |

// With 32-bit counts, a loop of `mem::forget(value.clone())` could wrap one and free a live value.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
compile_error!("the tracer crate needs 64-bit Linux");

mod acl;
mod allocator;
#[cfg(feature = "tokio")]
mod asynchronous;
mod cancel;
mod device;
mod error;
mod ffi;
mod handlers;
mod http;
mod inspect;
mod link;
mod loan;
mod memory;
mod node;
mod node_options;
mod owner;
mod panics;
mod parts;
#[cfg(feature = "bytemuck")]
mod pod;
mod register;
mod registry;
mod remote;
mod sample;
mod subscriber;
mod subscription;
pub mod tlv;
mod value;
mod vertex;
mod vertex_options;

pub use acl::{AclEntry, Rights};
#[cfg(feature = "tokio")]
pub use asynchronous::{Reply, SampleStream};
pub use cancel::Cancel;
pub use device::{Device, DeviceLoan, DeviceMemory};
pub use error::{Error, ErrorKind, Result};
pub use handlers::Handlers;
pub use http::HttpRequest;
pub use inspect::{Inspect, Record, RecordKind};
pub use link::LinkState;
pub use loan::Loan;
pub use memory::{Memory, Pool};
pub use node::Node;
pub use node_options::{LogLevel, NodeOptions, Spin};
pub use owner::FieldAccess;
pub use panics::Panic;
pub use parts::Part;
pub use register::{Register, Seqlock};
pub use sample::{Batch, Sample};
pub use subscriber::{Iter, Subscriber};
pub use subscription::{State, SubscribeOptions, Subscription};
pub use tracer_sys as sys;
pub use value::Value;
pub use vertex::{Published, Vertex};
pub use vertex_options::{Delivery, Retention, VertexOptions};

/// The timeout that never runs out. A request to another node ends at the node's
/// [`request_timeout`](NodeOptions::request_timeout) instead.
pub const FOREVER: std::time::Duration = std::time::Duration::MAX;

/// The version of the library that is linked, such as `0.1.0`.
pub fn version() -> &'static str {
    // SAFETY: the string is static.
    unsafe { ffi::name(sys::tracer_version()) }
}

#[cfg(doctest)]
#[doc = include_str!("../tests/compile_fail.md")]
struct CompileFail;

#[cfg(all(doctest, feature = "tokio", feature = "bytemuck"))]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
