//! The choices that decide what is shown of a trace, as plain values.

use api::{
    query::{Comparison, Normalization},
    scene::SceneOptions,
    table::CodeView,
    trace::{FileInfo, FileSettings, FileStatus, Interval, TraceInfo, Window, sides_of},
};

use crate::{layout::Arrangement, panel::Panel};

/// How the panel of waits shows a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum WaitView {
    #[default]
    Breakdown,
    InOrder,
    Merged,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CodeStyle {
    pub view: CodeView,
    pub has_bytes: bool,
    /// For each view, the percentage of a column's largest value from which a row is hot.
    pub thresholds: [u8; 2],
}

impl Default for CodeStyle {
    fn default() -> Self {
        Self { view: CodeView::Source, has_bytes: false, thresholds: [75; 2] }
    }
}

/// What a view's rows and arrows ask of a scene.
pub fn scene_options(arrangement: &Arrangement, all_arrows: bool) -> SceneOptions {
    SceneOptions {
        all_arrows,
        hides_idle: arrangement.hides_sleeps,
        hides_filtered: arrangement.hides_filtered,
        idle_divisor: arrangement.idle_divisor.filter(|_| all_arrows),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub interval: Interval,
    /// One that is not kept gives way to the next.
    pub kept: bool,
    pub note: String,
}

/// The finding whose evidence a panel shows.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownFinding {
    pub panel: Panel,
    pub title: String,
}

/// A view's name or, if it has none, its number.
pub fn view_title(number: u32, name: &str) -> String {
    if name.trim().is_empty() { format!("View {}", number + 1) } else { name.into() }
}

/// Hands the fields of a view to another macro. The page keeps each in a signal.
#[macro_export]
macro_rules! view_fields {
    ($then:ident) => {
        $then! {
            window: Option<api::trace::Window>,
            arrangement: $crate::layout::Arrangement,
            selection: Option<std::sync::Arc<api::events::EventDetails>>,
            /// It becomes the selection once it has been found.
            pending_event: Option<api::events::EventLocator>,
            range: Option<api::trace::Interval>,
            /// The event was selected after the range, so commands act on the event.
            selection_is_newer: bool,
            marks: Vec<$crate::state::Mark>,
            search: api::search::SearchQuery,
            /// The number of the match last stepped to.
            match_number: Option<u64>,
            all_arrows: bool,
            /// Times are on the file's own clock.
            has_raw_times: bool,
            /// They are dates, if the file has them.
            shows_dates: bool,
            /// The end of the critical path that is highlighted.
            path_target: Option<api::flows::PathTarget>,
            pinned_scroll: f64,
            main_scroll: f64,
            panel: $crate::panel::Panel,
            drawer_open: bool,
            /// Links leave it out, since they may be opened on another run.
            finding: Option<$crate::state::ShownFinding>,
            /// It has the room of the timeline too.
            drawer_maximized: bool,
            /// Without its range, which is above.
            scope: api::query::Scope,
            /// The first is a metric, and is what every view shows. The others are further columns.
            metrics: Vec<String>,
            /// Those that the user has written and then unticked.
            unused_formulas: Vec<String>,
            by: String,
            /// The kinds of time that are in the sums although they are not work.
            counted: api::query::TimeKinds,
            table_order: api::table::SortOrder,
            diff_order: $crate::diff::order::DiffOrder,
            /// The columns that are shown if they are not by default, and the other way round.
            toggled_columns: Vec<api::table::Column>,
            selected_row: Option<api::query::SelectedRow>,
            /// It was selected in a panel, so the timeline dims all else.
            row_is_highlighted: bool,
            chain: Vec<api::query::Function>,
            is_inverted: bool,
            expansion: api::tree::TreeExpansion,
            flame_zoom: Vec<u64>,
            /// The thread whose waits are shown.
            waiting_thread: Option<api::trace::TrackId>,
            wait_view: $crate::state::WaitView,
            request_filter: api::requests::RequestFilter,
            /// The numbers of those in the waterfall: one, or two that are compared.
            requests: Vec<u32>,
            flame_style: api::waits::FlameStyle,
            symbol_options: api::trace::SymbolOptions,
            code_style: $crate::state::CodeStyle,
            coloring: api::legend::Coloring,
            /// The filter of the legend's entry that is highlighted, unless that is a name, which is selected instead.
            highlighted_entry: Option<String>,
            /// Names, and whether the user says that they wait.
            wait_overrides: Vec<(String, bool)>,
            /// One for each file of the trace.
            file_settings: Vec<api::trace::FileSettings>,
            /// Pins, checked tracks and the like on files that are off, in their stored form. They return with the file.
            settings_of_absent_files: Vec<String>,
            comparison: api::query::Comparison,
            /// The title of the one that is shown, or nothing for the first.
            preset: String,
            /// The SQL query that was run last.
            sql: String,
            query_tracks: Vec<api::sql::QueryTrack>,
            /// Of this view, among those that the user keeps.
            number: u32,
            name: String,
            /// In the order of their numbers.
            other_views: Vec<$crate::state::ViewState>,
            /// All named views share it, so only the one that is shown has it.
            tour: Vec<$crate::tour::Step>,
        }
    };
}

