//! Turns what the builder has staged into a source, one track at a time, freeing as it goes.

use foldhash::HashMap;

use super::{
    Builder, Key,
    flows::Flows,
    operations,
    order::compare_names,
    pairing::Pairer,
    staged::{Span, StagedProcess, StagedThread},
    thread,
};
use crate::{
    model::{
        Content, Counter, Group, Interval, Labels, Notes, Point, Problem, Row, RowKind, Slice, Source, ThreadId,
        Totals, Track,
    },
    store::{Packed, Sorter, for_each, sorted_by},
};

const UNFINISHED: Problem = Problem::info(
    "unfinished",
    "Slices that never end run to the end of the trace: the recording stopped first, or the program was stuck.",
);

/// What the steps of assembly share.
pub(super) struct Assembly {
    pub labels: Labels,
    pub notes: Notes,
    pub pairer: Pairer,
    pub flows: Flows,
    trace_end: i64,
    totals: Totals,
}

impl Assembly {
    #[inline]
    pub fn count_slice(&mut self, span: Span) -> Slice {
        let slice = span.to_slice(self.trace_end);
        self.totals.slices += 1;
        self.totals.slice_duration += i128::from(slice.duration);
        if slice.is_unfinished() {
            self.notes.add(&UNFINISHED, span.offset, self.labels.name(span.label));
        }
        slice
    }

    pub fn instants_row(&mut self, instants: Sorter<Span>) -> Option<Row> {
        let mut row = Packed::default();
        for_each(instants.into_sorted(), |span| {
            let instant = span.to_slice(self.trace_end);
            self.totals.instants += u64::from(!instant.is_step());
            row.push(instant);
        });
        (row.len() > 0).then(|| Row::new(RowKind::Instants, row))
    }

    fn instants_track(&mut self, name: &str, instants: Sorter<Span>) -> Option<Track> {
        self.instants_row(instants).map(|row| named_track(name, Content::Lanes(vec![row])))
    }
}

fn named_track(name: &str, content: Content) -> Track {
    Track { name: if name.is_empty() { "(no name)" } else { name }.into(), detail: String::new(), content }
}

/// A process with all that belongs to it.
struct Members {
    process: StagedProcess,
    threads: Vec<(ThreadId, StagedThread)>,
    counters: Vec<Track>,
    operations: Vec<Track>,
}

impl Builder {
    pub fn finish(mut self, format: &'static str) -> Source {
        self.compact();
        self.args.seal();
        self.adopt_misfiled_names();
        let span = if self.span.start <= self.span.end { self.span } else { Interval { start: 0, end: 0 } };
        let mut assembly = Assembly {
            pairer: Pairer::new(&self.labels),
            flows: Flows::new(self.threads.len()),
            labels: self.labels,
            notes: self.notes,
            trace_end: span.end,
            totals: Totals::default(),
        };

        let members = |process| Members { process, threads: Vec::new(), counters: Vec::new(), operations: Vec::new() };
        let mut processes: Vec<_> = self.processes.into_iter().map(members).collect();
        for (index, thread) in self.threads.into_iter().enumerate() {
            processes[thread.process.index()].threads.push((ThreadId::new(index), thread));
        }
        for (process, name, readings) in self.counters {
            let points: Packed<_> = readings.into_sorted().map(|it| Point { time: it.time, value: it.value }).collect();
            assembly.totals.counter_points += points.len() as u64;
            let track = named_track(assembly.labels.text(name), Content::Counter(Counter::new(points)));
            processes[process.index()].counters.push(track);
        }
        for (process, name, rows) in operations::lay_out(self.operations, &mut assembly) {
            processes[process.index()].operations.push(named_track(assembly.labels.text(name), Content::Lanes(rows)));
        }
        let processes = sorted_by(processes, |a, b| a.process.identity.compare(b.process.identity, &assembly.labels));

        let mut tracks = Vec::from_iter(assembly.instants_track("Global events", self.global_instants));
        let mut groups = vec![Group { name: "Whole trace".into(), detail: String::new(), tracks: 0..tracks.len() }];
        groups.extend(processes.into_iter().map(|members| add_group(members, &mut tracks, &mut assembly)));
        groups.retain(|group| !group.tracks.is_empty());

        let Assembly { labels, mut notes, flows, totals, .. } = assembly;
        let links = flows.into_links(&labels, &mut notes);
        Source { format, span, groups, tracks, links, labels, args: self.args, notes: notes.to_sorted(), totals }
    }

    /// Some writers name a thread as if it were the only one of a process whose id is the thread's.
    fn adopt_misfiled_names(&mut self) {
        let is_own_process =
            |thread: &&StagedThread| self.processes[thread.process.index()].identity.key == thread.identity.key;
        let spare = self.threads.iter().filter(|thread| thread.is_empty()).filter(is_own_process);
        let names: HashMap<Key, _> =
            spare.filter_map(|thread| Some((thread.identity.key, thread.identity.name?))).collect();
        for identity in self.threads.iter_mut().map(|thread| &mut thread.identity) {
            identity.name = identity.name.or_else(|| names.get(&identity.key).copied());
        }
    }
}

fn add_group(members: Members, tracks: &mut Vec<Track>, assembly: &mut Assembly) -> Group {
    let Members { process, threads, counters, operations } = members;
    let first = tracks.len();
    tracks.extend(assembly.instants_track("Process events", process.instants));

    for (id, thread) in sorted_by(threads, |a, b| a.1.identity.compare(b.1.identity, &assembly.labels)) {
        let (name, detail) = thread.identity.name_and_detail("Thread", &assembly.labels);
        let rows = thread::lay_out(id, thread, assembly);
        if !rows.is_empty() {
            assembly.flows.set_track(id, tracks.len());
            tracks.push(Track { name, detail, content: Content::Thread(rows) });
        }
    }
    for others in [counters, operations] {
        tracks.extend(sorted_by(others, |a, b| compare_names(&a.name, &b.name)));
    }

    let (mut name, detail) = process.identity.name_and_detail("Process", &assembly.labels);
    let tags: Vec<_> =
        process.tags.iter().map(|&tag| assembly.labels.text(tag).trim()).filter(|tag| !tag.is_empty()).collect();
    if !tags.is_empty() {
        name = format!("{name} ({})", tags.join(", "));
    }
    Group { name, detail, tracks: first..tracks.len() }
}
