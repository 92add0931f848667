//! A few calls of a function that is otherwise regular take far longer than the rest.

use std::collections::BTreeMap;

use analysis::{
    aggregate::{call_tree::CallTree, metric_set::COUNT, transforms::StageFrame},
    batches::for_each_paced,
    event::span_tree::{SpanTree, cached_span_tree},
    keys::table::KeyId,
    requests::spans::Spans,
};
use api::{
    trace::{EventId, Metric, Operation},
    units::{count, duration},
};
use model::{Slice, StackId};
use statrs::statistics::{Data, OrderStatistics};
use store::{YieldBudget, for_each};

use crate::{
    draft::{Draft, MIN_CLEAR_SHARE, Outcome, Skipped},
    evidence,
    functions::{key_classes, total_weight},
    run::Run,
    tally::{Tally, largest_first},
    words::name,
};

const MIN_CALLS: usize = 20;
/// With more, the shortest calls are mostly noise, and holding them all would take much memory.
const MAX_CALLS: f64 = 200_000.0;
/// Of all candidates together.
const MAX_HELD_CALLS: f64 = 600_000.0;
const MAX_CANDIDATES: usize = 24;
/// As in hyperfine.
const MIN_DEVIATIONS: f64 = 15.0;
const MIN_RATIO: f64 = 3.0;
/// Calls with inputs of many sizes have no usual length. So nine in ten must be within twice the median.
const MAX_IRREGULAR_SHARE: f64 = 0.1;
/// A shorter call is an outlier whenever its thread is preempted.
const MIN_MEDIAN: f64 = 200_000.0;
const MAX_CHILDREN: usize = 100_000;
const MAX_DEPTH: usize = 8;

type Call = (EventId, Slice);

/// The functions with many calls and much time, the outermost first.
fn candidates(run: &Run, tree: &CallTree) -> Vec<KeyId> {
    let (classes, mut sums) = (key_classes(run, tree), vec![[0.0; 2]; tree.keys.ids().len()]);
    for_each(tree.tree.steps_from(0), |(stack, _, key)| {
        sums[key.index()][0] += tree.own(stack)[COUNT];
        sums[key.index()][1] += total_weight(tree, stack);
    });
    let is_candidate = |key: &KeyId| {
        let [calls, time] = sums[key.index()];
        (MIN_CALLS as f64..MAX_CALLS).contains(&calls)
            && time >= (calls * MIN_MEDIAN).max(MIN_CLEAR_SHARE * total_weight(tree, StackId::EMPTY))
            && (classes[key.index()].operation == Operation::Other && !classes[key.index()].is_collective
                || run.has_requests())
    };
    let mut keys = largest_first(tree.keys.ids().filter(is_candidate).collect(), |key| sums[key.index()][1]);
    keys.truncate(MAX_CANDIDATES);
    while keys.iter().map(|key| sums[key.index()][0]).sum::<f64>() > MAX_HELD_CALLS {
        keys.pop();
    }
    keys
}

async fn calls_of(run: &Run<'_>, tree: &CallTree, keys: &[KeyId]) -> Vec<Vec<Call>> {
    let (mut calls, mut budget) = (vec![Vec::new(); keys.len()], YieldBudget::default());
    let place_of =
        |id, frame| keys.iter().position(|&key| tree.keys.of_frame(id, StageFrame::Frame(frame)) == Some(key));
    let places: Vec<Vec<_>> = run
        .trace
        .files()
        .map(|(id, file)| {
            file.frame_table
                .ids()
                .map(|frame| place_of(id, frame).filter(|_| run.work[id as usize].activity(frame).is_work()))
                .collect()
        })
        .collect();
    for (id, ..) in
        run.tracks().filter(|(_, file, track)| track.has_own_slices() && (!track.is_async || file.has_calls()))
    {
        let rows = run.trace.track(id).map_or(&[][..], |track| track.rows());
        for (number, row) in rows.iter().enumerate() {
            for_each_paced(row.overlapping(run.range_in(id.file)), 1, &mut budget, |index| {
                let slice = row.slices.at(index);
                if let Some(place) =
                    places[id.file as usize][slice.frame.index()].filter(|_| !slice.is_open() && slice.duration > 0)
                {
                    calls[place].push((EventId::new(id, number, index), slice));
                }
            })
            .await;
        }
    }
    calls
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    Data::new(values.collect::<Vec<_>>()).median()
}

fn children(run: &Run, span_tree: Option<&SpanTree>, (id, _): Call) -> Vec<Call> {
    if let Some(tree) = span_tree {
        return tree.children(id).iter().take(MAX_CHILDREN).map(|node| (node.id, node.slice)).collect();
    }
    let row = run
        .trace
        .track(id.track)
        .and_then(|track| track.rows().get(id.row as usize + 1))
        .filter(|row| row.has_parents());
    let calls = row.into_iter().flat_map(|row| {
        row.children_of(id.index)
            .map(|index| (EventId::new(id.track, id.row as usize + 1, index), row.slices.at(index)))
    });
    calls.take(MAX_CHILDREN).collect()
}

