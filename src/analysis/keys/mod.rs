//! What events are grouped by, and how each group is named and found again.

pub(crate) mod grouping;
pub(crate) mod location;
pub(crate) mod matching;
mod minified;
mod owners;
pub(crate) mod row_keys;
pub mod table;

pub(crate) mod labels;
pub(crate) mod useful;
