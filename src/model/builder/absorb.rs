//! Joins builders that were filled from consecutive parts of one file, each with ids of its own.

use super::{
    Builder, Deferred, Event,
    staged::{FlowPoint, OperationEdge, Span, ThreadEdge},
    tracks::Identity,
};
use crate::model::{ArgsId, Key, LabelId, StringId};

/// From the other builder's ids to this one's.
struct Translation {
    strings: Vec<StringId>,
    labels: Vec<LabelId>,
    args_before: usize,
}

impl Translation {
    fn key(&self, key: Key) -> Key {
        if let Key::Text(text) = key { Key::Text(self.strings[text.index()]) } else { key }
    }

    #[inline(always)]
    fn label(&self, label: LabelId) -> LabelId {
        self.labels[label.index()]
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
    /// samples: their stacks are built in one place, so pieces defer them.
    pub fn absorb(&mut self, other: Builder) {
        let (strings, labels) = self.labels.absorb(&other.labels);
        let ids = Translation { strings, labels, args_before: self.args.absorb(other.args) };
        self.notes.absorb(other.notes);
        self.stated_efforts.extend(other.stated_efforts);
        self.tally.absorb(other.tally);
        let span = |span: Span| Span {
            label: ids.label(span.label),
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
            ours.edges.append(theirs.edges, span, |it| ThreadEdge {
                label: ids.label(it.label),
                args: ids.args(it.args),
                ..it
            });
            ours.thread_times.append(theirs.thread_times, |reading| reading);
            ours.flow_points.append(theirs.flow_points, |it| FlowPoint { label: ids.label(it.label), ..it });
        }
        self.deferred.extend(other.deferred.into_iter().map(|Deferred { thread, event, id }| Deferred {
            thread: threads[thread.index()],
            event: Event { label: ids.label(event.label), args: ids.args(event.args), ..event },
            id,
        }));
        for (process, name, readings) in other.counters {
            let id = self.counter(processes[process.index()], ids.strings[name.index()]);
            self.counters[id.index()].2.append(readings, |reading| reading);
        }
        self.operations.append(other.operations, |it| OperationEdge {
            label: ids.label(it.label),
            args: ids.args(it.args),
            process: processes[it.process.index()],
            ..it
        });
        self.open_operations += other.open_operations;
        self.global_instants.append(other.global_instants, span);
        self.count_events(other.span, other.events);
    }
}
