//! Writes a trace in the formats of other tools. Each is streamed, so its size has no limit.

mod folded;
mod parquet;
mod pprof;

use std::io::{self, Write};

use analysis::{
    aggregate::{metric_set::SummedMetric, pass::cached_call_tree},
    context::Context,
};
use api::{
    export::{ExportError, StackFormat},
    query::{AggregateQuery, BY_STACK, QueryError},
    trace::Unit,
};

pub use self::parquet::write_parquet;

/// Where an export goes. One of several files creates each before it writes to it.
pub trait Output: Write {
    /// The path is relative, and has nothing from the trace but letters, digits and `-_.`.
    fn create(&mut self, path: &str) -> io::Result<()>;
}

pub async fn write_stacks(
    context: &Context,
    format: StackFormat,
    query: &AggregateQuery,
    file: &mut dyn Write,
) -> Result<(), ExportError> {
    let by = if format == StackFormat::Pprof { BY_STACK } else { "name" };
    let call_tree = cached_call_tree(context, &AggregateQuery { by: by.into(), ..query.clone() }).await?;
    let metrics = &call_tree.metric_set.list;
    if !metrics.iter().all(|metric| metric.is_sum()) {
        return Err(QueryError::NoSum.into());
    }
    if !call_tree.leaves().any(|stack| metrics.iter().any(|metric| metric.of(call_tree.own(stack)) != 0.0)) {
        return Err(ExportError::NoStacks(metrics.first().map(|metric| metric.title.clone()).unwrap_or_default()));
    }
    Ok(match format {
        StackFormat::Pprof => pprof::write(&call_tree, &query.metrics, context.trace.duration(), file).await,
        StackFormat::Folded => folded::write(&call_tree, file).await,
    }?)
}

/// Both formats have only integers, so times are in nanoseconds and sizes in bytes.
fn integer(metric: &SummedMetric, sums: &[f64]) -> i64 {
    (metric.of(sums) * if let Unit::Time(scale) | Unit::Size(scale) = metric.unit { scale } else { 1.0 }).round() as i64
}
