//! Tells who or what is behind a wakeup. One from an interrupt is never put down to the thread that happened to be running.

use api::trace::{CauseKind, Interval};
use foldhash::HashMap;
use model::{Builder, Cause, StackId};

use super::{
    cpus::Cpu,
    devices::Devices,
    entry::{Context, Entry},
    flows::Anchor,
    recording::IDLE,
};

/// What a wakeup's stack or its CPU shows.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Disk,
    Network,
    /// A packet that its sender delivers itself.
    Loopback,
    Timer,
    Device,
    OtherCpu,
    /// Work that an interrupt put off.
    Deferred,
}

/// By the start of a frame's name. Those from the first device on are where the kernel enters an interrupt: what lies
/// outside them is the bystander's.
const FRAMES: [(&str, Origin); 32] = [
    ("bio_endio", Origin::Disk),
    ("blk_update_request", Origin::Disk),
    ("blk_mq_end_request", Origin::Disk),
    ("tcp_rcv_established", Origin::Network),
    ("tcp_finish_connect", Origin::Network),
    ("udp_queue_rcv_skb", Origin::Network),
    ("tcp_v4_rcv", Origin::Network),
    ("tcp_v6_rcv", Origin::Network),
    ("net_rx_action", Origin::Network),
    ("tcp_transmit_skb", Origin::Loopback),
    ("udp_send_skb", Origin::Loopback),
    ("udp_v6_send_skb", Origin::Loopback),
    ("hrtimer_wakeup", Origin::Timer),
    ("hrtimer_run_queues", Origin::Timer),
    ("call_timer_fn", Origin::Timer),
    ("process_timeout", Origin::Timer),
    ("handle_softirqs", Origin::Deferred),
    ("do_softirq", Origin::Deferred),
    ("do_IRQ", Origin::Device),
    ("common_interrupt", Origin::Device),
    ("handle_irq_event", Origin::Device),
    ("gic_handle_irq", Origin::Device),
    ("el1_interrupt", Origin::Device),
    ("el0_interrupt", Origin::Device),
    ("smp_reschedule_interrupt", Origin::OtherCpu),
    ("sysvec_reschedule_ipi", Origin::OtherCpu),
    ("sysvec_call_function", Origin::OtherCpu),
    ("sched_ttwu_pending", Origin::OtherCpu),
    ("sysvec_irq_work", Origin::Device),
    ("apic_timer_interrupt", Origin::Timer),
    ("smp_apic_timer_interrupt", Origin::Timer),
    ("sysvec_apic_timer_interrupt", Origin::Timer),
];
const FIRST_ENTRY: usize = 18;

fn origin_of(stack: StackId, builder: &Builder) -> Option<Origin> {
    let mut found = None;
    for (_, frame) in builder.stacks.unwind(stack).filter(|&(_, frame)| builder.frame_table.is_kernel(frame)) {
        let name = builder.frame_table.name(frame).trim_start_matches("asm_").trim_start_matches('_');
        let Some(place) = FRAMES.iter().position(|&(prefix, _)| name.starts_with(prefix)) else { continue };
        found = match (found, FRAMES[place].1) {
            (Some(Origin::Network), Origin::Loopback) => Some(Origin::Loopback),
            (found, Origin::Loopback) => found,
            (None | Some(Origin::Deferred), origin) => Some(origin),
            // A packet that was sent from a timer, or in answer to another, is not the running thread's.
            (Some(Origin::Loopback), _) if place >= FIRST_ENTRY => Some(Origin::Network),
            (found, _) => found,
        };
        if place >= FIRST_ENTRY {
            break;
        }
    }
    found
}

fn origin_of_handler(name: &str) -> Origin {
    match name {
        "BLOCK" => Origin::Disk,
        "NET_RX" | "NET_TX" => Origin::Network,
        _ if name.to_ascii_lowercase().contains("timer") => Origin::Timer,
        _ => Origin::Device,
    }
}

/// How an interrupt ends a sleep.
#[derive(Clone, Copy)]
pub struct Interruption {
    pub cause: u32,
    pub is_timer: bool,
    pub anchor: Option<Anchor>,
    pub queued: Option<Interval>,
}

