//! `spanloom diff`: what changed, and whether the gate passes.

mod formats;
mod incomplete;

use analysis::compare::statistics::RunStatistics;
use api::{
    diff::{RunValues, Runs, RunsRequest},
    query::RowKey,
    units::{amount, counted},
};

use crate::{
    Failure, Status,
    args::{DiffArgs, Selection},
    gate::{Thresholds, Verdict, Verdicts, budget::BudgetResult, has_enough_runs, limit::Limit, mean},
    open::{explain, open},
    output::{Format, print, rows_left_out},
    system::System,
};

const FAIL_ABOVE: f64 = 0.05;
const MIN_CHANGE: Limit = Limit::Share(0.01);

struct Row {
    /// None for the total.
    function: Option<RowKey>,
    sides: [RunStatistics; 2],
    /// None if the runs are too few to test it.
    verdict: Option<Verdict>,
}

impl Row {
    fn new(function: Option<RowKey>, values: &RunValues, verdict: Option<Verdict>) -> Self {
        Self { function, sides: values.each_ref().map(|values| RunStatistics::of(values.iter().copied())), verdict }
    }

    fn delta(&self) -> f64 {
        self.sides[1].mean - self.sides[0].mean
    }

    fn has_passed(&self) -> bool {
        self.verdict.is_none_or(|verdict| verdict == Verdict::Passed)
    }
}

struct Outcome {
    verdict: Verdict,
    /// What a growth counts as. Against an incomplete baseline it proves nothing.
    worst_change: Verdict,
    /// Sentences that explain it.
    reasons: Vec<String>,
    /// The total, and then the worst and largest changes. There are none without a baseline.
    rows: Vec<Row>,
    budgets: Vec<BudgetResult>,
}

impl Outcome {
    fn add(&mut self, verdict: Verdict, reason: String) {
        self.verdict = self.verdict.max(verdict);
        self.reasons.push(reason);
    }

    fn check_budgets(&mut self, args: &DiffArgs, runs: &Runs) -> Result<(), &'static str> {
        let named = args.budget.iter().zip(&runs.matches);
        let named = named.map(|(budget, values)| BudgetResult::of(Some(&budget.pattern), budget.limit, values, runs));
        let total = args.total_budget.map(|limit| BudgetResult::of(None, limit, &runs.whole, runs));
        self.budgets = named.chain(total).collect::<Result<_, _>>()?;
        let failed = || self.budgets.iter().filter(|budget| !budget.is_met());
        let verdict = if failed().all(|budget| budget.needs_baseline) { self.worst_change } else { Verdict::Slower };
        match failed().count() {
            _ if self.budgets.is_empty() => {}
            0 => self.add(Verdict::Passed, "Every budget is met.".into()),
            failed => self.add(verdict, format!("{} failed.", counted(failed as u64, "budget"))),
        }
        Ok(())
    }

    fn check_changes(&mut self, args: &DiffArgs, runs: &Runs) -> Result<(), &'static str> {
        let absolute = args.min_change.unwrap_or(MIN_CHANGE).amount(runs.unit, mean(&runs.whole[0]), None)?;
        let thresholds = Thresholds { relative: args.fail_above.unwrap_or(FAIL_ABOVE), absolute };
        let verdicts = has_enough_runs(&runs.whole).then(|| Verdicts::of(runs, thresholds));
        let verdict_at = |place: usize| verdicts.as_ref().map(|verdicts| verdicts.functions[place]);
        let functions = runs.functions.iter().enumerate();
        let functions = functions.map(|(place, (key, values))| Row::new(Some(key.clone()), values, verdict_at(place)));
        self.rows =
            functions.filter(|row| row.delta().abs() > 1e-12 * row.sides[0].mean.abs() || !row.has_passed()).collect();
        self.rows.sort_by(|a, b| b.verdict.cmp(&a.verdict).then(b.delta().abs().total_cmp(&a.delta().abs())));
        self.rows.insert(0, Row::new(None, &runs.whole, verdicts.as_ref().map(|verdicts| verdicts.whole)));

        let limits =
            format!("more than {}% and {}", (1e6 * thresholds.relative).round() / 1e4, amount(absolute, runs.unit));
        let asks_for_test = self.budgets.is_empty() || args.fail_above.is_some() || args.min_change.is_some();
        let (verdict, reason) = match verdicts.map(|verdicts| verdicts.worst()) {
            Some(Verdict::Slower) => {
                (Verdict::Slower, format!("{} got slower by {limits}.", self.subject(Verdict::Slower)))
            }
            Some(Verdict::Undecided) => {
                let subject = self.subject(Verdict::Undecided);
                (Verdict::Undecided, format!("{subject} may be slower, but the runs vary too much to tell. Add runs."))
            }
            Some(Verdict::Passed) => (Verdict::Passed, format!("Nothing got significantly slower by {limits}.")),
            None if asks_for_test => (
                Verdict::Undecided,
                "One run a side cannot tell a change from noise. Give five, or set budgets.".into(),
            ),
            None => (Verdict::Passed, "With one run a side, only the budgets are checked.".into()),
        };
        self.add(verdict.min(self.worst_change), reason);
        Ok(())
    }

    /// What has this verdict, to start a sentence.
    fn subject(&self, verdict: Verdict) -> String {
        let functions = self.rows[1..].iter().filter(|row| row.verdict == Some(verdict)).count() as u64;
        match (self.rows[0].verdict == Some(verdict), functions) {
            (true, 0) => "The total".into(),
            (true, _) => format!("The total and {}", counted(functions, "function")),
            (false, _) => counted(functions, "function"),
        }
    }
}

