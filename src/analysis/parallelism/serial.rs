//! The stretches in which no more than one thread was busy, and what it did.

use api::{
    parallelism::SerialInterval,
    trace::{Interval, TrackId},
};
use foldhash::HashMap;
use itertools::Itertools;
use model::{FrameId, Trace};
use store::YieldBudget;

use super::{levels::Level, occupancy::Occupancy};
use crate::{
    batches::for_each_paced,
    work::{class::lanes, intervals::IntervalSet},
};

const MAX_RANKED: usize = 20;
const MAX_NAMED: usize = 3;
/// Each batch goes through all the rows of a thread once.
const MAX_PARTS_AT_ONCE: usize = 1 << 18;

/// Keeps the longest stretches of the parts that it is given in order.
pub struct Ranking {
    /// A longer time with no busy thread ends a stretch.
    longest_gap: i64,
    open: Option<(Interval, i64)>,
    longest: Vec<(Interval, i64)>,
}

impl Ranking {
    pub fn new(elapsed: i64) -> Self {
        Self { longest_gap: elapsed / 200, open: None, longest: Vec::new() }
    }

    pub fn add(&mut self, part: Interval, level: Level) {
        if level.count > 1 || self.open.is_some_and(|(open, _)| part.start - open.end > self.longest_gap) {
            self.close();
        }
        if level.count == 1 {
            let (interval, busy) = self.open.unwrap_or((part, 0));
            self.open = Some((interval.joined(part), busy + part.duration()));
        }
    }

    pub fn close(&mut self) {
        if let Some(serial) = self.open.take() {
            self.longest.insert(self.longest.partition_point(|&(_, other)| other >= serial.1), serial);
            self.longest.truncate(MAX_RANKED);
        }
    }

    pub async fn describe(self, trace: &Trace, occupancy: &Occupancy, budget: &mut YieldBudget) -> Vec<SerialInterval> {
        let mut all = Vec::new();
        for (interval, busy) in self.longest {
            let (mut threads, mut times) = (HashMap::<u32, i64>::default(), HashMap::default());
            let mut parts = occupancy.all.within(interval).peekable();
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
            let mut ran = named.sorted_by(|a, b| (b.2, &a.0).cmp(&(a.2, &b.0))).collect_vec();
            ran.truncate(MAX_NAMED);
            let main = threads.iter().max_by_key(|(thread, time)| (**time, **thread)).map_or(0, |(thread, _)| *thread);
            let thread =
                trace.track(occupancy.threads[main as usize].first).map(|track| track.title()).unwrap_or_default();
            all.push(SerialInterval { interval, busy, thread, threads: threads.len() as u32, ran });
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
