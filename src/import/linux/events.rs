//! Turns lines into the entries of a recording, and gives each entry the stack that follows it.

use std::borrow::Cow;

use super::{
    frames::{Frames, kernel_frame},
    header::{self, Dialect, Header},
    payloads,
    words::{first_word, id, number, split_at, value},
};
use crate::{
    import::{
        lines::{INVALID_TEXT, Line},
        sched::{Context, Entry, MOST_CPUS, Recording, SocketCall, Stage, What, codes::LOST_EVENTS, markers},
    },
    model::{Builder, LabelId, Problem, StackId},
};

const BAD_LINE: Problem = Problem::warning("bad-line", "Lines that are neither an event nor a frame were skipped.");
const BAD_PAYLOAD: Problem =
    Problem::warning("bad-payload", "Events whose fields are cut short, or in an unknown form, were skipped.");
const LONG_MESSAGE: Problem =
    Problem::info("long-message", "Lines after the first of a marker or a message were skipped.");
const LATE_BUFFER: Problem = Problem::warning(
    "late-buffer",
    "The buffers of some CPUs were overwritten, so the start of the trace lacks their events. Record with a larger buffer.",
);

const CLOCK_SYNC: &[u8] = markers::CLOCK_SYNC.as_bytes();

pub struct Events {
    dialect: Dialect,
    pub recording: Recording,
    frames: Frames,
    /// Entries whose stacks may still come. Perf's follow at once; ftrace's follow on the same CPU.
    waiting: Vec<Option<Entry>>,
    /// The one that the frames are for, leaf first.
    current: usize,
    stack: Vec<LabelId>,
    /// The last event was a message, which can run over several lines.
    is_in_message: bool,
}

/// What a line's event amounts to.
enum Outcome {
    Known(What),
    Unknown,
    Bad,
}

fn text<'a>(bytes: &'a [u8], offset: u64, builder: &mut Builder) -> Cow<'a, str> {
    let text = String::from_utf8_lossy(bytes);
    if let Cow::Owned(mended) = &text {
        builder.notes.add(&INVALID_TEXT, offset, mended);
    }
    text
}

/// As opposed to a counter, whose name has at most modifiers after a colon.
fn is_tracepoint(event: &[u8]) -> bool {
    let is_modifier = |byte: &u8| b"ukhHGpPSDIWeb".contains(byte);
    !event.contains(&b'/') && split_at(event, ":").is_some_and(|(_, name)| !name.iter().all(is_modifier))
}

impl Events {
    pub fn new(dialect: Dialect) -> Self {
        let (recording, frames) = Default::default();
        Self { dialect, recording, frames, waiting: vec![None], current: 0, stack: Vec::new(), is_in_message: false }
    }

    /// Returns how much of the following text it has read too.
    #[inline(always)]
    pub fn line(&mut self, Line { text, offset, following }: Line, builder: &mut Builder) -> usize {
        let is_perf = self.dialect == Dialect::Perf;
        if text.starts_with(b"\t") && is_perf && self.frame(text, offset, builder) {
            return 0;
        }
        let Some(header) = header::parse(text, self.dialect) else {
            self.other(text, offset, builder);
            return 0;
        };
        self.event(&header, offset, builder);
        let entry = self.waiting[0].as_mut().filter(|_| is_perf && self.stack.is_empty() && !text.starts_with(b"\t"));
        let Some(entry) = entry else { return 0 };
        let (stack, len) = self.frames.whole_stack(following, offset, builder).unwrap_or_default();
        entry.stack = stack;
        len
    }

    /// What is left of the text has no end of line.
    pub fn expect_cut(&mut self) {
        self.frames.expect_modules = true;
    }

    pub fn finish(&mut self, builder: &mut Builder) {
        (0..self.waiting.len()).for_each(|slot| self.turn_to(slot, true, builder));
        std::mem::take(&mut self.recording).replay(self.dialect == Dialect::Perf, builder);
    }

