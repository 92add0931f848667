//! How many rows a scan will give, and at what cost. SQLite orders its joins by these.

use itertools::Itertools;

use super::index::partition_index;
use crate::{
    relation::{Comparison, Constraint, Estimate, Operator},
    table::{Table, Values},
};

/// The cost of testing a row, where giving one to SQLite costs 1.
const TEST_COST: f64 = 0.05;
const SORT_COST: f64 = 0.5;
/// Of a binary search through an index, with a share of building that.
const INDEX_COST: f64 = 25.0;
const ASSUMED_LIST_LEN: f64 = 10.0;
const ASSUMED_FUNCTION_ROWS: f64 = 20.0;

pub fn distinct(table: &Table, column: usize) -> usize {
    let (column, rows) = (&table.columns[column], table.partitions.row_count() as usize);
    let count = column.distinct.unwrap_or_else(|| match &column.values {
        Values::RowNumber => rows,
        Values::PerPartition(value) => {
            partition_index(table, column, value).iter().map(|&partition| value(partition as usize)).dedup().count()
        }
        Values::Dictionary { count, .. } => *count,
        Values::Integers { .. } | Values::PerRow(_) => rows / 2,
    });
    count.min(rows).max(1)
}

/// The share of the rows that a constraint keeps.
fn selectivity(table: &Table, constraint: &Constraint) -> f64 {
    let of_one_value = || 1.0 / distinct(table, constraint.column) as f64;
    match constraint.operator {
        Operator::Compare(Comparison::Equal) => of_one_value(),
        Operator::In => (ASSUMED_LIST_LEN * of_one_value()).min(0.5),
        Operator::Compare(Comparison::NotEqual) | Operator::IsNotNull => 0.9,
        Operator::Compare(_) | Operator::IsNull => 0.3,
        Operator::Like | Operator::Glob | Operator::Regexp => 0.1,
    }
}

pub fn estimate(table: &Table, constraints: &[Constraint], is_sorted: bool) -> Estimate {
    let all = if table.rows_for.is_some() { ASSUMED_FUNCTION_ROWS } else { table.partitions.row_count().into() };
    let (mut rows, mut tested, mut setup) = (all, all, 1.0);
    for constraint in constraints {
        let share = selectivity(table, constraint);
        rows *= share;
        match table.columns[constraint.column].values {
            Values::RowNumber => tested *= share,
            Values::PerPartition(_) | Values::Integers { rises_in_partition: true, .. } => {
                (tested, setup) = (tested * share, setup + 4.0);
            }
            _ if constraint.is_equality() && !constraint.is_constant => {
                (tested, setup) = (tested * share, setup + INDEX_COST)
            }
            _ => {}
        }
    }
    let setup = if tested <= 1.0 && setup < INDEX_COST { 1.0 } else { setup };
    let rows = rows.max(1.0);
    Estimate { cost: setup + tested * TEST_COST + rows * if is_sorted { 1.0 + SORT_COST } else { 1.0 }, rows }
}
