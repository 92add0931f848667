//! One function, with the library code that it calls, does much of the work.

use analysis::{
    aggregate::{call_tree::CallTree, metric_set::COUNT, pass::aggregate, transforms::StageFrame},
    keys::table::{KeyId, REMARKS},
    labels::{path_of, short_label},
    work::system::is_unnamed,
};
use api::{
    expr::{arg_path, literal},
    findings::{Evidence, EvidenceKind},
    query::{AggregateQuery, BY_LABEL, Scope},
    trace::{Metric, TrackId, Unit},
    units::amount,
};
use model::StackId;
use store::{YieldBudget, for_each};

use crate::{
    draft::{Draft, MIN_CLEAR_SHARE, Outcome, Skipped, Stake},
    functions::{all_weight, key_classes, owners, self_weight, total_weight, work_metrics},
    moments::MomentSet,
    run::Run,
    tally::{Tally, largest_first},
    words::{name, percent, times},
};

const MIN_SHARE_OF_WORK: f64 = 0.15;
/// For all but the hottest. Some function is always second.
const MIN_SHARE_OF_WORK_OF_OTHERS: f64 = 0.2;
/// Every short trace has a longest slice.
const MIN_SINGLE_CALL: f64 = 50e6;
const MIN_BYTES: f64 = 100_000.0;
const MIN_SAMPLES: f64 = 20.0;
const MAX_FINDINGS: usize = 3;

/// A call tree in one metric, with the function to which each of its stacks is attributed.
struct Profile<'a> {
    metric: &'a Metric,
    tree: &'a CallTree,

    owners: Vec<StackId>,
    all_weight: f64,
    is_sampled: bool,
}

/// Where one function's weight comes from.
#[derive(Default)]
struct Breakdown {
    weight: f64,
    own: f64,
    calls: f64,
    /// By key.
    callers: Tally<u32>,
    library_calls: Tally<u32>,
}

