//! A table, whether it is written as rows under a schema or as columns. Its cells are numbers, but for the payloads of markers.

use json::{Cursor, Value};

macro_rules! columns {
    ($($variant:ident $name:literal)*) => {
        /// Those that are read, of any table.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Column { $($variant,)* }

        const COLUMNS: &[(&[u8], Column)] = &[$(($name, Column::$variant),)*];
    };
}

columns! {
    Address b"address" Category b"category" CharacterNumber b"columnNumber" Count b"count" Data b"data" EndTime b"endTime"
    FileName b"fileName" Flags b"flags" Frame b"frame" Function b"func" InlineDepth b"inlineDepth" Library b"lib"
    Line b"line" LineNumber b"lineNumber" Location b"location" Name b"name" Phase b"phase" Prefix b"prefix"
    PrefixOffset b"prefixOffset" Resource b"resource" Source b"source" SourceName b"filename" Stack b"stack"
    StartTime b"startTime" ThreadCpuDelta b"threadCPUDelta" Time b"time" TimeDeltas b"timeDeltas" Weight b"weight"
}

impl Column {
    pub fn named(key: &[u8]) -> Option<Self> {
        COLUMNS.iter().find(|(name, _)| *name == key).map(|&(_, column)| column)
    }
}

/// JSON values, end to end.
#[derive(Default)]
pub struct Values {
    pub text: Vec<u8>,
    ends: Vec<usize>,
}

impl Values {
    pub fn push(&mut self, token: &[u8]) {
        self.text.extend_from_slice(token);
        self.ends.push(self.text.len());
    }

    pub fn at(&self, index: usize) -> Value<'_> {
        let start = |index: usize| index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends.get(index).map(|&end| Value::of(&self.text[start(index)..end])).unwrap_or_default()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }
}

/// Rows may be short and columns may be missing, so any cell may be.
#[derive(Default)]
pub struct Table {
    /// By column. A cell that is no number is NaN.
    cells: [Vec<f64>; COLUMNS.len()],
    /// The same by position, for rows. Their schema may come after them.
    by_position: Vec<Vec<f64>>,
    schema: Vec<(Column, usize)>,
    pub payloads: Values,
    pub weight_type: String,
    pub len: usize,
    pub offset: u64,
}

fn number(cell: Value) -> f64 {
    cell.real().unwrap_or(f64::NAN)
}

impl Table {
    pub fn at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn new(table: Value) -> Self {
        let mut new = Self::at(table.offset as u64);
        for (key, value) in table.object().0 {
            new.add_member(key, value);
            let cells = value.items().take_while(|cell| cell.damage.is_none());
            Column::named(key).inspect(|&column| cells.for_each(|cell| new.add_cell(column, cell)));
        }
        new.end();
        new
    }

    /// For what is no column.
    pub fn add_member(&mut self, key: &[u8], value: Value) {
        let entry = |(key, position): (&[u8], Value)| Column::named(key).zip(position.index());
        match key {
            b"schema" => self.schema = value.object().0.into_iter().filter_map(entry).collect(),
            b"weightType" => self.weight_type = value.text(),
            _ => {}
        }
    }

    /// The items of `data` are rows or payloads.
    pub fn add_cell(&mut self, column: Column, cell: Value) {
        match column {
            Column::Data if cell.token.starts_with(b"[") => self.add_row(cell),
            Column::Data => self.payloads.push(cell.token),
            _ => self.cells[column as usize].push(number(cell)),
        }
    }

    /// The quick way to add several cells. Says whether it has added any.
    #[inline(never)]
    pub fn add_numbers(&mut self, column: Column, cursor: &mut Cursor) -> bool {
        let (cells, before) = (&mut self.cells[column as usize], cursor.at);
        cursor.numbers(|number| {
            cells.push(number);
            true
        });
        cursor.at > before
    }

    fn add_row(&mut self, row: Value) {
        /// Each takes room for every row.
        const MAX_COLUMNS: usize = 24;
        let (mut payload, number_of_row) = (&[][..], self.payloads.ends.len());
        for (position, cell) in row.items().take(MAX_COLUMNS).enumerate() {
            self.by_position.resize_with(self.by_position.len().max(position + 1), Vec::new);
            self.by_position[position].resize(number_of_row, f64::NAN);
            self.by_position[position].push(number(cell));
            payload = if cell.token.starts_with(b"{") { cell.token } else { payload };
        }
        self.payloads.push(payload);
    }

    /// To be called once all has been added.
    pub fn end(&mut self) {
        let mut by_position = std::mem::take(&mut self.by_position);
        for &(column, position) in &self.schema {
            self.cells[column as usize] = by_position.get_mut(position).map(std::mem::take).unwrap_or_default();
        }
        self.len = self.cells.iter().map(Vec::len).fold(self.payloads.ends.len(), usize::max);
    }

    pub fn bytes(&self) -> usize {
        self.cells.iter().chain(&self.by_position).map(|cells| size_of_val(&cells[..])).sum::<usize>()
            + self.payloads.bytes()
            + size_of::<Self>()
    }

    pub fn has(&self, column: Column) -> bool {
        !self.cells[column as usize].is_empty()
    }

    #[inline(always)]
    pub fn real(&self, column: Column, row: impl Into<Option<usize>>) -> Option<f64> {
        self.cells[column as usize].get(row.into()?).copied().filter(|cell| !cell.is_nan())
    }

    /// None if it is negative.
    #[inline(always)]
    pub fn index(&self, column: Column, row: impl Into<Option<usize>>) -> Option<usize> {
        (self.real(column, row)? as i64).try_into().ok()
    }

    /// In milliseconds, for each row.
    pub fn times(&self) -> impl Iterator<Item = Option<f64>> {
        let (has_deltas, mut sum) = (self.has(Column::TimeDeltas), 0.0);
        (0..self.len).map(move |row| {
            if !has_deltas {
                return self.real(Column::Time, row);
            }
            sum += self.real(Column::TimeDeltas, row)?;
            Some(sum)
        })
    }
}
