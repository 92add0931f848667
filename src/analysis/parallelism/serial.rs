//! The stretches in which no more than one thread was busy, and what it did.

use api::{
    parallelism::SerialInterval,
    trace::{Interval, TrackId},
};
use foldhash::HashMap;
use itertools::Itertools;
use model::{FrameId, Trace};
use store::{InOrder, YieldBudget};

use super::{levels::Level, occupancy::Occupancy};
use crate::{
    batches::for_each_paced,
    work::{class::lanes, intervals::IntervalSet},
};

pub const MAX_RANKED: usize = 20;
const MAX_NAMED: usize = 3;
/// Each batch goes through all the rows of a thread once.
const MAX_PARTS_AT_ONCE: usize = 1 << 18;

/// The other threads may take up one part in this many of a stretch.
const OVERLAP_PARTS: i64 = 10;

#[derive(Clone, Copy)]
pub struct Stretch {
    pub interval: Interval,
    /// Without its gaps and its overlaps.
    pub busy: i64,
    /// The time in it for which more threads were busy.
    overlap: i64,
}

/// Keeps the longest stretches of the parts that it is given in order.
pub struct Ranking {
    /// A longer time with no busy thread, or with too many, ends a stretch.
    longest_gap: i64,
    max_threads: u32,
    max_kept: usize,
    open: Option<Stretch>,
    /// Since the end of the open stretch.
    overlap: i64,
    pub longest: Vec<Stretch>,
}

impl Ranking {
    pub fn new(elapsed: i64, max_threads: u32, max_kept: usize) -> Self {
        Self { longest_gap: elapsed / 200, max_threads, max_kept, open: None, overlap: 0, longest: Vec::new() }
    }

    pub fn add(&mut self, part: Interval, level: Level) {
        if level.count > self.max_threads {
            self.overlap += part.duration();
            return;
        }
        let overlap = std::mem::take(&mut self.overlap);
        let has_ended = |open: Stretch| {
            part.start - open.interval.end > self.longest_gap
                || open.overlap + overlap > (open.busy + part.duration()) / OVERLAP_PARTS
        };
        if self.open.is_some_and(has_ended) {
            self.close();
        }
        self.open = Some(match self.open {
            Some(open) => Stretch {
                interval: open.interval.joined(part),
                busy: open.busy + part.duration(),
                overlap: open.overlap + overlap,
            },
            None => Stretch { interval: part, busy: part.duration(), overlap: 0 },
        });
    }

    pub fn close(&mut self) {
        if let Some(stretch) = self.open.take() {
            self.longest.insert(self.longest.partition_point(|other| other.busy >= stretch.busy), stretch);
            self.longest.truncate(self.max_kept);
        }
    }

    /// For stretches of one thread.
    pub async fn describe(self, trace: &Trace, occupancy: &Occupancy, budget: &mut YieldBudget) -> Vec<SerialInterval> {
        let mut all = Vec::new();
        for Stretch { interval, busy, .. } in self.longest {
            let (mut threads, mut times) = (HashMap::<u32, i64>::default(), HashMap::default());
            let mut parts = occupancy.all.within(interval).filter(|(_, level)| level.count == 1).peekable();
            while parts.peek().is_some() {
                let mut by_thread = HashMap::<u32, IntervalSet>::default();
                for (part, Level { threads: thread, .. }) in parts.by_ref().take(MAX_PARTS_AT_ONCE) {
                    *threads.entry(thread).or_default() += part.duration();
                    let origin = trace.origin(occupancy.threads[thread as usize].telling.file);
                    by_thread.entry(thread).or_default().push(part.shifted(origin));
                }
                for (thread, busy) in by_thread {
                    add_self_times(trace, occupancy.threads[thread as usize].telling, &busy, &mut times, budget).await;
                }
            }
            let named = times.into_iter().filter(|&(_, time)| time > 0).map(|((file, frame), time)| {
                let frame_table = &trace.file_at(file).frame_table;
                (frame_table.name(frame).to_owned(), frame_table.get(frame).color, time)
            });
            let mut ran = named.in_order_by(|a, b| (b.2, &a.0).cmp(&(a.2, &b.0))).collect_vec();
            ran.truncate(MAX_NAMED);
            let main = threads.iter().max_by_key(|(thread, time)| (**time, **thread)).map_or(0, |(thread, _)| *thread);
            let track = occupancy.threads[main as usize].first;
            let thread = trace.track(track).map(|track| track.title()).unwrap_or_default();
            all.push(SerialInterval { interval, busy, track, thread, threads: threads.len() as u32, ran });
        }
        all
    }
}

/// `busy` is on the clock of the track's file.
async fn add_self_times(
    trace: &Trace,
    id: TrackId,
    busy: &IntervalSet,
    times: &mut HashMap<(u32, FrameId), i64>,
    budget: &mut YieldBudget,
) {
    let (file, parts) = (trace.file(id), busy.intervals());
    let (Some(track), Some(first), Some(last)) = (trace.track(id), parts.first(), parts.last()) else { return };
    let span = first.joined(*last);
    let mut add = |frame, time| *times.entry((id.file, frame)).or_default() += time;
    // A flame chart is not read, since it would have to be made first.
    if let Some(samples) = track.samples() {
        let [first, end] =
            [span.start, span.end].map(|time| samples.list.partition_point(0, |sample| sample.time < time));
        for_each_paced(first.saturating_sub(1)..end, 8, budget, |index| {
            let sample = samples.list.at(index);
            let time = busy.length_within(Interval { start: sample.time, end: sample.time + sample.duration });
            file.leaf(&sample).inspect(|&leaf| add(file.frame_table.function_of(leaf), time));
        })
        .await;
    }
    for (_, lane) in lanes(track) {
        let levels = lane.iter().map(|row| (row, row.overlapping(span))).take_while(|level| !level.1.is_empty());
        for (depth, (row, indexes)) in levels.enumerate() {
            for_each_paced(indexes, 8, budget, |index| {
                let slice = row.slices.at(index);
                if slice.is_counted() || slice.is_unfinished() {
                    let time = busy.length_within(slice.interval());
                    add(slice.frame, time);
                    depth
                        .checked_sub(1)
                        .inspect(|&above| add(lane[above].slices.at(slice.parent as usize).frame, -time));
                }
            })
            .await;
        }
    }
}
