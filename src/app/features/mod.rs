//! The timeline and the panels.

pub mod common;
pub mod panels;
pub mod timeline;
