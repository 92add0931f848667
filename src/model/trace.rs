//! What the viewer shows: a set of files on one time axis that starts at zero.

use api::{
    jobs::Job,
    sql::QueryTrack,
    trace::{Diagnostic, EventId, FileInfo, FileSettings, Interval, TrackId},
};

use crate::{
    args::ArgsStore,
    metadata::DisplayNames,
    row::Slice,
    trace_file::{Group, TraceFile, Track},
};

#[derive(Default)]
pub struct Trace {
    /// Those that are on, side by side.
    pub(super) files: Vec<TraceFile>,
    pub(super) alignments: Vec<FileAlignment>,
    /// Those that are off, each after its place among the files.
    pub(super) disabled: Vec<(usize, TraceFile)>,
    /// The files of removed files, by their ids. They are kept for an undo.
    pub(super) removed: foldhash::HashMap<u32, TraceFile>,
    /// Removed files that are no longer listed.
    pub(super) unlisted: Vec<FileInfo>,
    /// In the order in which they came.
    pub file_infos: Vec<FileInfo>,
    /// About the set, and not about one file.
    pub diagnostics: Vec<Diagnostic>,
    /// The SQL queries that are shown as tracks.
    pub query_tracks: Vec<QueryTrack>,
    /// Their results, on the trace's own time axis. It is not among [`Self::files`], so no analysis counts it.
    pub query_file: Option<TraceFile>,
}

/// Where a file is in the trace.
#[derive(Clone, Copy, Default)]
pub struct FileAlignment {
    pub info_index: usize,
    /// The time on the file's own clock that lies at zero.
    pub origin: i64,
    /// Counted among the sides that have files.
    pub side: usize,
    /// The others are compared with it.
    pub is_baseline: bool,
    /// Files are numbered from 1, and one whose processes have numbers takes one for each.
    pub first_number: u32,
    /// Jobs are numbered through the files of a side.
    pub jobs_before: u32,
}

impl Trace {
    pub fn new(name: String, file: TraceFile) -> Self {
        Self {
            alignments: vec![FileAlignment { origin: file.span.start, first_number: 1, ..FileAlignment::default() }],
            file_infos: vec![describe_file(name, 0, FileSettings::CURRENT, &file)],
            files: vec![file],
            ..Self::default()
        }
    }

    pub fn alignment(&self, file: u32) -> FileAlignment {
        self.alignments.get(file as usize).copied().unwrap_or_default()
    }

    pub fn file_info(&self, file: u32) -> &FileInfo {
        &self.file_infos[self.alignment(file).info_index]
    }

    pub fn estimated_bytes(&self) -> u64 {
        let idle = self.disabled.iter().map(|(_, file)| file).chain(self.removed.values());
        self.files.iter().chain(idle).map(|file| file.estimated_bytes).sum()
    }

    pub fn is_merged(&self) -> bool {
        self.files.len() > 1
    }

    /// Among the files of a build, each one's totals would only be in the way.
    pub fn is_shown(&self, file: &TraceFile, track: &Track) -> bool {
        !(self.is_merged() && file.is_totals_track(track))
    }

    /// All but a baseline. What is not a comparison is about these.
    pub fn own_files(&self) -> impl Iterator<Item = (u32, &TraceFile)> + Clone {
        self.files().filter(|&(id, _)| !self.alignment(id).is_baseline)
    }

    pub fn files(&self) -> impl Iterator<Item = (u32, &TraceFile)> + Clone {
        (0..).zip(&self.files)
    }

    pub fn files_mut(&mut self) -> &mut [TraceFile] {
        &mut self.files
    }

    pub fn file(&self, track: TrackId) -> &TraceFile {
        self.file_at(track.file)
    }

    #[inline]
    fn find_file(&self, id: u32) -> Option<&TraceFile> {
        self.files.get(id as usize).or_else(|| self.query_file.as_ref().filter(|_| id == TrackId::QUERY_FILE))
    }

    pub fn file_at(&self, id: u32) -> &TraceFile {
        self.find_file(id).expect("the id is of this trace")
    }

    pub fn args(&self, file: u32) -> &ArgsStore {
        &self.file_at(file).args
    }

    pub fn origin(&self, file: u32) -> i64 {
        self.alignment(file).origin
    }

    /// Those of the first side that is no baseline, each with its number and its time in the trace.
    pub fn jobs(&self) -> impl Iterator<Item = (u32, &Job, Interval)> + Clone {
        let side = self.own_files().next().map(|(id, _)| self.alignment(id).side);
        self.files().filter(move |&(id, _)| Some(self.alignment(id).side) == side).flat_map(|(id, file)| {
            let FileAlignment { origin, jobs_before, .. } = self.alignment(id);
            let numbered = (jobs_before + 1..).zip(&file.metadata.jobs);
            numbered.map(move |(number, job)| (number, job, job.interval.shifted(-origin)))
        })
    }

    /// Those of the first file that has jobs, or else of the first.
    pub fn display_names(&self) -> DisplayNames {
        let file = self.files.iter().find(|file| !file.metadata.jobs.is_empty());
        file.or(self.files.first()).map_or_else(DisplayNames::default, |file| file.metadata.display_names)
    }

    pub fn duration(&self) -> i64 {
        self.files().map(|(id, file)| file.span.end.saturating_sub(self.origin(id))).max().unwrap_or(0)
    }

    pub fn tracks(&self) -> impl Iterator<Item = (TrackId, &Track)> {
        self.files().flat_map(|(file, contents)| {
            (0..).zip(&contents.tracks).map(move |(index, track)| (TrackId { file, index }, track))
        })
    }

    pub fn track(&self, id: TrackId) -> Option<&Track> {
        self.find_file(id.file)?.tracks.get(id.index as usize)
    }

    pub fn group_of(&self, track: TrackId) -> &Group {
        let groups = &self.file(track).groups;
        &groups[groups.partition_point(|group| group.tracks.end <= track.index as usize)]
    }

    pub fn first_in(&self, id: TrackId, row: u32, during: Interval) -> Option<EventId> {
        let slices = self.track(id)?.rows().get(row as usize)?;
        let during = during.shifted(self.origin(id.file));
        Some(EventId::new(id, row as usize, slices.overlapping(during).next()?))
    }

    /// With its times on its file's clock.
    pub fn slice(&self, id: EventId) -> Option<Slice> {
        self.track(id.track)?.rows().get(id.row as usize)?.slices.get(id.index as usize)
    }

    /// Where a slice, instant or counter point lies, from the start of the trace.
    pub fn interval(&self, id: EventId) -> Option<Interval> {
        let (start, end) = match self.track(id.track)?.counter() {
            Some(counter) => counter.points.get(id.index as usize).map(|point| (point.time, point.time))?,
            None => self.slice(id).map(|slice| (slice.start, slice.end()))?,
        };
        let origin = self.origin(id.track.file);
        Some(Interval { start: start - origin, end: end - origin })
    }
}

pub fn describe_file(name: String, input: u32, side: u8, file: &TraceFile) -> FileInfo {
    let (rank, given_side) = (file.metadata.rank, side.min(FileSettings::CURRENT));
    FileInfo {
        id: 0,
        inner_name: name.clone(),
        name,
        input,
        companions: Vec::new(),
        program_inputs: Vec::new(),
        initial_side: given_side,
        settings: FileSettings::on(side),
        format: file.format.into(),
        rank,
        is_part_of_run: false,
        start: 0,
        duration: file.span.duration(),
        shares_clock: false,
        is_in_step: false,
    }
}
