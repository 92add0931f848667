//! Hands the chunks of one file to the helpers in turn, and gives them to the importer in order.

use std::{collections::VecDeque, ops::Range};

use import::{Chunk, Format, ImportError, Importer};

use crate::{
    host::{Helper, TextOfChunk},
    source::{ByteSource, Pending},
};

/// One to work on, and one to be read meanwhile.
const CHUNKS_PER_HELPER: usize = 2;

/// With fewer helpers than this, merging their chunks leaves this thread time to read some itself.
const HELPERS_THAT_KEEP_THIS_THREAD_BUSY: usize = 3;

/// A chunk that the importer has not had yet.
enum Task {
    Range(Range<u64>, Pending<Chunk>),
    Text(Pending<(Chunk, TextOfChunk)>),
    /// This thread will read it.
    Own(Pending<Vec<u8>>),
}

pub struct Pool<'a, S> {
    source: &'a S,
    format: Format,
    helpers: &'a [Box<dyn Helper<S>>],
    tasks: VecDeque<Task>,
    sent_chunks: usize,
    sent_bytes: u64,
}

impl<'a, S: ByteSource> Pool<'a, S> {
    pub fn new(source: &'a S, format: Format, helpers: &'a [Box<dyn Helper<S>>]) -> Self {
        let helpers = if format.is_splittable() { helpers } else { &[] };
        Self { source, format, helpers, tasks: VecDeque::new(), sent_chunks: 0, sent_bytes: 0 }
    }

    pub fn helpers(&self) -> usize {
        self.helpers.len()
    }

    /// Whether to hand out another chunk. This thread, whether it reads chunks or decompresses, is a step ahead too.
    pub fn has_room(&self) -> bool {
        self.tasks.len() < CHUNKS_PER_HELPER * (self.helpers.len() + 1)
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn sent_bytes(&self) -> u64 {
        self.sent_bytes
    }

    /// Sends the next `len` bytes of a file that is its own text.
    pub fn send_range(&mut self, len: u64) {
        let range = self.sent_bytes..self.sent_bytes + len;
        let readers = self.helpers.len() + usize::from(self.helpers.len() < HELPERS_THAT_KEEP_THIS_THREAD_BUSY);
        // This thread goes first, while the helpers start. Most formats leave it more to do with each of their chunks, so
        // it then takes its turn only in every other round.
        let (round, turn) = (self.sent_chunks / readers, (self.sent_chunks + readers - 1) % readers);
        let skips_turn = round % 2 == 1 && !self.format.is_trace_events();
        let task = match self.helpers.get(if skips_turn { turn % self.helpers.len() } else { turn }) {
            Some(helper) => Task::Range(range.clone(), helper.read_range(self.format, self.source, range)),
            None => Task::Own(self.source.read(range)),
        };
        self.add(task, len);
    }

    pub fn send_text(&mut self, text: &[u8]) {
        let helper = &self.helpers[self.sent_chunks % self.helpers.len()];
        self.add(Task::Text(helper.read_text(self.format, text, self.sent_bytes)), text.len() as u64);
    }

    fn add(&mut self, task: Task, len: u64) {
        self.tasks.push_back(task);
        self.sent_chunks += 1;
        self.sent_bytes += len;
    }

    /// Waits for the oldest chunk, and gives it to `importer`.
    pub async fn receive(&mut self, importer: &mut Importer) -> Result<(), ImportError> {
        let text = match self.tasks.pop_front() {
            None => return Ok(()),
            Some(Task::Own(text)) => text.await?,
            Some(Task::Range(Range { start, .. }, chunk)) => match importer.push_chunk(chunk.await?)? {
                Some(rest) => self.source.read(start + rest.start as u64..start + rest.end as u64).await?,
                None => return Ok(()),
            },
            Some(Task::Text(reply)) => {
                let (chunk, text) = reply.await?;
                text(importer.push_chunk(chunk)?.unwrap_or_default())
            }
        };
        importer.push(&text)
    }
}
