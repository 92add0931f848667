//! A JSON lexer for gigabytes of nearly valid text. It builds no tree, and says where a value ends.
//!
//! Positions are indexes into a buffer that may stop at any byte.

mod cursor;
mod lazy;
mod nested;
mod number;
mod scan;
mod text;
mod tree;

pub(crate) use cursor::Cursor;
pub(crate) use lazy::{Object, Value};
pub(crate) use nested::{MAX_DEPTH, mended_value_end, value_end};
pub(crate) use number::{Scaled, parse_integer, parse_real, parse_scaled};
pub(crate) use scan::{Stop, is_plain, skip_blanks, string_end};
pub(crate) use text::{contents, decode, quoted, spellings, to_text};
pub use tree::Node;
pub(crate) use tree::{flatten, members};
