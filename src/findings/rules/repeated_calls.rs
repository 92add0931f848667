//! One slice makes the same query or request many times, with different values: the N+1 problem.

use analysis::event::span_tree::covered;
use api::{
    trace::{EventId, Interval, Operation},
    units::{counted, duration},
};
use foldhash::HashMap;

use crate::{
    draft::{Draft, MIN_SHARE, Outcome},
    evidence::of_spans,
    run::Run,
    siblings::{Call, check_applicable, for_each_caller},
    tally::largest_first,
    words::{name, percent},
};

// As in Sentry.
const MIN_REPEATS: usize = 5;
const MIN_TIME: i64 = 50_000_000;
const MIN_SHARE_OF_CALLER: f64 = 0.1;
const MAX_FINDINGS: usize = 3;

/// The repeats of one call under all callers of one label.
#[derive(Default)]
struct Repeats {
    callers: u64,
    /// All but the longest of each caller's.
    avoidable: f64,
    intervals: Vec<Interval>,
    /// Of the caller with the most time in them: that time, their number, its duration, and one of them.
    worst: Option<(i64, usize, i64, EventId)>,
}

fn add(run: &Run, all: &mut HashMap<(String, String), Repeats>, caller: &Call, calls: &[Call]) {
    let mut by_label = HashMap::<&str, Vec<&Call>>::default();
    calls.iter().for_each(|call| by_label.entry(&call.label).or_default().push(call));
    for (label, calls) in by_label.into_iter().filter(|(_, calls)| calls.len() >= MIN_REPEATS) {
        let intervals = calls.iter().map(|call| call.slice.interval());
        let (time, longest) = (
            covered(intervals.clone(), caller.slice.interval()),
            intervals.clone().map(Interval::duration).max().unwrap_or(0),
        );
        // Calls that run side by side take little longer than one.
        if time >= MIN_TIME.max(longest.saturating_mul(2))
            && time as f64 >= MIN_SHARE_OF_CALLER * caller.slice.duration as f64
        {
            let repeats = all.entry((caller.label.to_string(), label.into())).or_default();
            (repeats.callers, repeats.avoidable) = (repeats.callers + 1, repeats.avoidable + (time - longest) as f64);
            let origin = run.trace.origin(caller.id.track.file);
            repeats
                .intervals
                .extend(intervals.filter(|_| !run.has_requests()).map(|interval| interval.shifted(-origin)));
            repeats.worst = repeats.worst.max(Some((time, calls.len(), caller.slice.duration, calls[0].id)));
        }
    }
}

pub async fn check(run: &Run<'_>) -> Outcome {
    check_applicable(run)?;
    let (mut all, mut drafts) = (HashMap::default(), Vec::new());
    for_each_caller(run, MIN_REPEATS, &mut |caller, calls| add(run, &mut all, caller, calls)).await;
    for ((caller, label), repeats) in
        largest_first(all.into_iter().collect(), |(_, repeats)| repeats.avoidable).into_iter().take(MAX_FINDINGS)
    {
        let Some((time, count, of_caller, id)) = repeats.worst else { continue };
        let (file, when) = (run.trace.file(id.track), run.moments_of(&mut repeats.intervals.into_iter()));
        let (frame, stake) = (file.slice(id).frame, run.stake(repeats.avoidable, &when));
        if !stake.is_at_least(MIN_SHARE) {
            continue;
        }
        let advice = match run.class(id.track.file, frame).operation {
            Operation::Query if label.to_ascii_uppercase().contains("SELECT") => {
                "Fetch them all in one query, with a join or IN."
            }
            Operation::Query => "Send them all in one batch.",
            _ => "Ask for them all in one call, or make the calls concurrently.",
        };
        let title = format!("{} makes {count} calls of {}", name(&caller), name(&label));
        let text = format!(
            "They take {}, {} of that call. {} {advice}",
            duration(time as f64),
            percent(time as f64 / of_caller as f64),
            if repeats.callers > 1 {
                format!("This is the worst of {}.", counted(repeats.callers, "such call"))
            } else {
                "This happens once.".into()
            },
        );
        let names = vec![file.frame_table.name(frame).into(), caller];
        drafts.push(Draft { title, text, stake, names, when, evidence: of_spans(run, &[id]).await });
    }
    Ok(drafts)
}
