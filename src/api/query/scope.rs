//! What is being asked about. It names things by their text, so that it means the same in any file.

use serde::{Deserialize, Serialize};

use super::function::Function;
use crate::{
    expr::narrow,
    trace::{Interval, TrackId},
};

/// Which events count, and how their stacks are changed. The parts apply in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub range: Option<Interval>,
    /// Empty for all.
    pub tracks: Vec<TrackId>,
    /// Only tracks that pass this [`TrackFilter`](super::TrackFilter) count.
    pub track_filter: String,
    /// Those that are switched off, by their places in the trace info, in order.
    pub groups_off: Vec<usize>,
    /// It is for one of a format's own tables, which has no row for what its filter leaves out.
    pub is_preset: bool,
    /// Runs of their numbers, first and last, in order. Empty for all events, in a job or not.
    pub jobs: Vec<(u32, u32)>,
    /// The frames that samples add among a thread's slices are left out, so that only recorded slices count.
    pub omits_sampled_slices: bool,
    pub filter: String,
    /// The user's own groupings, each `name = expression`. Filters can use their names.
    pub definitions: Vec<String>,
    /// The user's choices, which go before the file's.
    pub name_args: Vec<NameArg>,
    /// Those that are not listed are shown.
    pub libraries: Vec<(String, Visibility)>,
    pub transforms: Vec<Transform>,
}

/// The arg that is shown after a name, as in "checkSourceFile routes.ts".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NameArg {
    /// Empty for any name.
    pub name: String,
    /// Its keys with dots between them. Empty for no arg.
    pub path: String,
}

impl Scope {
    /// The part that the timeline shows by dimming, if there is any.
    pub fn for_dimming(&self) -> Option<Self> {
        let excludes = |transform: &Transform| matches!(transform, Transform::Focus(_) | Transform::Drop(_));
        let has_all_tracks = self.tracks.is_empty()
            && self.track_filter.is_empty()
            && self.groups_off.is_empty()
            && self.jobs.is_empty();
        (!self.filter.trim().is_empty() || !has_all_tracks || self.transforms.iter().any(excludes)).then(|| Self {
            range: None,
            name_args: Vec::new(),
            ..self.clone()
        })
    }

    /// Its filter, with a further test.
    pub fn filter_and(&self, test: &str) -> String {
        narrow(&self.filter, test)
    }

    pub fn has_job(&self, number: u32) -> bool {
        self.jobs.iter().any(|&(first, last)| (first..=last).contains(&number))
    }

    pub fn toggle_job(&mut self, number: u32) {
        let (is_added, mut runs) = (!self.has_job(number), Vec::<(u32, u32)>::new());
        let before = self.jobs.iter().map(|&(first, last)| (first, last.min(number - 1)));
        let after = self.jobs.iter().map(|&(first, last)| (first.max(number + 1), last));
        for run in before.chain(is_added.then_some((number, number))).chain(after).filter(|run| run.0 <= run.1) {
            match runs.last_mut() {
                Some(last) if last.1 + 1 == run.0 => last.1 = run.1,
                _ => runs.push(run),
            }
        }
        self.jobs = runs;
    }

    pub fn job_pattern(&self) -> String {
        pattern(&self.jobs)
    }
}

/// Runs of numbers, such as `1,3-5`.
pub fn pattern(runs: &[(u32, u32)]) -> String {
    let run = |&(first, last): &(u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
    runs.iter().map(run).collect::<Vec<_>>().join(",")
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Visibility {
    Shown,
    /// Each run of its frames becomes one frame, named for the library.
    Hidden,
    /// A stack ends at its first call into the library.
    Api,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Transform {
    /// Only stacks that hold the function, from its outermost call on.
    Focus(Function),
    /// Its frames go, and their own weight goes to their callers.
    Merge(Function),
    /// Only stacks that do not hold it.
    Drop(Function),
    /// A call of a function that is already on the stack goes back to that frame. None is for every function.
    CollapseRecursion(Option<Function>),
}
