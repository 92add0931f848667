//! A profile that has the costs of functions and of the calls between them, but no stacks.
//!
//! Its file's samples have the exact self cost of each line, under stacks that are only an estimate. Totals and callers
//! must come from here.

use crate::ids::FrameId;

#[derive(Default)]
pub struct CallGraph {
    pub functions: Vec<FunctionTotal>,
    pub calls: Vec<CallEdge>,
    /// Whether costs are at the lines that incur them, and not at the first of their function.
    pub has_lines: bool,
}

pub struct FunctionTotal {
    pub function: FrameId,
    /// Of its calls, with the recursive ones.
    pub count: f64,
    /// In the order of the file's metrics. Recursion counts once.
    pub weights: Vec<f64>,
}

/// All calls from one line to one function.
pub struct CallEdge {
    pub site: FrameId,
    pub callee: FrameId,
    pub count: f64,
    /// With all that the callee calls. NaN if the file has only the count.
    pub weights: Vec<f64>,
}
