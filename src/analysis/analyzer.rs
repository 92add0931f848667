//! A trace, and the results that the next question about it is likely to need again. Each kind of question adds its
//! method in its own module.

use std::rc::Rc;

use super::{
    kept::Shelf,
    language::{self, ArgColumn, ArgPath, Completions, Expression, Fault, Role, Vocabulary},
    outline,
};
use crate::model::{Metric, Trace};

pub struct Analyzer {
    pub trace: Trace,
    pub(super) metrics: Vec<Metric>,
    pub(super) default_measures: Vec<String>,
    pub(super) shelf: Shelf,
}

impl Analyzer {
    pub fn new(trace: Trace) -> Self {
        let (metrics, preferred) = outline::metrics(&trace);
        Self { trace, metrics, default_measures: vec![preferred], shelf: Shelf::default() }
    }

    pub(super) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub(super) async fn arg_columns(&self, source: u32, paths: &[ArgPath]) -> Vec<Rc<ArgColumn>> {
        let (mut columns, kept) = (Vec::new(), self.shelf.last(8 * self.trace.members.len()));
        for path in paths {
            columns.push(kept.surely(&(source, path.clone()), ArgColumn::new(self.trace.args(source), path)).await);
        }
        columns
    }

    /// What is wrong with an expression, and what could follow its first `caret` bytes.
    pub async fn check(
        &self,
        text: &str,
        caret: usize,
        role: Role,
        definitions: &[String],
    ) -> (Option<Fault>, Completions) {
        let keys = self.shelf.last(1).surely(&(), language::arg_keys(&self.trace)).await;
        // A definition replaces any other of its name, and so cannot use it.
        let definitions =
            if role == Role::Grouping { language::unreplaced(definitions, text) } else { definitions.into() };
        let vocabulary = self.vocabulary(&definitions);
        let fault = if text.trim().is_empty() { None } else { Expression::parse(text, role, vocabulary).err() };
        (fault, language::complete(&text[..text.floor_char_boundary(caret)], role, &self.trace, vocabulary, &keys))
    }
}
