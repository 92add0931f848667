//! Turns what the builder has staged into a file, one track at a time, freeing as it goes.

use api::trace::{Diagnostic, Interval, TrackRole, compare_names};
use foldhash::HashMap;
use itertools::Itertools;
use store::{InOrder, for_each};

use super::{
    Builder,
    assembly::{Assembly, named_track},
    async_slices, dependencies,
    finished::TrackParent,
    flows::StagedFlows,
    pairing::Pairer,
    staged_tracks::{ExtraTracks, StagedProcess, StagedThread},
    thread,
};
use crate::{
    FrameTable,
    chart::FlameChartBuilder,
    diagnostics::DiagnosticKind,
    flows::Flows,
    ids::{ProcessId, RecordedId, ThreadId},
    trace_file::{Content, Group, Totals, TraceFile, Track},
};

const LONG_TRACE: DiagnosticKind = DiagnosticKind::warning(
    "long-trace",
    "The trace spans over a year. Its earliest event may have a time of zero, or come from another clock.",
);
const YEAR: i64 = 365 * 86_400 * 1_000_000_000;
const LONG_NAME: DiagnosticKind = DiagnosticKind::warning(
    "long-name",
    "Names of over 64 KiB were truncated. Those that differ only later count as one.",
);
const BORROWED_NAME: DiagnosticKind = DiagnosticKind::info(
    "borrowed-name",
    "Some thread names were taken from records that give the thread's id as a process id.",
);

/// A process with all that belongs to it.
struct ProcessContents {
    id: ProcessId,
    process: StagedProcess,
    threads: Vec<(ThreadId, StagedThread)>,
    counters: Vec<Track>,
    operations: Vec<Track>,
}

impl Builder {
    pub fn finish(mut self, format: &'static str) -> TraceFile {
        self.seal();
        self.lend_names();
        self.frame_table.cut_strings().for_each(|name| self.diagnostics.add(&LONG_NAME, Diagnostic::NO_OFFSET, name));
        // The estimate is at least twice the true peak.
        let estimated_bytes = self.peak_bytes() / 2;
        let span = if self.span.start <= self.span.end { self.span } else { Interval { start: 0, end: 0 } };
        self.stacks.seal();
        let has_charts = self.threads.iter().any(|thread| thread.has_timed_samples);
        let mut assembly = Assembly {
            chart_builder: has_charts
                .then(|| FlameChartBuilder::new(&self.stacks, None, &self.frame_table, &mut self.diagnostics)),
            pairer: Pairer::new(&self.frame_table),
            flows: StagedFlows::new(self.threads.len() + self.declared.count()),
            frame_table: self.frame_table,
            diagnostics: self.diagnostics,
            metrics: self.metrics,
            trace_end: span.end,
            totals: Totals::default(),
            earliest: (self.finished.earliest.unwrap_or(span.end), 0),
            finished: self.finished,
        };

        if let Some(lay_out) = self.declared.lay_out {
            lay_out(self.declared, &mut self.processes, &mut self.threads, &mut assembly);
        }
        let members = |(index, process)| ProcessContents {
            id: ProcessId::new(index),
            process,
            threads: Vec::new(),
            counters: Vec::new(),
            operations: Vec::new(),
        };
        let mut processes: Vec<_> = self.processes.into_iter().enumerate().map(members).collect();
        for (index, thread) in self.threads.into_iter().enumerate() {
            processes[thread.process.index()].threads.push((ThreadId::new(index), thread));
        }
        let looks = self.looks.into_iter().chain(std::iter::repeat(Default::default()));
        for ((process, name, readings), look) in
            self.counters.into_iter().zip(looks).filter(|((_, _, readings), _)| !readings.is_empty())
        {
            let counter = assembly.counter(readings, look, self.counter_sources.get(&name).cloned());
            let track = named_track(assembly.frame_table.text(name), Content::Counter(counter));
            processes[process.index()].counters.push(track);
        }
        for (process, name, rows) in async_slices::lay_out(self.operations, &mut assembly) {
            processes[process.index()]
                .operations
                .push(named_track(assembly.frame_table.text(name), Content::Async(rows)));
        }
        let processes = processes
            .into_iter()
            .in_order_by(|a, b| a.process.identity.compare(b.process.identity, &assembly.frame_table))
            .collect_vec();

        let mut tracks = Vec::from_iter(assembly.instants_track("Global events", self.global_instants));
        let mut groups = vec![Group {
            name: "All processes".into(),
            recorded_name: None,
            detail: String::new(),
            process: None,
            number: None,
            tracks: 0..tracks.len(),
        }];
        groups.extend(processes.into_iter().map(|members| add_group(members, &mut tracks, &mut assembly)));
        groups.retain(|group| !group.tracks.is_empty());

        let Assembly { frame_table, mut diagnostics, mut metrics, flows, finished, mut totals, earliest, .. } =
            assembly;
        metrics.is_main |= metrics.is_main_if_slices_are_empty && totals.slice_duration == 0;
        totals.gpu_time = gpu_time(&tracks, &frame_table);
        let span = Interval { start: earliest.0, ..span };
        if span.duration() > YEAR {
            diagnostics.add(&LONG_TRACE, earliest.1, "");
        }
        let Self { stacks, files, enclosed, metadata, args, mut schedule, .. } = self;
        let mut all_flows = flows.into_flows(&tracks, &frame_table, &mut diagnostics);
        schedule.tracks = finished.into_flows(&mut all_flows);
        dependencies::add_flows(&self.dependencies.seal(), &tracks, &mut all_flows);
        let flows = Flows::new(all_flows);
        TraceFile {
            format: self.format.unwrap_or(format),
            span,
            groups,
            tracks,
            flows,
            schedule,
            frame_table,
            stacks,
            symbolicated: None,
            program_files: files,
            enclosed,
            estimated_bytes,
            metadata,
            metrics,
            args,
            diagnostics: diagnostics.to_sorted(),
            totals,
        }
    }

