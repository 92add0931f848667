//! What each of the kernel's tracepoints means for a recording.

use std::borrow::Cow;

use model::Builder;

use super::{
    frames::kernel_frame,
    payloads,
    words::{id, split_at, value},
};
use crate::{
    lines::INVALID_TEXT,
    sched::{Context, MAX_CPUS, SchedEvent, SchedEvents, SocketCall, Stage, markers},
};

pub const CLOCK_SYNC: &[u8] = markers::CLOCK_SYNC.as_bytes();

/// What a line's event amounts to.
pub enum Outcome {
    Known(SchedEvent),
    Unknown,
    Bad,
}

fn text<'a>(bytes: &'a [u8], offset: u64, builder: &mut Builder) -> Cow<'a, str> {
    let text = String::from_utf8_lossy(bytes);
    if let Cow::Owned(mended) = &text {
        builder.diagnostics.add(&INVALID_TEXT, offset, mended);
    }
    text
}

/// As opposed to a counter, whose name has at most modifiers after a colon.
pub fn is_tracepoint(event: &[u8]) -> bool {
    let is_modifier = |byte: &u8| b"ukhHGpPSDIWebRX".contains(byte);
    !event.contains(&b'/') && split_at(event, ":").is_some_and(|(_, name)| !name.iter().all(is_modifier))
}

pub fn read(
    event: &[u8],
    payload: &[u8],
    task: u32,
    offset: u64,
    recording: &mut SchedEvents,
    builder: &mut Builder,
) -> Outcome {
    let (group, event) = split_at(event, ":").unwrap_or((&[], event));
    let mut named = |(name, tid): payloads::Named| recording.in_payload(tid, Some(name), builder);
    let request = |stage| {
        payloads::request(payload).map(|(device, sector, transfer)| SchedEvent::Request {
            device,
            sector,
            transfer: transfer.at(stage),
        })
    };
    let socket = |call| payloads::socket(payload).map(|socket| SchedEvent::Socket { socket, call });
    let what = match event {
        b"sched_switch" => payloads::switch(payload).map(|(left, details, came)| SchedEvent::Switch {
            left: named(left),
            details,
            came: named(came),
        }),
        b"sched_waking" => payloads::woken(payload)
            .map(|task| SchedEvent::Waking { target: named(task), target_cpu: payloads::target_cpu(payload) }),
        b"sched_wakeup" => payloads::woken(payload)
            .map(|task| SchedEvent::Wakeup { target: named(task), target_cpu: payloads::target_cpu(payload) }),
        b"sched_wakeup_new" => payloads::woken(payload).map(|task| SchedEvent::FirstWakeup { target: named(task) }),
        b"sched_process_fork" => {
            payloads::keyed(payload, "child_comm=", " child_pid=").map(|(it, _)| SchedEvent::Fork { child: named(it) })
        }
        // Its last switch says as much.
        b"sched_process_exit" | b"sched_process_free" => Some(SchedEvent::Nothing {}),
        b"sched_process_exec" => payloads::keyed(payload, "filename=", " pid=").map(|((file, tid), rest)| {
            let old = value(rest, "old_pid=").and_then(id).unwrap_or(tid);
            let [thread, old] = [tid, old].map(|tid| recording.in_payload(tid, None, builder));
            let file = text(file, offset, builder);
            SchedEvent::Exec { thread, old, file: builder.frame_table.intern_string(&file) }
        }),
        b"sched_blocked_reason" => {
            value(payload, "pid=").and_then(id).zip(value(payload, "caller=")).map(|(tid, caller)| SchedEvent::Reason {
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
                b'i' => (Context::Hard, split_at(payload, "name=").map(|(_, name)| name)),
                b's' => (Context::Soft, payloads::soft_interrupt(payload)),
                _ => (Context::Hard, Some(&b"timer"[..])),
            };
            let name = name.map(|name| text(name, offset, builder));
            name.map(|name| SchedEvent::Interrupt { context, name: builder.frame_table.intern_string(&name) })
        }
        b"irq_handler_exit" | b"local_timer_exit" => Some(SchedEvent::Resume { context: Context::Hard }),
        b"softirq_exit" => Some(SchedEvent::Resume { context: Context::Soft }),
        b"tcp_v4_connect" | b"tcp_v6_connect" => socket(SocketCall::Connect),
        b"tcp_sendmsg" | b"udp_sendmsg" | b"udpv6_sendmsg" => socket(SocketCall::Send),
        b"tcp_rcv_established" | b"tcp_finish_connect" | b"udp_queue_rcv_skb" => socket(SocketCall::Receive),
        b"cpu_frequency" => {
            let field = |key| value(payload, key).and_then(id);
            let found = field("cpu_id=").filter(|&cpu| cpu < MAX_CPUS).zip(field("state="));
            found.map(|(cpu, kilohertz)| SchedEvent::Frequency { cpu, kilohertz })
        }
        b"tracing_mark_write" | b"print" | b"0" => {
            let prefixes: [&[u8]; 2] = [b"tracing_mark_write: ", b"ip=tracing_mark_write buf="];
            let marker = prefixes.iter().find_map(|prefix| payload.strip_prefix(*prefix)).unwrap_or(payload);
            if marker.starts_with(CLOCK_SYNC) {
                return Outcome::Unknown;
            }
            let (what, pid) = markers::parse(&text(marker, offset, builder), builder);
            recording.belongs_to(task, pid);
            Some(what)
        }
        _ if group == b"probe_libc" => {
            Some(SchedEvent::Call { function: builder.frame_table.intern_string(&String::from_utf8_lossy(event)) })
        }
        _ => return Outcome::Unknown,
    };
    what.map_or(Outcome::Bad, Outcome::Known)
}
