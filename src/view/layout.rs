//! Which groups and tracks are shown, and how far down each one is. Lengths are CSS pixels.

use std::ops::Range;

use api::{
    query::TrackFilter,
    trace::{GroupInfo, Prominence, TraceInfo, TrackId, TrackInfo, TrackKind, is_busy_enough},
};
use foldhash::{HashMap, HashSet};

use crate::track_order::{ListedTrack, by_load, prominent_groups};

pub const ROW_HEIGHT: f64 = 18.0;
pub(crate) const COUNTER_HEIGHT: f64 = 40.0;
pub(crate) const GROUP_HEIGHT: f64 = 26.0;
/// Above a track's first row and below its last.
pub(crate) const TRACK_PADDING: f64 = 4.0;
pub const FOLDED_ROWS: u32 = 2;
/// Making a larger chart would hold up the table for a second or more.
const MAX_SLICES_UNFOLDED: u64 = 10_000_000;
/// The marks of waits lie over the top edge of their track.
const MARK_HEIGHT: f64 = 8.0;
/// The strips of a heat map are as high as lets those of a group fit this, within bounds.
const HEAT_HEIGHTS: (f64, f64) = (3.0, 15.0);
const ROOM_FOR_SHARES: f64 = 150.0;
const ROOM_FOR_HEAT: f64 = 1200.0;

const MAX_GROUPS_OPEN: usize = 16;
const MAX_LANE_ROWS_OPEN: u32 = 10;
const MAX_LANE_ROWS_ALONE: u32 = 200;
const MAX_RESOURCES_OPEN: usize = 8;

/// What the user has done to the list of tracks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub collapsed_groups: HashSet<usize>,
    /// They are not listed at all.
    pub dropped_groups: Vec<usize>,
    pub folded_tracks: HashSet<TrackId>,
    pub pinned: Vec<TrackId>,
    /// A [`TrackFilter`].
    pub filter: String,
    /// The tables count the tracks that the filter above hides, too.
    pub counts_hidden_tracks: bool,
    /// What the scope leaves out is hidden, and not only dimmed.
    pub hides_filtered: bool,
    /// The tracks that matter come first, and near-idle ones last, under a line that counts them.
    pub is_by_load: bool,
    pub shows_near_idle: bool,
    pub hides_sleeps: bool,
    /// The flame charts of samples, which would push threads that wakeup each other far apart.
    pub hides_stacks: bool,
    /// Samples that are drawn among their thread's slices have their own track too.
    pub shows_merged_samples: bool,
    pub is_by_flows: bool,
    /// Threads are hidden unless they are busy for longer than the trace's duration divided by this.
    pub idle_divisor: Option<u32>,
    pub shows_busy_threads: bool,
    /// Each is one strip of a heat map.
    pub has_counter_heat: bool,
    pub has_thread_heat: bool,
}

impl Arrangement {
    /// Everything is open, unless there is so much that the list would be hard to find one's way in.
    pub fn initial(trace_info: &TraceInfo) -> Self {
        let is_in_lanes = |track: &TrackInfo| matches!(track.kind, TrackKind::Lanes | TrackKind::Resource);
        // Lanes would push threads out of view, unless they are all that there is.
        let has_threads = trace_info.tracks().any(|track| track.busy.is_some());
        let max_rows = if has_threads { MAX_LANE_ROWS_OPEN } else { MAX_LANE_ROWS_ALONE };
        let tall = |track: &&TrackInfo| {
            track.deferred_slices > MAX_SLICES_UNFOLDED || is_in_lanes(track) && track.rows > max_rows
        };
        // The steps of a build or the ranks of a job, close below each other, show when each ran.
        let has_parts = trace_info.summary.file_infos.len() > 1
            && (trace_info.summary.has_build_steps || trace_info.summary.has_gpu_ops);
        let is_schedule = trace_info.summary.switches > 0;
        // The lanes of a query or of a build's log are alike, and a request's services stand in the order of its calls.
        let is_by_load = has_threads && trace_info.summary.jobs == 0 && !has_parts;
        let prominent = prominent_groups(trace_info, is_by_load);
        let is_crowded = prominent.len() > MAX_GROUPS_OPEN && !has_parts && !trace_info.summary.has_gpu_ops;
        // Threads of one row each, the busiest first, are not hard to find one's way in.
        let collapsed_groups = match is_schedule {
            true => {
                let is_large =
                    |tracks: &[TrackInfo]| tracks.len() > MAX_RESOURCES_OPEN && tracks[0].kind == TrackKind::Resource;
                (0..trace_info.groups.len()).filter(|&group| is_large(&trace_info.groups[group].tracks)).collect()
            }
            false => prominent.into_iter().skip(1).filter(|_| is_crowded).collect(),
        };
        Self {
            collapsed_groups,
            is_by_load,
            hides_stacks: is_schedule,
            shows_busy_threads: trace_info.summary.jobs > 0,
            folded_tracks: trace_info.tracks().filter(|track| tall(track) || has_parts).map(|track| track.id).collect(),
            ..Self::default()
        }
    }

