//! `FtraceEventBundle`: the kernel's events on one CPU, as the entries of a recording.

use crate::sched::SwitchDetails;
use crate::wire::Error;
use model::{DiagnosticKind, FrameTable, StackId};

use super::{
    clocks::{BOOTTIME, MONOTONIC_RAW},
    context::Context,
    sequence::Table,
    task_state::{self, KernelVersion, OLD_PARKED, PARKED_OR_DEAD},
    unread::Kind,
};
use crate::{
    frames::ParsedFrame,
    sched::{self, EXITED_TASK, Entry, MAX_CPUS, SchedEvent, SchedEvents, Stage, codes, markers},
    wire::{Decoded, Value, decode, each, repeated, varints},
};

const PRINT: u64 = 3;
const SWITCH: u64 = 4;
const CPU_FREQUENCY: u64 = 11;
const WAKEUP: u64 = 17;
const BLOCKED_REASON: u64 = 18;
const WAKING: u64 = 20;
const SOFTIRQ_ENTRY: u64 = 24;
const SOFTIRQ_EXIT: u64 = 25;
const IRQ_ENTRY: u64 = 36;
const IRQ_EXIT: u64 = 37;
const BLOCK_ISSUE: u64 = 45;
const WAKEUP_NEW: u64 = 114;
const BLOCK_COMPLETE: u64 = 125;
const BLOCK_INSERT: u64 = 126;
const NEW_TASK: u64 = 235;
const RENAME: u64 = 236;
const EXEC: u64 = 237;
const EXIT: u64 = 238;
const FORK: u64 = 239;
const FREE: u64 = 240;
const TIMER_ENTRY: u64 = 559;
const TIMER_EXIT: u64 = 560;

const UNPARSED: DiagnosticKind = DiagnosticKind::warning(
    "unparsed-events",
    "The tracer could not parse some of the kernel's events, and left them out.",
);

#[derive(Default)]
pub struct Kernel {
    pub version: KernelVersion,
    /// Switches whose state depends on the kernel's version, which may be given after them.
    undecided: Vec<Entry>,
    pub recording: SchedEvents,
    cpus: Vec<Cpu>,
    /// The task that made a thread, and that thread's. They are of one process.
    creations: Vec<(u32, u32)>,
}

/// What a CPU's bundles have said so far.
#[derive(Clone, Copy, Default)]
struct Cpu {
    /// The task that its latest switch was to. A compact switch does not say who leaves.
    occupant: Option<u32>,
    latest: Option<i64>,
    /// Packets were lost since, which may have been its own.
    follows_loss: bool,
}

/// What the events of one bundle share.
struct Bundle<'a, 'c> {
    recording: &'a mut SchedEvents,
    version: &'a mut KernelVersion,
    undecided: &'a mut Vec<Entry>,
    context: &'a mut Context<'c>,
    cpu: u32,
    state: &'a mut Cpu,
    creations: &'a mut Vec<(u32, u32)>,
    /// The clock of its times, and how much to add to them first.
    clock: (u32, i64),
    kind: u32,
    /// The `prev_state` of the latest switch.
    state_bits: u64,
    /// It grows by one for each event, to keep their order.
    offset: u64,
}

impl Kernel {
    #[inline(never)]
    pub fn take(&mut self, bytes: &[u8], context: &mut Context) -> Decoded {
        const MONO_RAW: u64 = 4;
        decode!(bytes => cpu = 1, has_lost = 3, compact = 4, clock = 5, own_time = 6, boot_time = 7, error = 8);
        let cpu = u32::try_from(cpu.uint()).ok().filter(|&cpu| cpu < MAX_CPUS).ok_or(Error)?;
        if has_lost.uint() != 0 {
            context.builder.diagnostics.add(&codes::LOST_EVENTS, context.offset, &format!("CPU {cpu}"));
        }
        if error.is_there() {
            context.builder.diagnostics.add(&UNPARSED, context.offset, &format!("CPU {cpu}"));
        }
        self.cpus.resize(self.cpus.len().max(cpu as usize + 1), Cpu::default());
        let clock = match clock.uint() {
            MONO_RAW if !boot_time.is_there() => (MONOTONIC_RAW, 0),
            _ => (BOOTTIME, boot_time.int().wrapping_sub(own_time.int())),
        };
        let (kind, offset) = (self.recording.event_named(b"ftrace", false, context.builder), context.offset);
        let Self { recording, version, undecided, creations, cpus } = self;
        let state = &mut cpus[cpu as usize];
        let mut bundle = Bundle {
            recording,
            version,
            undecided,
            state_bits: 0,
            context,
            cpu,
            state,
            creations,
            clock,
            kind,
            offset,
        };
        if std::mem::take(&mut bundle.state.follows_loss) || has_lost.uint() != 0 {
            bundle.state.occupant = None;
            bundle.state.latest.inspect(|&time| bundle.add_at(time, EXITED_TASK, None, SchedEvent::Gap {}));
        }
        bundle.compact(compact.message())?;
        repeated(bytes, 2).try_for_each(|event| bundle.event(event.message()))
    }

