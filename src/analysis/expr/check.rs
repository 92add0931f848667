//! Checks an expression that is being typed.

use api::expr::{self, Completions, ExpressionRole, ParseError};

use super::{complete, parse::Expression};
use crate::{cache::cached, context::Context};

cached!(ArgKeys: () => Vec<String>, |_| 1);

/// What is wrong with an expression, and what could follow its first `caret` bytes.
pub async fn check_expression(
    context: &Context,
    text: &str,
    caret: usize,
    role: ExpressionRole,
    definitions: &[String],
) -> (Option<ParseError>, Completions) {
    let keys = context.cache::<ArgKeys>().get(&(), complete::arg_keys(&context.trace)).await;
    // A definition replaces any other of its name, and so cannot use it.
    let definitions =
        if role == ExpressionRole::Grouping { expr::unreplaced(definitions, text) } else { definitions.into() };
    let vocabulary = context.vocabulary(&definitions);
    let error = if text.trim().is_empty() { None } else { Expression::parse(text, role, vocabulary).err() };
    (error, complete::complete(&text[..text.floor_char_boundary(caret)], role, &context.trace, vocabulary, &keys))
}
