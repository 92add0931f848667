//! What the page needs to know of a trace before it asks for any part of it.

use std::ops::Range;

use api::{
    trace::{
        Diagnostic, GroupInfo, Metric, Prominence, TraceInfo, TraceSummary, TrackId, TrackInfo, TrackKind, TrackRole,
    },
    units::counted,
};
use itertools::Itertools;
use model::{
    Activity, AddressKind, Content, Diagnostics, Extremes, FileRole, GpuOpKind, Row, RowKind, Slice, StackId, Style,
    Trace, TraceFile, Track,
};
use store::{InOrder, Packed, Record, for_each};

use crate::{
    aggregate::metric_set::derived,
    event::screenshots::screenshots,
    gpu::world_size,
    keys::useful::useful_groupings,
    metrics::metrics,
    presets::build_presets,
    prominence::{busy_times, prominences},
};

const ACTIVITY_BINS: usize = 1024;

pub fn trace_info(trace: &Trace) -> TraceInfo {
    let mut groups = Vec::new();
    for (id, file) in trace.files().chain(trace.query_file.iter().map(|file| (TrackId::QUERY_FILE, file))) {
        let busy = busy_times(file);
        let prominences = prominences(file, &busy);
        groups.extend(file.groups.iter().map(|group| {
            let track = |index: usize| {
                track_info(TrackId { file: id, index: index as u32 }, file, busy[index], prominences[index])
            };
            GroupInfo {
                name: group.name.clone(),
                detail: group.detail.clone(),
                info_index: trace.alignment(id).info_index,
                is_baseline: trace.alignment(id).is_baseline,
                tracks: group
                    .tracks
                    .clone()
                    .filter(|&track| trace.is_shown(file, &file.tracks[track]))
                    .map(track)
                    .collect(),
            }
        }));
    }
    TraceInfo { summary: summary(trace), groups, activity: activity(trace) }
}

fn track_info(id: TrackId, file: &TraceFile, busy: Option<i64>, prominence: Prominence) -> TrackInfo {
    let track = &file.tracks[id.index as usize];
    let kind = match &track.content {
        Content::Thread(_) => TrackKind::Thread,
        Content::Async(_) => TrackKind::Lanes,
        Content::Samples(_) => TrackKind::Samples,
        Content::Counter(counter) => {
            let Extremes { min, max } = counter.extremes();
            TrackKind::Counter { min, max }
        }
        Content::States(_) => TrackKind::States,
        Content::Resource(_) => TrackKind::Resource,
    };
    let rows = if track.counter().is_some() { 1 } else { track.rows().len() as u32 };
    let is_share = track.counter().is_some_and(|counter| counter.look.style == Style::Share);
    let is_wait = |slice: Slice| !file.frame_table.get(slice.frame).activity.is_busy();
    let has_wait_marks = rows > 1 && track.rows()[0].kind == RowKind::Instants && track.rows()[0].iter().all(is_wait);
    TrackInfo {
        id,
        name: track.name.clone(),
        detail: track.detail.clone(),
        subject: track.subject.clone(),
        is_derived: track.role == TrackRole::Derived,
        is_merged: track.samples().is_some_and(|samples| samples.is_merged),
        kind,
        rows,
        busy,
        is_share,
        has_wait_marks,
        prominence,
        deferred_slices: track.samples().and_then(|samples| samples.runs.as_ref()).map_or(0, |runs| runs.slices),
    }
}

fn summary(trace: &Trace) -> TraceSummary {
    let clock_start = trace.own_files().next().map_or(0, |(id, _)| trace.origin(id));
    let mut summary = TraceSummary {
        clock_start,
        date_start: date_start(trace),
        highlights: highlights(trace),
        screenshots: screenshots(trace).map(|(time, _)| time).collect(),
        duration: trace.duration(),
        diagnostics: diagnostics(trace),
        file_infos: trace.file_infos.clone(),
        query_tracks: trace.query_tracks.clone(),
        ..TraceSummary::default()
    };
    let mut formats = Vec::new();
    for (_, file) in trace.own_files() {
        if !formats.contains(&file.format) {
            formats.push(file.format);
        }
        summary.slices += file.totals.slices;
        summary.slice_duration += file.totals.slice_duration as f64;
        summary.instants += file.totals.instants;
        summary.counter_points += file.totals.counter_points;
        summary.flows += file.flows.count() as u64;
        summary.switches += file.schedule.switches;
        summary.has_gpu_ops |= file.frame_table.iter().any(|frame| frame.gpu_op != GpuOpKind::Other);
        summary.has_idle |=
            file.frame_table.iter().any(|frame| matches!(frame.activity, Activity::Waiting | Activity::Enclosing));
        summary.has_calls |= file.has_calls();
        summary.has_estimated_stacks |= file.metadata.call_graph.is_some();
        summary.has_stacks |= file.has_calls()
            || file.shown_stacks().steps_from(0).any(|(_, caller, _)| caller != StackId::EMPTY)
            || file.tracks.iter().any(|track| track.has_own_slices() && track.rows().iter().any(Row::has_parents));
        for (place, Metric { name, .. }) in file.metrics.list.iter().enumerate() {
            if !summary.sampled_metrics.contains(name) && file.metrics.is_sampled(place) {
                summary.sampled_metrics.push(name.clone());
            }
        }
        summary.has_build_steps |= file.metadata.role == FileRole::BuildStep;
        let code = &mut summary.code;
        for location in file.frame_table.locations() {
            let is_found =
                location.instruction.is_some_and(|instruction| instruction.address_kind == AddressKind::Found);
            code.is_known |= location.line > 0 || location.instruction.is_some();
            code.has_own_inlining |= location.is_inlined && !is_found;
            code.has_binaries |= is_found;
            code.has_java_views |= location.hidden_in != 0;
        }
        code.symbol_options =
            file.symbolicated.as_ref().map_or(code.symbol_options, |symbolicated| symbolicated.symbol_options);
    }
    let display_names = trace.display_names();
    summary.jobs = trace.jobs().count() as u32;
    [summary.job_noun, summary.step_noun] =
        [display_names.job, if display_names.step.is_empty() { "slice" } else { display_names.step }].map(String::from);
    summary.process_noun = if display_names.process.is_empty() { "process" } else { display_names.process }.into();
    let is_untimed = |track: &Track| track.samples().is_some_and(|samples| samples.chart.is_empty());
    summary.has_timeline = trace.tracks().next().is_none() || !trace.tracks().all(|(_, track)| is_untimed(track));
    (summary.metrics, summary.default_metric) = metrics(trace);
    TraceSummary {
        presets: if summary.has_build_steps { build_presets() } else { Vec::new() },
        format: formats.join("+"),
        formulas: derived(&summary.metrics),
        libraries: libraries(trace),
        groupings: useful_groupings(trace, &summary),
        ..summary
    }
}

