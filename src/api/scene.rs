//! The timeline as shapes. Their number depends on the pixels, not on the events.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{
    legend::Coloring,
    parallelism::WorkDefinition,
    plain,
    query::{NameArg, Scope},
    search::SearchQuery,
    trace::{Color, EventId, FlowKind, TrackId, Window},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SceneRequest {
    pub window: Window,
    /// In device pixels, as are all positions in a scene.
    pub width: f64,
    pub pixel_ratio: f64,
    /// The rows on screen.
    pub rows: Vec<(TrackId, Range<u32>)>,
    /// What does not match is dimmed.
    pub search: Option<SearchQuery>,
    /// So is what this leaves out.
    pub scope: Option<Scope>,
    pub scene_options: SceneOptions,
    pub derived: Derived,
}

/// What is worked out from the whole trace, and added to a scene once it is made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    pub coloring: Coloring,
    /// If the track of busy threads is shown, or threads are strips of a heat map.
    pub workload: Option<WorkDefinition>,
    pub has_thread_heat: bool,
    pub name_args: Vec<NameArg>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneOptions {
    pub all_arrows: bool,
    pub hides_idle: bool,
    /// What the scope leaves out is not drawn at all.
    pub hides_filtered: bool,
    /// Arrows bypass the threads that are busy for no more than the trace's duration divided by this.
    pub idle_divisor: Option<u32>,
}

/// It reaches a little past both ends of the window, so that it can be drawn again while the next is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub request: SceneRequest,
    pub rows: Vec<RowScene>,
    pub names: Vec<String>,
    pub arrows: Vec<Arrow>,
    /// There were too many to draw, and these are a sample.
    pub arrows_sampled: bool,
    /// The value at the top of the track of busy threads.
    pub max_busy: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowScene {
    pub track: TrackId,
    pub row: u32,
    pub figure: RowContent,
    /// It is the first of a thread's rows for slices that do not nest in those above.
    pub starts_extra_rows: bool,
}

/// From left to right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RowContent {
    Slices(#[serde(with = "plain")] Vec<Shape>),
    Instants(#[serde(with = "plain")] Vec<Shape>),
    /// `zero` is the height of the value 0, from 0 at the bottom to 1 at the top.
    Counter {
        color: Color,
        zero: f32,
        #[serde(with = "plain")]
        steps: Vec<Step>,
    },
}

impl Scene {
    pub fn row(&self, track: TrackId, row: u32) -> Option<&RowScene> {
        self.rows.iter().find(|drawn| (drawn.track, drawn.row) == (track, row))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    pub left: f32,
    pub right: f32,
    /// The slice that stands for the shape: its longest, or its first match.
    pub index: u32,
    /// How many slices it holds.
    pub count: u32,
    /// Zero for none, or one more than the index.
    pub name: u32,
    pub color: Color,
    /// For a column of narrow slices, how much of it they fill, from 1 to 255. Zero for a wide slice.
    pub fill: u8,
    pub dimmed: u8,
    pub flags: u8,
}

impl Shape {
    pub const UNFINISHED: u8 = 1;
    pub const BEGUN_EARLIER: u8 = 4;
    pub const IDLE: u8 = 8;
    pub const HAS_WARNING: u8 = 0x40;
    pub const AWAITS: u8 = 0x80;

    /// Its thread does no work of its own in it.
    #[inline(always)]
    pub fn is_pale(&self) -> bool {
        self.flags & (Self::IDLE | Self::AWAITS) != 0
    }

    /// An index into the scene's names, if there is room for one.
    #[inline(always)]
    pub fn name(&self) -> Option<usize> {
        (self.name as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn is_dimmed(&self) -> bool {
        self.dimmed != 0
    }

    #[inline(always)]
    pub fn is_unfinished(&self) -> bool {
        self.flags & Self::UNFINISHED != 0
    }

    #[inline(always)]
    pub fn has_begun_earlier(&self) -> bool {
        self.flags & Self::BEGUN_EARLIER != 0
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.flags & Self::IDLE != 0
    }
}

/// Heights run from 0 at the bottom of the track to 1 at its top.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    pub x: f32,
    pub low: f32,
    pub high: f32,
    /// The height that holds until the next step, and its point.
    pub last: f32,
    pub index: u32,
    pub count: u32,
}

impl Step {
    /// The index of a step that is worked out, and is no point of the file.
    pub const DERIVED: u32 = u32::MAX;
}

/// Each end is an event and a time from the start of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub from: (EventId, i64),
    pub to: (EventId, i64),
    pub kind: FlowKind,
}

/// Works out what a scene with this search and this scope dims, and what it derives, so that no scene has to wait for that.
/// The response has the tracks of which the scope keeps anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrepareRequest {
    pub search: Option<SearchQuery>,
    pub scope: Option<Scope>,
    pub derived: Derived,
}

impl SceneRequest {
    /// Whether it asks for nothing that has to be derived from the whole trace.
    pub fn is_basic(&self) -> bool {
        self.derived == Derived::default() && self.scene_options.idle_divisor.is_none()
    }
}

impl PrepareRequest {
    pub fn is_basic(&self) -> bool {
        self.derived == Derived::default()
    }
}
