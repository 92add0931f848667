//! What the timeline's colours stand for, with the calls and the time of each.

use api::{
    legend::{Coloring, Legend, LegendEntry},
    query::{QueryError, Scope},
    table::Column,
};
use foldhash::HashSet;

use super::colors::{cached_painter, color_groups, pale_groups};
use crate::{context::Context, keys::table::KeyId};

const MAX_ENTRIES: usize = 120;

/// Such as phases of a compiler, and brackets around functions.
fn names_that_are_no_steps(context: &Context) -> HashSet<&str> {
    let all = context.trace.files().map(|(_, file)| &file.frame_table);
    all.flat_map(|frame_table| {
        frame_table.iter().filter(|frame| !frame.activity.is_step()).map(|frame| frame_table.text(frame.name))
    })
    .collect()
}

pub async fn legend(context: &Context, scope: &Scope, coloring: &Coloring) -> Result<Legend, QueryError> {
    let painter = cached_painter(context, coloring).await;
    let (sorted_rows, pale) =
        (color_groups(context, &coloring.query(scope.clone())).await?, pale_groups(context, coloring));
    let (keys, value) = (&sorted_rows.call_tree.keys, |entry, column| sorted_rows.value(entry, column).unwrap_or(0.0));
    let listed = sorted_rows.entries.iter().filter(|entry| entry.key != KeyId::FILTERED_OUT);
    let entry = |entry| {
        let (count, total) = (value(entry, Column::Count) as u64, value(entry, Column::Total(0)));
        let row_key = keys.row_key(entry.key);
        let (color, is_pale) = (painter.color(&row_key.name, row_key.color), pale.contains(&*row_key.name));
        LegendEntry {
            name: row_key.name,
            test: row_key.test,
            color,
            is_pale,
            count,
            total,
            self_weight: value(entry, Column::SelfWeight(0)),
        }
    };
    let (busy, pale): (Vec<_>, _) = listed.clone().take(MAX_ENTRIES).map(entry).partition(|entry| !entry.is_pale);
    let rest = listed.clone().skip(MAX_ENTRIES).fold((0, 0, 0.0), |sums, entry| {
        (sums.0 + 1, sums.1 + value(entry, Column::Count) as u64, sums.2 + value(entry, Column::SelfWeight(0)))
    });

    let (mut steps, others) =
        (listed.map(|entry| value(entry, Column::Count)).sum::<f64>(), names_that_are_no_steps(context));
    if !others.is_empty() {
        let names = color_groups(context, &Coloring::default().query(scope.clone())).await?;
        let are_others = names.entries.iter().filter(|entry| others.contains(names.call_tree.keys.name(entry.key)));
        steps -= are_others.filter_map(|entry| names.value(entry, Column::Count)).sum::<f64>();
    }
    let unit_of_samples = sorted_rows
        .call_tree
        .metric_set
        .list
        .first()
        .map(|metric| metric.unit)
        .filter(|_| !sorted_rows.call_tree.has_slices);
    Ok(Legend { entries: [busy, pale].concat(), rest, steps: steps as u64, unit_of_samples })
}