    fn is_heat(&self, track: &TrackInfo) -> bool {
        match track.kind {
            TrackKind::Counter { .. } => track.is_share || self.has_counter_heat,
            _ => track.busy.is_some() && self.has_thread_heat,
        }
    }

    /// What the user is looking for should not be hidden in a collapsed group.
    pub fn set_filter(&mut self, filter: String) {
        if !filter.is_empty() {
            self.collapsed_groups.clear();
        }
        self.filter = filter;
    }

    /// Opens whatever hides a row.
    pub fn reveal(&mut self, trace_info: &TraceInfo, track: TrackId, row: u32) {
        if row >= FOLDED_ROWS {
            self.folded_tracks.remove(&track);
        }
        let found = trace_info.groups.iter().enumerate().find_map(|(number, group)| {
            group.tracks.iter().find(|listed| listed.id == track).map(|track| (number, group, track))
        });
        if let Some((number, group, track)) = found.filter(|_| !self.pinned.contains(&track) && !track.is_of_query()) {
            self.collapsed_groups.remove(&number);
            if !passes(&TrackFilter::new(&self.filter), group, track) {
                self.filter.clear();
            }
            self.has_thread_heat &= track.busy.is_none();
            self.shows_near_idle |= self.is_by_load && track.prominence == Prominence::NearIdle;
            self.shows_merged_samples |= track.is_merged;
            self.hides_stacks &= track.kind != TrackKind::Samples;
            self.idle_divisor
                .take_if(|divisor| !is_busy_enough(track.busy, trace_info.summary.duration, Some(*divisor)));
        }
    }
}

fn passes(filter: &TrackFilter, group: &GroupInfo, track: &TrackInfo) -> bool {
    filter.keeps([&group.name, &group.detail, &track.name, &track.detail, &track.subject])
}

/// A group's heading or one of its tracks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub top: f64,
    pub height: f64,
    /// An index into the trace info's groups.
    pub group: usize,
    pub track: Option<PlacedTrack>,
    /// If it is the line above the near-idle tracks, how many they are.
    pub near_idle: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedTrack {
    pub id: TrackId,
    /// An index into its group's tracks.
    pub position: usize,
    pub rows: u32,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Rows,
    /// Its first row has no room of its own.
    MarkedRows,
    Curve,
    /// A strip of a heat map, of this height.
    Heat(f64),
}

impl PlacedTrack {
    fn height(self) -> f64 {
        match self.form {
            Form::Heat(height) => height,
            Form::Curve => COUNTER_HEIGHT + 2.0 * TRACK_PADDING,
            form => f64::from(self.rows - u32::from(form == Form::MarkedRows)) * ROW_HEIGHT + 2.0 * TRACK_PADDING,
        }
    }

    /// The top of a row, from that of the track, and its height.
    pub fn place_of(self, row: u32) -> (f64, f64) {
        match self.form {
            Form::Heat(height) => (0.0, height),
            Form::Curve => (TRACK_PADDING, COUNTER_HEIGHT),
            Form::MarkedRows if row == 0 => (0.0, MARK_HEIGHT),
            form => (TRACK_PADDING + f64::from(row - u32::from(form == Form::MarkedRows)) * ROW_HEIGHT, ROW_HEIGHT),
        }
    }

