//! The engine: plain Rust with no browser and no I/O.
//!
//! Data flows one way: bytes → [`import`] → [`model`] → [`analysis`] → [`scene`] → [`protocol`] → [`view`].
//! [`code`] reads the binaries and sources that a model refers to.
//! The library exists for this package's binaries and tests; the public API is the custom element.

pub mod analysis;
pub mod code;
pub mod excerpt;
pub mod html_export;
pub mod import;
mod json;
pub mod model;
pub mod parts;
pub mod protocol;
pub mod runtime;
pub mod scene;
pub mod service;
mod store;
pub mod view;
