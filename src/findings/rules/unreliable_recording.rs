//! The recording lacks so much that its figures may mislead.

use analysis::{batches::for_each_paced, keys::table::KeyId, work::system::is_unnamed};
use api::{
    findings::EvidenceKind,
    trace::{Diagnostic, Metric, Severity, ThreadState, TrackRole},
    units::{counted, duration},
};
use model::{Diagnostics, FrameTable, StackId};
use store::{YieldBudget, for_each};

use crate::{
    draft::{Draft, Outcome},
    functions::{key_classes, owners, self_weight, total_weight, work_metrics},
    run::Run,
    tally::Tally,
    words::{name, percent, times},
};

const MAX_UNNAMED_SHARE: f64 = 0.2;
const MAX_UNKNOWN_STATE_SHARE: f64 = 0.1;

/// A title, a text and the evidence.
type Problem = (String, String, EvidenceKind);

fn data_loss(run: &Run) -> Option<Problem> {
    let mut all = Diagnostics(run.trace.diagnostics.clone());
    run.trace.files().for_each(|(_, file)| all.merge(Diagnostics(file.diagnostics.clone())));
    let loss = all.0.iter().find(|diagnostic| diagnostic.severity == Severity::DataLoss)?;
    let (first, rest) = loss.text.split_once(". ").unwrap_or((loss.text.trim_end_matches('.'), ""));
    let title = if loss.count > 1 { format!("{first} ({})", times(loss.count)) } else { first.into() };
    Some((
        title,
        format!("Totals may be too low, and the real cause may be missing. {rest}"),
        EvidenceKind::Diagnostics,
    ))
}

fn wrong_binary(run: &Run) -> Option<Problem> {
    let mut all = run.trace.files().flat_map(|(_, file)| &file.diagnostics);
    let binary = all.find(|diagnostic| diagnostic.kind == Diagnostic::WRONG_BINARY)?.examples.first()?;
    let text = "The names and lines that it gives are probably wrong. Drop the build that was profiled.";
    Some((format!("The binary {} is from another build", name(binary)), text.into(), EvidenceKind::Diagnostics))
}

async fn unknown_states(run: &Run<'_>) -> Option<Problem> {
    let (mut unknown, mut active, mut budget) = (0, 0, YieldBudget::default());
    for (id, _, track) in run.tracks().filter(|(.., track)| track.role != TrackRole::Background) {
        let (Some(states), range) = (track.thread_states(), run.range_in(id.file)) else { continue };
        for_each_paced(states.row().overlapping(range), 1, &mut budget, |index| {
            let (slice, span) = states.state_span(index);
            let time = i128::from(slice.interval().clipped(range).duration());
            unknown += if span.state == ThreadState::Unknown && !slice.is_open() { time } else { 0 };
            active += if slice.is_open() { 0 } else { time };
        })
        .await;
    }
    let share = unknown as f64 / active.max(1) as f64;
    (share > MAX_UNKNOWN_STATE_SHARE).then(|| {
        let text = format!(
            "Context switches are missing for {} of thread time. Record all CPUs, with a larger buffer.",
            duration(unknown as f64)
        );
        (format!("Thread states are unknown for {} of the time", percent(share)), text, EvidenceKind::Diagnostics)
    })
}

fn table(metric: &Metric) -> EvidenceKind {
    EvidenceKind::Table { metric: metric.name.clone(), filter: String::new(), by: String::new(), row: None }
}

fn few_samples(run: &Run) -> Option<Problem> {
    let metric = run.default_metric()?;
    let samples = run.metric(Metric::SAMPLES)?.total;
    (run.has_few_samples() && !run.has_thread_states()).then(|| {
        // Two standard errors of a share of one half.
        let error = (100.0 / samples.sqrt()).min(50.0);
        let text = format!("Chance alone can move a function's share by {error:.0} percentage points. Record for longer, or sample more often.");
        (format!("The profile has only {}", counted(samples as u64, "sample")), text, table(metric))
    })
}

/// Unnamed code in a system library does no harm while its caller has a name.
async fn unnamed_code(run: &Run<'_>) -> Option<Problem> {
    let metric = work_metrics(run).into_iter().find(|metric| run.is_sampled(&metric.name))?;
    let tree = run.call_tree(&metric.name).await?;
    let (classes, mut unnamed) = (key_classes(run, &tree), Tally::default());
    let owners = owners(&tree, &classes);
    for_each(tree.tree.steps_from(0), |(stack, ..)| {
        let key = tree.key(owners[stack.index()]);
        if key == KeyId::NO_STACK || is_unnamed(tree.keys.name(key)) {
            unnamed.add(key.0, self_weight(&tree, stack));
        }
    });
    let share = unnamed.total() / total_weight(&tree, StackId::EMPTY);
    (share > MAX_UNNAMED_SHARE).then(|| {
        let library = unnamed.dominant(0.5, unnamed.total()).and_then(|key| tree.keys.location(KeyId(key))).map(|location| location.library);
let text = match library.filter(|library| !library.is_empty() && *library != FrameTable::KERNEL) {
Some(library) => format!("Most of them are in {}, so the slow function may be hidden. Drop that binary here, or its debug file if it is stripped.", name(library)),
None => "The slow function may be among them. Drop the program's binaries here, or record a build with symbols and frame pointers.".into(),
};
(format!("{} of the samples have no function name", percent(share)), text, table(metric))
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let loss = match data_loss(run) {
        None => unknown_states(run).await,
        found => found,
    };
    let mut problems = [wrong_binary(run), loss, few_samples(run), unnamed_code(run).await].into_iter().flatten();
    let Some((title, text, evidence)) = problems.next() else { return Ok(Vec::new()) };
    let others: String = problems.map(|(title, ..)| format!(" {title}.")).collect();
    Ok(vec![Draft::new(title, text.trim_end().to_owned() + &others, evidence.into())])
}
