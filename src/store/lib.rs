//! Containers for tens of millions of small records. They know nothing of traces.

mod batches;
mod bytes;
mod dense_map;
mod mipmap;
mod order;
mod packed;
mod page;
mod record;
mod sorter;
mod yielding;

pub use self::{
    batches::{for_each, repeat},
    bytes::common_prefix,
    dense_map::DenseMap,
    mipmap::{Mipmap, Summary},
    order::{InOrder, rank_of, sorted_by_rank},
    packed::Packed,
    record::{Field, Record},
    sorter::{Merge, Ordered, Sorter},
    yielding::{YieldBudget, low_priority},
};