/// A clock that counts from the machine's start would give a date in 1970.
fn date_start(trace: &Trace) -> Option<i64> {
    const YEARS_2001_TO_2096: Range<i64> = 1_000_000_000_000_000_000..4_000_000_000_000_000_000;
    let (id, file) = trace.own_files().next()?;
    trace.origin(id).checked_add(file.metadata.clock_base.unwrap_or(0)).filter(|time| YEARS_2001_TO_2096.contains(time))
}

fn highlights(trace: &Trace) -> Vec<String> {
    let own = trace
        .own_files()
        .filter(|_| trace.own_files().count() == 1)
        .flat_map(|(_, file)| file.metadata.highlights.clone());
    let ranks = trace.own_files().filter(|(_, file)| file.metadata.rank.is_some()).count() as u64;
    let of_job = world_size(trace).map(|size| format!("{} of {size}", counted(ranks, "rank")));
    own.chain(of_job).collect()
}

fn diagnostics(trace: &Trace) -> Vec<Diagnostic> {
    let mut diagnostics = Diagnostics(trace.diagnostics.clone());
    for (id, file) in trace.files() {
        if trace.file_infos.len() > 1 {
            diagnostics.merge_file(&trace.file_info(id).name, &file.diagnostics);
        } else {
            diagnostics.0.extend_from_slice(&file.diagnostics);
        }
    }
    diagnostics.to_sorted()
}

fn libraries(trace: &Trace) -> Vec<String> {
    let of_file = |(_, file): (_, &'_ TraceFile)| {
        let mut is_listed = vec![false; file.frame_table.strings().len()];
        let ids = file.frame_table.locations().iter().map(|location| location.library);
        let new = ids.filter(|id| id.index() > 0 && !std::mem::replace(&mut is_listed[id.index()], true));
        new.map(|id| file.frame_table.text(id).to_owned()).collect::<Vec<_>>()
    };
    let mut names = trace.files().flat_map(of_file).in_order_by(Ord::cmp).collect_vec();
    names.dedup();
    names
}

fn activity(trace: &Trace) -> Vec<u32> {
    // How each bin differs from the one before, so that a long slice costs no more than a short one.
    let mut rises = vec![0; ACTIVITY_BINS + 1];
    let bins_per_ns = ACTIVITY_BINS as f64 / trace.duration().max(1) as f64;
    // Sleeps would fill it, and the CPUs have the runs.
    let has_cpus = |id: TrackId| !trace.file(id).schedule.cpus.is_empty();
    for (id, track) in trace.tracks().filter(|(id, track)| {
        (track.thread_states().is_none() || !has_cpus(*id)) && trace.is_shown(trace.file(*id), track)
    }) {
        let origin = trace.origin(id.file);
        let bin = |time: i64| (((time - origin) as f64 * bins_per_ns) as usize).min(ACTIVITY_BINS - 1);
        if let Some(runs) = track.samples().and_then(|samples| samples.runs.as_ref()) {
            for_each(runs.edges(), |(interval, begun, ended)| {
                rises[bin(interval.start)] += i64::from(begun);
                rises[bin(interval.end) + 1] -= i64::from(ended);
            });
            continue;
        }
        track
            .rows()
            .iter()
            .for_each(|row| tally(&mut rises, &row.slices, |slice| (bin(slice.start), bin(slice.end()))));
        track
            .counter()
            .inspect(|counter| tally(&mut rises, &counter.points, |point| (bin(point.time), bin(point.time))));
    }
    let levels = rises[..ACTIVITY_BINS].iter().scan(0, |level, rise| {
        *level += rise;
        Some(*level as u32)
    });
    levels.collect()
}

/// `bins_of` gives a record's first and last bin. Records are in order and do not overlap.
#[inline(never)]
fn tally<R: Record>(rises: &mut [i64], records: &Packed<R>, bins_of: impl Fn(R) -> (usize, usize)) {
    let mut first = 0;
    while let Some((bin, _)) = records.get(first).map(&bins_of) {
        let next = records.partition_point(first + 1, |record| bins_of(record).0 == bin);
        let (count, (_, last_bin)) = ((next - first) as i64, bins_of(records.at(next - 1)));
        rises[bin] += count;
        rises[bin + 1] -= count - 1;
        rises[last_bin + 1] -= 1;
        first = next;
    }
}
