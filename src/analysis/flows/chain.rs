//! The chain of dependencies that holds the most work: what no number of workers could have shortened.

use api::trace::FlowKind;
use foldhash::HashMap;
use model::{Slice, TraceFile};
use store::YieldBudget;

use super::arrivals::Arrivals;
use crate::walk::outward;

/// A track, a row and an index.
type EventPosition = (u32, u32, u32);
/// A time, and the index of a flow.
type Arrival = (i64, u32);

/// A slice with no inputs has those of the slices around it.
fn inputs(file: &TraceFile, arrivals: &Arrivals, (track, row, index): EventPosition) -> Vec<(Arrival, EventPosition)> {
    let own_inputs = |(row, index, Slice { start, .. }): (usize, usize, Slice)| {
        let (row, index) = (row as u32, index as u32);
        let flows = arrivals.until(track, start).iter().rev().take_while(|&&(arrived, _)| arrived == start);
        let flows = flows.map(|&arrival| (arrival, file.flows.at(arrival.1 as usize)));
        let inputs =
            flows.filter(|(_, flow)| (flow.kind, flow.to_row, flow.to_index) == (FlowKind::Dependency, row, index));
        Vec::from_iter(inputs.map(|(arrival, flow)| (arrival, (flow.from_track, flow.from_row, flow.from_index))))
    };
    let slices = outward(file.tracks[track as usize].rows(), row as usize, index as usize);
    slices.map(own_inputs).find(|inputs| !inputs.is_empty()).unwrap_or_default()
}

/// For `goal` and all that it needs: the work of the longest chain that ends there, and that chain's last flow.
pub async fn longest(
    file: &TraceFile,
    arrivals: &Arrivals,
    goal: EventPosition,
) -> HashMap<EventPosition, (i64, Option<Arrival>)> {
    let (mut chains, mut budget) =
        (HashMap::<EventPosition, (i64, Option<Arrival>)>::default(), YieldBudget::default());
    let mut waiting = Vec::from_iter(file.tracks[goal.0 as usize].has_own_slices().then_some((goal, false)));
    while let Some((place @ (track, row, index), are_inputs_known)) = waiting.pop() {
        let slice = file.tracks[track as usize].rows()[row as usize].slices.get(index as usize);
        let Some(slice) = slice.filter(|_| are_inputs_known || !chains.contains_key(&place)) else { continue };
        let inputs = inputs(file, arrivals, place);
        if are_inputs_known {
            let (work, last) =
                inputs.iter().map(|&(flow, input)| (chains[&input].0, Some(flow))).max().unwrap_or_default();
            chains.insert(place, (work.saturating_add(slice.duration), last));
        } else {
            // It also ends a circle.
            chains.insert(place, (0, None));
            waiting.push((place, true));
            waiting.extend(inputs.iter().map(|&(_, input)| (input, false)));
        }
        budget.after(32 + 16 * inputs.len()).await;
    }
    chains
}
