//! A script makes the browser lay the page out again and again, by reading sizes between its changes.

use analysis::{
    event::warnings::warning,
    walk::{for_each_slice, outward},
};
use api::{
    events::Warning,
    trace::{EventId, Operation, TrackRole},
    units::{counted, duration},
};
use foldhash::HashMap;
use model::{FrameId, Slice, TraceFile, Track};

use crate::{
    draft::{Draft, Outcome, Skipped},
    evidence::of_event,
    run::Run,
    tally::{Tally, largest_first},
    words::{self, name},
};

/// In one task, as in Chrome's DevTools.
const MIN_TIME_IN_TASK: i64 = 30_000_000;
const MAX_FINDINGS: usize = 3;
const MAX_DEPTH: usize = 1000;

/// The forced layouts of one line.
#[derive(Default)]
struct Site {
    layouts: Vec<(EventId, Slice)>,
    /// By the index of a task: the time of its layouts, and of the longest.
    tasks: HashMap<usize, (i64, i64)>,
}

impl Site {
    /// Each task needs one layout in any case.
    fn avoidable(&self) -> f64 {
        self.tasks.values().map(|(time, longest)| (time - longest) as f64).sum()
    }
}

/// The line that forced a layout or, without its stack, the function that was sampled around it.
fn caller(run: &Run, file: &TraceFile, track: &Track, id: EventId, slice: &Slice) -> Option<FrameId> {
    let stated = file.stack_in_args(slice).and_then(|stack| file.stacks.split(stack)).map(|(_, leaf)| leaf);
    let mut around = outward(track.rows(), id.row as usize, id.index as usize).take(MAX_DEPTH).map(|(.., slice)| slice);
    stated.or_else(|| {
        Some(around.find(|outer| outer.is_sampled() && run.class(id.track.file, outer.frame).is_own_function())?.frame)
    })
}

fn describe(run: &Run, file: &TraceFile, caller: Option<FrameId>, site: &Site) -> Option<Draft> {
    let is_long = site.tasks.values().any(|&(time, _)| time >= MIN_TIME_IN_TASK);
    let stake = Some(run.elapsed_stake(site.avoidable())).filter(|stake| is_long && stake.is_at_least(0.0))?;
    let (frame_table, &(longest, slice)) =
        (&file.frame_table, site.layouts.iter().max_by_key(|(_, slice)| slice.duration)?);
    let function = caller.map(|frame| frame_table.name(frame));
    let place = caller.map(|frame| frame_table.location(frame)).filter(|location| location.line > 0);
    let place = place.map(|location| format!(" at {}", words::place(frame_table, location.file, location.line)));
    let time: f64 = site.layouts.iter().map(|(_, slice)| slice.duration as f64).sum();
    // A change of style is recalculated first, in a slice of its own.
    let (costliest, _) =
        site.layouts.iter().map(|(_, slice)| (slice.frame, slice.duration as f64)).collect::<Tally<_>>().largest()?;
    let count = site.layouts.iter().filter(|(_, other)| other.frame == costliest).count() as u64;
    let noun = if frame_table.name(costliest) == "Layout" { "layout" } else { "style recalculation" };
    Some(Draft {
        title: format!("{} forces {}{}, for {}", function.map_or("A script".into(), name), counted(count, noun), place.unwrap_or_default(), duration(time)),
        text: "It reads a style, a size or a position after changing the page, so the browser must recalculate styles or lay the page out each time. The time is that of both. Read all that you need first, and then make all changes.".into(),
        stake,
        names: function.into_iter().chain([frame_table.name(slice.frame)]).map(String::from).collect(),
        when: run.moments_in(longest.track.file, &mut site.layouts.iter().map(|(_, slice)| slice.interval())),
        evidence: of_event(run, longest, 10.0),
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let mut files = run
        .trace
        .own_files()
        .filter(|&(id, _)| run.has_operation(id, |operation| operation == Operation::Layout))
        .peekable();
    files.peek().ok_or(Skipped::NotApplicable)?;
    let mut drafts = Vec::new();
    for (number, file) in files {
        let (range, mut sites) = (run.range_in(number), HashMap::<_, Site>::default());
        for_each_slice(file, number, |id, slice| {
            let (track, row, index) = (&file.tracks[id.track.index as usize], id.row as usize, id.index as usize);
            if warning(file, track, row, index, &slice) == Some(Warning::ForcedLayout)
                && track.role != TrackRole::Background
                && (range.start..range.end).contains(&slice.start)
            {
                let site = sites.entry((id.track, caller(run, file, track, id, &slice))).or_default();
                let task =
                    outward(track.rows(), row, index).take(MAX_DEPTH).last().map_or(index, |(_, index, _)| index);
                let (time, longest) = site.tasks.entry(task).or_default();
                (*time, *longest) = (*time + slice.duration, slice.duration.max(*longest));
                site.layouts.push((id, slice));
            }
        })
        .await;
        drafts.extend(sites.iter().filter_map(|(&(_, caller), site)| describe(run, file, caller, site)));
    }
    Ok(largest_first(drafts, |draft| draft.stake.share).into_iter().take(MAX_FINDINGS).collect())
}
