//! What every analysis is given: the trace, and the results that the next request is likely to need again.

use std::{pin::Pin, rc::Rc};

use api::{protocol::ModuleLoadError, trace::Metric};
use model::Trace;

use crate::{
    cache::{Cache, Cached, Caches},
    expr::parse::Vocabulary,
    findings::{RULES_OF_CALLS, RuleList},
    metrics::metrics,
};

pub type Demangle = fn(&str) -> String;
type Load<T> = fn() -> Pin<Box<dyn Future<Output = Result<T, ModuleLoadError>>>>;

/// Code that few traces need, so that a host may fetch it on first use.
#[derive(Clone, Copy)]
pub struct LazyCode {
    pub demangler: Load<Demangle>,
    pub rules_of_calls: Load<RuleList>,
}

pub const DEMANGLE: Demangle = |symbol| symbols::demangled(symbol.as_bytes());

pub struct Context {
    pub trace: Trace,
    pub(crate) metrics: Vec<Metric>,
    pub(crate) default_metrics: Vec<String>,
    pub(crate) lazy_code: LazyCode,
    caches: Caches,
}

impl Context {
    pub fn new(trace: Trace) -> Self {
        let (demangler, rules_of_calls): (Load<_>, Load<_>) =
            (|| Box::pin(async { Ok(DEMANGLE) }), || Box::pin(async { Ok(RULES_OF_CALLS) }));
        Self::with_lazy_code(trace, LazyCode { demangler, rules_of_calls })
    }

    pub fn with_lazy_code(trace: Trace, lazy_code: LazyCode) -> Self {
        let (metrics, preferred) = metrics(&trace);
        Self { trace, metrics, default_metrics: vec![preferred], lazy_code, caches: Caches::default() }
    }

    pub(crate) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub(crate) fn cache<C: Cached>(&self) -> Rc<Cache<C>> {
        self.caches.of(&self.trace)
    }
}
