//! Lays out one thread in a single pass through time, and finds the slice that each flow point is in.

use store::{Merge, Sorter, repeat};

use super::{
    assembly::Assembly,
    flows::SlicePosition,
    lanes::{Ancestor, FirstFit, Lane},
    staged::{Binding, FlowPoint, Span},
    staged_tracks::StagedThread,
    thread_time::ThreadTimes,
};
use crate::{
    diagnostics::DiagnosticKind,
    ids::{FrameId, ThreadId},
    row::{Row, Slice},
};

const OVERLAP: DiagnosticKind = DiagnosticKind::info(
    "overlap",
    "Slices that overlap another without nesting in it are on extra rows of their thread, below a dashed line.",
);

/// How many events of one moment are searched for the carrier of a flow.
const MAX_SIMULTANEOUS: usize = 64;

pub fn lay_out(id: ThreadId, mut thread: StagedThread, assembly: &mut Assembly) -> Vec<Row> {
    let Assembly { pairer, frame_table, diagnostics, .. } = assembly;
    thread.edges.settle(frame_table);
    let paired = pairer.pair(thread.edges, &mut thread.spans, frame_table, diagnostics);
    let mut spans = ParentsFirst::new(paired, thread.spans);
    let mut points = thread.flow_points.into_sorted();
    let instants = assembly.instants_row(thread.instants);
    let mut next_point = points.next();
    let mut layout = Layout::new(id, instants, next_point.is_some(), ThreadTimes::new(thread.thread_times));

    repeat(|| {
        let span = spans.next(layout.children_first_votes > 0);
        while let Some(point) = next_point.filter(|point| span.is_none_or(|span| point.time < span.start)) {
            layout.bind(point, assembly);
            next_point = points.next();
        }
        span.map(|span| layout.place(span, assembly)).is_some()
    });
    layout.awaiting_next.into_iter().for_each(|point| assembly.flows.add(point, None, &assembly.frame_table));

    let mut rows = Vec::from_iter(layout.instants);
    let mut first_rows = vec![0];
    for lane in [layout.nested].into_iter().chain(layout.extra.lanes) {
        first_rows.push(rows.len() as u32);
        rows.extend(assembly.rows_of(lane));
    }
    assembly.flows.set_lanes(id, first_rows);
    rows
}

/// Merges the spans that came as begins and ends with those that came whole.
struct ParentsFirst {
    paired: Merge<Span>,
    whole: Merge<Span>,
    /// Whole spans with the same start and end, the outermost last.
    twins: Vec<Span>,
}

impl ParentsFirst {
    fn new(paired: Sorter<Span>, whole: Sorter<Span>) -> Self {
        Self { paired: paired.into_sorted(), whole: whole.into_sorted(), twins: Vec::new() }
    }

    /// Of two slices with the same times, the one written last is the parent if `children_first`.
    #[inline(always)]
    fn next(&mut self, children_first: bool) -> Option<Span> {
        if let Some(twin) = self.twins.pop() {
            return Some(twin);
        }
        let extent = |span: Span| (span.start, span.length());
        let is_paired = match (self.paired.peek().map(extent), self.whole.peek().map(extent)) {
            // An empty span may still belong to a parent that ends at this moment, so it cannot wait.
            (Some((start, length)), Some(whole)) => {
                start < whole.0 || start == whole.0 && (length == 0 || length >= whole.1)
            }
            (paired, _) => paired.is_some(),
        };
        let mut span = if is_paired { &mut self.paired } else { &mut self.whole }.next()?;
        if children_first && !is_paired && span.length() > 0 {
            while self.whole.peek().map(extent) == Some(extent(span)) {
                span = self.swap_for_twin(span)?;
            }
        }
        Some(span)
    }

    #[cold]
    fn swap_for_twin(&mut self, span: Span) -> Option<Span> {
        self.twins.push(span);
        self.whole.next()
    }
}

struct Layout {
    thread: ThreadId,
    instants: Option<Row>,
    nested: Lane,
    extra: FirstFit,
    /// Above zero if this thread's writer tends to write a slice when it ends.
    children_first_votes: i64,
    has_flows: bool,
    thread_times: Option<ThreadTimes>,
    latest_start: i64,
    /// The slices that start at `latest_start`, outermost first.
    latest: Vec<(FrameId, SlicePosition)>,
    /// The extra lane of the last slice to overlap another. What lies inside that slice is taken for its children.
    overlapped: Option<u32>,
    /// The extra lanes of the last slice to start there, and of the last to end, with its end.
    extra_candidates: [Option<(u32, i64)>; 2],
    awaiting_next: Vec<FlowPoint>,
    next_instant: usize,
}

impl Layout {
    fn new(thread: ThreadId, instants: Option<Row>, has_flows: bool, thread_times: Option<ThreadTimes>) -> Self {
        Self {
            thread,
            instants,
            nested: Lane::default(),
            extra: FirstFit::default(),
            children_first_votes: 0,
            has_flows,
            thread_times,
            latest_start: i64::MIN,
            latest: Vec::new(),
            overlapped: None,
            extra_candidates: [None; 2],
            awaiting_next: Vec::new(),
            next_instant: 0,
        }
    }

