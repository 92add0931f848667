//! What was skipped or repaired in a file, how often, and where.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// A part of the run is missing, so totals are too low.
    DataLoss,
    /// Something that the file meant to say is missing or may be wrong.
    Warning,
    Info,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub kind: String,
    pub severity: Severity,
    pub text: String,
    pub count: u64,
    /// In bytes of text: after inflating, if the file is compressed.
    pub first_offset: u64,
    /// The first few distinct things that it happened to.
    pub examples: Vec<String>,
}

impl Diagnostic {
    /// In place of an offset, for what is at no one place in the text.
    pub const NO_OFFSET: u64 = u64::MAX;
    /// The kind that says that names come from a binary of another build.
    pub const WRONG_BINARY: &str = "wrong-binary";

    // The kinds that the page does more for than list them.
    pub const UNFINISHED: &str = "unfinished";
    pub const NOT_A_TRACE: &str = "passed-over";
    pub const OUT_OF_MEMORY: &str = "out-of-memory";
    pub const UNREADABLE: &str = "unreadable";
    pub const UNATTRIBUTED_INTERRUPTS: &str = "untold-interrupts";
    pub const NOT_SYSTEM_WIDE: &str = "not-system-wide";

    pub fn offset(&self) -> Option<u64> {
        Some(self.first_offset).filter(|&offset| offset != Self::NO_OFFSET)
    }

    pub fn is_warning(&self) -> bool {
        self.severity != Severity::Info
    }

    pub fn is_unfinished(&self) -> bool {
        self.kind == Self::UNFINISHED
    }

    /// Whether it says that the rest of the file was not read.
    pub fn is_early_end(&self) -> bool {
        [Self::OUT_OF_MEMORY, Self::UNREADABLE].contains(&&*self.kind)
    }

    /// Whether it says that all threads' times are incomplete.
    pub fn is_not_system_wide(&self) -> bool {
        self.kind == Self::NOT_SYSTEM_WIDE
    }

    /// Whether it says that a thread may be blamed for another's wait by mistake.
    pub fn doubts_wakers(&self) -> bool {
        self.kind == Self::UNATTRIBUTED_INTERRUPTS
    }

    pub fn message(&self) -> String {
        let place =
            self.offset().map(|offset| format!("{} byte {offset}", if self.count > 1 { "First at" } else { "At" }));
        let details: Vec<_> =
            place.into_iter().chain((!self.examples.is_empty()).then(|| self.examples.join(", "))).collect();
        if details.is_empty() {
            self.text.clone()
        } else {
            format!("{} {}.", self.text, details.join(": ").trim_end_matches('.'))
        }
    }
}
