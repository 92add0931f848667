//! Comparing: a profile then has one set of sums for each side, and every view reads them all.

pub mod diff;
pub(crate) mod names;
pub(crate) mod reading;
pub mod runs;
pub mod statistics;
