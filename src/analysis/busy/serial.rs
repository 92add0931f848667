//! The stretches in which no more than one thread was busy, and what it did.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Occupancy, levels::Level};
use crate::{
    model::{Color, Interval, LabelId, RowKind, Trace, TrackId},
    store::{Pace, sorted_by},
};

const MOST_RANKED: usize = 20;
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Serial {
    pub interval: Interval,
    /// Without the moments in it when none was.
    pub busy: i64,
    /// The one that did most of it, and how many took turns.
    pub thread: String,
    pub threads: u32,
    /// The innermost slices that took most of it, with their times.
    pub ran: Vec<(String, Color, i64)>,
}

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
        if level.count > 1 || self.open.is_some_and(|it| part.start - it.0.end > self.longest_gap) {
            self.close();
        }
        if level.count == 1 {
            let (interval, busy) = self.open.unwrap_or((part, 0));
            self.open = Some((interval.joined(part), busy + part.duration()));
        }
    }

    pub fn close(&mut self) {
        if let Some(stretch) = self.open.take() {
            self.longest.insert(self.longest.partition_point(|it| it.1 >= stretch.1), stretch);
            self.longest.truncate(MOST_RANKED);
        }
    }

    pub async fn describe(self, trace: &Trace, occupancy: &Occupancy, pace: &mut Pace) -> Vec<Serial> {
        let mut all = Vec::new();
        for (interval, busy) in self.longest {
            let (mut threads, mut times) = (HashMap::<u32, i64>::default(), HashMap::default());
            for (part, Level { threads: thread, .. }) in occupancy.all.within(interval) {
                *threads.entry(thread).or_default() += part.duration();
                add_self_times(trace, occupancy.threads[thread as usize].telling, part, &mut times, pace).await;
            }
            let named = times.into_iter().filter(|it| it.1 > 0).map(|((source, label), time)| {
                let labels = &trace.source_at(source).labels;
                (labels.name(label).to_owned(), labels.get(label).color, time)
            });
            let mut ran = sorted_by(named.collect(), |a, b| (b.2, &a.0).cmp(&(a.2, &b.0)));
            ran.truncate(MOST_NAMED);
            let main = threads.iter().max_by_key(|(thread, time)| (**time, **thread)).map_or(0, |it| *it.0);
            let thread = trace.track(occupancy.threads[main as usize].first).map(|it| it.title()).unwrap_or_default();
            all.push(Serial { interval, busy, thread, threads: threads.len() as u32, ran });
        }
        all
    }
}

async fn add_self_times(
    trace: &Trace,
    id: TrackId,
    part: Interval,
    times: &mut HashMap<(u32, LabelId), i64>,
    pace: &mut Pace,
) {
    let (part, rows) = (part.shifted(trace.origin(id.source)), trace.track(id).map_or(&[][..], |it| it.rows()));
    for lane in rows.chunk_by(|_, below| below.has_parents()).filter(|lane| lane[0].kind != RowKind::Instants) {
        let levels = lane.iter().map(|row| (row, row.overlapping(part))).take_while(|it| !it.1.is_empty());
        for (depth, (row, indexes)) in levels.enumerate() {
            for slice in row.slices.range(indexes).filter(|it| it.is_counted() || it.is_unfinished()) {
                let time = slice.interval().clipped(part).duration();
                *times.entry((id.source, slice.label)).or_default() += time;
                let parent = depth.checked_sub(1).map(|above| lane[above].slices.at(slice.parent as usize));
                parent.inspect(|parent| *times.entry((id.source, parent.label)).or_default() -= time);
                pace.after(8).await;
            }
        }
    }
    pace.after(16).await;
}
