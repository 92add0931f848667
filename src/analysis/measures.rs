//! The metrics that are summed, and the columns that are made of those sums.

use super::{
    language::{Evaluator, Expression, Role, Vocabulary, split_name},
    listing::Refusal,
};
use crate::model::{Metric, Unit};

// The sums of a stack or a row are these, then one for each metric: first its own, then the same for all within it.
/// Slices, or samples.
pub const COUNT: usize = 0;
pub const UNFINISHED: usize = 1;
/// The time of kept slices that lies in children which are filtered out. It is in their total, but in no self time.
pub const FILTERED_OUT: usize = 2;
pub const FIRST_METRIC: usize = 3;

pub struct Measure {
    pub title: String,
    pub unit: Unit,
    /// The places of its metrics among the sums.
    operands: Vec<usize>,
    formula: Option<Expression>,
}

#[derive(Default)]
pub struct Measures {
    pub metrics: Vec<String>,
    pub list: Vec<Measure>,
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
                .map(|it| &it.name)
                .find(|name| without_precision(name).strip_suffix(modifier).is_some_and(|it| names.contains(&it)))
        };
        if let Some((cycles, instructions)) = find(["cycles", "cpu-cycles"]).zip(find(["instructions", "insts"])) {
            formulas.push(format!("IPC{suffix} = `{instructions}` / `{cycles}`"));
            formulas.push(format!("CPI{suffix} = `{cycles}` / `{instructions}`"));
        }
    }
    formulas
}

impl Measures {
    pub fn new(texts: &[String], available: &[Metric]) -> Result<Self, Refusal> {
        let (mut measures, derived) = (Self::default(), derived(available));
        for text in texts {
            if let Some(Metric { name, unit, .. }) = available.iter().find(|metric| metric.name == *text) {
                let operands = vec![measures.add(name)];
                measures.list.push(Measure { title: name.clone(), unit: *unit, operands, formula: None });
                continue;
            }
            let is_named =
                |formula: &&String| split_name(formula).is_some_and(|(name, _)| name.eq_ignore_ascii_case(text));
            let text = derived.iter().find(is_named).unwrap_or(text);
            let formula = Expression::parse(text, Role::Formula, Vocabulary { definitions: &[], metrics: available });
            let formula = formula.map_err(Refusal::Metric)?;
            let operands = formula.metrics.iter().map(|name| measures.add(name)).collect();
            let title = split_name(text).map_or(text.trim(), |(name, _)| name).into();
            measures.list.push(Measure { title, unit: Unit::Real, operands, formula: Some(formula) });
        }
        Ok(measures)
    }

    fn add(&mut self, metric: &str) -> usize {
        self.place_of(metric).unwrap_or_else(|| {
            self.metrics.push(metric.into());
            self.width() - 1
        })
    }

    pub fn place_of(&self, metric: &str) -> Option<usize> {
        self.metrics.iter().position(|name| name == metric).map(|index| FIRST_METRIC + index)
    }

    /// How many sums a stack has of its own.
    pub fn width(&self) -> usize {
        FIRST_METRIC + self.metrics.len()
    }

    /// Adds a stack's own sums to a total.
    #[inline]
    pub fn add_to_total(&self, own: &[f64], total: &mut [f64]) {
        add(total, own);
        if own[FILTERED_OUT] != 0.0 {
            self.place_of(Metric::WALL).into_iter().for_each(|wall| total[wall] += own[FILTERED_OUT]);
        }
    }

    /// The value of the first measure.
    pub fn main(&self, sums: &[f64]) -> f64 {
        self.list.first().map_or(0.0, |measure| measure.of(sums))
    }
}

#[inline]
pub fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Measure {
    pub fn is_sum(&self) -> bool {
        self.formula.is_none()
    }

    /// A formula is applied to sums, never summed itself.
    #[inline]
    pub fn of(&self, sums: &[f64]) -> f64 {
        match &self.formula {
            None => sums[self.operands[0]],
            Some(formula) => {
                Evaluator::new(formula, &[]).of_sums(&self.operands.iter().map(|&it| sums[it]).collect::<Vec<_>>())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_and_instructions_give_ipc_and_cpi() {
        let metrics =
            ["instructions", "cpu-cycles"].map(|name| Metric { name: name.into(), unit: Unit::Count, total: 0.0 });
        let measures = Measures::new(&["ipc".into(), "CPI".into()], &metrics).unwrap();
        let sums = [&[0.0; FIRST_METRIC][..], &[8.0, 2.0]].concat();
        assert_eq!(
            measures.list.iter().map(|it| (&*it.title, it.of(&sums))).collect::<Vec<_>>(),
            [("IPC", 4.0), ("CPI", 0.25)]
        );
        assert!(derived(&metrics[..1]).is_empty());
    }
}
