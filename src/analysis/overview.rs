//! A run as a whole: how it was recorded, the statistics of its calls, and the files that it refers to.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    compare::Side,
    gather::gather_sides,
    inquiry::Inquiry,
    lens::Lens,
    observer::{Observer, SAMPLES_ROW, Seen},
    refusal::Refusal,
};
use crate::{
    code::needs,
    model::{ArgsId, Source, Tallied},
    store::for_each,
};

const KIB: f64 = 1024.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// For each group of the outline, titles and texts.
    pub facts: Vec<Vec<(String, String)>>,
    pub statistics: Vec<Statistics>,
    pub peak: Option<Peak>,
    pub files: Vec<FileStatus>,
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

    fn add(&mut self, kind: Tallied, weights: &[f64]) {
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
pub struct FileStatus {
    pub path: String,
    pub is_binary: bool,
    pub is_at_hand: bool,
}

fn peak(source: &Source, origin: i64, kept: &HashSet<ArgsId>, highest: &mut Option<Peak>) {
    for (key, changes) in &source.particulars.heaps {
        let (mut live, mut most) = (0.0, (0.0, 0));
        for_each(changes.iter().filter(|change| kept.contains(&change.allocation)), |change| {
            live += change.bytes as f64;
            most = if live > most.0 { (live, change.time) } else { most };
        });
        if most.0 > highest.as_ref().map_or(0.0, |peak| peak.bytes) {
            let process =
                source.groups.iter().find(|it| it.process == Some(*key)).map(|it| it.title()).unwrap_or_default();
            *highest = Some(Peak { bytes: most.0, time: most.1 - origin, process });
        }
    }
}

impl Analyzer {
    /// The statistics and the peak are of the calls that the lens keeps, and that start in its range.
    pub async fn overview(&self, lens: &Lens) -> Result<Overview, Refusal> {
        let mut overview = Overview::default();
        for (id, source) in self.trace.sources() {
            let (kinds, name) = (&source.particulars.tallies, |place: usize| source.metrics.list[place].name.clone());
            let empty = |kind: &Tallied| Statistics {
                title: if self.trace.own_sources().count() > 1 {
                    format!("{} in {}", kind.title, self.trace.member(id).title())
                } else {
                    kind.title.into()
                },
                metrics: [kind.bytes, kind.time, Some(kind.count)].into_iter().flatten().map(name).collect(),
                ..Statistics::default()
            };
            let (mut statistics, mut kept): (Vec<_>, _) = (kinds.iter().map(empty).collect(), HashSet::default());
            let mut add = |Seen { id: event, .. }| {
                let samples = self.trace.track(event.track).and_then(|track| track.samples());
                let samples = samples.filter(|_| event.track.source == id && event.row == SAMPLES_ROW);
                if let Some(sample) = samples.and_then(|it| it.list.get(event.index as usize)) {
                    statistics
                        .iter_mut()
                        .zip(kinds)
                        .for_each(|(it, &kind)| it.add(kind, source.metrics.weights(&sample)));
                    kept.extend(sample.args.filter(|_| !source.particulars.heaps.is_empty()));
                }
            };
            if !kinds.is_empty() && !self.trace.seat(id).is_baseline {
                let measures = kinds.iter().map(|kind| name(kind.count)).collect();
                let inquiry = Inquiry { lens: lens.clone(), by: "process".into(), measures, ..Inquiry::default() };
                let alone = [Side { sources: vec![id], ..inquiry.sides(&self.trace).remove(0) }];
                gather_sides(self, &inquiry, &alone, Some(Observer { see: &mut add, with_instants: false })).await?;
            }
            overview.statistics.extend(statistics.into_iter().filter(|_| !self.trace.seat(id).is_baseline));
            peak(source, self.trace.origin(id), &kept, &mut overview.peak);

            overview.facts.extend(source.groups.iter().map(|group| {
                let facts = source.particulars.facts.iter().filter(|it| Some(it.0) == group.process);
                facts.flat_map(|it| &it.1).map(|(title, text)| ((*title).into(), text.clone())).collect()
            }));
            let files = needs(source).into_iter();
            overview.files.extend(files.map(|it| FileStatus {
                is_at_hand: it.found.is_some(),
                is_binary: it.is_binary,
                path: it.file,
            }));
        }
        overview.files.dedup();
        Ok(overview)
    }
}