impl Profile<'_> {
    fn breakdown(&self, function: KeyId) -> Breakdown {
        let (tree, mut sums) = (self.tree, Breakdown::default());
        for_each(tree.tree.steps_from(0), |(stack, caller, key)| {
            let (owner, weight) = (self.owners[stack.index()], self_weight(tree, stack));
            if tree.key(owner) != function {
                return;
            }
            sums.weight += weight;
            if let Some((_, caller)) = tree.tree.unwind(owner).take(64).find(|&(_, key)| key != function) {
                sums.callers.add(caller.0, weight);
            }
            if stack == owner {
                (sums.own, sums.calls) = (sums.own + weight, sums.calls + tree.own(stack)[COUNT]);
            } else if caller == owner {
                sums.library_calls.add(key.0, total_weight(tree, stack));
            }
        });
        sums
    }

    /// The moments at which a function runs, and the track and row that have most of them.
    fn moments(&self, run: &Run, function: KeyId) -> (MomentSet, Option<(TrackId, u32)>) {
        let (mut when, mut places) = (MomentSet::default(), Tally::default());
        for stack in run.moments.stacks.iter().filter(|stack| stack.is_sampled != self.tree.has_slices) {
            let owner =
                stack.frames.iter().position(|&frame| !run.class(stack.track.file, frame).is_system).unwrap_or(0);
            let key =
                |index: usize| self.tree.keys.of_frame(stack.track.file, StageFrame::Frame(*stack.frames.get(index)?));
            if let Some(index) = [owner, 0].into_iter().find(|&index| key(index) == Some(function)) {
                when.add(stack.moment, true);
                places.add((stack.track, (stack.frames.len() - 1 - index) as u32), 1.0);
            }
        }
        (when, places.largest().map(|(place, _)| place))
    }

    fn stake(&self, run: &Run, weight: f64, share: f64, when: &MomentSet, place: Option<(TrackId, u32)>) -> Stake {
        let busy = run
            .occupancy()
            .map(|occupancy| occupancy.all.area_until(run.range().end) - occupancy.all.area_until(run.range().start));
        match (self.metric.unit, busy) {
            (Unit::Time(scale), _) if let Some((track, _)) = place => run.stake_on(track, weight * scale, when),
            (Unit::Time(scale), _) => run.stake(weight * scale, when),
            (_, Some(busy @ 1..)) if self.is_sampled => run.stake(share * busy as f64, when),
            _ => Stake { cost: None, share },
        }
    }

    fn whole(&self) -> &str {
        match &*self.metric.name {
            Metric::GPU if self.tree.has_slices => "the kernels' time",
            _ if self.tree.has_slices => "the traced time",
            Metric::WALL if !self.is_sampled => "the profiled time",
            Metric::CPU if self.metric.is_wall_clock => "the sampled time",
            Metric::CPU => "the CPU time",
            Metric::SAMPLES => "the samples",
            _ if matches!(self.metric.unit, Unit::Time(_)) && (self.is_sampled || self.metric.name == Metric::WALL) => {
                "the sampled time"
            }
            other => other,
        }
    }

    fn has_callees(&self, function: KeyId) -> bool {
        self.tree.tree.steps_from(0).any(|(_, caller, _)| self.tree.key(caller) == function)
    }

    async fn longest_call(&self, run: &Run<'_>, function: KeyId) -> f64 {
        let (mut longest, mut budget) = (0, YieldBudget::default());
        for (id, _, track) in run.tracks().filter(|(.., track)| track.has_own_slices()) {
            for row in track.rows() {
                // If one call has most of the time, it is likely to be the longest of its row.
                let slices = row.overlapping(run.range_in(id.file));
                let slice = row.slices.get(row.summarize(slices).longest as usize);
                let own = slice
                    .filter(|slice| self.tree.keys.of_frame(id.file, StageFrame::Frame(slice.frame)) == Some(function));
                longest = longest.max(own.map_or(0, |slice| slice.duration));
                budget.after(64).await;
            }
        }
        longest as f64
    }

    /// For a slice whose name is generic, the value of its arg that has the most time, and that time.
    async fn largest_input(&self, run: &Run<'_>, function: KeyId) -> Option<(String, f64)> {
        let name = self.tree.keys.name(function);
        let path = run.trace.own_files().map(|(_, file)| path_of(file, &[], name)).find(|path| !path.is_empty())?;
        let scope = Scope { filter: format!("name == {}", literal(name)), ..run.query.scope.clone() };
        let (by, metrics) = (arg_path(path.split('.')), vec![self.metric.name.clone()]);
        let tree = Box::pin(aggregate(run.context, &AggregateQuery { scope, by, metrics, ..run.query.clone() }, None))
            .await
            .ok()?;
        let outermost: Tally<_> =
            tree.callees(StackId::EMPTY).map(|stack| (tree.key(stack).0, total_weight(&tree, stack))).collect();
        let (key, weight) = outermost
            .largest()
            .filter(|&(key, weight)| key as usize >= REMARKS.len() && weight >= 0.2 * outermost.total())?;
        Some((tree.keys.name(KeyId(key)).into(), weight))
    }

    async fn describe(&self, run: &Run<'_>, function: KeyId) -> Option<Draft> {
        let (tree, unit) = (self.tree, self.metric.unit);
        let Breakdown { weight, own, calls, callers, library_calls } = self.breakdown(function);
        let share = weight / self.all_weight;
        let samples = tree.total(StackId::EMPTY)[COUNT];
        let is_slight = match unit {
            Unit::Size(scale) => weight * scale < MIN_BYTES,
            _ => tree.has_slices && calls < 3.0 && weight < MIN_SINGLE_CALL,
        };
        // Its lead over an ordinary function must be more than chance.
        let error = 2.0 * (share * (1.0 - share) / samples).sqrt();
        if is_slight || self.is_sampled && (share * samples < MIN_SAMPLES || share - error < 0.1) {
            return None;
        }
        let (when, place) = self.moments(run, function);
        let stake =
            Some(self.stake(run, weight, share, &when, place)).filter(|stake| stake.is_at_least(MIN_CLEAR_SHARE))?;
        let (function_name, is_mostly_own) = (tree.keys.name(function), own >= 0.8 * weight);
        let name_of = |key: u32| Some(tree.keys.name(KeyId(key))).filter(|name| !is_unnamed(name)).map(name);

        let caller = callers.dominant(0.6, weight).and_then(name_of);
        let mut text = match (tree.has_slices && calls > 0.0, caller) {
            (true, Some(caller)) => format!(
                "It runs {}, {}under {caller}. ",
                times(calls as u64),
                if callers.iter().len() > 1 { "mostly " } else { "" }
            ),
            (true, None) => format!("It runs {}. ", times(calls as u64)),
            (false, Some(caller)) => {
                format!("It is called {}from {caller}. ", if callers.iter().len() > 1 { "mostly " } else { "" })
            }
            (false, None) => String::new(),
        };
        if let Some((callee, part)) =
            library_calls.largest().filter(|_| !is_mostly_own).and_then(|(key, part)| Some((name_of(key)?, part)))
        {
            text += &format!("{} of that is in {callee}. ", percent((part / weight).min(1.0)));
        }
        if own < 0.99 * weight && run.trace.own_files().any(|(_, file)| file.metadata.call_graph.is_some()) {
            text += "Its share of the library code is estimated, since the file has no stacks. ";
        }
        let input = if calls > 0.0 { self.largest_input(run, function).await } else { None };
        let input = input.map(|(value, time)| (name(&short_label(function_name, &value)), time));
        let is_one_input = input.as_ref().is_some_and(|&(_, time)| time >= 0.8 * weight);
        if let Some((label, time)) = input.as_ref().filter(|_| calls > 1.0 && !(is_one_input && run.has_requests())) {
            text += &format!("With all that it contains, {label} takes the most: {}. ", amount(*time, unit));
        }
        let is_one_call = tree.has_slices
            && calls > 0.0
            && (calls < 2.0 || !self.has_callees(function) && self.longest_call(run, function).await >= 0.8 * weight);
        text += match unit {
            _ if self.metric.name == Metric::GPU => "Try smaller inputs, lower precision or a fused kernel.",
            Unit::Size(_) => "Reuse its buffers, or keep less of what it makes.",
            _ if input.is_some() && !run.has_requests() => {
                "Group the table by name and arg to compare its inputs, and simplify the costliest."
            }
            _ if is_one_call && calls > 1.0 => {
                "One call takes nearly all of that, so it may be start-up work or a wait."
            }
            _ if is_one_call => "Sample it, or trace what it calls, to see what takes the time inside it.",
            _ if tree.has_slices && may_hide_waits(run) => {
                "This is elapsed time, so it includes waits that have no slice, as for a lock. If it has none, make it faster or run it less often."
            }
            _ => "Make it faster, run it less often, or cache its results.",
        };

        let (metric, row) = (self.metric.name.clone(), tree.keys.row_key(function));
        let kind = match is_mostly_own {
            true if input.is_some() => EvidenceKind::Table {
                metric,
                filter: format!("name == {}", literal(function_name)),
                by: BY_LABEL.into(),
                row: None,
            },
            true => EvidenceKind::Table { metric, filter: String::new(), by: String::new(), row: Some(row) },
            false => EvidenceKind::Calls { metric, function: row },
        };
        let subject = name(function_name)
            + match is_mostly_own {
                true if self.has_callees(function) && input.is_some() => ", in its self time,",
                true => "",
                false if self.metric.name == Metric::GPU => ", with its kernels,",
                false => ", with its library calls,",
            };
        let title = match unit {
            Unit::Time(_) => {
                format!("{subject} takes {}, {} of {}", amount(weight, unit), percent(share), self.whole())
            }
            _ => format!("{subject} accounts for {} of {} ({})", percent(share), self.whole(), amount(weight, unit)),
        };
        let title = match input.filter(|_| is_one_input) {
            Some((label, _)) if run.has_requests() => title.replacen(function_name, &label, 1),
            Some((label, _)) => {
                format!("{title}, mostly for {}", label.strip_prefix(function_name).unwrap_or(&label).trim())
            }
            _ => title,
        };
        Some(Draft {
            title,
            text,
            stake,
            names: vec![function_name.into()],
            evidence: Evidence { interval: run.moments.span(&when), place, ..kind.into() },
            when,
        })
    }
}

