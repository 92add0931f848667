//! Time by name.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::walk::{Visitor, walk};
use crate::{
    model::{Interval, Labels, Slice, Trace},
    store::sorted_by,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub name: String,
    pub count: f64,
    /// Leaves out direct children.
    #[serde(rename = "self")]
    pub own: f64,
    /// Counts a recursive name once per stack.
    pub total: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Name,
    Count,
    Total,
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub column: Column,
    pub descending: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self { column: Column::Own, descending: true }
    }
}

pub struct Table {
    pub rows: Vec<TableRow>,
    /// The sum of all self times, which is all the time that any slice covers, track by track.
    pub busy: f64,
}

/// Floats are exact up to 104 days of nanoseconds, and beyond that they round where integers would overflow.
#[derive(Clone, Copy, Default)]
struct Sums {
    own: f64,
    total: f64,
    count: u32,
    on_stack: u32,
}

struct Accumulator<'a> {
    labels: &'a Labels,
    by_name: Vec<Sums>,
    stack: Vec<usize>,
}

impl Visitor for Accumulator<'_> {
    #[inline(always)]
    fn enter(&mut self, slice: &Slice, weight: i64) {
        let name = self.labels.get(slice.label).name.index();
        if let Some(&parent) = self.stack.last() {
            self.by_name[parent].own -= weight as f64;
        }
        let sums = &mut self.by_name[name];
        sums.count += u32::from(weight > 0 || slice.duration == 0);
        sums.own += weight as f64;
        sums.total += if sums.on_stack == 0 { weight as f64 } else { 0.0 };
        sums.on_stack += 1;
        self.stack.push(name);
    }

    #[inline(always)]
    fn leave(&mut self) {
        if let Some(name) = self.stack.pop() {
            self.by_name[name].on_stack -= 1;
        }
    }
}

impl Table {
    /// Slices are clipped to `range`. The rows are in no particular order.
    pub fn new(trace: &Trace, range: Option<Interval>) -> Self {
        let mut rows = Vec::<TableRow>::new();
        let mut row_of_name = HashMap::default();
        for (id, source) in trace.sources() {
            let range = range.map_or(Interval::ALL, |range| range.shifted(trace.origin(id)));
            let by_name = vec![Sums::default(); source.labels.strings().len()];
            let mut sums = Accumulator { labels: &source.labels, by_name, stack: Vec::new() };
            source.tracks.iter().for_each(|track| walk(track, range, &mut sums));

            for (name, sums) in source.labels.strings().zip(sums.by_name).filter(|(_, sums)| sums.count > 0) {
                let index = *row_of_name.entry(name).or_insert(rows.len());
                if index == rows.len() {
                    rows.push(TableRow { name: name.into(), count: 0.0, own: 0.0, total: 0.0 });
                }
                rows[index].count += f64::from(sums.count);
                rows[index].own += sums.own;
                rows[index].total += sums.total;
            }
        }
        Self { busy: rows.iter().map(|row| row.own).sum(), rows }
    }

    /// Ties go by name.
    pub fn sort(&mut self, Order { column, descending }: Order) {
        self.rows = sorted_by(std::mem::take(&mut self.rows), |a, b| {
            let ordering = match column {
                Column::Name => {
                    a.name.bytes().map(|c| c.to_ascii_lowercase()).cmp(b.name.bytes().map(|c| c.to_ascii_lowercase()))
                }
                Column::Count => a.count.total_cmp(&b.count),
                Column::Total => a.total.total_cmp(&b.total),
                Column::Own => a.own.total_cmp(&b.own),
            };
            if descending { ordering.reverse() } else { ordering }.then_with(|| a.name.cmp(&b.name))
        });
    }
}
