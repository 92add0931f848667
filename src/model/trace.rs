//! What the viewer shows: a set of sources on one time axis that starts at zero.

use super::{
    ArgsStore, Episode, EventId, Group, Interval, Member, Note, Placement, Slice, Source, Terms, Track, TrackId,
};

#[derive(Default)]
pub struct Trace {
    /// Those that are on, side by side.
    pub(super) sources: Vec<Source>,
    pub(super) seats: Vec<Seat>,
    /// Those that are off, each after its place among the members.
    pub(super) resting: Vec<(usize, Source)>,
    /// The sources of removed members, by their ids. They are kept for an undo.
    pub(super) removed: foldhash::HashMap<u32, Source>,
    /// Removed members that are no longer listed.
    pub(super) unlisted: Vec<Member>,
    /// In the order in which they came.
    pub members: Vec<Member>,
    /// About the set, and not about one source.
    pub notes: Vec<Note>,
}

/// Where a source is in the trace.
#[derive(Clone, Copy, Default)]
pub struct Seat {
    pub member: usize,
    /// The time on the source's own clock that lies at zero.
    pub origin: i64,
    /// Counted among the sides that have files.
    pub side: usize,
    /// The others are compared with it.
    pub is_baseline: bool,
    /// Files are numbered from 1, and one whose processes have numbers takes one for each.
    pub first_number: u32,
    /// Episodes are numbered through the files of a side.
    pub episodes_before: u32,
}

impl Trace {
    pub fn new(name: String, source: Source) -> Self {
        Self {
            seats: vec![Seat { origin: source.span.start, first_number: 1, ..Seat::default() }],
            members: vec![Member::new(name, 0, Placement::CURRENT, &source)],
            sources: vec![source],
            ..Self::default()
        }
    }

    pub(crate) fn seat(&self, source: u32) -> Seat {
        self.seats[source as usize]
    }

    pub fn member(&self, source: u32) -> &Member {
        &self.members[self.seat(source).member]
    }

    pub fn estimated_bytes(&self) -> u64 {
        let idle = self.resting.iter().map(|(_, source)| source).chain(self.removed.values());
        self.sources.iter().chain(idle).map(|source| source.estimated_bytes).sum()
    }

    pub fn is_merged(&self) -> bool {
        self.sources.len() > 1
    }

    /// Among the files of a build, each one's totals would only be in the way.
    pub(crate) fn is_shown(&self, source: &Source, track: &Track) -> bool {
        !(self.is_merged() && source.is_restating(track))
    }

    /// All but a baseline. What is not a comparison is about these.
    pub(crate) fn own_sources(&self) -> impl Iterator<Item = (u32, &Source)> + Clone {
        self.sources().filter(|it| !self.seat(it.0).is_baseline)
    }

    pub fn sources(&self) -> impl Iterator<Item = (u32, &Source)> + Clone {
        (0..).zip(&self.sources)
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        &mut self.sources
    }

    pub fn source(&self, track: TrackId) -> &Source {
        &self.sources[track.source as usize]
    }

    pub fn source_at(&self, id: u32) -> &Source {
        &self.sources[id as usize]
    }

    pub fn args(&self, source: u32) -> &ArgsStore {
        &self.sources[source as usize].args
    }

    pub fn origin(&self, source: u32) -> i64 {
        self.seat(source).origin
    }

    /// Those of the first side that is no baseline, each with its number and its time in the trace.
    pub fn episodes(&self) -> impl Iterator<Item = (u32, &Episode, Interval)> + Clone {
        let side = self.own_sources().next().map(|it| self.seat(it.0).side);
        self.sources().filter(move |it| Some(self.seat(it.0).side) == side).flat_map(|(id, source)| {
            let Seat { origin, episodes_before, .. } = self.seat(id);
            let numbered = (episodes_before + 1..).zip(&source.particulars.episodes);
            numbered.map(move |(number, episode)| (number, episode, episode.interval.shifted(-origin)))
        })
    }

    /// Those of the first source that has episodes.
    pub fn terms(&self) -> Terms {
        let source = self.sources.iter().find(|it| !it.particulars.episodes.is_empty());
        source.map_or_else(Terms::default, |it| it.particulars.terms)
    }

    pub fn duration(&self) -> i64 {
        self.sources().map(|(id, source)| source.span.end.saturating_sub(self.origin(id))).max().unwrap_or(0)
    }

    pub fn tracks(&self) -> impl Iterator<Item = (TrackId, &Track)> {
        self.sources().flat_map(|(source, contents)| {
            (0..).zip(&contents.tracks).map(move |(index, track)| (TrackId { source, index }, track))
        })
    }

    pub fn track(&self, id: TrackId) -> Option<&Track> {
        self.sources.get(id.source as usize)?.tracks.get(id.index as usize)
    }

    pub fn group_of(&self, track: TrackId) -> &Group {
        let groups = &self.source(track).groups;
        &groups[groups.partition_point(|group| group.tracks.end <= track.index as usize)]
    }

    pub(crate) fn first_in(&self, id: TrackId, row: u32, during: Interval) -> Option<EventId> {
        let slices = self.track(id)?.rows().get(row as usize)?;
        let during = during.shifted(self.origin(id.source));
        Some(EventId::new(id, row as usize, slices.overlapping(during).next()?))
    }

    /// With its times on its source's clock.
    pub fn slice(&self, id: EventId) -> Option<Slice> {
        self.track(id.track)?.rows().get(id.row as usize)?.slices.get(id.index as usize)
    }

    /// Where a slice, instant or counter point lies, from the start of the trace.
    pub fn interval(&self, id: EventId) -> Option<Interval> {
        let (start, end) = match self.track(id.track)?.counter() {
            Some(counter) => counter.points.get(id.index as usize).map(|point| (point.time, point.time))?,
            None => self.slice(id).map(|slice| (slice.start, slice.end()))?,
        };
        let origin = self.origin(id.track.source);
        Some(Interval { start: start - origin, end: end - origin })
    }
}
