//! Joins the points of each flow into flows.

use api::trace::FlowKind;
use store::{Ordered, Sorter, for_each, record};

use super::staged::{Binding, FlowPhase, FlowPoint};
use crate::{
    diagnostics::{DiagnosticKind, Diagnostics},
    flows::Flow,
    frames::FrameTable,
    ids::{FrameId, StringId, ThreadId},
    trace_file::Track,
};

const UNMATCHED: DiagnosticKind =
    DiagnosticKind::info("unmatched-flow", "Flow events whose other end is missing have no arrow.");
const UNBOUND: DiagnosticKind =
    DiagnosticKind::warning("unbound-flow", "Flow events that are outside any slice have no arrow.");

const MISMATCHED: DiagnosticKind = DiagnosticKind::info(
    "mismatched-flow",
    "Flows whose start and end differ in name, or come in the wrong order, were joined by their id alone.",
);

/// Where a slice is, in terms that are known before its thread's rows and the order of tracks are.
#[derive(Clone, Copy)]
pub struct SlicePosition {
    pub thread: ThreadId,
    /// [`SlicePosition::INSTANTS`], [`SlicePosition::NESTED`], or an extra lane counted on from there.
    pub lane: u32,
    pub depth: u32,
    pub index: u32,
}

impl SlicePosition {
    pub const INSTANTS: u32 = 0;
    pub const NESTED: u32 = 1;
    pub const FIRST_EXTRA: u32 = 2;
}

record! {
    struct Bound {
        id: u64,
        /// None for carried flows, whose ids hold across categories.
        category: Option<StringId>,
        time: i64,
        phase: FlowPhase,
        offset: u64,
        frame: FrameId,
        /// None if it lies in no slice.
        thread: Option<ThreadId>,
        /// The lane above the depth.
        slot: u64,
        index: u32,
        /// How much later than `time` the arrow attaches.
        delay: i64,
    }
}

impl Ordered for Bound {
    type TieBreak = (Option<StringId>, i64, FlowPhase, u64);
    #[inline]
    fn key(&self) -> (i64, Self::TieBreak) {
        (self.id as i64, (self.category, self.time, self.phase, self.offset))
    }
}

#[derive(Clone, Default)]
struct ThreadPosition {
    track: u32,
    /// The first row of each lane.
    lanes: Vec<u32>,
}

pub struct StagedFlows {
    points: Sorter<Bound>,
    threads: Vec<ThreadPosition>,
}

impl StagedFlows {
    pub fn new(threads: usize) -> Self {
        Self { points: Sorter::default(), threads: vec![ThreadPosition::default(); threads] }
    }

    /// `target` is the point's slice, and the moment in it where the arrow attaches.
    pub fn add(&mut self, point: FlowPoint, target: Option<(SlicePosition, i64)>, frame_table: &FrameTable) {
        let FlowPoint { time, offset, frame, id, phase, binding } = point;
        let category = (binding != Binding::Carrier).then(|| frame_table.get(frame).category);
        let mut bound = Bound { id, category, time, phase, offset, frame, thread: None, slot: 0, index: 0, delay: 0 };
        if let Some((SlicePosition { thread, lane, depth, index }, attached)) = target {
            let slot = u64::from(lane) << 32 | u64::from(depth);
            bound = Bound { thread: Some(thread), slot, index, delay: attached - time, ..bound };
        }
        self.points.push(bound);
    }

    pub fn set_lanes(&mut self, thread: ThreadId, first_rows: Vec<u32>) {
        self.threads[thread.index()].lanes = first_rows;
    }

    pub fn set_track(&mut self, thread: ThreadId, track: usize) {
        self.threads[thread.index()].track = track as u32;
    }

    /// For a thread whose rows were put after `rows_before` others of a track.
    pub fn shift_rows(&mut self, thread: ThreadId, rows_before: usize) {
        self.threads[thread.index()].lanes.iter_mut().for_each(|first_row| *first_row += rows_before as u32);
    }

    pub fn into_flows(self, tracks: &[Track], frame_table: &FrameTable, diagnostics: &mut Diagnostics) -> Sorter<Flow> {
        let mut joiner = Joiner {
            threads: &self.threads,
            tracks,
            frame_table,
            diagnostics,
            flows: Sorter::default(),
            chains: Vec::new(),
            moment: Vec::new(),
            id_has_flows: false,
        };
        for_each(self.points.into_sorted(), |point| {
            if let Some(&before) = joiner.moment.last() {
                let is_other_id = (before.id, before.category) != (point.id, point.category);
                if is_other_id || before.time != point.time {
                    joiner.end_moment();
                }
                if is_other_id {
                    joiner.end_id();
                }
            }
            joiner.moment.push(point);
        });
        joiner.end_moment();
        joiner.end_id();
        joiner.flows
    }
}

/// The points of one id, category and name.
#[derive(Default)]
struct Chain {
    name: StringId,
    /// The point that the next arrow leaves from.
    last: Option<Bound>,
    /// Whether that point already has an arrow.
    is_linked: bool,
    /// The flow has had an end. More may follow, as the kernels of a CUDA graph follow its one launch.
    has_ended: bool,
    /// Ends that came with no start. If the two clocks disagree, their start is yet to come.
    early_ends: Vec<Bound>,
    /// The same for a step, whose start can only be at the same moment.
    early_step: Option<Bound>,
}

impl Chain {
    fn unlinked_start(&self) -> Option<Bound> {
        self.last.filter(|_| !self.is_linked)
    }
}

