//! Joins builders that were filled from consecutive parts of one file, each with ids of its own.

use api::trace::Interval;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use store::Sorter;

use super::{
    Builder, Deferred, Tally,
    staged::{AsyncEdge, CounterSample, Event, FlowPoint, Span, ThreadEdge},
    staged_tracks::{Identity, StagedProcess, StagedThread},
};
use crate::{
    args::ArgsStore,
    counter::CounterSource,
    diagnostics::Diagnostics,
    frames::{Activity, FrameTable},
    ids::{ArgsId, FrameId, ProcessId, RecordedId, StringId},
};

/// What a builder sends to another worker. Stacks are built in one place, so the reader of a chunk defers its samples.
#[derive(Serialize, Deserialize)]
pub struct BuilderPart {
    tally: Tally,
    frame_table: FrameTable,
    args: ArgsStore,
    diagnostics: Diagnostics,
    deferred: Vec<Deferred>,
    screenshots: Vec<Event>,
    stated_activities: Vec<([String; 2], Activity)>,
    counter_sources: HashMap<StringId, CounterSource>,
    span: Interval,
    processes: Vec<StagedProcess>,
    threads: Vec<StagedThread>,
    counters: Vec<(ProcessId, StringId, Sorter<CounterSample>)>,
    operations: Sorter<AsyncEdge>,
    open_async_slices: i64,
    global_instants: Sorter<Span>,
    events: u64,
}

/// From the other builder's ids to this one's.
struct Translation {
    strings: Vec<StringId>,
    frames: Vec<FrameId>,
    args_before: usize,
}

impl Translation {
    fn key(&self, key: RecordedId) -> RecordedId {
        if let RecordedId::Text(text) = key { RecordedId::Text(self.strings[text.index()]) } else { key }
    }

    #[inline(always)]
    fn frame(&self, frame: FrameId) -> FrameId {
        self.frames[frame.index()]
    }

    #[inline(always)]
    fn args(&self, args: Option<ArgsId>) -> Option<ArgsId> {
        args.map(|args| ArgsId::new(self.args_before + args.index()))
    }

    /// What is said later in a file holds.
    fn update(&self, identity: &mut Identity, later: Identity) {
        identity.name = later.name.map(|name| self.strings[name.index()]).or(identity.name);
        identity.sort_index = later.sort_index.or(identity.sort_index);
        identity.is_async |= later.is_async;
        identity.lane_of = later.lane_of.map(|key| self.key(key)).or(identity.lane_of);
    }
}

impl Builder {
    /// None if it has anything that a part cannot carry.
    pub fn into_part(mut self) -> Option<BuilderPart> {
        self.seal();
        // Every field is named, so that a new one does not compile until it is carried or refused.
        let Self {
            tally,
            frame_table,
            args,
            diagnostics,
            deferred,
            screenshots,
            stated_activities,
            counter_sources,
            span,
            processes,
            threads,
            counters,
            operations,
            open_async_slices,
            global_instants,
            events,
            stacks,
            format,
            files,
            enclosed,
            metadata,
            metrics,
            schedule,
            finished,
            declared,
            dependencies,
            looks,
            // These only speed up the reporting.
            process_ids: _,
            thread_ids: _,
            counter_ids: _,
            next_compaction: _,
        } = self;
        let counts = [
            stacks.count() - 1,
            enclosed.len(),
            metrics.list.len(),
            finished.count(),
            declared.count(),
            dependencies.len(),
            looks.len(),
        ];
        let has_more =
            counts != [0; _] || format.is_some() || schedule.switches > 0 || !files.is_empty() || !metadata.is_empty();
        let has_samples = threads.iter().any(|thread| !thread.samples.is_empty());
        (!has_more && !has_samples && frame_table.can_be_merged()).then_some(BuilderPart {
            tally,
            frame_table,
            args,
            diagnostics,
            deferred,
            screenshots,
            stated_activities,
            counter_sources,
            span,
            processes,
            threads,
            counters,
            operations,
            open_async_slices,
            global_instants,
            events,
        })
    }

    /// The same as reporting to this builder all that was reported to the one that `other` was.
    pub fn merge(&mut self, other: BuilderPart) {
        let (strings, frames) = self.frame_table.merge(&other.frame_table);
        let ids = Translation { strings, frames, args_before: self.args.merge(other.args) };
        self.diagnostics.merge(other.diagnostics);
        self.stated_activities.extend(other.stated_activities);
        for (name, source) in other.counter_sources {
            self.counter_sources.entry(ids.strings[name.index()]).or_insert(source);
        }
        self.tally.merge(other.tally);
        let span = |span: Span| Span {
            frame: ids.frame(span.frame),
            args: ids.args(span.args),
            end_args: ids.args(span.end_args),
            ..span
        };

        let (mut processes, mut process_keys) = (Vec::new(), Vec::new());
        for theirs in other.processes {
            let key = ids.key(theirs.identity.key);
            let id = self.process(key);
            let ours = &mut self.processes[id.index()];
            ids.update(&mut ours.identity, theirs.identity);
            theirs.tags.iter().for_each(|tag| ours.tag(ids.strings[tag.index()]));
            ours.instants.append(theirs.instants, span);
            processes.push(id);
            process_keys.push(key);
        }
        let mut threads = Vec::new();
        for theirs in other.threads {
            let id = self.thread(process_keys[theirs.process.index()], ids.key(theirs.identity.key));
            let ours = &mut self.threads[id.index()];
            threads.push(id);
            ids.update(&mut ours.identity, theirs.identity);
            ours.lends_name_at = theirs.lends_name_at.or(ours.lends_name_at);

            ours.spans.append(theirs.spans, span);
            ours.instants.append(theirs.instants, span);
            ours.edges.append(theirs.edges, span, |edge| ThreadEdge {
                frame: ids.frame(edge.frame),
                args: ids.args(edge.args),
                ..edge
            });
            ours.thread_times.append(theirs.thread_times, |reading| reading);
            ours.flow_points.append(theirs.flow_points, |point| FlowPoint { frame: ids.frame(point.frame), ..point });
        }
        let event = |event: Event| Event { frame: ids.frame(event.frame), args: ids.args(event.args), ..event };
        self.deferred.extend(other.deferred.into_iter().map(|deferred| Deferred {
            thread: threads[deferred.thread.index()],
            event: event(deferred.event),
            ..deferred
        }));
        self.screenshots.extend(other.screenshots.into_iter().map(event));
        for (process, name, readings) in other.counters {
            let id = self.counter(processes[process.index()], ids.strings[name.index()]);
            self.counters[id.index()].2.append(readings, |reading| reading);
        }
        self.operations.append(other.operations, |edge| AsyncEdge {
            frame: ids.frame(edge.frame),
            args: ids.args(edge.args),
            process: processes[edge.process.index()],
            ..edge
        });
        self.open_async_slices += other.open_async_slices;
        self.global_instants.append(other.global_instants, span);
        self.count_events(other.span, other.events);
    }
}
