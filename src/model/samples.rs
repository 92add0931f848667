//! Samples: stacks with weights, in metrics that their file declares.

use std::{hash::BuildHasher, rc::Rc};

use api::trace::{Metric, Unit};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use store::{Packed, record};

use crate::{
    ids::{ArgsId, StackId},
    row::Row,
    runs::Runs,
};

record! {
    pub struct Sample {
        /// Zero, as is the duration, if its track is not timed.
        pub time: i64,
        pub duration: i64,
        /// As recorded: see [`crate::TraceFile::shown`].
        pub stack: StackId,
        pub args: Option<ArgsId>,
        pub weights: u32,
    }
}

/// One thread's samples.
pub struct Samples {
    /// In time order, or else in the file's.
    pub list: Packed<Sample>,
    pub is_timed: bool,
    /// The weights are for each nanosecond that a sample lasts.
    pub has_rates: bool,
    /// Each sample has the CPU time that its thread used, even if that is always zero.
    pub has_cpu_deltas: bool,
    /// A slice for each run of samples that share a caller and a function. It is a picture, and is never summed.
    pub chart: Vec<Row>,
    /// What the rows of the chart are made from, unless they came finished.
    pub runs: Option<Rc<Runs>>,
    /// Its stacks are also among the slices of its thread.
    pub is_merged: bool,
}

impl Samples {
    /// What a sample's weights are to be multiplied by.
    #[inline]
    pub fn scale(&self, sample: &Sample) -> f64 {
        if self.has_rates { sample.duration as f64 } else { 1.0 }
    }
}

/// The metrics of a file's samples, and each distinct list of weights once.
#[derive(Default)]
pub struct Metrics {
    pub list: Vec<Metric>,
    /// The one that the file is mainly about.
    pub preferred: usize,
    /// That holds even if it has slices too.
    pub is_main: bool,
    /// It becomes the main one if no slice has a length.
    pub is_main_if_slices_are_empty: bool,
    /// Each list of weights, after its length.
    weights: Vec<f64>,
    lookup: HashTable<u32>,
}

fn weights_at(all: &[f64], start: u32) -> &[f64] {
    &all[start as usize + 1..][..all[start as usize] as usize]
}

fn hash(weights: &[f64]) -> u64 {
    FixedState::default().hash_one(weights.iter().fold(0u64, |hash, weight| hash.rotate_left(21) ^ weight.to_bits()))
}

impl Metrics {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|metric| metric.name == name)
    }

    /// Returns the metric's place in a list of weights.
    pub fn declare(&mut self, name: &str, unit: Unit) -> usize {
        self.position(name).unwrap_or_else(|| {
            self.list.push(Metric::new(name, unit, 0.0));
            self.list.len() - 1
        })
    }

    /// For a metric whose samples are taken whether or not their thread is running.
    pub fn mark_wall_clock(&mut self, place: usize) {
        self.list[place].is_wall_clock = true;
    }

    /// Whether a profiler's samples have the metric at this place. If not, its events are traced one by one.
    pub fn is_sampled(&self, place: usize) -> bool {
        let Some(count) = self.position(Metric::SAMPLES) else { return false };
        let next = |&start: &usize| Some(start + 1 + *self.weights.get(start)? as usize);
        let starts = std::iter::successors(Some(0), next).take_while(|&start| start < self.weights.len());
        let has = |weights: &[f64], place: usize| weights.get(place).is_some_and(|&weight| weight != 0.0);
        starts
            .map(|start| weights_at(&self.weights, start as u32))
            .any(|weights| has(weights, count) && has(weights, place))
    }

    #[inline]
    pub(super) fn record(&mut self, weights: &[f64]) -> u32 {
        self.list.iter_mut().zip(weights).for_each(|(metric, weight)| metric.total += weight);
        self.intern(weights)
    }

    /// It adds nothing to the totals.
    #[inline]
    pub fn intern(&mut self, weights: &[f64]) -> u32 {
        let all = &mut self.weights;
        self.lookup.find(hash(weights), |&start| weights_at(all, start) == weights).copied().unwrap_or_else(|| {
            let start = all.len() as u32;
            all.push(weights.len() as f64);
            all.extend_from_slice(weights);
            self.lookup.insert_unique(hash(weights), start, |&start| hash(weights_at(all, start)));
            start
        })
    }

    /// In the order of the metrics. Those past its end are zero.
    #[inline]
    pub fn weights(&self, sample: &Sample) -> &[f64] {
        weights_at(&self.weights, sample.weights)
    }

    pub(super) fn peak_bytes(&self) -> u64 {
        30 * self.weights.len() as u64
    }
}
