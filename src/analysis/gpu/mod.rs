//! The ranks of a distributed job: what their devices did, and who kept the others waiting.

mod collectives;
pub mod devices;
pub mod host;
pub mod launch_details;
pub(crate) mod launches;
pub mod steps;

use std::rc::Rc;

use api::{
    expr,
    gpu::{Device, Rank, Ranks},
    trace::Interval,
};
use model::Trace;
use store::{YieldBudget, rank_of, sorted_by_rank};

use self::{
    devices::cached_devices,
    steps::{Steps, steps_of},
};
use crate::{batches::Boxed, cache::cached, context::Context};

/// How many ranks the job had, if that is more than the trace has.
pub(crate) fn world_size(trace: &Trace) -> Option<u32> {
    let sizes = trace.own_files().filter_map(|(_, file)| file.metadata.rank.and(file.metadata.world_size));
    sizes.clone().max().filter(|&size| size as usize > sizes.count())
}

cached!(RanksOfRanges: Option<Interval> => Ranks, |_| 2);

#[inline(never)]
pub fn cached_ranks<'a>(context: &'a Context, range: Option<Interval>) -> Boxed<'a, Rc<Ranks>> {
    Box::pin(async move { context.cache::<RanksOfRanges>().get(&range, Box::pin(ranks(context, range))).await })
}

/// Of the files that are no baseline. A collective counts if it ends within the range.
pub async fn ranks(context: &Context, range: Option<Interval>) -> Ranks {
    let (trace, mut steps) = (&context.trace, Steps::default());
    let (range, mut budget) = (range.unwrap_or(Interval::ALL), YieldBudget::default());
    let (mut all, mut calls) = (Ranks::default(), Vec::new());
    let side = trace.own_files().next().map(|(id, _)| trace.alignment(id).side);
    for (id, file) in trace.files().filter(|&(id, _)| Some(trace.alignment(id).side) == side) {
        let (times, own) = (cached_devices(context, id).await, collectives::calls(trace, id, &mut budget).await);
        let (own_steps, on_clock, mut devices) =
            (steps_of(file, id).await, range.shifted(trace.origin(id)), Vec::new());
        for device in &*times {
            let host = host::activity(file, device, own_steps.first().map(|(id, _)| id.track), on_clock).await;
            devices.push(Device { name: device.name.clone(), usage: device.usage(on_clock), host });
        }
        for (_, step) in own_steps {
            let usages = times.iter().map(|device| device.usage(device.time_of_work(step.interval())));
            steps.add(file.frame_table.name(step.frame), step.interval().shifted(-trace.origin(id)), usages);
            budget.after(4096).await;
        }
        if !devices.is_empty() || !own.is_empty() {
            let file_info = trace.file_info(id);
            let test = format!("trace == {}", expr::literal(&file_info.inner_name));
            all.ranks.push(Rank { title: file_info.title(), test, devices, ..Rank::default() });
            calls.push(own);
        }
    }
    let mut found = collectives::matched(trace, calls, &mut all.skew);
    found.retain(|collective| (range.start..=range.end).contains(&collective.interval.end));
    all.unmatched = found.iter().filter(|collective| collective.waits.len() < 2).count() as u32;
    found.retain(|collective| collective.waits.len() > 1);
    for collective in found.iter().filter(|collective| collective.waited() > 0) {
        let mut others: Vec<_> =
            collective.waits.iter().filter(|&&(rank, _)| rank != collective.last).map(|&(_, wait)| wait).collect();
        others.sort_unstable();
        let add = |sum: &mut i64, time: i64| *sum = sum.saturating_add(time);
        let last = &mut all.ranks[collective.last];
        last.came_last += 1;
        add(&mut last.late_by, others[(others.len() - 1) / 2]);
        add(&mut last.kept_waiting, collective.waited());
        collective.waits.iter().for_each(|&(rank, wait)| add(&mut all.ranks[rank].waited, wait));
    }
    let places: Vec<_> = (0..found.len()).collect();
    let places = sorted_by_rank(&places, |&place| !rank_of(found[place].waited() as f64), Ord::cmp);
    all.collectives = places.into_iter().take(Ranks::MAX_COLLECTIVES).map(|place| found[place].clone()).collect();
    Ranks { matched: found.len() as u32, world_size: world_size(trace), steps: steps.into_list(), ..all }
}
