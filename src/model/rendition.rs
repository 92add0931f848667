//! How the stacks of samples are shown, where that is not as they were recorded.

use serde::{Deserialize, Serialize};

use super::{StackId, Stacks};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SymbolOptions {
    pub names: NameForm,
    /// Whether inlined functions are frames. None leaves it as the recording has it.
    pub has_inlined: Option<bool>,
    pub java: JavaView,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum NameForm {
    #[default]
    Long,
    /// Without parameters.
    Short,
    Mangled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum JavaView {
    /// Java's stacks, and one frame for the JVM's own work.
    #[default]
    User,
    /// Java's stacks where there are any, and else the native ones.
    Expert,
    Machine,
}

impl JavaView {
    pub(crate) const fn bit(self) -> u8 {
        1 << self as u8
    }
}

pub struct SymbolicatedStacks {
    pub symbol_options: SymbolOptions,
    pub stacks: Stacks,
    /// By the id of a recorded stack.
    pub of_recorded: Vec<StackId>,
    /// By frame: it is of a recorded stack or an earlier rendition, and not of this one.
    pub superseded: Vec<bool>,
}
