//! From a file's bytes to a [`Source`]. An [`Unpacker`] takes off the containers and tells the format, and an
//! [`Importer`] reads the text. Pieces of that text can be read elsewhere, in any order, as [`Piece`]s.

mod archive;
mod batch;
mod containers;
mod firefox;
mod folded;
mod foreign;
mod formats;
mod frames;
mod gprofng;
mod lines;
mod linux;
mod monetdb;
mod ninja;
mod perfetto;
mod piece;
mod pprof;
mod sched;
mod spans;
mod speedscope;
mod trace_event;
mod unpack;
mod v8;
mod whole;

use std::ops::Range;

use self::formats::Reader;
pub use self::{
    batch::{Batch, Given},
    formats::Method,
    piece::Piece,
    unpack::Unpacker,
};
use crate::model::{Builder, Problem, Sketch, Source};

/// Why a file gave no trace at all. Damage that leaves something readable gives a note instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImportError {
    #[error("The file is empty.")]
    Empty,
    #[error("This is not a trace: {0}. Expected {expected}.", expected = formats::EXPECTED)]
    Unrecognized(String),
    #[error("This is {0}, which Spanloom cannot open. Expected {expected}.", expected = formats::EXPECTED)]
    Unsupported(&'static str),
    #[error("This is {0}'s binary recording. Turn it into text with `{1}`, and open that.")]
    Unconverted(&'static str, &'static str),
    #[error("This is {0}, which Spanloom does not read. {1}")]
    Foreign(&'static str, &'static str),
    #[error("This page was saved by Spanloom and has a viewer of its own. Open it in a browser as you would any page.")]
    ExportedPage,
    #[error("The file holds no trace events. Expected {expected}.", expected = formats::EXPECTED)]
    NoEvents,
    #[error("It holds no trace. Expected {expected}.", expected = formats::EXPECTED)]
    NoTraces,
    #[error(
        "This file only lists gprofng experiments. Drop it together with their folders, or open the folder that holds all."
    )]
    LoneGroup,
    #[error("This is a program or a library. Drop it on a profile that ran it, to see its lines and instructions.")]
    LoneBinary,
    #[error("The profile holds no samples.")]
    NoSamples,
    #[error("A file in this format is read whole, and may have at most {} MiB of contents.", whole::LARGEST >> 20)]
    TooLarge,
    #[error("None of the file's events could be read. {0}")]
    NothingReadable(String),
    #[error("The file is packed more than {} times over. Unpack it first.", unpack::MOST_CONTAINERS)]
    TooManyContainers,
    #[error("The browser could not read the file. It may be a folder, or have changed since it was picked.")]
    Unreadable,
    #[error(transparent)]
    Missing(#[from] crate::parts::MissingPart),
}

const OPEN_LINE: Problem = Problem::info(
    "open-line",
    "The last line has no line break, so the file may be cut short there. It was read as it stands.",
);

/// Why an import ends before the end of its file.
#[derive(Clone, Copy, PartialEq)]
pub enum EarlyEnd {
    OutOfMemory,
    Unreadable,
}

pub struct Importer {
    method: Method,
    reader: Box<dyn Reader>,
    builder: Builder,
    sketch: Sketch,
    text_bytes: u64,
    /// The latest byte that was no blank was not a line break either.
    is_within_line: bool,
}

impl Importer {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            reader: (method.reader)(),
            builder: Builder::default(),
            sketch: Sketch::default(),
            text_bytes: 0,
            is_within_line: false,
        }
    }

    /// Takes the next text, which may end anywhere.
    pub fn push(&mut self, text: &[u8]) -> Result<(), ImportError> {
        self.text_bytes += text.len() as u64;
        let last = text.iter().rfind(|it| !b" \t".contains(it));
        self.is_within_line = last.map_or(self.is_within_line, |it| !b"\r\n".contains(it));
        self.reader.push(text, &mut self.builder)
    }

    /// Has exactly the effect of pushing the text that `piece` was read from. Its reader had to guess where an
    /// event starts; if that was wrong, this returns the part of the piece's text that must still be pushed.
    pub fn push_piece(&mut self, piece: Piece) -> Result<Option<Range<usize>>, ImportError> {
        let Piece { head, tail, read_bytes, builder } = piece;
        self.push(&head)?;
        if read_bytes > 0 {
            if !self.reader.skip(read_bytes, &mut self.builder)? {
                return Ok(Some(head.len()..head.len() + read_bytes + tail.len()));
            }
            self.text_bytes += read_bytes as u64;
            self.builder.absorb(builder);
        }
        self.push(&tail).map(|()| None)
    }

    pub fn text_bytes(&self) -> u64 {
        self.text_bytes
    }

    /// An estimate, on the high side, of the most memory that [`Self::finish`] would need if called now.
    pub fn peak_bytes(&self) -> u64 {
        self.builder.peak_bytes() + self.reader.peak_bytes()
    }

    /// A rough picture of all that has been read, at a cost that does not grow with it.
    pub fn preview(&mut self) -> Source {
        self.sketch.draw(&mut self.builder, self.method.name)
    }

    pub fn finish(mut self, unpacker: Unpacker) -> Result<Source, ImportError> {
        let damage = unpacker.into_damage();
        damage.iter().for_each(|&(problem, offset)| self.builder.notes.add(problem, offset, ""));
        let outcome = self.reader.finish(&mut self.builder);
        let has_said_so = self.builder.notes.0.iter().any(|it| it.kind == whole::CUT_SHORT.kind);
        if self.is_within_line && self.reader.is_by_lines() && damage.is_empty() && !has_said_so {
            self.builder.notes.add(&OPEN_LINE, self.text_bytes, "");
        }
        match (outcome, damage.first()) {
            (Err(ImportError::NoEvents | ImportError::NoSamples), Some((problem, _))) => {
                Err(ImportError::NothingReadable(problem.text.into()))
            }
            (outcome, _) => outcome.map(|()| self.build()),
        }
    }

    pub fn finish_early(mut self, reason: EarlyEnd) -> Result<Source, ImportError> {
        self.reader.finish_early(&mut self.builder);
        let problem = if reason == EarlyEnd::OutOfMemory { &Problem::OUT_OF_MEMORY } else { &Problem::UNREADABLE };
        self.builder.notes.add(problem, self.text_bytes, "");
        let cause = match reason {
            EarlyEnd::OutOfMemory => "It is too large for the memory that the browser allows.",
            EarlyEnd::Unreadable => "It changed or went away while it was being read.",
        };
        Some(self.build()).filter(|it| !it.tracks.is_empty()).ok_or(ImportError::NothingReadable(cause.into()))
    }

    fn build(self) -> Source {
        drop((self.reader, self.sketch));
        self.builder.finish(self.method.name)
    }
}
