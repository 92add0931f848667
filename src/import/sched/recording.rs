//! A kernel's events as they are read, the tasks that they name, and which kinds there are.

use api::trace::Interval;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use model::{Builder, CustomTrackId, StackId, StringId, ThreadId};
use store::{InOrder, Sorter};

use super::entry::{Context, Entry, SchedEvent};
use crate::outline::{MAX_MOMENTS, outline};

/// The place of tid 0, which stands for each CPU's idle task.
pub const IDLE: u32 = 0;
/// The place of a task that has exited, and lost its id.
pub const EXITED_TASK: u32 = 1;

/// The kernel's own limit.
pub const MAX_CPUS: u32 = 8192;

#[derive(Default)]
pub struct Task {
    pub tid: u32,
    pub pid: Option<u32>,
    pub name: StringId,
    /// The file has no tids, and this stands for all threads of its name.
    pub lacks_tid: bool,
    pub former_names: Vec<StringId>,
    /// The names in headers may be cut short, or be from the end of the recording.
    has_sure_name: bool,
    pub samples: u64,
    last_sample: i64,
    switches_in: u64,
    has_switched_out: bool,
}

pub struct EventKind {
    pub name: StringId,
    /// It is sampled by a clock or a counter, and is no tracepoint.
    pub is_counter: bool,
    /// Its samples have periods or times, so that those of a clock can be weighed in time.
    pub is_measured: bool,
    pub is_off_cpu: bool,
}

/// What a replay must know beforehand.
#[derive(Default)]
pub struct Capabilities {
    pub switches: u64,
    foreign_votes: i64,
    /// Whether wakeups have ftrace's flags, which tell an interrupt from the thread that it interrupts.
    pub has_context_flags: bool,
    /// That of the last wakeup that has one.
    pub wakeup_stack: StackId,
    /// Of the hard interrupts' handlers.
    pub handler_names: HashSet<StringId>,
    pub has_times: bool,
    /// Each task that was parked, with the time of that switch.
    pub parkings: HashSet<(u32, i64)>,
    pub has_waking: bool,
    pub has_first_wakes: bool,
    /// By [`Context`].
    pub has_resumes: [bool; 4],
    /// By CPU.
    pub first_switches: HashMap<u32, i64>,
    /// For each thread that called exec without being its process's first, the one whose id it took over.
    pub heirs: HashMap<u32, u32>,
    /// Between the first few samples of each task.
    gaps: Vec<i64>,
}

impl Capabilities {
    /// Whether headers and payloads call a task by different ids, as they do in a container.
    pub fn has_foreign_headers(&self) -> bool {
        self.foreign_votes > 0
    }

    pub fn usual_gap(&self) -> i64 {
        self.gaps
            .clone()
            .into_iter()
            .in_order_by(Ord::cmp)
            .collect_vec()
            .get(self.gaps.len() / 2)
            .map_or(1_000_000, |&gap| gap.min(1_000_000_000))
    }
}

pub struct SchedEvents {
    pub(super) entries: Sorter<Entry>,
    pub(super) tasks: Vec<Task>,
    pub(super) events: Vec<EventKind>,
    pub(super) survey: Capabilities,
    pub(super) span: Interval,
    /// It is added to the time of each entry from now on.
    pub time_shift: i64,
    /// For threads whose markers must not nest with their other slices, the track that the markers go to.
    pub marker_tracks: HashMap<ThreadId, CustomTrackId>,
    task_places: HashMap<u32, u32>,
    /// By pid and tid.
    own_places: HashMap<(u32, u32), u32>,
    /// By name, for tasks that lack a tid.
    named_places: HashMap<StringId, u32>,
    event_places: HashMap<StringId, u32>,
}

impl Default for SchedEvents {
    fn default() -> Self {
        Self {
            entries: Sorter::default(),
            tasks: vec![Task::default(), Task::default()],
            events: Vec::new(),
            survey: Capabilities::default(),
            span: Interval { start: i64::MAX, end: 0 },
            time_shift: 0,
            marker_tracks: HashMap::default(),
            task_places: HashMap::from_iter([(0, IDLE)]),
            own_places: HashMap::default(),
            named_places: HashMap::default(),
            event_places: HashMap::default(),
        }
    }
}