#[derive(Default)]
pub struct Causes {
    origins: HashMap<StackId, Option<Origin>>,
    numbers: HashMap<Cause, u32>,
}

impl Causes {
    pub fn number(&mut self, kind: CauseKind, name: &str, operation: &'static str, builder: &mut Builder) -> u32 {
        let all = &mut builder.schedule.causes;
        *self.numbers.entry(Cause { kind, name: name.into(), operation }).or_insert_with_key(|cause| {
            all.push(cause.clone());
            all.len() as u32 - 1
        })
    }

    #[inline]
    fn origin(&mut self, entry: &Entry, cpu: Option<&Cpu>, builder: &Builder) -> Option<Origin> {
        let by_stack = match entry.stack {
            StackId::EMPTY => None,
            stack => *self.origins.entry(stack).or_insert_with(|| origin_of(stack, builder)),
        };
        let handler = cpu.and_then(Cpu::handler).filter(|_| entry.context != Context::Task);
        let by_handler = handler.map(|(_, name)| origin_of_handler(builder.frame_table.text(name)));
        let by_header = match entry.context {
            Context::Soft => Some(Origin::Deferred),
            _ => (entry.context == Context::Hard || entry.task == IDLE).then_some(Origin::Device),
        };
        by_stack.filter(|&origin| origin != Origin::Deferred).or(by_handler).or(by_stack).or(by_header)
    }

    /// Whether an event is the doing of the task that was running.
    pub fn is_own(&mut self, entry: &Entry, cpu: Option<&Cpu>, builder: &Builder) -> bool {
        self.origin(entry, cpu, builder).is_none_or(|origin| origin == Origin::Loopback)
    }

    /// For a wakeup of the thread numbered `target` that is not [`Self::is_own`].
    pub fn interruption(
        &mut self,
        entry: &Entry,
        cpu: Option<&Cpu>,
        (target, asleep_since): (u32, i64),
        devices: &Devices,
        builder: &mut Builder,
    ) -> Interruption {
        let mut origin = self.origin(entry, cpu, builder).unwrap_or(Origin::Device);
        // Some drivers end requests in their own handlers, which only a stack would show.
        if origin == Origin::Device && entry.stack == StackId::EMPTY {
            const SAME_HANDLER: i64 = 50_000;
            let is_fresh = |is_disk| {
                devices
                    .just_completed(entry, is_disk)
                    .is_some_and(|completion| entry.time - completion.time <= SAME_HANDLER)
            };
            origin = if is_fresh(true) {
                Origin::Disk
            } else if is_fresh(false) {
                Origin::Network
            } else {
                origin
            };
        }
        let done = match origin {
            Origin::Disk => devices
                .just_completed(entry, true)
                .or_else(|| devices.last_completed_for(target).filter(|completion| completion.time >= asleep_since)),
            Origin::Network => devices.just_completed(entry, false),
            _ => None,
        };
        let handler = cpu.and_then(|cpu| cpu.handler().map(|(_, handler)| handler).or(cpu.last_hard_handler));
        let (kind, name) = match (origin, done, handler) {
            (Origin::Disk, Some(done), _) => (CauseKind::Disk, devices.list[done.device as usize].name.clone()),
            (Origin::Disk, ..) => (CauseKind::Disk, "disk".into()),
            (Origin::Network, Some(done), _) => (CauseKind::Network, devices.list[done.device as usize].name.clone()),
            (Origin::Network | Origin::Loopback, ..) => (CauseKind::Network, "network".into()),
            (Origin::Timer, ..) => (CauseKind::Timer, "timer".into()),
            (Origin::OtherCpu, ..) => (CauseKind::Interrupt, "IPI".into()),
            (Origin::Device, _, Some(handler)) => {
                (CauseKind::Interrupt, format!("interrupt {}", builder.frame_table.text(handler)))
            }
            (Origin::Deferred, ..) => (CauseKind::Interrupt, "soft interrupt".into()),
            (Origin::Device, ..) => (CauseKind::Interrupt, "interrupt".into()),
        };
        Interruption {
            cause: self.number(kind, &name, done.map_or("", |completion| completion.operation), builder),
            is_timer: kind == CauseKind::Timer,
            anchor: done.and_then(|completion| completion.anchor),
            queued: done.map(|completion| completion.queued),
        }
    }
}
