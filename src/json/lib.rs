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

pub use self::{
    cursor::Cursor,
    lazy::{Object, Value},
    nested::{MAX_DEPTH, repaired_value_end, value_end},
    number::{Scaled, parse_integer, parse_real, parse_scaled},
    scan::{Stop, is_plain, skip_blanks, string_end},
    text::{contents, decode, quoted, spellings, to_text},
    tree::{flatten, members},
};
