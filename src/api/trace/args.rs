//! An event's args, as the lines of a tree.

use serde::{Deserialize, Serialize};

/// One line of a value shown as a tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgNode {
    pub depth: u32,
    pub key: String,
    /// Numbers are as the file spells them. None for a node whose children follow it.
    pub value: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArgTree {
    pub nodes: Vec<ArgNode>,
    pub cut_short: bool,
}

impl ArgTree {
    /// The key of the branch that holds the args of an end.
    pub const END: &str = "at the end";
}