    fn lend_names(&mut self) {
        let lenders = self.threads.iter().filter(|thread| thread.is_empty());
        let names: HashMap<RecordedId, _> = lenders
            .filter_map(|thread| Some((thread.identity.key, (thread.identity.name?, thread.lends_name_at?))))
            .collect();
        for thread in self.threads.iter_mut().filter(|thread| thread.identity.name.is_none() && !thread.is_empty()) {
            if let Some(&(name, offset)) = names.get(&thread.identity.key) {
                thread.identity.name = Some(name);
                self.diagnostics.add(&BORROWED_NAME, offset, self.frame_table.text(name));
            }
        }
    }
}

fn gpu_time(tracks: &[Track], frame_table: &FrameTable) -> Option<f64> {
    frame_table.iter().find(|frame| frame.gpu_op.is_kernel())?;
    let mut time = 0.0;
    for row in tracks.iter().filter(|track| track.has_own_slices()).flat_map(Track::rows) {
        let kernels = row.iter().filter(|slice| frame_table.get(slice.frame).gpu_op.is_kernel() && !slice.is_open());
        for_each(kernels, |slice| time += slice.duration as f64);
    }
    Some(time)
}

fn add_followers(followers: ExtraTracks, tracks: &mut Vec<Track>, assembly: &mut Assembly) {
    for (id, track) in followers {
        assembly.flows.set_track(id, tracks.len());
        tracks.push(track);
    }
}

fn add_group(members: ProcessContents, tracks: &mut Vec<Track>, assembly: &mut Assembly) -> Group {
    let ProcessContents { id, process, threads, counters, operations } = members;
    let first = tracks.len();
    tracks.extend(assembly.instants_track("Process events", process.instants));
    while let Some((name, content)) = assembly.finished.take(TrackParent::Process(id), tracks.len()) {
        tracks.push(named_track(&name, content));
    }

    let mut tracks_by_thread = HashMap::<RecordedId, usize>::default();
    for (id, mut thread) in
        threads.into_iter().in_order_by(|a, b| a.1.identity.compare(b.1.identity, &assembly.frame_table))
    {
        let (name, detail) = thread.identity.name_and_detail("Thread", "tid", &assembly.frame_table);
        let recorded_name = thread.identity.recorded_name();
        let (is_async, number) = (thread.identity.is_async, thread.identity.number);
        let key = Some(thread.identity.key).filter(|_| !is_async);
        let detail = if is_async { String::new() } else { detail };
        let track = |content| Track {
            name: name.clone(),
            recorded_name,
            detail: detail.clone(),
            subject: String::new(),
            thread: key,
            number,
            is_async,
            role: TrackRole::Other,
            content,
        };
        tracks.extend(assembly.finished.take(TrackParent::Thread(id), tracks.len()).map(|(_, content)| track(content)));
        let (samples, followers) = (assembly.samples(&mut thread), std::mem::take(&mut thread.followers));
        let joined_track = thread.identity.lane_of.and_then(|first| tracks_by_thread.get(&first).copied());
        let rows = thread::lay_out(id, thread, assembly);
        if let Some(index) = joined_track
            && let Content::Thread(earlier_rows) = &mut tracks[index].content
        {
            assembly.flows.set_track(id, index);
            assembly.flows.shift_rows(id, earlier_rows.len());
            earlier_rows.extend(rows);
        } else if !rows.is_empty() {
            tracks_by_thread.extend(key.map(|key| (key, tracks.len())));
            assembly.flows.set_track(id, tracks.len());
            tracks.push(track(Content::Thread(rows)));
        }
        tracks.extend(samples.map(track));
        add_followers(followers, tracks, assembly);
    }
    add_followers(process.followers, tracks, assembly);
    for others in [counters, operations] {
        tracks.extend(others.into_iter().in_order_by(|a, b| compare_names(&a.name, &b.name)).collect_vec());
    }

    let (mut name, detail) = process.identity.name_and_detail("Process", "pid", &assembly.frame_table);
    let tags: Vec<_> =
        process.tags.iter().map(|&tag| assembly.frame_table.text(tag).trim()).filter(|tag| !tag.is_empty()).collect();
    if !tags.is_empty() {
        name = format!("{name} ({})", tags.join(", "));
    }
    Group {
        name,
        recorded_name: process.identity.recorded_name(),
        detail,
        process: Some(process.identity.key),
        number: process.identity.number,
        tracks: first..tracks.len(),
    }
}
