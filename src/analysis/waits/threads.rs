//! How long each thread spent in each state.

use api::{
    trace::{Interval, ThreadState},
    waits::ThreadTimes,
};
use itertools::Itertools;
use model::Trace;
use store::{InOrder, YieldBudget};

use crate::batches::for_each_paced;

/// The busiest first.
pub async fn thread_times(trace: &Trace, range: Option<Interval>) -> Vec<ThreadTimes> {
    let (mut all, mut budget) = (Vec::new(), YieldBudget::default());
    for (id, track) in trace.tracks() {
        let Some(thread_states) = track.thread_states() else { continue };
        let range = range.map_or(Interval::ALL, |range| range.shifted(trace.origin(id.file)));
        let (mut times, spans) = ([0; ThreadState::ALL.len()], thread_states.row().overlapping(range));
        let mut blocked_open = 0;
        for_each_paced(spans, 1, &mut budget, |index| {
            let (slice, state_span) = thread_states.state_span(index);
            let time = slice.interval().clipped(range).duration();
            match slice.is_open() {
                false => times[state_span.state as usize] += time,
                true => blocked_open += if state_span.state.is_blocked() { time } else { 0 },
            }
        })
        .await;
        let [running, runnable, sleeping, uninterruptible, _] = times;
        let (tid, name) = (track.tid(), track.name.clone());
        all.push(ThreadTimes {
            track: id,
            tid,
            name,
            running,
            runnable,
            blocked: sleeping + uninterruptible,
            blocked_open,
        });
    }
    all.into_iter().in_order_by(|a, b| (b.running, a.tid).cmp(&(a.running, b.tid))).collect_vec()
}
