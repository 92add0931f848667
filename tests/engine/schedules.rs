//! From a kernel's text to threads' states, flows, devices and diagnostics.

use analysis::{context::Context, trace_info::trace_info, waits::threads::thread_times};
use api::{
    query::{AggregateQuery, Scope},
    table::TableRequest,
    trace::{FlowKind, Interval},
};
use fastrand::Rng;
use import::ImportError;
use model::Trace;
use pollster::block_on;

use crate::{
    kernel::{self, Form, line, micros, perf, row, simulate, state_spans, text, track_of, waits},
    support::{diagnostics, everything, filtered, listed, open, rows, table_of, titles, try_open, try_open_in_chunks},
};

const CALL: [&str; 6] = [
    "0 0 0 out R 1",
    "10 0 1 out S 2 @ main;ask;k.sys_read;k.schedule",
    "30 0 2 wake 1 @ serve",
    "35 0 2 out D 1 @ k.kthread;k.flush;k.io_schedule;k.__schedule",
    "40 0 1 out R+ 3 @ main;think",
    "50 0 3 out X 1",
];

fn flows(trace: &Trace) -> Vec<String> {
    let (file, origin) = (trace.files().next().unwrap().1, trace.origin(0));
    let name = |index: u32| file.tracks[index as usize].name.replace(" -[x]", "");
    let flows = file.flows.touching(Interval::ALL, usize::MAX).0.map(|flow| {
        let [from, to] = [flow.from_time, flow.to_time].map(|time| (time - origin) / 1000);
        format!("{:?} {}@{from} {}@{to}", flow.kind, name(flow.from(0).track.index), name(flow.to(0).track.index))
    });
    flows.collect()
}

fn table(context: &Context, metric: &str, by: &str, scope: Scope) -> Vec<String> {
    let request = table_of(scope, by);
    listed(
        context,
        &TableRequest { query: AggregateQuery { metrics: vec![metric.into()], ..request.query.clone() }, ..request },
    )
}

#[test]
fn switches_and_wakes_give_each_thread_its_states() {
    let trace = perf(&CALL).trace;
    assert_eq!(
        state_spans(&trace, 1),
        "Running 0-10, ask 10-30, Runnable 30-35, Running 35-40, Runnable 40-50, Running 50-50?"
    );
    assert_eq!(state_spans(&trace, 2), "Running 10-35, flush 35-50?");
    assert_eq!(rows(&trace)[0].matches("t:").count(), 5);
    assert_eq!(flows(&trace), ["SyncWakeup t:2@30 t:1@35"]);
    let times = block_on(thread_times(&trace, None));
    let times: Vec<_> =
        times.iter().map(|thread| (thread.tid, thread.running, thread.runnable, thread.blocked)).collect();
    assert_eq!(times, [(2, 25_000, 0, 0), (1, 15_000, 15_000, 20_000), (3, 10_000, 0, 0)]);
    assert_eq!((trace_info(&trace).summary.switches, diagnostics(&trace)), (5, vec![]));
}

#[test]
fn every_form_of_the_text_gives_the_same_threads() {
    let mut lines = simulate(&mut Rng::with_seed(1), 6, 3, 600).lines;
    lines.push("600 0 0 new 9".into());
    let read = |form| {
        let trace = open(text(&lines, form));
        (block_on(thread_times(&trace, None)), trace_info(&trace).summary.format)
    };
    let expected = read(Form::Perf).0;
    assert_eq!((expected.len(), &*expected[6].name), (7, "t:9 -[x]"));
    assert_eq!(read(Form::PerfPlugin), (expected.clone(), "perf-script".into()));
    for form in [Form::Ftrace, Form::Raw, Form::Latency] {
        assert_eq!(read(form), (expected.clone(), "ftrace".into()), "{form:?}");
    }
}

