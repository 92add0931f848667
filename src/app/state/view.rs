//! The view as signals, and the requests that follow from it.

use api::{
    parallelism::WorkDefinition,
    query::{AggregateQuery, Function, Scope, TimeKind, TimeKinds},
    scene::{Derived, PrepareRequest, SceneOptions},
    search::{SearchMode, SearchQuery},
    trace::FileSettings,
};
use leptos::prelude::*;
use view::state::{ViewState, scene_options};

macro_rules! view_state {
    ($($(#[$meta:meta])* $name:ident: $type:ty,)*) => {
        /// The choices that decide what is shown of a trace.
        #[derive(Clone, Copy, Default)]
        pub struct ViewSignals {
            $($(#[$meta])* pub $name: RwSignal<$type>,)*
        }

        impl ViewSignals {
            pub fn save(self) -> ViewState {
                ViewState { $($name: self.$name.get(),)* }
            }

            /// Only what differs is set, so that nothing else is drawn or asked for again.
            pub fn restore(self, saved: ViewState) {
                $(if *self.$name.read_untracked() != saved.$name { self.$name.set(saved.$name) })*
            }

            /// Follows all that a stored view holds.
            pub fn track(self) {
                $(self.$name.track();)*
            }
        }
    };
}

view::view_fields!(view_state);

impl ViewSignals {
    pub fn scope(self) -> Scope {
        Scope { range: self.range.get(), track_filter: self.counted_track_filter(), ..self.scope.get() }
    }

    /// The filter of the tracks, if the tables follow it.
    pub fn counted_track_filter(self) -> String {
        self.arrangement.with(|arrangement| {
            if arrangement.counts_hidden_tracks { String::new() } else { arrangement.filter.trim().into() }
        })
    }

    pub fn aggregate_query(self, by: String) -> AggregateQuery {
        AggregateQuery {
            scope: self.scope(),
            by: if by == "function" { String::new() } else { by },
            metrics: self.metrics.get(),
            comparison: Some(self.comparison.get()),
            excluded: self.excluded(),
            wait_overrides: self.waits_in_totals(),
        }
    }

    pub fn scene_options(self) -> SceneOptions {
        SceneOptions {
            hides_filtered: self.hides_filtered(),
            ..scene_options(&self.arrangement.read(), self.all_arrows.get())
        }
    }

    /// A highlighted entry of the legend only ever dims.
    pub fn hides_filtered(self) -> bool {
        self.arrangement.read().hides_filtered
            && self.highlighted_entry.read().is_none()
            && !self.scope.read().filter.is_empty()
    }

    /// What the timeline highlights: the matches of the search, or else the slices of what is selected.
    pub fn highlighted(self) -> Option<SearchQuery> {
        let picked = || self.selected_row.get().filter(|_| self.row_is_highlighted.get())?.function;
        // In a baseline the function may start at another line.
        let is_compared = || {
            self.file_settings.read().iter().any(|settings| settings.is_on() && settings.side != FileSettings::CURRENT)
        };
        let on_any_side =
            |function: Function| Function { location: function.location.filter(|_| !is_compared()), ..function };
        self.search_query().or_else(|| picked().map(on_any_side).map(SearchQuery::from))
    }

    pub fn workload(self) -> WorkDefinition {
        WorkDefinition {
            scope: Scope { track_filter: self.counted_track_filter(), ..self.scope.get() }.for_dimming(),
            wait_overrides: self.wait_overrides.get(),
            counts_unfinished: self.counted.get().contains(TimeKind::Unfinished),
        }
    }

    /// All that the timeline needs beside a window, with `scope` for the view's own.
    pub fn to_prepare(self, mut scope: Scope) -> PrepareRequest {
        let (has_track, has_thread_heat) =
            self.arrangement.with(|arrangement| (arrangement.shows_busy_threads, arrangement.has_thread_heat));
        let workload =
            (has_track || has_thread_heat).then(|| WorkDefinition { scope: scope.for_dimming(), ..self.workload() });
        self.highlighted_entry.get().inspect(|test| scope.filter = scope.filter_and(test));
        PrepareRequest {
            search: self.highlighted(),
            scope: scope.for_dimming(),
            derived: Derived { coloring: self.coloring.get(), workload, has_thread_heat, name_args: scope.name_args },
        }
    }

    /// What the rows of a list are narrowed to, or nothing.
    pub fn name_search(self) -> String {
        self.search_query().filter(|query| query.mode == SearchMode::InName).map(|query| query.text).unwrap_or_default()
    }

    pub fn search_query(self) -> Option<SearchQuery> {
        let SearchQuery { text, mode } = self.search.get();
        let text =
            if matches!(mode, SearchMode::WholeName | SearchMode::Function(_)) { text } else { text.trim().into() };
        (!text.is_empty()).then_some(SearchQuery { text, mode })
    }
}

impl ViewSignals {
    pub fn excluded(self) -> TimeKinds {
        TimeKinds::ALL.without(self.counted.get())
    }

    /// The user's list of waits has no say in totals that count waits.
    pub fn waits_in_totals(self) -> Vec<(String, bool)> {
        if self.excluded().contains(TimeKind::Wait) { self.wait_overrides.get() } else { Vec::new() }
    }
}
