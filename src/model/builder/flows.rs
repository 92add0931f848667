//! Joins the points of each flow into links.

use super::{Binding, FlowPhase, staged::FlowPoint};
use crate::{
    model::{LabelId, Labels, Link, Links, Notes, Problem, StringId, ThreadId},
    store::{Ordered, Sorter, for_each, record},
};

const UNMATCHED: Problem = Problem::info("unmatched-flow", "Flow events whose other end is missing have no arrow.");
const UNBOUND: Problem = Problem::warning("unbound-flow", "Flow events that lie in no slice have no arrow.");

/// Where a slice is, in terms that are known before its thread's rows and the order of tracks are.
#[derive(Clone, Copy)]
pub(super) struct Place {
    thread: ThreadId,
    /// 0 for the instants; then nested rows (odd) and extra rows (even) take turns.
    slot: u32,
    index: u32,
}

impl Place {
    pub fn instant(thread: ThreadId, index: u32) -> Self {
        Self { thread, slot: 0, index }
    }

    pub fn nested(thread: ThreadId, depth: u32, index: u32) -> Self {
        Self { thread, slot: 2 * depth + 1, index }
    }

    pub fn extra(thread: ThreadId, lane: u32, index: u32) -> Self {
        Self { thread, slot: 2 * lane + 2, index }
    }
}

record! {
    struct Bound {
        id: u64,
        /// None for carried flows, whose ids hold across categories.
        category: Option<StringId>,
        time: i64,
        phase: FlowPhase,
        offset: u64,
        label: LabelId,
        /// None if it lies in no slice.
        thread: Option<ThreadId>,
        slot: u32,
        index: u32,
    }
}

impl Ordered for Bound {
    type Tie = (Option<StringId>, i64, FlowPhase, u64);
    #[inline]
    fn key(&self) -> (i64, Self::Tie) {
        (self.id as i64, (self.category, self.time, self.phase, self.offset))
    }
}

#[derive(Clone, Copy, Default)]
struct ThreadPosition {
    track: u32,
    first_nested_row: u32,
    first_extra_row: u32,
}

pub(super) struct Flows {
    points: Sorter<Bound>,
    threads: Vec<ThreadPosition>,
}

impl Flows {
    pub fn new(threads: usize) -> Self {
        Self { points: Sorter::default(), threads: vec![ThreadPosition::default(); threads] }
    }

    /// `target` is the point's slice, and the moment in it where the arrow attaches.
    pub fn add(&mut self, point: FlowPoint, target: Option<(Place, i64)>, labels: &Labels) {
        let FlowPoint { time, offset, label, id, phase, binding } = point;
        let category = (binding != Binding::Carrier).then(|| labels.get(label).category);
        let (thread, slot, index, time) =
            target.map_or((None, 0, 0, time), |(place, time)| (Some(place.thread), place.slot, place.index, time));
        self.points.push(Bound { id, category, time, phase, offset, label, thread, slot, index });
    }

    pub fn set_row_offsets(&mut self, thread: ThreadId, first_nested: usize, first_extra: usize) {
        let position = &mut self.threads[thread.index()];
        (position.first_nested_row, position.first_extra_row) = (first_nested as u32, first_extra as u32);
    }

    pub fn set_track(&mut self, thread: ThreadId, track: usize) {
        self.threads[thread.index()].track = track as u32;
    }

    pub fn into_links(self, labels: &Labels, notes: &mut Notes) -> Links {
        let mut joiner = Joiner { threads: &self.threads, labels, notes, links: Sorter::default(), chains: Vec::new() };
        let mut flow = None;
        for_each(self.points.into_sorted(), |point| {
            if flow.replace((point.id, point.category)) != Some((point.id, point.category)) {
                joiner.end_id();
            }
            joiner.take(point);
        });
        joiner.end_id();
        Links::new(joiner.links)
    }
}

