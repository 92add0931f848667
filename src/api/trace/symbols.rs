//! The user's choices about how frames are symbolicated.

use serde::{Deserialize, Serialize};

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
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}
