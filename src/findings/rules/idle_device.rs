//! A GPU has nothing to do, because the host is busy with something else.

use analysis::gpu::{
    devices::IdleCause,
    host::{SHORT_GAPS, UNTRACED},
};
use api::units::duration;

use super::{exposed_transfer, launch_bound};
use crate::{
    devices::{Devices, Starvation, evidence},
    draft::{Draft, Outcome, Skipped},
    moments::MomentSet,
    run::Run,
    tally::Tally,
    words::{name, percent},
};

pub async fn check(run: &Run<'_>) -> Outcome {
    let devices = Devices::of(run).await?;
    let (usage, whole) = devices.usage()?;
    if usage.launch_delay.is_none() {
        return Err(Skipped::Needs("Record the host too, with ProfilerActivity.CPU beside ProfilerActivity.CUDA."));
    }
    // The other rules have the rest.
    let kinds = [
        (Starvation::Other, true),
        (Starvation::AfterSync, exposed_transfer::of_syncs(run, &devices)?.is_none()),
        (Starvation::SmallKernel, launch_bound::describe(run, &devices)?.is_none()),
    ];
    let kinds = kinds.into_iter().filter_map(|(kind, is_own)| is_own.then_some(kind));
    let time: f64 = kinds.clone().map(|kind| devices.starved_time(run, kind)).sum();
    let longest = kinds.flat_map(|kind| devices.starved(run, kind)).max_by_key(|(.., interval)| interval.duration());
    let Some((stake, (_, next, longest))) = devices.stake(run, time)?.zip(longest) else { return Ok(Vec::new()) };

    let (all, count) = (devices.ranks.ranks.iter().flat_map(|rank| &rank.devices), devices.all().count() as f64);
    let host: Tally<_> =
        all.flat_map(|device| &device.host).map(|(name, time)| (&**name, *time as f64 / count)).collect();
    let (idle, unqueued) = (usage.times[4] as f64, usage.idle[IdleCause::NothingQueued as usize] as f64);
    let cause = host.iter().filter(|&(name, _)| name != SHORT_GAPS).collect::<Tally<_>>().largest();
    let (main_cause, detail) = match cause {
        Some((UNTRACED, time)) => (
            None,
            format!(
                " For {} of that, the host ran code outside any operator: record with with_stack=True to see it.",
                duration(time)
            ),
        ),
        Some((cause, time)) => (
            (time >= 0.4 * unqueued).then_some(cause),
            format!(" For {} of that, the host ran {}.", duration(time), name(cause)),
        ),
        None => (None, String::new()),
    };
    let advice = match longest.duration() as f64 > 0.5 * time && devices.ranks.steps.len() < 2 {
        true => "Most of it is one gap, which may be start-up: record later steps.",
        false if main_cause.is_some() => {
            "Make that faster, or run it beside the loop, as a DataLoader with workers does."
        }
        false => {
            "The host launches work more slowly than the GPU finishes it: try larger batches, torch.compile or CUDA graphs."
        }
    };
    let title = format!(
        "{} idle for {}, {} of the time{}",
        devices.subject("is", "are"),
        duration(idle),
        percent(idle / whole),
        main_cause.map_or(String::new(), |cause| format!(", waiting for {}", name(cause)))
    );
    let text = format!("Nothing was queued for {}.{detail} {advice}{}", duration(unqueued), devices.caveats());
    let mut when = MomentSet::default();
    devices
        .starved(run, Starvation::Other)
        .flat_map(|(.., gap)| run.moments.within(gap))
        .for_each(|moment| when.add(moment, true));
    let names = Vec::from_iter(cause.map(|(cause, _)| cause.into()));
    Ok(vec![Draft { stake, names, when, ..Draft::new(title, text, evidence(next, longest, 1)) }])
}