    /// The nearest to a height from the top of the track.
    pub(crate) fn row_at(self, y: f64) -> u32 {
        let is_below_marks = self.form == Form::MarkedRows && y >= MARK_HEIGHT;
        (((y - TRACK_PADDING) / ROW_HEIGHT) as u32).saturating_add(is_below_marks.into()).min(self.rows - 1)
    }
}

impl Entry {
    /// The rows that show between two heights.
    pub fn rows_between(&self, heights: Range<f64>) -> Range<u32> {
        self.track.map_or(0..0, |track| {
            track.row_at(heights.start - self.top)..track.row_at(heights.end - self.top + MARK_HEIGHT) + 1
        })
    }
}

/// Entries one below the other, which scroll together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    entries: Vec<Entry>,
    /// The entry of each track, or the heading of the collapsed group that hides it.
    entry_of: HashMap<TrackId, usize>,
}

impl List {
    pub fn height(&self) -> f64 {
        self.entries.last().map_or(0.0, |last| last.top + last.height)
    }

    pub fn between(&self, heights: Range<f64>) -> &[Entry] {
        let first = self.entries.partition_point(|entry| entry.top + entry.height <= heights.start);
        let below = &self.entries[first..];
        &below[..below.partition_point(|entry| entry.top < heights.end)]
    }

    /// The top and height of a row, or of whatever hides it.
    pub fn place_of(&self, track: TrackId, row: u32) -> Option<(f64, f64)> {
        let entry = self.entries[*self.entry_of.get(&track)?];
        Some(match entry.track {
            Some(track) if row < track.rows => (entry.top + track.place_of(row).0, track.place_of(row).1),
            Some(_) => (entry.top + entry.height - TRACK_PADDING, 0.0),
            None => (entry.top + entry.height / 2.0, 0.0),
        })
    }

    /// Returns its place.
    fn add_heading(&mut self, group: usize, near_idle: Option<usize>) -> usize {
        self.entries.push(Entry { top: self.height(), height: GROUP_HEIGHT, group, track: None, near_idle });
        self.entries.len() - 1
    }

    fn add(&mut self, group: usize, track: PlacedTrack) {
        self.entry_of.insert(track.id, self.entries.len());
        self.entries.push(Entry {
            top: self.height(),
            height: track.height(),
            group,
            track: Some(track),
            near_idle: None,
        });
    }
}

/// `heat` is the height of a strip in its group.
fn placed(position: usize, track: &TrackInfo, arrangement: &Arrangement, heat: f64) -> PlacedTrack {
    let rows = if arrangement.folded_tracks.contains(&track.id) { track.rows.min(FOLDED_ROWS) } else { track.rows };
    let (rows, form) = match track.kind {
        _ if arrangement.is_heat(track) => (1, Form::Heat(heat)),
        TrackKind::Counter { .. } => (rows, Form::Curve),
        _ => (rows, if track.has_wait_marks { Form::MarkedRows } else { Form::Rows }),
    };
    PlacedTrack { id: track.id, position, rows, form }
}

fn heat_height(group: &GroupInfo, arrangement: &Arrangement) -> f64 {
    let strips = group.tracks.iter().filter(|track| arrangement.is_heat(track)).count();
    let room = if group.tracks.iter().all(|track| track.is_share) { ROOM_FOR_SHARES } else { ROOM_FOR_HEAT };
    (room / strips as f64).floor().clamp(HEAT_HEIGHTS.0, HEAT_HEIGHTS.1)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// These, and after them a baseline, stay at the top while the rest scrolls.
    pub pinned: List,
    pub main: List,
}

impl Layout {
    pub fn has(&self, track: TrackId) -> bool {
        self.main.entry_of.contains_key(&track) || self.pinned.entry_of.contains_key(&track)
    }

    /// Those in collapsed groups too.
    pub fn tracks(&self) -> Vec<TrackId> {
        let all = self.pinned.entry_of.keys().chain(self.main.entry_of.keys());
        all.copied().filter(|&id| id != TrackId::BUSY_THREADS).collect()
    }

    pub fn new(trace_info: &TraceInfo, arrangement: &Arrangement) -> Self {
        Self::ordered(trace_info, arrangement, &[], None)
    }

