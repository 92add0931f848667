//! Takes the events that a scope keeps, and adds their weights to a call tree.

use std::{borrow::Cow, rc::Rc};

use api::{
    expr::{ExpressionRole, split_name},
    query::{AggregateQuery, BY_LABEL, QueryError, Scope, TimeKind, TimeKinds, TrackFilter, pattern},
    trace::{Interval, Metric, TrackId},
};
use itertools::Itertools;
use model::{RecordedId, Slice, StackId, Trace, TraceFile};
use store::{InOrder, YieldBudget};

use super::{
    aggregator::Aggregator,
    call_tree::CallTree,
    grouped::Grouped,
    metric_set::MetricSet,
    observer::Observer,
    sides::{Side, matches_loosely, sides_of_query},
    transformed_stacks::TransformedStacks,
    transforms::StackTransformer,
};
use crate::{
    batches::Boxed,
    cache::cached,
    compare::reading::SideScaling,
    context::Context,
    event::span_tree::cached_span_tree,
    expr::{
        arg_column::ArgColumn, cached_columns::arg_columns, evaluate::Evaluator, fields::TrackRef, parse::Expression,
    },
    gpu::launches::cached_device_ops,
    keys::{
        grouping::{Grouping, OfFrames},
        labels::LabelKeys,
        matching::Matching,
        table::Keys,
    },
    labels,
    metrics::has_wall_time,
    work::{cached_work, class::Work},
};

cached!(CallTrees: AggregateQuery => CallTree, |_| 2);

pub async fn cached_call_tree(context: &Context, query: &AggregateQuery) -> Result<Rc<CallTree>, QueryError> {
    context.cache::<CallTrees>().try_get(query, aggregate(context, query, None)).await
}

/// A side that lacks the metric would read as one where nothing took any time.
pub fn check_comparable(context: &Context, query: &AggregateQuery, sides: &[Side]) -> Result<(), QueryError> {
    let first = query.metrics.iter().chain(&context.default_metrics).next();
    let Some(name) = first.filter(|&name| sides.len() > 1 && context.metrics.iter().any(|metric| metric.name == *name))
    else {
        return Ok(());
    };
    let has_it = |&id: &u32| {
        let file = context.trace.file_at(id);
        file.metrics.position(name).is_some()
            || name == Metric::WALL && has_wall_time(file)
            || name == Metric::GPU && file.totals.gpu_time.is_some()
            || name == Metric::THREAD_CPU && file.totals.thread_time.is_some()
    };
    let lacking = sides.iter().find(|side| !side.files.iter().any(has_it));
    lacking.map_or(Ok(()), |side| Err(QueryError::NotMeasured(side.title.clone(), name.clone())))
}

pub async fn aggregate(
    context: &Context,
    query: &AggregateQuery,
    observer: Option<Observer<'_>>,
) -> Result<CallTree, QueryError> {
    let sides = sides_of_query(query, &context.trace);
    check_comparable(context, query, &sides)?;
    aggregate_sides(context, query, &sides, observer).await
}

/// One file, for one side.
struct Pass {
    file: u32,
    side: usize,
    filter: Option<Rc<Expression>>,
    /// The filter's, and the grouping's.
    args: [Vec<Rc<ArgColumn>>; 2],
}

/// The scope's filter, narrowed to those of `jobs` that are in a file. None if there are none.
fn filter_for(trace: &Trace, file: u32, scope: &Scope, jobs: &[(u32, u32)]) -> Option<String> {
    if jobs.is_empty() {
        return Some(scope.filter.clone());
    }
    let before = trace.alignment(file).jobs_before;
    let own: Vec<_> = jobs
        .iter()
        .filter(|&&(_, end)| end > before)
        .map(|&(start, end)| (start.max(before + 1) - before, end - before))
        .collect();
    let test = format!("args.{} IN RANGE(\"{}\")", trace.display_names().job, pattern(&own));
    (!own.is_empty()).then(|| scope.filter_and(&test))
}

