//! Containers for tens of millions of small records. They know nothing of traces.

mod batches;
mod bytes;
mod order;
mod packed;
mod page;
mod pause;
pub(crate) mod plain;
mod pyramid;
mod record;
mod sorter;

pub(crate) use batches::{for_each, repeat};
pub(crate) use bytes::common_prefix;
pub(crate) use order::{rank_of, sorted_by, sorted_by_rank};
pub(crate) use packed::Packed;
pub(crate) use pause::{YieldBudget, advance, low_priority};
pub(crate) use pyramid::{Mipmap, Summary};
pub(crate) use record::{Field, Record, field_enum, record};
pub(crate) use sorter::{Merge, Ordered, Sorter};