fn intern(name: &[u8], builder: &mut Builder) -> StringId {
    builder
        .frame_table
        .find_string(name)
        .unwrap_or_else(|| builder.frame_table.intern_string(&String::from_utf8_lossy(name)))
}

impl Task {
    #[inline]
    fn rename(&mut self, name: &[u8], builder: &mut Builder) {
        const MAX_FORMER_NAMES: usize = 8;
        if builder.frame_table.text(self.name).as_bytes() != name {
            let (name, old) = (intern(name, builder), self.name);
            self.former_names.retain(|&string_id| string_id != name);
            if self.has_sure_name && old != name && self.former_names.len() < MAX_FORMER_NAMES {
                self.former_names.push(old);
            }
            self.name = name;
        }
    }
}

impl SchedEvents {
    #[inline]
    fn place_of(&mut self, tid: u32) -> u32 {
        *self.task_places.entry(tid).or_insert_with(|| {
            self.tasks.push(Task { tid, ..Task::default() });
            self.tasks.len() as u32 - 1
        })
    }

    pub fn in_header(&mut self, tid: Option<u32>, name: &[u8], pid: Option<u32>, builder: &mut Builder) -> u32 {
        let is_stand_in = matches!(name, [] | [b'<', .., b'>'] | [b':', b'-' | b'0'..=b'9', ..]);
        let place = match tid {
            Some(tid) => self.place_of(tid),
            None if is_stand_in => EXITED_TASK,
            None => *self.named_places.entry(intern(name, builder)).or_insert_with(|| {
                self.tasks.push(Task { lacks_tid: true, ..Task::default() });
                self.tasks.len() as u32 - 1
            }),
        };
        let task = &mut self.tasks[place as usize];
        task.pid = pid.or(task.pid);
        if !task.has_sure_name && !is_stand_in {
            task.rename(name, builder);
        }
        place
    }

    pub fn in_payload(&mut self, tid: u32, name: Option<&[u8]>, builder: &mut Builder) -> u32 {
        let place = self.place_of(tid);
        if let Some(name) = name.filter(|_| place != IDLE) {
            self.tasks[place as usize].rename(name, builder);
            self.tasks[place as usize].has_sure_name = true;
        }
        place
    }

    /// For a thread under the id that its process gives it. In a sandbox, that is not the kernel's.
    pub fn in_process(&mut self, pid: u32, tid: u32) -> u32 {
        *self.own_places.entry((pid, tid)).or_insert_with(|| {
            self.tasks.push(Task { tid, pid: Some(pid), ..Task::default() });
            self.tasks.len() as u32 - 1
        })
    }

    pub fn process_of(&self, task: u32) -> Option<u32> {
        self.tasks[task as usize].pid
    }

    /// What a header says goes before this.
    pub fn belongs_to(&mut self, task: u32, pid: Option<u32>) {
        let known = &mut self.tasks[task as usize].pid;
        *known = known.or(pid);
    }

    /// Likewise by tid, if the recording has such a thread.
    pub fn thread_belongs_to(&mut self, tid: u32, pid: u32) {
        if let Some(&task) = self.task_places.get(&tid).filter(|&&task| task != IDLE) {
            self.belongs_to(task, Some(pid));
        }
    }

    pub fn event_named(&mut self, name: &[u8], is_counter: bool, builder: &mut Builder) -> u32 {
        let name = intern(name, builder);
        *self.event_places.entry(name).or_insert_with(|| {
            self.events.push(EventKind { name, is_counter, is_measured: false, is_off_cpu: false });
            self.events.len() as u32 - 1
        })
    }

