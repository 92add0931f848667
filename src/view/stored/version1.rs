//! The first view of version 1, which `1~` texts are the difference from.
//!
//! **What this module returns must never change**, since users hold such texts. It repeats the code and the constants
//! of that release on purpose, and names every field, so that it does not follow later defaults.
//! When you add a field to the view, give it the value here that shows a trace as version 1 did.

use crate::{
    analysis::{
        CodeView, Coloring, Column, Comparison, FlameStyle, Form, GroupOutline, Lens, Mode, Order, Outline, Query,
        Scale, Summary, TimeKind, TimeKinds, TrackKind, TrackOutline, Unfolding,
    },
    model::{JavaView, Member, NameForm, Placement, Presence, Presentation, Window, sides_of},
    view::{
        changes::{ChangeColumn, ChangeOrder},
        layout::Arrangement,
        state::{CodeStyle, Panel, SavedView, WaitsAs},
    },
};

pub fn first_view(outline: &Outline) -> SavedView {
    let summary = &outline.summary;
    let as_given = |member: &Member| match member.placement.presence {
        Presence::Removed => member.placement,
        _ => Placement::on(member.given_side),
    };
    SavedView {
        window: Some(Window::whole(summary.duration)).filter(|_| summary.has_timeline),
        arrangement: arrangement(outline),
        selection: None,
        sought_event: None,
        range: None,
        selection_is_newer: false,
        marks: Vec::new(),
        search: Query { text: String::new(), mode: Mode::InName },
        match_number: None,
        all_arrows: has_switches(outline),
        has_raw_times: false,
        goal: None,
        pinned_scroll: 0.0,
        main_scroll: 0.0,
        panel: panel(outline),
        drawer_open: true,
        drawer_maximized: false,
        lens: Lens {
            range: None,
            tracks: Vec::new(),
            groups_off: Vec::new(),
            is_breakdown: false,
            episodes: Vec::new(),
            filter: String::new(),
            definitions: Vec::new(),
            libraries: Vec::new(),
            transforms: Vec::new(),
        },
        measures: vec![metric(summary)],
        unused_formulas: Vec::new(),
        by: String::new(),
        counted: TimeKinds::NONE
            .with(TimeKind::Wait)
            .with(TimeKind::Async)
            .with(TimeKind::Unfinished)
            .with(TimeKind::Overlap),
        table_order: Order { column: Column::Own(0), descending: true, side: None },
        change_order: ChangeOrder::Descending(ChangeColumn::Size),
        toggled_columns: Vec::new(),
        pick: None,
        pick_is_lit: false,
        chain: Vec::new(),
        is_inverted: false,
        unfolding: Unfolding::default(),
        flame_zoom: Vec::new(),
        waiter: None,
        waits_as: WaitsAs::Account,
        flame_style: FlameStyle { has_kernel_frames: false, merges_threads: false },
        presentation: Presentation { names: NameForm::Long, has_inlined: None, java: JavaView::User },
        code_style: CodeStyle { view: CodeView::Source, has_bytes: false, thresholds: [75; 2] },
        coloring: Coloring { by: String::new(), is_adaptive: false, rules: Vec::new() },
        lit_entry: None,
        said_to_wait: Vec::new(),
        placements: summary.members.iter().map(as_given).collect(),
        settings_of_absent_files: Vec::new(),
        comparison: Comparison {
            pinned: Vec::new(),
            focus: None,
            form: Form::Delta,
            scale: scale(summary),
            is_exact: false,
        },
        breakdown: String::new(),
        number: 0,
        name: String::new(),
        other_views: Vec::new(),
    }
}

/// The importers choose the default metric. If one comes to choose another, return its old choice here.
fn metric(summary: &Summary) -> String {
    summary.default_metric.clone()
}

fn is_trace_event(outline: &Outline, group: &GroupOutline) -> bool {
    outline.summary.members.get(group.member).is_some_and(|member| member.format == "chrome-json")
}

/// Version 1 did not read `systemTraceEvents`, so a Trace Event file had no switches.
fn has_switches(outline: &Outline) -> bool {
    let mut others = outline.groups.iter().filter(|group| !group.is_baseline && !is_trace_event(outline, group));
    let is_scheduled = |track: &TrackOutline| matches!(track.kind, TrackKind::States | TrackKind::Resource);
    outline.summary.switches > 0 && others.any(|group| group.tracks.iter().any(is_scheduled))
}

