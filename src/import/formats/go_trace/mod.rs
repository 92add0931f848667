//! Go's execution traces, from 1.22 on. Each thread writes batches of events, and these are read a generation at a time.

mod events;
mod generation;
mod goroutines;
mod order;
mod tracks;

use model::Builder;

use self::{
    generation::{Batch, Generation},
    goroutines::Goroutines,
};
use crate::{
    bytes::Bytes,
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::{ImportError, MAX_WHOLE},
    reader::{Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "go-trace",
    title: "a Go execution trace",
    syntax: Syntax::Binary,
    sniff: |head| version(head).is_some_and(|minor| minor >= 22),
    reader: || Box::<GoTrace>::default(),
    split: None,
};

const HEADER_LEN: usize = 16;
const BATCH: u8 = 1;
const EXPERIMENTAL_BATCH: u8 = 49;
const END_OF_GENERATION: u8 = 52;
const FIRST_VERSION_WITH_ENDS: u32 = 26;
const MAX_BATCH_LEN: u64 = 64 << 10;

/// The minor version of the format.
pub fn version(head: &[u8]) -> Option<u32> {
    let text = str::from_utf8(Bytes(head.get(..HEADER_LEN)?).c_string()).ok()?;
    text.strip_prefix("go 1.")?.strip_suffix(" trace")?.parse().ok()
}

#[derive(Default)]
struct GoTrace {
    /// From the start of a batch, which is at `offset` in the file.
    waiting: Vec<u8>,
    offset: u64,
    version: u32,
    generation: Option<Generation>,
    goroutines: Option<Goroutines>,
    is_damaged: bool,
}

impl GoTrace {
    fn end_generation(&mut self, builder: &mut Builder) {
        if let Some(generation) = self.generation.take() {
            self.goroutines.get_or_insert_with(|| Goroutines::new(builder)).read(generation, builder);
        }
    }

    /// None if it needs more bytes, or the file is damaged.
    fn read_batch(&mut self, bytes: &mut Bytes, builder: &mut Builder) -> Option<()> {
        if self.offset == 0 {
            self.version = version(bytes.take(HEADER_LEN as u64)?)?;
            return Some(());
        }
        let kind = bytes.u8()?;
        match kind {
            BATCH => {}
            EXPERIMENTAL_BATCH => _ = bytes.u8()?,
            END_OF_GENERATION => {
                self.end_generation(builder);
                return Some(());
            }
            _ => self.is_damaged = true,
        }
        let has_header = bytes.0.len() >= 40;
        let [number, thread, ticks, len] = [(); 4].map(|()| bytes.varint());
        self.is_damaged |= len.map_or(has_header, |len| len > MAX_BATCH_LEN);
        let (number, contents) = (number?, bytes.take(len.filter(|_| !self.is_damaged)?)?);
        if self.generation.as_ref().is_some_and(|generation| generation.number != number) {
            self.end_generation(builder);
        }
        if kind == BATCH {
            let batch = Batch { thread: thread?, ticks: ticks?, offset: self.offset, bytes: contents.into() };
            self.generation.get_or_insert_with(|| Generation { number, ..Generation::default() }).add(batch, builder);
        }
        Some(())
    }
}

impl Reader for GoTrace {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        if self.is_damaged {
            return Ok(());
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.extend_from_slice(bytes);
        let (mut rest, mut taken) = (Bytes(&waiting), 0);
        while self.read_batch(&mut rest, builder).is_some() {
            let len = waiting.len() - rest.0.len() - taken;
            (self.offset, taken) = (self.offset + len as u64, taken + len);
        }
        waiting.drain(..taken);
        self.waiting = waiting;
        match self.generation.as_ref().is_some_and(|generation| generation.bytes > MAX_WHOLE as u64) {
            true => Err(ImportError::PastLimit("a generation of over 1 GiB")),
            false => Ok(()),
        }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        let is_open = |generation: &Generation| self.version >= FIRST_VERSION_WITH_ENDS || !generation.has_tables();
        if self.is_damaged {
            builder.diagnostics.add(&DAMAGED, self.offset, "");
        } else if !self.waiting.is_empty() || self.generation.as_ref().is_some_and(is_open) {
            builder.diagnostics.add(&CUT_SHORT, self.offset + self.waiting.len() as u64, "");
        }
        self.end_generation(builder);
        self.finish_early(builder);
        refuse_if_empty(builder, ImportError::NoEvents)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        self.goroutines.take().into_iter().for_each(|goroutines| goroutines.finish(builder));
    }

    fn peak_bytes(&self) -> u64 {
        self.generation.as_ref().map_or(0, |generation| 20 * generation.bytes)
            + self.goroutines.as_ref().map_or(0, Goroutines::peak_bytes)
    }
}
