//! Orders rows so that those that talk to each other sit together: after each comes the one that is closest to it of
//! those that are left. Only its neighbours and its namesakes can be, so this takes time in proportion to the flows.

use std::{cmp::Reverse, ops::Range};

use foldhash::HashMap;
use itertools::Itertools;
use model::{Flows, TraceFile};
use store::{InOrder, YieldBudget};

use crate::{batches::for_each_paced, prominence::busy_times};

/// What names that agree up to a slash are worth, in flows.
const SAME_PREFIX_BONUS: u32 = 40;

/// The indexes of the tracks that are `shown`. A thread's stay together.
pub async fn order(file: &TraceFile, flows: &Flows, shown: &[bool]) -> Vec<u32> {
    let (tracks, busy) = (&file.tracks, busy_times(file));
    let mut is_linked = vec![false; tracks.len()];
    let (mut counts, mut budget) = (HashMap::<(u32, u32), u32>::default(), YieldBudget::default());
    for_each_paced(0..flows.count(), 4, &mut budget, |index| {
        let flow = flows.at(index);
        *counts.entry((flow.from_track.min(flow.to_track), flow.from_track.max(flow.to_track))).or_default() += 1;
        (is_linked[flow.from_track as usize], is_linked[flow.to_track as usize]) = (true, true);
    })
    .await;

    // Numbered by how they rank where affinities tie.
    let is_row = |range: &Range<usize>| shown[range.start] && (busy[range.start].is_some() || is_linked[range.start]);
    let tid = |range: &Range<usize>| tracks[range.start].tid();
    let rows = file
        .threads_and_others()
        .filter(is_row)
        .in_order_by(|a, b| (busy[b.start], tid(a)).cmp(&(busy[a.start], tid(b))))
        .collect_vec();
    let mut row_of = vec![None; tracks.len()];
    rows.iter().enumerate().for_each(|(row, own)| row_of[own.clone()].fill(Some(row)));
    let mut neighbours = vec![Vec::new(); rows.len()];
    for ((a, b), count) in counts {
        if let Some((a, b)) = row_of[a as usize].zip(row_of[b as usize]) {
            neighbours[a].push((b, count));
            neighbours[b].push((a, count));
        }
    }
    let stem = |row: usize| tracks[rows[row].start].name.split('/').next();
    let mut same_named = HashMap::<_, Vec<usize>>::default();
    (0..rows.len()).rev().for_each(|row| same_named.entry(stem(row)).or_default().push(row));

    let (mut order, mut is_placed, mut busiest) = (Vec::new(), vec![false; rows.len()], 0..rows.len());
    let mut next = busiest.next();
    while let Some(row) = next {
        is_placed[row] = true;
        order.extend(rows[row].clone().map(|index| index as u32));
        let alike = same_named.entry(stem(row)).or_default();
        while alike.pop_if(|candidate| is_placed[*candidate]).is_some() {}
        let linked = neighbours[row].iter().filter(|&&(neighbour, _)| !is_placed[neighbour]);
        let candidates = linked.map(|&(other, count)| {
            (count + if stem(other) == stem(row) { SAME_PREFIX_BONUS } else { 0 }, Reverse(other))
        });
        let closest = candidates.chain(alike.last().map(|&other| (SAME_PREFIX_BONUS, Reverse(other)))).max();
        next = closest.map(|(_, Reverse(closest))| closest).or_else(|| busiest.find(|&other| !is_placed[other]));
        budget.after(8 + 8 * neighbours[row].len()).await;
    }
    order
}