    pub fn add(&mut self, mut entry: Entry) {
        const MAX_GAPS: usize = 4096;
        if self.time_shift != 0 {
            entry.time = (entry.time + self.time_shift).max(0);
        }
        let survey = &mut self.survey;
        if let SchedEvent::Waking { .. } | SchedEvent::Wakeup { .. } = entry.what {
            survey.has_context_flags |= entry.context != Context::Untold;
            if entry.stack != StackId::EMPTY {
                survey.wakeup_stack = entry.stack;
            }
        }
        match entry.what {
            SchedEvent::Switch { left, came, .. } => {
                self.tasks[left as usize].has_switched_out = true;
                self.tasks[came as usize].switches_in += 1;
                survey.switches += 1;
                if let Some(cpu) = entry.cpu {
                    let first = survey.first_switches.entry(cpu).or_insert(entry.time);
                    *first = entry.time.min(*first);
                }
                if left != IDLE && entry.task != EXITED_TASK && !self.tasks[entry.task as usize].lacks_tid {
                    survey.foreign_votes += if left == entry.task { -1 } else { 1 };
                }
            }
            SchedEvent::Waking { .. } => survey.has_waking = true,
            SchedEvent::Exec { thread, old, .. } if old != thread && thread != IDLE => {
                _ = survey.heirs.insert(old, thread)
            }
            SchedEvent::FirstWakeup { .. } => survey.has_first_wakes = true,
            SchedEvent::Resume { context: context @ (Context::Soft | Context::Hard) } => {
                survey.has_resumes[context as usize] = true
            }
            SchedEvent::Interrupt { context: Context::Hard, name } => _ = survey.handler_names.insert(name),
            SchedEvent::OffCpu { duration } => {
                let kind = &mut self.events[entry.event as usize];
                (kind.is_off_cpu, kind.is_measured) = (true, duration.is_some());
            }
            SchedEvent::UntimedSample { period } => {
                self.events[entry.event as usize].is_measured |= period.is_some();
                self.tasks[entry.task as usize].samples += 1;
            }
            SchedEvent::Sample { .. } => {
                self.events[entry.event as usize].is_measured = true;
                let task = &mut self.tasks[entry.task as usize];
                if task.samples > 0
                    && entry.time > task.last_sample
                    && entry.task != IDLE
                    && survey.gaps.len() < MAX_GAPS
                {
                    survey.gaps.push(entry.time - task.last_sample);
                }
                (task.samples, task.last_sample) = (task.samples + 1, entry.time);
            }
            _ => {}
        }
        // One that is skipped may be stamped zero, and must not stretch the trace.
        survey.has_times |= entry.has_time();
        if entry.has_time() && !matches!(entry.what, SchedEvent::Other {}) {
            self.span = Interval { start: self.span.start.min(entry.time), end: self.span.end.max(entry.time) };
        }
        self.entries.push(entry);
    }

    /// The task's switch at this time parks it. Only a thread can unpark it, never an interrupt.
    pub fn note_parking(&mut self, task: u32, time: i64) {
        self.survey.parkings.insert((task, time));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What each CPU was running or, if the file does not say, when each task was.
    pub fn outline(&self, builder: &Builder) -> Builder {
        outline(self.entries.sample(MAX_MOMENTS).filter(Entry::has_time).map(|Entry { cpu, task, time, .. }| {
            let Task { tid, name, .. } = self.tasks[task as usize];
            let name = if task == IDLE { "" } else { builder.frame_table.text(name) };
            (cpu.map_or_else(|| format!("{name} {tid}"), |cpu| format!("CPU {cpu}")), time, name)
        }))
    }

    /// How many switches are to tasks that are never seen to leave.
    pub(super) fn one_way_switches(&self) -> u64 {
        self.tasks.iter().filter(|task| !task.has_switched_out).map(|task| task.switches_in).sum()
    }

    /// Each switch becomes up to three spans and a flow, which are built while the entries are freed.
    pub fn peak_bytes(&self) -> u64 {
        const SWITCH: u64 = 260;
        const TASK: u64 = 6000;
        3 * self.entries.bytes() + SWITCH * self.survey.switches + TASK * self.tasks.len() as u64
    }
}
