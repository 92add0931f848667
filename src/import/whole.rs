//! For formats whose parts refer to each other in any order, and so are read once all their text is there.

use super::{ImportError, formats::Reader};
use crate::{
    json::{Cursor, Stop, Value},
    model::{Builder, Problem},
};

pub(super) const LARGEST: usize = 1 << 30;

pub(super) const CUT_SHORT: Problem =
    Problem::warning("cut-short", "The file ends too early. What came before is shown.");
pub(super) const DAMAGED: Problem =
    Problem::warning("damaged", "The file is damaged. What came before this place is shown, and the rest is not.");
pub(super) const TRAILING_TEXT: Problem =
    Problem::warning("trailing-text", "Text after the end of the profile was skipped.");

pub(super) struct Whole {
    bytes: Vec<u8>,
    read: fn(&[u8], &mut Builder),
}

impl Whole {
    pub fn reader(read: fn(&[u8], &mut Builder)) -> Box<dyn Reader> {
        Box::new(Self { bytes: Vec::new(), read })
    }
}

impl Reader for Whole {
    fn push(&mut self, bytes: &[u8], _: &mut Builder) -> Result<(), ImportError> {
        if self.bytes.len() + bytes.len() > LARGEST {
            return Err(ImportError::TooLarge);
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.finish_early(builder);
        verdict(builder)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        (self.read)(&self.bytes, builder);
    }
}

/// The same for a trace.
pub(super) fn trace_verdict(builder: &Builder) -> Result<(), ImportError> {
    verdict(builder).map_err(|error| if error == ImportError::NoSamples { ImportError::NoEvents } else { error })
}

/// Refuses a profile with nothing in it, with the reasons if there are any.
pub(super) fn verdict(builder: &Builder) -> Result<(), ImportError> {
    let reasons = builder.notes.warnings();
    match builder.tally.timed {
        0 if reasons.is_empty() => Err(ImportError::NoSamples),
        0 => Err(ImportError::NothingReadable(reasons)),
        _ => Ok(()),
    }
}

/// Notes how the reading of a JSON document ended, unless it ended well.
pub(super) fn note_ending(outcome: Result<(), Stop>, mut cursor: Cursor, builder: &mut Builder) {
    let problem = match outcome {
        Ok(()) if cursor.peek().is_err() => return,
        Ok(()) => &TRAILING_TEXT,
        Err(Stop::Incomplete) => &CUT_SHORT,
        Err(Stop::Malformed) => &DAMAGED,
    };
    builder.notes.add(problem, cursor.at as u64, "");
}

/// Likewise, for one that is looked into by key.
pub(super) fn note_damage(document: Value, builder: &mut Builder) {
    if let Some(stop) = document.damage {
        let problem = if stop == Stop::Incomplete { &CUT_SHORT } else { &DAMAGED };
        builder.notes.add(problem, document.damaged_at() as u64, "");
    }
}