struct Joiner<'a> {
    threads: &'a [ThreadPosition],
    tracks: &'a [Track],
    frame_table: &'a FrameTable,
    diagnostics: &'a mut Diagnostics,
    flows: Sorter<Flow>,
    /// Those of the id at hand, the most recently used last.
    chains: Vec<Chain>,
    /// The points of that id that share the latest time.
    moment: Vec<Bound>,
    id_has_flows: bool,
}

/// Bounds the search among the names that share an id.
const MAX_CHAINS: usize = 256;

impl Joiner<'_> {
    fn end_moment(&mut self) {
        let mut moment = std::mem::take(&mut self.moment);
        // When an id starts anew, the steps and ends of that moment are not more of a flow that has ended.
        for start in moment.iter().filter(|point| point.phase == FlowPhase::Start && point.category.is_some()) {
            let name = self.frame_table.get(start.frame).name;
            if let Some(chain) = self.chains.iter_mut().find(|chain| chain.name == name && chain.has_ended) {
                (chain.last, chain.has_ended) = (None, false);
            }
        }
        for_each(moment.drain(..), |point| self.take(point));
        self.moment = moment;
    }

    fn take(&mut self, point: Bound) {
        let name = if point.category.is_none() { StringId::EMPTY } else { self.frame_table.get(point.frame).name };
        let found = self.chains.iter().position(|chain| chain.name == name);
        let mut chain = found.map_or(Chain { name, ..Chain::default() }, |index| self.chains.remove(index));

        match (point.phase, chain.last) {
            (FlowPhase::Start, _) if chain.early_step.is_some_and(|step| step.time == point.time) => {
                chain.early_step.take().inspect(|&step| self.flow(point, step));
                chain.is_linked = true;
            }
            (FlowPhase::Start, _) => {
                self.abandon(chain.unlinked_start());
                (chain.last, chain.is_linked, chain.has_ended) = (Some(point), false, false);
                while let Some(end) = chain.early_ends.pop_if(|end| end.time == point.time) {
                    self.flow(point, end);
                    (chain.is_linked, chain.has_ended) = (true, true);
                }
            }
            (FlowPhase::Step, last) => {
                last.inspect(|&from| self.flow(from, point));
                chain.early_step = if last.is_none() { Some(point) } else { chain.early_step };
                (chain.last, chain.is_linked, chain.has_ended) = (Some(point), last.is_some(), false);
            }
            (FlowPhase::End | FlowPhase::Stop, Some(from)) => {
                self.flow(from, point);
                chain.last = (point.phase == FlowPhase::End).then_some(from);
                (chain.is_linked, chain.has_ended) = (true, true);
            }
            (FlowPhase::End | FlowPhase::Stop, None) => chain.early_ends.push(point),
        }

        if self.chains.len() == MAX_CHAINS {
            match self.chains.iter().position(|chain| chain.has_ended && chain.early_ends.is_empty()) {
                Some(oldest) => _ = self.chains.remove(oldest),
                None => self.end_id(),
            }
        }
        self.chains.push(chain);
    }

    /// If one start and some ends are all that an id has, they belong together, whatever their names and their order in time.
    fn end_id(&mut self) {
        let mut chains = std::mem::take(&mut self.chains);
        let starts = chains.iter().filter_map(Chain::unlinked_start);
        let ends = chains.iter().flat_map(|chain| &chain.early_ends).copied();
        let is_lone = !self.id_has_flows && starts.clone().count() == 1 && ends.clone().next().is_some();
        match starts.clone().next().filter(|_| is_lone) {
            Some(start) => ends.for_each(|end| {
                self.diagnostics.add(&MISMATCHED, end.offset, self.frame_table.name(end.frame));
                self.flow(start, end);
            }),
            None => starts.chain(ends).for_each(|point| self.abandon(Some(point))),
        }
        chains.clear();
        (self.chains, self.id_has_flows) = (chains, false);
    }

    fn abandon(&mut self, point: Option<Bound>) {
        if let Some(point) = point {
            self.diagnostics.add(&UNMATCHED, point.offset, self.frame_table.name(point.frame));
        }
    }

    fn flow(&mut self, from: Bound, to: Bound) {
        self.id_has_flows = true;
        let (Some((from_track, from_row)), Some((to_track, to_row))) = (self.locate(from), self.locate(to)) else {
            let stray = if from.thread.is_none() { from } else { to };
            return self.diagnostics.add(&UNBOUND, stray.offset, self.frame_table.name(stray.frame));
        };
        let (from_index, to_time, to_index, frame) = (from.index, to.time + to.delay, to.index, from.frame);
        // A carried flow has no time of its own. If its slice was over when it arrived, it leaves at the end.
        let end = || self.tracks[from_track as usize].rows()[from_row as usize].slices.at(from_index as usize).end();
        let from_time = from.category.is_none().then(end).filter(|&end| end <= to_time).unwrap_or(from.time);
        self.flows.push(Flow {
            from_time,
            to_time,
            frame,
            kind: FlowKind::Flow,
            from_track,
            from_row,
            from_index,
            to_track,
            to_row,
            to_index,
        });
    }

    fn locate(&self, point: Bound) -> Option<(u32, u32)> {
        let thread = &self.threads[point.thread?.index()];
        Some((thread.track, thread.lanes[(point.slot >> 32) as usize] + point.slot as u32))
    }
}
