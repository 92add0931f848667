//! One rank comes late to the collectives, and all others wait for it.

use analysis::{batches::for_each_paced, work::class::lanes};
use api::{
    gpu::Ranks,
    trace::{Interval, TrackId},
    units::{count, counted, duration},
};
use store::YieldBudget;

use crate::{
    devices::{Devices, MIN_SHARE_OF_DEVICE, evidence},
    draft::{Draft, Outcome, Skipped},
    run::Run,
    tally::Tally,
    words::name,
};

/// Of the delay, for a slice to be named as its cause.
const MIN_SHARE_OF_EXCESS: f64 = 0.6;

/// The time in the slices of each name, on the threads of one file, and how deep the first of each lies.
async fn times<'a>(run: &Run<'a>, file: u32, range: Interval, depths: &mut Tally<&'a str>) -> Tally<&'a str> {
    let (contents, mut times, mut budget) = (run.trace.file_at(file), Tally::default(), YieldBudget::default());
    let range = range.shifted(run.trace.origin(file));
    let mut by_frame = vec![(0.0, 0); contents.frame_table.ids().len()];
    for (depth, row) in contents.tracks.iter().flat_map(lanes).flat_map(|(_, lane)| lane.iter().enumerate()) {
        for_each_paced(row.overlapping(range), 1, &mut budget, |index| {
            let slice = row.slices.at(index);
            by_frame[slice.frame.index()] =
                (by_frame[slice.frame.index()].0 + slice.interval().clipped(range).duration() as f64, depth);
        })
        .await;
    }
    for (frame, (time, depth)) in contents.frame_table.ids().zip(by_frame) {
        let (class, name) = (run.class(file, frame), contents.frame_table.name(frame));
        if class.is_own_function() && !class.is_collective && run.work[file as usize].activity(frame).is_work() {
            times.add(name, time);
            depths.add(name, depth as f64 - depths.get(name));
        }
    }
    times
}

/// The innermost slice that explains most of the delay, and by how much it takes longer than on the other ranks.
async fn cause<'a>(run: &Run<'a>, late: TrackId, range: Interval, delay: f64) -> Option<(&'a str, f64)> {
    const MAX_COMPARED: usize = 8;
    let others: Vec<_> =
        run.trace.own_files().map(|(id, _)| id).filter(|&id| id != late.file).take(MAX_COMPARED).collect();
    let mut depths = Tally::default();
    let mut excess = times(run, late.file, range, &mut depths).await;
    for &id in &others {
        times(run, id, range, &mut Tally::default())
            .await
            .iter()
            .for_each(|(name, time)| excess.add(name, -time / others.len() as f64));
    }
    let enough = MIN_SHARE_OF_EXCESS * delay;
    let (name, _) = excess
        .iter()
        .filter(|&(_, time)| time >= enough)
        .map(|(name, _)| (name, depths.get(name)))
        .collect::<Tally<_>>()
        .largest()?;
    Some((name, excess.get(name)))
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let devices = Devices::of(run).await?;
    let Ranks { ranks, collectives, matched, unmatched, .. } = &*devices.ranks;
    if *matched == 0 {
        return Err(if *unmatched > 0 {
            Skipped::Needs("Open the traces of several ranks together.")
        } else {
            Skipped::NotApplicable
        });
    }
    let Some((place, late)) = ranks.iter().enumerate().max_by_key(|(_, rank)| rank.late_by) else {
        return Ok(Vec::new());
    };
    // Some rank is always last. What counts is by how much one is later than the others are in their turn.
    let usual =
        (ranks.iter().map(|rank| rank.late_by as f64).sum::<f64>() - late.late_by as f64) / (ranks.len() - 1) as f64;
    let (stake, delay) = (run.elapsed_stake(late.late_by as f64 - usual), late.late_by as f64);
    let worst = collectives.iter().find(|collective| collective.last == place);
    let steady = run.times.length_within(devices.range) as f64;
    let Some(worst) = worst.filter(|_| delay - usual >= MIN_SHARE_OF_DEVICE * steady && stake.is_at_least(0.0)) else {
        return Ok(Vec::new());
    };
    let cause = cause(run, worst.event.track, devices.range, delay).await;
    let title = format!(
        "{} keeps the other{} waiting for {}{}",
        name(&late.title),
        if ranks.len() > 2 { " ranks" } else { "" },
        duration(delay),
        cause.map_or(String::new(), |(cause, _)| format!(", by spending longer in {}", name(cause)))
    );
    let detail =
        cause.map_or(String::new(), |(_, time)| format!(" It spends {} more there than they do.", duration(time)));
    let text = format!(
        "It arrives last at {} of {}.{detail} Give all ranks the same amount of work, and check its machine and its input.{}",
        count(late.came_last.into()),
        counted((*matched).into(), "collective"),
        devices.caveats()
    );

    let own = collectives.iter().filter(|collective| collective.last == place);
    let when = run.moments_of(&mut own.map(|collective| collective.interval));
    let names = Vec::from_iter(cause.map(|(cause, _)| cause.into()));
    Ok(vec![Draft { stake, names, when, ..Draft::new(title, text, evidence(worst.event, worst.interval, 1)) }])
}
