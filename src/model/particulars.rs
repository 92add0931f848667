//! What a file says about its run, beside its events.

use serde::{Deserialize, Serialize};

use super::{ArgsId, Interval, RecordedId};
use crate::store::{Packed, record};

#[derive(Default)]
pub struct Metadata {
    /// For a process, settings and totals as titles and texts.
    pub facts: Vec<(RecordedId, Vec<(&'static str, String)>)>,
    pub tallies: Vec<CallStats>,
    pub heaps: Vec<(RecordedId, Packed<HeapChange>)>,
    /// They are numbered from 1. An event has the number of its own in the arg that the terms name.
    pub jobs: Vec<Job>,
    pub terms: DisplayNames,
    /// What its times count from, in nanoseconds from 1970, if it says.
    pub clock_base: Option<i64>,
    /// Of its process, among those of a distributed job.
    pub rank: Option<u32>,
    /// A file that has any is one step of a build.
    pub presets: Vec<TablePreset>,
    /// Its slices are the steps of a build, and are named for their outputs, not for what they do.
    pub is_build_log: bool,
    /// If it is a build's log: the path of each object file without its ending, and when the last step that made it began.
    pub compilations: Vec<(String, i64)>,
    /// Stretches that its importer put between runs, and that were never recorded. In order.
    pub gaps: Vec<Interval>,
    /// If its slices have their parents by [calls](super::LinkKind::Call) and not by their rows: the time of those that have none.
    pub time_in_roots: Option<f64>,
}

/// A table that the users of a format will want: a filter and a grouping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TablePreset {
    pub title: String,
    pub filter: String,
    pub by: String,
    /// For the ways in which a row lies within others. Empty if it never does.
    pub chains_title: String,
}

/// One of the jobs that a file records, such as a query. They may overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub text: String,
    pub interval: Interval,
    /// How many it finished.
    pub steps: u32,
    /// The time that it took to be made ready to run.
    pub preparing: i64,
}

/// What the users of a format call things.
#[derive(Clone, Copy, Default)]
pub struct DisplayNames {
    pub step: &'static str,
    pub job: &'static str,
    /// A title.
    pub preparing: &'static str,
    /// The args that say most about a slice.
    pub key_args: &'static [&'static str],
}

/// A kind of sample that is one call, and the places among the weights of what is known of it.
#[derive(Clone, Copy, PartialEq)]
pub struct CallStats {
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
