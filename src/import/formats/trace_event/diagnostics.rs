//! What can be wrong with a Trace Event file, in the words that the user reads.

use model::DiagnosticKind;

pub const CUT_SHORT: DiagnosticKind = DiagnosticKind::data_loss(
    "cut-short",
    "The file ends in the middle of an event or other value, so it is truncated.",
);
pub const UNCLOSED: DiagnosticKind =
    DiagnosticKind::info("unclosed", "The file has no closing bracket, so its writer may have been stopped early.");
pub const DAMAGED: DiagnosticKind =
    DiagnosticKind::data_loss("damaged", "Text that is not valid JSON was skipped, up to the next whole event.");
pub const TOO_LARGE: DiagnosticKind =
    DiagnosticKind::warning("too-large", "Events or sections of over 256 MiB were skipped.");
pub const TOO_DEEP: DiagnosticKind =
    DiagnosticKind::warning("deep-json", "Events or sections that nest over 127 levels deep were skipped.");
pub const REPAIRED: DiagnosticKind =
    DiagnosticKind::warning("mended", "Events with a stray quote or backslash were kept, but check their text.");
pub const INVALID_TEXT: DiagnosticKind = DiagnosticKind::info(
    "invalid-text",
    "Names with raw control bytes, stray backslashes or bytes that are not UTF-8 were repaired as far as possible.",
);
pub const NO_PHASE: DiagnosticKind =
    DiagnosticKind::warning("no-phase", "Objects without a \"ph\" are not events, and were skipped.");
pub const BAD_TIME: DiagnosticKind =
    DiagnosticKind::warning("bad-time", "Events whose \"ts\" is missing or not a number were skipped.");
pub const TIME_RANGE: DiagnosticKind = DiagnosticKind::warning(
    "time-out-of-range",
    "Events more than 146 years from time zero were skipped. \"ts\" and \"dur\" are in microseconds.",
);
pub const BAD_DURATION: DiagnosticKind = DiagnosticKind::warning(
    "bad-duration",
    "Slices whose \"dur\" is negative or not a number are shown with zero duration.",
);
pub const BAD_COUNTER: DiagnosticKind =
    DiagnosticKind::warning("bad-counter", "Counter values that are missing or not a number were skipped.");
pub const FLOW_WITHOUT_ID: DiagnosticKind =
    DiagnosticKind::warning("flow-without-id", "Flow events without an id were skipped.");
pub const UNKNOWN_PHASE: DiagnosticKind =
    DiagnosticKind::info("unknown-phase", "Events of kinds that Spanloom does not show were skipped.");
pub const UNKNOWN_METADATA: DiagnosticKind =
    DiagnosticKind::info("unknown-metadata", "Metadata of kinds that Spanloom does not use was skipped.");
pub const BAD_METADATA: DiagnosticKind =
    DiagnosticKind::warning("bad-metadata", "Metadata without its value was skipped.");
pub const UNKNOWN_COLOR: DiagnosticKind =
    DiagnosticKind::info("unknown-color", "Events with an unknown \"cname\" are coloured by name.");
pub const UNREAD_SECTION: DiagnosticKind = DiagnosticKind::info(
    "unread-section",
    "Sections of the file other than its events contain data that is not shown.",
);
pub const ASYNC_WITHOUT_ID: DiagnosticKind =
    DiagnosticKind::warning("async-without-id", "Async events without an id were paired by name on their thread.");
pub const ASYNC_FLOW: DiagnosticKind =
    DiagnosticKind::info("async-flow", "Flows attached to async events have no arrow.");
pub const SEVERAL_BASES: DiagnosticKind = DiagnosticKind::warning(
    "several-time-bases",
    "The file joins traces whose clocks start at different times. They are shown as written: open them as separate files to have them aligned.",
);
