//! The view that shows the evidence for a finding.

use api::{
    findings::{Evidence, EvidenceKind, Finding},
    query::{RowKey, Scope, SelectedRow},
    table::Column,
    trace::{TraceInfo, TrackId, Window},
};

use crate::{
    layout::{Layout, ROW_HEIGHT},
    panel::Panel,
    state::{ShownFinding, ViewState},
};

/// The rows that stay in view above the one that is scrolled to.
const ROWS_ABOVE: f64 = 3.0;

impl ViewState {
    fn select_row(&mut self, RowKey { id, function, .. }: &RowKey) {
        self.selected_row = Some(SelectedRow { id: *id, function: function.clone(), event: None });
        self.row_is_highlighted = true;
    }

    /// A track keeps its heading in view, unless the row is far down in it.
    fn scroll_to(&mut self, track: TrackId, row: u32, trace_info: &TraceInfo) {
        self.arrangement.is_by_flows = false;
        self.arrangement.reveal(trace_info, track, row);
        if let Some((top, _)) = Layout::new(trace_info, &self.arrangement).main.place_of(track, row) {
            self.main_scroll = (top - ROWS_ABOVE * ROW_HEIGHT).max(0.0).round();
        }
    }

    /// Shows the figures as the rules saw them, so without filters. The range, the marks and the files stay.
    #[must_use]
    pub fn showing(self, Evidence { kind, interval, place, event }: &Evidence, trace_info: &TraceInfo) -> Self {
        let initial = Self::initial(trace_info);
        let mut view = Self {
            scope: Scope {
                definitions: self.scope.definitions.clone(),
                name_args: self.scope.name_args.clone(),
                ..Scope::default()
            },
            metrics: initial.metrics,
            counted: initial.counted,
            search: initial.search,
            table_order: initial.table_order,
            by: String::new(),
            selection: None,
            pending_event: event.clone(),
            selected_row: None,
            row_is_highlighted: false,
            highlighted_entry: None,
            path_target: None,
            chain: Vec::new(),
            drawer_open: true,
            drawer_maximized: false,
            finding: None,
            ..self
        };
        view.arrangement.filter.clear();
        view.panel = match kind {
            EvidenceKind::Diagnostics => Panel::ImportLog,
            EvidenceKind::Table { metric, filter, by, row } => {
                (view.metrics, view.scope.filter, view.by) = (vec![metric.clone()], filter.clone(), by.clone());
                view.table_order.column = if by.is_empty() { view.table_order.column } else { Column::Total(0) };
                row.iter().for_each(|row| view.select_row(row));
                Panel::Table
            }
            EvidenceKind::Calls { metric, function } => {
                view.metrics = vec![metric.clone()];
                view.select_row(function);
                Panel::Callers
            }
            EvidenceKind::Waits(track) => {
                (view.waiting_thread, view.wait_view) = (Some(*track), initial.wait_view);
                Panel::Waits
            }
            EvidenceKind::Parallelism => {
                view.arrangement.shows_busy_threads = true;
                Panel::Parallelism
            }
            EvidenceKind::Event => Panel::Selection,
            EvidenceKind::Devices => Panel::Gpus,
            EvidenceKind::Waterfall(numbers) => {
                (view.requests, view.drawer_maximized) = (numbers.clone(), true);
                Panel::Waterfall
            }
            EvidenceKind::Diff(row) => {
                view.select_row(row);
                Panel::Diff
            }
        };
        if let Some(interval) = interval.filter(|interval| interval.duration() > 0) {
            view.window = view.window.map(|_| Window::around(interval).within(trace_info.summary.duration));
        }
        if let Some((track, row)) = place.filter(|_| view.window.is_some()) {
            view.scroll_to(track, row, trace_info);
        }
        view
    }

    /// Likewise, and says which finding it is.
    #[must_use]
    pub fn showing_finding(self, finding: &Finding, trace_info: &TraceInfo) -> Self {
        let view = self.showing(&finding.evidence, trace_info);
        Self { finding: Some(ShownFinding { panel: view.panel, title: finding.title.clone() }), ..view }
    }
}