/// By file, then by track.
fn chosen_tracks(trace: &Trace, scope: &Scope) -> Vec<Vec<bool>> {
    let is_repetition = |file: &TraceFile, track| {
        (scope.is_preset || trace.is_merged()) && file.is_totals_track(track)
            || trace.is_merged() && scope.filter.is_empty() && file.is_secondary_track(track)
    };
    let is_chosen = |file: &TraceFile, track| scope.tracks.is_empty() && !is_repetition(file, track);
    let mut chosen: Vec<Vec<bool>> =
        trace.files().map(|(_, file)| file.tracks.iter().map(|track| is_chosen(file, track)).collect()).collect();
    for track in scope.tracks.iter().filter(|&&track| trace.track(track).is_some() && !track.is_of_query()) {
        chosen[track.file as usize][track.index as usize] = true;
    }
    let groups = trace.files().flat_map(|(id, file)| file.groups.iter().map(move |group| (id, group)));
    let track_filter = TrackFilter::new(&scope.track_filter);
    for (id, group) in groups.clone().filter(|_| !track_filter.is_empty()) {
        for (index, track) in group.tracks.clone().zip(&trace.file_at(id).tracks[group.tracks.clone()]) {
            chosen[id as usize][index] &=
                track_filter.keeps([&group.name, &group.detail, &track.name, &track.detail, &track.subject]);
        }
    }
    for (_, (file, group)) in (0..).zip(groups).filter(|&(index, _)| scope.groups_off.binary_search(&index).is_ok()) {
        chosen[file as usize][group.tracks.clone()].fill(false);
    }
    chosen
}

/// Those of `excluded` that apply to a file's samples or to its slices. Waits and overlap inflate
/// only elapsed time: CPU time and traced events were spent whatever they are called.
fn excluded_from(
    file: &TraceFile,
    work: &Work,
    of_samples: bool,
    metric_set: &MetricSet,
    excluded: TimeKinds,
) -> TimeKinds {
    let metrics = &file.metrics;
    let is_sampled =
        |(place, metric): (usize, &Metric)| metric_set.place_of(&metric.name).is_some() && metrics.is_sampled(place);
    match of_samples {
        true if metrics.list.iter().enumerate().any(is_sampled) => work.excluded_from_samples(excluded),
        false if metric_set.uses_wall => work.excluded_from_slices(excluded),
        false => excluded.without(TimeKind::Wait).without(TimeKind::Overlap),
        true => excluded.without(TimeKind::Wait),
    }
}

/// A filter that finds only waits or async slices has asked for them.
pub(crate) async fn aggregate_sides(
    context: &Context,
    query: &AggregateQuery,
    sides: &[Side],
    mut observer: Option<Observer<'_>>,
) -> Result<CallTree, QueryError> {
    let first =
        observer.as_mut().map(|observer| Observer { see: &mut *observer.see, with_instants: observer.with_instants });
    let call_tree = aggregate_without(context, query, query.excluded, sides, first).await?;
    match fallback_for_filter(query).filter(|_| is_empty(&call_tree)) {
        Some(fewer) => aggregate_without(context, query, fewer, sides, observer).await,
        None => Ok(call_tree),
    }
}

/// The kinds that [`aggregate_sides`] leaves out of `sides`, for a caller that gathers their runs one by one.
pub(crate) async fn excluded_from_sides(
    context: &Context,
    query: &AggregateQuery,
    sides: &[Side],
) -> Result<TimeKinds, QueryError> {
    let Some(fewer) = fallback_for_filter(query) else { return Ok(query.excluded) };
    let call_tree = aggregate_without(context, query, query.excluded, sides, None).await?;
    Ok(if is_empty(&call_tree) { fewer } else { query.excluded })
}

/// The kinds to leave out instead if the filter finds nothing.
fn fallback_for_filter(query: &AggregateQuery) -> Option<TimeKinds> {
    let fewer = query.excluded.without(TimeKind::Wait).without(TimeKind::Async).without(TimeKind::Overlap);
    (fewer != query.excluded && !query.scope.filter.trim().is_empty()).then_some(fewer)
}

