//! How the reading of a file ends: with a note of what stopped it, or with a refusal.

use super::{ImportError, lines::OPEN_LINE, nuls::NUL_BYTES};
use crate::{
    json::{Cursor, Stop, Value},
    model::{Builder, Notes, Problem},
};

// These also explain a refusal, so none may say that anything is shown.
pub(super) const CUT_SHORT: Problem = Problem::warning("cut-short", "The file is cut short, so its end is missing.");
pub(super) const DAMAGED: Problem =
    Problem::warning("damaged", "The file is damaged, and was read only up to the damage.");
pub(super) const TOO_DEEP: Problem =
    Problem::warning("deep-json", "The JSON nests over 127 levels deep, and was read only up to there.");
pub(super) const TRAILING_TEXT: Problem =
    Problem::warning("trailing-text", "Text after the end of the profile was skipped.");

/// Refuses a file that gave nothing, with the warnings if there are any, and else as `empty`.
pub(super) fn verdict(builder: &Builder, empty: ImportError) -> Result<(), ImportError> {
    match (builder.tally.timed, builder.notes.warnings()) {
        (0, reasons) if reasons.is_empty() => Err(empty),
        (0, reasons) => Err(ImportError::NothingReadable(reasons)),
        _ => Ok(()),
    }
}

/// A file that seems to hold nothing may only have been cut short. If there are signs of that, the refusal gives them.
pub(super) fn explain_refusal(error: ImportError, has_damaged_container: bool, notes: &Notes) -> ImportError {
    use ImportError::*;
    const SIGNS: [&str; 4] = [CUT_SHORT.kind, NUL_BYTES.kind, OPEN_LINE.kind, "unclosed"];
    let sign = notes.0.iter().find(|note| SIGNS.contains(&&*note.kind));
    match (error, sign) {
        (NoEvents | NoSamples | NoTraces | Unrecognized(_), _) if has_damaged_container => {
            NothingReadable(notes.warnings())
        }
        (NoEvents | NoSamples, Some(sign)) => NothingReadable(sign.message()),
        (error, _) => error,
    }
}

fn problem_of(stop: Stop) -> &'static Problem {
    match stop {
        Stop::Incomplete => &CUT_SHORT,
        Stop::Malformed => &DAMAGED,
        Stop::TooDeep => &TOO_DEEP,
    }
}

/// Notes how the reading of a JSON document ended, unless it ended well.
pub(super) fn note_ending(outcome: Result<(), Stop>, mut cursor: Cursor, builder: &mut Builder) {
    let problem = match outcome {
        Ok(()) if cursor.peek().is_err() => return,
        Ok(()) => &TRAILING_TEXT,
        Err(stop) => problem_of(stop),
    };
    builder.notes.add(problem, cursor.at as u64, "");
}

/// Likewise, for one that is looked into by key.
pub(super) fn note_damage(document: Value, builder: &mut Builder) {
    if let Some(stop) = document.damage {
        builder.notes.add(problem_of(stop), document.damaged_at() as u64, "");
    }
}
