//! Gets a file through the importer: alone if it is small, and with the helpers if there are any.

use js_sys::Date;
use spanloom::{
    import::{EarlyEnd, Format, Importer, Unpacker},
    model::Source,
    protocol::{LoadProgress, ToPage},
};
use web_sys::Blob;

use crate::{
    file::{Sequence, Unreadable},
    owner::Owner,
    pool::Pool,
    port::Port,
};

/// Of the 4.29 GB that wasm can address, the rest is for searches, tables and pieces on their way.
const MEMORY_BUDGET: u64 = 3_700_000_000;

/// Reading costs less a byte in large pieces, but the last piece leaves all helpers but one idle.
const SMALLEST_PIECE: u64 = 1 << 20;
const LARGEST_PIECE: u64 = 16 << 20;
const LARGEST_UNPACKED_PIECE: u64 = 4 << 20;

/// In milliseconds.
const PROGRESS_INTERVAL: f64 = 200.0;
const FIRST_PREVIEW: f64 = 350.0;
const PREVIEW_INTERVAL: f64 = 1200.0;

/// Why a file did not load, in words for the user.
pub type Failure = Box<dyn std::error::Error>;

struct Load<'a> {
    file: &'a Blob,
    sequence: Sequence<'a>,
    unpacker: Unpacker,
    importer: Importer,
    pool: Pool,
    most_text: u64,
    owner: &'a Owner,
    started: f64,
    next_progress: f64,
    next_preview: f64,
}

/// Reads no more than about `most_text` bytes of text.
pub async fn load(file: &Blob, helpers: Vec<Port>, most_text: u64, owner: &Owner) -> Result<Source, Failure> {
    let started = Date::now();
    let (mut sequence, mut unpacker) = (Sequence::new(file), Unpacker::default());
    let format = loop {
        feed(&mut sequence, &mut unpacker).await?;
        if let Some(format) = unpacker.format().await? {
            break format;
        }
    };
    let method = format.method().await?;
    reserve_memory(
        file.size() * if unpacker.is_packed() || matches!(format, Format::Tar | Format::Zip) { 3.0 } else { 0.3 },
    );

    let (importer, pool) =
        (Importer::new(method), Pool::new(if method.is_divisible() { helpers } else { Vec::new() }, format));
    let (next_progress, next_preview) = (started, started + FIRST_PREVIEW);
    let mut load =
        Load { file, sequence, unpacker, importer, pool, most_text, owner, started, next_progress, next_preview };
    let is_whole = if load.unpacker.is_packed() || load.pool.helpers() == 0 {
        load.stream().await
    } else {
        load.share_out().await
    };
    let early_end = match is_whole {
        Err(failure) if failure.is::<Unreadable>() && load.importer.text_bytes() > 0 => Some(EarlyEnd::Unreadable),
        is_whole => (!is_whole?).then_some(EarlyEnd::OutOfMemory),
    };
    owner.tell(&ToPage::Progress(LoadProgress {
        file_bytes: file.size() as u64,
        text_bytes: load.importer.text_bytes(),
    }));
    owner.tell(&ToPage::Read);
    Ok(match early_end {
        Some(reason) => load.importer.finish_early(reason)?,
        None => load.importer.finish(load.unpacker)?,
    })
}

/// Returns false at the end of the file.
async fn feed(sequence: &mut Sequence<'_>, unpacker: &mut Unpacker) -> Result<bool, Failure> {
    let bytes = sequence.next().await?;
    match &bytes {
        Some(bytes) => unpacker.feed(bytes),
        None => unpacker.end(),
    }
    Ok(bytes.is_some())
}

/// Growing wasm memory is slow, and the allocator grows it in small steps. Pages cost nothing until they are used.
fn reserve_memory(bytes: f64) {
    let mut room = Vec::<u8>::new();
    _ = room.try_reserve_exact(bytes.min(1.8e9) as usize);
    std::hint::black_box(room);
}

/// The two ways of reading return whether they got to the end of the file.
impl Load<'_> {
    /// Each helper reads its own ranges of the file.
    async fn share_out(&mut self) -> Result<bool, Failure> {
        let size = self.file.size() as u64;
        while self.importer.text_bytes() < size {
            while self.pool.has_room() && self.pool.sent_bytes() < size {
                let (sent, readers) = (self.pool.sent_bytes(), self.pool.helpers() as u64 + 1);
                // Small at the start, for an early picture, and at the end, so that all finish together.
                let len = (sent.min(size - sent) / readers).clamp(2 * SMALLEST_PIECE, LARGEST_PIECE).min(size - sent);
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
    async fn stream(&mut self) -> Result<bool, Failure> {
        let mut has_more = true;
        loop {
            let len = (self.pool.sent_bytes() / 4).clamp(SMALLEST_PIECE, LARGEST_UNPACKED_PIECE);
            let has_room = self.has_room();
            match self.unpacker.text(len as usize) {
                Some(_) if !has_room => return Ok(false),
                Some(text) if self.pool.helpers() == 0 => self.importer.push(text)?,
                Some(text) => self.pool.send_text(text),
                None if has_more => has_more = feed(&mut self.sequence, &mut self.unpacker).await?,
                None if self.pool.is_idle() => return Ok(true),
                None => self.pool.receive(&mut self.importer).await?,
            }
            if !self.pool.has_room() && !self.pool.is_idle() {
                self.pool.receive(&mut self.importer).await?;
            }
            self.report(self.sequence.position - self.unpacker.unread_bytes());
        }
    }

    fn has_room(&self) -> bool {
        self.importer.text_bytes() < self.most_text && self.importer.peak_bytes() < MEMORY_BUDGET
    }

    fn report(&mut self, file_bytes: u64) {
        let (now, text_bytes) = (Date::now(), self.importer.text_bytes());
        if now >= self.next_progress {
            self.next_progress = now + PROGRESS_INTERVAL;
            self.owner.tell(&ToPage::Progress(LoadProgress { file_bytes, text_bytes }));
        }
        let time_left = (now - self.started) * (self.file.size() / file_bytes as f64 - 1.0);
        if now >= self.next_preview && time_left > PREVIEW_INTERVAL / 2.0 && text_bytes > 0 {
            let preview = self.importer.preview();
            if !preview.tracks.is_empty() {
                self.owner.tell(&ToPage::Preview(self.owner.show(preview)));
            }
            self.next_preview = Date::now() + PREVIEW_INTERVAL.max(10.0 * (Date::now() - now));
        }
    }
}
