//! Tells apart the builds of a log.
//!
//! A step is appended when it ends, so within a build the ends only grow, and no output comes twice. But ninja now and
//! then rewrites its log with each output's latest step alone, in no order, and there only the dates tell. Other tools, such
//! as siso, write from several threads, so that a step may come a little late.

use api::trace::Interval;
use foldhash::HashSet;
use model::{Builder, DiagnosticKind};
use store::InOrder;

use super::step::Step;

const REWRITTEN: DiagnosticKind = DiagnosticKind::info(
    "rewritten-log",
    "ninja has compacted this log, so its earlier builds lack the steps that ran again later. The builds were detected by their outputs' timestamps.",
);

/// How far the dates of one build's steps may disagree about its start.
const SLACK: i64 = 500_000_000;

fn agree(a: Option<Interval>, b: Option<Interval>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.start.max(b.start) - a.end.min(b.end) <= SLACK)
}

fn is_same_build(a: &Step, b: &Step) -> bool {
    agree(a.origin, b.origin)
}

/// Whether a step that ends before `end` is still of the build that began at `origin` and has got that far.
fn is_written_late(step: &Step, end: i64, origin: Option<Interval>) -> bool {
    const MAX_DELAY: i64 = 1_000_000_000;
    const MAX_CLOCK_ERROR: i64 = 50_000_000;
    let delay = end.saturating_sub(step.interval.end);
    delay <= MAX_DELAY
        && match step.origin.zip(origin) {
            Some((own, build)) => own.start.max(build.start) - own.end.min(build.end) <= MAX_CLOCK_ERROR,
            // The first step of a new build would start near zero.
            None => 10 * delay < step.interval.start,
        }
}

fn earliest(step: &Step) -> Option<i64> {
    step.origin.map(|interval| interval.start)
}

/// How many steps at the start are in no order.
fn rewritten_len(steps: &[Step], has_old_dates: bool) -> usize {
    let mut outputs = HashSet::default();
    let distinct = &steps[..steps.iter().take_while(|step| outputs.insert(step.name())).count()];
    let (mut origins, mut has_gone_back, mut last) = (HashSet::default(), false, None);
    for (place, pair) in distinct.windows(2).enumerate() {
        let ends_earlier = pair[1].interval.end < pair[0].interval.end;
        origins.extend(earliest(&pair[0]).map(|origin| origin / SLACK));
        has_gone_back |= ends_earlier;
        // An old date alone says little, but one that fits an earlier build does.
        let is_known = |origin: i64| has_gone_back && (-1..=1).any(|near| origins.contains(&(origin / SLACK + near)));
        let is_misplaced = match (earliest(&pair[0]), earliest(&pair[1])) {
            _ if is_same_build(&pair[0], &pair[1]) => {
                ends_earlier && !is_written_late(&pair[1], pair[0].interval.end, pair[0].origin)
            }
            (Some(before), Some(own)) => own < before && (!has_old_dates || is_known(own)),
            _ => false,
        };
        last = is_misplaced.then_some(place).or(last);
    }
    let Some(last) = last else { return 0 };
    // Steps of the same builds may follow, in order by chance.
    let latest = distinct[..last + 2].iter().filter_map(|step| Some(step.origin?.end)).max();
    let is_no_later = |step: &&Step| earliest(step).zip(latest).is_none_or(|(own, latest)| own <= latest + SLACK);
    last + 2 + distinct[last + 2..].iter().take_while(is_no_later).count()
}

/// The earliest first. With `has_old_dates`, an output that a step leaves as it was keeps its date.
pub fn tell_apart(mut steps: Vec<Step>, has_old_dates: bool, builder: &mut Builder) -> Vec<Vec<Step>> {
    let (appended, mut builds) = (steps.split_off(rewritten_len(&steps, has_old_dates)), Vec::<Vec<Step>>::new());
    let first_offset = steps.first().map_or(0, |step| step.offset);
    for step in steps.into_iter().in_order_by(|a, b| earliest(a).cmp(&earliest(b))) {
        let is_like = |last: &Step| last.origin == step.origin || is_same_build(last, &step);
        match builds.last_mut().filter(|build| build.last().is_some_and(is_like)) {
            Some(build) => build.push(step),
            None => builds.push(vec![step]),
        }
    }
    // One build in no order lacks nothing, and may have been written that way.
    if builds.len() > 1 {
        builder.diagnostics.add(&REWRITTEN, first_offset, "");
    }
    // Of the build so far. The latest origin is the truest, and is sure once a second step agrees.
    let (mut outputs, mut end, mut origin, mut is_sure) = (HashSet::default(), i64::MAX, None::<Interval>, false);
    for step in appended {
        let delay = origin.zip(step.origin).map(|(old, new)| new.start - old.start);
        let began_after = is_sure && !agree(origin, step.origin) && delay > Some(end.saturating_add(SLACK));
        let goes_back = step.interval.end < end && !is_written_late(&step, end, origin);
        if goes_back || began_after || outputs.contains(step.name()) {
            builds.push(Vec::new());
            (outputs, end, origin, is_sure) = Default::default();
        }
        outputs.insert(step.name().to_owned());
        is_sure = !has_old_dates || agree(origin, step.origin) || is_sure && delay <= Some(0);
        origin = [origin, step.origin].into_iter().flatten().max_by_key(|interval| interval.start);
        end = end.max(step.interval.end);
        builds.last_mut().expect("the first step begins a build").push(step);
    }
    builds
}
