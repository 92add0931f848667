//! The one shape of every table: what is asked for, and the rows that come back.

use api::{
    query::DiffMode,
    table::{Column, ColumnInfo},
    trace::{Metric, Unit},
};

use crate::{aggregate::metric_set::MetricSet, compare::reading::SideScaling};

/// Of the stack that one row lists.
pub(crate) const MAX_FRAMES: usize = 256;

/// `whole` holds the totals that shares are of.
pub fn column_info(column: Column, metric_set: &MetricSet, whole: Option<&[f64]>) -> ColumnInfo {
    let mut info = ColumnInfo::new(column, column.title().into(), None);
    match column {
        Column::Total(index) | Column::SelfWeight(index) => {
            let Some(metric) = metric_set.list.get(usize::from(index)) else { return info };
            if whole.is_none() {
                info.title = if metric.title == Metric::WALL { "Duration".into() } else { metric.title.clone() };
            } else if metric_set.list.len() > 1 {
                info.title = format!("{} {}", info.title, metric.title);
            }
            (info.unit, info.whole) =
                (Some(metric.unit), whole.filter(|_| metric.is_sum()).map(|sums| metric.of(sums)));
        }
        Column::Count => info.unit = Some(Unit::Count),
        Column::Name | Column::Track | Column::Stack => {}
        _ => info.unit = Some(Unit::NANOSECONDS),
    }
    info
}

pub fn column_on_side(info: ColumnInfo, side: usize, reading: &SideScaling) -> ColumnInfo {
    if !reading.is_compared() {
        return info;
    }
    let (form, name) = (if side == 0 { DiffMode::Absolute } else { reading.form }, reading.title(side).to_lowercase());
    let mark = if form == DiffMode::Delta { "Δ" } else { "×" };
    let title = match form {
        DiffMode::Absolute => format!("{}, {name}", info.title),
        _ if reading.sides().len() > 2 => format!("{} {mark} {name}", info.title),
        _ => format!("{} {mark}", info.title),
    };
    let unit = if form == DiffMode::Ratio { Some(Unit::Real) } else { info.unit };
    ColumnInfo { title, unit, whole: None, side: Some(side as u8), form, ..info }
}
