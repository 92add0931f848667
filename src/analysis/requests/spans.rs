//! The spans of one file, with their labels.

use std::{borrow::Cow, rc::Rc};

use model::{Slice, TraceFile};

use crate::{
    context::Context,
    event::span_tree::{SpanTree, cached_span_tree},
    expr::{
        arg_column::{ArgColumn, ArgPath},
        cached_columns::arg_columns,
        value::Value,
    },
    labels::{label, path_of, replaces},
};

pub struct Spans<'a> {
    pub file: &'a TraceFile,
    pub tree: Rc<SpanTree>,
    name_args: Rc<ArgColumn>,
}

impl<'a> Spans<'a> {
    /// None if the file's slices nest by their rows.
    pub async fn of(context: &'a Context, id: u32) -> Option<Self> {
        let (file, tree) = (context.trace.file_at(id), cached_span_tree(context, id).await?);
        let path = ArgPath { keys: path_of(file, &[], "").split('.').map(String::from).collect(), refinement: None };
        Some(Self { file, tree, name_args: arg_columns(context, id, &[path]).await.ok()?.pop()? })
    }

    /// The same for spans that differ only in their literals.
    pub fn label(&self, span: &Slice) -> Cow<'_, str> {
        let name = self.file.frame_table.name(span.frame);
        match self.name_args.get([span.args, span.end_args]) {
            Value::Text(value) if replaces(value, name) => value.into(),
            Value::Text(value) => label(name, value).into(),
            _ => name.into(),
        }
    }
}
