//! How the stacks of samples are shown, where that is not as they were recorded.

use api::trace::SymbolOptions;

use crate::{ids::StackId, stacks::Stacks};

pub struct SymbolicatedStacks {
    pub symbol_options: SymbolOptions,
    pub stacks: Stacks,
    /// By the id of a recorded stack.
    pub of_recorded: Vec<StackId>,
    /// By frame: it is of a recorded stack or an earlier symbolication, and not of this one.
    pub superseded: Vec<bool>,
}
