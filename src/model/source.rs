//! One imported file. It never changes once built.

use std::ops::Range;

use super::{ArgsStore, Counter, Interval, Key, Labels, Links, Metrics, Note, Row, Samples, Stacks};

pub struct Source {
    pub format: &'static str,
    /// From the first event to the end of the last, on the file's clock.
    pub span: Interval,
    pub groups: Vec<Group>,
    /// In the order shown, group by group.
    pub tracks: Vec<Track>,
    pub links: Links,
    pub labels: Labels,
    /// Those of its samples.
    pub stacks: Stacks,
    pub metrics: Metrics,
    pub args: ArgsStore,
    pub notes: Vec<Note>,
    pub totals: Totals,
}

/// A process, or the events that belong to none.
pub struct Group {
    pub name: String,
    /// What tells it from others of its name, such as its pid.
    pub detail: String,
    pub process: Option<Key>,
    pub tracks: Range<usize>,
}

pub struct Track {
    pub name: String,
    pub detail: String,
    /// A thread's slices and its samples are two tracks, one after the other.
    pub thread: Option<Key>,
    pub content: Content,
}

pub enum Content {
    /// One thread: its instants, its slices by depth, then rows for those that do not nest.
    Thread(Vec<Row>),
    /// Events tied to no thread. Overlapping ones stand in lanes, one below the other.
    Lanes(Vec<Row>),
    Counter(Counter),
    Samples(Samples),
}

impl Track {
    /// None for a counter.
    pub fn rows(&self) -> &[Row] {
        match &self.content {
            Content::Thread(rows) | Content::Lanes(rows) => rows,
            Content::Samples(samples) => &samples.chart,
            Content::Counter(_) => &[],
        }
    }

    pub fn samples(&self) -> Option<&Samples> {
        if let Content::Samples(samples) = &self.content { Some(samples) } else { None }
    }

    pub fn counter(&self) -> Option<&Counter> {
        if let Content::Counter(counter) = &self.content { Some(counter) } else { None }
    }

    pub fn title(&self) -> String {
        titled(&self.name, &self.detail)
    }
}

impl Group {
    pub fn title(&self) -> String {
        titled(&self.name, &self.detail)
    }
}

fn titled(name: &str, detail: &str) -> String {
    if detail.is_empty() { name.into() } else { format!("{name} · {detail}") }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub slices: u64,
    pub slice_duration: i128,
    pub instants: u64,
    pub counter_points: u64,
}
