//! Gets a file through the importer: alone if it is small, and with the helpers if there are any.

use js_sys::Date;
use spanloom::{
    import::{Decompressor, EarlyEnd, ImportError, Importer},
    model::{Trace, TraceFile},
    protocol::{LoadProgress, ToPage},
};
use web_sys::Blob;

use crate::{
    file::{Reading, Sequence},
    owner::Owner,
    pool::{Helper, Pool},
};

/// Of the 4.29 GB that wasm can address, the rest is for searches, tables and chunks on their way.
const MEMORY_BUDGET: u64 = 3_700_000_000;

/// Reading costs less a byte in large chunks, but the last chunk leaves all helpers but one idle.
const MIN_CHUNK: u64 = 1 << 20;
const MAX_CHUNK: u64 = 16 << 20;
const MAX_UNPACKED_CHUNK: u64 = 4 << 20;

/// In milliseconds.
const FIRST_PREVIEW: f64 = 350.0;
const PREVIEW_INTERVAL: f64 = 1200.0;

/// How one file is to be read.
#[derive(Clone, Copy)]
pub struct LoadOptions {
    /// About how many bytes of text to stop after.
    pub max_text_bytes: u64,
    /// The memory that other files take.
    pub taken: u64,
    /// Of the files that were read before it.
    pub progress: LoadProgress,
    /// It is all of the trace, so it may be shown before it is read, and the helpers end with it.
    pub is_alone: bool,
}

impl LoadOptions {
    pub fn has_room_for(&self, text_bytes: u64, memory: u64) -> bool {
        self.progress.text_bytes + text_bytes < self.max_text_bytes && self.taken + memory < MEMORY_BUDGET
    }
}

struct Load<'a> {
    file: &'a Blob,
    sequence: Sequence<'a>,
    decompressor: Decompressor,
    importer: Importer,
    pool: Pool<'a>,
    terms: LoadOptions,
    owner: &'a Owner,
    started: f64,
    next_preview: f64,
}

/// `whole` is for a small file that is being read already. Also gives how many bytes of text it read.
pub async fn load(
    file: &Blob,
    whole: Option<Reading>,
    helpers: &mut [Helper],
    terms: LoadOptions,
    owner: &Owner,
) -> Result<(TraceFile, u64), ImportError> {
    let started = Date::now();
    let (mut sequence, mut decompressor) = (Sequence::new(file, whole), Decompressor::default());
    let format = loop {
        feed(&mut sequence, &mut decompressor).await?;
        if let Some(format) = decompressor.format().await? {
            break format;
        }
    };
    let is_archive = format.is_archive();
    reserve_memory(file.size() * if decompressor.is_packed() || is_archive { 3.0 } else { 0.3 });

    let (importer, pool) = (Importer::new(format), Pool::new(if format.is_splittable() { helpers } else { &mut [] }));
    let mut load = Load {
        file,
        sequence,
        decompressor,
        importer,
        pool,
        terms,
        owner,
        started,
        next_preview: started + FIRST_PREVIEW,
    };
    let is_whole = if load.decompressor.is_packed() || load.pool.helpers() == 0 {
        load.stream().await
    } else {
        load.share_out().await
    };
    let text_bytes = load.importer.text_bytes();
    if terms.is_alone && !is_archive {
        owner.tell(&ToPage::Progress(LoadProgress { file_bytes: file.size() as u64, text_bytes }));
        owner.tell(&ToPage::Read);
    } else {
        load.pool.drain().await;
    }
    let file = match is_whole {
        Err(ImportError::Unreadable) if text_bytes > 0 => load.importer.finish_early(EarlyEnd::Unreadable),
        Ok(false) => load.importer.finish_early(EarlyEnd::OutOfMemory),
        Ok(true) => load.importer.end().await.and_then(|()| load.importer.finish(load.decompressor)),
        Err(error) => Err(error),
    };
    Ok((file?, text_bytes))
}

/// Returns false at the end of the file.
async fn feed(sequence: &mut Sequence<'_>, decompressor: &mut Decompressor) -> Result<bool, ImportError> {
    let bytes = sequence.next().await?;
    match &bytes {
        Some(bytes) => decompressor.feed(bytes),
        None => decompressor.end(),
    }
    Ok(bytes.is_some())
}

/// Growing wasm memory is slow, and the allocator grows it in small steps. Pages cost nothing until they are used.
pub fn reserve_memory(bytes: f64) {
    let mut room = Vec::<u8>::new();
    _ = room.try_reserve_exact(bytes.min(1.8e9) as usize);
    std::hint::black_box(room);
}

/// The two ways of reading return whether they got to the end of the file.
impl Load<'_> {
    /// Each helper reads its own ranges of the file.
    async fn share_out(&mut self) -> Result<bool, ImportError> {
        let size = self.file.size() as u64;
        while self.importer.text_bytes() < size {
            while self.pool.has_room() && self.pool.sent_bytes() < size {
                let (sent, readers) = (self.pool.sent_bytes(), self.pool.helpers() as u64 + 1);
                // Small at the start, for an early picture, and at the end, so that all finish together.
                let len = (sent.min(size - sent) / readers).clamp(2 * MIN_CHUNK, MAX_CHUNK).min(size - sent);
                self.pool.send_part(self.file, len);
            }
            if !self.has_room() {
                return Ok(false);
            }
            self.pool.receive(&mut self.importer).await?;
            self.report(self.importer.text_bytes());
        }
        Ok(true)
    }

    /// This worker reads the file and unpacks it. Any helpers read the text.
    async fn stream(&mut self) -> Result<bool, ImportError> {
        let mut has_more = true;
        loop {
            let len = (self.pool.sent_bytes() / 4).clamp(MIN_CHUNK, MAX_UNPACKED_CHUNK);
            let has_room = self.has_room();
            match self.decompressor.text(len as usize) {
                Some(_) if !has_room => return Ok(false),
                Some(text) if self.pool.helpers() == 0 => self.importer.push(text)?,
                Some(text) => self.pool.send_text(text),
                None if has_more => has_more = feed(&mut self.sequence, &mut self.decompressor).await?,
                None if self.pool.is_idle() => return Ok(true),
                None => self.pool.receive(&mut self.importer).await?,
            }
            if !self.pool.has_room() && !self.pool.is_idle() {
                self.pool.receive(&mut self.importer).await?;
            }
            self.report(self.sequence.position - self.decompressor.unread_bytes());
        }
    }

    fn has_room(&self) -> bool {
        self.terms.has_room_for(self.importer.text_bytes(), self.importer.peak_bytes())
            && !self.owner.is_cancelled.get()
    }

    fn report(&mut self, file_bytes: u64) {
        let (now, text_bytes) = (Date::now(), self.importer.text_bytes());
        let before = self.terms.progress;
        self.owner.report(LoadProgress {
            file_bytes: before.file_bytes + file_bytes,
            text_bytes: before.text_bytes + text_bytes,
        });
        let time_left = (now - self.started) * (self.file.size() / file_bytes as f64 - 1.0);
        if self.terms.is_alone && now >= self.next_preview && time_left > PREVIEW_INTERVAL / 2.0 && text_bytes > 0 {
            let preview = self.importer.preview();
            if !preview.tracks.is_empty() {
                self.owner.tell(&ToPage::Preview(self.owner.show(Trace::new(String::new(), preview))));
            }
            self.next_preview = Date::now() + PREVIEW_INTERVAL.max(10.0 * (Date::now() - now));
        }
    }
}
