//! Takes one file's text through its format's reader and the builder.

use std::ops::Range;

use model::{Builder, DiagnosticKind, Preview, TraceFile, limits::MAX_DEPTH};

use crate::{
    arg_stacks,
    chunk::Chunk,
    decompressor::Decompressor,
    endings::explain_error,
    error::ImportError,
    nuls::NulFilter,
    other_format::OtherFormat,
    reader::{Embedded, Format, Reader},
    registry::{LoadRegistry, Readers},
    roles, web,
};

/// Why an import ends before the end of its file.
#[derive(Clone, Copy, PartialEq)]
pub enum EarlyEnd {
    OutOfMemory,
    Unreadable,
}

pub struct Importer {
    format: Format,
    reader: Box<dyn Reader>,
    builder: Builder,
    preview: Preview,
    text_bytes: u64,
    /// None for a binary file.
    nuls: Option<NulFilter>,
    /// For as long as a file that is read as Trace Event JSON has had no event.
    other_format: Option<OtherFormat>,
}

impl Importer {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            reader: (format.reader)(),
            builder: Builder::default(),
            preview: Preview::default(),
            text_bytes: 0,
            nuls: format.is_text().then(NulFilter::default),
            other_format: format.is_trace_events().then(OtherFormat::default),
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
        self.other_format.as_ref().is_some_and(|other| other.is_recognized)
    }

    fn read(&mut self, text: &[u8], offset: u64) -> Result<(), ImportError> {
        match &mut self.nuls {
            Some(nuls) => nuls.push(text, offset, &mut *self.reader, &mut self.builder)?,
            None => self.reader.push(text, &mut self.builder)?,
        }
        self.check_tracks()
    }

    /// Has exactly the effect of pushing the text that `chunk` was read from. Its reader had to guess where a
    /// record starts; if that was wrong, this returns the part of the chunk's text that must still be pushed.
    pub fn push_chunk(&mut self, chunk: Chunk) -> Result<Option<Range<usize>>, ImportError> {
        let has_records = chunk.has_records();
        let Chunk { head, tail, read_bytes, records } = chunk;
        self.push(&head)?;
        if has_records {
            let is_in_block = self.nuls.as_ref().is_some_and(NulFilter::is_in_block);
            if is_in_block
                || self.is_other_format()
                || !self.reader.take_chunk(read_bytes, &records, &mut self.builder)?
            {
                return Ok(Some(head.len()..head.len() + read_bytes + tail.len()));
            }
            self.text_bytes += read_bytes as u64;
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
    pub fn preview(&mut self) -> TraceFile {
        let preview = self.preview.draw(&mut self.builder, self.format.name);
        match preview.tracks.is_empty().then(|| self.reader.outline(&self.builder)).flatten() {
            Some(outline) => outline.finish(self.format.name),
            None => preview,
        }
    }

    /// To be called after the last text, and before [`Self::finish`]. It reads what needs another format's code, and
    /// awaits `registry` only then.
    pub async fn end(&mut self, registry: impl LoadRegistry) -> Result<(), ImportError> {
        let ftrace = if self.is_other_format() { Ok(Vec::new()) } else { self.take_ftrace() };
        let has_data = self.builder.tally.events > 0 || ftrace.as_ref().is_ok_and(|texts| !texts.is_empty());
        if let Some(mut other) = self.other_format.take().filter(|_| !has_data)
            && other.recognize()
            && let Some(format) = (registry(Readers::Common).await?.detect_json)(&other.text)
        {
            *self = Self::new(format);
            return self.push(&other.text);
        }
        let ftrace = ftrace?;
        if !ftrace.is_empty() {
            (registry(Readers::Common).await?.read_ftrace)(ftrace, &mut self.builder);
        }
        Ok(())
    }

    fn take_ftrace(&mut self) -> Result<Vec<Embedded>, ImportError> {
        if let Some(nuls) = &mut self.nuls {
            nuls.flush(self.text_bytes, &mut *self.reader, &mut self.builder)?;
        }
        self.reader.take_ftrace(&mut self.builder)
    }

    pub fn finish(mut self, decompressor: Decompressor) -> Result<TraceFile, ImportError> {
        let damage = decompressor.into_damage();
        damage.iter().for_each(|&(diagnostic_kind, offset)| self.builder.diagnostics.add(diagnostic_kind, offset, ""));
        if let Some(nuls) = &mut self.nuls {
            nuls.flush(self.text_bytes, &mut *self.reader, &mut self.builder)?;
        }
        let outcome = self.reader.finish(&mut self.builder);
        outcome.map_err(|error| explain_error(error, !damage.is_empty(), &self.builder.diagnostics))?;
        self.build()
    }

    pub fn finish_early(mut self, reason: EarlyEnd) -> Result<TraceFile, ImportError> {
        self.reader.finish_early(&mut self.builder);
        let diagnostic_kind =
            if reason == EarlyEnd::OutOfMemory { &DiagnosticKind::OUT_OF_MEMORY } else { &DiagnosticKind::UNREADABLE };
        self.builder.diagnostics.add(diagnostic_kind, self.text_bytes, "");
        let cause = match reason {
            EarlyEnd::OutOfMemory => "It is too large for the memory that the browser allows.",
            EarlyEnd::Unreadable => "It was changed or removed while it was being read.",
        };
        Some(self.build()?).filter(|file| !file.tracks.is_empty()).ok_or(ImportError::NothingReadable(cause.into()))
    }

    fn check_tracks(&self) -> Result<(), ImportError> {
        if self.builder.has_too_many_tracks() { Err(ImportError::TOO_MANY_TRACKS) } else { Ok(()) }
    }

    fn build(mut self) -> Result<TraceFile, ImportError> {
        self.check_tracks()?;
        drop((self.reader, self.preview));
        if self.builder.stacks.depth() > MAX_DEPTH {
            return Err(ImportError::TOO_DEEP);
        }
        roles::mark_operations(&mut self.builder.frame_table);
        let is_of_browser = web::is_of_browser(&self.builder.frame_table);
        arg_stacks::read(&mut self.builder, is_of_browser);
        let screenshots = std::mem::take(&mut self.builder.screenshots);
        let mut file = self.builder.finish(self.format.name);
        roles::mark_tracks(&mut file);
        if file.metadata.has_script_samples {
            file.merge_script_samples();
        }
        if is_of_browser {
            web::describe(&mut file, screenshots);
        }
        Ok(file)
    }
}

impl Chunk {
    /// For one [of a whole file](Self::of_file). None if the file must be read in the usual way after all.
    pub fn into_file(self) -> Option<TraceFile> {
        let mut importer = Importer::new(Format::TRACE_EVENT);
        let is_read = importer.push_chunk(self).ok()?.is_none() && importer.take_ftrace().ok()?.is_empty();
        is_read.then(|| importer.finish(Decompressor::default()).ok())?
    }
}
