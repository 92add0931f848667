//! What every analysis is given: the trace, and the results that the next request is likely to need again.

use api::trace::Metric;
use model::Trace;
use std::rc::Rc;

use crate::{
    cache::{Cache, Cached, Caches},
    expr::parse::Vocabulary,
    metrics::metrics,
};

pub struct Context {
    pub trace: Trace,
    pub(crate) metrics: Vec<Metric>,
    pub(crate) default_metrics: Vec<String>,
    caches: Caches,
}

impl Context {
    pub fn new(trace: Trace) -> Self {
        let (metrics, preferred) = metrics(&trace);
        Self { trace, metrics, default_metrics: vec![preferred], caches: Caches::default() }
    }

    pub(crate) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub(crate) fn cache<C: Cached>(&self) -> Rc<Cache<C>> {
        self.caches.of(&self.trace)
    }
}
