//! How each device of a file spent its time, and why it was idle. Times are on the file's clock.

use std::rc::Rc;

use api::{
    gpu::Usage,
    trace::{EventId, Interval},
};
use itertools::Itertools;
use model::{GpuOpKind, Group};
use store::{InOrder, YieldBudget, for_each};

use super::launches::{DeviceOp, cached_device_ops};
use crate::{batches::Boxed, cache::cached, context::Context, walk::for_each_slice, work::intervals::IntervalSet};

/// Queued work that starts later than this after the last has waited for something. It is the default of Holistic
/// Trace Analysis.
const MAX_GAP_BETWEEN_KERNELS: i64 = 30_000;

/// As in [`api::gpu::Device::IDLE_CAUSES`].
#[derive(Clone, Copy, PartialEq)]
pub enum IdleCause {
    NothingQueued,
    Sync,
    BetweenKernels,
    Unknown,
}

/// A time with no work on any stream.
pub struct Gap {
    pub interval: Interval,
    pub cause: IdleCause,
    /// The place of the work that ends it.
    pub next: usize,
    /// The call in which the host was waiting for the device when it began.
    pub after_sync: Option<EventId>,
    /// How long the host was still in a sync after the gap began.
    in_sync: i64,
}

impl Gap {
    /// The part that is due to its cause.
    pub fn rest(&self) -> Interval {
        Interval { start: self.interval.start + self.in_sync, ..self.interval }
    }
}

pub struct DeviceTimes {
    pub name: String,
    /// By their starts.
    pub ops: Vec<DeviceOp>,
    pub gaps: Vec<Gap>,
    /// As in [`api::gpu::Device::PARTS`].
    pub parts: [IntervalSet; 5],
    /// By [`IdleCause`].
    idle: [IntervalSet; 4],
    /// For each of `ops`, how many had been launched and had not started when it did.
    depths: Vec<u32>,
    /// The time of each launch, in order, with when all work up to it had ended.
    launches: Vec<(i64, i64)>,
}

/// `syncs` are by their starts.
fn gap(interval: Interval, next: usize, op: &DeviceOp, syncs: &[(EventId, Interval)]) -> Gap {
    let cause = match (op.launch, op.queued_at()) {
        // A copy from pageable memory is staged on the host first.
        (Some((_, call)), _)
            if op.kind == GpuOpKind::Copy && call.start <= interval.start && interval.end < call.end =>
        {
            IdleCause::Sync
        }
        (_, Some(queued)) if queued > interval.start => IdleCause::NothingQueued,
        (_, Some(_)) if interval.duration() < MAX_GAP_BETWEEN_KERNELS => IdleCause::BetweenKernels,
        (_, Some(_)) => IdleCause::Sync,
        (_, None) => IdleCause::Unknown,
    };
    let latest = syncs[..syncs.partition_point(|(_, call)| call.start <= interval.start)].last();
    let sync = latest.filter(|(_, call)| call.end >= interval.start && cause == IdleCause::NothingQueued);
    let in_sync = sync.map_or(0, |(_, call)| call.clipped(interval).duration());
    Gap { interval, cause, next, after_sync: sync.map(|&(id, _)| id), in_sync }
}

impl DeviceTimes {
    fn new(group: &Group, ops: Vec<DeviceOp>, syncs: &[(EventId, Interval)]) -> Option<Self> {
        let [mut compute, mut collective, mut copy, mut all_gaps]: [IntervalSet; 4] = Default::default();
        let (mut gaps, mut idle, mut busy_until) =
            (Vec::new(), <[IntervalSet; 4]>::default(), ops.first()?.interval.start);
        for_each(ops.iter().enumerate(), |(place, op)| {
            match op.kind {
                GpuOpKind::Compute => compute.push(op.interval),
                GpuOpKind::Collective => collective.push(op.interval),
                _ => copy.push(op.interval),
            }
            if op.interval.start > busy_until {
                let gap = gaps.push_mut(gap(Interval { start: busy_until, end: op.interval.start }, place, op, syncs));
                all_gaps.push(gap.interval);
                idle[IdleCause::Sync as usize].push(Interval { end: gap.rest().start, ..gap.interval });
                idle[gap.cause as usize].push(gap.rest());
            }
            busy_until = busy_until.max(op.interval.end);
        });
        let only_compute = compute.without(&collective);
        let overlap = compute.without(&only_compute);
        let parts = [
            only_compute,
            overlap,
            collective.without(&compute),
            copy.without(&compute).without(&collective),
            all_gaps,
        ];
        // All of a rank's groups have the program's name, and a tag such as "(GPU 0)" after it.
        let tag = group.name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
        let launched = ops.iter().filter_map(|op| Some((op.launch?.1.start.min(op.interval.start), op.interval.end)));
        let mut launches = launched.in_order_by(Ord::cmp).collect_vec();
        (1..launches.len()).for_each(|place| launches[place].1 = launches[place].1.max(launches[place - 1].1));
        let depths = ops.iter().scan(0, |started, op| {
            let depth = launches.partition_point(|&(launch, _)| launch <= op.interval.start) - *started;
            *started += usize::from(op.launch.is_some());
            Some(depth as u32)
        });
        Some(Self {
            depths: depths.collect(),
            launches,
            name: tag.map_or(&*group.name, |(_, tag)| tag).into(),
            ops,
            gaps,
            parts,
            idle,
        })
    }

