//! Counts what a trace holds and Spanloom does not read.

use foldhash::HashMap;
use model::{DiagnosticKind, Diagnostics};
use store::InOrder;

const PACKETS: DiagnosticKind =
    DiagnosticKind::info("unread-packet", "Packets of kinds that Spanloom does not read were skipped.");
const EVENTS: DiagnosticKind = DiagnosticKind::info("other-event", "Events of kinds that are not shown were skipped.");
const ARGUMENTS: DiagnosticKind = DiagnosticKind::info(
    "unread-argument",
    "Typed arguments of track events, such as Chrome's own, are not among their args.",
);

const SAMPLE_FIELDS: DiagnosticKind =
    DiagnosticKind::info("unread-sample-field", "Some of what samples record is not shown.");

// The names of the commonest fields, each after its number.
const PACKET_NAMES: &str = "5:chrome_events 7:sys_stats 9:process_stats \
    37:profile_packet 38:battery 39:android_log 40:power_rails 46:trigger \
    47:packages_list 51:chrome_metadata 52:gpu_counter_event 53:gpu_render_stage_event \
    57:graphics_frame_event 61:module_symbols 64:deobfuscation_mapping 67:cpu_info 68:smaps_packet \
    71:gpu_mem_total_event 73:memory_tracker_snapshot \
    56:heap_graph 76:frame_timeline_event 82:translation_table 84:statsd_atom \
    95:etw_events 99:v8_js_code";
const KERNEL_NAMES: &str = "12:cpu_frequency_limits 13:cpu_idle 16:clock_set_rate 26:softirq_raise 50:binder_transaction \
    51:binder_transaction_received 57:workqueue_execute_end 58:workqueue_execute_start \
    113:suspend_resume 313:rss_stat 326:oom_score_adj_update 327:generic 329:sys_enter 330:sys_exit \
    332:gpu_frequency 491:sched_migrate_task";
const ARGUMENT_NAMES: &str = "24:cc_scheduler_state 28:chrome_histogram_sample \
    29:chrome_latency_info 32:chrome_frame_reporter 35:chrome_message_pump 38:chrome_mojo_event_info \
    50:screenshot 52:correlation_id 55:callstack 56:callstack_iid";

const PERF_SAMPLE_NAMES: &str = "7:follower_counts 16:unwind_error";
const STACK_SAMPLE_NAMES: &str = "3:execution_context 4:execution_context_iid 7:unwind_error 8:unwind_error_iid \
    12:follower_descriptors 13:follower_descriptor_iids 14:follower_weights";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Packet,
    KernelEvent,
    Argument,
    EventType,
    Phase,
    PerfSampleField,
    StackSampleField,
}

/// By kind and number, the count and the first offset.
#[derive(Default)]
pub struct Unread(HashMap<(Kind, u64), (u64, u64)>);

impl Unread {
    #[inline(never)]
    pub fn add(&mut self, kind: Kind, number: u64, offset: u64) {
        /// No real field has a larger number.
        const MAX_SIZE: u64 = 10_000;
        self.0.entry((kind, number.min(MAX_SIZE))).or_insert((0, offset)).0 += 1;
    }

    /// The commonest first.
    pub fn report(self, diagnostics: &mut Diagnostics) {
        let order = |&((_, field), (count, offset)): &((Kind, u64), (u64, u64))| (!count, offset, field);
        for ((kind, number), (count, offset)) in self.0.into_iter().in_order_by(|a, b| order(a).cmp(&order(b))) {
            let named = |names: &str, other| {
                let known = names.split(' ').find_map(|entry| entry.strip_prefix(&format!("{number}:")));
                known.map_or_else(|| format!("{other} {number}"), String::from)
            };
            let (diagnostic_kind, name) = match kind {
                Kind::Packet => (&PACKETS, named(PACKET_NAMES, "field")),
                Kind::KernelEvent => (&EVENTS, named(KERNEL_NAMES, "ftrace field")),
                Kind::Argument => (&ARGUMENTS, named(ARGUMENT_NAMES, "field")),
                Kind::PerfSampleField => (&SAMPLE_FIELDS, named(PERF_SAMPLE_NAMES, "field")),
                Kind::StackSampleField => (&SAMPLE_FIELDS, named(STACK_SAMPLE_NAMES, "field")),
                Kind::EventType => (&EVENTS, named("", "track event type")),
                Kind::Phase => (&EVENTS, format!("phase {}", (number as u8).escape_ascii())),
            };
            diagnostics.add_many(diagnostic_kind, offset, &format!("{name} ({count})"), count);
        }
    }
}
