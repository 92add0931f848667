//! What the tracer's own statistics say was lost, or was never recorded.

use foldhash::HashMap;
use model::DiagnosticKind;

use super::context::Context;
use crate::{
    sched::codes::LOST_EVENTS,
    wire::{Decoded, decode, repeated},
};

pub const DROPPED: DiagnosticKind =
    DiagnosticKind::data_loss("lost-packets", "The tracer says that it lost packets. Record with a larger buffer.");
const FILLED_UP: DiagnosticKind = DiagnosticKind::data_loss(
    "full-buffer",
    "The tracer's buffer filled up, and later data was discarded. Record with a larger buffer.",
);
const OVERWRITTEN: DiagnosticKind = DiagnosticKind::info(
    "overwritten-buffer",
    "The tracer's ring buffer filled up and overwrote its oldest packets, so the start of the recording is missing.",
);
const NOT_FLUSHED: DiagnosticKind = DiagnosticKind::data_loss(
    "not-flushed",
    "Some programs did not flush their last packets when the recording ended.",
);
const NOT_RECORDED: DiagnosticKind =
    DiagnosticKind::info("not-recorded", "The tracer could not record some of the events that it was asked for.");

/// Takes a `TraceStats`.
pub fn note_packet_losses(statistics: &[u8], Context { builder, offset, .. }: &mut Context) -> Decoded {
    const FLUSH_FAILED: u64 = 2;
    let mut note_if = |has_happened: bool, diagnostic_kind| {
        has_happened.then(|| builder.diagnostics.add(diagnostic_kind, *offset, ""))
    };
    for buffer in repeated(statistics, 1) {
        decode!(buffer.message() => overwritten = 3, failed_patches = 6, violations = 9, discarded = 18, lost = 19);
        note_if(discarded.uint() > 0, &FILLED_UP);
        note_if(overwritten.uint() > 0, &OVERWRITTEN);
        note_if([failed_patches, violations, lost].iter().any(|count| count.uint() > 0), &DROPPED);
    }
    decode!(statistics => discarded = 8, invalid = 10, final_flush = 15);
    note_if(discarded.uint() > 0 || invalid.uint() > 0, &DROPPED);
    note_if(final_flush.uint() == FLUSH_FAILED, &NOT_FLUSHED);
    Ok(())
}

/// By CPU, how many events the kernel had lost when the trace started.
#[derive(Default)]
pub struct KernelLosses(HashMap<u64, u64>);

impl KernelLosses {
    /// Takes an `FtraceStats`.
    pub fn take(&mut self, statistics: &[u8], Context { builder, offset, .. }: &mut Context) -> Decoded {
        const START_OF_TRACE: u64 = 1;
        decode!(statistics => phase = 1);
        for of_cpu in repeated(statistics, 2) {
            decode!(of_cpu.message() => cpu = 1, overrun = 3, commit_overrun = 4, dropped = 8);
            let lost = overrun.uint().saturating_add(commit_overrun.uint()).saturating_add(dropped.uint());
            let before = self.0.insert(cpu.uint(), lost).unwrap_or(0);
            if phase.uint() != START_OF_TRACE && lost > before {
                builder.diagnostics.add(&LOST_EVENTS, *offset, &format!("CPU {}", cpu.uint()));
            }
        }
        // The errors of atrace, events that the kernel lacks, and those that it refused.
        let failures = [5, 6, 7].into_iter().flat_map(|field| repeated(statistics, field));
        for failure in failures.filter(|failure| !failure.message().is_empty()) {
            builder.diagnostics.add(&NOT_RECORDED, *offset, failure.text().trim());
        }
        Ok(())
    }
}
