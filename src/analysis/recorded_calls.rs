//! The exact totals and calls of files that have a call graph. A call tree of theirs is exact only in its self weights.

use api::{
    expr::ExpressionRole,
    query::{AggregateQuery, QueryError},
};
use foldhash::HashMap;
use model::{CallEdge, FunctionTotal, TraceFile, Track};
use store::for_each;

use crate::{
    aggregate::{
        call_tree::CallTree,
        metric_set::{COUNT, add},
        sides::{Side, sides_of_query},
        transforms::StageFrame,
    },
    context::Context,
    expr::parse::Expression,
    keys::{grouping::OfFrames, table::KeyId},
};

/// Each list of sums is laid out as a call tree's are.
#[derive(Default)]
pub struct RecordedCalls {
    /// None if the rows are not those of whole functions or lines, whose totals the file has.
    pub totals: Option<HashMap<KeyId, Vec<f64>>>,
    /// By caller and callee.
    pub calls: HashMap<[KeyId; 2], Vec<f64>>,
}

/// Whether the rows would depend on the estimated stacks.
fn needs_stacks(context: &Context, AggregateQuery { scope, by, .. }: &AggregateQuery) -> bool {
    let reads_callers = |text, role| {
        Expression::parse(text, role, context.vocabulary(&scope.definitions))
            .is_ok_and(|expression| expression.reads_callers)
    };
    !scope.transforms.is_empty()
        || !scope.libraries.is_empty()
        || reads_callers(&scope.filter, ExpressionRole::Filter)
        || reads_callers(by, ExpressionRole::Grouping)
}

impl RecordedCalls {
    /// None if the files have stacks.
    pub fn of(context: &Context, query: &AggregateQuery, call_tree: &CallTree) -> Result<Option<Self>, QueryError> {
        Self::of_sides(context, query, &sides_of_query(query, &context.trace), call_tree)
    }

    pub fn of_sides(
        context: &Context,
        query: &AggregateQuery,
        sides: &[Side],
        call_tree: &CallTree,
    ) -> Result<Option<Self>, QueryError> {
        let files = sides
            .iter()
            .enumerate()
            .flat_map(|(side, own)| own.files.iter().map(move |&id| (side, id, context.trace.file_at(id))));
        let has_graph = |(.., file): (usize, u32, &TraceFile)| file.metadata.call_graph.is_some();
        if !files.clone().any(has_graph) {
            return Ok(None);
        } else if needs_stacks(context, query) {
            return Err(QueryError::NeedsStacks);
        }
        let is_by_line = matches!(call_tree.keys.of_frames, Some(OfFrames::Line | OfFrames::Address | OfFrames::Place));
        let is_by_function = matches!(call_tree.keys.of_frames, Some(OfFrames::Function | OfFrames::Name));
        if !(is_by_line || is_by_function) || !query.scope.filter.trim().is_empty() || !files.clone().all(has_graph) {
            return Ok(Some(Self::default()));
        }

        let (metric_set, mut totals, mut calls) =
            (&call_tree.metric_set, HashMap::<_, Vec<f64>>::default(), HashMap::default());
        let zeros = || vec![0.0; metric_set.width()];
        for (side, id, file) in files {
            let Some(graph) = &file.metadata.call_graph else { continue };
            let key = |frame| call_tree.keys.of_frame(id, StageFrame::Frame(frame)).unwrap_or(KeyId::NONE);
            let sums = |count, weights: &[f64]| {
                let mut sums = zeros();
                sums[metric_set.offset(side) + COUNT] = count;
                for (metric, weight) in file.metrics.list.iter().zip(weights) {
                    metric_set.place_of(&metric.name).inspect(|&place| {
                        sums[metric_set.offset(side) + place] =
                            weight * metric.unit.in_terms_of(metric_set.unit_at(place))
                    });
                }
                sums
            };
            let (is_of_lines, is_source_listing) =
                (is_by_line && graph.has_lines, call_tree.keys.of_frames == Some(OfFrames::Place));
            let line_of = |frame| {
                let location = file.frame_table.location(frame);
                (location.file, location.declared_at)
            };
            let mut first_lines = HashMap::default();
            if is_by_line && !is_of_lines {
                first_lines
                    .extend(file.stacks.steps_from(0).map(|(.., frame)| (file.frame_table.function_of(frame), frame)));
            }
            for_each(graph.functions.iter().filter(|_| !is_of_lines), |FunctionTotal { function, count, weights }| {
                add(
                    totals.entry(key(*first_lines.get(function).unwrap_or(function))).or_insert_with(zeros),
                    &sums(*count, weights),
                )
            });
            for_each(graph.calls.iter(), |CallEdge { site, callee, count, weights }| {
                add(calls.entry([key(*site), key(*callee)]).or_insert_with(zeros), &sums(*count, weights));
                let is_recursive = file.frame_table.function_of(*site) == *callee;
                // A line has its calls. A row that has two functions must not have the calls between them twice.
                let is_one_row = key(*site) == key(*callee) || is_source_listing && line_of(*site) == line_of(*callee);
                let sign = if is_of_lines { 1.0 } else { -f64::from(is_one_row) };
                if !is_recursive && sign != 0.0 {
                    let weights: Vec<_> = weights.iter().map(|weight| sign * weight).collect();
                    add(totals.entry(key(*site)).or_insert_with(zeros), &sums(0.0, &weights));
                }
            });
            if is_of_lines {
                for sample in file.tracks.iter().filter_map(Track::samples).flat_map(|samples| samples.list.iter()) {
                    file.leaf(&sample).inspect(|&leaf| {
                        add(totals.entry(key(leaf)).or_insert_with(zeros), &sums(0.0, file.metrics.weights(&sample)))
                    });
                }
            }
        }
        Ok(Some(Self { totals: Some(totals), calls }))
    }
}
