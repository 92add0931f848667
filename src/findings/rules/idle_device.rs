//! A GPU has nothing to do, because the host is busy with something else.

use analysis::gpu::{
    devices::IdleCause,
    host::{SHORT_GAPS, UNTRACED},
};
use api::{gpu::Usage, trace::EventId, units::duration};

use super::{exposed_transfer, launch_bound};
use crate::{
    devices::{Devices, Starvation, evidence},
    draft::{Draft, Outcome, Skipped},
    run::Run,
    tally::Tally,
    words::{name, percent},
};

/// Queued work that waits is normal in part, so it takes more than the other causes.
const MIN_SHARE_IN_SYNC: f64 = 0.25;

/// The work is queued, and waits for an event or a copy.
fn of_syncs(run: &Run, devices: &Devices, usage: Usage, whole: f64) -> Option<Draft> {
    let (idle, time) = (usage.times[4] as f64, usage.idle[IdleCause::Sync as usize] as f64);
    let stake =
        Some(run.elapsed_stake(time)).filter(|stake| time >= MIN_SHARE_IN_SYNC * whole && stake.is_at_least(0.0))?;
    let gaps = devices.all().flat_map(|(id, device)| {
        let origin = run.trace.origin(id);
        let gaps = device.gaps_in(devices.range.shifted(origin)).iter().filter(|gap| gap.cause == IdleCause::Sync);
        gaps.map(move |gap| (device.ops[gap.next].id, gap.interval.shifted(-origin)))
    });
    let (next, longest) = gaps.max_by_key(|(_, gap)| gap.duration())?;
    let file = run.trace.file(next.track);
    let title = format!(
        "{} idle for {}, {} of the time, while queued work waits",
        devices.subject("is", "are"),
        duration(idle),
        percent(idle / whole)
    );
    let text = format!(
        "It waits {} for a sync or a copy. The longest wait, of {}, is before {}. Check which event or stream that depends on, and copy from pinned memory.{}",
        duration(time),
        duration(longest.duration() as f64),
        name(file.frame_table.name(file.slice(next).frame)),
        devices.caveats()
    );
    Some(Draft { stake, ..Draft::new(title, text, evidence(next, longest, 1)) })
}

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
    let Some((stake, (_, next, longest))) = devices.stake(run, time)?.zip(longest) else {
        return Ok(Vec::from_iter(of_syncs(run, &devices, usage, whole)));
    };
    // The cause is on the host.
    let launch = devices.all().flat_map(|(_, device)| &device.ops).find(|op| op.id == next).and_then(|op| op.launch);
    let next = launch.map_or(next, |(id, _)| EventId { row: 0, ..id });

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
        false if main_cause.is_some() => "Make that faster or, if it loads data, give the DataLoader more workers.",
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
    let in_sync = Some(usage.idle[IdleCause::Sync as usize] as f64).filter(|&time| time >= 0.2 * idle);
    let in_sync =
        in_sync.map_or(String::new(), |time| format!(" Another {} went to syncs and copies.", duration(time)));
    let text = format!("Nothing was queued for {}.{detail} {advice}{in_sync}{}", duration(unqueued), devices.caveats());
    let when = run.moments_of(&mut devices.starved(run, Starvation::Other).map(|(.., gap)| gap));
    let names = Vec::from_iter(cause.map(|(cause, _)| cause.into()));
    Ok(vec![Draft { stake, names, when, ..Draft::new(title, text, evidence(next, longest, 1)) }])
}
