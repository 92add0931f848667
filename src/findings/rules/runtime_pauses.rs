//! The garbage collector stops the program often or for long, or takes much of its CPU time.

use analysis::{
    aggregate::metric_set::COUNT, batches::for_each_paced, keys::table::KeyId, work::intervals::IntervalSet,
};
use api::{
    findings::{Evidence, EvidenceKind},
    trace::{EventId, Interval, Operation, TrackRole, Unit},
    units::{counted, duration, named_amount},
};
use model::StackId;
use store::{YieldBudget, for_each};

use crate::{
    draft::{Draft, Outcome, Skipped, Stake},
    evidence,
    functions::{key_classes, owners, self_weight, total_weight, work_metrics},
    moments::{MomentSet, MomentStack},
    run::Run,
    tally::Tally,
    words::{name, percent, track_name},
};

// The first three are those of JDK Mission Control.
const MIN_PAUSED_SHARE: f64 = 0.05;
const LONG_PAUSE: i64 = 1_000_000_000;
const WINDOW: i64 = 60_000_000_000;
/// Of the samples. A collector that runs beside the program stops nothing, so it may take more.
const MIN_SAMPLED_SHARE: [f64; 2] = [0.1, 0.2];
const MIN_SAMPLES: f64 = 20.0;

const ADVICE: &str = "Allocate fewer objects, keep fewer alive, or give the heap more room.";

/// What the paused threads did at the moments just before, which is likely to be what allocates.
fn allocator(run: &Run, when: &MomentSet, is_collection: impl Fn(&MomentStack) -> bool) -> String {
    let paused: Tally<_> =
        run.moments.stacks.iter().filter(|stack| is_collection(stack)).map(|stack| (stack.track, 1.0)).collect();
    let Some((track, _)) = paused.largest() else { return String::new() };
    let near = run
        .moments
        .stacks
        .iter()
        .filter(|stack| stack.track == track && when.has(stack.moment + 1) && !is_collection(stack));
    let names: Tally<_> =
        near.filter_map(|stack| Some((run.own_name(track.file, stack.frames.iter().copied())?, 1.0))).collect();
    names
        .dominant(0.5, names.total().max(6.0))
        .map_or(String::new(), |function| format!("Most collections interrupt {}. ", name(function)))
}

fn collecting_moments(run: &Run) -> (MomentSet, String) {
    let is_collection = |stack: &MomentStack| {
        stack.frames.iter().any(|&frame| run.class(stack.track.file, frame).operation.is_collection())
    };
    let mut when = MomentSet::default();
    run.moments.stacks.iter().filter(|stack| is_collection(stack)).for_each(|stack| when.add(stack.moment, true));
    let allocator = allocator(run, &when, is_collection);
    (when, allocator)
}

/// The pauses of the thread that has the most, and its longest. Each worker and each process has a heap of its own.
async fn pauses(run: &Run<'_>) -> Option<(IntervalSet, (i64, EventId))> {
    let (mut all, mut budget) = (Vec::new(), YieldBudget::default());
    let has_pauses: Vec<_> =
        run.trace.files().map(|(id, _)| run.has_operation(id, |operation| operation == Operation::Pause)).collect();
    let tracks = run.tracks().filter(|(id, _, track)| has_pauses[id.file as usize] && track.has_own_slices());
    for (id, _, track) in tracks.filter(|(.., track)| track.role != TrackRole::Background) {
        let (range, origin) = (run.range_in(id.file), run.trace.origin(id.file));
        let (mut pauses, mut longest) = (Vec::new(), None);
        for (number, row) in track.rows().iter().enumerate() {
            for_each_paced(row.overlapping(range), 1, &mut budget, |index| {
                let slice = row.slices.at(index);
                if run.class(id.file, slice.frame).operation == Operation::Pause && !slice.is_open() {
                    pauses.push(slice.interval().clipped(range).shifted(-origin));
                    longest = longest.max(Some((slice.duration, EventId::new(id, number, index))));
                }
            })
            .await;
        }
        all.extend(longest.map(|longest| (IntervalSet::new(pauses), longest)));
    }
    all.into_iter().max_by_key(|(pauses, _)| pauses.length_within(Interval::ALL))
}

