//! The launch of a selected kernel, or the kernels of a selected launch.

use api::{gpu::LaunchDetails, trace::EventId};

use super::launches::cached_device_ops;
use crate::{context::Context, event::details::event_summary, walk::outward};

const MAX_LISTED: usize = 100;

pub async fn launch_details(context: &Context, id: EventId) -> LaunchDetails {
    let trace = &context.trace;
    if trace.slice(id).is_none() {
        return LaunchDetails::default();
    }
    let ops = cached_device_ops(context, id.track.file).await;
    let own = ops.binary_search_by_key(&id, |op| op.id).ok().map(|place| ops[place]);
    let callers = own.and_then(|op| op.launch).into_iter().flat_map(|(launch, _)| {
        let rows = trace.file(launch.track).tracks[launch.track.index as usize].rows();
        outward(rows, launch.row as usize, launch.index as usize)
            .map(move |(row, index, _)| EventId::new(launch.track, row, index))
    });
    let launched = ops.iter().filter(|op| op.launch.is_some_and(|(launch, _)| launch == id));
    LaunchDetails {
        callers: callers.take(MAX_LISTED).filter_map(|id| event_summary(trace, id)).collect(),
        delay: own.and_then(|op| Some(op.interval.start - op.queued_at()?)),
        launched: (
            launched.clone().take(MAX_LISTED).filter_map(|op| event_summary(trace, op.id)).collect(),
            launched.count(),
        ),
    }
}
