//! What can be read from flows of any kind, whether a scheduler's wakes or a trace's flows.

mod affinity;
mod arrivals;
mod calls;
mod chain;
mod inferred;
mod passed;
mod path;
mod shares;
mod summary;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use self::arrivals::Arrivals;
pub use self::{
    passed::{FlowMatrix, flow_matrix},
    path::PathSegment,
    shares::{PathBreakdown, PathShare},
};
use super::Analyzer;
use crate::model::{Flows, Interval, TrackId, Window};

/// Where a critical path ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathTarget {
    pub track: TrackId,
    pub time: i64,
    /// It tells apart the slices that a track has under way in several lanes.
    pub row: Option<u32>,
}

impl Analyzer {
    async fn arrivals(&self, file: u32) -> Rc<Arrivals> {
        self.shelf.last(2).surely(&file, Arrivals::new(self.trace.file_at(file))).await
    }

    /// By file, the flows that are left when threads that are busy for no more than one of `parts` parts are hidden.
    pub async fn summary_flows(&self, parts: u32) -> Rc<Vec<Flows>> {
        let make = async {
            let mut all = Vec::new();
            for (id, file) in self.trace.files() {
                let shown = summary::shown(file, self.trace.duration(), Some(parts));
                all.push(summary::reroute(file, &*self.arrivals(id).await, &shown).await);
            }
            all
        };
        self.shelf.last(1).surely(&parts, make).await
    }

    /// Threads, and devices with flows, so that each is beside the one that it has most to do with.
    pub async fn order_by_flows(&self, summary: Option<u32>) -> Vec<TrackId> {
        let rerouted = if let Some(parts) = summary { Some(self.summary_flows(parts).await) } else { None };
        let mut order = Vec::new();
        for (id, file) in self.trace.files() {
            let flows = rerouted.as_ref().map_or(&file.flows, |all| &all[id as usize]);
            let tracks = affinity::order(file, flows, &summary::shown(file, self.trace.duration(), summary)).await;
            order.extend(tracks.into_iter().map(|index| TrackId { file: id, index }));
        }
        order
    }

    async fn path(&self, path_target: PathTarget, wait_overrides: &[(String, bool)]) -> Rc<Vec<PathSegment>> {
        let make = async {
            // The page may ask once more about a file that has just been switched off.
            if self.trace.track(path_target.track).is_none() {
                return Vec::new();
            }
            match self.span_tree(path_target.track.file).await {
                Some(span_tree) => calls::path_to(&span_tree, path_target, self.trace.origin(path_target.track.file)),
                None => {
                    let (arrivals, work) =
                        (self.arrivals(path_target.track.file).await, self.work(wait_overrides).await);
                    path::to(&self.trace, &arrivals, &work[path_target.track.file as usize], path_target).await
                }
            }
        };
        self.shelf.last(1).surely(&(path_target, wait_overrides.to_vec()), make).await
    }

    /// The segments of a critical path in a window, with no more than about one for each of `columns`.
    pub async fn path_in(
        &self,
        path_target: PathTarget,
        window: Window,
        columns: u32,
        wait_overrides: &[(String, bool)],
    ) -> Vec<PathSegment> {
        path::in_view(&self.path(path_target, wait_overrides).await, window, columns)
    }

    /// What the time of a critical path went on.
    pub async fn path_shares(
        &self,
        path_target: PathTarget,
        range: Option<Interval>,
        wait_overrides: &[(String, bool)],
    ) -> PathBreakdown {
        let (path, work) = (self.path(path_target, wait_overrides).await, self.work(wait_overrides).await);
        shares::of(&self.trace, &work, &path, range.unwrap_or(Interval::ALL)).await
    }
}
