//! Which kinds of time the view's totals leave out.

use api::query::{TimeKind, TimeKinds};
use leptos::prelude::*;

use crate::state::{ViewSignals, Viewer};

impl ViewSignals {
    pub fn excluded(self) -> TimeKinds {
        TimeKinds::ALL.without(self.counted.get())
    }

    /// The user's list of waits has no say in totals that count waits.
    pub fn waits_in_totals(self) -> Vec<(String, bool)> {
        if self.excluded().contains(TimeKind::Wait) { self.wait_overrides.get() } else { Vec::new() }
    }
}

impl Viewer {
    /// Those that the view's metrics have, whether or not they are counted. None until that is known.
    pub fn kinds_of_uncounted_time(self) -> Option<Vec<TimeKind>> {
        let (uncounted, metrics) = (self.uncounted.get()?, self.view.metrics.get());
        let has = |&kind: &TimeKind| match kind {
            TimeKind::Idle
                if self.trace_info(|trace_info| trace_info.summary.has_idle && trace_info.summary.has_calls) =>
            {
                true
            }
            // The user's own waits are not looked for while waits are counted.
            TimeKind::Wait if self.view.wait_overrides.read().iter().any(|(_, waits)| *waits) => true,
            _ => metrics.iter().any(|measure| uncounted.has(measure, kind)),
        };
        Some(TimeKind::ALL.into_iter().filter(has).collect())
    }

    /// For an export, whose reader has no switches to see it by.
    pub fn idle_remark(self) -> Option<String> {
        let noun = |kind| match kind {
            TimeKind::Idle => "idle time",
            TimeKind::Wait => "waits",
            TimeKind::Async => "async slices",
            TimeKind::Unfinished => "unfinished slices",
            TimeKind::Overlap => "overlap",
        };
        let excluded = self.kinds_of_uncounted_time()?.into_iter().filter(|&kind| self.view.excluded().contains(kind));
        let nouns: Vec<_> = excluded.map(noun).collect();
        (!nouns.is_empty()).then(|| format!("without {}", nouns.join(", ")))
    }
}
