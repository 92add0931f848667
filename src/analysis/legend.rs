//! What the timeline's colours stand for, with the calls and the time of each.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Analyzer, Coloring, Column, QueryError, Scope, keys::KeyId};
use crate::model::{Color, Unit};

const MAX_ENTRIES: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// Those at work first, and then the most first.
    pub entries: Vec<LegendEntry>,
    /// How many more there are, their slices, and their self.
    pub rest: (u32, u64, f64),
    /// How many slices are steps of the program.
    pub steps: u64,
    /// None if it counts no slices.
    pub unit_of_samples: Option<Unit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendEntry {
    pub name: String,
    /// A filter that keeps its events.
    pub test: String,
    pub color: Color,
    pub is_pale: bool,
    pub count: u64,
    pub total: f64,
    pub self_weight: f64,
}

impl Analyzer {
    /// Such as phases of a compiler, and brackets around functions.
    fn names_that_are_no_steps(&self) -> HashSet<&str> {
        let all = self.trace.files().map(|it| &it.1.frame_table);
        all.flat_map(|frame_table| {
            frame_table.iter().filter(|frame| !frame.activity.is_step()).map(|frame| frame_table.text(frame.name))
        })
        .collect()
    }

    pub async fn legend(&self, scope: &Scope, coloring: &Coloring) -> Result<Legend, QueryError> {
        let painter = self.painter(coloring).await;
        let (sorted_rows, pale) = (self.groups(&coloring.query(scope.clone())).await?, self.pale_groups(coloring));
        let (keys, value) =
            (&sorted_rows.call_tree.keys, |entry, column| sorted_rows.value(entry, column).unwrap_or(0.0));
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
            (listed.map(|entry| value(entry, Column::Count)).sum::<f64>(), self.names_that_are_no_steps());
        if !others.is_empty() {
            let names = self.groups(&Coloring::default().query(scope.clone())).await?;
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
}
