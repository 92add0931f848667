//! **Hide idle threads**: only the busy threads, with each flow from a hidden one traced back to one that is shown.

use api::trace::{FlowKind, is_busy_enough};
use model::{Flow, Flows, TraceFile};
use store::{Sorter, YieldBudget};

use super::arrivals::Arrivals;
use crate::prominence::busy_times;

/// By track.
pub fn shown(file: &TraceFile, duration: i64, divisor: Option<u32>) -> Vec<bool> {
    busy_times(file).into_iter().map(|busy| is_busy_enough(busy, duration, divisor)).collect()
}

#[derive(Clone, Copy)]
enum Origin {
    Unsought,
    /// Also while it is being sought, so that a ring ends.
    Nowhere,
    Flow {
        index: u32,
        is_all_hand_overs: bool,
    },
}

pub async fn reroute(file: &TraceFile, arrivals: &Arrivals, shown: &[bool]) -> Flows {
    let (flows, mut rerouted, mut budget) = (&file.flows, Sorter::default(), YieldBudget::default());
    let (mut origins, mut chain) = (vec![Origin::Unsought; flows.count()], Vec::new());
    for index in 0..flows.count() {
        let last = flows.at(index);
        budget.after(4).await;
        if !shown[last.to_track as usize] {
            continue;
        }
        let (mut next, mut origin) = (Some(index as u32), Origin::Nowhere);
        while let Some(index) = next {
            let flow = flows.at(index as usize);
            origin = match origins[index as usize] {
                _ if shown[flow.from_track as usize] => {
                    Origin::Flow { index, is_all_hand_overs: flow.kind == FlowKind::SyncWakeup }
                }
                known => known,
            };
            if !matches!(origin, Origin::Unsought) {
                break;
            }
            (origin, origins[index as usize]) = (Origin::Nowhere, Origin::Nowhere);
            chain.push((index, flow.kind));
            next = arrivals.before(file, &flow);
            budget.after(16).await;
        }
        for (index, kind) in chain.drain(..).rev() {
            if let Origin::Flow { is_all_hand_overs, .. } = &mut origin {
                *is_all_hand_overs &= kind == FlowKind::SyncWakeup;
            }
            origins[index as usize] = origin;
        }
        if let Origin::Flow { index, is_all_hand_overs } = origin {
            let Flow { from_time, from_track, from_row, from_index, .. } = flows.at(index as usize);
            let kind =
                if last.kind == FlowKind::SyncWakeup && !is_all_hand_overs { FlowKind::Wakeup } else { last.kind };
            rerouted.push(Flow { from_time, from_track, from_row, from_index, kind, ..last });
        }
    }
    Flows::new(rerouted)
}
