//! Stacks that are exported from any format read back with the same sums.

use analysis::{context::Context, trace_info::trace_info};
use api::{
    export::{ExportRequest, StackFormat},
    query::{AggregateQuery, Scope},
    table::TableRequest,
    trace::Unit,
};
use pollster::block_on;

use crate::{formats::fixtures, support::*};

/// By name, and without the characters that folded stacks cannot have.
fn self_values(context: &Context, query: AggregateQuery, scale: f64) -> Vec<(String, f64)> {
    let request =
        TableRequest { query: AggregateQuery { by: "name".into(), ..query }, ..table_of(Scope::default(), "") };
    let value = |row| (numbers(row)[1] * scale).round();
    let rows = lines(context, &request);
    let mut values: Vec<_> =
        rows.iter().map(|row| (row.row_key.name.replace(';', ":").replace('\n', " "), value(row))).collect();
    values.retain(|&(_, value)| value != 0.0);
    values.sort_by(|a, b| a.0.cmp(&b.0));
    values
}

#[test]
fn every_formats_stacks_survive_pprof_and_folded() {
    for (name, bytes) in fixtures() {
        let context = Context::new(open(bytes));
        let summary = trace_info(&context.trace).summary;
        let metric = summary.metric(&summary.default_metric).unwrap();
        let scale = if let Unit::Time(scale) | Unit::Size(scale) = metric.unit { scale } else { 1.0 };
        for format in [StackFormat::Pprof, StackFormat::Folded] {
            let request = ExportRequest::stacks(format, Scope::default(), &metric.name, &summary);
            let ExportRequest::Stacks(_, query) = request else { unreachable!() };
            let mut file = Vec::new();
            block_on(convert::write_stacks(&context, format, &query, &mut file))
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            let expected = self_values(&context, query, scale);
            let read = self_values(&Context::new(open(file)), AggregateQuery::default(), 1.0);
            let is_close = |(a, b): (&(String, f64), &(String, f64))| a.0 == b.0 && (a.1 - b.1).abs() <= 2.0;
            let is_same = !read.is_empty() && read.len() == expected.len() && read.iter().zip(&expected).all(is_close);
            assert!(is_same, "{name} as {format:?}:\n{read:?}\n{expected:?}");
        }
    }
}
