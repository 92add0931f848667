//! The export as rows. It notes what is read, so that a copy can be made without the rest.

use std::{cell::RefCell, io::Read, rc::Rc};

use api::trace::{Diagnostic, Interval, MAX_TIME};
use foldhash::HashMap;
use itertools::Itertools;
use model::Builder;
use rusqlite::{Connection, MAIN_DB, config::DbConfig, types::ValueRef};

use super::{BAD_ROW, DAMAGED, read_events};
use crate::{error::ImportError, head::contains};

const STRINGS: &str = "StringIds";

pub struct Database {
    connection: Connection,
    /// By table. Views are left out, since a query on one could run for ever.
    columns: HashMap<String, Vec<String>>,
    strings: RefCell<HashMap<i64, Option<Rc<str>>>>,
    /// Each table that has been read, with the list of the columns and the condition on the rows that were.
    read: RefCell<Vec<(&'static str, Vec<&'static str>, String)>>,
}

fn unreadable(error: rusqlite::Error) -> ImportError {
    ImportError::NothingReadable(format!("The database is damaged or cut short: {error}."))
}

/// By the size and the number of its pages, which are in its header.
pub fn is_cut_short(bytes: &[u8]) -> bool {
    let number = |at: std::ops::Range<usize>| {
        bytes.get(at).unwrap_or_default().iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let page_size = if number(16..18) == 1 { 1 << 16 } else { number(16..18) };
    (bytes.len() as u64) < page_size * number(28..32)
}

/// None unless both are times, in order.
pub fn interval(start: ValueRef, end: ValueRef) -> Option<Interval> {
    let (start, end) = (start.as_i64().ok()?, end.as_i64().ok()?);
    (-MAX_TIME <= start && start <= end && end <= MAX_TIME).then_some(Interval { start, end })
}

impl Database {
    pub fn open(bytes: &[u8]) -> Result<Self, ImportError> {
        let (connection, columns) = match Self::connect(bytes) {
            Ok((connection, columns)) if columns.contains_key(STRINGS) => (connection, columns),
            Err(error) if contains(bytes, "CREATE TABLE StringIds") => return Err(unreadable(error)),
            _ => {
                return Err(ImportError::OtherFile(
                    "a SQLite database",
                    "Of databases, only the export of Nsight Systems opens.",
                ));
            }
        };
        Ok(Self { connection, columns, strings: RefCell::default(), read: RefCell::default() })
    }

    fn connect(bytes: &[u8]) -> rusqlite::Result<(Connection, HashMap<String, Vec<String>>)> {
        // These two bytes ask for a write-ahead log, which a database in memory cannot have.
        let (head, rest) = (bytes.get(..18).unwrap_or(bytes), bytes.get(20..).unwrap_or_default());
        let mut connection = Connection::open_in_memory()?;
        connection.deserialize_read_exact(MAIN_DB, head.chain(&[1, 1][..]).chain(rest), bytes.len(), true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        // SQLite then reads a file that has fewer pages than its header says.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        let mut columns = HashMap::<_, Vec<_>>::default();
        let mut statement = connection.prepare(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.rootpage > 0",
        )?;
        for row in statement.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
            let (table, column) = row?;
            columns.entry(table).or_default().push(column);
        }
        drop(statement);
        Ok((connection, columns))
    }

    pub fn has_rows(&self, table: &str) -> bool {
        self.columns.contains_key(table)
            && self.connection.query_row(&format!("SELECT 1 FROM {table}"), [], |_| Ok(())).is_ok()
    }

    /// A text, or the one that an id stands for.
    pub fn text(&self, value: ValueRef) -> Option<Rc<str>> {
        let of_id = |id: i64| {
            let first = |row: &rusqlite::Row| {
                Ok(row.get_ref(0)?.as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into()))
            };
            self.connection.query_row("SELECT value FROM StringIds WHERE rowid = ?", [id], first).ok().flatten()
        };
        match value {
            ValueRef::Text(bytes) => Some(String::from_utf8_lossy(bytes).into()),
            ValueRef::Integer(id) => self.strings.borrow_mut().entry(id).or_insert_with(|| of_id(id)).clone(),
            _ => None,
        }
    }

    /// A column that the table lacks is NULL. `visit` gets an offset that rises from row to row, and gives none for a
    /// row that it cannot use.
    pub fn for_each_row<const N: usize>(
        &self,
        table: &'static str,
        columns: [&'static str; N],
        builder: &mut Builder,
        visit: impl FnMut([ValueRef; N], u64, &mut Builder) -> Option<()>,
    ) {
        self.for_each_row_where(table, columns, "true", builder, visit)
    }

    pub fn for_each_row_where<const N: usize>(
        &self,
        table: &'static str,
        columns: [&'static str; N],
        condition: &str,
        builder: &mut Builder,
        mut visit: impl FnMut([ValueRef; N], u64, &mut Builder) -> Option<()>,
    ) {
        let Some(present) = self.columns.get(table) else { return };
        let has = |column: &&str| present.iter().any(|name| name == column);
        self.read.borrow_mut().push((table, columns.into_iter().filter(has).collect(), condition.into()));
        let list =
            columns.iter().map(|column| if has(column) { format!("\"{column}\"") } else { "NULL".into() }).join(", ");
        let mut read = |builder: &mut Builder| {
            let mut statement = self.connection.prepare(&format!("SELECT {list} FROM {table} WHERE {condition}"))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                builder.tally.events += 1;
                let values = std::array::from_fn(|column| row.get_ref(column).unwrap_or(ValueRef::Null));
                if visit(values, builder.tally.events, builder).is_none() {
                    builder.diagnostics.add(&BAD_ROW, Diagnostic::NO_OFFSET, table);
                }
            }
            Ok::<_, rusqlite::Error>(())
        };
        if read(builder).is_err() {
            builder.diagnostics.add(&DAMAGED, Diagnostic::NO_OFFSET, table);
        }
    }

    fn copy_table(&self, table: &str, columns: &[&str], condition: &str, copy: &Connection) -> rusqlite::Result<()> {
        let list = columns.iter().map(|column| format!("\"{column}\"")).join(", ");
        copy.execute(&format!("CREATE TABLE {table}({list})"), [])?;
        let mut insert =
            copy.prepare(&format!("INSERT INTO {table} VALUES ({})", columns.iter().map(|_| "?").join(", ")))?;
        let mut select = self.connection.prepare(&format!("SELECT {list} FROM {table} WHERE {condition}"))?;
        let mut rows = select.query([])?;
        // What damage kept from the trace is not in the copy either.
        while let Ok(Some(row)) = rows.next() {
            insert.execute(rusqlite::params_from_iter(
                (0..columns.len()).map(|column| row.get_ref(column).unwrap_or(ValueRef::Null)),
            ))?;
        }
        Ok(())
    }

    fn copy(&self) -> rusqlite::Result<Vec<u8>> {
        let mut copy = Connection::open_in_memory()?;
        copy.execute_batch("BEGIN; CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value)")?;
        for (id, text) in self.strings.borrow().iter().sorted() {
            copy.execute("INSERT INTO StringIds VALUES (?, ?)", (id, text.as_deref()))?;
        }
        for (table, columns, condition) in self.read.borrow().iter().filter(|(_, columns, _)| !columns.is_empty()) {
            self.copy_table(table, columns, condition, &copy)?;
        }
        copy.execute_batch("COMMIT")?;
        Ok(copy.serialize(MAIN_DB)?.to_vec())
    }
}

/// An export also has the program's environment variables, its command line and its output.
pub fn copy_read_rows(bytes: &[u8]) -> Result<Vec<u8>, ImportError> {
    let database = Database::open(bytes)?;
    read_events(&database, &mut Builder::default());
    database.copy().map_err(unreadable)
}