pub async fn run(system: &impl System, args: DiffArgs) -> Result<Status, Failure> {
    let has_baseline = !args.files.baseline.is_empty();
    if !has_baseline && args.budget.is_empty() && args.total_budget.is_none() {
        return Err(Failure::usage("diff needs a --baseline, a --budget or a --total-budget."));
    }
    if matches!(args.min_change, Some(Limit::Growth(_))) || matches!(args.total_budget, Some(Limit::Share(_))) {
        return Err(Failure::usage(
            "--min-change takes an amount or a share (1%), and --total-budget an amount or a growth (+10%).",
        ));
    }
    let trace = open(system, &args.files.own, &args.files.baseline).await?;
    let query =
        trace.query(Selection { metric: args.metric.clone(), filter: args.filter.clone(), range: None }, args.all)?;
    let patterns = args.budget.iter().map(|budget| budget.pattern.clone()).collect();
    let runs = trace.ask(RunsRequest { query: query.clone(), patterns }).await?.map_err(explain)?;
    let is_empty = |values: &[f64]| values.is_empty() || values.contains(&0.0);
    if is_empty(&runs.whole[1]) || has_baseline && is_empty(&runs.whole[0]) {
        return Err(format!(
            "One of the runs has nothing in the metric {}. Check the files, --metric and --filter.",
            runs.metric
        )
        .into());
    }

    let incomplete = incomplete::find(&trace, &query, &runs).await?;
    let worst_change = if incomplete.is_baseline_affected { Verdict::Undecided } else { Verdict::Slower };
    let (reasons, rows, budgets) = Default::default();
    let mut outcome = Outcome { verdict: Verdict::Passed, worst_change, reasons, rows, budgets };
    outcome.check_budgets(&args, &runs).map_err(Failure::usage)?;
    if has_baseline {
        outcome.check_changes(&args, &runs).map_err(Failure::usage)?;
    }
    incomplete.reasons.into_iter().for_each(|reason| outcome.add(Verdict::Undecided, reason));
    for (side, title) in ["baseline's", "current build's"].into_iter().enumerate() {
        let (files, count) = (runs.files[side], runs.whole[side].len());
        let summed = format!("The {title} {files} files are summed as the parts of {}.", counted(count as u64, "run"));
        outcome.reasons.extend((files > count).then_some(summed));
    }
    let deciding = outcome.rows.iter().skip(1).filter(|row| !row.has_passed()).count();
    let shown = deciding.saturating_add(args.limit as usize).saturating_add(1).min(outcome.rows.len());
    let left_out = outcome.rows.drain(shown..).len() as u64;
    let format = Format::from(&args.format);
    print(system, format, &formats::write(&outcome, &runs, format), rows_left_out(left_out))?;
    Ok(match outcome.verdict {
        Verdict::Passed => Status::Success,
        Verdict::Undecided => Status::Undecided,
        Verdict::Slower => Status::Slower,
    })
}