    pub fn finish(&mut self) {
        for mut entry in std::mem::take(&mut self.undecided) {
            if let SchedEvent::Switch { left, details, .. } = &mut entry.what {
                details.state = self.version.parked_or_dead();
                match details.state {
                    Some(_) => self.recording.note_parking(*left, entry.time),
                    None => details.letters = *b"x\0",
                }
            }
            self.recording.add(entry);
        }
    }

    pub fn note_loss(&mut self) {
        self.cpus.iter_mut().for_each(|cpu| cpu.follows_loss = true);
    }

    /// A thread that ends early is not in the process tree. The maker of one may be another such.
    pub fn place_new_threads(&mut self) {
        for &(maker, thread) in self.creations.iter().chain(&self.creations) {
            self.recording.belongs_to(thread, self.recording.process_of(maker));
        }
    }
}

fn context_of(flags: Option<u64>) -> sched::Context {
    const HARD: u64 = 0x08 | 0x40;
    const SOFT: u64 = 0x10;
    match flags {
        None => sched::Context::Untold,
        Some(flags) if flags & HARD != 0 => sched::Context::Hard,
        Some(flags) if flags & SOFT != 0 => sched::Context::Soft,
        Some(_) => sched::Context::Task,
    }
}

impl Bundle<'_, '_> {
    fn task(&mut self, tid: u64, name: Option<&[u8]>) -> u32 {
        self.recording.in_payload(tid as u32, name, self.context.builder)
    }

    fn add(&mut self, time: u64, task: u32, flags: Option<u64>, what: SchedEvent) {
        if let Some(time) = self.context.time(Some((self.clock.0, (time as i64).wrapping_add(self.clock.1)))) {
            self.state.latest = self.state.latest.max(Some(time));
            self.add_at(time, task, flags, what);
        }
    }

    fn add_at(&mut self, time: i64, task: u32, flags: Option<u64>, what: SchedEvent) {
        let (offset, cpu, event, context) = (self.offset, Some(self.cpu), self.kind, context_of(flags));
        let entry = Entry { time, offset, cpu, task, context, event, stack: StackId::EMPTY, what };
        match what {
            SchedEvent::Switch { .. } if self.state_bits == PARKED_OR_DEAD => self.undecided.push(entry),
            SchedEvent::Switch { left, .. } if self.state_bits == OLD_PARKED => {
                self.recording.note_parking(left, time);
                self.recording.add(entry);
            }
            _ => self.recording.add(entry),
        }
        self.offset += 1;
    }

    fn switch(&mut self, left: u32, bits: u64, came: u32, priority: Option<u64>) -> SchedEvent {
        self.version.observe(bits);
        self.state_bits = bits;
        let (state, letters) = (task_state::state(bits), task_state::letters(bits));
        SchedEvent::Switch {
            left,
            details: SwitchDetails { state, letters, priority: priority.map(|bits| bits as i16) },
            came,
        }
    }

    /// Each field is a list with a value for every event, and times are steps.
    fn compact(&mut self, lists: &[u8]) -> Decoded {
        let names: Vec<_> = repeated(lists, 5).map(Value::message).collect();
        let name = |index: Option<u64>| names.get(index.ok_or(Error)? as usize).copied().ok_or(Error);
        let [times, mut states, mut tids, mut priorities, mut switch_names] =
            [1, 2, 3, 4, 6].map(|field| varints(lists, field));
        let mut time = 0u64;
        for step in times {
            let (state, tid) = states.next().zip(tids.next()).ok_or(Error)?;
            let came = self.task(tid, Some(name(switch_names.next())?));
            let left = self.state.occupant.replace(came).unwrap_or(EXITED_TASK);
            time = time.wrapping_add(step);
            let switch = self.switch(left, state, came, priorities.next());
            self.add(time, left, None, switch);
        }
        let [times, mut tids, mut cpus, mut waking_names, mut flags] =
            [7, 8, 9, 11, 12].map(|field| varints(lists, field));
        time = 0;
        for step in times {
            let target = self.task(tids.next().ok_or(Error)?, Some(name(waking_names.next())?));
            time = time.wrapping_add(step);
            // The waker is whoever turns out to be on the CPU.
            self.add(
                time,
                EXITED_TASK,
                flags.next(),
                SchedEvent::Waking { target, target_cpu: cpus.next().map(|cpu| cpu as u32) },
            );
        }
        Ok(())
    }

    fn event(&mut self, bytes: &[u8]) -> Decoded {
        let (mut time, mut tid, mut flags, mut payload) = (0, 0, None, (0, &[][..]));
        each(bytes, |number, value| {
            match number {
                1 => time = value.uint()?,
                2 => tid = value.uint()?,
                5 => flags = Some(value.uint()?),
                _ => payload = (number, value.bytes()?),
            }
            Ok(())
        })?;
        let task = self.task(tid, None);
        self.meaning(payload, task)?.into_iter().for_each(|what| self.add(time, task, flags, what));
        Ok(())
    }

    fn interrupt(&mut self, context: sched::Context, name: &str) -> SchedEvent {
        SchedEvent::Interrupt { context, name: self.context.builder.frame_table.intern_string(name) }
    }

