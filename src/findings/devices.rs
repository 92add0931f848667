//! What the rules about GPUs and ranks share: the steady part of the run, and the devices' mean figures over it.

use std::rc::Rc;

use analysis::gpu::{
    cached_ranks,
    devices::{DeviceTimes, Gap, IdleCause, cached_devices},
    steps::mean,
};
use api::{
    findings::{Evidence, EvidenceKind},
    gpu::{Ranks, Usage},
    trace::{EventId, Interval},
    units::counted,
};

use crate::{
    draft::{Skipped, Stake},
    evidence::widened,
    run::Run,
    tally::largest_first,
};

/// Of the devices' time, as in TensorBoard's profiler.
pub const MIN_SHARE_OF_DEVICE: f64 = 0.1;
/// A longer gap is not the cost of one launch or one sync.
const MAX_SHORT_GAP: i64 = 2_000_000;

/// Why nothing was queued during a gap.
#[derive(Clone, Copy, PartialEq)]
pub enum Starvation {
    /// The host waited for the device just before.
    AfterSync,
    /// The kernel that ends it is shorter than its launch.
    SmallKernel,
    Other,
}

pub struct Devices {
    pub ranks: Rc<Ranks>,
    /// In the trace.
    pub range: Interval,
    /// Each file's.
    times: Vec<(u32, Rc<Vec<DeviceTimes>>)>,
    /// A sentence, if the first step is left out.
    warm_up: &'static str,
}

impl Devices {
    pub async fn of(run: &Run<'_>) -> Result<Self, Skipped> {
        if !run.has_devices() {
            return Err(Skipped::NotApplicable);
        }
        let (mut range, mut warm_up) = (run.query.scope.range, "");
        let mut ranks = cached_ranks(run.context, range).await;
        if let ([first, later @ ..], None) = (&ranks.steps[..], range) {
            let lengths =
                largest_first(later.iter().map(|step| step.interval.duration()).collect(), |&length| length as f64);
            if later.len() > 1 && first.interval.duration() / 2 > lengths[lengths.len() / 2] {
                range = Some(Interval { start: first.interval.end, end: run.trace.duration() });
                (ranks, warm_up) = (cached_ranks(run.context, range).await, " The first step is left out as warm-up.");
            }
        }
        let mut times = Vec::new();
        for (id, _) in run.trace.own_files() {
            times.push((id, cached_devices(run.context, id).await));
        }
        Ok(Self { ranks, range: range.unwrap_or(Interval::ALL), times, warm_up })
    }

    /// The mean of the devices, and how long that covers.
    pub fn usage(&self) -> Result<(Usage, f64), Skipped> {
        let all: Vec<_> = self.ranks.ranks.iter().flat_map(|rank| &rank.devices).map(|device| device.usage).collect();
        let usage = mean(&all).ok_or(Skipped::NotApplicable)?;
        Ok((usage, usage.times.iter().sum::<i64>().max(1) as f64))
    }

    /// Each device with its file's id.
    pub fn all(&self) -> impl Iterator<Item = (u32, &DeviceTimes)> + Clone {
        self.times.iter().flat_map(|(id, devices)| devices.iter().map(move |device| (*id, device)))
    }

    /// "The GPU is", or "The GPUs are".
    pub fn subject(&self, singular: &str, plural: &str) -> String {
        if self.all().count() > 1 { format!("The GPUs {plural}") } else { format!("The GPU {singular}") }
    }

    /// What the figures leave out.
    pub fn caveats(&self) -> String {
        let ranks = counted(self.ranks.ranks.len() as u64, "rank");
        self.ranks.world_size.map_or(String::new(), |size| format!(" The trace has {ranks} of {size}.")) + self.warm_up
    }

    /// The gaps of one kind, each with the work that ends it and its time in the trace.
    pub fn starved<'d>(
        &'d self,
        run: &'d Run,
        kind: Starvation,
    ) -> impl Iterator<Item = (&'d Gap, EventId, Interval)> + Clone {
        self.all().flat_map(move |(id, device)| {
            let (origin, range) = (run.trace.origin(id), self.range);
            let gaps = device.gaps_in(range.shifted(origin)).iter().filter(|gap| gap.cause == IdleCause::NothingQueued);
            gaps.filter_map(move |gap| {
                let next = &device.ops[gap.next];
                let own = match gap.after_sync {
                    _ if gap.interval.duration() > MAX_SHORT_GAP => Starvation::Other,
                    Some(_) => Starvation::AfterSync,
                    None if next.launch.is_some_and(|(_, call)| call.duration() > next.interval.duration()) => {
                        Starvation::SmallKernel
                    }
                    None => Starvation::Other,
                };
                (own == kind).then(|| (gap, next.id, gap.interval.shifted(-origin).clipped(range)))
            })
        })
    }

    /// For each device, on average.
    pub fn starved_time(&self, run: &Run, kind: Starvation) -> f64 {
        self.starved(run, kind).map(|(.., interval)| interval.duration() as f64).sum::<f64>()
            / self.all().count().max(1) as f64
    }

    pub fn stake(&self, run: &Run, time: f64) -> Result<Option<Stake>, Skipped> {
        let (_, whole) = self.usage()?;
        Ok(Some(run.elapsed_stake(time)).filter(|stake| time >= MIN_SHARE_OF_DEVICE * whole && stake.is_at_least(0.0)))
    }
}

/// The panel of the devices, with the timeline at an event and some time around it.
pub fn evidence(event: EventId, interval: Interval, margins: i64) -> Evidence {
    let interval = Some(widened(interval, interval.duration().saturating_mul(margins)));
    Evidence { interval, place: Some((event.track, event.row)), ..EvidenceKind::Devices.into() }
}
