//! Clock ticks, hardware counters and lock waits: each packet stands alone.

use api::trace::{Diagnostic, Interval, Metric, Unit};
use model::{Builder, DiagnosticKind};
use store::for_each;

use super::{
    events::Packet,
    process::{Process, Scale},
};

const BAD_COUNT: DiagnosticKind = DiagnosticKind::info(
    "bad-count",
    "Hardware counter events that the collector marks as invalid, or does not name, were skipped.",
);
const NO_TICK: DiagnosticKind = DiagnosticKind::warning(
    "missing-tick",
    "The log does not say what the sampling interval was, so its samples have no duration.",
);
const BAD_START: DiagnosticKind = DiagnosticKind::warning(
    "bad-call-start",
    "Calls that start after they end, or before their process, are counted with no time.",
);
/// Only for drawing: a counter's packet does not say how long it stands for.
const COUNTER_SAMPLE: i64 = 1_000_000;

/// Returns the time that they add up to.
pub fn clock(packets: &[Packet], process: &mut Process, builder: &mut Builder) -> i64 {
    let (samples, cpu) =
        (Scale::new(Metric::SAMPLES, Unit::Count, builder), Scale::new(Metric::CPU, Unit::NANOSECONDS, builder));
    let (tick, mut total) = (process.stacks.log.tick.unwrap_or(0), 0i64);
    if tick == 0 && !packets.is_empty() {
        builder.diagnostics.add(&NO_TICK, Diagnostic::NO_OFFSET, "");
    }
    for_each(packets.iter(), |packet| {
        let time = packet.values[0].clamp(0, 1 << 16) * tick;
        total = total.saturating_add(time);
        process.add(
            packet,
            Interval { start: packet.time, end: packet.time + time },
            &[(samples, 1.0), (cpu, time as f64)],
            "",
            builder,
        );
    });
    total
}

pub fn counters(packets: &[Packet], process: &mut Process, builder: &mut Builder) {
    let named = process.stacks.log.counters.iter().take(64);
    let scales: Vec<_> = named.map(|&(tag, name)| (tag, Scale::new(name, Unit::Count, builder))).collect();
    let samples = Scale::new(Metric::SAMPLES, Unit::Count, builder);
    for_each(packets.iter(), |packet| {
        let [tag, count, address, ..] = packet.values;
        let Some(&(_, scale)) = scales.iter().find(|&&(known, _)| known == tag && count >= 0) else {
            return builder.diagnostics.add(&BAD_COUNT, Diagnostic::NO_OFFSET, "");
        };
        let members = if address == 0 { String::new() } else { format!(",\"VADDR\":{}", address as u64) };
        let interval = Interval { start: packet.time, end: packet.time + COUNTER_SAMPLE };
        process.add(packet, interval, &[(samples, 1.0), (scale, count as f64)], &members, builder);
    });
}

/// From when a call was made, if that is sound, until its packet.
pub fn call_of(packet: &Packet, requested: i64, process: &Process, builder: &mut Builder) -> Interval {
    let is_sound = (process.stacks.log.start..=packet.time).contains(&requested);
    // Libraries make calls while the collector is still starting.
    if !is_sound && requested.abs_diff(packet.time) > 1_000_000_000 {
        builder.diagnostics.add(&BAD_START, Diagnostic::NO_OFFSET, "");
    }
    Interval { start: if is_sound { requested } else { packet.time }, end: packet.time }
}

pub fn waits(packets: &[Packet], process: &mut Process, builder: &mut Builder) {
    let (time, count) =
        (Scale::new("sync.waitTime", Unit::NANOSECONDS, builder), Scale::new("sync.waitCount", Unit::Count, builder));
    count.tally("Lock waits", None, Some(time), builder);
    for_each(packets.iter(), |packet| {
        let [requested, object, ..] = packet.values;
        let call = call_of(packet, requested, process, builder);
        // gprofng counts whole microseconds.
        let weights = [(time, (call.duration() / 1000 * 1000) as f64), (count, 1.0)];
        process.add(
            packet,
            call,
            &weights,
            &format!(",\"SOBJ\":{},\"object\":\"{object:#x}\"", object as u64),
            builder,
        );
    });
}
