//! The first view of version 1, which `1~` texts are the difference from.
//!
//! **What this module returns must never change**, since users hold such texts. It repeats the code and the constants
//! of that release on purpose, and names every field, so that it does not follow later defaults.
//! When you add a field to the view, give it the value here that shows a trace as version 1 did.

use api::{
    legend::Coloring,
    query::{Comparison, DiffMode, Normalization, Scope, TimeKind, TimeKinds},
    requests::RequestFilter,
    search::{SearchMode, SearchQuery},
    table::{CodeView, Column, SortOrder},
    trace::{
        FileInfo, FileSettings, FileStatus, GroupInfo, JavaView, NameForm, SymbolOptions, TraceInfo, TraceSummary,
        TrackInfo, TrackKind, Window, sides_of,
    },
    tree::TreeExpansion,
    waits::FlameStyle,
};

use crate::{
    diff::order::{DiffColumn, DiffOrder},
    layout::Arrangement,
    panel::Panel,
    state::{CodeStyle, ViewState, WaitView},
};

pub fn first_view(trace_info: &TraceInfo) -> ViewState {
    let summary = &trace_info.summary;
    let as_given = |file_info: &FileInfo| match file_info.settings.status {
        FileStatus::Removed => file_info.settings,
        _ => FileSettings::on(file_info.initial_side),
    };
    ViewState {
        window: Some(Window::whole(summary.duration)).filter(|_| summary.has_timeline),
        arrangement: arrangement(trace_info),
        selection: None,
        pending_event: None,
        range: None,
        selection_is_newer: false,
        marks: Vec::new(),
        search: SearchQuery { text: String::new(), mode: SearchMode::InName },
        match_number: None,
        all_arrows: has_switches(trace_info),
        has_raw_times: false,
        shows_dates: false,
        path_target: None,
        pinned_scroll: 0.0,
        main_scroll: 0.0,
        panel: panel(trace_info),
        drawer_open: true,
        finding: None,
        drawer_maximized: false,
        scope: Scope {
            range: None,
            tracks: Vec::new(),
            track_filter: String::new(),
            groups_off: Vec::new(),
            is_preset: false,
            jobs: Vec::new(),
            omits_sampled_slices: has_merged_samples(trace_info),
            filter: String::new(),
            definitions: Vec::new(),
            name_args: Vec::new(),
            libraries: Vec::new(),
            transforms: Vec::new(),
        },
        metrics: vec![metric(summary)],
        unused_formulas: Vec::new(),
        by: String::new(),
        counted: TimeKinds::NONE
            .with(TimeKind::Wait)
            .with(TimeKind::Async)
            .with(TimeKind::Unfinished)
            .with(TimeKind::Overlap),
        table_order: SortOrder { column: Column::SelfWeight(0), descending: true, side: None },
        diff_order: DiffOrder::Descending(DiffColumn::Size),
        toggled_columns: Vec::new(),
        selected_row: None,
        row_is_highlighted: false,
        chain: Vec::new(),
        is_inverted: false,
        expansion: TreeExpansion::default(),
        flame_zoom: Vec::new(),
        waiting_thread: None,
        wait_view: WaitView::Breakdown,
        request_filter: RequestFilter { endpoint: None, durations: None, has_errors: false },
        requests: Vec::new(),
        flame_style: FlameStyle { has_kernel_frames: false, merges_threads: false },
        symbol_options: SymbolOptions { names: NameForm::Long, has_inlined: None, java: JavaView::User },
        code_style: CodeStyle { view: CodeView::Source, has_bytes: false, thresholds: [75; 2] },
        coloring: Coloring { by: String::new(), is_adaptive: false, rules: Vec::new() },
        highlighted_entry: None,
        wait_overrides: Vec::new(),
        file_settings: summary.file_infos.iter().map(as_given).collect(),
        settings_of_absent_files: Vec::new(),
        comparison: Comparison {
            pinned: Vec::new(),
            focus: None,
            mode: DiffMode::Delta,
            normalization: scale(summary),
            is_exact: false,
        },
        preset: String::new(),
        sql: String::new(),
        query_tracks: Vec::new(),
        number: 0,
        name: String::new(),
        other_views: Vec::new(),
        tour: Vec::new(),
    }
}

/// The importers choose the default metric. If one comes to choose another, return its old choice here.
fn metric(summary: &TraceSummary) -> String {
    summary.default_metric.clone()
}

fn is_trace_event(trace_info: &TraceInfo, group: &GroupInfo) -> bool {
    trace_info.summary.file_infos.get(group.info_index).is_some_and(|file_info| file_info.format == "chrome-json")
}

/// Version 1 did not read `systemTraceEvents`, so a Trace Event file had no switches.
/// Version 1 kept JavaScript samples apart from the slices of their thread.
fn has_merged_samples(trace_info: &TraceInfo) -> bool {
    trace_info.tracks().any(|track| track.is_merged)
}

