//! Single events: their details, their parents, and the search for them.

pub mod details;
pub mod kept;
pub mod locate;
pub mod screenshots;
pub mod search;
pub mod span_tree;
pub mod warnings;
