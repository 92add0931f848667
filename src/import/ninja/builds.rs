//! Tells apart the builds of a log.
//!
//! A step is appended when it ends, so within a build the ends only grow, and no output comes twice. But ninja now and
//! then rewrites its log with each output's latest step alone, in no order, and there only the dates tell.

use foldhash::HashSet;

use super::Step;
use crate::{
    model::{Builder, Problem},
    store::sorted_by,
};

const REWRITTEN: Problem = Problem::info(
    "rewritten-log",
    "ninja has compacted this log, so its earlier builds lack the steps that ran again later. They were told apart by their outputs' dates.",
);

/// How far the dates of one build's steps may disagree about its start.
const SLACK: i64 = 500_000_000;

fn is_same_build(a: &Step, b: &Step) -> bool {
    a.origin.zip(b.origin).is_some_and(|(a, b)| (a - b).abs() <= SLACK)
}

/// How many steps at the start are in no order.
fn rewritten_len(steps: &[Step]) -> usize {
    let mut outputs = HashSet::default();
    let distinct = &steps[..steps.iter().take_while(|it| outputs.insert(it.name())).count()];
    let goes_back = |pair: &[Step]| pair[1].interval.end < pair[0].interval.end && is_same_build(&pair[0], &pair[1]);
    let Some(last) = distinct.windows(2).rposition(goes_back) else { return 0 };
    // Steps of the same builds may follow, in order by chance.
    let origins = sorted_by(distinct[..last + 2].iter().filter_map(|it| it.origin).collect(), Ord::cmp);
    let is_no_later = |it: &&Step| it.origin.zip(origins.last()).is_none_or(|(own, latest)| own <= latest + SLACK);
    last + 2 + distinct[last + 2..].iter().take_while(is_no_later).count()
}

/// The earliest first.
pub fn tell_apart(mut steps: Vec<Step>, builder: &mut Builder) -> Vec<Vec<Step>> {
    let (appended, mut builds) = (steps.split_off(rewritten_len(&steps)), Vec::<Vec<Step>>::new());
    steps.first().inspect(|it| builder.notes.add(&REWRITTEN, it.offset, ""));
    for step in sorted_by(steps, |a, b| a.origin.cmp(&b.origin)) {
        let is_like = |last: &Step| last.origin == step.origin || is_same_build(last, &step);
        match builds.last_mut().filter(|build| build.last().is_some_and(is_like)) {
            Some(build) => build.push(step),
            None => builds.push(vec![step]),
        }
    }
    // Of the build so far. An output that a step leaves as it was has an old date, so the latest origin is the truest.
    let (mut outputs, mut end, mut origin) = (HashSet::default(), i64::MAX, None::<i64>);
    for step in appended {
        let began_after = origin.zip(step.origin).is_some_and(|(old, new)| new - old > end.saturating_add(SLACK));
        if step.interval.end < end || began_after || outputs.contains(step.name()) {
            builds.push(Vec::new());
            (outputs, origin) = Default::default();
        }
        outputs.insert(step.name().to_owned());
        (end, origin) = (step.interval.end, origin.max(step.origin));
        builds.last_mut().expect("the first step begins a build").push(step);
    }
    builds
}
