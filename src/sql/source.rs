//! What the tables of one query read from.

use api::trace::{EventId, FileSettings, TrackId};
use model::{FrameId, Row, StringId, Trace, TraceFile, Track};
use store::Field;

use crate::{
    args::Readers,
    catalog::{Catalog, NumberedTrack},
    limits::Limits,
    relation::EventKind,
    table::{Partitions, Place},
};

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub trace: &'a Trace,
    pub catalog: &'a Catalog,
    pub limits: &'a Limits,
    pub readers: &'a Readers<'a>,
}

/// The track that a partition is of.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub numbered: NumberedTrack,
    pub file: &'a TraceFile,
    pub track: &'a Track,
    /// Of its slices, or else its CPU.
    pub row_number: u32,
}

impl<'a> Part<'a> {
    #[inline]
    pub fn row(&self) -> &'a Row {
        &self.track.rows()[self.row_number as usize]
    }
}

impl<'a> Source<'a> {
    /// The `ts` of the start of the trace: its time on the clock of the first file that is no baseline.
    #[inline]
    pub fn start(self) -> i64 {
        self.catalog.start
    }

    /// What makes a `ts` of a time in this file. Other files are placed as they are on the timeline.
    #[inline]
    pub fn shift(self, file: u32) -> i64 {
        self.start().wrapping_sub(self.trace.origin(file))
    }

    #[inline]
    pub fn part(self, partitions: &Partitions, partition: usize) -> Part<'a> {
        let (track, row_number) = partitions.owner(partition);
        let numbered = self.catalog.tracks[track as usize];
        let file = self.trace.file(numbered.id);
        Part { numbered, file, track: &file.tracks[numbered.id.index as usize], row_number }
    }

    pub fn track(self, id: TrackId) -> &'a Track {
        &self.trace.file(id).tracks[id.index as usize]
    }

    /// NULL for an empty text, as in Perfetto.
    #[inline]
    pub fn text(self, file: u32, id: StringId) -> Option<&'a str> {
        Some(self.trace.file_at(file).frame_table.text(id)).filter(|text| !text.is_empty())
    }

    /// A frame's file, and its id there.
    #[inline]
    pub fn frame(self, number: usize) -> (u32, FrameId) {
        let Place { partition, index } = self.catalog.frames.locate_near(number as u32, 0);
        (partition as u32, FrameId::from_bits(index as i64))
    }

    pub fn frame_name(self, number: usize) -> &'a str {
        let (file, id) = self.frame(number);
        self.trace.file_at(file).frame_table.name(id)
    }

    /// The second file of a name on one side has a number after it.
    pub fn file_name(self, file: u32) -> &'a str {
        let info = self.trace.file_info(file);
        if info.name.ends_with(&info.inner_name) { &info.name } else { &info.inner_name }
    }

    pub fn side(self, file: u32) -> &'static str {
        const SIDES: [&str; FileSettings::SIDES as usize] =
            ["baseline", "current", "group 3", "group 4", "group 5", "group 6", "group 7", "group 8"];
        SIDES[usize::from(self.trace.file_info(file).settings.side)]
    }

    pub fn slice_id(self, event: EventId) -> Option<u32> {
        let partition = self.catalog.slices.find((self.catalog.track_number(event.track), event.row))?;
        Some(self.catalog.slices.row_at(Place { partition, index: event.index as usize }))
    }

    /// What the timeline calls the row of a table.
    pub fn event(self, kind: EventKind, id: i64) -> Option<EventId> {
        let partitions = match kind {
            EventKind::Slice => &self.catalog.slices,
            EventKind::Counter => &self.catalog.counters,
            EventKind::Sched => &self.catalog.sched,
            EventKind::ThreadState => &self.catalog.thread_states,
        };
        let Place { partition, index } = partitions.locate_id(id)?;
        let Part { numbered, row_number, .. } = self.part(partitions, partition);
        match kind {
            EventKind::Sched => (index % 2 == 0).then(|| EventId::new(numbered.id, 0, index / 2)),
            _ => Some(EventId::new(numbered.id, row_number as usize, index)),
        }
    }
}
