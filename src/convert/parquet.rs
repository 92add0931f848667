//! The SQL tables as Parquet files, each at `TABLE/NAME.parquet`, so that many exports can share a folder.

use std::{mem::take, sync::Arc};

use analysis::context::Context;
use api::{export::ExportError, sql::Value};
use parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type},
    errors::ParquetError,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::Type as Schema,
};
use sql::{DumpTables, TableWriter, Type};

use crate::Output;

/// A row group is in memory until it has this many rows, or bytes of text.
const GROUP_ROWS: usize = 200_000;
const GROUP_BYTES: usize = 32_000_000;
const FILE_COLUMN: &str = "file";

/// Those that are not NULL.
enum Values {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<ByteArray>),
}

struct Column {
    values: Values,
    /// For each row, 0 if it is NULL and else 1.
    levels: Vec<i16>,
}

impl Column {
    /// Gives the bytes of text that this adds.
    fn push(&mut self, value: &Value) -> usize {
        let mut added = 0;
        let pushed = match &mut self.values {
            Values::Integers(values) => value.as_integer().map(|number| values.push(number)),
            Values::Reals(values) => value.as_real().map(|number| values.push(number)),
            Values::Texts(values) => value.as_text().map(|text| {
                let repeated = values.last().filter(|last| last.data() == text.as_bytes()).cloned();
                added = text.len();
                values.push(repeated.unwrap_or_else(|| text.into()));
            }),
        };
        self.levels.push(pushed.is_some().into());
        added
    }
}

fn field(&(name, value_type): &(&str, Type)) -> Result<Arc<Schema>, ParquetError> {
    let field = match value_type {
        Type::Integer => Schema::primitive_type_builder(name, Physical::INT64),
        Type::Real => Schema::primitive_type_builder(name, Physical::DOUBLE),
        Type::Text => {
            Schema::primitive_type_builder(name, Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String))
        }
    };
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

struct Table {
    file: SerializedFileWriter<Vec<u8>>,
    columns: Vec<Column>,
    text_bytes: usize,
    /// The place of the files' names.
    file_column: usize,
}

impl Table {
    fn new(columns: &[(&str, Type)]) -> Result<Self, ParquetError> {
        let mut columns = columns.to_vec();
        let file_column = columns.iter().position(|&(name, _)| name == FILE_COLUMN).unwrap_or(columns.len());
        columns.extend((file_column == columns.len()).then_some((FILE_COLUMN, Type::Text)));
        let fields = columns.iter().map(field).collect::<Result<_, _>>()?;
        let schema = Arc::new(Schema::group_type_builder("schema").with_fields(fields).build()?);
        let properties = Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build());
        let values = |&(_, value_type): &(&str, Type)| match value_type {
            Type::Integer => Values::Integers(Vec::new()),
            Type::Real => Values::Reals(Vec::new()),
            Type::Text => Values::Texts(Vec::new()),
        };
        let columns = columns.iter().map(|column| Column { values: values(column), levels: Vec::new() }).collect();
        Ok(Self {
            file: SerializedFileWriter::new(Vec::new(), schema, properties)?,
            columns,
            text_bytes: 0,
            file_column,
        })
    }

    fn row_count(&self) -> usize {
        self.columns[0].levels.len()
    }

    /// Gives the bytes that the file has gained.
    fn write_group(&mut self) -> Result<Vec<u8>, ParquetError> {
        let mut group = self.file.next_row_group()?;
        for Column { values, levels } in &mut self.columns {
            let (Some(mut column), levels) = (group.next_column()?, take(levels)) else { break };
            match values {
                Values::Integers(values) => column.typed::<Int64Type>().write_batch(&take(values), Some(&levels), None),
                Values::Reals(values) => column.typed::<DoubleType>().write_batch(&take(values), Some(&levels), None),
                Values::Texts(values) => {
                    column.typed::<ByteArrayType>().write_batch(&take(values), Some(&levels), None)
                }
            }?;
            column.close()?;
        }
        group.close()?;
        self.file.flush()?;
        self.text_bytes = 0;
        Ok(take(self.file.inner_mut()))
    }
}

struct Writer<'a> {
    output: &'a mut dyn Output,
    name: &'a str,
    /// Whether the name takes the place of the one file's, or else stands before those of several.
    is_one_file: bool,
    is_renamed: bool,
    table: Option<Table>,
}

/// Other characters are written in hexadecimal, so that different names stay different.
fn file_stem(name: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    let part =
        |character| if is_plain(character) { character.to_string() } else { format!("_{:02x}", character as u32) };
    // Spark skips a file whose name starts with `.` or `_`.
    let start = if name.starts_with(char::is_alphanumeric) { "" } else { "trace" };
    start.to_owned() + &name.chars().map(part).collect::<String>()
}

fn failure(error: ParquetError) -> ExportError {
    ExportError::Failed(error.to_string())
}

impl TableWriter for Writer<'_> {
    fn begin(&mut self, table: &str, columns: &[(&str, Type)]) -> Result<(), ExportError> {
        self.output.create(&format!("{table}/{}.parquet", file_stem(self.name)))?;
        self.table = Some(Table::new(columns).map_err(failure)?);
        Ok(())
    }

    fn add_row(&mut self, row: &[Value]) -> Result<(), ExportError> {
        let table = self.table.as_mut().expect("it has begun");
        let file = match row.get(table.file_column).and_then(Value::as_text).filter(|_| !self.is_one_file) {
            Some(file) if self.is_renamed => format!("{}/{file}", self.name).into(),
            file => Value::from(file.unwrap_or(self.name)),
        };
        for (place, column) in table.columns.iter_mut().enumerate() {
            table.text_bytes += column.push(if place == table.file_column { &file } else { &row[place] });
        }
        if table.row_count() >= GROUP_ROWS || table.text_bytes >= GROUP_BYTES {
            self.output.write_all(&table.write_group().map_err(failure)?)?;
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), ExportError> {
        let mut table = self.table.take().expect("it has begun");
        if table.row_count() > 0 {
            self.output.write_all(&table.write_group().map_err(failure)?)?;
        }
        Ok(self.output.write_all(&table.file.into_inner().map_err(failure)?)?)
    }
}

/// Without a `name`, the rows have the names of their files, and the paths that of the first.
pub async fn write_parquet(
    context: &Context,
    name: Option<&str>,
    dump_tables: DumpTables,
    output: &mut dyn Output,
) -> Result<(), ExportError> {
    let trace = &context.trace;
    let first = trace.own_files().next().map_or("", |(id, _)| &trace.file_info(id).name);
    let (is_one_file, is_renamed) = (trace.files().count() == 1, name.is_some());
    dump_tables(context, &mut Writer { output, name: name.unwrap_or(first), is_one_file, is_renamed, table: None })
        .await
}