#[test]
fn text_as_people_save_it_reads_the_same_in_pieces_of_any_size() {
    let clean = text(&CALL, Form::Perf);
    let expected = everything(&open(&clean));
    let unended = open(clean.trim_end());
    assert_eq!((everything(&unended), diagnostics(&unended)), (expected.clone(), vec!["open-line×1".into()]));
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}# ========\n# captured on: today\n#\n\n{clean}"),
        clean.replace('\t', "        "),
        clean.replace("\n\n", "\n").trim_end().to_owned() + "\n",
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        for piece in [1, 7, 1 << 20] {
            let trace = try_open_in_chunks(&bytes, piece).unwrap();
            assert_eq!((everything(&trace), diagnostics(&trace)), (expected.clone(), vec![]));
        }
    }
}

#[test]
fn a_line_that_is_cut_short_never_names_another_thread() {
    for form in [Form::Perf, Form::PerfPlugin, Form::Ftrace] {
        let whole = text(&["0 0 0 out R 1", "5 0 1 wake 2345", "9 0 1 out S 2345 @ main;ask"], form);
        for cut in line("0 0 0 out R 1", form).len()..whole.len() {
            let trace = open(&whole[..cut]);
            assert!(
                block_on(thread_times(&trace, None)).iter().all(|thread| [1, 2345].contains(&thread.tid)),
                "{}",
                &whole[..cut]
            );
            assert!(!rows(&trace).concat().contains("as "), "{}", &whole[..cut]);
        }
    }
}

#[test]
fn a_systrace_page_gives_its_text_and_nothing_else() {
    let ftrace = text(&CALL, Form::Ftrace);
    let expected = everything(&open(&ftrace));
    let viewer = format!("<!DOCTYPE html>\n<script>{}</script>\n", "  x-1 [000] 1.5: sched_switch: no\n".repeat(3000));
    let element =
        |body: &str| format!("  <script class=\"trace-data\" type=\"application/text\">\n{body}  </script>\n");
    let page = open([viewer.clone(), element("{\"traceEvents\": []}"), element(&ftrace)].concat());
    assert_eq!((everything(&page), diagnostics(&page)), (expected.clone(), vec!["other-trace-data×1".into()]));
    let old =
        format!("<html><script>\n  var linuxPerfData = \"\\\n{}\\n\";\n</script>", ftrace.replace('\n', "\\n\\\n"));
    assert_eq!(everything(&open(old)), expected);
    assert!(try_open(viewer).err().unwrap().to_string().contains("web page with no ftrace text"));
}

#[test]
fn binary_recordings_get_the_command_that_converts_them() {
    for (head, command) in [(&b"2ELIFREP\0\0\0h"[..], "perf script"), (b"\x17\x08Dtracing6\0", "trace-cmd report")] {
        assert!(try_open(head).err().unwrap().to_string().contains(command));
    }
    assert_eq!(try_open("# tracer: nop\n#\n").err(), Some(ImportError::NoEvents));
}

#[test]
fn each_kind_of_sample_is_a_metric() {
    let context = Context::new(open(
        "  a b  7/8  1.000: 300 cycles:uP:  4010 ns::f(int) const+0x1 (/lib/x (deleted))\n\
         \x20 a b  7/8  1.001: 600 instructions:u:  4010 ns::f(int) const+0x9 (/lib/x (deleted))\n\
         swapper 0/0  1.002: 50 cycles:uP: ffffffff81000000 idle ([kernel.kallsyms])\n",
    ));
    let summary = trace_info(&context.trace).summary;
    let totals: Vec<_> = summary.metrics.iter().map(|metric| (&*metric.name, metric.total)).collect();
    assert_eq!(totals, [("samples", 3.0), ("cycles:uP", 350.0), ("instructions:u", 600.0)]);
    assert_eq!((&*summary.default_metric, summary.libraries), ("cycles:uP", vec!["kernel".into(), "x".into()]));
    assert_eq!(table(&context, "IPC_user", "name", Scope::default())[0], "ns::f(int) const 2 2 2");
    assert_eq!(titles(&context.trace), ["Process 7 (a b) / a b · tid 8", "Idle / swapper"]);
}

