//! perf.data, as a file or from a pipe, and with `-z`. It is streamed: only the sections around the records are kept.

mod attributes;
mod codes;
mod features;
mod processes;
mod records;
mod replay;
mod tracepoints;

use std::ops::Range;

use model::{Builder, DiagnosticKind};
use store::repeat;

use self::{
    codes::{feature, record},
    records::{MAX_EVENTS, Records},
};
use crate::{
    bytes::Bytes,
    codecs::{Codec, Zstd},
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::{ImportError, MAX_WHOLE},
    inflation::{INFLATED, is_overinflated},
    reader::{Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "perf-data",
    title: "perf.data",
    syntax: Syntax::Binary,
    sniff: |head| head.starts_with(b"PERFILE2"),
    reader: || Box::<PerfData>::default(),
    split: None,
};

const PIPE_HEADER_LEN: u64 = 16;
const FILE_HEADER_LEN: usize = 104;

const UNFINISHED: DiagnosticKind = DiagnosticKind::data_loss(
    "cut-short",
    "The file is truncated, as when perf is killed: it lacks the build ids, the names of its events and the formats of tracepoints.",
);

const BAD_SECTION: DiagnosticKind =
    DiagnosticKind::warning("bad-section", "Damaged sections after the samples, such as the build ids, were skipped.");

/// Where a file has its parts. One from a pipe has only records.
#[derive(Clone, Default)]
struct Layout {
    attribute_len: u64,
    attributes: Range<u64>,
    data: Range<u64>,
    features: Vec<u64>,
}

impl Layout {
    /// None until all of the header is there.
    fn read(head: &[u8]) -> Option<Self> {
        let mut bytes = Bytes(head.get(8..)?);
        if bytes.u64()? == PIPE_HEADER_LEN {
            return Some(Self { data: PIPE_HEADER_LEN..u64::MAX, ..Self::default() });
        }
        let attribute_len = bytes.u64()?;
        let [attributes, data, _] = [(); 3].map(|()| section(&mut bytes));
        let (flags, data) = (bytes.array::<32>()?, data?);
        let features = (0..256).filter(|&bit| flags[bit as usize / 8] >> (bit % 8) & 1 == 1).collect();
        // perf writes the size when it ends.
        let data = data.start.max(FILE_HEADER_LEN as u64)..if data.is_empty() { u64::MAX } else { data.end };
        Some(Self { attribute_len, attributes: attributes?, data, features })
    }
}

fn section(bytes: &mut Bytes) -> Option<Range<u64>> {
    let (start, len) = (bytes.u64()?, bytes.u64()?);
    Some(start..start.saturating_add(len))
}

/// Cuts bytes that come in pieces into records.
#[derive(Default)]
struct Stream {
    waiting: Vec<u8>,
    /// Of a processor trace, which follows its record.
    to_skip: u64,
    is_damaged: bool,
}

impl Stream {
    /// `take` is given each record's type, flags and body.
    fn read(&mut self, mut take: impl FnMut(u32, u16, &[u8])) {
        let mut rest = Bytes(&self.waiting);
        let mut next = || {
            self.to_skip -= rest.take(self.to_skip.min(rest.0.len() as u64))?.len() as u64;
            let mut bytes = rest;
            let (kind, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
            self.is_damaged |= size < 8 || kind == 0 || kind > 255;
            let mut body = bytes.take(u64::from(size).checked_sub(8).filter(|_| !self.is_damaged)?)?;
            match kind {
                record::HEADER_TRACING_DATA => body = bytes.take(Bytes(body).u32().unwrap_or(0).into())?,
                record::AUXTRACE => self.to_skip = Bytes(body).u64().unwrap_or(0),
                _ => {}
            }
            rest = bytes;
            take(kind, misc, body);
            Some(())
        };
        repeat(|| next().is_some());
        let left = if self.is_damaged { 0 } else { rest.0.len() };
        self.waiting.drain(..self.waiting.len() - left);
    }
}

#[derive(Default)]
struct PerfData {
    layout: Option<Layout>,
    /// How many bytes have come.
    position: u64,
    /// What comes before the data, and after it.
    before: Vec<u8>,
    after: Vec<u8>,
    has_attributes: bool,
    plain: Stream,
    /// The bodies of all compressed records are one stream, and a record can straddle two of them.
    compressed: Vec<u8>,
    zstd: Zstd,
    unpacked: Stream,
    unpacked_bytes: u64,
    /// Of the next record that was compressed.
    unpacked_offset: u64,
    /// Of the next record that is not compressed.
    offset: u64,
    records: Records,
}

impl PerfData {
    fn held_bytes(&self) -> usize {
        [&self.before, &self.after, &self.plain.waiting, &self.compressed, &self.unpacked.waiting]
            .map(Vec::len)
            .iter()
            .sum()
    }

    fn section(&self, range: &Range<u64>) -> Option<&[u8]> {
        let end_of_data = self.layout.as_ref()?.data.end;
        let (bytes, start) =
            range.start.checked_sub(end_of_data).map_or((&self.before, range.start), |start| (&self.after, start));
        Bytes(bytes.get(usize::try_from(start).ok()?..)?).take(range.end - range.start)
    }

    fn read_attributes(&mut self, layout: &Layout) -> Option<()> {
        let all = self.section(&layout.attributes)?.to_vec();
        self.has_attributes = true;
        let mut room = self.before.len() + self.after.len();
        for entry in all.chunks_exact(usize::try_from(layout.attribute_len).ok().filter(|&len| len > 16)?) {
            let (attribute, ids) = entry.split_at(entry.len() - 16);
            let ids = self.section(&section(&mut Bytes(ids))?).unwrap_or_default().to_vec();
            // Each has ids of its own.
            room = room.checked_sub(ids.len())?;
            self.records.declare(attribute, &ids)?;
        }
        Some(())
    }

    fn read_records(&mut self, is_last: bool, builder: &mut Builder) {
        let Self { plain, compressed, records, offset, .. } = self;
        plain.read(|kind, misc, body| {
            let mut bytes = Bytes(body);
            match kind {
                record::HEADER_ATTR => {
                    _ = Bytes(body.get(4..).unwrap_or_default())
                        .u32()
                        .and_then(|len| records.declare(bytes.take(len.into())?, bytes.0))
                }
                record::HEADER_TRACING_DATA => records.tracing_data = body.into(),
                record::HEADER_BUILD_ID => _ = features::read_build_id(misc, body, builder),
                record::HEADER_FEATURE => {
                    _ = bytes.u64().and_then(|feature| features::read(feature, bytes.0, records, builder))
                }
                record::COMPRESSED => compressed.extend_from_slice(body),
                record::COMPRESSED2 => {
                    compressed.extend_from_slice(bytes.u64().and_then(|len| bytes.take(len)).unwrap_or_default())
                }
                _ => records.add(kind, misc, body, *offset, builder),
            }
            *offset += 8 + body.len() as u64;
        });

        let mut rest = &self.compressed[..];
        while !is_overinflated(self.unpacked_bytes, self.position) && !self.unpacked.is_damaged {
            let before = self.unpacked.waiting.len();
            let taken = self.zstd.decode(rest, is_last, &mut self.unpacked.waiting);
            if taken == 0 && self.unpacked.waiting.len() == before {
                break;
            }
            rest = &rest[taken..];
            self.unpacked_bytes += (self.unpacked.waiting.len() - before) as u64;
            self.unpacked.read(|kind, misc, body| {
                self.records.add(kind, misc, body, self.unpacked_offset, builder);
                self.unpacked_offset += 8 + body.len() as u64;
            });
        }
        let left = if self.unpacked.is_damaged { 0 } else { rest.len() };
        self.compressed.drain(..self.compressed.len() - left);
    }

    fn read_features(&mut self, layout: &Layout, builder: &mut Builder) -> Option<()> {
        for (place, &feature) in layout.features.iter().enumerate() {
            let contents = self.section(&section(&mut Bytes(self.after.get(16 * place..)?))?)?.to_vec();
            if features::read(feature, &contents, &mut self.records, builder).is_none() {
                builder.diagnostics.add(&BAD_SECTION, layout.data.end, "");
            }
        }
        Some(())
    }
}

impl Reader for PerfData {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        let Some(layout) = self.layout.clone() else {
            self.before.extend_from_slice(bytes);
            self.layout = Layout::read(&self.before);
            let Some(layout) = &self.layout else { return Ok(()) };
            (self.has_attributes, self.offset) = (layout.attributes.is_empty(), layout.data.start);
            let all = std::mem::take(&mut self.before);
            return self.push(&all, builder);
        };
        let place = |position: u64| position.saturating_sub(self.position).min(bytes.len() as u64) as usize;
        let (start, end) = (place(layout.data.start), place(layout.data.end.max(layout.data.start)));
        self.before.extend_from_slice(&bytes[..start]);
        self.plain.waiting.extend_from_slice(&bytes[start..end]);
        self.after.extend_from_slice(&bytes[end..]);
        self.position += bytes.len() as u64;

        // `perf inject` may put the attributes after the data, which then has to wait.
        if !self.has_attributes && self.position >= layout.data.start {
            self.read_attributes(&layout);
        }
        if self.has_attributes {
            self.read_records(false, builder);
        }
        if self.records.attributes.len() > MAX_EVENTS {
            return Err(ImportError::PastLimit("over 4,096 kinds of event"));
        }
        if self.held_bytes() > MAX_WHOLE { Err(ImportError::TooLarge) } else { Ok(()) }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        let layout = self.layout.clone().unwrap_or_default();
        self.read_records(true, builder);
        // perf never ends its zstd frame, so only other damage counts.
        let has_bad_zstd = self.zstd.damage().is_some_and(|(kind, _)| kind.kind != crate::codecs::CUT.kind);
        let is_from_pipe = layout.data.start == PIPE_HEADER_LEN;
        if self.plain.is_damaged || self.unpacked.is_damaged || has_bad_zstd {
            builder.diagnostics.add(&DAMAGED, self.offset, "");
        } else if is_overinflated(self.unpacked_bytes, self.position) {
            builder.diagnostics.add(&INFLATED, self.offset, "");
        }
        if !is_from_pipe && (self.position < layout.data.end || self.read_features(&layout, builder).is_none()) {
            builder.diagnostics.add(&UNFINISHED, self.position, "");
        } else if self.layout.is_none() || !self.plain.waiting.is_empty() || !self.unpacked.waiting.is_empty() {
            builder.diagnostics.add(&CUT_SHORT, self.position, "");
        }
        replay::replay(std::mem::take(&mut self.records), builder)?;

        if builder.tally.timed == 0 && layout.features.contains(&feature::DIR_FORMAT) {
            return Err(ImportError::Foreign(
                "part of a recording by perf record --threads",
                "Join its files with `perf inject -i perf.data -o joined.data`, and open that.",
            ));
        }
        refuse_if_empty(builder, ImportError::NoSamples)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        _ = replay::replay(std::mem::take(&mut self.records), builder);
    }

    fn peak_bytes(&self) -> u64 {
        self.records.peak_bytes() + 2 * self.held_bytes() as u64
    }
}
