//! Tracks whose rows an importer has made itself, and the flows between them. They only have to be put in their places.

use std::collections::VecDeque;

use foldhash::HashMap;
use store::{Packed, Sorter, for_each};

use crate::{
    flows::Flow,
    ids::{ProcessId, ThreadId},
    trace_file::Content,
};

/// A thread's track goes by the thread's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrackParent {
    Thread(ThreadId),
    Process(ProcessId),
}

#[derive(Default)]
pub struct Finished {
    /// Each with its number and its name.
    pub waiting: HashMap<TrackParent, VecDeque<(usize, String, Content)>>,
    /// By number, the index of each that has been placed.
    pub indexes: Vec<u32>,
    pub flows: Packed<Flow>,
    pub earliest: Option<i64>,
}

impl Finished {
    pub fn count(&self) -> usize {
        self.indexes.len()
    }

    /// The next track of `home`, which will get this index.
    pub fn take(&mut self, home: TrackParent, index: usize) -> Option<(String, Content)> {
        let (number, name, content) = self.waiting.get_mut(&home)?.pop_front()?;
        self.indexes[number] = index as u32;
        Some((name, content))
    }

    /// Adds the flows to `all`, and returns the index of each track.
    pub fn into_flows(self, all: &mut Sorter<Flow>) -> Vec<u32> {
        let index = |number: u32| self.indexes[number as usize];
        for_each(self.flows.seal().iter(), |flow| {
            all.push(Flow { from_track: index(flow.from_track), to_track: index(flow.to_track), ..flow });
        });
        self.indexes
    }
}
