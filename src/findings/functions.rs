//! The call tree as the rules see it: by function, with the time in library code counted for its caller.

use analysis::{
    aggregate::{call_tree::CallTree, pass::cached_call_tree, transforms::StageFrame},
    keys::table::KeyId,
    work::operations::FrameClass,
};
use api::{
    findings::TopFunctions,
    query::AggregateQuery,
    trace::{Metric, Operation},
};
use model::StackId;
use store::for_each;

use super::{run::Run, tally::largest_first};

const MAX_LISTED: usize = 10;

fn is_of_states(metric: &Metric) -> bool {
    [Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU].contains(&&*metric.name)
}

/// The metrics that say where the work was: the default, and CPU samples beside slices.
pub fn work_metrics<'a>(run: &Run<'a>) -> Vec<&'a Metric> {
    let is_of_work =
        |metric: &&Metric| metric.total > 0.0 && metric.operation == Operation::Other && !is_of_states(metric);
    // Beside a device, the host's time matters only while that is idle, which is another rule's.
    if let Some(gpu) = run.metric(Metric::GPU).filter(is_of_work).filter(|_| run.has_devices()) {
        return vec![gpu];
    }
    let default = run.default_metric().filter(is_of_work);
    // Samples that are drawn among the slices are in their time already.
    let is_merged = run.tracks().any(|(.., track)| track.samples().is_some_and(|samples| samples.is_merged));
    let cpu = run
        .metric(Metric::CPU)
        .filter(is_of_work)
        .filter(|_| !is_merged && default.is_none_or(|metric| metric.name == Metric::WALL));
    default.into_iter().chain(cpu).collect()
}

pub fn self_weight(tree: &CallTree, stack: StackId) -> f64 {
    tree.metric_set.main(tree.own(stack))
}

pub fn total_weight(tree: &CallTree, stack: StackId) -> f64 {
    tree.metric_set.main(tree.total(stack))
}

/// Where children run side by side, it is more than the total of the root.
pub fn all_weight(tree: &CallTree) -> f64 {
    tree.tree.steps_from(0).map(|(stack, ..)| self_weight(tree, stack).max(0.0)).sum()
}

/// By key.
pub fn key_classes(run: &Run, tree: &CallTree) -> Vec<FrameClass> {
    let mut classes = vec![FrameClass { is_system: true, ..FrameClass::default() }; tree.keys.ids().len()];
    for (id, file) in run.trace.own_files() {
        for_each(file.frame_table.ids(), |frame| {
            if let Some(key) = tree.keys.of_frame(id, StageFrame::Frame(frame)).filter(|&key| key != KeyId::NONE) {
                // A collective stays apart from its operator, so that it is not taken for work.
                let class = run.class(id, frame);
                classes[key.index()] = FrameClass { is_system: class.is_system && !class.is_collective, ..class };
            }
        });
    }
    classes
}

/// By stack, the prefix of it to whose function its self weight is attributed: the innermost of the program's own, or of a
/// collection. A stack that has neither keeps its own.
pub fn owners(tree: &CallTree, classes: &[FrameClass]) -> Vec<StackId> {
    let mut owners = vec![StackId::EMPTY];
    for_each(tree.tree.steps_from(0), |(stack, caller, key)| {
        let (class, outer) = (classes[key.index()], owners[caller.index()]);
        let outer_class = classes[tree.key(outer).index()];
        let stays_outside = outer_class.operation.is_collection()
            || class.is_system
                && !class.operation.is_collection()
                && !outer_class.is_system
                && !outer_class.operation.is_dispatch();
        owners.push(if stays_outside { outer } else { stack });
    });
    owners
}

/// A thread's states have no functions to speak of, so those are by thread.
pub async fn top_functions(run: &Run<'_>) -> Option<TopFunctions> {
    let metric = work_metrics(run).first().copied().or(run.default_metric())?;
    let by = if is_of_states(metric) { "thread" } else { "" };
    let query = AggregateQuery { by: by.into(), metrics: vec![metric.name.clone()], ..run.query.clone() };
    let tree = cached_call_tree(run.context, &query).await.ok()?;
    let mut weights = vec![0.0; tree.keys.ids().len()];
    for_each(tree.tree.steps_from(0), |(stack, _, key)| weights[key.index()] += self_weight(&tree, stack));
    let (mut rows, classes) = (Vec::<(KeyId, f64)>::new(), key_classes(run, &tree));
    for_each(
        tree.keys
            .ids()
            .zip(weights)
            .filter(|&(key, weight)| weight > 0.0 && !classes[key.index()].operation.is_dispatch()),
        |row| {
            if rows.get(MAX_LISTED - 1).is_none_or(|last| row.1 > last.1) {
                rows.truncate(MAX_LISTED - 1);
                rows.push(row);
                rows = largest_first(std::mem::take(&mut rows), |row| row.1);
            }
        },
    );
    (!rows.is_empty()).then(|| TopFunctions {
        metric: metric.name.clone(),
        by: by.into(),
        unit: metric.unit,
        total: all_weight(&tree),
        rows: rows.into_iter().map(|(key, weight)| (tree.keys.row_key(key), weight)).collect(),
    })
}
