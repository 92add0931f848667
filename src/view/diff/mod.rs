//! Differences in words, and the list of what changed as Markdown.

pub mod order;

use api::{
    diff::{Diff, DiffRow},
    query::Comparison,
    trace::Unit,
    units::{amount, counted, is_named_for_unit, short_value},
};

use self::order::{DiffColumn, DiffOrder};
use crate::{markdown::code_in_table, rows::title_of};

/// Calls that are this much more, or this much slower, are worth saying.
const NOTABLE: f64 = 1.02;

pub fn signed(delta: f64, unit: Unit) -> String {
    format!(
        "{}{}",
        if delta < 0.0 {
            "−"
        } else if delta > 0.0 {
            "+"
        } else {
            ""
        },
        amount(delta.abs(), unit)
    )
}

pub fn ratio(ratio: f64) -> String {
    if ratio > Comparison::MAX_RATIO { format!("×>{}", Comparison::MAX_RATIO) } else { format!("×{ratio:.3}") }
}

/// Such as "+12%". Nothing where there was nothing before, or there is no change.
pub fn percent(delta: f64, baseline: f64) -> String {
    let sign = if delta < 0.0 { "−" } else { "+" };
    match (delta / baseline).abs() {
        _ if baseline == 0.0 || delta == 0.0 => String::new(),
        share @ ..0.0995 => format!("{sign}{:.1}%", 100.0 * share),
        share @ 0.995..1.0 if delta < 0.0 => format!("{sign}{:.1}%", (1000.0 * share).floor() / 10.0),
        share @ ..9.995 => format!("{sign}{:.0}%", 100.0 * share),
        _ => format!("×{}", short_value(((baseline + delta) / baseline).round())),
    }
}

/// One side's value, with its spread over the runs.
pub fn with_spread(change: &DiffRow, side: usize, unit: Unit) -> String {
    let spread = change.deviation[side].map_or(String::new(), |deviation| format!(" ± {}", amount(deviation, unit)));
    amount(change.self_weight[side], unit) + &spread
}

/// Why a change should not be believed, if there is a reason.
fn doubt(change: &DiffRow) -> Option<&'static str> {
    if change.is_noise() {
        Some("within the noise")
    } else {
        change.needs_more_runs().then_some("too few runs to tell")
    }
}

/// Whether calls became more or slower. Samples do not say.
pub fn reason(change: &DiffRow, &Diff { unit, is_per_call, .. }: &Diff) -> String {
    let (DiffRow { self_weight, calls, .. }, mut parts) = (change, Vec::new());
    parts.extend(doubt(change).map(String::from));
    parts.extend(change.diff_status.map(|status| status.word().to_owned()));
    if change.is_noise() {
        return parts.join(" · ");
    } else if calls.iter().all(|&count| count > 0.0) {
        let each = [0, 1].map(|side| if is_per_call { self_weight[side] } else { self_weight[side] / calls[side] });
        let [of_calls, of_each] = [calls[1] / calls[0], each[1] / each[0]].map(|ratio| ratio.ln().abs());
        let [calls_before, calls_after] = calls.map(|count| amount(count, Unit::Count));
        if of_calls > 0.0 && (of_calls >= NOTABLE.ln() || of_calls >= of_each) {
            parts.push(format!(
                "{} calls: {calls_before} → {calls_after}",
                if calls[1] > calls[0] { "more" } else { "fewer" }
            ));
        }
        if of_each >= NOTABLE.ln() || of_each > of_calls {
            let ([before, after], word) =
                (each.map(|value| amount(value, unit)), if each[1] > each[0] { "slower" } else { "faster" });
            let place = if of_each > of_calls && of_calls >= NOTABLE.ln() { parts.len() - 1 } else { parts.len() };
            parts.insert(place, format!("{word} calls: mean self {before} → {after}"));
        }
    } else if calls[0] + calls[1] > 0.0 {
        parts.push(counted((calls[0] + calls[1]).ceil() as u64, "call"));
    }
    parts.join(" · ")
}

pub fn headline(Diff { metric, unit, whole, runs, is_by_total, is_per_call, .. }: &Diff) -> String {
    let [before, after] = [0, 1].map(|side| with_spread(whole, side, *unit));
    let means = if *runs == [1; 2] { String::new() } else { format!(" Means of {} and {} runs.", runs[0], runs[1]) };
    if *is_by_total {
        let is_unit = is_named_for_unit(metric.trim_matches(['`', ' ']), *unit);
        let of_metric = if is_unit { String::new() } else { format!(" of {metric}") };
        return format!("Both sides are scaled to {}{of_metric}.{means}", amount(whole.self_weight[0], *unit));
    }
    let (scope, doubt) = (if *is_per_call { "Per call" } else { "In total" }, doubt(whole).unwrap_or_default());
    let mut remarks = vec![signed(whole.delta(), *unit), percent(whole.delta(), whole.self_weight[0]), doubt.into()];
    remarks.retain(|remark| !remark.is_empty());
    format!("{scope}, {metric} went from {before} to {after} ({}).{means}", remarks.join(", "))
}

/// The columns of the list, for the screen and for the Markdown.
pub fn headings(changes: &Diff) -> [(DiffColumn, String); 7] {
    let own = if changes.is_per_call { "Self per call" } else { "Self" };
    let [before, after] = changes.titles.clone().map(|title| format!("{own}, {}", title.to_lowercase()));
    [
        (DiffColumn::Name, "Function".into()),
        (DiffColumn::Before, before),
        (DiffColumn::After, after),
        (DiffColumn::Delta, "Change".into()),
        (DiffColumn::Percent, "%".into()),
        (DiffColumn::Size, "Size".into()),
        (DiffColumn::Significance, "Reason".into()),
    ]
}

/// The `most` largest changes. `subject` says what is compared.
pub fn markdown(subject: &str, changes: &Diff, order: DiffOrder, most: usize) -> String {
    let Diff { unit, rows, left_out, .. } = changes;
    let headline = headline(&Diff { metric: code_in_table(&changes.metric), ..changes.clone() });
    // The size is only a bar.
    let titles = headings(changes).into_iter().filter(|(column, _)| *column != DiffColumn::Size);
    let titles = titles.map(|(_, title)| title).collect::<Vec<_>>().join(" | ");
    let mut text = format!("{}: {headline}\n\n| {titles} |\n|---|--:|--:|--:|--:|---|\n", code_in_table(subject));
    for row in order.sorted(&rows[..most.min(rows.len())]) {
        let cells = [
            code_in_table(&title_of(&row.row_key)),
            with_spread(row, 0, *unit),
            with_spread(row, 1, *unit),
            signed(row.delta(), *unit),
            percent(row.delta(), row.self_weight[0]),
            reason(row, changes),
        ];
        text += &format!("| {} |\n", cells.join(" | "));
    }
    match rows.len().saturating_sub(most) + left_out {
        0 => text,
        more => format!("{text}\nAnd {}.\n", counted(more as u64, "smaller change")),
    }
}
