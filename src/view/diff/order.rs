//! The order of the rows of What changed.

use std::cmp::Ordering;

use api::diff::DiffRow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffColumn {
    Name,
    Before,
    After,
    Delta,
    Percent,
    /// The absolute difference. What may be chance counts as smallest.
    Size,
    Significance,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DiffOrder {
    /// What got slower and then what got faster, each with the largest change first and the noise last.
    #[default]
    SlowerFirst,
    Descending(DiffColumn),
    Ascending(DiffColumn),
}

impl DiffColumn {
    fn compare(self, a: &DiffRow, b: &DiffRow) -> Ordering {
        let by = |value: fn(&DiffRow) -> f64| value(a).total_cmp(&value(b));
        match self {
            Self::Name => a.row_key.name.to_lowercase().cmp(&b.row_key.name.to_lowercase()),
            Self::Before => by(|change| change.self_weight[0]),
            Self::After => by(|change| change.self_weight[1]),
            Self::Delta => by(DiffRow::delta),
            Self::Percent => by(|change| change.delta() / change.self_weight[0].abs()),
            Self::Size => b.may_be_chance().cmp(&a.may_be_chance()).then(by(|change| change.delta().abs())),
            Self::Significance => b.is_noise().cmp(&a.is_noise()).then(b.needs_more_runs().cmp(&a.needs_more_runs())),
        }
    }
}

impl DiffOrder {
    /// `rows` are as in the diff, whose order settles ties.
    pub fn sorted(self, rows: &[DiffRow]) -> Vec<&DiffRow> {
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by(|a, b| match self {
            Self::SlowerFirst => (a.delta() < 0.0).cmp(&(b.delta() < 0.0)),
            Self::Descending(column) => column.compare(b, a),
            Self::Ascending(column) => column.compare(a, b),
        });
        rows
    }

    /// Clicks on a heading go through both directions, and then back to the default.
    #[must_use]
    pub fn after_click_on(self, column: DiffColumn) -> Self {
        let [first, second] = match column {
            DiffColumn::Name => [Self::Ascending(column), Self::Descending(column)],
            _ => [Self::Descending(column), Self::Ascending(column)],
        };
        match self {
            _ if self == first => second,
            _ if self == second => Self::SlowerFirst,
            _ => first,
        }
    }
}
