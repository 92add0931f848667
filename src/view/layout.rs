//! Which groups and tracks are shown, and how far down each one is. Lengths are CSS pixels.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::{
    analysis::{GroupOutline, Outline, TrackKind, TrackOutline},
    model::TrackId,
    store::sorted_by,
};

pub const ROW_HEIGHT: f64 = 18.0;
pub const COUNTER_HEIGHT: f64 = 40.0;
pub const GROUP_HEIGHT: f64 = 26.0;
/// Above a track's first row and below its last.
pub const TRACK_PADDING: f64 = 4.0;
pub const FOLDED_ROWS: u32 = 2;

const MOST_GROUPS_OPEN: usize = 16;
const MOST_LANE_ROWS_OPEN: u32 = 10;

/// What the user has done to the list of tracks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub collapsed_groups: HashSet<usize>,
    pub folded_tracks: HashSet<TrackId>,
    pub pinned: Vec<TrackId>,
    /// Words that must all be in a track's name or its group's. Commas separate alternatives.
    pub filter: String,
}

impl Arrangement {
    /// Everything is open, unless there is so much that the list would be hard to find one's way in.
    pub fn initial(outline: &Outline) -> Self {
        let tall = |track: &&TrackOutline| track.kind == TrackKind::Lanes && track.rows > MOST_LANE_ROWS_OPEN;
        let groups = outline.groups.len();
        Self {
            collapsed_groups: if groups > MOST_GROUPS_OPEN { (1..groups).collect() } else { HashSet::default() },
            folded_tracks: outline
                .groups
                .iter()
                .flat_map(|group| &group.tracks)
                .filter(tall)
                .map(|track| track.id)
                .collect(),
            ..Self::default()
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
    pub fn reveal(&mut self, outline: &Outline, track: TrackId, row: u32) {
        if row >= FOLDED_ROWS {
            self.folded_tracks.remove(&track);
        }
        let found = outline.groups.iter().enumerate().find_map(|(number, group)| {
            group.tracks.iter().find(|it| it.id == track).map(|track| (number, group, track))
        });
        if let Some((number, group, track)) = found.filter(|_| !self.pinned.contains(&track)) {
            self.collapsed_groups.remove(&number);
            if !passes(&words(&self.filter), group, track) {
                self.filter.clear();
            }
        }
    }
}

fn words(filter: &str) -> Vec<Vec<String>> {
    let alternatives =
        filter.split(',').map(|words| words.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>());
    alternatives.filter(|words| !words.is_empty()).collect()
}

fn passes(alternatives: &[Vec<String>], group: &GroupOutline, track: &TrackOutline) -> bool {
    alternatives.is_empty() || {
        let title = [&*group.name, &group.detail, &track.name, &track.detail].join(" ").to_lowercase();
        alternatives.iter().any(|words| words.iter().all(|word| title.contains(word)))
    }
}

/// A group's heading or one of its tracks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub top: f64,
    pub height: f64,
    /// An index into the outline's groups.
    pub group: usize,
    pub track: Option<PlacedTrack>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedTrack {
    pub id: TrackId,
    /// An index into its group's tracks.
    pub position: usize,
    pub rows: u32,
    pub row_height: f64,
}

impl Entry {
    pub fn row_top(&self, row: u32) -> f64 {
        self.top + TRACK_PADDING + self.track.map_or(0.0, |track| f64::from(row) * track.row_height)
    }

    /// The rows that show between two heights.
    pub fn rows_between(&self, heights: Range<f64>) -> Range<u32> {
        let Some(track) = self.track else { return 0..0 };
        let row_at = |y: f64| (y - self.row_top(0)) / track.row_height;
        (row_at(heights.start) as u32).min(track.rows)..(row_at(heights.end).ceil() as u32).min(track.rows)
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
            Some(track) if row < track.rows => (entry.row_top(row), track.row_height),
            Some(_) => (entry.top + entry.height - TRACK_PADDING, 0.0),
            None => (entry.top + entry.height / 2.0, 0.0),
        })
    }

    fn add_track(&mut self, group: usize, position: usize, track: &TrackOutline, arrangement: &Arrangement) {
        let rows = if arrangement.folded_tracks.contains(&track.id) { track.rows.min(FOLDED_ROWS) } else { track.rows };
        let row_height = if matches!(track.kind, TrackKind::Counter(_)) { COUNTER_HEIGHT } else { ROW_HEIGHT };
        let height = f64::from(rows) * row_height + 2.0 * TRACK_PADDING;
        self.entry_of.insert(track.id, self.entries.len());
        self.entries.push(Entry {
            top: self.height(),
            height,
            group,
            track: Some(PlacedTrack { id: track.id, position, rows, row_height }),
        });
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// These stay at the top while the rest scrolls.
    pub pinned: List,
    pub main: List,
}

impl Layout {
    /// Those in collapsed groups too.
    pub fn tracks(&self) -> Vec<TrackId> {
        self.pinned.entry_of.keys().chain(self.main.entry_of.keys()).copied().collect()
    }

    pub fn new(outline: &Outline, arrangement: &Arrangement) -> Self {
        let (mut layout, mut pinned, words) = (Self::default(), Vec::new(), words(&arrangement.filter));
        for (number, group) in outline.groups.iter().enumerate() {
            let mut heading = None;
            for (position, track) in group.tracks.iter().enumerate() {
                if let Some(rank) = arrangement.pinned.iter().position(|&id| id == track.id) {
                    pinned.push((rank, number, position, track));
                    continue;
                }
                if track.rows == 0 || !passes(&words, group, track) {
                    continue;
                }
                let list = &mut layout.main;
                let heading = *heading.get_or_insert_with(|| {
                    list.entries.push(Entry { top: list.height(), height: GROUP_HEIGHT, group: number, track: None });
                    list.entries.len() - 1
                });
                if arrangement.collapsed_groups.contains(&number) {
                    list.entry_of.insert(track.id, heading);
                } else {
                    list.add_track(number, position, track, arrangement);
                }
            }
        }
        for (_, group, position, track) in sorted_by(pinned, |a, b| a.0.cmp(&b.0)) {
            layout.pinned.add_track(group, position, track, arrangement);
        }
        layout
    }
}
