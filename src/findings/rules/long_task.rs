//! A task keeps the thread that handles input busy for so long that the user notices.

use analysis::{
    batches::for_each_paced,
    event::warnings::{LONG_TASK, warning},
    labels::{path_of, short_label, value_of},
    walk::Walk,
    work::class::lanes,
};
use api::{
    events::Warning,
    trace::{EventId, Interval, Operation, TrackId, TrackRole},
    units::duration,
};
use foldhash::HashMap;
use model::{Activity, ArgsReader, Row, Slice, TraceFile, Track};
use store::YieldBudget;

use crate::{
    draft::{Draft, Outcome, Skipped},
    evidence::of_event,
    run::Run,
    tally::{Tally, largest_first},
    words::{function_label, name, track_name},
};

const MAX_FINDINGS: usize = 3;
/// Tasks lie within a few slices at most.
const MAX_DEPTH: usize = 8;
/// Only the longest of a thread are looked at.
const MAX_TASKS: usize = 100_000;

/// The slice to which the time within it is attributed: its depth and its index.
type Owner = Option<(usize, usize)>;

/// In order of preference: the innermost function of the program's own; the outermost slice that is no mere dispatch;
/// the entry into a script that was not sampled.
fn owner(run: &Run, file: u32, lane: &[Row], outer: Owner, slice: &Slice, own: Owner) -> Owner {
    let (class, outer_slice) = (run.class(file, slice.frame), outer.map(|(depth, index)| lane[depth].slices.at(index)));
    let is_open_to_more = outer_slice.is_none_or(|outer| run.class(file, outer.frame).operation.is_dispatch());
    let is_specific = slice.args.is_some() && class.operation == Operation::Script
        || !class.operation.is_dispatch() && !slice.is_sampled();
    if slice.is_sampled() && class.is_own_function() || is_open_to_more && is_specific { own } else { outer }
}

/// The slice that stands for most of a task, and the time that all of its name take.
async fn cause(run: &Run<'_>, file: u32, lane: &[Row], task: Interval) -> Option<(Slice, f64)> {
    let (mut walk, mut budget) = (Walk::<Owner>::new(lane, task), YieldBudget::default());
    let (mut times, mut firsts) = (Tally::default(), HashMap::default());
    let mut visit = |depth, index, slice: &Slice, outer: Owner| {
        let (own, length) = (
            owner(run, file, lane, outer, slice, Some((depth, index))),
            slice.interval().clipped(task).duration() as f64,
        );
        if own != outer {
            firsts.entry(slice.frame).or_insert(*slice);
            times.add(slice.frame, length);
            outer.inspect(|&(depth, index)| times.add(lane[depth].slices.at(index).frame, -length));
        }
        own
    };
    while let Some(steps) = walk.advance(&mut visit) {
        budget.after(8 * steps + 1).await;
    }
    times.largest().map(|(frame, time)| (firsts[&frame], time))
}

/// The long tasks that have one cause.
struct Tasks {
    /// The name of that, and its label.
    name: String,
    label: String,
    /// The longest first.
    list: Vec<(EventId, Slice)>,
    time_of_cause: f64,
}

async fn tasks_of(run: &Run<'_>, id: TrackId, file: &TraceFile, track: &Track) -> Vec<Tasks> {
    let (mut groups, mut budget, mut reader) =
        (Vec::<Tasks>::new(), YieldBudget::default(), ArgsReader::new(&file.args));
    let Some((first, lane)) = lanes(track).next() else { return groups };
    let mut long = Vec::new();
    for (number, row) in (first as usize..).zip(lane).take(MAX_DEPTH) {
        for_each_paced(row.overlapping(run.range_in(id.file)), 1, &mut budget, |index| {
            let slice = row.slices.at(index);
            if slice.duration > LONG_TASK && warning(file, track, number, index, &slice) == Some(Warning::LongTask) {
                long.push((EventId::new(id, number, index), slice));
            }
        })
        .await;
    }
    for task @ (_, slice) in largest_first(long, |(_, slice)| slice.duration as f64).into_iter().take(MAX_TASKS) {
        let (cause, time) = cause(run, id.file, lane, slice.interval()).await.unwrap_or((slice, 0.0));
        if file.frame_table.get(cause.frame).activity == Activity::Overhead {
            continue;
        }
        let name = file.frame_table.name(cause.frame);
        let label = value_of(&mut reader, &cause, path_of(file, &[], name)).map(|value| short_label(name, &value));
        let label = label.unwrap_or_else(|| function_label(&file.frame_table, cause.frame));
        match groups.iter_mut().find(|tasks| tasks.label == label) {
            Some(tasks) => _ = (tasks.list.push(task), tasks.time_of_cause += time),
            None => groups.push(Tasks { name: name.into(), label, list: vec![task], time_of_cause: time }),
        }
    }
    groups
}

fn describe(run: &Run, Tasks { name: function, label, list, time_of_cause }: Tasks) -> Option<Draft> {
    let (id, longest) = list[0];
    let time: f64 = list.iter().map(|(_, slice)| slice.duration as f64).sum();
    // As in the metric Total Blocking Time. One task that is just over the limit is not worth a finding.
    let blocking =
        Some(time - (list.len() as i64 * LONG_TASK) as f64).filter(|&blocking| blocking >= LONG_TASK as f64)?;
    let thread =
        if run.trace.track(id.track)?.subject.is_empty() { track_name(run.trace, id.track) } else { "the page".into() };
    let (label, is_cause) = (name(&label), time_of_cause >= 0.3 * time);
    let title = match (list.len(), is_cause) {
        (1, true) => format!("{label} blocks {thread} in a task of {}", duration(time)),
        (count, true) => format!("{label} blocks {thread} in {count} long tasks, of {} in all", duration(time)),
        (1, false) => format!("A long task of {} blocks {thread}", duration(time)),
        (count, false) => format!("{count} long tasks block {thread} for {} in all", duration(time)),
    };
    let share = if time_of_cause > 0.0 {
        format!("{label} takes {} of that. ", duration(time_of_cause))
    } else {
        String::new()
    };
    let advice = match longest.thread_time {
        Some(cpu) if cpu < longest.duration / 3 => {
            format!(
                "{} was on a CPU for only {}, so it waited or the machine was busy.",
                if list.len() > 1 { "The longest" } else { "It" },
                duration(cpu as f64)
            )
        }
        _ => "Do less, split the work into tasks of under 50 ms, or move it to another thread.".into(),
    };
    Some(Draft {
        title,
        text: format!("{share}Input waits until a task ends. {advice}"),
        stake: run.elapsed_stake(blocking),
        names: Vec::from_iter(is_cause.then_some(function)),
        when: run.moments_in(id.track.file, &mut list.iter().map(|(_, slice)| slice.interval())),
        evidence: of_event(run, id, 0.1),
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let mut threads = run.tracks().filter(|(.., track)| track.role == TrackRole::Interactive).peekable();
    threads.peek().ok_or(Skipped::NotApplicable)?;
    let has_tasks =
        |(id, _)| run.has_operation(id, |operation| matches!(operation, Operation::Task | Operation::Script));
    if !run.trace.own_files().any(has_tasks) {
        return Err(Skipped::Needs(
            "Record the tasks of the main thread, as the Performance panel of Chrome's DevTools does.",
        ));
    }
    let mut drafts = Vec::new();
    for (id, file, track) in threads {
        drafts.extend(tasks_of(run, id, file, track).await.into_iter().filter_map(|tasks| describe(run, tasks)));
    }
    Ok(largest_first(drafts, |draft| draft.stake.share).into_iter().take(MAX_FINDINGS).collect())
}