/// The callees that account for most of the difference between two calls, outermost first, with what each adds. The
/// path ends at one that the usual call does not have.
async fn growth_path<'a>(run: &Run<'a>, slow: Call, usual: Call) -> Vec<(&'a str, f64)> {
    let trees = [
        cached_span_tree(run.context, slow.0.track.file).await,
        cached_span_tree(run.context, usual.0.track.file).await,
    ];
    let name_of = |(id, slice): &Call| run.trace.file(id.track).frame_table.name(slice.frame);
    let (mut path, mut levels, excess) =
        (Vec::new(), [vec![slow], vec![usual]], (slow.1.duration - usual.1.duration) as f64);
    while path.len() < MAX_DEPTH && !levels[1].is_empty() {
        levels = [0, 1]
            .map(|side| levels[side].iter().flat_map(|&call| children(run, trees[side].as_deref(), call)).collect());
        let signed = levels
            .iter()
            .zip([1.0, -1.0])
            .flat_map(|(calls, sign)| calls.iter().map(move |call| (name_of(call), sign * call.1.duration as f64)));
        let growth: Tally<_> = signed.collect();
        let Some(callee) = growth.dominant(0.6, excess) else { break };
        path.push((callee, growth.get(callee)));
        levels.iter_mut().for_each(|calls| calls.retain(|call| name_of(call) == callee));
    }
    path
}

/// Spans of one name, such as `SELECT`, are alike only if their statements or their routes are.
async fn by_label(run: &Run<'_>, name: &str, calls: Vec<Call>) -> Vec<(String, Vec<Call>)> {
    if !run.has_requests() {
        return vec![(name.into(), calls)];
    }
    let mut groups = BTreeMap::<String, Vec<Call>>::new();
    for of_file in calls.chunk_by(|a, b| a.0.track.file == b.0.track.file) {
        let spans = Spans::of(run.context, of_file[0].0.track.file).await;
        for_each(of_file.iter(), |call| {
            let label = spans.as_ref().map_or(name.into(), |spans| spans.label(&call.1));
            groups.entry(label.into()).or_default().push(*call);
        });
    }
    groups.into_iter().collect()
}

async fn describe(run: &Run<'_>, function: &str, calls: Vec<Call>) -> Option<Draft> {
    let length = |call: &Call| call.1.duration as f64;
    let usual = Some(calls.len()).filter(|&calls| calls >= MIN_CALLS).map(|_| median(calls.iter().map(length)))?;
    let deviation = median(calls.iter().map(|call| (length(call) - usual).abs()));
    let irregular = calls.iter().filter(|call| !(usual / 2.0..=2.0 * usual).contains(&length(call))).count();
    if usual < MIN_MEDIAN || irregular as f64 > MAX_IRREGULAR_SHARE * calls.len() as f64 {
        return None;
    }
    // The first call on each thread fills caches.
    let mut firsts = foldhash::HashMap::default();
    calls.iter().for_each(|(id, slice)| {
        _ = firsts.entry(id.track).and_modify(|first: &mut i64| *first = slice.start.min(*first)).or_insert(slice.start)
    });
    let limit = (MIN_RATIO * usual).max(usual + MIN_DEVIATIONS * deviation);
    let outliers: Vec<_> =
        calls.iter().copied().filter(|call| length(call) > limit && call.1.start > firsts[&call.0.track]).collect();
    let when = run
        .moments_of(&mut outliers.iter().map(|(id, slice)| slice.interval().shifted(-run.trace.origin(id.track.file))));
    let stake =
        Some(run.stake_on(outliers.first()?.0.track, outliers.iter().map(|call| length(call) - usual).sum(), &when))
            .filter(|stake| stake.is_at_least(MIN_CLEAR_SHARE))?;
    let slowest = *outliers.iter().max_by_key(|call| call.1.duration)?;
    let typical = *calls.iter().min_by_key(|call| call.1.duration.abs_diff(usual as i64))?;
    let path = growth_path(run, slowest, typical).await;
    let cause = match path.last() {
        _ if slowest.1.thread_time.is_some_and(|cpu| cpu < slowest.1.duration / 2) => {
            "The slowest was off the CPU for most of its time.".into()
        }
        Some(&(callee, extra)) => {
            format!("In the slowest, {} accounts for {} of the difference.", name(callee), duration(extra))
        }
        None => "No one callee explains the difference.".into(),
    };
    let evidence = evidence::of_spans(run, &[typical.0, slowest.0]).await;
    Some(Draft {
        title: format!(
            "{} of {} calls of {} took {}{}, against a median of {}",
            count(outliers.len() as u64),
            count(calls.len() as u64),
            name(function),
            if outliers.len() > 1 { "up to " } else { "" },
            duration(length(&slowest)),
            duration(usual),
        ),
        text: format!("{cause} Compare it with a usual call, and look for what happens only now and then."),
        stake,
        names: [function].into_iter().chain(path.iter().map(|&(callee, _)| callee)).map(String::from).collect(),
        when,
        evidence,
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    if run.is_build() {
        return Err(Skipped::NotApplicable);
    }
    if run.trace.own_files().all(|(_, file)| file.totals.slices == 0) {
        return Err(Skipped::Needs("Record each call with a tracer. Samples do not tell one call from the next."));
    }
    let Some(tree) = run.call_tree(Metric::WALL).await else { return Err(Skipped::NotApplicable) };
    let (keys, mut drafts) = (candidates(run, &tree), Vec::new());
    if !keys.is_empty() {
        let mut groups = Vec::new();
        for (key, calls) in keys.iter().zip(calls_of(run, &tree, &keys).await) {
            groups.extend(by_label(run, tree.keys.name(*key), calls).await);
        }
        for (label, calls) in groups {
            // The callees of a slow call are slow with it.
            let is_new = |draft: &Draft| {
                run.has_requests() || !drafts.iter().any(|outer: &Draft| draft.when.is_mostly_within(&outer.when))
            };
            let draft = describe(run, &label, calls).await.filter(is_new);
            drafts.extend(draft);
        }
    }
    Ok(drafts)
}
