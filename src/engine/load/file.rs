//! Takes one file through the importer, with the host's helpers if its format can be read in chunks.

use api::{protocol::LoadProgress, trace::SymbolOptions};
use import::{Decompressor, EarlyEnd, ImportError, Importer};
use model::{Trace, TraceFile};

use super::{
    options::{Budget, LoadOptions},
    pool::Pool,
    sequential::SequentialRead,
};
use crate::{
    host::{Helper, Host},
    source::{ByteSource, Pending},
};

/// In milliseconds.
const FIRST_PREVIEW: f64 = 350.0;
const PREVIEW_INTERVAL: f64 = 1200.0;

/// Reads the only file of a trace. If it is an archive, the result only encloses other files.
pub async fn load_file<H: Host>(host: &H, source: &H::Source, options: LoadOptions) -> Result<TraceFile, ImportError> {
    let load = FileLoad { host, source, helpers: host.helpers(), budget: Budget::new(options, 0), is_alone: true };
    Ok(load.run(None).await?.file)
}

pub struct FileLoad<'a, H: Host> {
    pub host: &'a H,
    pub source: &'a H::Source,
    pub helpers: &'a [Box<dyn Helper<H::Source>>],
    pub budget: Budget,
    /// It is all of the trace, so it may be previewed, and the helpers end with it.
    pub is_alone: bool,
}

pub struct LoadedFile {
    pub file: TraceFile,
    pub text_bytes: u64,
}

enum Reached {
    End,
    Limit,
}

impl<H: Host> FileLoad<'_, H> {
    /// `whole` is all of a small file that is being read already.
    pub async fn run(self, whole: Option<Pending<Vec<u8>>>) -> Result<LoadedFile, ImportError> {
        let Self { host, source, helpers, budget, is_alone } = self;
        let (started, size) = (host.now(), source.size());
        let registry = async |readers| host.registry(readers).await;
        let mut input = SequentialRead::new(source, budget.options.sizes, whole);
        let mut decompressor = Decompressor::default();
        let format = loop {
            input.feed(&mut decompressor).await?;
            if let Some(format) = decompressor.format(registry).await? {
                break format;
            }
        };
        host.reserve_memory(if decompressor.is_compressed() || format.is_archive() { 3 * size } else { size / 10 * 3 });

        let pool = Pool::new(source, format, helpers);
        let importer = Importer::new(format);
        let next_preview = started + FIRST_PREVIEW;
        let mut reader =
            FileReader { load: self, input, decompressor, importer, pool, started, next_preview, has_preview: false };
        let reached = if reader.decompressor.is_compressed() || reader.pool.helpers() == 0 {
            reader.stream().await
        } else {
            reader.share_ranges().await
        };
        let FileReader { mut importer, decompressor, .. } = reader;
        let text_bytes = importer.text_bytes();
        if is_alone && !format.is_archive() {
            host.report_progress(LoadProgress { file_bytes: size, text_bytes }, true);
            host.release_helpers();
        }
        let mut file = match reached {
            Ok(Reached::End) => importer.end(registry).await.and_then(|()| importer.finish(decompressor)),
            Ok(Reached::Limit) => importer.finish_early(EarlyEnd::OutOfMemory),
            Err(ImportError::Unreadable) if text_bytes > 0 => importer.finish_early(EarlyEnd::Unreadable),
            Err(error) => Err(error),
        }?;
        if file.metadata.needs_symbolication {
            (host.symbol_code().await?.symbolicate)(&mut file, SymbolOptions::default());
        }
        Ok(LoadedFile { file, text_bytes })
    }
}

struct FileReader<'a, H: Host> {
    load: FileLoad<'a, H>,
    input: SequentialRead<'a>,
    decompressor: Decompressor,
    importer: Importer,
    pool: Pool<'a, H::Source>,
    started: f64,
    next_preview: f64,
    has_preview: bool,
}

impl<H: Host> FileReader<'_, H> {
    /// Each helper reads its own ranges of the file.
    async fn share_ranges(&mut self) -> Result<Reached, ImportError> {
        let (size, sizes) = (self.load.source.size(), self.load.budget.options.sizes);
        while self.importer.text_bytes() < size {
            while self.pool.has_room() && self.pool.sent_bytes() < size {
                let (sent, readers) = (self.pool.sent_bytes(), self.pool.helpers() as u64 + 1);
                // Small at the start, for an early picture, and at the end, so that all finish together.
                let len = (sent.min(size - sent) / readers).max(2 * sizes.min_chunk).min(sizes.max_chunk);
                self.pool.send_range(len.min(size - sent));
            }
            if !self.has_room() {
                return Ok(Reached::Limit);
            }
            self.pool.receive(&mut self.importer).await?;
            self.report(self.importer.text_bytes());
        }
        Ok(Reached::End)
    }

    /// This thread reads the file and decompresses it. Any helpers read the text.
    async fn stream(&mut self) -> Result<Reached, ImportError> {
        let (sizes, mut has_more) = (self.load.budget.options.sizes, true);
        loop {
            let len = (self.pool.sent_bytes() / 4).clamp(sizes.min_chunk, sizes.max_decompressed_chunk);
            let has_room = self.has_room();
            match self.decompressor.text(len as usize) {
                Some(_) if !has_room => return Ok(Reached::Limit),
                Some(text) if self.pool.helpers() == 0 => self.importer.push(text)?,
                Some(text) => self.pool.send_text(text),
                None if has_more => {
                    // A source that always has more at hand would never let in the requests about a preview.
                    if self.has_preview {
                        self.load.host.yield_now().await;
                    }
                    has_more = self.input.feed(&mut self.decompressor).await?;
                }
                None if self.pool.is_idle() => return Ok(Reached::End),
                None => self.pool.receive(&mut self.importer).await?,
            }
            if !self.pool.has_room() && !self.pool.is_idle() {
                self.pool.receive(&mut self.importer).await?;
            }
            self.report(self.input.position - self.decompressor.unread_bytes());
        }
    }

    fn has_room(&self) -> bool {
        self.load.budget.has_room_for(self.importer.text_bytes(), self.importer.peak_bytes())
            && !self.load.host.is_cancelled()
    }

    fn report(&mut self, file_bytes: u64) {
        let FileLoad { host, source, budget: Budget { progress: before, .. }, is_alone, .. } = self.load;
        let (now, text_bytes) = (host.now(), self.importer.text_bytes());
        let progress =
            LoadProgress { file_bytes: before.file_bytes + file_bytes, text_bytes: before.text_bytes + text_bytes };
        host.report_progress(progress, false);
        let time_left = (now - self.started) * (source.size() as f64 / file_bytes as f64 - 1.0);
        if is_alone && now >= self.next_preview && time_left > PREVIEW_INTERVAL / 2.0 && text_bytes > 0 {
            let preview = self.importer.preview();
            if !preview.tracks.is_empty() {
                self.has_preview = true;
                host.show_preview(Trace::new(String::new(), preview));
            }
            // Previews take at most a tenth of the time.
            self.next_preview = host.now() + PREVIEW_INTERVAL.max(10.0 * (host.now() - now));
        }
    }
}
