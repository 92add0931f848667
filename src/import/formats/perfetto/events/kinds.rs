//! The types of track events.

use model::DiagnosticKind;

pub const BEGIN: u64 = 1;
pub const END: u64 = 2;
pub const INSTANT: u64 = 3;
pub const COUNTER: u64 = 4;

pub const BAD_COUNTER: DiagnosticKind = DiagnosticKind::warning(
    "bad-counter",
    "Counter values that are missing, are not numbers or name no track were skipped.",
);
