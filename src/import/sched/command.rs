//! Tells the command that a tracer ran from the other programs of a system-wide recording.

use api::trace::TrackRole;
use model::{RecordedId, TraceFile, Track};

pub const TRACERS: [&str; 6] = ["perf", "trace-cmd", "atrace", "traced", "traced_probes", "perfetto"];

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
pub fn mark_other_programs(file: &mut TraceFile) {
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
