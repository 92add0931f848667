//! Single events: their details, and ways to find one.

use serde::{Deserialize, Serialize};

use crate::{
    query::{Function, RowKey},
    trace::{ArgTree, Color, EventId, FlowKind, Interval, ThreadState, TrackId},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EventKind {
    Slice {
        self_time: i64,
        unfinished: bool,
    },
    /// A thread state, or with no state a CPU's or a device's slice. One that is open lacks a start or an end.
    Sched {
        state: Option<ThreadState>,
        is_open: bool,
    },
    Instant,
    /// A counter's value, and how it differs from the one before.
    Point {
        value: f64,
        change: Option<f64>,
    },
}

/// Enough for a tooltip or a line in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventSummary {
    pub id: EventId,
    pub kind: EventKind,
    pub name: String,
    pub color: Color,
    pub interval: Interval,
    pub track: String,
}

/// A flow as seen from one of its ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub name: String,
    pub kind: FlowKind,
    pub other: EventSummary,
    pub from_time: i64,
    pub to_time: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventDetails {
    pub summary: EventSummary,
    pub category: String,
    /// None for a counter.
    pub function: Option<Function>,
    pub group: String,
    /// The start as the file gives it.
    pub clock_time: i64,
    pub args: ArgTree,
    /// The path of the arg that its file shows after its name, or empty.
    pub name_arg: String,
    pub warning: Option<Warning>,
    /// The stack in its args, from the leaf.
    pub stack: Vec<RowKey>,
    /// A JPEG file in base64, if it is a screenshot.
    pub image: Option<String>,
    pub parent: Option<EventSummary>,
    /// In time order. If there are too many to list, the longest, longest first.
    pub children: Vec<EventSummary>,
    pub child_count: usize,
    /// The earliest, if there are too many to list.
    pub incoming: Vec<Connection>,
    pub outgoing: Vec<Connection>,
    pub incoming_count: usize,
    pub outgoing_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventLocator {
    pub name: String,
    /// Of those with the name, it is the longest, or the longest that is under way at this time.
    pub time: Option<i64>,
    /// One on these tracks, and then one that touches this time, goes before any that is longer.
    pub preferred: (Vec<TrackId>, Option<Interval>),
    /// With these, the start of its name is enough.
    pub exactly: Option<(TrackId, Interval)>,
}

impl From<&EventSummary> for EventLocator {
    fn from(summary: &EventSummary) -> Self {
        Self { name: summary.name.clone(), exactly: Some((summary.id.track, summary.interval)), ..Self::default() }
    }
}

/// The response has the event's key args too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventSummaryRequest(pub EventId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventDetailsRequest(pub EventId);

/// The first event of the first of these rows that has any in its interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstEventRequest(pub Vec<(TrackId, u32, Interval)>);

/// The screenshots at these places among those of the summary, each a JPEG file in base64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScreenshotsRequest(pub Vec<u32>);

/// Why a slice is marked on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Warning {
    LongTask,
    ForcedLayout,
}

impl Warning {
    pub fn title(self) -> &'static str {
        match self {
            Self::LongTask => "Long task",
            Self::ForcedLayout => "Forced layout",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::LongTask => "Input waits until it ends.",
            Self::ForcedLayout => "A script read a size after changing the page.",
        }
    }
}
