//! A table, whether it is written as rows under a schema or as columns.

use json::Value;

#[derive(Default)]
pub struct Table<'a> {
    columns: Vec<(&'a [u8], Vec<&'a [u8]>)>,
    pub len: usize,
    pub offset: u64,
}

/// Rows may be short and columns may be missing, so any cell may be.
#[derive(Clone, Copy)]
pub struct Column<'a, 't>(&'t [&'a [u8]]);

impl<'a> Column<'a, '_> {
    pub fn at(self, row: usize) -> Value<'a> {
        Value { token: self.0.get(row).copied().unwrap_or_default(), ..Value::default() }
    }

    pub(crate) fn is_there(self) -> bool {
        !self.0.is_empty()
    }
}

impl<'a> Table<'a> {
    pub fn new(table: Value<'a>) -> Self {
        /// Each takes room for every row.
        const MAX_COLUMNS: usize = 24;
        let (object, cells) =
            (table.object(), |list: Value<'a>| list.items().take_while(|value| value.damage.is_none()));
        let mut columns: Vec<(_, Vec<_>)>;
        if object.get("schema").is_there() {
            let schema = object.get("schema").object();
            let name = |place| {
                schema.0.iter().find(|&&(_, position)| position.index() == Some(place)).map_or(&[][..], |&(key, _)| key)
            };
            columns = (0..schema.0.len().min(MAX_COLUMNS)).map(|place| (name(place), Vec::new())).collect();
            for row in cells(object.get("data")) {
                let mut row = row.items();
                columns.iter_mut().for_each(|column| column.1.push(row.next().unwrap_or_default().token));
            }
        } else {
            columns =
                object.0.iter().map(|&(name, list)| (name, cells(list).map(|value| value.token).collect())).collect();
        }
        Self {
            len: columns.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0),
            columns,
            offset: table.offset as u64,
        }
    }

    pub fn column(&self, name: &str) -> Column<'a, '_> {
        Column(self.columns.iter().find(|&&(key, _)| key == name.as_bytes()).map_or(&[], |(_, cells)| cells))
    }

    pub fn cell(&self, name: &str, row: Option<usize>) -> Value<'a> {
        row.map(|row| self.column(name).at(row)).unwrap_or_default()
    }

    /// In milliseconds, for each row.
    pub fn times(&self) -> Vec<Option<f64>> {
        let (times, deltas, mut sum) = (self.column("time"), self.column("timeDeltas"), 0.0);
        let time = |row| match deltas.is_there() {
            true => {
                sum += deltas.at(row).real()?;
                Some(sum)
            }
            false => times.at(row).real(),
        };
        (0..self.len).map(time).collect()
    }
}
