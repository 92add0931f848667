//! Single events: their details, their parents, and the search for them.

pub mod details;
pub mod kept;
pub mod locate;
pub mod search;
pub(crate) mod span_tree;