    /// The tracks in `order` leave their groups, and come first. If there are `kept` tracks, in order, only those are listed.
    pub fn ordered(
        trace_info: &TraceInfo,
        arrangement: &Arrangement,
        order: &[TrackId],
        kept: Option<&[TrackId]>,
    ) -> Self {
        let (mut layout, mut pinned, filter) = (Self::default(), Vec::new(), TrackFilter::new(&arrangement.filter));
        let (ranks, mut first, mut rest): (HashMap<_, _>, _, _) =
            (order.iter().copied().zip(0..).collect(), Vec::new(), Vec::new());
        let heats: Vec<_> = trace_info.groups.iter().map(|group| heat_height(group, arrangement)).collect();
        let add = |list: &mut List, group: usize, position, track: &TrackInfo| {
            list.add(group, placed(position, track, arrangement, heats[group]))
        };
        if arrangement.shows_busy_threads {
            layout.pinned.add(0, PlacedTrack { id: TrackId::BUSY_THREADS, position: 0, rows: 1, form: Form::Curve });
        }
        for (number, group) in
            trace_info.groups.iter().enumerate().filter(|&(number, _)| !arrangement.dropped_groups.contains(&number))
        {
            for (position, track) in group.tracks.iter().enumerate() {
                // One strip stands for all of a thread's tracks.
                let is_same_thread = |other: &TrackInfo| {
                    (&other.name, &other.detail, other.busy) == (&track.name, &track.detail, track.busy)
                        && other.kind != track.kind
                };
                let is_repeat =
                    arrangement.is_heat(track) && group.tracks[..position].last().is_some_and(is_same_thread);
                let is_shown = track.rows > 0
                    && !is_repeat
                    && (!track.is_merged || arrangement.shows_merged_samples)
                    && !(arrangement.hides_stacks && track.kind == TrackKind::Samples)
                    && is_busy_enough(track.busy, trace_info.summary.duration, arrangement.idle_divisor)
                    && passes(&filter, group, track)
                    && kept.is_none_or(|kept| kept.binary_search(&track.id).is_ok());
                match (arrangement.pinned.iter().position(|&id| id == track.id), ranks.get(&track.id)) {
                    _ if track.id.is_of_query() => pinned.push((usize::MAX, number, position, track)),
                    (Some(rank), _) => pinned.push((rank, number, position, track)),
                    _ if !is_shown => {}
                    (_, Some(&rank)) => first.push((rank, number, position, track)),
                    _ => rest.push((number, position, track)),
                }
            }
        }
        pinned.sort_by_key(|&(rank, ..)| rank);
        for (_, group, position, track) in pinned {
            add(&mut layout.pinned, group, position, track);
        }
        first.sort_by_key(|&(rank, ..)| rank);
        for (_, group, position, track) in first {
            add(&mut layout.main, group, position, track);
        }
        let add_groups = |layout: &mut Self, listed: &[ListedTrack]| {
            for tracks in listed.chunk_by(|a, b| a.0 == b.0) {
                let group = tracks[0].0;
                let list = if trace_info.groups[group].is_baseline { &mut layout.pinned } else { &mut layout.main };
                let heading = list.add_heading(group, None);
                for &(_, position, track) in tracks {
                    if arrangement.collapsed_groups.contains(&group) {
                        list.entry_of.insert(track.id, heading);
                    } else {
                        add(list, group, position, track);
                    }
                }
            }
        };
        // What the user has searched for is never folded.
        let may_fold = filter.is_empty() && kept.is_none() && !arrangement.has_thread_heat;
        let (rest, near_idle) =
            if arrangement.is_by_load { by_load(trace_info, rest, may_fold) } else { (rest, Vec::new()) };
        add_groups(&mut layout, &rest);
        if let Some(&(group, ..)) = near_idle.first() {
            let line = layout.main.add_heading(group, Some(near_idle.len()));
            if arrangement.shows_near_idle {
                add_groups(&mut layout, &near_idle);
            } else {
                layout.main.entry_of.extend(near_idle.iter().map(|&(.., track)| (track.id, line)));
            }
        }
        layout
    }
}
