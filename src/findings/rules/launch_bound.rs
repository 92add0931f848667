//! Kernels are so short that the GPU finishes each before the host has launched the next.

use api::units::{count, duration};

use crate::{
    devices::{Devices, Starvation, evidence},
    draft::{Draft, Outcome, Skipped},
    run::Run,
    words::percent,
};

/// For each device, as in Holistic Trace Analysis.
const MIN_KERNELS: u32 = 1000;
const MIN_SHORT_SHARE: f64 = 0.5;

pub fn describe(run: &Run, devices: &Devices) -> Result<Option<Draft>, Skipped> {
    let (usage, _) = devices.usage()?;
    let ops = devices.all().flat_map(|(id, device)| device.ops_in(devices.range.shifted(run.trace.origin(id))));
    let kernels = ops.filter(|op| op.kind.is_kernel());
    // The launch of a graph is long, but it starts many kernels.
    let mut launches = foldhash::HashSet::default();
    let short = kernels.clone().filter(|op| {
        op.launch.is_some_and(|(id, call)| launches.insert(id) && call.duration() > op.interval.duration())
    });
    let (share, time) =
        (short.count() as f64 / kernels.count().max(1) as f64, devices.starved_time(run, Starvation::SmallKernel));
    let stake = devices.stake(run, time)?.filter(|_| usage.kernels >= MIN_KERNELS && share >= MIN_SHORT_SHARE);
    let gaps = devices.starved(run, Starvation::SmallKernel);
    let middle = gaps.clone().nth(gaps.count() / 2);
    Ok(stake.zip(middle).map(|(stake, (_, next, gap))| {
        let title = format!("{} {} for the launches of small kernels", devices.subject("waits", "wait"), duration(time));
        let text = format!(
            "{} of {} kernels are shorter than the call that launches them. Use larger batches, fuse operators with torch.compile, or replay a CUDA graph. Profiling adds overhead to each launch.{}",
            percent(share),
            count(usage.kernels.into()),
            devices.caveats()
        );
        Draft { stake, ..Draft::new(title, text, evidence(next, gap, 20)) }
    }))
}

pub async fn check(run: &Run<'_>) -> Outcome {
    Ok(Vec::from_iter(describe(run, &Devices::of(run).await?)?))
}
