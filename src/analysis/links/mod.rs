//! What can be read from links of any kind, whether a scheduler's wakes or a trace's flows.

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
    passed::{Passed, passed},
    path::Leg,
    shares::{Share, Shares},
};
use super::Analyzer;
use crate::model::{Interval, Links, TrackId, Window};

/// Where a critical path ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub track: TrackId,
    pub time: i64,
    /// It tells apart the slices that a track has under way in several lanes.
    pub row: Option<u32>,
}

impl Analyzer {
    async fn arrivals(&self, source: u32) -> Rc<Arrivals> {
        self.shelf.last(2).surely(&source, Arrivals::new(self.trace.source_at(source))).await
    }

    /// By source, the links that are left when threads that are busy for no more than one of `parts` parts are hidden.
    pub async fn summary_links(&self, parts: u32) -> Rc<Vec<Links>> {
        let make = async {
            let mut all = Vec::new();
            for (id, source) in self.trace.sources() {
                let shown = summary::shown(source, self.trace.duration(), Some(parts));
                all.push(summary::reroute(source, &*self.arrivals(id).await, &shown).await);
            }
            all
        };
        self.shelf.last(1).surely(&parts, make).await
    }

    /// Threads, and devices with links, so that each is beside the one that it has most to do with.
    pub async fn order_by_links(&self, summary: Option<u32>) -> Vec<TrackId> {
        let rerouted = if let Some(parts) = summary { Some(self.summary_links(parts).await) } else { None };
        let mut order = Vec::new();
        for (id, source) in self.trace.sources() {
            let links = rerouted.as_ref().map_or(&source.links, |all| &all[id as usize]);
            let tracks = affinity::order(source, links, &summary::shown(source, self.trace.duration(), summary)).await;
            order.extend(tracks.into_iter().map(|index| TrackId { source: id, index }));
        }
        order
    }

    async fn path(&self, goal: Goal, said_to_wait: &[(String, bool)]) -> Rc<Vec<Leg>> {
        let make = async {
            // The page may ask once more about a file that has just been switched off.
            if self.trace.track(goal.track).is_none() {
                return Vec::new();
            }
            match self.family(goal.track.source).await {
                Some(family) => calls::path_to(&family, goal, self.trace.origin(goal.track.source)),
                None => {
                    let (arrivals, work) = (self.arrivals(goal.track.source).await, self.work(said_to_wait).await);
                    path::to(&self.trace, &arrivals, &work[goal.track.source as usize], goal).await
                }
            }
        };
        self.shelf.last(1).surely(&(goal, said_to_wait.to_vec()), make).await
    }

    /// The legs of a critical path in a window, with no more than about one for each of `columns`.
    pub async fn path_in(&self, goal: Goal, window: Window, columns: u32, said_to_wait: &[(String, bool)]) -> Vec<Leg> {
        path::in_view(&self.path(goal, said_to_wait).await, window, columns)
    }

    /// What the time of a critical path went on.
    pub async fn path_shares(&self, goal: Goal, range: Option<Interval>, said_to_wait: &[(String, bool)]) -> Shares {
        let (path, work) = (self.path(goal, said_to_wait).await, self.work(said_to_wait).await);
        shares::of(&self.trace, &work, &path, range.unwrap_or(Interval::ALL)).await
    }
}