    #[inline(always)]
    fn place(&mut self, span: Span, assembly: &mut Assembly) {
        let mut slice = assembly.count_slice(span);
        if let Some(times) = &mut self.thread_times {
            slice = times.attach(slice, &span, &mut assembly.totals.thread_time);
        }
        let parent = self.nested.parent_for(&slice, &span);
        let place = if span.flags & Span::DETACHED != 0 {
            self.place_extra(slice, &span)
        } else if let Some(place) =
            self.overlapped.and_then(|lane| self.place_in_overlapped(lane, slice, &span, parent))
        {
            place
        } else if parent.is_some_and(|parent| parent.end < slice.end()) {
            assembly.diagnostics.add(&OVERLAP, span.offset, assembly.frame_table.name(span.frame));
            let place = self.place_extra(slice, &span);
            self.overlapped = Some(place.lane - SlicePosition::FIRST_EXTRA);
            place
        } else {
            let differs = |parent: &Ancestor| (parent.start, parent.end) != (slice.start, slice.end());
            if let Some(parent) =
                parent.filter(|parent| span.end_offset().or(parent.end_offset).is_none() && differs(parent))
            {
                self.children_first_votes += if span.offset < parent.offset { 1 } else { -1 };
            }
            let placed = self.nested.push(slice, &span);
            self.locate(SlicePosition::NESTED, placed)
        };

        if !self.has_flows {
            return;
        }
        if self.latest_start != span.start {
            self.latest_start = span.start;
            self.latest.clear();
        }
        self.latest.push((span.frame, place));
        while let Some(point) = self.awaiting_next.pop() {
            assembly.flows.add(point, Some((place, span.start)), &assembly.frame_table);
        }
    }

    fn locate(&self, lane: u32, placed: Ancestor) -> SlicePosition {
        SlicePosition { thread: self.thread, lane, depth: placed.depth, index: placed.index }
    }

    /// Nests a slice in an extra lane if its parent there started later than `competitor`, or `competitor` cannot hold it.
    #[inline(never)]
    fn place_in_overlapped(
        &mut self,
        number: u32,
        slice: Slice,
        span: &Span,
        competitor: Option<Ancestor>,
    ) -> Option<SlicePosition> {
        let lane = &mut self.extra.lanes[number as usize];
        let parent = lane.parent_for(&slice, span);
        self.overlapped = self.overlapped.filter(|_| parent.is_some());
        let beats = |parent: &Ancestor| {
            competitor.is_none_or(|competitor| competitor.end < slice.end() || competitor.start < parent.start)
        };
        parent.filter(|parent| parent.end >= slice.end() && beats(parent))?;
        let placed = lane.push(slice, span);
        Some(self.locate(SlicePosition::FIRST_EXTRA + number, placed))
    }

    #[inline(never)]
    fn place_extra(&mut self, slice: Slice, span: &Span) -> SlicePosition {
        let (lane, placed) = self.extra.push(slice, span);
        self.overlapped = self.overlapped.filter(|&overlapped| overlapped != lane);
        let last_to_end = self.extra_candidates[1].filter(|&(_, end)| end > placed.end);
        self.extra_candidates = [Some((lane, placed.end)), last_to_end.or(Some((lane, placed.end)))];
        self.locate(SlicePosition::FIRST_EXTRA + lane, placed)
    }

    /// Every slice that starts at or before `point` has been placed, and no later one.
    #[inline(never)]
    fn bind(&mut self, point: FlowPoint, assembly: &mut Assembly) {
        let starting = if self.latest_start == point.time { &self.latest[..] } else { &[] };
        let fits = |frame: FrameId| point.binding != Binding::Carrier || frame == point.frame;
        let exact = match point.binding {
            Binding::Next if starting.is_empty() => return self.awaiting_next.push(point),
            Binding::Next => starting.first(),
            _ => starting.iter().rev().take(MAX_SIMULTANEOUS).find(|(frame, _)| fits(*frame)),
        };
        let place = exact.map(|&(_, place)| place).or_else(|| self.instant_at(point.time, fits));
        let place = place.or_else(|| self.enclosing(point.time));
        assembly.flows.add(point, place.map(|place| (place, point.time)), &assembly.frame_table);
    }

    fn instant_at(&mut self, time: i64, fits: impl Fn(FrameId) -> bool) -> Option<SlicePosition> {
        let instants = &self.instants.as_ref()?.slices;
        self.next_instant = instants.partition_point(self.next_instant, |instant| instant.start < time);
        let mut candidates = (self.next_instant..instants.len())
            .take(MAX_SIMULTANEOUS)
            .take_while(|&index| instants.at(index).start == time);
        candidates.find(|&index| fits(instants.at(index).frame)).map(|index| SlicePosition {
            thread: self.thread,
            lane: SlicePosition::INSTANTS,
            depth: 0,
            index: index as u32,
        })
    }

    /// Of the slices that touch `time`, the last to start.
    fn enclosing(&mut self, time: i64) -> Option<SlicePosition> {
        let nested = self.nested.innermost_at(time).map(|ancestor| (SlicePosition::NESTED, ancestor));
        let in_extra = |&(lane, _): &(u32, i64)| {
            Some((SlicePosition::FIRST_EXTRA + lane, self.extra.lanes[lane as usize].innermost_at(time)?))
        };
        let extra = self.extra_candidates.iter().flatten().find_map(in_extra);
        extra
            .into_iter()
            .chain(nested)
            .max_by_key(|(_, ancestor)| ancestor.start)
            .map(|(lane, ancestor)| self.locate(lane, ancestor))
    }
}
