//! Reads a call tree, or the events themselves, as the rows of a table.

pub(crate) mod branches;
mod callers;
mod columns;
pub(crate) mod duration_stats;
pub mod durations;
mod events;
pub(crate) mod groups;
pub mod page;
mod reveal;
pub(crate) mod sorted_rows;
mod tree;
mod whole_stacks;
