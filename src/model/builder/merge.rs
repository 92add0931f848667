//! Joins builders that were filled from consecutive parts of one file, each with ids of its own.

use super::{
    Builder, Deferred,
    staged::{AsyncEdge, Event, FlowPoint, Span, ThreadEdge},
    staged_tracks::Identity,
};
use crate::ids::{ArgsId, FrameId, RecordedId, StringId};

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
    /// The same as reporting to this builder all that was reported to `other`, which is sealed. It has no
    /// samples: their stacks are built in one place, so chunks defer them.
    pub fn merge(&mut self, other: Builder) {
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