    /// The work that starts in `range`.
    pub fn ops_in(&self, range: Interval) -> &[DeviceOp] {
        let [first, end] = [range.start, range.end].map(|time| self.ops.partition_point(|op| op.interval.start < time));
        &self.ops[first..end]
    }

    /// Those that share time with `range`.
    pub fn gaps_in(&self, range: Interval) -> &[Gap] {
        let rest = &self.gaps[self.gaps.partition_point(|gap| gap.interval.end <= range.start)..];
        &rest[..rest.partition_point(|gap| gap.interval.start < range.end)]
    }

    /// When the device does the work that the host launches during `interval`. That is later if the host runs ahead.
    pub fn time_of_work(&self, Interval { start, end }: Interval) -> Interval {
        let caught_up = |time: i64| {
            let earlier = &self.launches[..self.launches.partition_point(|&(launch, _)| launch < time)];
            earlier.last().map_or(time, |&(_, done)| done.max(time))
        };
        Interval { start: caught_up(start), end: caught_up(end) }
    }

    pub fn usage(&self, range: Interval) -> Usage {
        let ops = self.ops_in(range);
        let mut delays: Vec<_> = ops.iter().filter_map(|op| Some(op.interval.start - op.queued_at()?)).collect();

        delays.sort_unstable();
        let first = self.ops.partition_point(|op| op.interval.start < range.start);
        Usage {
            times: self.parts.each_ref().map(|set| set.length_within(range)),
            idle: self.idle.each_ref().map(|set| set.length_within(range)),
            kernels: ops.iter().filter(|op| op.kind.is_kernel()).count() as u32,
            launch_delay: delays.last().map(|&longest| [delays[(delays.len() - 1) / 2], longest]),
            queue_depth: self.depths[first..][..ops.len()].iter().copied().max().unwrap_or(0),
        }
    }
}

async fn devices(context: &Context, number: u32) -> Vec<DeviceTimes> {
    let (file, ops) = (context.trace.file_at(number), cached_device_ops(context, number).await);
    let is_blocking =
        |op: &&DeviceOp| op.kind == GpuOpKind::Copy && op.launch.is_some_and(|(_, call)| call.end >= op.interval.end);
    let mut syncs: Vec<_> = ops.iter().filter(is_blocking).filter_map(|op| op.launch).collect();
    for_each_slice(file, number, |id, slice| {
        if file.frame_table.get(slice.frame).gpu_op == GpuOpKind::DeviceSync {
            syncs.push((id, slice.interval()));
        }
    })
    .await;
    let syncs: Vec<_> = syncs.into_iter().in_order_by(|a, b| a.1.start.cmp(&b.1.start)).collect();
    let (mut devices, mut budget) = (Vec::new(), YieldBudget::default());
    for group in &file.groups {
        let [first, end] = [group.tracks.start, group.tracks.end]
            .map(|track| ops.partition_point(|op| (op.id.track.index as usize) < track));
        let own = ops[first..end].iter().copied().in_order_by(|a, b| a.interval.start.cmp(&b.interval.start));
        devices.extend(DeviceTimes::new(group, own.collect(), &syncs));
        budget.after(16 * (end - first)).await;
    }
    devices
}

cached!(Devices: u32 => Vec<DeviceTimes>, |trace| trace.files().count());

/// A device is a group that has kernels or copies.
#[inline(never)]
pub fn cached_devices<'a>(context: &'a Context, file: u32) -> Boxed<'a, Rc<Vec<DeviceTimes>>> {
    Box::pin(async move { context.cache::<Devices>().get(&file, Box::pin(devices(context, file))).await })
}
