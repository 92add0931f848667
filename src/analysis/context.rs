//! What every analysis is given: the trace, and the results that the next request is likely to need again.

use std::{pin::Pin, rc::Rc};

use api::{protocol::ModuleLoadError, trace::Metric};
use model::Trace;

use crate::{
    cache::{Cache, Cached, Caches},
    expr::parse::Vocabulary,
    metrics::metrics,
};

pub type Demangle = fn(&str) -> String;
/// Gives code that few traces need, so that a host may fetch it on first use.
pub type Load<T> = fn() -> Pin<Box<dyn Future<Output = Result<T, ModuleLoadError>>>>;

pub const DEMANGLE: Demangle = |symbol| symbols::demangled(symbol.as_bytes());

pub struct Context {
    pub trace: Trace,
    pub metrics: Vec<Metric>,
    pub default_metrics: Vec<String>,
    pub(crate) demangler: Load<Demangle>,
    caches: Caches,
}

impl Context {
    pub fn new(trace: Trace) -> Self {
        Self::with_demangler(trace, || Box::pin(async { Ok(DEMANGLE) }))
    }

    pub fn with_demangler(trace: Trace, demangler: Load<Demangle>) -> Self {
        let (metrics, preferred) = metrics(&trace);
        Self { trace, metrics, default_metrics: vec![preferred], demangler, caches: Caches::default() }
    }

    pub(crate) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub fn cache<C: Cached>(&self) -> Rc<Cache<C>> {
        self.caches.of(&self.trace)
    }
}
