//! Exports that need both the analyses and the page's words.

pub mod command;
pub mod csv;
pub mod html;
