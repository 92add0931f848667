//! The metrics of a trace, from those of its files.

use api::trace::{Metric, Unit};
use model::{Nesting, Trace, TraceFile, Track};

pub(super) fn has_wall_time(file: &TraceFile) -> bool {
    file.totals.slices > 0 || file.metrics.list.is_empty()
}

/// The metrics of all files but a baseline, and the one to start with.
pub(super) fn metrics(trace: &Trace) -> (Vec<Metric>, String) {
    let (mut metrics, mut preferred) = (Vec::<Metric>::new(), None);
    for (_, file) in trace.own_files() {
        let rows = file
            .tracks
            .iter()
            .filter(|track| track.has_own_slices() && trace.is_shown(file, track))
            .filter(|track| !(trace.is_merged() && file.is_secondary_track(track)))
            .flat_map(Track::rows);
        let outermost = rows.filter(|row| !row.has_parents()).map(|row| row.summarize(0..row.slices.len()).busy as f64);
        let total = match file.metadata.nesting {
            Nesting::ByFlows { time_in_roots } => time_in_roots,
            Nesting::ByRows => outermost.sum(),
        };
        let wall = has_wall_time(file).then(|| Metric::new(Metric::WALL, Unit::NANOSECONDS, total));
        let thread_cpu = file.totals.thread_time.map(|total| Metric::new(Metric::THREAD_CPU, Unit::NANOSECONDS, total));
        let gpu = file.totals.gpu_time.map(|total| Metric::new(Metric::GPU, Unit::NANOSECONDS, total));
        let main = wall.as_ref().filter(|_| !file.metrics.is_main).or(file.metrics.list.get(file.metrics.preferred));
        preferred = preferred.or(main.map(|metric| metric.name.clone()));
        for metric in wall.iter().chain(&thread_cpu).chain(&gpu).chain(&file.metrics.list) {
            match metrics.iter_mut().find(|known| known.name == metric.name) {
                Some(known) => {
                    known.total += metric.total * metric.unit.in_terms_of(known.unit);
                    known.is_wall_clock |= metric.is_wall_clock;
                }
                None => metrics.push(metric.clone()),
            }
        }
    }
    (metrics, preferred.unwrap_or_default())
}
