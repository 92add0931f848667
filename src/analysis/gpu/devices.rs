//! How each device of a rank spent its time.

use api::{gpu::Device, trace::Interval};
use model::{GpuOpKind, Group, Trace, TraceFile};
use store::{YieldBudget, for_each};

const GPU_OPS: [GpuOpKind; 3] = [GpuOpKind::Compute, GpuOpKind::Collective, GpuOpKind::Copy];

/// For each kind of operation, the starts and the ends of its slices.
async fn edges(file: &TraceFile, group: &Group, budget: &mut YieldBudget) -> [[Vec<i64>; 2]; 3] {
    let mut edges: [[Vec<i64>; 2]; 3] = Default::default();
    for row in
        file.tracks[group.tracks.clone()].iter().filter(|track| track.has_own_slices()).flat_map(|track| track.rows())
    {
        for_each(row.iter(), |slice| {
            if let Some(gpu_op) = GPU_OPS.iter().position(|&kind| kind == file.frame_table.get(slice.frame).gpu_op) {
                edges[gpu_op][0].push(slice.start);
                edges[gpu_op][1].push(slice.end());
            }
        });
        budget.after(row.slices.len()).await;
    }
    edges.as_flattened_mut().iter_mut().for_each(|times| times.sort_unstable());
    edges
}

fn split(edges: &[[Vec<i64>; 2]; 3], range: Interval) -> Option<[i64; 5]> {
    let (lists, mut passed, mut times) = (edges.as_flattened(), [0; 6], [0; 5]);
    let next = |passed: &[usize; 6]| (0..6).filter_map(|list| Some((*lists[list].get(passed[list])?, list))).min();
    let mut now = next(&passed)?.0;
    while let Some((time, list)) = next(&passed) {
        let part = match [0, 2, 4].map(|starts| passed[starts] > passed[starts + 1]) {
            [true, false, _] => 0,
            [true, true, _] => 1,
            [false, true, _] => 2,
            [false, false, true] => 3,
            [false, false, false] => 4,
        };
        times[part] += Interval { start: now, end: time }.clipped(range).duration();
        (now, passed[list]) = (time, passed[list] + 1);
    }
    Some(times)
}

/// A device is a group that has slices with a device's duties.
pub(super) async fn of(trace: &Trace, id: u32, range: Interval, budget: &mut YieldBudget) -> Vec<Device> {
    let (file, mut devices) = (trace.file_at(id), Vec::new());
    for group in &file.groups {
        let times = split(&edges(file, group, budget).await, range.shifted(trace.origin(id)));
        // All of a rank's groups have the program's name, and a tag such as "(GPU 0)" after it.
        let tag = group.name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
        devices.extend(times.map(|times| Device { name: tag.map_or(&*group.name, |(_, tag)| tag).into(), times }));
    }
    devices
}
