//! The same input is compiled again and again, such as a header that many files include.

use analysis::{batches::for_each_paced, work::intervals::IntervalSet};
use api::{
    expr::literal,
    findings::{Evidence, EvidenceKind},
    trace::{Metric, Operation, TrackId},
    units::duration,
};
use foldhash::HashMap;
use model::{ArgsReader, Slice, normalize_path};
use store::YieldBudget;

use crate::{
    draft::{Draft, MIN_SHARE, Outcome, Skipped},
    moments::MomentSet,
    run::Run,
    tally::largest_first,
    words::{name, times},
};

const MIN_REPEATS: usize = 3;
const MAX_FINDINGS: usize = 3;
/// Only the costliest are tested for lying within each other.
const MAX_CANDIDATES: usize = 200;

/// The slices of one name that have one input.
struct Repeats<'a> {
    name: &'a str,
    arg: &'static str,
    input: String,
    slices: Vec<(TrackId, u32, Slice)>,
}

async fn find<'a>(run: &Run<'a>) -> Vec<Repeats<'a>> {
    let (mut all, mut places, mut budget) = (Vec::<Repeats>::new(), HashMap::default(), YieldBudget::default());
    for (file_id, file) in
        run.trace.own_files().filter(|&(id, _)| run.has_operation(id, |operation| operation == Operation::Compile))
    {
        let (Some(&arg), range) = (file.metadata.display_names.key_args.first(), run.range_in(file_id)) else {
            continue;
        };
        let mut slices = Vec::new();
        for (index, track) in (0..).zip(&file.tracks).filter(|(_, track)| track.has_own_slices()) {
            for (number, row) in (0..).zip(track.rows()) {
                let is_compilation =
                    |slice: &Slice| run.class(file_id, slice.frame).operation == Operation::Compile && !slice.is_open();
                let own = row.slices.range(row.overlapping(range)).filter(is_compilation);
                slices.extend(own.map(|slice| (TrackId { file: file_id, index }, number, slice)));
            }
        }
        // Args are compressed in the order of the file.
        let slices = largest_first(slices, |(.., slice)| slice.args.map_or(0.0, |args| -(args.index() as f64)));
        let mut args = ArgsReader::new(&file.args);
        for_each_paced(0..slices.len(), 64, &mut budget, |index| {
            let slice = slices[index].2;
            let value = slice
                .args
                .and_then(|id| json::members(args.json(id)).find(|(key, _)| json::contents(key) == arg.as_bytes()));
            let Some(input) = value.map(|(_, value)| normalize_path(&json::to_text(value))) else { return };
            let name = file.frame_table.name(slice.frame);
            let place = *places.entry((name, input.clone())).or_insert(all.len());
            all.extend((place == all.len()).then(|| Repeats { name, arg, input, slices: Vec::new() }));
            all[place].slices.push(slices[index]);
        })
        .await;
    }
    all
}

/// All but the longest.
fn wasted(slices: &[(TrackId, u32, Slice)]) -> f64 {
    let durations = slices.iter().map(|(.., slice)| slice.duration as f64);
    if slices.len() < MIN_REPEATS { 0.0 } else { durations.clone().sum::<f64>() - durations.fold(0.0, f64::max) }
}

fn describe(run: &Run, Repeats { name: step, arg, input, slices }: &Repeats) -> Option<Draft> {
    let (mut when, time) = (MomentSet::default(), wasted(slices));
    let interval = |(track, _, slice): &(TrackId, u32, Slice)| slice.interval().shifted(-run.trace.origin(track.file));
    slices.iter().flat_map(|slice| run.moments.within(interval(slice))).for_each(|moment| when.add(moment, true));
    let stake = Some(run.stake(time, &when)).filter(|stake| stake.is_at_least(MIN_SHARE))?;
    let longest = slices.iter().max_by_key(|(.., slice)| slice.duration)?;
    let (filter, by) = (format!("name == {}", literal(step)), format!("path(args.{arg})"));
    let kind = EvidenceKind::Table { metric: Metric::WALL.into(), filter, by, row: None };
    Some(Draft {
        title: format!(
            "{} is compiled {}, and the repeats take {}",
            name(input),
            times(slices.len() as u64),
            duration(time)
        ),
        text: format!(
            "The longest of these {} slices takes {}. Use it in fewer files, or compile it once: as a precompiled header, a module or an explicit instantiation.",
            name(step),
            duration(longest.2.duration as f64),
        ),
        stake,
        names: vec![(*step).into()],
        when,
        evidence: Evidence { interval: Some(interval(longest)), place: Some((longest.0, longest.1)), ..kind.into() },
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let all = find(run).await;
    if all.is_empty() {
        return Err(if run.is_build() {
            Skipped::Needs("Compile with clang -ftime-trace, and drop the build folder.")
        } else {
            Skipped::NotApplicable
        });
    }
    let mut candidates = largest_first(all, |repeats| wasted(&repeats.slices));
    candidates.truncate(MAX_CANDIDATES);
    let (mut drafts, mut reported) = (Vec::new(), HashMap::<u32, IntervalSet>::default());
    for mut repeats in candidates {
        // What a repeated header includes is repeated with it, and goes when that does.
        repeats.slices.retain(|(track, _, slice)| {
            reported.get(&track.file).is_none_or(|set| set.length_within(slice.interval()) == 0)
        });
        let Some(draft) = describe(run, &repeats) else { continue };
        drafts.push(draft);
        if drafts.len() == MAX_FINDINGS {
            break;
        }
        for in_file in repeats.slices.chunk_by(|a, b| a.0.file == b.0.file) {
            let set = reported.entry(in_file[0].0.file).or_default();
            let added = in_file.iter().map(|(.., slice)| slice.interval());
            *set = IntervalSet::new(set.intervals().iter().copied().chain(added).collect());
        }
    }
    Ok(drafts)
}
