//! What well-known events, threads and counters are for. One producer writes several formats, so all share this.

use api::trace::{Operation, TrackRole};
use model::{FrameTable, RecordedId, TraceFile, Track};
use store::for_each;

const TRACERS: [&str; 6] = ["perf", "trace-cmd", "atrace", "traced", "traced_probes", "perfetto"];

fn operation(name: &str) -> Option<Operation> {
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
        // Chromium's tasks, and its entries into scripts.
        "(program)"
        | "Program"
        | "RunTask"
        | "ThreadControllerImpl::RunTask"
        | "ThreadController active"
        | "ThreadPool_RunTask"
        | "TaskQueueManager::ProcessTaskFromWorkQueue"
        | "MessageLoop::RunTask"
        | "TaskGraphRunner::RunTask"
        | "Receive mojo message"
        | "Receive mojo reply"
        | "SimpleWatcher::OnHandleReady"
        | "EvaluateScript"
        | "FunctionCall"
        | "EventDispatch"
        | "TimerFire"
        | "FireAnimationFrame"
        | "RunMicrotasks"
        | "V8.Execute"
        | "v8.run"
        | "v8.callFunction"
        | "v8.evaluateModule"
        | "V8.RunMicrotasks"
        | "BlinkScheduler_PerformMicrotaskCheckpoint"
        | "Looper.dispatchMessage" => Operation::Dispatch,
        // Node.js, clang and Bazel.
        "RunAndClearNativeImmediates"
        | "RunTimers"
        | "CheckImmediate"
        | "ExecuteCompiler"
        | "subprocess.run"
        | "ActionContinuation.execute" => Operation::Dispatch,
        _ if name.starts_with("ProfilerStep#") || name.starts_with("Worker #") && name.ends_with(" working") => {
            Operation::Dispatch
        }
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
    if INTERACTIVE.contains(&name) {
        TrackRole::Interactive
    } else if TRACERS.contains(&name) || KERNEL.iter().any(|prefix| name.starts_with(prefix)) {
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

fn counter_role(name: &str) -> TrackRole {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if has(&["total", "free", "unused", "avail", "limit", "reserved", "freq", "bandwidth"]) {
        TrackRole::Other
    } else if has(&["memory", "heap", "rss", "resident", "live bytes"]) {
        TrackRole::Memory
    } else if has(&["queue", "backlog", "pending"]) {
        TrackRole::Queue
    } else {
        TrackRole::Other
    }
}

/// By the number of a thread in the schedule, whether the tracer started it or one of its ancestors.
fn started_by_tracer(file: &TraceFile) -> Vec<bool> {
    const MAX_ANCESTORS: usize = 64;
    let threads = file.schedule.tracks.iter().map_while(|&index| file.tracks[index as usize].thread_states());
    let is_command = |number: u32| {
        let (track, states) = file.thread(number);
        let is_tracer = |name: &str| TRACERS.contains(&name);
        states.former_names.iter().any(|&name| file.frame_table.text(name) == "perf-exec")
            || !is_tracer(&track.name) && states.parent.is_some_and(|parent| is_tracer(&file.thread(parent).0.name))
    };
    let ancestry =
        |number| std::iter::successors(Some(number), |&number| file.thread(number).1.parent).take(MAX_ANCESTORS);
    threads.map(|states| ancestry(states.number).any(is_command)).collect()
}

/// A recording of the whole system is about the tracer's command, unless that only sleeps to set its length.
fn mark_other_programs(file: &mut TraceFile) {
    let (is_own, mut running) = (started_by_tracer(file), [0.0; 2]);
    let threads = || (0..).zip(&is_own).map(|(number, &is_own)| (file.thread(number), is_own));
    for ((_, states), is_own) in threads().filter(|((track, _), _)| track.name != "sleep") {
        running[usize::from(is_own)] += states.running as f64;
    }
    if running[1] <= 0.02 * running[0] {
        return;
    }
    for group in &file.groups {
        let tracks = &mut file.tracks[group.tracks.clone()];
        let is_own = |track: &Track| track.thread_states().is_some_and(|states| is_own[states.number as usize]);
        // Where the file has no pids, one group has the threads of all programs.
        let is_own_process = matches!(group.process, Some(RecordedId::Number(_))) && tracks.iter().any(is_own);
        for thread in tracks.chunk_by_mut(|a, b| a.thread == b.thread).filter(|thread| thread[0].thread.is_some()) {
            if !is_own_process && !is_own(&thread[0]) {
                thread.iter_mut().for_each(|track| track.role = TrackRole::Background);
            }
        }
    }
}

pub(super) fn mark(file: &mut TraceFile) {
    let TraceFile { frame_table, tracks, .. } = file;
    for_each(frame_table.ids(), |id| {
        if let Some(operation) = operation(frame_table.name(id)) {
            frame_table.set_operation(id, operation);
        }
    });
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