/// The points of one id, category and name.
struct Chain {
    name: StringId,
    /// The point that the next arrow leaves from, and whether it already has an arrow.
    last: Option<(Bound, bool)>,
    /// An end that came with no start. If the two clocks disagree, its start is yet to come.
    early_end: Option<Bound>,
}

struct Joiner<'a> {
    threads: &'a [ThreadPosition],
    labels: &'a Labels,
    notes: &'a mut Notes,
    links: Sorter<Link>,
    chains: Vec<Chain>,
}

/// Bounds the search among the names that share an id.
const MOST_CHAINS: usize = 256;

impl Joiner<'_> {
    fn take(&mut self, point: Bound) {
        let carried = point.category.is_none();
        let name = if carried { StringId::EMPTY } else { self.labels.get(point.label).name };
        let found = self.chains.iter().position(|chain| chain.name == name);
        let mut chain = found.map_or(Chain { name, last: None, early_end: None }, |index| self.chains.remove(index));

        match (point.phase, chain.last) {
            (FlowPhase::Start, _) => {
                let simultaneous_end = chain.early_end.take_if(|end| end.time == point.time);
                simultaneous_end.inspect(|&end| self.link(point, end));
                let replaced = chain.last.take();
                self.abandon(replaced.filter(|(_, linked)| !linked).map(|(start, _)| start));
                chain.last = Some((point, simultaneous_end.is_some())).filter(|&(_, linked)| carried || !linked);
            }
            (FlowPhase::Step, last) => {
                last.inspect(|&(from, _)| self.link(from, point));
                chain.last = Some((point, last.is_some()));
            }
            (FlowPhase::End, Some((from, _))) => {
                self.link(from, point);
                chain.last = carried.then_some((from, true));
            }
            (FlowPhase::End, None) => {
                let replaced = chain.early_end.replace(point);
                self.abandon(replaced);
            }
        }

        if chain.last.is_some() || chain.early_end.is_some() {
            if self.chains.len() == MOST_CHAINS {
                self.end_id();
            }
            self.chains.push(chain);
        }
    }

    /// A lone start and a lone end of one id belong together, whatever their names and their order in time.
    fn end_id(&mut self) {
        let mut chains = std::mem::take(&mut self.chains);
        let mut starts = chains.iter().filter_map(|chain| chain.last).filter(|(_, linked)| !linked).map(|it| it.0);
        let mut ends = chains.iter().filter_map(|chain| chain.early_end);
        match (starts.next(), starts.next(), ends.next(), ends.next()) {
            (Some(start), None, Some(end), None) => self.link(start, end),
            (a, b, c, d) => {
                [a, b, c, d].into_iter().chain(starts.chain(ends).map(Some)).for_each(|it| self.abandon(it))
            }
        }
        chains.clear();
        self.chains = chains;
    }

    fn abandon(&mut self, point: Option<Bound>) {
        if let Some(point) = point {
            self.notes.add(&UNMATCHED, point.offset, self.labels.name(point.label));
        }
    }

    fn link(&mut self, from: Bound, to: Bound) {
        let (Some((from_track, from_row)), Some((to_track, to_row))) = (self.locate(from), self.locate(to)) else {
            let stray = if from.thread.is_none() { from } else { to };
            return self.notes.add(&UNBOUND, stray.offset, self.labels.name(stray.label));
        };
        let (from_time, from_index, to_time, to_index, label) = (from.time, from.index, to.time, to.index, from.label);
        self.links.push(Link {
            from_time,
            to_time,
            label,
            from_track,
            from_row,
            from_index,
            to_track,
            to_row,
            to_index,
        });
    }

    fn locate(&self, point: Bound) -> Option<(u32, u32)> {
        let thread = self.threads[point.thread?.index()];
        let row = match point.slot {
            0 => 0,
            slot if slot % 2 == 1 => thread.first_nested_row + slot / 2,
            slot => thread.first_extra_row + slot / 2 - 1,
        };
        Some((thread.track, row))
    }
}
