//! Opens the files that the user names, and asks the engine about them.

use std::rc::Rc;

use analysis::{context::Context, trace_info::trace_info};
use api::{
    protocol::decode,
    query::{AggregateQuery, Comparison, DiffMode, QueryError, Scope, TimeKinds},
    request::Request,
    trace::{Interval, TraceInfo, TraceSummary},
    units::{count, duration},
};
use spanloom::Opened;
use view::state::ViewState;

use crate::{
    Failure,
    args::Selection,
    system::{NamedInput, System},
    warn,
};

/// Of the import's warnings. `report --json` has them all.
const MAX_WARNINGS: usize = 10;

pub struct OpenTrace<'a, S> {
    pub system: &'a S,
    pub context: Rc<Context>,
    pub info: TraceInfo,
    /// As the page first shows it.
    pub view: ViewState,
}

/// Fails if any file is left out, since a script would take the answer for that of all.
pub async fn open<'a, S: System>(
    system: &'a S,
    own: &[String],
    baseline: &[String],
) -> Result<OpenTrace<'a, S>, Failure> {
    let sides = own.iter().map(|path| (path, false)).chain(baseline.iter().map(|path| (path, true)));
    let inputs: Vec<_> = sides.map(|(path, is_baseline)| NamedInput { path, is_baseline }).collect();
    if inputs.iter().filter(|input| input.path == "-").count() > 1 {
        return Err(Failure::usage("Standard input can be read only once."));
    }
    let Opened { trace, warning } = system.open(&inputs).await?;
    if let Some(warning) = warning {
        return Err(warning.into());
    }
    let info = trace_info(&trace);
    let warnings: Vec<_> = info.summary.diagnostics.iter().filter(|diagnostic| diagnostic.is_warning()).collect();
    for diagnostic in warnings.iter().take(MAX_WARNINGS) {
        let times = if diagnostic.count > 1 { format!(" ({} times)", count(diagnostic.count)) } else { String::new() };
        warn(system, &format!("warning: {}{times}", diagnostic.message()));
    }
    if warnings.len() > MAX_WARNINGS {
        warn(system, &format!("warning: report --json lists {} more.", warnings.len() - MAX_WARNINGS));
    }
    Ok(OpenTrace { system, context: Rc::new(system.context(trace)), view: ViewState::initial(&info), info })
}

impl<S: System> OpenTrace<'_, S> {
    pub async fn ask<R: Request>(&self, request: R) -> Result<R::Response, Failure> {
        let response = self.system.respond(self.context.clone(), request.into()).await?;
        Ok(decode(&response).expect("a response is of its request's type"))
    }

    pub fn query(
        &self,
        Selection { metric, filter, range }: Selection,
        counts_all: bool,
    ) -> Result<AggregateQuery, Failure> {
        Ok(AggregateQuery {
            scope: Scope { range: self.checked(range)?, filter: filter.unwrap_or_default(), ..Scope::default() },
            metrics: metric.map_or_else(|| self.view.metrics.clone(), |metric| vec![metric]),
            comparison: Some(Comparison { mode: DiffMode::Absolute, ..self.view.comparison.clone() }),
            excluded: if counts_all { TimeKinds::NONE } else { TimeKinds::ALL },
            ..AggregateQuery::default()
        })
    }

    pub fn checked(&self, range: Option<Interval>) -> Result<Option<Interval>, Failure> {
        let TraceSummary { has_timeline, duration: length, .. } = self.info.summary;
        match range {
            Some(_) if !has_timeline => Err(Failure::usage("This profile has no times, so --range does not apply.")),
            Some(range) if range.start > length => Err(Failure::usage(format!(
                "The range starts after the trace, which lasts {}.",
                duration(length as f64)
            ))),
            _ => Ok(range),
        }
    }
}

/// A mistake in an expression is one of usage.
pub fn explain(error: QueryError) -> Failure {
    match error {
        QueryError::Filter(_) | QueryError::Grouping(_) | QueryError::Metric(_) => Failure::usage(error),
        error => error.into(),
    }
}
