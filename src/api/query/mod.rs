//! What a request is about: which events count, how they are grouped, and what is compared.

mod aggregate;
mod comparison;
mod error;
mod function;
mod row_key;
mod scope;
mod time_kinds;
mod track_filter;

pub use self::{
    aggregate::{AggregateQuery, BY_LABEL, BY_STACK},
    comparison::{Comparison, DiffMode, DiffStatus, Extent, Normalization},
    error::{MAX_CHANGES, MAX_CSV, MAX_STACKS, QueryError},
    function::{Function, FunctionLocation},
    row_key::{RowKey, SelectedRow},
    scope::{NameArg, Scope, Transform, Visibility, pattern},
    time_kinds::{TimeKind, TimeKinds},
    track_filter::TrackFilter,
};
