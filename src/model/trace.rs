//! What the viewer shows: a set of sources on one time axis that starts at zero.

use super::{ArgsStore, Episode, EventId, Group, Interval, Slice, Source, Terms, Track, TrackId};

pub struct Trace {
    sources: Vec<Source>,
}

impl Trace {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { sources }
    }

    pub fn sources(&self) -> impl Iterator<Item = (u32, &Source)> {
        (0..).zip(&self.sources)
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        &mut self.sources
    }

    pub fn source(&self, track: TrackId) -> &Source {
        &self.sources[track.source as usize]
    }

    pub fn args(&self, source: u32) -> &ArgsStore {
        &self.sources[source as usize].args
    }

    /// The time on a source's own clock that lies at zero. Sources are aligned at their starts.
    pub fn origin(&self, source: u32) -> i64 {
        self.sources[source as usize].span.start
    }

    /// Those of the first source that has any, with its terms and its origin.
    pub fn episodes(&self) -> (&[Episode], Terms, i64) {
        let source = self.sources.iter().find(|it| !it.particulars.episodes.is_empty());
        source.map_or_else(Default::default, |it| (&it.particulars.episodes[..], it.particulars.terms, it.span.start))
    }

    pub fn duration(&self) -> i64 {
        self.sources.iter().map(|source| source.span.duration()).max().unwrap_or(0)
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