fn is_empty(call_tree: &CallTree) -> bool {
    call_tree.first_callee(StackId::EMPTY).is_none()
}

cached!(FrameKeys: (OfFrames, Matching) => Keys, |_| 2);

#[inline(never)]
pub(crate) fn aggregate_without<'a, 'o: 'a>(
    context: &'a Context,
    query: &'a AggregateQuery,
    excluded: TimeKinds,
    sides: &'a [Side],
    mut observer: Option<Observer<'o>>,
) -> Boxed<'a, Result<CallTree, QueryError>> {
    Box::pin(async move {
        let AggregateQuery { scope, by, metrics, comparison, wait_overrides, .. } = query;
        let (trace, vocabulary) = (&context.trace, context.vocabulary(&scope.definitions));
        let parse = |text: &str| {
            let filter = (!text.trim().is_empty())
                .then(|| Expression::parse(text, ExpressionRole::Filter, vocabulary).map(Rc::new));
            filter.transpose().map_err(QueryError::Filter)
        };
        let plain_filter = parse(&scope.filter)?;
        // A stored definition keeps its meaning.
        let is_by_label = by == BY_LABEL
            && !scope.definitions.iter().any(|text| split_name(text).is_some_and(|(name, _)| name == by));
        let by = if is_by_label { &labels::expression(trace, &scope.name_args) } else { by };
        let (grouping, tested) = Grouping::parse(by, vocabulary).map_err(QueryError::Grouping)?;
        let mut metric_set =
            MetricSet::new(if metrics.is_empty() { &context.default_metrics } else { metrics }, vocabulary.metrics)?;
        metric_set.reading = SideScaling::new(sides, comparison.as_ref());
        if trace.files().any(|(_, file)| file.has_calls()) {
            metric_set.allow_for_overlap();
        }
        let is_loose = matches_loosely(query, trace);
        let keys = match grouping.of_frames() {
            Some(by) => {
                let matching = Matching::of(query, trace);
                context
                    .cache::<FrameKeys>()
                    .get(&(by, matching), Keys::of_all_frames(by, tested, matching, trace))
                    .await
            }
            None => Rc::new(Keys::new(&grouping, tested, is_loose)),
        };
        let mut call_tree = CallTree::new(keys, metric_set);

        let grouper = if let Grouping::Expression(expression) = &grouping { Some(expression) } else { None };
        // All are held to the end, since patterns remember texts by their place in memory.
        let mut passes = Vec::new();
        // The baseline comes last, so that what matches goes by its present name.
        for (side, Side { files, extent, .. }) in sides.iter().enumerate().cycle().skip(1).take(sides.len()) {
            for &file in files {
                let Some(text) = filter_for(trace, file, scope, &extent.jobs) else { continue };
                let filter = if extent.jobs.is_empty() { plain_filter.clone() } else { parse(&text)? };
                let mut args = [Vec::new(), Vec::new()];
                for (args, expression) in args.iter_mut().zip([filter.as_deref(), grouper]) {
                    *args = arg_columns(context, file, expression.map_or(&[], |expression| &expression.paths)).await?;
                }
                passes.push(Pass { file, side, filter, args });
            }
        }
        let work = if excluded.is_empty() { None } else { Some(cached_work(context, wait_overrides).await) };
        // A track that is checked counts, and so do those that a format's own table is about.
        let is_asked_for = !scope.tracks.is_empty() || scope.is_preset;
        let excluded = if is_asked_for { excluded.without(TimeKind::Async) } else { excluded };
        let (chosen, mut budget) = (chosen_tracks(trace, scope), YieldBudget::default());
        for &Pass { file: id, side, ref filter, ref args } in &passes {
            let (file, origin, owners) = (trace.file_at(id), trace.origin(id), owners(trace, id));
            for of_samples in [false, true] {
                let expressions = [filter.as_deref(), grouper];
                let [filter, group] =
                    [0, 1].map(|which| expressions[which].map(|expression| Evaluator::new(expression, &args[which])));
                let stacks = if of_samples { Cow::Borrowed(file.shown_stacks()) } else { Cow::default() };
                let reshaper = StackTransformer::new(scope, &file.frame_table, is_loose);
                let work = work.as_ref().map(|all| &all[id as usize]);
                let excluded = work
                    .map_or(excluded, |work| excluded_from(file, work, of_samples, &call_tree.metric_set, excluded));
                // Whether a sample waits depends on more than its frame.
                let by_frame = if of_samples { excluded.without(TimeKind::Wait) } else { excluded };
                let excluded_frames = work.map(|work| work.excluded_frames(by_frame)).unwrap_or_default();
                let mut aggregator = Aggregator {
                    places: TransformedStacks::new(stacks, reshaper, id, excluded_frames, &mut call_tree),
                    work,
                    excluded,
                    grouping: &grouping,
                    call_tree: &mut call_tree,
                    filter,
                    group,
                    observer: observer
                        .as_mut()
                        .map(|observer| Observer { see: &mut *observer.see, with_instants: observer.with_instants }),
                    origin,
                    range: sides[side].extent.range.map_or(Interval::ALL, |range| range.shifted(origin)),
                    side,
                    is_merged: trace.is_merged(),
                    skipped_flags: Slice::UNCOUNTED | if scope.omits_sampled_slices { Slice::SAMPLED } else { 0 },
                    labels: is_by_label.then(|| LabelKeys::new(file, &scope.name_args)),
                };
                let tracks = owners.iter().zip(0..).filter(|&(_, index)| chosen[id as usize][index as usize]);
                let tracks = tracks.filter(|(owner, _)| owner.track.samples().is_some() == of_samples);
                let tracks: Vec<_> = tracks.map(|(owner, index)| (TrackId { file: id, index }, owner)).collect();
                if of_samples {
                    for (id, owner) in tracks {
                        aggregator.add_samples(id, owner, &mut budget).await;
                    }
                } else {
                    let grouped = Grouped::new(context, id, expressions[0], &aggregator).await;
                    aggregator.add_slices(&tracks, grouped, &mut budget).await?;
                }
                if !of_samples
                    && file.totals.gpu_time.is_some()
                    && aggregator.call_tree.metric_set.place_of(Metric::GPU).is_some()
                {
                    let ops = cached_device_ops(context, id).await;
                    aggregator.add_kernels(&ops, &owners, &chosen[id as usize], &mut budget).await?;
                }
                if !of_samples && let Some(span_tree) = cached_span_tree(context, id).await {
                    aggregator.add_span_tree(&span_tree, &owners, &chosen[id as usize], &mut budget).await?;
                }
            }
        }
        call_tree.finish();
        Ok(call_tree)
    })
}

/// One for each track.
pub(crate) fn owners(trace: &Trace, id: u32) -> Vec<TrackRef<'_>> {
    let (file, file_info, alignment) = (trace.file_at(id), trace.file_info(id), trace.alignment(id));
    let mut owners = Vec::new();
    for group in &file.groups {
        let tracks = &file.tracks[group.tracks.clone()];
        let rank = |key| match key {
            RecordedId::Number(tid) => (0, tid),
            RecordedId::Nth(place) => (1, place.into()),
            RecordedId::Text(text) => (2, text.index() as i64),
        };
        let mut threads = tracks.iter().filter_map(|track| track.thread.map(rank)).in_order_by(Ord::cmp).collect_vec();
        threads.dedup();
        owners.extend(tracks.iter().map(|track| {
            let by_tid = || track.thread.map(|key| threads.partition_point(|&other| other <= rank(key)) as u32);
            TrackRef { file, file_info, alignment, group, track, thread_number: track.number.or_else(by_tid) }
        }));
    }
    owners
}
