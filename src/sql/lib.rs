//! SQL over a trace, with Perfetto's tables. SQLite runs the query, and reads the trace in place.
//!
//! ```text
//! text → dialect → SQLite → sqlite/virtual_table → scan → tables → the trace's pages
//! ```
//!
//! A table is a list of columns, each a function of a row's place. [`scan`] filters and sorts any of them, so that
//! SQLite sees few rows, already grouped. Each query has a new connection, so none can affect the next.

mod args;
mod catalog;
mod dialect;
mod dump;
mod examples;
mod functions;
mod hierarchy;
mod limits;
mod query_tracks;
mod relation;
mod run;
mod scan;
mod schema;
mod source;
mod sqlite;
mod table;
mod tables;

pub use self::{
    dump::{DUMP_TABLES, DumpTables, TableWriter},
    query_tracks::{MAKE_QUERY_TRACKS, MakeQueryTracks},
    relation::Type,
    run::query,
    schema::schema,
};
