//! Writes parts of expressions, for the filters that menus build.

use super::lex::is_word_part;
use crate::trace::{ArgNode, ArgTree};

pub fn literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn arg_path<'a>(keys: impl IntoIterator<Item = &'a str>) -> String {
    let is_bare = |key: &str| {
        key.starts_with(char::is_alphabetic) && key.chars().all(|character| is_word_part(character) && character != '.')
    };
    let step = |key| if is_bare(key) { format!(".{key}") } else { format!("[{}]", literal(key)) };
    keys.into_iter().map(step).fold("args".into(), |path, step| path + &step)
}

/// The test for the last of `nodes`, which are a tree up to there, unless that is a branch.
pub fn arg_test(nodes: &[ArgNode]) -> Option<String> {
    let (value, mut depth) = (nodes.last()?.value.as_ref()?, u32::MAX);
    let mut path: Vec<_> = nodes
        .iter()
        .rev()
        .filter(|node| {
            node.depth < depth && {
                depth = node.depth;
                true
            }
        })
        .collect();
    path.pop_if(|root| root.key == ArgTree::END && root.value.is_none());
    let is_bare = matches!(&**value, "true" | "false")
        || !value.starts_with(['0', '+']) && value.parse().is_ok_and(f64::is_finite)
        || value == "0";
    let path = arg_path(path.iter().rev().map(|node| &*node.key));
    Some(if value == "null" {
        format!("!has({path})")
    } else {
        format!("{path} == {}", if is_bare { value.clone() } else { literal(value) })
    })
}