    fn meaning(&mut self, (kind, payload): (u64, &[u8]), task: u32) -> Decoded<Option<SchedEvent>> {
        use sched::Context::{Hard, Soft};
        Ok(Some(match kind {
            SWITCH => {
                decode!(payload => left_name = 1, left = 2, state = 4, came_name = 5, came = 6, priority = 7);
                let (left, came) = (self.task(left.uint(), left_name.bytes), self.task(came.uint(), came_name.bytes));
                self.state.occupant = Some(came);
                self.switch(left, state.uint(), came, priority.number)
            }
            WAKING | WAKEUP | WAKEUP_NEW => {
                decode!(payload => name = 1, tid = 2, cpu = 5);
                let (target, target_cpu) = (self.task(tid.uint(), name.bytes), cpu.number.map(|cpu| cpu as u32));
                match kind {
                    WAKING => SchedEvent::Waking { target, target_cpu },
                    WAKEUP => SchedEvent::Wakeup { target, target_cpu },
                    _ => SchedEvent::FirstWakeup { target },
                }
            }
            PRINT => {
                decode!(payload => text = 2);
                if text.message().starts_with(markers::CLOCK_SYNC.as_bytes()) {
                    return Ok(None);
                }
                let (what, pid) = markers::parse(text.text().trim_end_matches(['\n', '\0']), self.context.builder);
                self.recording.belongs_to(task, pid);
                what
            }
            FORK => {
                decode!(payload => name = 3, tid = 4);
                SchedEvent::Fork { child: self.task(tid.uint(), name.bytes) }
            }
            NEW_TASK | RENAME => {
                const CLONE_THREAD: u64 = 0x10000;
                decode!(payload => tid = 1, name = 2, third = 3);
                if tid.is_there() {
                    let child = self.task(tid.uint(), third.bytes.or(name.bytes));
                    let is_process = third.number.is_some_and(|flags| flags & CLONE_THREAD == 0);
                    self.recording.belongs_to(child, is_process.then_some(tid.uint() as u32));
                    self.creations.extend((kind == NEW_TASK && !is_process).then_some((task, child)));
                }
                return Ok(None);
            }
            EXEC => {
                decode!(payload => file = 1, tid = 2, old_tid = 3);
                let [thread, old] = [tid.uint(), old_tid.number.unwrap_or(tid.uint())].map(|tid| self.task(tid, None));
                SchedEvent::Exec { thread, old, file: self.context.builder.frame_table.intern_string(&file.text()) }
            }
            BLOCKED_REASON => {
                decode!(payload => tid = 1, caller = 2, is_io = 3);
                let name = self.context.sequence.text(Table::KernelSymbols, caller).unwrap_or("[unknown]".into());
                let frame = ParsedFrame {
                    name: &name,
                    category: FrameTable::KERNEL,
                    library: FrameTable::KERNEL,
                    ..ParsedFrame::default()
                };
                let caller = frame.frame(self.context.builder);
                SchedEvent::Reason { target: self.task(tid.uint(), None), caller, is_io: u8::from(is_io.uint() != 0) }
            }
            BLOCK_INSERT | BLOCK_ISSUE | BLOCK_COMPLETE => {
                decode!(payload => device = 1, sector = 2, sectors = 3, flags = 5);
                let (sector, transfer) = codes::request(flags.message(), sector.uint(), sectors.uint() as u32);
                let stage = match kind {
                    BLOCK_INSERT => Stage::Insert,
                    BLOCK_ISSUE => Stage::Issue,
                    _ => Stage::Complete,
                };
                SchedEvent::Request { device: kernel_device(device.uint()), sector, transfer: transfer.at(stage) }
            }
            CPU_FREQUENCY => {
                decode!(payload => kilohertz = 1, cpu = 2);
                let cpu = u32::try_from(cpu.uint()).ok().filter(|&cpu| cpu < MAX_CPUS).ok_or(Error)?;
                SchedEvent::Frequency { cpu, kilohertz: kilohertz.uint() as u32 }
            }
            IRQ_ENTRY => {
                decode!(payload => name = 2);
                self.interrupt(Hard, &name.text())
            }
            SOFTIRQ_ENTRY => {
                decode!(payload => number = 1);
                self.interrupt(Soft, codes::SOFT_INTERRUPTS.get(number.uint() as usize).ok_or(Error)?)
            }
            TIMER_ENTRY => self.interrupt(Hard, "timer"),
            IRQ_EXIT | TIMER_EXIT => SchedEvent::Resume { context: Hard },
            SOFTIRQ_EXIT => SchedEvent::Resume { context: Soft },
            // Its last switch says as much.
            EXIT | FREE => return Ok(None),
            _ => {
                self.context.unread.add(Kind::KernelEvent, kind, self.context.offset);
                return Ok(None);
            }
        }))
    }
}

/// Perfetto writes a device as programs know it. The kernel has the major number above 20 bits of minor.
fn kernel_device(device: u64) -> u32 {
    let (major, minor) = (device >> 8 & 0xfff, device & 0xff | device >> 12 & 0xf_ff00);
    (major << 20 | minor) as u32
}
