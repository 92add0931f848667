//! The plain data that the page and the engine exchange: what a trace contains, each request, and its response.
//!
//! Nothing here reads a trace, so the page can depend on it without compiling the engine.

pub mod call_graph;
pub mod diff;
pub mod events;
pub mod export;
pub mod expr;
pub mod findings;
pub mod flame;
pub mod flows;
pub mod gpu;
pub mod histogram;
pub mod jobs;
pub mod legend;
pub mod overview;
pub mod parallelism;

mod plain;
pub mod protocol;
pub mod query;
pub mod request;
pub mod requests;
pub mod scene;
pub mod search;
pub mod sql;
pub mod table;
pub mod trace;
pub mod tree;
pub mod uncounted;
pub mod units;
pub mod waits;
