//! Limits on the total of a function or of the whole. They need no statistics, so one run is enough.

use std::str::FromStr;

use api::diff::{RunValues, Runs};

use super::{limit::Limit, mean};

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub pattern: String,
    pub limit: Limit,
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (pattern, limit) = text.rsplit_once('=').ok_or("a budget is written as parse=20ms")?;
        Ok(Self { pattern: pattern.trim().into(), limit: limit.trim().parse()? })
    }
}

pub struct BudgetResult {
    /// None for the total.
    pub pattern: Option<String>,
    /// The mean of the current runs. None if no function matches.
    pub value: Option<f64>,
    pub limit: f64,
    pub needs_baseline: bool,
}

impl BudgetResult {
    pub fn of(pattern: Option<&str>, limit: Limit, values: &RunValues, runs: &Runs) -> Result<Self, &'static str> {
        let baseline = (!values[0].is_empty()).then(|| mean(&values[0]));
        Ok(Self {
            pattern: pattern.map(String::from),
            value: Some(mean(&values[1])).filter(|&value| value != 0.0),
            needs_baseline: matches!(limit, Limit::Growth(_)),
            limit: limit.amount(runs.unit, mean(&runs.whole[1]), baseline)?,
        })
    }

    /// A name that is misspelt or was changed must not pass for ever.
    pub fn is_met(&self) -> bool {
        self.value.is_some_and(|value| value <= self.limit * (1.0 + 1e-12))
    }
}
