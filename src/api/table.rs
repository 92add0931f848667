//! The one shape of every table: the request, and the page of rows that comes back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    query::{AggregateQuery, DiffMode, DiffStatus, Function, RowKey, SelectedRow},
    requests::{Bar, RequestFilter},
    trace::{EventId, Unit},
    tree::TreeExpansion,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TableKind {
    /// A row for each group whose name holds this text.
    Table(String),
    Tree(TreeExpansion),
    /// Of a chain of adjacent frames, outermost first.
    Callers(Vec<Function>),
    Callees(Vec<Function>),
    /// The ways that lead to what is selected.
    Chains(SelectedRow),
    /// Those whose names hold this text.
    Events(String),
    /// Those whose text holds this.
    Jobs(String),
    /// Of the function that is selected, or else of the hottest. The query must be by stack.
    Code(Option<SelectedRow>, CodeView),
    Endpoints,
    Requests(RequestFilter),
    /// Of the requests with these numbers, with the ids of the rows that are folded.
    Waterfall(Vec<u32>, Vec<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Column {
    Name,
    /// Of an event, as are the last two.
    Start,
    Count,
    /// Of the metric with this index. It counts a recursive function once for each stack.
    Total(u8),
    SelfWeight(u8),
    // Of the durations of a row's slices.
    Mean,
    Min,
    Median,
    P99,
    Max,
    Track,
    Stack,
    /// The table that has it says what it is.
    Other(u8),
    /// The bars of a waterfall.
    Bars,
}

impl Column {
    pub const OF_DURATIONS: [Self; 5] = [Self::Mean, Self::Min, Self::Median, Self::P99, Self::Max];

    /// Without the name of its metric.
    pub fn title(self) -> &'static str {
        match self {
            Self::Name => "Name",
            Self::Start => "Start",
            Self::Count => "Count",
            Self::Total(_) => "Total",
            Self::SelfWeight(_) => "Self",
            Self::Mean => "Mean",
            Self::Min => "Min",
            Self::Median => "Median",
            Self::P99 => "p99",
            Self::Max => "Max",
            Self::Track => "Track",
            Self::Stack => "Stack",
            Self::Other(_) | Self::Bars => "",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortOrder {
    pub column: Column,
    pub descending: bool,
    /// In a comparison. None is the side in focus.
    pub side: Option<u8>,
}

impl Default for SortOrder {
    fn default() -> Self {
        Self::largest(Column::SelfWeight(0))
    }
}

impl SortOrder {
    pub const fn largest(column: Column) -> Self {
        Self { column, descending: true, side: None }
    }

    pub const fn smallest(column: Column) -> Self {
        Self { column, descending: false, side: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRequest {
    pub query: AggregateQuery,
    pub kind: TableKind,
    /// Those after the name.
    pub columns: Vec<Column>,
    pub order: SortOrder,
    pub rows: Range<u32>,
    /// The answer says which row this is.
    pub selected_row: Option<SelectedRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnInfo {
    pub column: Column,
    pub title: String,
    /// None for text.
    pub unit: Option<Unit>,
    /// What its values are shares of, if they are.
    pub whole: Option<f64>,
    /// In a comparison, each column comes once for each side.
    pub side: Option<u8>,
    pub form: DiffMode,
}

impl ColumnInfo {
    pub fn new(column: Column, title: String, unit: Option<Unit>) -> Self {
        Self { column, title, unit, whole: None, side: None, form: DiffMode::Absolute }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    Blank,
    Number(f64),
    Text(String),
    /// One for each request, if that has the span.
    Bars(Vec<Option<Bar>>),
}

impl From<Option<f64>> for Cell {
    fn from(number: Option<f64>) -> Self {
        number.map_or(Self::Blank, Self::Number)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub row_key: RowKey,
    pub cells: Vec<Cell>,
    pub diff_status: Option<DiffStatus>,
    /// How many of its slices never ended.
    pub unfinished: u32,
    /// It is no group, but the time that kept slices spend in children which are filtered out.
    pub is_remainder: bool,
    pub is_in_tree: bool,
    pub depth: u32,
    /// The number of its row.
    pub parent: Option<u32>,
    /// For a row of a tree that has children: its id there, and whether they are shown.
    pub fold: Option<(u64, bool)>,
    /// For an event, where it is on the timeline.
    pub event: Option<EventId>,
    /// For an event or a whole stack, its frames from the leaf.
    pub stack: Vec<RowKey>,
    pub code: Option<CodeLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TablePage {
    pub columns: Vec<ColumnInfo>,
    pub first_row: u32,
    pub rows: Vec<TableRow>,
    pub row_count: u32,
    /// How many more there would be but for a limit.
    pub omitted: u64,
    /// The sums of all rows, where that means something.
    pub totals: Option<Vec<Cell>>,
    /// The row that is selected or, in a tree, that the latest hot path or search ends at.
    pub landmark: Option<u32>,
    pub code: Option<CodeInfo>,
    /// The side that an order without one goes by.
    pub focus: u8,
    /// Its rows cannot be sorted.
    pub has_fixed_order: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum CodeView {
    #[default]
    Source,
    Instructions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeLine {
    /// The number of a line, or an address.
    pub place: String,
    /// In hexadecimal, if it is an instruction.
    pub bytes: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeInfo {
    pub function: Option<Function>,
    /// The path of the file that is shown.
    pub file: String,
    /// Why something is not shown, or may be wrong.
    pub remark: String,
    /// The remark asks for a file.
    pub wants_file: bool,
    /// In a comparison whose sides have different code, the title of the one side that it is of.
    pub only_side: Option<String>,
    /// Each row that has any weight, with the greatest share that it has of a column's largest value.
    pub heat: Vec<(u32, f32)>,
}

/// All the rows, whichever the request names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CsvRequest(pub TableRequest);

impl TableRequest {
    pub fn is_of_requests(&self) -> bool {
        matches!(self.kind, TableKind::Endpoints | TableKind::Requests(_) | TableKind::Waterfall(..))
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, TableKind::Code(..))
    }
}
