//! What the module of each format provides.

use std::{borrow::Cow, ops::Range};

use model::Builder;

use crate::error::ImportError;

#[derive(Clone, Copy)]
pub struct Format {
    /// What `summary().format` gives. The variants of a format share it.
    pub name: &'static str,
    /// How an error lists it among the files that would open.
    pub(crate) title: &'static str,
    pub(crate) syntax: Syntax,
    /// Whether a file that starts with these bytes is of this format.
    pub(crate) sniff: fn(&[u8]) -> bool,
    pub(crate) reader: fn() -> Box<dyn Reader>,
    /// If several workers can read it. Of the formats that share a name, all that have one have the same.
    pub(crate) split: Option<Split>,
}

/// Reads the records in a chunk of text that starts at this offset in the whole, without knowing what came before. Gives
/// where they lie, which is a guess, and the bytes for [`Reader::take_chunk`]. It stops at anything unusual.
pub type Split = fn(&[u8], u64) -> (Range<usize>, Vec<u8>);

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// JSON whose head tells nothing is tried as this.
    TraceEvents,
    /// Its sniffer is also tried on all of a JSON text in which no trace event was found.
    Json,
    Text,
    Binary,
    Archive,
    /// A database, whose reader needs SQLite's code.
    Sqlite,
}

impl Format {
    pub fn is_splittable(self) -> bool {
        self.split.is_some()
    }

    pub fn is_trace_events(self) -> bool {
        self.syntax == Syntax::TraceEvents
    }

    pub fn is_archive(self) -> bool {
        self.syntax == Syntax::Archive
    }

    pub(crate) fn is_text(self) -> bool {
        !matches!(self.syntax, Syntax::Binary | Syntax::Archive | Syntax::Sqlite)
    }
}

/// Text that a file holds within its own format.
pub(super) struct Embedded {
    pub text: Vec<u8>,
    /// Of what holds it.
    pub offset: u64,
}

pub(super) trait Reader {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError>;
    /// Takes what its format's [`Split`] made of the next `len` bytes, if a record truly starts here. Says whether it did.
    fn take_chunk(&mut self, _len: usize, _records: &[u8], _builder: &mut Builder) -> Result<bool, ImportError> {
        Ok(false)
    }

    /// Passes over `len` bytes of text that were lost. A reader that can find the next record drops those that the
    /// damage cuts, so that their halves are not joined. For others, the damage is blanks.
    fn skip_damage(&mut self, len: u64, builder: &mut Builder) -> Result<(), ImportError> {
        const BLANKS: &[u8] = &[b' '; 512];
        let mut starts = (0..len).step_by(BLANKS.len());
        starts.try_for_each(|start| self.push(&BLANKS[..(len - start).min(BLANKS.len() as u64) as usize], builder))
    }

    /// Called when all text has been pushed. Gives up any ftrace text that it holds, which is otherwise noted as unread.
    fn take_ftrace(&mut self, _builder: &mut Builder) -> Result<Vec<Embedded>, ImportError> {
        Ok(Vec::new())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError>;

    /// Reports what it has held back. The text goes on, so that its end is no damage.
    fn finish_early(&mut self, _builder: &mut Builder) {}

    /// For a preview, if it holds back its events until the end.
    fn outline(&self, _builder: &Builder) -> Option<Builder> {
        None
    }

    /// The most memory that what it has held back will need.
    fn peak_bytes(&self) -> u64 {
        0
    }
}

/// Each after its path, with forward slashes.
pub type Files<'a> = Vec<(String, Cow<'a, [u8]>)>;

/// A format whose recording is a folder. It is read from an archive of that folder.
pub struct FolderFormat {
    pub name: &'static str,
    pub title: &'static str,
    pub sniff: fn(&Files) -> bool,
    pub read: fn(&Files, &mut Builder) -> Result<(), ImportError>,
}
