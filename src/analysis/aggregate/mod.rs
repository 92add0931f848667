//! The one pass that sums events: it adds their weights to a call tree, which every table and graph reads.

mod aggregator;
pub(crate) mod call_tree;
mod kernels;
pub(crate) mod metric_set;
pub(crate) mod observer;
pub(crate) mod pass;
pub(crate) mod sides;
mod span_trees;
mod stack_cache;
mod thread_time;
mod transformed_stacks;
pub(crate) mod transforms;
