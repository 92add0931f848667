//! The functions' values in each run of a side.

use api::{
    diff::{RunValues, Runs, RunsRequest},
    query::{AggregateQuery, QueryError},
    trace::{FileInfo, Unit, base_name},
};
use foldhash::HashMap;
use model::{FileRole, Trace};
use regex_lite::Regex;
use store::for_each;

use crate::{
    aggregate::{
        call_tree::CallTree,
        metric_set::COUNT,
        pass::{aggregate_without, check_comparable, excluded_from_sides},
        sides::{Side, sides_of_query},
    },
    context::Context,
    keys::table::KeyId,
};

/// A file with fewer records may hold sums, not single samples, so its resolution is taken to be finer.
const MIN_SAMPLES: f64 = 100.0;

/// One function in one run.
#[derive(Clone, Copy, Default)]
pub(super) struct RunSums {
    pub self_weight: f64,
    pub count: f64,
    pub is_there: bool,
}

pub(super) struct Run {
    pub call_tree: CallTree,
    /// By key, with the whole at [`KeyId::ALL`].
    pub sums: Vec<RunSums>,
    /// The mean weight of a sample, or zero for slices.
    pub resolution: f64,
}

impl Run {
    pub async fn of(context: &Context, query: &AggregateQuery, side: &Side, files: &[u32]) -> Result<Self, QueryError> {
        let alone = [Side { files: files.into(), ..side.clone() }];
        let call_tree = Box::pin(aggregate_without(context, query, query.excluded, &alone, None)).await?;
        let (metric_set, mut sums) = (&call_tree.metric_set, vec![RunSums::default(); call_tree.keys.ids().len()]);
        for_each(call_tree.tree.steps_from(0), |(stack, _, key)| {
            let (self_weight, count) = (metric_set.main(call_tree.own(stack)), call_tree.own(stack)[COUNT]);
            for index in [key, KeyId::ALL].map(KeyId::index) {
                sums[index].self_weight += self_weight;
                sums[index].count += count;
                sums[index].is_there |= call_tree.total(stack).iter().any(|&sum| sum != 0.0);
            }
        });
        metric_set.list.first().filter(|metric| metric.is_sum()).ok_or(QueryError::NoSum)?;
        let whole = sums[KeyId::ALL.index()];
        let is_exact =
            call_tree.has_slices || files.iter().all(|&id| context.trace.file_at(id).metadata.call_graph.is_some());
        let resolution = if is_exact { 0.0 } else { whole.self_weight.abs() / whole.count.max(MIN_SAMPLES) };
        Ok(Self { call_tree, sums, resolution })
    }

    /// The total of the outermost frames that match, so that recursion counts once.
    fn total_of(&self, pattern: &Regex) -> f64 {
        let Self { call_tree, .. } = self;
        let is_match: Vec<_> = call_tree.keys.ids().map(|key| pattern.is_match(call_tree.keys.name(key))).collect();
        let (mut is_inside, mut total) = (vec![false; call_tree.tree.count()], 0.0);
        for (stack, caller, key) in call_tree.tree.steps_from(0) {
            is_inside[stack.index()] = is_inside[caller.index()] || is_match[key.index()];
            if is_inside[stack.index()] && !is_inside[caller.index()] {
                total += call_tree.metric_set.main(call_tree.total(stack));
            }
        }
        total
    }
}

fn regex_of(pattern: &str) -> Result<Regex, QueryError> {
    let parts: Vec<_> = pattern.split('*').map(regex_lite::escape).collect();
    Regex::new(&format!("(?s)^{}$", parts.join(".*"))).map_err(|_| QueryError::LongPattern)
}

/// The files of each run. Ranks or compilations are several runs if each of them is there equally often.
fn files_by_run(side: &Side, trace: &Trace) -> Vec<Vec<u32>> {
    if side.runs > 1 {
        return side.files.iter().map(|&id| vec![id]).collect();
    }
    let (mut runs, mut repeats) = (Vec::<Vec<u32>>::new(), HashMap::<_, usize>::default());
    for &id in &side.files {
        let FileInfo { rank, name, .. } = trace.file_info(id);
        let run = repeats.entry(rank.ok_or(base_name(name))).and_modify(|run| *run += 1).or_default();
        runs.resize(runs.len().max(*run + 1), Vec::new());
        runs[*run].push(id);
    }
    let is_part =
        |&id: &u32| trace.file_info(id).rank.is_some() || trace.file_at(id).metadata.role == FileRole::BuildStep;
    let are_repeats = side.files.iter().any(is_part) && runs.iter().all(|run| run.len() == repeats.len());
    if are_repeats { runs } else { vec![side.files.clone()] }
}

/// By function, and in the first metric.
pub async fn runs(context: &Context, RunsRequest { query, patterns }: &RunsRequest) -> Result<Runs, QueryError> {
    let patterns = patterns.iter().map(|pattern| regex_of(pattern)).collect::<Result<Vec<_>, _>>()?;
    let (sides, mut files) = (sides_of_query(query, &context.trace), [0; 2]);
    check_comparable(context, query, &sides)?;
    let query = AggregateQuery { by: String::new(), ..query.clone() };
    let query = &AggregateQuery { excluded: excluded_from_sides(context, &query, &sides).await?, ..query };
    let (mut by_key, mut matches) = (Vec::<RunValues>::new(), vec![RunValues::default(); patterns.len()]);
    let (mut keys, mut metric, mut resolution) = (None, (String::new(), Unit::Count), 0.0_f64);
    for (place, side) in [1, 0].into_iter().zip(sides.iter().rev()) {
        files[place] = side.files.len();
        for files in files_by_run(side, &context.trace) {
            let run = Run::of(context, query, side, &files).await?;
            by_key.resize(run.sums.len(), RunValues::default());
            by_key.iter_mut().zip(&run.sums).for_each(|(values, sums)| values[place].push(sums.self_weight));
            matches.iter_mut().zip(&patterns).for_each(|(values, pattern)| values[place].push(run.total_of(pattern)));
            let first = &run.call_tree.metric_set.list[0];
            (metric, resolution) = ((first.title.clone(), first.unit), resolution.max(run.resolution));
            keys = Some(run.call_tree.keys);
        }
    }
    let keys = keys.ok_or(QueryError::NothingCompared)?;
    let whole = std::mem::take(&mut by_key[KeyId::ALL.index()]);
    let functions = keys.ids().zip(by_key).filter(|(_, values)| values.iter().flatten().any(|&value| value != 0.0));
    let functions = functions.map(|(key, values)| (keys.row_key(key), values)).collect();
    Ok(Runs { metric: metric.0, unit: metric.1, whole, files, functions, matches, resolution })
}
