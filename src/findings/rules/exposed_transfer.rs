//! A GPU computes nothing while it communicates or copies, or after the host has waited for it.

use analysis::walk::outward;
use api::{
    trace::{EventId, Interval, Operation},
    units::{counted, duration},
};
use model::{GpuOpKind, Slice};

use crate::{
    devices::{Devices, MIN_SHARE_OF_DEVICE, Starvation, evidence},
    draft::{Draft, Outcome, Skipped},
    run::Run,
    tally::Tally,
    words::{name, percent, with},
};

const MIN_SYNCS: usize = 5;

/// The kind of work, its place among a device's parts, what to call it, and what to try.
const TRANSFERS: [(GpuOpKind, usize, &str, &str); 2] = [
    (
        GpuOpKind::Collective,
        2,
        "Communication",
        "Start it earlier so that it overlaps compute, or send less. It includes waits for slower ranks.",
    ),
    (GpuOpKind::Copy, 3, "Copying", "Use pinned memory and non_blocking=True on another stream, or copy less."),
];

fn of_transfers(
    run: &Run,
    devices: &Devices,
    (kind, part, noun, advice): (GpuOpKind, usize, &str, &str),
) -> Result<Option<Draft>, Skipped> {
    let (usage, whole) = devices.usage()?;
    let (exposed, compute) = (usage.times[part] as f64, usage.times[0] as f64);
    let ops = devices.all().flat_map(|(id, device)| {
        let (origin, exposed) = (run.trace.origin(id), &device.parts[part]);
        let own = device.ops_in(devices.range.shifted(origin)).iter().filter(move |op| op.kind == kind);
        own.map(move |op| (op.id, op.interval.shifted(-origin), exposed.length_within(op.interval)))
    });
    let name_of = |id: EventId| run.trace.file(id.track).frame_table.name(run.trace.file(id.track).slice(id).frame);
    let by_name: Tally<_> = ops.clone().map(|(id, _, time)| (name_of(id), time as f64)).collect();
    // Overlap can hide no more than there is compute to hide it behind.
    let stake = Some(run.elapsed_stake(exposed.min(compute)))
        .filter(|stake| exposed >= MIN_SHARE_OF_DEVICE * whole && stake.is_at_least(0.0));
    let Some(((stake, (id, longest, _)), (main, _))) =
        stake.zip(ops.max_by_key(|&(.., time)| time)).zip(by_name.largest())
    else {
        return Ok(None);
    };
    let title = format!(
        "{noun} that does not overlap compute takes {}, {} of the GPU's time",
        duration(exposed),
        percent(exposed / whole)
    );
    let text = format!("The largest part is {}. {advice}{}", name(main), devices.caveats());
    Ok(Some(Draft { stake, names: vec![main.into()], ..Draft::new(title, text, evidence(id, longest, 1)) }))
}

pub fn of_syncs(run: &Run, devices: &Devices) -> Result<Option<Draft>, Skipped> {
    let (gaps, time) = (devices.starved(run, Starvation::AfterSync), devices.starved_time(run, Starvation::AfterSync));
    let syncs = gaps.clone().filter_map(|(gap, _, interval)| Some((gap.after_sync?, interval)));
    let operator = |(id, gap): (EventId, Interval)| {
        let file = run.trace.file(id.track);
        let around = outward(file.tracks[id.track.index as usize].rows(), id.row as usize, id.index as usize).skip(1);
        // An operator such as aten::item calls internal ones, which take nearly all of its time.
        let limit = 2 * file.slice(id).duration + 100_000;
        let is_operator =
            |slice: &Slice| slice.duration <= limit && file.frame_table.get(slice.frame).operation == Operation::Other;
        Some((
            file.frame_table.name(around.map(|(.., slice)| slice).take_while(is_operator).last()?.frame),
            gap.duration() as f64,
        ))
    };
    let (operators, count): (Tally<_>, _) =
        (syncs.clone().filter_map(operator).collect(), gaps.count() / devices.all().count().max(1));
    let stake = devices.stake(run, time)?.filter(|_| count >= MIN_SYNCS);
    Ok(stake.zip(syncs.max_by_key(|(_, gap)| gap.duration())).map(|(stake, (id, gap))| {
        let place = with("in", operators.dominant(0.5, operators.total()));
        let title = format!("{} idle for {} after {}{place}", devices.subject("is", "are"), duration(time), counted(count as u64, "sync"));
        let text = format!("Each time the host waits for a result, the queue empties. Read results less often, as with .item() or .cpu() once in many steps.{}", devices.caveats());
        Draft { stake, ..Draft::new(title, text, evidence(id, gap, 10)) }
    }))
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let devices = Devices::of(run).await?;
    let mut drafts = Vec::from_iter(of_syncs(run, &devices)?);
    for transfer in TRANSFERS {
        drafts.extend(of_transfers(run, &devices, transfer)?);
    }
    Ok(drafts)
}
