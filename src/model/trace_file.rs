//! One imported file. Once it is built, only the way its stacks are shown can change.

use std::ops::Range;

use api::trace::{Color, Diagnostic, EventId, Interval, TrackRole};

use crate::{
    args::ArgsStore,
    chart::FlameChartBuilder,
    counter::Counter,
    diagnostics::{DiagnosticKind, Diagnostics},
    flows::Flows,
    frames::{Activity, FrameTable},
    ids::{FrameId, RecordedId, StackId, StringId},
    metadata::{FileRole, Metadata, Nesting},
    program_files::ProgramFiles,
    row::{Row, Slice},
    samples::{Metrics, Sample, Samples},
    schedule::{Resource, Schedule, ThreadStates},
    stacks::Stacks,
    symbolicated::SymbolicatedStacks,
};

pub struct TraceFile {
    pub format: &'static str,
    /// From the first event to the end of the last, on the file's clock.
    pub span: Interval,
    pub groups: Vec<Group>,
    /// In the order shown, group by group.
    pub tracks: Vec<Track>,
    pub flows: Flows,
    pub schedule: Schedule,
    pub frame_table: FrameTable,
    /// Those of its samples, as recorded.
    pub stacks: Stacks,
    pub symbolicated: Option<SymbolicatedStacks>,
    pub program_files: ProgramFiles,
    /// If it is only an archive of other files, those, each after its path.
    pub enclosed: Vec<(String, Vec<u8>)>,
    /// The memory that it takes, on the high side.
    pub estimated_bytes: u64,
    pub metadata: Metadata,
    pub metrics: Metrics,
    pub args: ArgsStore,
    pub diagnostics: Vec<Diagnostic>,
    pub totals: Totals,
}

/// A process, or the events that belong to none.
pub struct Group {
    pub name: String,
    /// What the file calls the process, if anything.
    pub recorded_name: Option<StringId>,
    /// What tells it from others of its name, such as its pid.
    pub detail: String,
    pub process: Option<RecordedId>,
    /// What the file's own tool numbers the process.
    pub number: Option<u32>,
    pub tracks: Range<usize>,
}

pub struct Track {
    pub name: String,
    /// What the file calls the thread, if anything.
    pub recorded_name: Option<StringId>,
    pub detail: String,
    /// What it works on, such as a page's URL.
    pub subject: String,
    /// A thread's states, its slices and its samples are a track each, one after the other.
    pub thread: Option<RecordedId>,
    /// What the file's own tool numbers the thread.
    pub number: Option<u32>,
    /// Its slices may run at the same time as each other and as any thread's.
    pub is_async: bool,
    pub role: TrackRole,
    pub content: Content,
}

pub enum Content {
    /// One thread: its instants, its slices by depth, then rows for those that do not nest.
    Thread(Vec<Row>),
    /// Events tied to no thread. Overlapping ones are placed in lanes, one below the other.
    Async(Vec<Row>),
    Counter(Counter),
    Samples(Samples),
    States(Box<ThreadStates>),
    Resource(Resource),
}

impl TraceFile {
    /// The track of the thread that has this number in the schedule.
    #[inline]
    pub fn thread(&self, number: u32) -> (&Track, &ThreadStates) {
        let track = &self.tracks[self.schedule.tracks[number as usize] as usize];
        (track, track.thread_states().expect("threads are numbered before resources"))
    }

    /// `id` is of one of its slices or instants. The file that it names is ignored.
    #[inline]
    pub fn slice(&self, id: EventId) -> Slice {
        self.tracks[id.track.index as usize].rows()[id.row as usize].slices.at(id.index as usize)
    }

    /// A thread's samples follow its states, with at most its slices in between.
    #[inline(always)]
    pub fn samples_of_thread(&self, number: u32) -> Option<&Samples> {
        let first = self.schedule.tracks[number as usize] as usize;
        let mut own =
            self.tracks[first + 1..].iter().take(2).take_while(|track| track.thread == self.tracks[first].thread);
        own.find_map(|track| if let Content::Samples(samples) = &track.content { Some(samples) } else { None })
    }

    pub fn cpu(&self, id: u32) -> Option<&Resource> {
        let place = (*self.schedule.cpus.get(id as usize)?)?;
        self.tracks[self.schedule.tracks[place as usize] as usize].resource()
    }

    /// For what is found after the file has been built.
    pub fn note(&mut self, diagnostic_kind: &DiagnosticKind) {
        let mut diagnostics = Diagnostics(std::mem::take(&mut self.diagnostics));
        diagnostics.add(diagnostic_kind, Diagnostic::NO_OFFSET, "");
        self.diagnostics = diagnostics.to_sorted();
    }

    /// It is no trace, and only explains one.
    pub fn is_companion(&self) -> bool {
        !self.metadata.type_names.is_empty()
    }

    /// Whether its slices have their parents by calls, and not by their rows.
    pub fn has_calls(&self) -> bool {
        self.metadata.nesting != Nesting::ByRows
    }

    /// The tracks of each thread, and each other track alone.
    pub fn threads_and_others(&self) -> impl Iterator<Item = Range<usize>> {
        let of_group = |group: &Group| {
            let runs = self.tracks[group.tracks.clone()].chunk_by(|a, b| a.thread.is_some() && a.thread == b.thread);
            runs.scan(group.tracks.start, |end, run| Some(std::mem::replace(end, *end + run.len())..*end))
        };
        self.groups.iter().flat_map(of_group)
    }

