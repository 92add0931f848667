//! How an importer declares, names and orders tracks.

use store::Sorter;

use super::{
    Builder,
    staged_tracks::{StagedProcess, StagedThread},
};
use crate::{
    counter::CounterAppearance,
    ids::{CounterId, ProcessId, RecordedId, StringId, ThreadId},
    limits::MAX_TRACKS,
};

impl Builder {
    /// Such a builder must not be finished. It has stopped making tracks, and gives out the first of a kind for any new one.
    pub fn has_too_many_tracks(&self) -> bool {
        let counts = [
            self.processes.len(),
            self.threads.len(),
            self.counters.len(),
            self.declared.count(),
            self.finished.count(),
        ];
        counts.into_iter().any(|count| count > MAX_TRACKS)
    }

    pub fn process(&mut self, key: RecordedId) -> ProcessId {
        if self.processes.len() > MAX_TRACKS {
            return ProcessId::default();
        }
        *self.process_ids.entry(key).or_insert_with(|| {
            self.processes.push(StagedProcess::new(key));
            ProcessId::new(self.processes.len() - 1)
        })
    }

    pub fn thread(&mut self, process_key: RecordedId, key: RecordedId) -> ThreadId {
        if let Some(&id) = self.thread_ids.get(&(process_key, key)) {
            return id;
        } else if self.threads.len() > MAX_TRACKS {
            return ThreadId::default();
        }
        let (id, process) = (ThreadId::new(self.threads.len()), self.process(process_key));
        self.threads.push(StagedThread::new(process, key));
        self.thread_ids.insert((process_key, key), id);
        id
    }

    /// A thread of a file that knows no processes. `place` tells it from the others, and orders them.
    pub fn lone_thread(&mut self, place: u32, name: &str) -> ThreadId {
        let thread = self.thread(RecordedId::Nth(0), RecordedId::Nth(place));
        let [group, name] = ["Profile", name].map(|text| self.frame_table.intern_string(text));
        self.name_process(self.process_of(thread), group);
        self.name_thread(thread, name);
        self.rank_thread(thread, place.into());
        thread
    }

    /// Each thread, with the keys of its process and of itself.
    pub fn thread_keys(&self) -> impl Iterator<Item = (ThreadId, RecordedId, RecordedId)> {
        self.threads.iter().enumerate().map(|(index, thread)| {
            (ThreadId::new(index), self.processes[thread.process.index()].identity.key, thread.identity.key)
        })
    }

    pub fn process_of(&self, thread: ThreadId) -> ProcessId {
        self.threads[thread.index()].process
    }

    pub fn counter(&mut self, process: ProcessId, name: StringId) -> CounterId {
        if self.counters.len() > MAX_TRACKS {
            return CounterId::default();
        }
        *self.counter_ids.entry((process, name)).or_insert_with(|| {
            self.counters.push((process, name, Sorter::default()));
            CounterId::new(self.counters.len() - 1)
        })
    }

    pub fn style_counter(&mut self, counter: CounterId, look: CounterAppearance) {
        self.looks.resize(self.counters.len(), CounterAppearance::default());
        self.looks[counter.index()] = look;
    }

    pub fn name_process(&mut self, process: ProcessId, name: StringId) {
        self.processes[process.index()].identity.name = Some(name);
    }

    /// A remark shown beside the name, such as the title of a browser's tab.
    pub fn tag_process(&mut self, process: ProcessId, tag: StringId) {
        self.processes[process.index()].tag(tag);
    }

    pub fn rank_process(&mut self, process: ProcessId, sort_index: i64) {
        self.processes[process.index()].identity.sort_index = Some(sort_index);
    }

    /// It is also ranked by this.
    pub fn number_process(&mut self, process: ProcessId, number: u32) {
        self.processes[process.index()].identity.number = Some(number);
        self.rank_process(process, number.into());
    }

    pub fn number_thread(&mut self, thread: ThreadId, number: u32) {
        self.threads[thread.index()].identity.number = Some(number);
        self.rank_thread(thread, number.into());
    }

    pub fn name_thread(&mut self, thread: ThreadId, name: StringId) {
        self.threads[thread.index()].identity.name = Some(name);
    }

    /// If the thread stays empty, its name goes to unnamed threads that have its id in other processes.
    pub fn lend_name(&mut self, thread: ThreadId, offset: u64) {
        self.threads[thread.index()].lends_name_at = Some(offset);
    }

    pub fn mark_thread_as_async(&mut self, thread: ThreadId) {
        self.threads[thread.index()].identity.is_async = true;
    }

    /// Its slices become further lanes of the thread `first` of its process, which must sort before it.
    pub fn mark_thread_as_lane(&mut self, thread: ThreadId, first: RecordedId) {
        self.threads[thread.index()].identity.lane_of = Some(first);
    }

    pub fn rank_thread(&mut self, thread: ThreadId, sort_index: i64) {
        self.threads[thread.index()].identity.sort_index = Some(sort_index);
    }
}
