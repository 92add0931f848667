//! Gives goroutines their tracks, grouped by the function that they run. There may be millions, so they share tracks.

use std::collections::{BTreeMap, VecDeque};

use api::{
    trace::{Interval, ThreadState, base_name},
    units::count,
};
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, RecordedId, StackId, StringId, ThreadId};

use crate::sched::user_threads::UserThreads;

/// After this many, a goroutine takes the track of one of its function that has ended.
const MAX_OWN_TRACKS: usize = 200;
/// A goroutine that finds no track free after this many gets none. Its time is still in the tables.
const MAX_TRACKS_OF_FUNCTION: usize = 2000;
const MAX_TRACKS: usize = 20_000;

const NO_TRACK: DiagnosticKind = DiagnosticKind::info(
    "many-goroutines",
    "Over 2,000 goroutines of one function, or 20,000 in all, were alive at once. The others have no track: their time is in the tables, whatever the range.",
);

struct Track {
    /// Of its first goroutine.
    id: u64,
    /// Empty until a stack shows it, for a goroutine that is older than the trace.
    function: StringId,
    goroutines: u64,
    thread: Option<ThreadId>,
}

#[derive(Default)]
struct Function {
    tracks: usize,
    free: VecDeque<u32>,
    without_track: u64,
}

pub struct Tracks {
    pub threads: UserThreads,
    list: Vec<Track>,
    functions: HashMap<StringId, Function>,
    /// The time of the goroutines that have no track.
    untracked: BTreeMap<(StringId, StackId, u8), f64>,
}

fn group(function: StringId, builder: &mut Builder) -> (RecordedId, StringId) {
    let name =
        if function == StringId::EMPTY { builder.frame_table.intern_string("(unknown function)") } else { function };
    let process = builder.process(RecordedId::Text(name));
    builder.name_process(process, name);
    (RecordedId::Text(name), name)
}

/// For the samples and the regions of goroutines that have no track.
pub fn shared_thread(function: StringId, builder: &mut Builder) -> ThreadId {
    let (process, name) = group(function, builder);
    let thread = builder.thread(process, RecordedId::Nth(0));
    builder.name_thread(thread, name);
    thread
}

impl Tracks {
    pub fn new(builder: &mut Builder) -> Self {
        let (list, functions, untracked) = Default::default();
        Self { threads: UserThreads::new(builder), list, functions, untracked }
    }

    pub fn take(&mut self, id: u64, function: StringId, offset: u64, builder: &mut Builder) -> Option<u32> {
        let own = self.functions.entry(function).or_default();
        if own.tracks >= MAX_OWN_TRACKS
            && let Some(number) = own.free.pop_front()
        {
            self.list[number as usize].goroutines += 1;
            return Some(number);
        }
        if own.tracks >= MAX_TRACKS_OF_FUNCTION && function != StringId::EMPTY || self.threads.count() >= MAX_TRACKS {
            own.without_track += 1;
            builder.diagnostics.add(&NO_TRACK, offset, builder.frame_table.text(function).to_owned().as_str());
            return None;
        }
        own.tracks += 1;
        self.list.push(Track { id, function, goroutines: 1, thread: None });
        Some(self.threads.add())
    }

    pub fn release(&mut self, number: u32) {
        let function = self.list[number as usize].function;
        if function != StringId::EMPTY {
            self.functions.entry(function).or_default().free.push_back(number);
        }
    }

    pub fn name(&mut self, number: u32, function: StringId) {
        self.list[number as usize].function = function;
    }

    pub fn thread(&mut self, number: u32, builder: &mut Builder) -> ThreadId {
        let Track { id, function, thread, .. } = &mut self.list[number as usize];
        *thread.get_or_insert_with(|| {
            let (process, _) = group(*function, builder);
            builder.thread(process, RecordedId::Number(*id as i64))
        })
    }

    pub fn add_untracked(&mut self, function: StringId, state: ThreadState, stack: StackId, time: i64) {
        *self.untracked.entry((function, stack, state as u8)).or_default() += time as f64;
    }

    pub fn finish(mut self, span: Interval, builder: &mut Builder) {
        for ((function, stack, state), time) in std::mem::take(&mut self.untracked) {
            let (process, name) = group(function, builder);
            let others = self.functions.get(&function).map_or(0, |own| own.without_track);
            let name = format!("{} ({} with no track)", builder.frame_table.text(name), count(others));
            let (thread, name) =
                (builder.thread(process, RecordedId::Nth(1)), builder.frame_table.intern_string(&name));
            builder.name_thread(thread, name);
            self.threads.add_untimed(thread, ThreadState::ALL[usize::from(state)], stack, time, builder);
        }
        let ids: Vec<_> = (0..self.list.len() as u32).map(|number| self.thread(number, builder)).collect();
        for (&thread, Track { id, function, goroutines, .. }) in ids.iter().zip(&self.list) {
            let (_, function) = group(*function, builder);
            let more = if *goroutines > 1 { format!("+{}", goroutines - 1) } else { String::new() };
            let name = builder
                .frame_table
                .intern_string(&format!("{} {id}{more}", base_name(builder.frame_table.text(function))));
            builder.name_thread(thread, name);
        }
        self.threads.finish(&ids, span, builder);
    }
}
