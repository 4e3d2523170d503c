//! One program, so that it is linked once.

#[cfg(feature = "tokio")]
mod asynchronous;
mod callbacks;
mod handlers;
mod hardware;
mod lifetimes;
mod links;
#[cfg(feature = "bytemuck")]
mod pod;
mod publishing;
mod receiving;
mod support;
mod tlv;
