//! The metrics that are summed, and the columns that are made of those sums.

use api::{
    expr::{ExpressionRole, split_name},
    query::{DiffStatus, QueryError},
    trace::{Metric, Unit},
};

use crate::{
    compare::reading::SideScaling,
    expr::{
        dimension::unit_of_formula,
        evaluate::Evaluator,
        parse::{Expression, Vocabulary},
    },
};

// The sums of a side are these, then one for each metric. A stack or a row has those of each side: first its own, then
// the same for all within it.
/// Slices, or samples.
pub const COUNT: usize = 0;
pub const UNFINISHED: usize = 1;
/// The time of kept slices that lies in children which are filtered out. It is in their total, but in no self time.
pub const FILTERED_OUT: usize = 2;
pub const FIRST_METRIC: usize = 3;

pub struct SummedMetric {
    pub title: String,
    pub unit: Unit,
    /// The places of its metrics among the sums.
    operands: Vec<usize>,
    formula: Option<Expression>,
}

#[derive(Default)]
pub struct MetricSet {
    metrics: Vec<(String, Unit)>,
    pub list: Vec<SummedMetric>,
    pub reading: SideScaling,
    /// If children can run side by side: the place of the time that they took beyond that of their parents.
    pub overlap: Option<usize>,
    /// If the CPU time of slices is summed.
    pub thread_cpu: Option<SliceSums>,
    /// Whether a metric uses the elapsed time of slices. It is summed with their CPU time in any case.
    pub uses_wall: bool,
}

/// The places of a metric of slices among the sums of one side.
#[derive(Clone, Copy)]
pub struct SliceSums {
    pub own: usize,
    /// As [`FILTERED_OUT`] is for wall time.
    pub filtered_out: usize,
}

/// perf adds to `cycles:u` how precise the samples are: `cycles:upp`.
fn without_precision(name: &str) -> &str {
    if name.contains(':') { name.trim_end_matches(['p', 'P']).trim_end_matches(':') } else { name }
}

/// The formulas that a trace's counters allow.
pub fn derived(metrics: &[Metric]) -> Vec<String> {
    let mut formulas = Vec::new();
    for (modifier, suffix) in [("", ""), (":u", "_user"), (":k", "_kernel")] {
        let find = |names: [&str; 2]| {
            metrics
                .iter()
                .map(|metric| &metric.name)
                .find(|name| without_precision(name).strip_suffix(modifier).is_some_and(|bare| names.contains(&bare)))
        };
        if let Some((cycles, instructions)) = find(["cycles", "cpu-cycles"]).zip(find(["instructions", "insts"])) {
            formulas.push(format!("IPC{suffix} = `{instructions}` / `{cycles}`"));
            formulas.push(format!("CPI{suffix} = `{cycles}` / `{instructions}`"));
        }
    }
    formulas
}

impl MetricSet {
    pub fn new(texts: &[String], available: &[Metric]) -> Result<Self, QueryError> {
        let (mut metric_set, derived) = (Self::default(), derived(available));
        for text in texts {
            if let Some(metric) = available.iter().find(|metric| metric.name == *text) {
                let operands = vec![metric_set.add(&metric.name, available)];
                metric_set.list.push(SummedMetric {
                    title: metric.title().into(),
                    unit: metric.unit,
                    operands,
                    formula: None,
                });
                continue;
            }
            let is_named =
                |formula: &&String| split_name(formula).is_some_and(|(name, _)| name.eq_ignore_ascii_case(text));
            let text = derived.iter().find(is_named).unwrap_or(text);
            let formula =
                Expression::parse(text, ExpressionRole::Formula, Vocabulary { definitions: &[], metrics: available });
            let formula = formula.map_err(QueryError::Metric)?;
            let operands: Vec<_> = formula.metrics.iter().map(|name| metric_set.add(name, available)).collect();
            let unit =
                unit_of_formula(&formula, &Vec::from_iter(operands.iter().map(|&place| metric_set.unit_at(place))));
            let title = split_name(text).map_or(text.trim(), |(name, _)| name).into();
            metric_set.list.push(SummedMetric { title, unit, operands, formula: Some(formula) });
        }
        metric_set.uses_wall = metric_set.place_of(Metric::WALL).is_some();
        if let Some(own) = metric_set.place_of(Metric::THREAD_CPU) {
            metric_set.add(Metric::WALL, available);
            metric_set.thread_cpu = Some(SliceSums { own, filtered_out: metric_set.add("\0filtered out", &[]) });
        }
        Ok(metric_set)
    }

    /// Those of wall time and of CPU time, as far as they are summed.
    pub fn slice_sums(&self) -> impl Iterator<Item = SliceSums> + use<> {
        let wall = self.place_of(Metric::WALL).map(|own| SliceSums { own, filtered_out: FILTERED_OUT });
        wall.into_iter().chain(self.thread_cpu)
    }

