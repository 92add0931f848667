//! Takes one file's text through its format's reader and the builder.

use std::ops::Range;

use super::{
    ImportError, Method, Piece, Unpacker,
    endings::explain_refusal,
    formats::ftrace_reader,
    nuls::NulFilter,
    reader::{Embedded, Reader},
    trace_event::other_format::OtherFormat,
};
use crate::model::{Builder, Problem, Sketch, Source, limits::DEEPEST};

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
    /// None for a binary file.
    nuls: Option<NulFilter>,
    /// For as long as a file that is read as Trace Event JSON has had no event.
    other_format: Option<OtherFormat>,
}

impl Importer {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            reader: (method.reader)(),
            builder: Builder::default(),
            sketch: Sketch::default(),
            text_bytes: 0,
            nuls: None,
            other_format: method.is_divisible().then(OtherFormat::default),
        }
    }

    /// Takes the next text, which may end anywhere.
    pub fn push(&mut self, text: &[u8]) -> Result<(), ImportError> {
        let offset = self.text_bytes;
        self.text_bytes += text.len() as u64;
        let outcome = if self.is_other_format() { Ok(()) } else { self.read(text, offset) };
        self.other_format.take_if(|_| self.builder.tally.events > 0);
        let Some(other) = &mut self.other_format else { return outcome };
        other.keep(text)?;
        outcome.or_else(|error| if other.recognize() { Ok(()) } else { Err(error) })
    }

    fn is_other_format(&self) -> bool {
        self.other_format.as_ref().is_some_and(|other| other.format.is_some())
    }

    fn read(&mut self, text: &[u8], offset: u64) -> Result<(), ImportError> {
        if offset == 0 && text.first().is_some_and(|&byte| self.method.is_text(byte)) {
            self.nuls = Some(NulFilter::default());
        }
        match &mut self.nuls {
            Some(nuls) => nuls.push(text, offset, &mut *self.reader, &mut self.builder)?,
            None => self.reader.push(text, &mut self.builder)?,
        }
        self.check_tracks()
    }

    /// Has exactly the effect of pushing the text that `piece` was read from. Its reader had to guess where an
    /// event starts; if that was wrong, this returns the part of the piece's text that must still be pushed.
    pub fn push_piece(&mut self, piece: Piece) -> Result<Option<Range<usize>>, ImportError> {
        let Piece { head, tail, read_bytes, builder } = piece;
        self.push(&head)?;
        if read_bytes > 0 {
            // Only text is read in pieces, and the first may have no head.
            let is_in_block = self.nuls.get_or_insert_default().is_in_block();
            if is_in_block || self.is_other_format() || !self.reader.skip(read_bytes, &mut self.builder)? {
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
        let kept = self.other_format.as_ref().map_or(0, |other| 3 * other.text.len() as u64);
        self.builder.peak_bytes() + self.reader.peak_bytes() + kept
    }

    /// A rough picture of all that has been read, at a cost that does not grow with it.
    pub fn preview(&mut self) -> Source {
        self.sketch.draw(&mut self.builder, self.method.name)
    }

    /// To be called after the last text, and before [`Self::finish`]. It reads what needs another format's code.
    pub async fn end(&mut self) -> Result<(), ImportError> {
        let ftrace = if self.is_other_format() { Ok(Vec::new()) } else { self.take_ftrace() };
        let has_data = self.builder.tally.events > 0 || ftrace.as_ref().is_ok_and(|texts| !texts.is_empty());
        if let Some(mut other) = self.other_format.take().filter(|_| !has_data)
            && other.recognize()
            && let Some(fetch) = other.format
        {
            *self = Self::new(fetch().await?);
            return self.push(&other.text);
        }
        let ftrace = ftrace?;
        if !ftrace.is_empty() {
            ftrace_reader().await?(ftrace, &mut self.builder);
        }
        Ok(())
    }

    fn take_ftrace(&mut self) -> Result<Vec<Embedded>, ImportError> {
        if let Some(nuls) = &mut self.nuls {
            nuls.flush(self.text_bytes, &mut *self.reader, &mut self.builder)?;
        }
        self.reader.take_ftrace(&mut self.builder)
    }

    pub fn finish(mut self, unpacker: Unpacker) -> Result<Source, ImportError> {
        let damage = unpacker.into_damage();
        damage.iter().for_each(|&(problem, offset)| self.builder.notes.add(problem, offset, ""));
        if let Some(nuls) = &mut self.nuls {
            nuls.flush(self.text_bytes, &mut *self.reader, &mut self.builder)?;
        }
        let outcome = self.reader.finish(&mut self.builder);
        outcome.map_err(|error| explain_refusal(error, !damage.is_empty(), &self.builder.notes))?;
        self.build()
    }

    pub fn finish_early(mut self, reason: EarlyEnd) -> Result<Source, ImportError> {
        self.reader.finish_early(&mut self.builder);
        let problem = if reason == EarlyEnd::OutOfMemory { &Problem::OUT_OF_MEMORY } else { &Problem::UNREADABLE };
        self.builder.notes.add(problem, self.text_bytes, "");
        let cause = match reason {
            EarlyEnd::OutOfMemory => "It is too large for the memory that the browser allows.",
            EarlyEnd::Unreadable => "It changed or went away while it was being read.",
        };
        Some(self.build()?).filter(|it| !it.tracks.is_empty()).ok_or(ImportError::NothingReadable(cause.into()))
    }

    fn check_tracks(&self) -> Result<(), ImportError> {
        if self.builder.has_too_many_tracks() { Err(ImportError::TOO_MANY_TRACKS) } else { Ok(()) }
    }

    fn build(self) -> Result<Source, ImportError> {
        self.check_tracks()?;
        drop((self.reader, self.sketch));
        if self.builder.stacks.depth() > DEEPEST {
            return Err(ImportError::TOO_DEEP);
        }
        Ok(self.builder.finish(self.method.name))
    }
}

impl Piece {
    /// For one [of a whole file](Self::of_file). None if the file must be read in the usual way after all.
    pub fn into_source(self) -> Option<Source> {
        let mut importer = Importer::new(Method::TRACE_EVENT);
        let is_read = importer.push_piece(self).ok()?.is_none() && importer.take_ftrace().ok()?.is_empty();
        is_read.then(|| importer.finish(Unpacker::default()).ok())?
    }
}