async fn of_slices(run: &Run<'_>) -> Option<Draft> {
    let (pauses, (length, id)) = pauses(run).await?;
    let (time, count) = (pauses.length_within(Interval::ALL) as f64, pauses.intervals().len() as u64);
    let in_window = |pause: &Interval| pauses.length_within(Interval { start: pause.start, end: pause.start + WINDOW });
    let worst = pauses.intervals().iter().map(in_window).max()? as f64 / run.elapsed.min(WINDOW) as f64;
    let stake = Some(run.elapsed_stake(time))
        .filter(|stake| stake.is_at_least(0.0) && (worst >= MIN_PAUSED_SHARE || length >= LONG_PAUSE))?;
    let (when, allocator) = collecting_moments(run);

    let minute = if run.elapsed > WINDOW {
        format!(" In the worst minute they took {}.", percent(worst))
    } else {
        String::new()
    };
    let (evidence, thread) = (evidence::of_event(run, id, 5.0), track_name(run.trace, id.track));
    let title =
        format!("Garbage collection paused {thread} for {}, {} of the time", duration(time), percent(stake.share));
    let text = format!(
        "The longest of {} took {}.{minute} {allocator}{ADVICE}",
        counted(count, "pause"),
        duration(length as f64)
    );
    Some(Draft { stake, when, ..Draft::new(title, text, evidence) })
}

async fn of_samples(run: &Run<'_>) -> Option<Draft> {
    let metric = work_metrics(run).into_iter().rfind(|metric| !matches!(metric.unit, Unit::Size(_)))?;
    let tree = run.call_tree(&metric.name).await.filter(|tree| !tree.has_slices)?;
    let (classes, mut weights) = (key_classes(run, &tree), Tally::default());
    let owners = owners(&tree, &classes);
    for_each(tree.tree.steps_from(0), |(stack, ..)| {
        let key = tree.key(owners[stack.index()]);
        if classes[key.index()].operation.is_collection() {
            weights.add(key.0, self_weight(&tree, stack));
        }
    });
    let (key, weight) = (KeyId(weights.largest()?.0), weights.total());
    let share = weight / total_weight(&tree, StackId::EMPTY);
    let samples = share * tree.total(StackId::EMPTY)[COUNT];
    if share < MIN_SAMPLED_SHARE[usize::from(classes[key.index()].operation == Operation::Collector)]
        || run.is_sampled(&metric.name) && samples < MIN_SAMPLES
    {
        return None;
    }
    let (when, allocator) = collecting_moments(run);
    let stake = if let Unit::Time(scale) = metric.unit {
        run.stake(weight * scale, &when)
    } else {
        Stake { cost: None, share }
    };
    let amount =
        named_amount(weight, metric.unit, if matches!(metric.unit, Unit::Time(_)) { "" } else { &metric.name });
    let kind = EvidenceKind::Calls { metric: metric.name.clone(), function: tree.keys.row_key(key) };
    let title = format!("Garbage collection takes {amount}, {} of the samples", percent(share));
    let evidence = Evidence { interval: run.moments.span(&when), ..kind.into() };
    stake.is_at_least(MIN_PAUSED_SHARE).then(|| Draft {
        stake,
        when,
        ..Draft::new(title, format!("{allocator}{ADVICE}"), evidence)
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    if !run.trace.own_files().any(|(id, _)| run.has_operation(id, Operation::is_collection)) {
        return Err(Skipped::NotApplicable);
    }
    Ok(Vec::from_iter(match of_slices(run).await {
        None => of_samples(run).await,
        found => found,
    }))
}
