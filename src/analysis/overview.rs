//! A run as a whole: how it was recorded, the statistics of its calls, and the files that it refers to.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    compare::Side,
    gather::aggregate_sides,
    inquiry::AggregateQuery,
    lens::Scope,
    observer::{Observer, SAMPLES_ROW, Seen},
    refusal::QueryError,
};
use crate::{
    code::required_files,
    model::{ArgsId, CallStats, TraceFile},
    store::for_each,
};

const KIB: f64 = 1024.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// For each group of the trace info, titles and texts.
    pub facts: Vec<Vec<(String, String)>>,
    pub statistics: Vec<Statistics>,
    pub peak: Option<Peak>,
    pub files: Vec<ProgramFileStatus>,
}

/// Of one kind of call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    pub title: String,
    /// The one that ranks them best is first.
    pub metrics: Vec<String>,
    pub count: u64,
    /// The least that is not zero, the most, and the sum. They are none if the calls have no such thing.
    pub bytes: Option<[f64; 3]>,
    pub time: Option<[f64; 3]>,
    /// For each of [`Self::SIZE_LIMITS`], the calls that are no larger, but larger than the one before.
    pub sizes: [u64; 13],
}

impl Statistics {
    /// gprofng's.
    pub const SIZE_LIMITS: [f64; 13] = [
        KIB,
        8.0 * KIB,
        32.0 * KIB,
        128.0 * KIB,
        256.0 * KIB,
        512.0 * KIB,
        1000.0 * KIB,
        10.0 * KIB * KIB,
        100.0 * KIB * KIB,
        KIB * KIB * KIB,
        10.0 * KIB * KIB * KIB,
        100.0 * KIB * KIB * KIB,
        f64::INFINITY,
    ];

    fn add(&mut self, kind: CallStats, weights: &[f64]) {
        let weight = |place: usize| weights.get(place).copied().unwrap_or(0.0);
        if weight(kind.count) == 0.0 {
            return;
        }
        self.count += 1;
        kind.bytes.inspect(|&it| self.sizes[Self::SIZE_LIMITS.partition_point(|&limit| limit < weight(it))] += 1);
        for (figures, place) in [(&mut self.bytes, kind.bytes), (&mut self.time, kind.time)] {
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
}

/// The most that one process had allocated at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub bytes: f64,
    pub time: i64,
    pub process: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramFileStatus {
    pub path: String,
    pub is_binary: bool,
    pub is_at_hand: bool,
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

impl Analyzer {
    /// The statistics and the peak are of the calls that the scope keeps, and that start in its range.
    pub async fn overview(&self, scope: &Scope) -> Result<Overview, QueryError> {
        let mut overview = Overview::default();
        for (id, file) in self.trace.files() {
            let (kinds, name) = (&file.metadata.tallies, |place: usize| file.metrics.list[place].name.clone());
            let empty = |kind: &CallStats| Statistics {
                title: if self.trace.own_files().count() > 1 {
                    format!("{} in {}", kind.title, self.trace.file_info(id).title())
                } else {
                    kind.title.into()
                },
                metrics: [kind.bytes, kind.time, Some(kind.count)].into_iter().flatten().map(name).collect(),
                ..Statistics::default()
            };
            let (mut statistics, mut kept): (Vec<_>, _) = (kinds.iter().map(empty).collect(), HashSet::default());
            let mut add = |Seen { id: event, .. }| {
                let samples = self.trace.track(event.track).and_then(|track| track.samples());
                let samples = samples.filter(|_| event.track.file == id && event.row == SAMPLES_ROW);
                if let Some(sample) = samples.and_then(|samples| samples.list.get(event.index as usize)) {
                    statistics
                        .iter_mut()
                        .zip(kinds)
                        .for_each(|(statistics, &kind)| statistics.add(kind, file.metrics.weights(&sample)));
                    kept.extend(sample.args.filter(|_| !file.metadata.heaps.is_empty()));
                }
            };
            if !kinds.is_empty() && !self.trace.alignment(id).is_baseline {
                let metrics = kinds.iter().map(|kind| name(kind.count)).collect();
                let query =
                    AggregateQuery { scope: scope.clone(), by: "process".into(), metrics, ..AggregateQuery::default() };
                let alone = [Side { files: vec![id], ..query.sides(&self.trace).remove(0) }];
                aggregate_sides(self, &query, &alone, Some(Observer { see: &mut add, with_instants: false })).await?;
            }
            overview.statistics.extend(statistics.into_iter().filter(|_| !self.trace.alignment(id).is_baseline));
            peak(file, self.trace.origin(id), &kept, &mut overview.peak);

            overview.facts.extend(file.groups.iter().map(|group| {
                let facts = file.metadata.facts.iter().filter(|it| Some(it.0) == group.process);
                facts.flat_map(|it| &it.1).map(|(title, text)| ((*title).into(), text.clone())).collect()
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
}
