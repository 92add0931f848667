//! The ranks of a distributed job: what their devices did, and who kept the others waiting.

mod collectives;
mod devices;

use api::{
    expr,
    gpu::{Rank, Ranks},
    trace::Interval,
};
use model::Trace;
use store::{YieldBudget, rank_of, sorted_by_rank};

const MAX_LISTED: usize = 200;

/// Of the files that are no baseline. A collective counts if it ends within the range.
pub async fn ranks(trace: &Trace, range: Option<Interval>) -> Ranks {
    let (range, mut budget) = (range.unwrap_or(Interval::ALL), YieldBudget::default());
    let (mut all, mut calls) = (Ranks::default(), Vec::new());
    let side = trace.own_files().next().map(|(id, _)| trace.alignment(id).side);
    for (id, _) in trace.files().filter(|&(id, _)| Some(trace.alignment(id).side) == side) {
        let (devices, own) =
            (devices::of(trace, id, range, &mut budget).await, collectives::calls(trace, id, &mut budget).await);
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
        all.ranks[collective.last].came_last += 1;
        all.ranks[collective.last].kept_waiting += collective.waited();
        collective.waits.iter().for_each(|&(rank, wait)| all.ranks[rank].waited += wait);
    }
    let places: Vec<_> = (0..found.len()).collect();
    let places = sorted_by_rank(&places, |&place| !rank_of(found[place].waited() as f64), Ord::cmp);
    all.collectives = places.into_iter().take(MAX_LISTED).map(|place| found[place].clone()).collect();
    Ranks { matched: found.len() as u32, ..all }
}
