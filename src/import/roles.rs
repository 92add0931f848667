//! What well-known events, threads and counters are for. One producer writes several formats, so all share this.

use api::trace::{Operation, TrackRole};
use itertools::Itertools;
use model::{Activity, FrameTable, TraceFile, Track};
use store::for_each;

use crate::sched::command::{TRACERS, mark_other_programs};

fn operation(name: &str, category: &str) -> Option<Operation> {
    Some(match name {
        // V8, Blink, SpiderMonkey and the JVM.
        "(garbage collector)"
        | "MinorGC"
        | "MajorGC"
        | "V8.GCScavenger"
        | "V8.GCCompactor"
        | "V8.GCFinalizeMC"
        | "V8.GCIncrementalMarking"
        | "BlinkGC.AtomicPhase"
        | "GCMinor"
        | "GCSlice"
        | "minor GC"
        | "major GC"
        | "Garbage Collection" => Operation::Pause,
        // Chromium, and Android's main loop.
        "Program"
        | "RunTask"
        | "ThreadControllerImpl::RunTask"
        | "TaskQueueManager::ProcessTaskFromWorkQueue"
        | "MessageLoop::RunTask"
        | "Looper.dispatchMessage" => Operation::Task,
        "EvaluateScript" | "FunctionCall" | "RunMicrotasks" | "V8.Execute" | "v8.run" | "v8.callFunction"
        | "v8.evaluateModule" | "V8.RunMicrotasks" => Operation::Script,
        "Layout" | "UpdateLayoutTree" | "RecalculateStyles" if category.contains("devtools.timeline") => {
            Operation::Layout
        }
        "(program)"
        | "ThreadController active"
        | "ThreadPool_RunTask"
        | "TaskGraphRunner::RunTask"
        | "Receive mojo message"
        | "Receive mojo reply"
        | "SimpleWatcher::OnHandleReady"
        | "EventDispatch"
        | "TimerFire"
        | "FireAnimationFrame"
        | "BlinkScheduler_PerformMicrotaskCheckpoint" => Operation::Dispatch,
        // Node.js, clang and Bazel.
        "RunAndClearNativeImmediates"
        | "RunTimers"
        | "CheckImmediate"
        | "ExecuteCompiler"
        | "subprocess.run"
        | "ActionContinuation.execute" => Operation::Dispatch,
        _ if name.starts_with("Choreographer#doFrame") => Operation::Task,
        _ if name.starts_with("ProfilerStep#") => Operation::Step,
        _ if name.starts_with("Worker #") && name.ends_with(" working") => Operation::Dispatch,
        _ if name.starts_with("V8.GC_") => Operation::Collector,
        _ if name.starts_with("fs.sync.") => Operation::Io,
        // Android's runtime.
        _ if name.starts_with("monitor contention") || name.starts_with("Lock contention") => Operation::Lock,
        _ if name.ends_with(" GC") && name.contains("concurrent") => Operation::Collector,
        _ => return None,
    })
}

fn thread_role(name: &str) -> TrackRole {
    const INTERACTIVE: [&str; 4] = ["CrRendererMain", "CrBrowserMain", "GeckoMain", "UI Thread"];
    const KERNEL: [&str; 10] =
        ["kworker/", "ksoftirqd/", "migration/", "rcu_", "rcuop/", "jbd2/", "irq/", "kswapd", "kcompactd", "swapper"];
    // Java's recorder, and the goroutines of Go's runtime.
    const RUNTIMES: [&str; 3] = ["JFR ", "runtime.", "runtime/"];
    if INTERACTIVE.contains(&name) {
        TrackRole::Interactive
    } else if TRACERS.contains(&name) || KERNEL.iter().chain(&RUNTIMES).any(|prefix| name.starts_with(prefix)) {
        TrackRole::Background
    } else {
        TrackRole::Other
    }
}

/// The main thread of an Android app is named for the app.
fn draws_frames(track: &Track, frame_table: &FrameTable) -> bool {
    const MAX_EXAMINED: usize = 200;
    let outermost = track.rows().iter().filter(|row| track.has_own_slices() && !row.has_parents());
    let mut names = outermost.flat_map(|row| row.iter().take(MAX_EXAMINED)).map(|slice| frame_table.name(slice.frame));
    names.any(|name| name.starts_with("Choreographer#doFrame") || name == "performTraversals")
}

/// Cumulative counters grow by design, so they have no role.
fn counter_role(name: &str) -> TrackRole {
    let spaced: String = name.chars().chain([' ']).tuple_windows().flat_map(with_word_break).collect();
    let has = |words: &[&str]| spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    if has(&["total", "free", "unused", "avail", "available", "limit", "reserved", "freq", "bandwidth"])
        || has(&["allocations", "allocs", "enqueued", "dequeued", "cumulative", "count"])
    {
        TrackRole::Other
    } else if has(&["memory", "heap", "rss", "resident"]) || spaced.contains("live bytes") {
        TrackRole::Memory
    } else if has(&["queue", "queues", "backlog", "pending"]) {
        TrackRole::Queue
    } else {
        TrackRole::Other
    }
}

/// Splits camel case, and lowers it.
fn with_word_break((this, next): (char, char)) -> impl Iterator<Item = char> {
    [this.to_ascii_lowercase()].into_iter().chain((this.is_lowercase() && next.is_uppercase()).then_some(' '))
}

pub(super) fn mark_operations(frame_table: &mut FrameTable) {
    for_each(frame_table.ids(), |id| {
        if let Some(operation) = operation(frame_table.name(id), frame_table.text(frame_table.get(id).category)) {
            frame_table.set_operation(id, operation);
        } else if frame_table.name(id) == "CpuProfiler::StartProfiling" {
            frame_table.set_activity(id, Activity::Overhead);
        }
    });
}

pub(super) fn mark_tracks(file: &mut TraceFile) {
    let TraceFile { frame_table, tracks, .. } = file;
    for track in &mut *tracks {
        if track.thread.is_some() {
            track.role =
                if draws_frames(track, frame_table) { TrackRole::Interactive } else { thread_role(&track.name) };
        } else if track.counter().is_some() {
            track.role = counter_role(&track.name);
        }
    }
    // All tracks of a thread have one role.
    for own in file.threads_and_others().collect::<Vec<_>>() {
        let tracks = &mut file.tracks[own];
        if tracks.iter().any(|track| track.role == TrackRole::Interactive) {
            tracks.iter_mut().for_each(|track| track.role = TrackRole::Interactive);
        }
    }
    mark_other_programs(file);
}
