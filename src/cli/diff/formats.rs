//! The outcome of `spanloom diff` in each format.

use analysis::compare::statistics::RunStatistics;
use api::{
    diff::Runs,
    sql::Value,
    trace::Unit,
    units::{amount, counted},
};
use serde_json::json;
use spanloom::export::csv::scale;
use view::{
    diff::{percent, signed},
    rows::title_of,
};

use super::{Outcome, Row};
use crate::{
    gate::{Verdict, budget::BudgetResult},
    output::{self, Document, Format, Kind, Table},
};

const TOTAL: &str = "(total)";

/// Public API: do not rename.
fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Undecided => "undecided",
        Verdict::Slower => "slower",
    }
}

fn budget_word(budget: &BudgetResult) -> &'static str {
    match budget.value {
        None => "no match",
        Some(_) if budget.is_met() => "passed",
        Some(_) => "over budget",
    }
}

fn deviation(side: RunStatistics) -> Option<f64> {
    side.variance().map(f64::sqrt)
}

/// With its detail.
fn name(row: &Row) -> [String; 2] {
    row.function.as_ref().map_or([TOTAL.into(), String::new()], |key| [title_of(key), key.detail.clone()])
}

fn changes_table(rows: &[Row], unit: Unit) -> Table {
    let numbers = ["Baseline", "Current", "Change", "%"].map(|title| (title, Kind::Number));
    let mut table = Table::new([("Verdict", Kind::Words)].into_iter().chain(numbers).chain([("Function", Kind::Name)]));
    for row in rows {
        let spread =
            |side| deviation(side).map(|deviation| format!(" ± {}", amount(deviation, unit))).unwrap_or_default();
        let [before, after] = row.sides.map(|side| amount(side.mean, unit) + &spread(side));
        let verdict = row.verdict.filter(|_| !row.has_passed()).map_or("", word);
        let share = if row.sides[0].mean == 0.0 { "new".into() } else { percent(row.delta(), row.sides[0].mean) };
        table.rows.push(vec![
            verdict.into(),
            before,
            after,
            signed(row.delta(), unit),
            share,
            name(row).join("  ").trim_end().into(),
        ]);
    }
    table
}

fn budgets_table(budgets: &[BudgetResult], unit: Unit) -> Table {
    let mut table = Table::new([
        ("Verdict", Kind::Words),
        ("Total", Kind::Number),
        ("Budget", Kind::Number),
        ("Function", Kind::Name),
    ]);
    for budget in budgets {
        let value = budget.value.map(|value| amount(value, unit)).unwrap_or_default();
        let name = budget.pattern.as_deref().unwrap_or(TOTAL);
        table.rows.push(vec![budget_word(budget).into(), value, amount(budget.limit, unit), name.into()]);
    }
    table
}

fn document(Outcome { verdict, reasons, rows, budgets, .. }: &Outcome, runs: &Runs, format: Format) -> String {
    let mut document = Document::new(format);
    let title = match verdict {
        Verdict::Passed => "Passed",
        Verdict::Undecided => "Undecided",
        Verdict::Slower => "Failed",
    };
    document.heading(&format!("{title}. {}", reasons.join(" ")));
    if !budgets.is_empty() {
        document.table(&budgets_table(budgets, runs.unit));
    }
    if !rows.is_empty() {
        let [before, after] = runs.whole.each_ref().map(|values| counted(values.len() as u64, "run"));
        let spread = if rows[0].verdict.is_some() { ", as mean ± standard deviation" } else { "" };
        document.paragraph(&format!(
            "Self values ({}) over {before} of the baseline and {after} of the current build{spread}:",
            runs.metric
        ));
        document.table(&changes_table(rows, runs.unit));
    }
    document.finish()
}

fn csv(outcome: &Outcome, unit: Unit) -> String {
    let (scale, suffix) = scale(Some(unit));
    let line = |[name, detail]: [String; 2], verdict: Option<&'static str>, numbers: [Option<f64>; 3]| {
        let numbers = numbers.map(|number| number.map(|number| number * scale).into());
        [Value::from(name), detail.into(), verdict.into()].into_iter().chain(numbers)
    };
    let changes = outcome.rows.iter().flat_map(|row| {
        line(name(row), row.verdict.map(word), [Some(row.sides[0].mean), Some(row.sides[1].mean), None])
    });
    let budgets = outcome.budgets.iter().flat_map(|budget| {
        let name = budget.pattern.as_deref().unwrap_or(TOTAL).into();
        line([name, String::new()], Some(budget_word(budget)), [None, budget.value, Some(budget.limit)])
    });
    let titles = ["Baseline", "Current", "Budget"].map(|title| format!("{title}{suffix}"));
    output::csv(&[["Name", "Detail", "Verdict"].map(String::from), titles].concat(), changes.chain(budgets).collect())
}

fn json(Outcome { verdict, reasons, rows, budgets, .. }: &Outcome, runs: &Runs) -> String {
    let (scale, unit) = match runs.unit {
        Unit::Time(scale) => (scale, "ns"),
        Unit::Size(scale) => (scale, "bytes"),
        _ => (1.0, "count"),
    };
    let side = |side: RunStatistics| json!({"mean": side.mean * scale, "deviation": deviation(side).map(|value| value * scale)});
    let row = |row: &Row| {
        let ([name, detail], [baseline, current]) = (name(row), row.sides.map(side));
        json!({"name": name, "detail": detail, "baseline": baseline, "current": current, "verdict": row.verdict.map(word)})
    };
    let budget = |budget: &BudgetResult| {
        let value = budget.value.map(|value| value * scale);
        json!({"name": budget.pattern, "value": value, "limit": budget.limit * scale, "verdict": budget_word(budget)})
    };
    output::json(&json!({
        "verdict": word(*verdict),
        "text": reasons.join(" "),
        "metric": runs.metric,
        "unit": unit,
        "runs": {"baseline": runs.whole[0].len(), "current": runs.whole[1].len()},
        "total": rows.first().map(row),
        "rows": rows.iter().skip(1).map(row).collect::<Vec<_>>(),
        "budgets": budgets.iter().map(budget).collect::<Vec<_>>(),
    }))
}

pub fn write(outcome: &Outcome, runs: &Runs, format: Format) -> String {
    match format {
        Format::Text | Format::Markdown => document(outcome, runs, format),
        Format::Csv => csv(outcome, runs.unit),
        Format::Json => json(outcome, runs),
    }
}
