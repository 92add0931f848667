//! Findings as a view of their evidence, and as a summary for a bug report.

use api::{
    findings::{Evidence, EvidenceKind, Finding, Findings, Rule, TopFunctions},
    query::{RowKey, Scope, SelectedRow},
    table::Column,
    trace::{Interval, TraceInfo, TrackId, Window},
    units::{amount, counted, duration, interval_text},
};

use crate::{
    layout::{Layout, ROW_HEIGHT},
    markdown::{code, escaped},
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
    pub fn showing(self, Evidence { kind, interval, place }: &Evidence, trace_info: &TraceInfo) -> Self {
        let initial = Self::initial(trace_info);
        let mut view = Self {
            scope: Scope { definitions: self.scope.definitions.clone(), ..Scope::default() },
            metrics: initial.metrics,
            counted: initial.counted,
            search: initial.search,
            table_order: initial.table_order,
            by: String::new(),
            selection: None,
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
            EvidenceKind::Event(event) => {
                view.pending_event = Some(event.clone());
                Panel::Selection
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

/// Without the repeats of a thread that has several tracks.
pub fn thread_count(trace_info: &TraceInfo) -> usize {
    let groups = trace_info.groups.iter().filter(|group| !group.is_baseline);
    let threads = groups.flat_map(|group| {
        group.tracks.chunk_by(|a, b| (&a.name, &a.detail) == (&b.name, &b.detail) && a.kind != b.kind)
    });
    threads.filter(|tracks| tracks[0].busy.is_some()).count()
}

/// What was recorded, in a few words each.
pub fn recording_facts(trace_info: &TraceInfo) -> Vec<String> {
    let summary = &trace_info.summary;
    let counts = [
        (summary.file_infos.iter().filter(|file| file.settings.is_on()).count() as u64, "file", 2),
        (summary.jobs.into(), &*summary.job_noun, 1),
        (thread_count(trace_info) as u64, "thread", 1),
        (summary.slices, &*summary.step_noun, 1),
        (summary.samples() as u64, "sample", 1),
        (summary.switches, "context switch", 1),
    ];
    let length = summary.has_timeline.then(|| duration(summary.duration as f64));
    let counts =
        counts.into_iter().filter(|&(number, _, least)| number >= least).map(|(number, noun, _)| counted(number, noun));
    [summary.format.clone()].into_iter().chain(length).chain(counts).collect()
}

/// "120 ms, 38% of the run", or nothing.
pub fn stake(Finding { cost, share, .. }: &Finding) -> Option<String> {
    let percent = format!("{:.0}%", 100.0 * share);
    (*share > 0.0)
        .then(|| cost.map_or(percent.clone(), |cost| format!("{}, {percent} of the run", duration(cost as f64))))
}

/// What to say if there is no finding.
pub fn all_clear(findings: &Findings) -> &'static str {
    let checked =
        || findings.checks.iter().filter(|check| check.needs.is_none() && check.rule != Rule::UnreliableRecording);
    match checked().next().map(|check| check.rule) {
        None => "This trace has too little to diagnose.",
        Some(Rule::Regression) => "No function got clearly slower.",
        Some(_) => "None of the checks found a problem.",
    }
}

pub fn top_title(top: &TopFunctions, trace_info: &TraceInfo) -> String {
    let metric = trace_info.summary.metric(&top.metric);
    let meaning = metric
        .map_or(&*top.metric, |metric| metric.meaning().filter(|_| !metric.is_wall_clock).unwrap_or(metric.title()));
    if top.by.is_empty() { format!("Top functions by self {meaning}") } else { format!("Top {}s by {meaning}", top.by) }
}

pub fn markdown(name: &str, trace_info: &TraceInfo, range: Option<Interval>, findings: &Findings) -> String {
    let range =
        range.map_or(String::new(), |range| format!(" Only the range from {} is diagnosed.", interval_text(range)));
    let mut text = format!(
        "## {}\n\n{}.{range}\n\n### Findings\n\n",
        code(name),
        escaped(&recording_facts(trace_info).join(", "))
    );
    for (number, finding) in (1..).zip(&findings.list) {
        let stake = stake(finding).map_or(String::new(), |stake| format!(" At stake: {stake}."));
        text += &format!("{number}. **{}.** {}{stake}\n", escaped(&finding.title), escaped(&finding.text));
    }
    if findings.list.is_empty() {
        text += &format!("{}\n", all_clear(findings));
    }
    for (lead, is_checked) in [("Checked", true), ("Could not be checked", false)] {
        let rules = findings.checks.iter().filter(|check| check.needs.is_none() == is_checked);
        let titles: Vec<_> = rules.map(|check| check.rule.title()).collect();
        if !titles.is_empty() {
            text += &format!("\n{lead}: {}.\n", titles.join(", "));
        }
    }
    if let Some(top) = &findings.top {
        text += &format!("\n### {}\n\n| Name | Self | Share |\n|---|--:|--:|\n", escaped(&top_title(top, trace_info)));
        for (row, weight) in &top.rows {
            text += &format!(
                "| {} | {} | {:.1}% |\n",
                code(&row.name),
                amount(*weight, top.unit),
                100.0 * weight / top.total
            );
        }
    }
    let warnings = trace_info.summary.diagnostics.iter().filter(|diagnostic| diagnostic.is_warning());
    let warnings: String =
        warnings.map(|diagnostic| format!("- {}× {}\n", diagnostic.count, escaped(&diagnostic.message()))).collect();
    if warnings.is_empty() { text } else { format!("{text}\n### Import warnings\n\n{warnings}") }
}
