//! What can be read from flows of any kind, whether a scheduler's wakeups or a trace's flows.

mod affinity;
mod arrivals;
mod breakdown;
pub(crate) mod calls;
mod chain;
mod inferred;
pub mod matrix;
mod path;
mod rerouting;

use std::rc::Rc;

use api::{
    flows::{PathBreakdown, PathSegment, PathTarget},
    trace::{Interval, TrackId, Window},
};
use model::Flows;

use self::arrivals::Arrivals;
use crate::{cache::cached, context::Context, event::span_tree::cached_span_tree, work::cached_work};

cached!(ArrivalsOfFiles: u32 => Arrivals, |_| 2);

async fn cached_arrivals(context: &Context, file: u32) -> Rc<Arrivals> {
    context.cache::<ArrivalsOfFiles>().get(&file, Arrivals::new(context.trace.file_at(file))).await
}

cached!(SummaryFlows: u32 => Vec<Flows>, |_| 1);

/// By file, the flows that are left when threads that are busy for no more than one of `divisor` parts are hidden.
pub async fn rerouted_flows(context: &Context, divisor: u32) -> Rc<Vec<Flows>> {
    let make = async {
        let mut all = Vec::new();
        for (id, file) in context.trace.files() {
            let shown = rerouting::shown(file, context.trace.duration(), Some(divisor));
            all.push(rerouting::reroute(file, &*cached_arrivals(context, id).await, &shown).await);
        }
        all
    };
    context.cache::<SummaryFlows>().get(&divisor, make).await
}

/// Threads, and devices with flows, so that each is beside the one that it has most to do with.
pub async fn order_by_flows(context: &Context, idle_divisor: Option<u32>) -> Vec<TrackId> {
    let rerouted = if let Some(divisor) = idle_divisor { Some(rerouted_flows(context, divisor).await) } else { None };
    let mut order = Vec::new();
    for (id, file) in context.trace.files() {
        let flows = rerouted.as_ref().map_or(&file.flows, |all| &all[id as usize]);
        let tracks =
            affinity::order(file, flows, &rerouting::shown(file, context.trace.duration(), idle_divisor)).await;
        order.extend(tracks.into_iter().map(|index| TrackId { file: id, index }));
    }
    order
}

cached!(CriticalPaths: (PathTarget, Vec<(String, bool)>) => Vec<PathSegment>, |_| 1);

async fn cached_path(
    context: &Context,
    path_target: PathTarget,
    wait_overrides: &[(String, bool)],
) -> Rc<Vec<PathSegment>> {
    let make = async {
        // The page may ask once more about a file that has just been switched off.
        if context.trace.track(path_target.track).is_none() || path_target.track.is_of_query() {
            return Vec::new();
        }
        match cached_span_tree(context, path_target.track.file).await {
            Some(span_tree) => calls::path_to(&span_tree, path_target, context.trace.origin(path_target.track.file)),
            None => {
                let (arrivals, work) = (
                    cached_arrivals(context, path_target.track.file).await,
                    cached_work(context, wait_overrides).await,
                );
                path::to(&context.trace, &arrivals, &work[path_target.track.file as usize], path_target).await
            }
        }
    };
    context.cache::<CriticalPaths>().get(&(path_target, wait_overrides.to_vec()), make).await
}

/// The segments of a critical path in a window, with no more than about one for each of `columns`.
pub async fn path_in(
    context: &Context,
    path_target: PathTarget,
    window: Window,
    columns: u32,
    wait_overrides: &[(String, bool)],
) -> Vec<PathSegment> {
    path::in_view(&cached_path(context, path_target, wait_overrides).await, window, columns)
}

/// What the time of a critical path went on.
pub async fn path_breakdown(
    context: &Context,
    path_target: PathTarget,
    range: Option<Interval>,
    wait_overrides: &[(String, bool)],
) -> PathBreakdown {
    let (path, work) =
        (cached_path(context, path_target, wait_overrides).await, cached_work(context, wait_overrides).await);
    breakdown::of(&context.trace, &work, &path, range.unwrap_or(Interval::ALL)).await
}