macro_rules! plain_values {
    ($($(#[$meta:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct ViewState {
            $($(#[$meta])* pub $name: $type,)*
        }
    };
}

view_fields!(plain_values);

impl ViewState {
    /// How a trace is first shown. Stored views are the difference from this: see `stored` before changing it.
    pub fn initial(trace_info: &TraceInfo) -> Self {
        let summary = &trace_info.summary;
        let is_bare = summary.metrics.iter().all(|metric| metric.total == 0.0);
        let on = || summary.file_infos.iter().filter(|file_info| file_info.settings.is_on());
        let sides = sides_of(on().map(|file_info| file_info.settings));
        let has_runs = sides.len() > 1 && on().count() > sides.len() && !on().any(|file_info| file_info.is_part_of_run);
        let as_given = |file_info: &FileInfo| match file_info.settings.status {
            FileStatus::Removed => file_info.settings,
            _ => FileSettings::on(file_info.initial_side),
        };
        Self {
            file_settings: summary.file_infos.iter().map(as_given).collect(),
            comparison: Comparison {
                normalization: if has_runs { Normalization::PerRun } else { Normalization::Sum },
                ..Comparison::default()
            },
            window: Some(Window::whole(summary.duration)).filter(|_| summary.has_timeline),
            metrics: vec![summary.default_metric.clone()],
            arrangement: Arrangement::initial(trace_info),
            panel: if is_bare && !summary.diagnostics.is_empty() { Panel::ImportLog } else { Panel::Summary },
            all_arrows: summary.switches > 0,
            drawer_open: true,
            ..Self::default()
        }
    }

    /// The other named views, and those of the tour's steps.
    pub fn kept_views(&mut self) -> impl Iterator<Item = &mut Self> {
        self.other_views.iter_mut().chain(self.tour.iter_mut().map(|step| &mut step.view))
    }

    /// Zero moves when the earliest file does. This keeps its times on the events of the files that the user has not moved.
    #[must_use]
    pub fn following(self, old: &TraceInfo, new: &TraceInfo) -> Self {
        self.shifted(shift_of_zero(old, new), Window::whole(old.summary.duration))
    }

    fn shifted(mut self, by: i64, whole: Window) -> Self {
        let pinned = self.comparison.pinned.iter_mut().flat_map(|extent| &mut extent.range);
        let event = self.pending_event.iter_mut().flat_map(|event| &mut event.exactly).map(|(_, interval)| interval);
        let marks = self.marks.iter_mut().map(|mark| &mut mark.interval);
        for interval in marks.chain(&mut self.range).chain(pinned).chain(event) {
            *interval = interval.shifted(by);
        }
        self.path_target.iter_mut().for_each(|path_target| path_target.time += by);
        for window in self.window.iter_mut().filter(|window| **window != whole) {
            (window.start, window.end) = (window.start + by as f64, window.end + by as f64);
        }
        self
    }

    /// Does nothing where there is no timeline.
    pub fn look_at(&mut self, interval: Interval, trace_info: &TraceInfo) {
        let window = Window { start: interval.start as f64, end: interval.end as f64 };
        self.window = self.window.map(|_| window.within(trace_info.summary.duration));
    }
}

/// How much later the events of a file that has not been moved are in `new`.
pub fn shift_of_zero(old: &TraceInfo, new: &TraceInfo) -> i64 {
    let is_fixed =
        |file_info: &&FileInfo| file_info.settings.is_on() && file_info.settings.side != FileSettings::BASELINE;
    let moved_by = |file_info: &FileInfo| {
        let file_infos = &new.summary.file_infos;
        let same = &file_infos[file_infos.binary_search_by_key(&file_info.id, |other| other.id).ok()?];
        (same.settings == file_info.settings).then_some(same.start - file_info.start)
    };
    old.summary.file_infos.iter().filter(is_fixed).find_map(moved_by).unwrap_or(0)
}
