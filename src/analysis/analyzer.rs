//! A trace, and the results that the next request about it is likely to need again. Each kind of request adds its
//! method in its own module.

use std::rc::Rc;

use super::{
    kept::Shelf,
    language::{self, ArgColumn, ArgPath, Completions, Expression, ExpressionRole, ParseError, Vocabulary},
    outline,
};
use crate::model::{Metric, Trace};

pub struct Analyzer {
    pub trace: Trace,
    pub(super) metrics: Vec<Metric>,
    pub(super) default_metrics: Vec<String>,
    pub(super) shelf: Shelf,
}

impl Analyzer {
    pub fn new(trace: Trace) -> Self {
        let (metrics, preferred) = outline::metrics(&trace);
        Self { trace, metrics, default_metrics: vec![preferred], shelf: Shelf::default() }
    }

    pub(super) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub(super) async fn arg_columns(&self, file: u32, paths: &[ArgPath]) -> Vec<Rc<ArgColumn>> {
        let (mut columns, kept) = (Vec::new(), self.shelf.last(8 * self.trace.file_infos.len()));
        for path in paths {
            columns.push(kept.surely(&(file, path.clone()), ArgColumn::new(self.trace.args(file), path)).await);
        }
        columns
    }

    /// What is wrong with an expression, and what could follow its first `caret` bytes.
    pub async fn check(
        &self,
        text: &str,
        caret: usize,
        role: ExpressionRole,
        definitions: &[String],
    ) -> (Option<ParseError>, Completions) {
        let keys = self.shelf.last(1).surely(&(), language::arg_keys(&self.trace)).await;
        // A definition replaces any other of its name, and so cannot use it.
        let definitions =
            if role == ExpressionRole::Grouping { language::unreplaced(definitions, text) } else { definitions.into() };
        let vocabulary = self.vocabulary(&definitions);
        let error = if text.trim().is_empty() { None } else { Expression::parse(text, role, vocabulary).err() };
        (error, language::complete(&text[..text.floor_char_boundary(caret)], role, &self.trace, vocabulary, &keys))
    }
}
