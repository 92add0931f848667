//! The one pass that sums events: it adds their weights to a call tree, which every table and graph reads.

mod aggregator;
mod block_sums;
pub mod call_tree;
mod grouped;
mod kernels;
pub mod metric_set;
pub(crate) mod observer;
pub mod pass;
mod samples;
pub mod sides;
mod slice_groups;
mod slices;
mod span_trees;
mod stack_cache;
mod thread_time;
mod transformed_stacks;
pub mod transforms;