    #[inline(always)]
    fn frame(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> bool {
        self.frames.label(line, offset, builder).map(|label| self.stack.push(label)).is_some()
    }

    #[inline(never)]
    fn other(&mut self, line: &[u8], offset: u64, builder: &mut Builder) {
        const CHATTER: [&[u8]; 6] = [b"#", b"cpus=", b"version =", b"TRACE:", b"capturing trace", b"CPU "];
        let bare = line.trim_ascii_start();
        if let Some(frame) = bare.strip_prefix(b"=> ") {
            // An address in angle brackets is a frame of the program that the kernel could not name.
            let symbol = first_word(frame).0;
            self.stack.extend((!symbol.starts_with(b"<")).then(|| kernel_frame(symbol, builder)));
        } else if bare.starts_with(b"CPU:") && bare.ends_with(b"]") {
            builder.notes.add(&LOST_EVENTS, offset, &String::from_utf8_lossy(bare));
        } else if bare.starts_with(b"##### CPU") {
            builder.notes.add(&LATE_BUFFER, offset, "");
        } else if !(bare.is_empty()
            || CHATTER.iter().any(|start| bare.starts_with(start))
            || self.dialect == Dialect::Perf && self.frame(line, offset, builder))
        {
            builder.notes.add(
                if self.is_in_message { &LONG_MESSAGE } else { &BAD_LINE },
                offset,
                &String::from_utf8_lossy(bare),
            );
        }
    }

    /// Ends the stack that was coming. If `is_over`, the entry in `slot` will get none.
    fn turn_to(&mut self, slot: usize, is_over: bool, builder: &mut Builder) {
        if let Some(entry) = self.waiting[self.current].as_mut().filter(|_| !self.stack.is_empty()) {
            entry.stack = self.stack.iter().rfold(StackId::EMPTY, |caller, &frame| builder.stacks.push(caller, frame));
        }
        self.stack.clear();
        self.waiting.resize(self.waiting.len().max(slot + 1), None);
        self.current = slot;
        if let Some(entry) = self.waiting[slot].take_if(|_| is_over) {
            self.recording.add(entry);
        }
    }

    #[inline(never)]
    fn event(&mut self, header: &Header, offset: u64, builder: &mut Builder) {
        let &Header { time, cpu, context, rest, .. } = header;
        let is_perf = self.dialect == Dialect::Perf;
        let (word, after) = first_word(rest);
        let period = number(word, 10).filter(|_| is_perf);
        let rest = if period.is_some() { after } else { rest };
        let (word, after) = first_word(rest);
        let (event, payload) = word.strip_suffix(b":").map_or((&[][..], rest), |event| (event, after));
        let is_stack = event == b"kernel_stack" || word == b"<stack";
        self.turn_to(if is_perf { 0 } else { cpu.unwrap_or(0) as usize }, !is_stack, builder);
        self.is_in_message = matches!(event, b"bprint" | b"bputs" | b"print" | b"tracing_mark_write");
        if is_stack {
            return;
        }

        let task = self.recording.in_header(header.tid, header.name, header.pid, builder);
        let is_counter = is_perf && !is_tracepoint(event) && !word.starts_with(b"PERF_RECORD_");
        let (name, payload) = (
            if is_counter || !event.is_empty() { event } else { word },
            if is_counter { payload } else { payload.trim_ascii_start() },
        );
        let outcome = if is_counter {
            Outcome::Known(What::Sample { period })
        } else {
            self.tracepoint(event, payload, task, offset, builder)
        };
        if is_counter && !payload.is_empty() && !self.frame(payload, offset, builder) {
            builder.notes.add(&BAD_PAYLOAD, offset, &String::from_utf8_lossy(name));
        }
        let what = match outcome {
            Outcome::Known(what) => what,
            Outcome::Bad => return builder.notes.add(&BAD_PAYLOAD, offset, &String::from_utf8_lossy(event)),
            Outcome::Unknown if word.starts_with(b"PERF_RECORD_LOST") => {
                return builder.notes.add(&LOST_EVENTS, offset, "");
            }
            Outcome::Unknown => What::Other {},
        };
        let name = if payload.starts_with(CLOCK_SYNC) { CLOCK_SYNC } else { name };
        let event = self.recording.event_named(name, is_counter, builder);
        self.waiting[self.current] =
            Some(Entry { time, offset, cpu, task, context, event, stack: StackId::EMPTY, what });
    }

    fn tracepoint(&mut self, event: &[u8], payload: &[u8], task: u32, offset: u64, builder: &mut Builder) -> Outcome {
        let (group, event) = split_at(event, ":").unwrap_or((&[], event));
        let recording = &mut self.recording;
        let mut named = |(name, tid): payloads::Named| recording.in_payload(tid, Some(name), builder);
        let request = |stage| {
            payloads::request(payload).map(|(device, sector, transfer)| What::Request {
                device,
                sector,
                transfer: transfer.at(stage),
            })
        };
        let socket = |call| payloads::socket(payload).map(|socket| What::Socket { socket, call });
        let what = match event {
            b"sched_switch" => payloads::switch(payload).map(|(left, state, came)| What::Switch {
                left: named(left),
                state,
                came: named(came),
            }),
            b"sched_waking" => payloads::woken(payload)
                .map(|it| What::Waking { target: named(it), target_cpu: payloads::target_cpu(payload) }),
            b"sched_wakeup" => payloads::woken(payload)
                .map(|it| What::Wakeup { target: named(it), target_cpu: payloads::target_cpu(payload) }),
            b"sched_wakeup_new" => payloads::woken(payload).map(|it| What::FirstWake { target: named(it) }),
            b"sched_process_fork" => {
                payloads::keyed(payload, "child_comm=", " child_pid=").map(|(it, _)| What::Fork { child: named(it) })
            }
            // Its last switch says as much.
            b"sched_process_exit" | b"sched_process_free" => Some(What::Nothing {}),
            b"sched_process_exec" => payloads::keyed(payload, "filename=", " pid=").map(|((file, tid), rest)| {
                let old = value(rest, "old_pid=").and_then(id).unwrap_or(tid);
                let [thread, old] = [tid, old].map(|tid| recording.in_payload(tid, None, builder));
                let file = text(file, offset, builder);
                What::Exec { thread, old, file: builder.labels.intern_string(&file) }
            }),
            b"sched_blocked_reason" => {
                value(payload, "pid=").and_then(id).zip(value(payload, "caller=")).map(|(tid, caller)| What::Reason {
                    target: recording.in_payload(tid, None, builder),
                    caller: kernel_frame(caller, builder),
                    is_io: u8::from(value(payload, "iowait=") == Some(b"1")),
                })
            }
            b"block_rq_insert" => request(Stage::Insert),
            b"block_rq_issue" => request(Stage::Issue),
            b"block_rq_complete" => request(Stage::Complete),
            b"irq_handler_entry" | b"softirq_entry" | b"local_timer_entry" => {
                let (context, name) = match event[0] {
                    b'i' => (Context::Hard, split_at(payload, "name=").map(|it| it.1)),
                    b's' => (Context::Soft, payloads::soft_interrupt(payload)),
                    _ => (Context::Hard, Some(&b"timer"[..])),
                };
                let name = name.map(|name| text(name, offset, builder));
                name.map(|name| What::Interrupt { context, name: builder.labels.intern_string(&name) })
            }
            b"irq_handler_exit" | b"local_timer_exit" => Some(What::Resume { context: Context::Hard }),
            b"softirq_exit" => Some(What::Resume { context: Context::Soft }),
            b"tcp_v4_connect" | b"tcp_v6_connect" => socket(SocketCall::Connect),
            b"tcp_sendmsg" | b"udp_sendmsg" | b"udpv6_sendmsg" => socket(SocketCall::Send),
            b"tcp_rcv_established" | b"tcp_finish_connect" | b"udp_queue_rcv_skb" => socket(SocketCall::Receive),
            b"cpu_frequency" => {
                let field = |key| value(payload, key).and_then(id);
                let found = field("cpu_id=").filter(|&cpu| cpu < MOST_CPUS).zip(field("state="));
                found.map(|(cpu, kilohertz)| What::Frequency { cpu, kilohertz })
            }
            b"tracing_mark_write" | b"print" | b"0" => {
                let prefixes: [&[u8]; 2] = [b"tracing_mark_write: ", b"ip=tracing_mark_write buf="];
                let marker = prefixes.iter().find_map(|it| payload.strip_prefix(*it)).unwrap_or(payload);
                if marker.starts_with(CLOCK_SYNC) {
                    return Outcome::Unknown;
                }
                let (what, pid) = markers::parse(&text(marker, offset, builder), builder);
                recording.belongs_to(task, pid);
                Some(what)
            }
            _ if group == b"probe_libc" => {
                Some(What::Call { function: builder.labels.intern_string(&String::from_utf8_lossy(event)) })
            }
            _ => return Outcome::Unknown,
        };
        what.map_or(Outcome::Bad, Outcome::Known)
    }
}