/// Whether only `systemTraceEvents` made the group: the CPUs, or a process that has nothing but states.
fn is_from_system_trace(outline: &Outline, group: usize) -> bool {
    let group = &outline.groups[group];
    let kinds = || group.tracks.iter().map(|track| &track.kind);
    is_trace_event(outline, group)
        && (kinds().any(|kind| *kind == TrackKind::Resource) || kinds().all(|kind| *kind == TrackKind::States))
}

fn members_on(summary: &Summary) -> impl Iterator<Item = &Member> {
    summary.members.iter().filter(|member| member.placement.is_on())
}

fn side_count(summary: &Summary) -> usize {
    sides_of(members_on(summary).map(|member| member.placement)).len()
}

fn scale(summary: &Summary) -> Scale {
    let sides = side_count(summary);
    let has_runs =
        sides > 1 && members_on(summary).count() > sides && !members_on(summary).any(|member| member.is_part);
    if has_runs { Scale::PerRun } else { Scale::Sum }
}

fn panel(outline: &Outline) -> Panel {
    let summary = &outline.summary;
    let is_bare = summary.metrics.iter().all(|metric| metric.total == 0.0);
    let is_merged = members_on(summary).count() > 1;
    let has_weight = summary.metric(&metric(summary)).is_some_and(|metric| metric.total > 0.0);
    let is_only_weighed = summary.switches + summary.slices == 0 && summary.samples() == 0.0 && has_weight;
    match summary.notes.iter().any(|note| is_bare || note.is_early_end()) {
        true => Panel::Notes,
        false if is_merged && !summary.breakdowns.is_empty() => Panel::Build,
        false if side_count(summary) > 1 => Panel::Changes,
        false if is_merged && summary.has_duties => Panel::Ranks,
        false if has_switches(outline) => Panel::Waits,
        false if summary.episodes > 1 => Panel::Episodes,
        false if summary.episodes > 0 => Panel::Legend,
        false if summary.has_timeline && is_only_weighed => Panel::Overview,
        false if summary.has_timeline => Panel::Table,
        false => Panel::Flame,
    }
}

fn arrangement(outline: &Outline) -> Arrangement {
    const MAX_SLICES_UNFOLDED: u64 = 10_000_000;
    const MAX_GROUPS_OPEN: usize = 16;
    const MAX_LANE_ROWS_OPEN: u32 = 10;
    const MAX_LANE_ROWS_ALONE: u32 = 200;
    const MAX_RESOURCES_OPEN: usize = 8;

    let summary = &outline.summary;
    let has_threads = outline.tracks().any(|track| track.busy.is_some());
    let max_rows = if has_threads { MAX_LANE_ROWS_OPEN } else { MAX_LANE_ROWS_ALONE };
    let has_parts = summary.members.len() > 1 && (!summary.breakdowns.is_empty() || summary.has_duties);
    let is_folded = |track: &&TrackOutline| {
        let is_in_lanes = matches!(track.kind, TrackKind::Lanes | TrackKind::Resource);
        has_parts || track.deferred_slices > MAX_SLICES_UNFOLDED || is_in_lanes && track.rows > max_rows
    };
    let is_schedule = has_switches(outline);
    let groups: Vec<_> = (0..outline.groups.len()).filter(|&group| !is_from_system_trace(outline, group)).collect();
    let is_collapsed = |&group: &usize| match &outline.groups[group].tracks[..] {
        tracks if is_schedule => tracks.len() > MAX_RESOURCES_OPEN && tracks[0].kind == TrackKind::Resource,
        _ => group > groups[0] && groups.len() > MAX_GROUPS_OPEN && !has_parts && !summary.has_duties,
    };
    Arrangement {
        collapsed_groups: groups.iter().copied().filter(is_collapsed).collect(),
        dropped_groups: Vec::new(),
        folded_tracks: outline.tracks().filter(is_folded).map(|track| track.id).collect(),
        pinned: Vec::new(),
        filter: String::new(),
        hides_sleeps: false,
        hides_stacks: is_schedule,
        is_by_links: false,
        summary: None,
        shows_busy_threads: summary.episodes > 0,
        has_counter_heat: false,
        has_thread_heat: false,
    }
}
