//! What a file says about its run, beside its events.

use super::{ArgsId, Key};
use crate::store::{Packed, record};

#[derive(Default)]
pub struct Particulars {
    /// For a process, settings and totals as titles and texts.
    pub facts: Vec<(Key, Vec<(&'static str, String)>)>,
    pub tallies: Vec<Tallied>,
    pub heaps: Vec<(Key, Packed<HeapChange>)>,
}

/// A kind of sample that is one call, and the places among the weights of what is known of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Tallied {
    pub title: &'static str,
    pub count: usize,
    pub bytes: Option<usize>,
    pub time: Option<usize>,
}

record! {
    /// Memory is allocated or, if `bytes` is negative, released.
    pub struct HeapChange {
        pub time: i64,
        pub bytes: i64,
        /// The args of the sample that allocated it, which no other has.
        pub allocation: ArgsId,
    }
}
