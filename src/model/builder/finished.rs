//! Tracks whose rows an importer has made itself, and the links between them. They only have to be put in their places.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Builder;
use crate::{
    model::{Content, Interval, Link, ProcessId, ThreadId},
    store::{Packed, Sorter, for_each},
};

/// A thread's track goes by the thread's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Thread(ThreadId),
    Process(ProcessId),
}

#[derive(Default)]
pub(super) struct Finished {
    /// Each with its number and its name.
    waiting: HashMap<Home, VecDeque<(usize, String, Content)>>,
    /// By number, the index of each that has been placed.
    indexes: Vec<u32>,
    links: Packed<Link>,
    pub earliest: Option<i64>,
}

impl Builder {
    /// Tracks are numbered from zero as they come. `span` holds all their slices.
    pub fn finished_track(&mut self, home: Home, name: String, content: Content, span: Interval) -> u32 {
        self.count_events(span, 0);
        let Finished { waiting, indexes, earliest, .. } = &mut self.finished;
        *earliest = Some(earliest.unwrap_or(span.start).min(span.start));
        waiting.entry(home).or_default().push_back((indexes.len(), name, content));
        indexes.push(0);
        indexes.len() as u32 - 1
    }

    /// It names its tracks by their numbers.
    pub fn finished_link(&mut self, link: Link) {
        self.finished.links.push(link);
    }
}

impl Finished {
    pub fn count(&self) -> usize {
        self.indexes.len()
    }

    /// The next track of `home`, which will get this index.
    pub fn take(&mut self, home: Home, index: usize) -> Option<(String, Content)> {
        let (number, name, content) = self.waiting.get_mut(&home)?.pop_front()?;
        self.indexes[number] = index as u32;
        Some((name, content))
    }

    /// Adds the links to `all`, and returns the index of each track.
    pub fn into_links(self, all: &mut Sorter<Link>) -> Vec<u32> {
        let index = |number: u32| self.indexes[number as usize];
        for_each(self.links.seal().iter(), |link| {
            all.push(Link { from_track: index(link.from_track), to_track: index(link.to_track), ..link });
        });
        self.indexes
    }
}
