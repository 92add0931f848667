//! How busy each thread is, and so which tracks matter. It is needed for the first picture, so it must be quick.

use api::trace::{Metric, Prominence, TrackRole};
use model::{Activity, Row, Samples, Slice, TraceFile, Track};
use store::for_each;

/// A thread is of a class if it is busy for one part in this many of the busiest thread's time.
const BUSY: i64 = 4;
const LIGHT: i64 = 100;
const LIGHT_IN_BACKGROUND: i64 = 10;

/// Nothing is known of a slice that never ends but what finished within it.
fn in_slices(rows: &[Row]) -> i64 {
    let in_lane = |lane: &[Row]| {
        let (mut busy, mut first) = (0, 0);
        for (depth, row) in lane.iter().enumerate() {
            let last = row.slices.len().wrapping_sub(1);
            let is_unfinished = row.slices.get(last).is_some_and(|slice| slice.is_unfinished());
            busy += row.summarize(first..(row.slices.len() - usize::from(is_unfinished)).max(first)).busy;
            let Some(below) = lane.get(depth + 1).filter(|_| is_unfinished) else { break };
            first = below.children_of(last as u32).start;
        }
        busy
    };
    rows.chunk_by(|_, below| below.has_parents()).map(in_lane).max().unwrap_or(0)
}

fn in_samples(file: &TraceFile, samples: &Samples) -> i64 {
    let (measured_cpu, mut busy) = (file.metrics.position(Metric::CPU).filter(|_| samples.has_cpu_deltas), 0i64);
    for_each(samples.list.iter(), |sample| {
        let has_run =
            measured_cpu.is_none_or(|place| file.metrics.weights(&sample).get(place).is_some_and(|&cpu| cpu > 0.0));
        if has_run && file.leaf(&sample).is_none_or(|leaf| file.frame_table.get(leaf).activity.is_busy()) {
            busy = busy.saturating_add(sample.duration);
        }
    });
    busy.min(file.span.duration())
}

/// By track: the time that its thread ran or, where the file does not say, that its outermost slices or its samples take.
pub fn busy_times(file: &TraceFile) -> Vec<Option<i64>> {
    let is_wait = |slice: Slice| file.frame_table.get(slice.frame).activity == Activity::Waiting;
    let of_track = |track: &Track| match (track.samples(), track.rows()) {
        (Some(samples), _) => in_samples(file, samples),
        // Beside a profile, slices may be only its waits.
        (None, [row]) if file.metrics.is_main && row.iter().all(is_wait) => 0,
        (None, rows) => in_slices(rows),
    };
    let mut times = Vec::new();
    for own in file.threads_and_others().map(|own| &file.tracks[own]) {
        let running = own[0].thread_states().map(|thread_states| thread_states.running);
        let busy = own[0].thread.and_then(|_| running.or_else(|| own.iter().map(of_track).max()));
        times.resize(times.len() + own.len(), busy);
    }
    times
}

/// By track. `busy` is from [`busy_times`].
pub fn prominences(file: &TraceFile, busy: &[Option<i64>]) -> Vec<Prominence> {
    let own = file.tracks.iter().zip(busy).filter(|(track, _)| track.role != TrackRole::Background);
    let most = own.filter_map(|(_, &busy)| busy).max().unwrap_or(0);
    let mut all = Vec::<Prominence>::new();
    for group in &file.groups {
        for (index, track) in group.tracks.clone().zip(&file.tracks[group.tracks.clone()]) {
            let are_markers = index > group.tracks.start && track.has_own_slices() && !track.is_async;
            all.push(match (busy[index], track.role) {
                // They stay under their thread.
                (None, TrackRole::Derived) if index > group.tracks.start => all[index - 1],
                (None, _) if are_markers => all[index - 1],
                (None, _) => Prominence::NoThread,
                (Some(busy), TrackRole::Background) if busy < most / LIGHT_IN_BACKGROUND => Prominence::NearIdle,
                (Some(_), TrackRole::Background) => Prominence::Light,
                (Some(_), TrackRole::Interactive) if !track.subject.is_empty() => Prominence::Interactive,
                (Some(busy), _) if busy < most / LIGHT => Prominence::NearIdle,
                (Some(busy), TrackRole::Interactive) if busy >= most / LIGHT_IN_BACKGROUND => Prominence::Interactive,
                (Some(busy), _) if busy >= most / BUSY => Prominence::Busy,
                _ => Prominence::Light,
            });
        }
    }
    all
}
