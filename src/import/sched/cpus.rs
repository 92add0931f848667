//! What each CPU is doing: which task it runs, and which interrupts it is in.

use api::trace::Interval;
use model::{Builder, Category, CpuSlice, FrameId, Resource, Row, RowKind, Slice, StringId};
use store::Packed;

use super::entry::Context;

/// Why it is not known who runs on a CPU.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    /// Its occupant was seen elsewhere. That is a lost switch unless its own events have ended, as perf's do one CPU at a time.
    Inferred,
    /// The file says that its events were lost.
    Reported,
}

#[derive(Default)]
pub struct Cpu {
    /// As the switches say. None before the first, and after one was lost.
    pub occupant: Option<u32>,
    /// It lasts until an event shows who runs there.
    pub gap: Option<Gap>,
    /// The task in the headers of its latest events, and since when.
    pub sighting: Option<(u32, i64)>,
    /// Soft, then hard: the handler that it is in, and since when.
    handlers: [Option<(StringId, i64)>; 2],
    /// Since the last switch.
    pub last_hard_handler: Option<StringId>,
    runs: Packed<Slice>,
    occupants: Packed<CpuSlice>,
    free_at: i64,
    interrupts: [Packed<Slice>; 2],
}

impl Cpu {
    pub fn add_run(&mut self, thread: Option<u32>, frame: FrameId, run: Interval, flags: u8) {
        let run = run.clipped(Interval { start: self.free_at, end: i64::MAX });
        self.runs.push(Slice { flags, ..Slice::new(run, frame, None) });
        self.occupants.push(CpuSlice { thread });
        self.free_at = run.end;
    }

    pub fn lose_track(&mut self) {
        (self.occupant, self.gap) = (None, self.gap.or(Some(Gap::Inferred)));
    }

    /// From when anything was last known of it.
    pub fn add_unknown(&mut self, frame: FrameId, during: Interval) {
        if during.end > during.start.max(self.free_at) {
            self.add_run(None, frame, during, Slice::IDLE);
        }
    }

    /// No handler outlasts a switch, whatever was lost.
    pub fn switch_to(&mut self, task: u32, time: i64) {
        self.free_at = time;
        (self.occupant, self.sighting, self.handlers, self.last_hard_handler) = (Some(task), None, [None; 2], None);
    }

    /// Without `will_resume`, nothing will say when the handler ends.
    pub fn interrupt(&mut self, context: Context, name: StringId, time: i64, will_resume: bool) {
        self.handlers[usize::from(context == Context::Hard)] = will_resume.then_some((name, time));
        self.last_hard_handler = if context == Context::Hard { Some(name) } else { self.last_hard_handler };
    }

    pub fn resume(&mut self, context: Context, end: i64, builder: &mut Builder) {
        let level = usize::from(context == Context::Hard);
        if let Some((name, start)) = self.handlers[level].take() {
            let name = builder.frame_table.text(name).to_owned();
            let frame = builder.frame_table.in_category(&name, [Category::SOFT_INTERRUPT, Category::INTERRUPT][level]);
            self.interrupts[level].push(Slice::new(Interval { start, end }, frame, None));
        }
    }

    /// The innermost.
    pub fn handler(&self) -> Option<(Context, StringId)> {
        let [soft, hard] = self.handlers;
        hard.map(|(handler, _)| (Context::Hard, handler)).or(soft.map(|(handler, _)| (Context::Soft, handler)))
    }

    pub fn into_resource(self) -> Option<Resource> {
        let rows = [self.runs].into_iter().chain(self.interrupts.into_iter().filter(|row| !row.is_empty()));
        let rows: Vec<_> = rows.map(|row| Row::new(RowKind::Slices { depth: 0 }, row)).collect();
        (rows.len() > 1 || !self.occupants.is_empty()).then(|| Resource { rows, occupants: self.occupants.seal() })
    }
}