    /// Whether a track only repeats what others add up to, as a compiler's totals do.
    pub fn is_totals_track(&self, track: &Track) -> bool {
        let encloses = |row: &Row| {
            row.slices.len() == 1 && self.frame_table.get(row.slices.at(0).frame).activity == Activity::Enclosing
        };
        self.metadata.role == FileRole::BuildStep && matches!(track.rows(), [row] if encloses(row))
    }

    /// Whether it shows its threads' time from another angle, as a compiler's headers do.
    pub fn is_secondary_track(&self, track: &Track) -> bool {
        self.metadata.role == FileRole::BuildStep && matches!(track.content, Content::Async(_))
    }

    /// The stack in the args of a slice or an instant.
    pub fn stack_in_args(&self, slice: &Slice) -> Option<StackId> {
        let stacks = &self.metadata.arg_stacks;
        let find = |args| stacks.binary_search_by_key(&args, |&(id, _)| id).ok();
        Some(stacks[slice.args.into_iter().chain(slice.end_args).find_map(find)?].1)
    }

    /// The functions of a recorded stack, from the leaf to the root.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> + Clone {
        self.stacks.unwind(stack).map(|(_, frame)| self.frame_table.function_of(frame))
    }
}

impl TraceFile {
    /// Those that are summed and drawn.
    pub fn shown_stacks(&self) -> &Stacks {
        self.symbolicated.as_ref().map_or(&self.stacks, |symbolicated| &symbolicated.stacks)
    }

    /// What a recorded stack is among [`Self::shown_stacks`].
    #[inline(always)]
    pub fn shown(&self, recorded: StackId) -> StackId {
        self.symbolicated.as_ref().map_or(recorded, |symbolicated| symbolicated.of_recorded[recorded.index()])
    }

    /// The innermost frame that is shown of a sample.
    #[inline]
    pub fn leaf(&self, sample: &Sample) -> Option<FrameId> {
        self.shown_stacks().split(self.shown(sample.stack)).map(|(_, leaf)| leaf)
    }

    pub fn is_superseded(&self, frame: FrameId) -> bool {
        self.symbolicated.as_ref().is_some_and(|symbolicated| symbolicated.superseded[frame.index()])
    }

    /// `render` is given the frames, the recorded stacks and the stacks as symbolicated so far.
    pub fn set_symbolicated(
        &mut self,
        render: impl FnOnce(&mut FrameTable, &Stacks, Option<SymbolicatedStacks>, &mut Diagnostics) -> SymbolicatedStacks,
    ) {
        let mut diagnostics = Diagnostics(std::mem::take(&mut self.diagnostics));
        self.symbolicated =
            Some(render(&mut self.frame_table, &self.stacks, self.symbolicated.take(), &mut diagnostics));
        let mut chart_builder =
            FlameChartBuilder::new(&self.stacks, self.symbolicated.as_ref(), &self.frame_table, &mut diagnostics);
        for track in &mut self.tracks {
            if let Content::Samples(samples) = &mut track.content
                && samples.is_timed
            {
                chart_builder.draw(samples, &self.metrics, &mut diagnostics);
            }
        }
        self.diagnostics = diagnostics.to_sorted();
    }
}

impl Track {
    /// A counter has none.
    pub fn rows(&self) -> &[Row] {
        match &self.content {
            Content::Thread(rows) | Content::Async(rows) => rows,
            Content::Samples(samples) => &samples.chart,
            Content::States(thread_states) => &thread_states.samples.chart,
            Content::Resource(resource) => &resource.rows,
            Content::Counter(_) => &[],
        }
    }

    pub fn samples(&self) -> Option<&Samples> {
        match &self.content {
            Content::Samples(samples) => Some(samples),
            _ => self.thread_states().map(|thread_states| &thread_states.samples),
        }
    }

    /// Zero unless it is a thread's, and that has a number for an id.
    pub fn tid(&self) -> i64 {
        if let Some(RecordedId::Number(tid)) = self.thread { tid } else { 0 }
    }

    pub fn thread_states(&self) -> Option<&ThreadStates> {
        if let Content::States(thread_states) = &self.content { Some(thread_states) } else { None }
    }

    pub fn resource(&self) -> Option<&Resource> {
        if let Content::Resource(resource) = &self.content { Some(resource) } else { None }
    }

    /// Whether its rows hold the file's own slices, and are no picture of something else.
    pub fn has_own_slices(&self) -> bool {
        matches!(self.content, Content::Thread(_) | Content::Async(_))
    }

    pub fn counter(&self) -> Option<&Counter> {
        if let Content::Counter(counter) = &self.content { Some(counter) } else { None }
    }

    pub fn counter_color(&self) -> Color {
        self.counter().and_then(|counter| counter.look.color).unwrap_or_else(|| Color::of_name(&self.name))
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
    /// The CPU time of the outermost slices that have any. None if no slice has.
    pub thread_time: Option<f64>,
    /// That of all kernels. None if it has none.
    pub gpu_time: Option<f64>,
    pub instants: u64,
    pub counter_points: u64,
}
