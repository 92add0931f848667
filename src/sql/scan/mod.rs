//! Gives the rows of any [`Table`] that meet some conditions, in some order.

mod estimate;
mod filter;
mod index;
mod sort;

use api::sql::Value;

use self::{filter::Scan, sort::sort};
use crate::{
    limits::Stop,
    relation::{Comparison, Condition, Constraint, Cursor, Estimate, Heading, Relation, Selection, SortKey, Test},
    table::{Place, Table, Values},
};

/// Rows are tested this many at a time.
const BATCH: usize = 1024;
/// Where no order is asked for, up to this many rows come in time order, as all do in Perfetto.
const MAX_IN_TIME_ORDER: usize = 100_000;

struct Rows<'s, 'a> {
    table: &'s Table<'a>,
    rows: Vec<u32>,
    position: usize,
    place: Place,
    /// It gives the rows after these.
    rest: Option<Scan<'s, 'a>>,
}

impl Rows<'_, '_> {
    #[inline]
    fn settle(&mut self) -> Result<(), Stop> {
        if self.position == self.rows.len()
            && let Some(scan) = &mut self.rest
        {
            self.rows.clear();
            self.position = 0;
            scan.fill(&mut self.rows, 1)?;
        }
        if let Some(&row) = self.rows.get(self.position) {
            self.place = self.table.partitions.locate_near(row, self.place.partition);
        }
        Ok(())
    }
}

impl<'a> Cursor<'a> for Rows<'_, 'a> {
    fn is_at_end(&self) -> bool {
        self.position >= self.rows.len()
    }

    fn advance(&mut self) -> Result<(), Stop> {
        self.position += 1;
        self.settle()
    }

    fn value(&self, column: usize) -> Value<'a> {
        self.table.value(column, self.place)
    }
}

/// The inner loop of a join by id has no more than this.
struct OneRow<'s, 'a>(&'s Table<'a>, Option<Place>);

impl<'a> Cursor<'a> for OneRow<'_, 'a> {
    fn is_at_end(&self) -> bool {
        self.1.is_none()
    }

    fn advance(&mut self) -> Result<(), Stop> {
        self.1 = None;
        Ok(())
    }

    fn value(&self, column: usize) -> Value<'a> {
        self.1.map_or(Value::Null, |place| self.0.value(column, place))
    }
}

impl<'a> Table<'a> {
    fn row_by_id(&self, Selection { conditions, .. }: &Selection) -> Option<Option<Place>> {
        let id =
            conditions.iter().find_map(|condition| match (&self.columns[condition.column].values, &condition.test) {
                (Values::RowNumber, &Test::Compare(Comparison::Equal, Value::Integer(id))) => Some(id),
                _ => None,
            });
        Some(self.partitions.locate_id(id.filter(|_| self.rows_for.is_none())?).filter(|&place| {
            (self.has_partition)(place.partition)
                && self.has_row.as_ref().is_none_or(|has_row| has_row.at(place) != 0)
                && conditions.iter().all(|Condition { column, test }| test.passes(&self.value(*column, place)))
        }))
    }

    /// The first `limit` rows in this order. Once there are that many, the scan skips what would come after them.
    fn first_rows(&self, scan: &mut Scan, order: &[SortKey], limit: usize) -> Result<Vec<u32>, Stop> {
        let (mut rows, SortKey { column, is_descending }) = (Vec::new(), order[0]);
        loop {
            let has_more = scan.fill(&mut rows, limit.saturating_mul(2).saturating_add(BATCH))?;
            sort(self, &mut rows, order)?;
            rows.truncate(limit);
            let Some(&last) = rows.last().filter(|_| has_more) else { return Ok(rows) };
            if let Values::Integers { values, .. } = &self.columns[column].values {
                let last = values.at(self.partitions.locate(last));
                scan.set_bound(column, if is_descending { last..=i64::MAX } else { i64::MIN..=last });
            }
        }
    }
}

impl<'a> Relation<'a> for Table<'a> {
    fn headings(&self) -> Vec<Heading> {
        self.columns.iter().map(|column| column.heading.clone()).collect()
    }

    fn can_sort(&self) -> bool {
        true
    }

    fn estimate(&self, constraints: &[Constraint], is_sorted: bool) -> Estimate {
        estimate::estimate(self, constraints, is_sorted)
    }

    fn select<'s>(&'s self, selection: Selection) -> Result<Box<dyn Cursor<'a> + 's>, Stop> {
        if let Some(place) = self.row_by_id(&selection) {
            return Ok(Box::new(OneRow(self, place)));
        }
        let is_first = selection.usage.scans.get() == 0;
        let (candidates, usage) = index::candidates(self, &selection)?;
        let (mut scan, mut rows) = (Scan::new(self, candidates, selection.conditions, usage), Vec::new());
        let mut has_more = false;
        if !selection.order.is_empty() {
            rows = self.first_rows(&mut scan, selection.order, selection.limit.unwrap_or(usize::MAX))?;
        } else if let Some(column) = self.position("ts").filter(|_| is_first) {
            has_more = scan.fill(&mut rows, MAX_IN_TIME_ORDER)?;
            if !has_more {
                sort(self, &mut rows, &[SortKey { column, is_descending: false }])?;
            }
        } else {
            has_more = true;
        }
        let mut cursor =
            Rows { table: self, rows, position: 0, place: Place::default(), rest: has_more.then_some(scan) };
        cursor.settle()?;
        Ok(Box::new(cursor))
    }
}
