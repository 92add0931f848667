//! Finds the calls of one collective on each rank.
//!
//! They end together, since none can finish before all have begun. So they are matched by their times, and not by
//! their order, which differs between traces that start at different steps or have lost events.

use std::collections::{BTreeMap, VecDeque};

use api::{
    gpu::Collective,
    trace::{EventId, Interval, TrackId},
};
use itertools::Itertools;
use model::{ArgsReader, GpuOpKind, Trace};
use store::{InOrder, YieldBudget, for_each};

/// Calls that differ in one of these are of different collectives.
const IDENTIFYING_ARGS: [&str; 2] = ["Process Group Name", "Collective name"];
/// Calls on other streams may end in between.
const MAX_PASSED_OVER: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Call {
    id: EventId,
    /// In the trace.
    interval: Interval,
}

/// By their kind, each list in the order of the ends.
type Calls = BTreeMap<Vec<u8>, Vec<Call>>;

pub(super) async fn calls(trace: &Trace, id: u32, budget: &mut YieldBudget) -> Calls {
    let (file, mut found) = (trace.file_at(id), Vec::new());
    for (index, track) in (0..).zip(&file.tracks).filter(|&(_, track)| track.has_own_slices()) {
        for (number, row) in track.rows().iter().enumerate() {
            for_each(row.iter().enumerate(), |(place, slice)| {
                if matches!(file.frame_table.get(slice.frame).gpu_op, GpuOpKind::Collective | GpuOpKind::HostCollective)
                {
                    found.push((slice, EventId::new(TrackId { file: id, index }, number, place)));
                }
            });
            budget.after(row.slices.len()).await;
        }
    }
    let (mut args, mut calls) = (ArgsReader::new(&file.args), Calls::new());
    for (slice, event) in found.into_iter().in_order_by(|a, b| a.0.args.cmp(&b.0.args)) {
        let mut kind = file.frame_table.name(slice.frame).as_bytes().to_vec();
        let is_identifying = |key| IDENTIFYING_ARGS.iter().any(|known| known.as_bytes() == json::contents(key));
        if let Some(id) = slice.args {
            json::members(args.json(id))
                .filter(|&(key, _)| is_identifying(key))
                .for_each(|(_, value)| kind.extend(value));
        }
        calls.entry(kind).or_default().push(Call { id: event, interval: slice.interval().shifted(-trace.origin(id)) });
        budget.after(256).await;
    }
    calls
        .into_iter()
        .map(|(kind, list)| {
            (kind, list.into_iter().in_order_by(|a, b| a.interval.end.cmp(&b.interval.end)).collect_vec())
        })
        .collect()
}

/// Each call that ends first takes from every other rank the next to end of those that had begun by then.
fn by_times(lists: &[&[Call]], skews: &[i64]) -> Vec<Vec<(usize, Call)>> {
    let corrected = |(list, &skew): (&&[Call], &i64)| {
        list.iter().map(|call| Call { interval: call.interval.shifted(-skew), ..*call }).collect::<VecDeque<_>>()
    };
    let (mut queues, mut found): (Vec<_>, _) = (lists.iter().zip(skews).map(corrected).collect(), Vec::new());
    while let Some(end) = queues.iter().filter_map(|deque| Some(deque.front()?.interval.end)).min() {
        let take = |(rank, queue): (usize, &mut VecDeque<Call>)| {
            let has_begun = |call: &Call| call.interval.start < end || call.interval.end == end;
            Some((rank, queue.remove(queue.iter().take(MAX_PASSED_OVER).position(has_begun)?)?))
        };
        found.push(queues.iter_mut().enumerate().filter_map(take).collect());
    }
    found
}

/// How far each rank's clock is ahead of the first's, if their calls pair up in order.
fn skews(kinds: &[Vec<&[Call]>], rank: usize) -> i64 {
    let alike = kinds.iter().filter(|lists| lists[rank].len() == lists[0].len());
    let mut gaps: Vec<_> = alike
        .flat_map(|lists| lists[rank].iter().zip(lists[0]).map(|(a, b)| a.interval.end - b.interval.end))
        .collect();
    gaps.sort_unstable();
    gaps.get(gaps.len() / 2).copied().unwrap_or(0)
}

/// Calls without a counterpart come back too, each alone. `skew` is set if clocks had to be corrected.
pub(super) fn matched(trace: &Trace, ranks: Vec<Calls>, skew: &mut i64) -> Vec<Collective> {
    let names: std::collections::BTreeSet<_> = ranks.iter().flat_map(Calls::keys).collect();
    let lists = |name| ranks.iter().map(|calls| calls.get(name).map_or(&[][..], Vec::as_slice)).collect::<Vec<_>>();
    let kinds: Vec<_> = names.into_iter().map(lists).collect();
    let all = |skews: &[i64]| kinds.iter().flat_map(|lists| by_times(lists, skews)).collect::<Vec<_>>();
    let (as_recorded, guessed) =
        (all(&vec![0; ranks.len()]), Vec::from_iter((0..ranks.len()).map(|rank| skews(&kinds, rank))));
    // The clocks of two machines can differ by more than a call takes. A guess has to match every call to be accepted.
    let fewest: usize = kinds.iter().filter_map(|lists| lists.iter().map(|calls| calls.len()).max()).sum();
    let found = match Some(as_recorded.len() > fewest).filter(|&is_better| is_better).map(|_| all(&guessed)) {
        Some(corrected) if corrected.len() == fewest => {
            *skew = guessed.iter().map(|skew| skew.abs()).max().unwrap_or(0);
            corrected
        }
        _ => as_recorded,
    };
    let collective = |calls: Vec<(usize, Call)>| {
        let &(last, Call { id, interval }) = calls.iter().max_by_key(|&&(_, call)| call.interval.start)?;
        Some(Collective {
            name: trace.file(id.track).frame_table.name(trace.slice(id)?.frame).into(),
            interval: calls.iter().filter_map(|&(_, call)| trace.interval(call.id)).reduce(Interval::joined)?,
            last,
            event: id,
            waits: calls.iter().map(|(rank, call)| (*rank, interval.start - call.interval.start)).collect(),
        })
    };
    found.into_iter().filter_map(collective).collect()
}