fn has_switches(trace_info: &TraceInfo) -> bool {
    let mut others = trace_info.groups.iter().filter(|group| !group.is_baseline && !is_trace_event(trace_info, group));
    let is_scheduled = |track: &TrackInfo| matches!(track.kind, TrackKind::States | TrackKind::Resource);
    trace_info.summary.switches > 0 && others.any(|group| group.tracks.iter().any(is_scheduled))
}

/// Whether only `systemTraceEvents` made the group: the CPUs, or a process that has nothing but states.
fn is_from_system_trace(trace_info: &TraceInfo, group: usize) -> bool {
    let group = &trace_info.groups[group];
    let kinds = || group.tracks.iter().map(|track| &track.kind);
    is_trace_event(trace_info, group)
        && (kinds().any(|kind| *kind == TrackKind::Resource) || kinds().all(|kind| *kind == TrackKind::States))
}

fn file_infos_on(summary: &TraceSummary) -> impl Iterator<Item = &FileInfo> {
    summary.file_infos.iter().filter(|file_info| file_info.settings.is_on())
}

fn side_count(summary: &TraceSummary) -> usize {
    sides_of(file_infos_on(summary).map(|file_info| file_info.settings)).len()
}

fn scale(summary: &TraceSummary) -> Normalization {
    let sides = side_count(summary);
    let has_runs = sides > 1
        && file_infos_on(summary).count() > sides
        && !file_infos_on(summary).any(|file_info| file_info.is_part_of_run);
    if has_runs { Normalization::PerRun } else { Normalization::Sum }
}

fn panel(trace_info: &TraceInfo) -> Panel {
    let summary = &trace_info.summary;
    let is_bare = summary.metrics.iter().all(|metric| metric.total == 0.0);
    let is_merged = file_infos_on(summary).count() > 1;
    let has_weight = summary.metric(&metric(summary)).is_some_and(|metric| metric.total > 0.0);
    let has_no_time_metric = summary.switches + summary.slices == 0 && summary.samples() == 0.0 && has_weight;
    match summary.diagnostics.iter().any(|diagnostic| is_bare || diagnostic.is_early_end()) {
        true => Panel::ImportLog,
        false if is_merged && summary.has_build_steps => Panel::Build,
        false if side_count(summary) > 1 => Panel::Diff,
        false if is_merged && summary.has_gpu_ops => Panel::Gpus,
        false if has_switches(trace_info) => Panel::Waits,
        false if summary.jobs > 1 => Panel::Jobs,
        false if summary.jobs > 0 => Panel::Legend,
        false if summary.has_timeline && has_no_time_metric => Panel::Overview,
        false if summary.has_timeline => Panel::Table,
        false => Panel::Flame,
    }
}

fn arrangement(trace_info: &TraceInfo) -> Arrangement {
    const MAX_SLICES_UNFOLDED: u64 = 10_000_000;
    const MAX_GROUPS_OPEN: usize = 16;
    const MAX_LANE_ROWS_OPEN: u32 = 10;
    const MAX_LANE_ROWS_ALONE: u32 = 200;
    const MAX_RESOURCES_OPEN: usize = 8;

    let summary = &trace_info.summary;
    let has_threads = trace_info.tracks().any(|track| track.busy.is_some());
    let max_rows = if has_threads { MAX_LANE_ROWS_OPEN } else { MAX_LANE_ROWS_ALONE };
    let has_parts = summary.file_infos.len() > 1 && (summary.has_build_steps || summary.has_gpu_ops);
    let is_folded = |track: &&TrackInfo| {
        let is_in_lanes = matches!(track.kind, TrackKind::Lanes | TrackKind::Resource);
        has_parts || track.deferred_slices > MAX_SLICES_UNFOLDED || is_in_lanes && track.rows > max_rows
    };
    let is_schedule = has_switches(trace_info);
    let groups: Vec<_> =
        (0..trace_info.groups.len()).filter(|&group| !is_from_system_trace(trace_info, group)).collect();
    let is_collapsed = |&group: &usize| match &trace_info.groups[group].tracks[..] {
        tracks if is_schedule => tracks.len() > MAX_RESOURCES_OPEN && tracks[0].kind == TrackKind::Resource,
        _ => group > groups[0] && groups.len() > MAX_GROUPS_OPEN && !has_parts && !summary.has_gpu_ops,
    };
    Arrangement {
        collapsed_groups: groups.iter().copied().filter(is_collapsed).collect(),
        dropped_groups: Vec::new(),
        folded_tracks: trace_info.tracks().filter(is_folded).map(|track| track.id).collect(),
        pinned: Vec::new(),
        filter: String::new(),
        hides_sleeps: false,
        hides_stacks: is_schedule,
        shows_merged_samples: has_merged_samples(trace_info),
        counts_hidden_tracks: true,
        hides_filtered: false,
        is_by_load: false,
        shows_near_idle: false,
        is_by_flows: false,
        idle_divisor: None,
        shows_busy_threads: summary.jobs > 0,
        has_counter_heat: false,
        has_thread_heat: false,
    }
}
