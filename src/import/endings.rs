//! How the reading of a file ends: with a diagnostic of what stopped it, or with an error.

use json::{Cursor, Stop, Value};
use model::{Builder, DiagnosticKind, Diagnostics};

use crate::{error::ImportError, lines::OPEN_LINE, nuls::NUL_BYTES};

// These also explain an error, so none may say that anything is shown.
pub(super) const CUT_SHORT: DiagnosticKind =
    DiagnosticKind::data_loss("cut-short", "The file is truncated, so its end is missing.");
pub(super) const DAMAGED: DiagnosticKind =
    DiagnosticKind::data_loss("damaged", "The file is damaged, and was read only up to the damage.");
pub(super) const TOO_DEEP: DiagnosticKind =
    DiagnosticKind::warning("deep-json", "The JSON nests over 127 levels deep, and was read only up to that point.");
pub(super) const TRAILING_TEXT: DiagnosticKind =
    DiagnosticKind::warning("trailing-text", "Text after the end of the profile was skipped.");

/// Refuses a file that gave nothing, with the warnings if there are any, and else as `empty`.
pub(super) fn refuse_if_empty(builder: &Builder, empty: ImportError) -> Result<(), ImportError> {
    match (builder.tally.timed, builder.diagnostics.warnings()) {
        (0, reasons) if reasons.is_empty() => Err(empty),
        (0, reasons) => Err(ImportError::NothingReadable(reasons)),
        _ => Ok(()),
    }
}

/// A file that seems to hold nothing may only have been cut short. If there are signs of that, the error gives them.
pub(super) fn explain_error(error: ImportError, has_damaged_container: bool, diagnostics: &Diagnostics) -> ImportError {
    use ImportError::*;
    const SIGNS: [&str; 4] = [CUT_SHORT.kind, NUL_BYTES.kind, OPEN_LINE.kind, "unclosed"];
    let sign = diagnostics.0.iter().find(|diagnostic| SIGNS.contains(&&*diagnostic.kind));
    match (error, sign) {
        (NoEvents | NoSamples | NoTraces | Unrecognized(_), _) if has_damaged_container => {
            NothingReadable(diagnostics.warnings())
        }
        (NoEvents | NoSamples, Some(sign)) => NothingReadable(sign.message()),
        (error, _) => error,
    }
}

pub(super) fn diagnostic_of(stop: Stop) -> &'static DiagnosticKind {
    match stop {
        Stop::Incomplete => &CUT_SHORT,
        Stop::Malformed => &DAMAGED,
        Stop::TooDeep => &TOO_DEEP,
    }
}

/// Diagnostics how the reading of a JSON document ended, unless it ended well.
pub(super) fn report_ending(outcome: Result<(), Stop>, mut cursor: Cursor, builder: &mut Builder) {
    let diagnostic_kind = match outcome {
        Ok(()) if cursor.peek().is_err() => return,
        Ok(()) => &TRAILING_TEXT,
        Err(stop) => diagnostic_of(stop),
    };
    builder.diagnostics.add(diagnostic_kind, cursor.at as u64, "");
}

/// Likewise, for one that is looked into by key.
pub(super) fn report_damage(document: Value, builder: &mut Builder) {
    if let Some(stop) = document.damage {
        builder.diagnostics.add(diagnostic_of(stop), document.damaged_at() as u64, "");
    }
}
