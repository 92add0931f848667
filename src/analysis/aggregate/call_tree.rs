//! A tree of stacks with their sums.

use std::{borrow::Cow, rc::Rc};

use model::{StackId, Stacks};
use store::for_each;

use super::metric_set::{MetricSet, SummedMetric, add};
use crate::keys::table::{KeyId, Keys};

pub struct CallTree {
    pub keys: Rc<Keys>,
    pub metric_set: MetricSet,
    pub tree: Stacks<KeyId>,
    /// Whether its wall time comes from slices. Samples may have a metric of that name too.
    pub has_slices: bool,
    /// For each stack, its own sums and then its totals.
    sums: Vec<f64>,
    width: usize,
    /// For each stack, its first callee and its next sibling, among those that weigh anything.
    family: Vec<[StackId; 2]>,
}

impl CallTree {
    pub fn new(keys: Rc<Keys>, metric_set: MetricSet) -> Self {
        let width = metric_set.width();
        Self {
            keys,
            metric_set,
            tree: Stacks::default(),
            has_slices: false,
            sums: vec![0.0; 2 * width],
            width,
            family: Vec::new(),
        }
    }

    /// For keys that come from events.
    #[inline]
    pub fn growing_keys(&mut self) -> &mut Keys {
        Rc::get_mut(&mut self.keys).expect("only the keys of frames are shared")
    }

    #[inline]
    pub fn push(&mut self, caller: StackId, key: KeyId) -> StackId {
        let stack = self.tree.push(caller, key);
        self.sums.resize(self.tree.count() * 2 * self.width, 0.0);
        stack
    }

    /// How far apart the stacks' own sums are in [`Self::cells`]. Those of the empty stack are thrown away.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        2 * self.width
    }

    #[inline(always)]
    pub fn cells(&mut self) -> &mut [f64] {
        &mut self.sums
    }

    /// Works out the totals.
    pub fn finish(&mut self) {
        let Self { tree, sums, width, family, metric_set, .. } = self;
        tree.seal();
        sums[..*width].fill(0.0);
        *family = vec![[StackId::EMPTY; 2]; tree.count()];
        for_each(tree.steps_from(0).rev(), |(stack, caller, _)| {
            let (before, rest) = sums.split_at_mut(stack.index() * 2 * *width);
            let (self_weight, total) = rest[..2 * *width].split_at_mut(*width);
            metric_set.add_to_total(self_weight, total);
            if total.iter().any(|&sum| sum != 0.0) || family[stack.index()][0] != StackId::EMPTY {
                add(&mut before[(2 * caller.index() + 1) * *width..][..*width], total);
                family[stack.index()][1] = std::mem::replace(&mut family[caller.index()][0], stack);
            }
        });
    }

    /// Its own, then its totals.
    #[inline]
    pub fn sums(&self, stack: StackId) -> &[f64] {
        &self.sums[stack.index() * self.stride()..][..self.stride()]
    }

    #[inline]
    pub fn own(&self, stack: StackId) -> &[f64] {
        &self.sums(stack)[..self.width]
    }

    #[inline]
    pub fn total(&self, stack: StackId) -> &[f64] {
        &self.sums(stack)[self.width..]
    }

    /// The value of a metric on one side, scaled as the comparison asks, but not by calls.
    pub fn scaled(&self, metric: &SummedMetric, sums: &[f64], side: usize) -> f64 {
        let (metric_set, whole) = (&self.metric_set, self.total(StackId::EMPTY));
        let wholes = || [0, side].map(|side| metric.of(metric_set.of_side(whole, side)));
        let is_scaled = metric.is_sum() && metric_set.reading.is_compared();
        metric.of(metric_set.of_side(sums, side))
            * if is_scaled { metric_set.reading.factor(side, wholes) } else { 1.0 }
    }

    /// The first metric on the baseline and on the side in focus, which are one if nothing is compared.
    pub fn pair(&self, sums: &[f64]) -> [f64; 2] {
        let value = |side| self.metric_set.list.first().map_or(0.0, |metric| self.scaled(metric, sums, side));
        [0, self.metric_set.reading.focus].map(value)
    }

    /// How much room sums get. It is the mean of the pair, so that what is gone still has some, and it holds children that
    /// ran side by side.
    pub fn weight(&self, sums: &[f64]) -> f64 {
        let mut sums = Cow::Borrowed(sums);
        self.metric_set.overlap.inspect(|_| self.metric_set.unfold_overlap(sums.to_mut()));
        let [baseline, focus] = self.pair(&sums);
        baseline.midpoint(focus)
    }

    #[inline]
    pub fn key(&self, stack: StackId) -> KeyId {
        self.tree.split(stack).map_or(KeyId::ALL, |(_, key)| key)
    }

    #[inline]
    pub fn first_callee(&self, stack: StackId) -> Option<StackId> {
        Some(self.family[stack.index()][0]).filter(|&stack_id| stack_id != StackId::EMPTY)
    }

    #[inline]
    pub fn next_sibling(&self, stack: StackId) -> Option<StackId> {
        Some(self.family[stack.index()][1]).filter(|&stack_id| stack_id != StackId::EMPTY)
    }

    pub fn callees(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        std::iter::successors(self.first_callee(stack), |&callee| self.next_sibling(callee))
    }

    /// The stacks that have weight of their own.
    pub fn leaves(&self) -> impl Iterator<Item = StackId> {
        self.tree.steps_from(0).map(|step| step.0).filter(|&stack| self.own(stack).iter().any(|&sum| sum != 0.0))
    }
}
