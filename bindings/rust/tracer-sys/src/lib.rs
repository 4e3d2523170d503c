//! The declarations of `tracer.h`, which documents them. Most programs want the `tracer` crate.
#![no_std]
#![allow(non_camel_case_types)]

include!("bindings.rs");
