//! A run as a whole: how it was recorded, the statistics of its calls, and the files that it refers to.

use api::{
    overview::{Overview, Peak, ProgramFileStatus, Statistics},
    query::{AggregateQuery, QueryError, Scope},
};
use foldhash::HashSet;
use model::{ArgsId, CallStats, TraceFile};
use store::for_each;
use symbols::required_files;

use crate::{
    aggregate::{
        observer::{ObservedEvent, Observer, SAMPLES_ROW},
        pass::aggregate_sides,
        sides::{Side, sides_of_query},
    },
    context::Context,
};

fn add_call(statistics: &mut Statistics, kind: CallStats, weights: &[f64]) {
    let weight = |place: usize| weights.get(place).copied().unwrap_or(0.0);
    if weight(kind.count) == 0.0 {
        return;
    }
    statistics.count += 1;
    kind.bytes.inspect(|&bytes| {
        statistics.sizes[Statistics::SIZE_LIMITS.partition_point(|&limit| limit < weight(bytes))] += 1
    });
    for (figures, place) in [(&mut statistics.bytes, kind.bytes), (&mut statistics.time, kind.time)] {
        if let Some(value) = place.map(weight) {
            let [least, most, sum] = figures.unwrap_or_default();
            *figures = Some([
                if least == 0.0 || value > 0.0 && value < least { value } else { least },
                most.max(value),
                sum + value,
            ]);
        }
    }
}

fn peak(file: &TraceFile, origin: i64, kept: &HashSet<ArgsId>, highest: &mut Option<Peak>) {
    for (key, changes) in &file.metadata.heaps {
        let (mut live, mut most) = (0.0, (0.0, 0));
        for_each(changes.iter().filter(|change| kept.contains(&change.allocation)), |change| {
            live += change.bytes as f64;
            most = if live > most.0 { (live, change.time) } else { most };
        });
        if most.0 > highest.as_ref().map_or(0.0, |peak| peak.bytes) {
            let process = file
                .groups
                .iter()
                .find(|group| group.process == Some(*key))
                .map(|group| group.title())
                .unwrap_or_default();
            *highest = Some(Peak { bytes: most.0, time: most.1 - origin, process });
        }
    }
}

/// The statistics and the peak are of the calls that the scope keeps, and that start in its range.
pub async fn overview(context: &Context, scope: &Scope) -> Result<Overview, QueryError> {
    let mut overview = Overview::default();
    for (id, file) in context.trace.files() {
        let (kinds, name) = (&file.metadata.tallies, |place: usize| file.metrics.list[place].name.clone());
        let empty = |kind: &CallStats| Statistics {
            title: if context.trace.own_files().count() > 1 {
                format!("{} in {}", kind.title, context.trace.file_info(id).title())
            } else {
                kind.title.into()
            },
            metrics: [kind.bytes, kind.time, Some(kind.count)].into_iter().flatten().map(name).collect(),
            ..Statistics::default()
        };
        let (mut statistics, mut kept): (Vec<_>, _) = (kinds.iter().map(empty).collect(), HashSet::default());
        let mut add = |ObservedEvent { id: event, .. }| {
            let samples = context.trace.track(event.track).and_then(|track| track.samples());
            let samples = samples.filter(|_| event.track.file == id && event.row == SAMPLES_ROW);
            if let Some(sample) = samples.and_then(|samples| samples.list.get(event.index as usize)) {
                statistics
                    .iter_mut()
                    .zip(kinds)
                    .for_each(|(statistics, &kind)| add_call(statistics, kind, file.metrics.weights(&sample)));
                kept.extend(sample.args.filter(|_| !file.metadata.heaps.is_empty()));
            }
        };
        if !kinds.is_empty() && !context.trace.alignment(id).is_baseline {
            let metrics = kinds.iter().map(|kind| name(kind.count)).collect();
            let query =
                AggregateQuery { scope: scope.clone(), by: "process".into(), metrics, ..AggregateQuery::default() };
            let alone = [Side { files: vec![id], ..sides_of_query(&query, &context.trace).remove(0) }];
            aggregate_sides(context, &query, &alone, Some(Observer { see: &mut add, with_instants: false })).await?;
        }
        overview.statistics.extend(statistics.into_iter().filter(|_| !context.trace.alignment(id).is_baseline));
        peak(file, context.trace.origin(id), &kept, &mut overview.peak);

        overview.facts.extend(file.groups.iter().map(|group| {
            let facts = file.metadata.facts.iter().filter(|&&(process, _)| Some(process) == group.process);
            facts.flat_map(|(_, facts)| facts).map(|(title, text)| ((*title).into(), text.clone())).collect()
        }));
        let files = required_files(file).into_iter();
        overview.files.extend(files.map(|need| ProgramFileStatus {
            is_at_hand: need.found.is_some(),
            is_binary: need.is_binary,
            path: need.file,
        }));
    }
    overview.files.dedup();
    Ok(overview)
}