#[test]
fn unknown_tracepoints_are_counted_unless_they_are_all_that_there_is() {
    let probe = "20 0 2 syscalls:sys_enter_write: fd: 1 @ main;log";
    assert_eq!(diagnostics(&perf(&[&CALL[..], &[probe]].concat()).trace), ["other-event×1"]);
    assert_eq!(table(&perf(&[probe]), "syscalls:sys_enter_write", "name", Scope::default())[0], "log 1 1 1");
    assert_eq!(
        table(&perf(&["1 0 2 wake 1 @ main;post"]), "sched:sched_waking", "name", Scope::default())[0],
        "post 1 1 1"
    );
}

#[test]
fn time_off_the_cpu_is_a_metric_like_any_other() {
    let context = perf(&CALL);
    assert_eq!(table(&context, "blocked", "name", Scope::default())[0], "ask 1 20000 20000");
    assert_eq!(table(&context, "off-cpu", "thread", filtered("stack == \"ask\"")), ["t:1 -[x] 2 25000 25000"]);
    let range = Scope { range: Some(micros(32, 44)), ..Scope::default() };
    assert_eq!(table(&context, "runnable", "cpu", range)[0].split(' ').nth(2), Some("7000"));
    assert_eq!(table(&context, "running", "args.state", Scope::default()), ["running 4 50000 50000"]);
}

#[test]
fn a_lost_switch_leaves_a_gap_that_is_in_no_total() {
    let trace = perf(&["0 0 0 out R 1", "10 0 1 out S 2", "12 0 2 sample", "20 0 1 sample", "30 0 1 out S 0"]).trace;
    assert_eq!(state_spans(&trace, 1), "Running 0-10, Unknown 10-20, Running 20-30?, Sleeping 30-30?");
    assert_eq!(state_spans(&trace, 2), "Running 10-12?, Unknown 12-30?");
    assert_eq!(block_on(thread_times(&trace, None))[0].running, 10_000);
    assert_eq!(diagnostics(&trace), ["lost-switch×1", "no-wakes×1"]);
}

#[test]
fn the_edges_of_a_recording_are_open_and_are_no_loss() {
    let trace =
        perf(&["0 1 0 sample", "5 0 1 sample", "8 0 1 wake 2 @ main", "10 0 1 out S 2", "20 1 0 out R 2"]).trace;
    assert_eq!(state_spans(&trace, 1), "Running 5-10?, Sleeping 10-20?");
    assert!(state_spans(&trace, 2).starts_with("Sleeping 0-8?, Runnable 8-10, "));
    assert_eq!(diagnostics(&trace), Vec::<String>::new());
}

#[test]
fn a_skipped_event_does_not_stretch_the_trace() {
    let trace = open(text(&CALL, Form::Ftrace) + "dummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n");
    assert_eq!((trace.duration(), diagnostics(&trace)), (50_000, vec!["other-event×1".into()]));
}

#[test]
fn a_thread_that_is_woken_for_a_cpu_that_was_not_recorded_is_not_runnable() {
    let wake = "5 0 2 sched:sched_waking: comm=x pid=1 prio=1 target_cpu=003 @ main";
    let trace = perf(&["0 0 0 out R 1", "1 0 1 out S 2", wake, "6 0 2 out S 0", "9000 0 0 out R 1"]).trace;
    assert_eq!(
        (state_spans(&trace, 1).contains("Unknown 5-9000"), diagnostics(&trace)),
        (true, vec!["missing-cpu×1".into()])
    );
}

#[test]
fn a_recording_of_one_program_is_said_to_be_incomplete() {
    let lines: Vec<_> = (0..9).map(|index| format!("{} 0 1 out S {}", 10 * index, [0, 77][index % 2])).collect();
    assert!(diagnostics(&perf(&lines).trace).contains(&"not-system-wide×1".into()));
}

#[test]
fn a_wake_just_before_its_sleep_counts_only_if_no_other_comes() {
    let start = ["0 0 0 out R 1", "0 1 0 out R 2", "9 1 2 wake 1", "10 0 1 out S 0"];
    let alone = perf(&[&start[..], &["15 0 0 out R 1"]].concat());
    assert_eq!(state_spans(&alone.trace, 1), "Running 0-10, Sleeping 10-10, Runnable 10-15, Running 15-15?");
    let overtaken = perf(&[&start[..], &["14 1 2 wake 1 @ main", "15 0 0 out R 1"]].concat());
    assert_eq!(waits(&overtaken, 1), ["t:2 4"]);
}

