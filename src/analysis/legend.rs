//! What the timeline's colours stand for, with the calls and the time of each.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Analyzer, Coloring, Column, Lens, Refusal, keys::KeyId};
use crate::model::{Color, Unit};

const MOST_ENTRIES: usize = 120;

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
    pub own: f64,
}

impl Analyzer {
    /// Such as phases of a compiler, and brackets around functions.
    fn names_that_are_no_steps(&self) -> HashSet<&str> {
        let all = self.trace.sources().map(|it| &it.1.labels);
        all.flat_map(|labels| labels.iter().filter(|it| !it.effort.is_step()).map(|it| labels.text(it.name))).collect()
    }

    pub async fn legend(&self, lens: &Lens, coloring: &Coloring) -> Result<Legend, Refusal> {
        let painter = self.painter(coloring).await;
        let (sheet, pale) = (self.groups(&coloring.inquiry(lens.clone())).await?, self.pale_groups(coloring));
        let (keys, value) = (&sheet.profile.keys, |entry, column| sheet.value(entry, column).unwrap_or(0.0));
        let listed = sheet.entries.iter().filter(|it| it.key != KeyId::FILTERED_OUT);
        let entry = |entry| {
            let (count, total) = (value(entry, Column::Count) as u64, value(entry, Column::Total(0)));
            let heading = keys.heading(entry.key);
            let (color, is_pale) = (painter.color(&heading.name, heading.color), pale.contains(&*heading.name));
            LegendEntry {
                name: heading.name,
                test: heading.test,
                color,
                is_pale,
                count,
                total,
                own: value(entry, Column::Own(0)),
            }
        };
        let (busy, pale): (Vec<_>, _) = listed.clone().take(MOST_ENTRIES).map(entry).partition(|it| !it.is_pale);
        let rest = listed.clone().skip(MOST_ENTRIES).fold((0, 0, 0.0), |sums, it| {
            (sums.0 + 1, sums.1 + value(it, Column::Count) as u64, sums.2 + value(it, Column::Own(0)))
        });

        let (mut steps, others) =
            (listed.map(|it| value(it, Column::Count)).sum::<f64>(), self.names_that_are_no_steps());
        if !others.is_empty() {
            let names = self.groups(&Coloring::default().inquiry(lens.clone())).await?;
            let are_others = names.entries.iter().filter(|it| others.contains(names.profile.keys.name(it.key)));
            steps -= are_others.filter_map(|it| names.value(it, Column::Count)).sum::<f64>();
        }
        let unit_of_samples =
            sheet.profile.measures.list.first().map(|it| it.unit).filter(|_| !sheet.profile.has_slices);
        Ok(Legend { entries: [busy, pale].concat(), rest, steps: steps as u64, unit_of_samples })
    }
}
