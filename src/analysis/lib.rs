//! Answers about a trace. Times in and out are from the start of the trace.
//!
//! All that is summed goes one way: [`aggregate`] takes the events that a [`Scope`] keeps, slices and samples alike, and
//! adds their weights to a tree of stacks, a `CallTree`. Every table and graph reads that tree.

pub mod aggregate;
pub mod batches;
pub mod cache;
pub mod call_graph;
pub mod chrome_json;
pub mod compare;
pub mod context;
pub mod event;
pub mod expr;
pub mod flame;
pub mod flows;
pub mod gpu;
pub mod jobs;
pub mod keys;
pub mod labels;
mod metrics;
pub mod overview;
pub mod parallelism;
mod presets;
mod prominence;
mod recorded_calls;
pub mod requests;
pub mod scene;
pub mod source;
pub mod tables;
mod text;
pub mod trace_info;
pub mod waits;
pub mod walk;
pub mod work;