#[test]
fn sched_wakeup_counts_only_without_sched_waking() {
    let late = "12 1 3 sched:sched_wakeup: x:1 [120] success=1 CPU:000";
    let lines = ["0 0 0 out R 1", "0 1 0 out R 3", "1 0 1 out S 2", late, "20 0 2 out S 1", "21 1 3 out S 0"];
    assert_eq!(waits(&perf(&lines), 1), ["t:3 11"]);
    assert_eq!(diagnostics(&perf(&lines).trace), ["untold-interrupts×1", "late-wakes×1"]);
    assert_eq!(waits(&perf(&[&lines[..], &["10 0 2 wake 1"]].concat()), 1), ["t:2 9"]);
}

#[test]
fn a_wake_from_an_interrupt_never_blames_the_bystander() {
    let ended_by = |form, wake: &[&str]| {
        let lines = [&["0 0 0 out R 1", "1 0 1 out S 2"], wake, &["20 0 2 out R 1"]].concat();
        waits(&Context::new(open(text(&lines, form))), 1).concat()
    };
    for (stack, expected) in [
        ("main;k.asm_sysvec_apic_timer_interrupt;k.hrtimer_wakeup", "timer 10"),
        ("k.blk_update_request;k.sysvec_apic_timer_interrupt;k.rcu_core", "timer 10"),
        ("k.asm_common_interrupt;k.handle_softirqs;k.blk_mq_end_request", "disk 10"),
        ("k.do_IRQ;k.usb_giveback", "interrupt 10"),
        ("k.sysvec_call_function_single;k.x", "IPI 10"),
        ("k.common_interrupt;k.net_rx_action;k.tcp_rcv_established", "network 10"),
        ("send;k.__tcp_transmit_skb;k.do_softirq;k.net_rx_action;k.tcp_rcv_established", "t:2 10"),
        ("hrtimer_wakeup;k.futex_wake", "t:2 10"),
    ] {
        assert_eq!(ended_by(Form::Perf, &[&format!("11 0 2 wake 1 @ {stack}")]), expected, "{stack}");
    }
    assert_eq!(ended_by(Form::Ftrace, &["11 0 2/h wake 1"]), "interrupt 10");
    assert_eq!(ended_by(Form::Raw, &["11 1 0 wake 1"]), "interrupt 10");
    let handler = ["9 0 2 irq:irq_handler_entry: irq=3 name=eth 0", "12 0 2 irq:irq_handler_exit: irq=3"];
    assert_eq!(ended_by(Form::Raw, &[handler[0], "11 0 2 wake 1", handler[1]]), "interrupt eth 0 10");
    assert_eq!(ended_by(Form::Raw, &[handler[0], handler[1], "13 0 2 wake 1"]), "t:2 12");
    assert_eq!(
        ended_by(Form::Raw, &["9 0 2 irq:softirq_entry: vec=1", "11 0 2 wake 1", "12 0 2 irq:softirq_exit: vec=1"]),
        "timer 10"
    );
    let reason = "11 0 2/h sched:sched_blocked_reason: pid=1 iowait=1 caller=lock_page+0x1/0x9";
    assert_eq!(ended_by(Form::Ftrace, &["11 0 2/h wake 1", reason]), "disk 10");
}

#[test]
fn a_blocked_reason_may_come_before_its_sleep() {
    let reason = "1 0 1 sched:sched_blocked_reason: pid=1 iowait=1 caller=lock_page+0x1/0x9";
    let context = Context::new(open(text(
        &["0 0 0 out R 1", reason, "1 0 1 out D 0", "5 0 0/h wake 1", "5 0 0 out R 1"],
        Form::Ftrace,
    )));
    assert_eq!(
        (waits(&context, 1), state_spans(&context.trace, 1).contains("lock_page 1-5")),
        (vec!["disk 4".into()], true)
    );
}