fn may_hide_waits(run: &Run) -> bool {
    run.has_global_lock() && run.occupancy().is_some_and(|occupancy| occupancy.threads.len() > 1)
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let (metrics, mut drafts) = (work_metrics(run), Vec::new());
    if metrics.is_empty() {
        return Err(Skipped::Needs("Record stack samples or slices, as with perf record -g -e cpu-clock."));
    }
    let mut has_enough = false;
    for metric in metrics {
        let Some(tree) = run.call_tree(&metric.name).await else { continue };
        let classes = key_classes(run, &tree);
        has_enough |= !run.is_sampled(&metric.name) || tree.total(StackId::EMPTY)[COUNT] >= 5.0 * MIN_SAMPLES;
        let profile = Profile {
            metric,
            tree: &tree,

            owners: owners(&tree, &classes),
            all_weight: all_weight(&tree),
            is_sampled: run.is_sampled(&metric.name),
        };
        let mut weights = vec![0.0; classes.len()];
        for_each(tree.tree.steps_from(0), |(stack, ..)| {
            weights[tree.key(profile.owners[stack.index()]).index()] += self_weight(&tree, stack)
        });
        let is_hot = |key: &KeyId| {
            let operation = classes[key.index()].operation;
            weights[key.index()] >= MIN_SHARE_OF_WORK * profile.all_weight
                && weights[key.index()] > 0.0
                && !classes[key.index()].is_collective
                && !(operation.is_dispatch() || operation.is_collection() || is_unnamed(tree.keys.name(*key)))
        };
        let hot =
            largest_first(tree.keys.ids().skip(REMARKS.len()).filter(is_hot).collect(), |key| weights[key.index()]);
        for (rank, key) in hot.into_iter().enumerate() {
            if rank == 0 || weights[key.index()] >= MIN_SHARE_OF_WORK_OF_OTHERS * profile.all_weight {
                drafts.extend(profile.describe(run, key).await);
            }
        }
    }
    if drafts.is_empty() && !has_enough {
        return Err(Skipped::Needs(
            "It takes 100 samples. Select a longer range, record for longer, or sample more often.",
        ));
    }
    let mut drafts = largest_first(drafts, |draft| draft.stake.share);
    drafts.truncate(MAX_FINDINGS);
    Ok(drafts)
}