    fn add(&mut self, metric: &str, available: &[Metric]) -> usize {
        self.place_of(metric).unwrap_or_else(|| {
            let unit = available.iter().find(|known| known.name == metric).map_or(Unit::Count, |metric| metric.unit);
            self.metrics.push((metric.into(), unit));
            self.offset(1) - 1
        })
    }

    pub fn allow_for_overlap(&mut self) {
        self.overlap = self.place_of(Metric::WALL).map(|_| self.add("\0overlap", &[]));
    }

    /// For each side, the places of its wall time and of its overlap.
    fn overlaps(&self) -> impl Iterator<Item = (usize, usize)> {
        let first = self.overlap.and_then(|overlap| Some((self.place_of(Metric::WALL)?, overlap)));
        first.into_iter().flat_map(|(wall, overlap)| self.places(wall).zip(self.places(overlap)))
    }

    /// Makes a total what it would be if the children within it had run one after another.
    pub fn unfold_overlap(&self, total: &mut [f64]) {
        self.overlaps().for_each(|(wall, overlap)| total[wall] += std::mem::take(&mut total[overlap]));
    }

    /// Among the sums of one side.
    pub fn place_of(&self, metric: &str) -> Option<usize> {
        self.metrics.iter().position(|(name, _)| *name == metric).map(|index| FIRST_METRIC + index)
    }

    pub fn unit_at(&self, place: usize) -> Unit {
        self.metrics[place - FIRST_METRIC].1
    }

    /// Where the sums of a side start.
    #[inline]
    pub fn offset(&self, side: usize) -> usize {
        side * (FIRST_METRIC + self.metrics.len())
    }

    /// How many sums a stack has of its own.
    pub fn width(&self) -> usize {
        self.offset(self.reading.sides().end)
    }

    /// The place in each side of what is at `place` in the first.
    pub fn places(&self, place: usize) -> impl Iterator<Item = usize> + use<> {
        (place..self.width()).step_by(self.offset(1))
    }

    #[inline]
    pub fn of_side<'a>(&self, sums: &'a [f64], side: usize) -> &'a [f64] {
        &sums[self.offset(side)..self.offset(side + 1)]
    }

    /// Adds a stack's own sums to a total.
    #[inline]
    pub fn add_to_total(&self, self_weight: &[f64], total: &mut [f64]) {
        add(total, self_weight);
        for side in
            self.reading.sides().map(|side| self.offset(side)).filter(|side| self_weight[side + FILTERED_OUT] != 0.0)
        {
            self.place_of(Metric::WALL)
                .into_iter()
                .for_each(|wall| total[side + wall] += self_weight[side + FILTERED_OUT]);
        }
        if let Some(sums) = self.thread_cpu {
            self.places(sums.own)
                .zip(self.places(sums.filtered_out))
                .for_each(|(sum, more)| total[sum] += self_weight[more]);
        }
        if self.overlap.is_some() {
            self.overlaps().for_each(|(wall, overlap)| total[wall] -= self_weight[overlap]);
        }
    }

    /// The value of the first metric, on the side in focus.
    pub fn main(&self, sums: &[f64]) -> f64 {
        self.list.first().map_or(0.0, |metric| metric.of(self.of_side(sums, self.reading.focus)))
    }

    /// Of sums that are on the baseline alone, or on all but it.
    pub fn diff_status(&self, sums: [&[f64]; 2]) -> Option<DiffStatus> {
        let is_on = |side| sums.iter().any(|row| self.of_side(row, side).iter().any(|&sum| sum != 0.0));
        DiffStatus::of(is_on(0), self.reading.sides().skip(1).any(is_on)).filter(|_| self.reading.is_compared())
    }
}

#[inline]
pub fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl SummedMetric {
    pub fn is_sum(&self) -> bool {
        self.formula.is_none()
    }

    /// A formula is applied to sums, never summed itself.
    #[inline]
    pub fn of(&self, sums: &[f64]) -> f64 {
        match &self.formula {
            None => sums[self.operands[0]],
            Some(formula) => Evaluator::new(formula, &[])
                .of_sums(&self.operands.iter().map(|&operand| sums[operand]).collect::<Vec<_>>()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_and_instructions_give_ipc_and_cpi() {
        let metrics = ["instructions", "cpu-cycles"].map(|name| Metric::new(name, Unit::Count, 0.0));
        let metric_set = MetricSet::new(&["ipc".into(), "CPI".into()], &metrics).unwrap();
        let sums = [&[0.0; FIRST_METRIC][..], &[8.0, 2.0]].concat();
        assert_eq!(
            metric_set.list.iter().map(|metric| (&*metric.title, metric.of(&sums))).collect::<Vec<_>>(),
            [("IPC", 4.0), ("CPI", 0.25)]
        );
        assert!(derived(&metrics[..1]).is_empty());
    }
}