#[test]
fn json_that_quotes_an_event_is_still_json() {
    let trace = open(r#"[{"name":"epoch 3 0.25: train","ph":"X","ts":1,"dur":1,"pid":1,"tid":1}]"#);
    assert_eq!(trace_info(&trace).summary.format, "chrome-json");
}

#[test]
fn disk_requests_queue_side_by_side_and_wake_who_waits_for_them() {
    let context = perf(&[
        "0 0 0 out R 1",
        "1 0 1 block:block_rq_issue: 8,0 RA 512 () 64 + 1 [a]",
        "2 0 1 block:block_rq_insert: 8,0 WS 4096 () 128 + 8 0x2,0,1 [a]",
        "3 0 1 out D 0",
        "10 0 0 block:block_rq_complete: 8,0 RA () 64 + 1 [0]",
        "14 0 0 block:block_rq_issue: 8,0 WS 4096 () 128 + 8 0x2,0,1 [a]",
        "20 0 0 block:block_rq_complete: 8,0 WS () 128 + 8 0x2,0,1 [0]",
        "21 0 0 wake 1 @ k.blk_update_request",
        "22 0 0 out R 1",
    ]);
    let (trace, disk) =
        (&context.trace, context.trace.tracks().find(|&(_, track)| track.name == "disk 8,0").unwrap().0);
    assert_eq!(
        [row(trace, disk, 0), row(trace, disk, 1)],
        ["read 512 B 1-10", "write 4 KiB queued 2-14, write 4 KiB 14-20"]
    );
    assert_eq!(
        flows(trace),
        ["Io t:1@1 disk 8,0@1", "Io t:1@2 disk 8,0@2", "Io disk 8,0@10 disk 8,0@14", "Io disk 8,0@20 t:1@22"]
    );
    let blame = kernel::blame(&context, 1, None);
    let time = |title| blame.time_breakdown.iter().find(|row| row.title == title).unwrap().time;
    assert_eq!((time("Blocked on a disk"), time("Blocked in a disk's queue")), (14_000, 4000));
    assert_eq!(waits(&context, 1), ["disk 8,0 18"]);
    assert_eq!(kernel::blame(&context, 1, Some(micros(10, 14))).time_breakdown[0].title, "Blocked in a disk's queue");
}

#[test]
fn a_socket_has_a_box_from_each_first_send_to_the_last_receive() {
    let (send, receive) = ("1 probe:tcp_sendmsg: (ffff) sk=0xab", "0 probe:tcp_rcv_established: (ffff) sk=0xab");
    let context = perf(&[
        "0 0 0 out R 1",
        &format!("1 0 {send}"),
        &format!("2 0 {send}"),
        "3 0 1 out S 0",
        &format!("8 0 {receive}"),
        &format!("9 0 {receive}"),
        "10 0 0 wake 1 @ k.tcp_rcv_established",
        "11 0 0 out R 1",
        &format!("12 0 {send}"),
    ]);
    let socket = context.trace.tracks().find(|&(_, track)| track.name == "socket ab").unwrap().0;
    assert_eq!(row(&context.trace, socket, 0), "content 1-9, content 12-12");
    assert_eq!(waits(&context, 1), ["socket ab 7"]);
}

#[test]
fn a_thread_keeps_its_row_through_a_rename_and_an_exec() {
    let trace = perf(&[
        "0 0 0 out R 1",
        "2 0 1 new 2",
        "300 0 1 out S 2",
        "310 0 2 sched:sched_process_exec: filename=/bin/a b pid=2 old_pid=2",
        "320 0 2 sched:sched_switch: prev_comm=a b prev_pid=2 prev_prio=1 prev_state=R ==> next_comm=c next_pid=3 next_prio=1",
        "330 0 1 wake 4 @ main",
        "335 0 1 sched:sched_process_exec: filename=/bin/d pid=1 old_pid=3",
    ])
    .trace;
    let (id, file) = (track_of(&trace, 2), trace.files().next().unwrap().1);
    let track = trace.track(id).unwrap();
    assert_eq!(
        (&*track.name, file.frame_table.text(track.thread_states().unwrap().former_names[0])),
        ("a b", "t:2 -[x]")
    );
    assert_eq!(row(&trace, id, 1), "exec /bin/a b 310-310");
    assert_eq!(flows(&trace), ["Fork t:1@2 a b@300", "Fork c@330 t:1@330"]);
    assert_eq!(diagnostics(&trace), Vec::<String>::new());
}

#[test]
fn a_waker_that_stays_on_its_cpu_has_not_handed_over() {
    let kind = |leaves: u32| {
        let trace =
            perf(&["0 0 0 out R 1", "1 0 1 wake 2 @ main", "5 1 0 out R 2", &format!("{leaves} 0 1 out S 0")]).trace;
        trace.files().next().unwrap().1.flows.at(0).kind
    };
    assert_eq!([kind(100), kind(101)], [FlowKind::SyncWakeup, FlowKind::Wakeup]);
}

#[test]
fn a_probe_on_libc_gives_a_sleep_its_callers() {
    let context = perf(&[
        "0 0 0 out R 1",
        "1 0 1 probe_libc:read: (7f) @ main;load;read",
        "2 0 1 out S 0 @ read;k.schedule",
        "9 0 0 out R 1",
    ]);
    assert_eq!(table(&context, "blocked", "name", filtered("stack == \"load\""))[0], "read 1 7000 7000");
}

#[test]
fn ftrace_stacks_belong_to_the_last_event_of_their_cpu() {
    let lines = text(&["0 0 0 out R 1", "2 0 1 out D 0", "3 1 0 out R 2"], Form::Ftrace);
    let stack = "  x-1 [000] d..3 100.000003: <stack trace>\n => __schedule\n => msleep\n => probe\n";
    let trace = open([&lines, stack, &line("9 0 0 out R 1", Form::Ftrace)].concat());
    assert_eq!(state_spans(&trace, 1), "Running 0-2, msleep 2-9, Running 9-9?");
}

#[test]
fn ids_from_a_container_give_way_to_the_kernels() {
    let whole = text(&CALL, Form::Perf).replace("    1 [000]", "   71 [000]").replace("    2 [000]", "   72 [000]");
    let context = Context::new(open(whole));
    assert_eq!(
        (waits(&context, 1), diagnostics(&context.trace)),
        (vec!["t:2 20".into()], vec!["foreign-ids×1".into()])
    );
}

#[test]
fn atrace_markers_are_slices_and_counters_of_their_writers() {
    let markers = ["B|9|draw|frame", "C|9|a|b|4", "S|9|load|7", "B|9|inner", "E", "hello\nworld", "F|9|load|7", "E|9"];
    let lines = markers
        .iter()
        .zip(0..)
        .map(|(marker, time)| format!("ui-3 [000] 0.00000{time}: tracing_mark_write: {marker}\n"));
    let trace = open(lines.collect::<String>());
    assert_eq!(titles(&trace), ["ui · tid 3", "a|b", "load"].map(|track| format!("Process 9 (ui) / {track}")));
    assert_eq!(rows(&trace), ["hello@5", "draw|frame 0-7", ".inner 3-4", "load 2-6"]);
    assert_eq!(diagnostics(&trace), ["long-message×1"]);
}

#[test]
fn atrace_markers_that_name_a_track_are_on_it() {
    // Some releases repeat the name in an end.
    let markers = ["G|9|Net|get|1", "G|9|Net|put|2", "N|9|Net|retry", "H|9|Net|1", "H|9|Net|put|2", "N|8|Net|idle"];
    let line = |(marker, time)| format!("ui-3 [000] 0.00000{time}: tracing_mark_write: {marker}\n");
    let trace = open(markers.iter().zip(0..).map(line).collect::<String>());
    assert_eq!(titles(&trace), ["Process 8 / Net", "Process 9 / Net"]);
    assert_eq!(rows(&trace), ["idle@5", "retry@2", "get 0-3", "put 1-4"]);
    assert_eq!(diagnostics(&trace), [""; 0]);
}
