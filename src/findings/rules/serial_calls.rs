//! One slice waits for several different queries or requests, one after another.

use api::{
    trace::{EventId, Interval},
    units::duration,
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::{
    draft::{Draft, MIN_SHARE, Outcome},
    evidence::of_spans,
    run::Run,
    siblings::{Call, check_applicable, for_each_caller},
    tally::largest_first,
    words::{name, times},
};

const MIN_CALLS: usize = 3;
// As in Sentry.
const MIN_SAVING: i64 = 100_000_000;
const MIN_SHARE_OF_CALLER: f64 = 0.1;
/// A shorter call adds nothing worth overlapping.
const MIN_CALL: i64 = 10_000_000;
const MAX_FINDINGS: usize = 3;

/// Those under all callers of one label.
#[derive(Default)]
struct Series {
    callers: u64,
    saving: f64,
    intervals: Vec<Interval>,
    /// Of the one with the greatest saving: that, its time, its labels and its first call.
    worst: Option<(i64, i64, Vec<String>, EventId)>,
}

/// With little between them, so that the caller hardly used the result of the first.
fn is_next(first: &Call, second: &Call) -> bool {
    let (gap, length) = (second.slice.start - first.slice.end(), first.slice.duration.max(second.slice.duration));
    (-first.slice.duration / 20..=length / 10).contains(&gap)
}

fn add(run: &Run, all: &mut HashMap<String, Series>, caller: &Call, calls: &[Call]) {
    for series in calls.chunk_by(is_next) {
        // Repeats of one call are another rule's.
        let mut seen = HashSet::default();
        let distinct: Vec<_> =
            series.iter().filter(|call| call.slice.duration >= MIN_CALL && seen.insert(&call.label)).collect();
        let lengths = distinct.iter().map(|call| call.slice.duration);
        let (time, longest) = (lengths.clone().sum::<i64>(), lengths.max().unwrap_or(0));
        let saving = time - longest;
        if distinct.len() >= MIN_CALLS
            && saving >= MIN_SAVING
            && saving as f64 >= MIN_SHARE_OF_CALLER * caller.slice.duration as f64
        {
            let own = all.entry(caller.label.to_string()).or_default();
            (own.callers, own.saving) = (own.callers + 1, own.saving + saving as f64);
            let origin = run.trace.origin(caller.id.track.file);
            own.intervals.extend(distinct.iter().map(|call| call.slice.interval().shifted(-origin)));
            if own.worst.as_ref().is_none_or(|worst| saving > worst.0) {
                own.worst =
                    Some((saving, time, distinct.iter().map(|call| call.label.to_string()).collect(), distinct[0].id));
            }
        }
    }
}

pub async fn check(run: &Run<'_>) -> Outcome {
    check_applicable(run)?;
    let (mut all, mut drafts) = (HashMap::default(), Vec::new());
    for_each_caller(run, MIN_CALLS, &mut |caller, calls| add(run, &mut all, caller, calls)).await;
    for (caller, series) in
        largest_first(all.into_iter().collect(), |(_, series)| series.saving).into_iter().take(MAX_FINDINGS)
    {
        let Some((saving, time, labels, id)) = series.worst else { continue };
        let when = run.moments_of(&mut series.intervals.into_iter());
        let stake = run.stake(series.saving, &when);
        if !stake.is_at_least(MIN_SHARE) {
            continue;
        }
        let title =
            format!("{} waits {} for {} calls, one after another", name(&caller), duration(time as f64), labels.len());
        let text = format!(
            "They include {}. Does each need the result of the one before? If not, making them concurrently would save {}. This happens {}.",
            labels.iter().take(MIN_CALLS).map(|label| name(label)).join(", "),
            duration(saving as f64),
            times(series.callers),
        );
        let file = run.trace.file(id.track);
        let names = vec![caller, file.frame_table.name(file.slice(id).frame).into()];
        drafts.push(Draft { title, text, stake, names, when, evidence: of_spans(run, &[id]).await });
    }
    Ok(drafts)
}
