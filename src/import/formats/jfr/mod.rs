//! Java Flight Recorder files, from the JDK or async-profiler. Each chunk has its own types, constants and clock, and is
//! read once all of it is there.

mod constants;
mod events;
mod types;
mod values;

use api::trace::{MAX_TIME, Metric};
use model::PrivateText;
use model::{Builder, DiagnosticKind};
use store::for_each;

use self::{
    constants::PROCESS,
    events::{Events, NAME_ARGS, Settings, short_name},
    types::{Class, Classes, read_metadata, varint},
    values::{Value, Values},
};
use crate::{
    bytes::Bytes,
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::{ImportError, MAX_WHOLE},
    reader::{Format, Reader, Syntax},
};

pub const NAME: &str = "jfr";

pub const FORMAT: Format = Format {
    name: NAME,
    title: "a Java Flight Recorder file",
    syntax: Syntax::Binary,
    sniff: |head| head.starts_with(MAGIC),
    reader: || Box::<Jfr>::default(),
    split: None,
};

const MAGIC: &[u8] = b"FLR\0";
const HEADER_LEN: usize = 68;
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
const BAD_EVENT: DiagnosticKind =
    DiagnosticKind::warning("bad-event", "Events and constants that do not fit their declared types were skipped.");

#[derive(Clone, Copy)]
pub struct Clock {
    /// When the chunk starts, after the first one's start and in its own ticks.
    start: i64,
    start_ticks: i64,
    ticks_per_nanosecond: f64,
}

impl Clock {
    /// It rounds as the JDK does, so that sums agree with `jfr print`.
    fn time(self, ticks: i64) -> Option<i64> {
        let elapsed = (ticks.checked_sub(self.start_ticks)? as f64 / self.ticks_per_nanosecond) as i64;
        self.start.checked_add(elapsed).filter(|time| time.unsigned_abs() <= MAX_TIME as u64 / 2)
    }
}

/// Its size, the offsets of its last checkpoint and its metadata, its start, its duration, its first tick and the ticks
/// in a second.
fn header(chunk: &[u8]) -> Option<[i64; 7]> {
    let fields: &[[u8; 8]; 7] = chunk.get(8..HEADER_LEN)?.as_chunks().0.first_chunk()?;
    Some(fields.map(i64::from_be_bytes))
}

/// Each with its offset, its type and its fields. It ends at one that is not whole, and leaves that in `rest`.
fn records<'a>(chunk: &'a [u8], rest: &mut &'a [u8]) -> impl Iterator<Item = (u64, u64, Bytes<'a>)> {
    *rest = &chunk[HEADER_LEN..];
    std::iter::from_fn(move || {
        let offset = (chunk.len() - rest.len()) as u64;
        let whole = Bytes(rest).take(varint(&mut Bytes(rest))?)?;
        let mut fields = Bytes(whole);
        let (_, kind) = (varint(&mut fields)?, varint(&mut fields)?);
        *rest = &rest[whole.len()..];
        Some((offset, kind, fields))
    })
}

/// By default the JDK records the environment and the command lines, which often have passwords.
fn private_text<'a>(values: &Values<'a>, class: &'a Class, event: Value<'a>) -> impl Iterator<Item = &'a [u8]> {
    let field = match short_name(class) {
        "InitialEnvironmentVariable" | "InitialSystemProperty" => Some("value"),
        "SystemProcess" => Some("commandLine"),
        "ProcessStart" => Some("command"),
        "JVMInformation" => Some("jvmArguments"),
        _ => None,
    };
    field.and_then(|field| values.raw_text(values.get(event, field))).into_iter()
}

#[derive(Default)]
struct Jfr {
    /// From the start of a chunk, which is at `offset` in the file.
    waiting: Vec<u8>,
    offset: u64,
    /// A chunk that is cut short may lack its own.
    classes: Classes,
    settings: Settings,
    is_damaged: bool,
}

impl Jfr {
    /// Says whether it ends with a whole record. It follows no offsets, which a JVM that crashed has not written.
    fn read_chunk(&mut self, chunk: &[u8], builder: &mut Builder) -> bool {
        let Some([.., start, _, start_ticks, frequency]) = header(chunk) else { return false };
        let first_start = *builder.metadata.clock_base.get_or_insert(start);
        let clock = Clock {
            start: start.saturating_sub(first_start),
            start_ticks,
            ticks_per_nanosecond: frequency.max(1) as f64 / 1e9,
        };

        let (mut rest, mut metadata, mut checkpoints) = (chunk, None, Vec::new());
        for_each(records(chunk, &mut rest), |(offset, kind, fields)| match kind {
            METADATA => metadata = Some(fields),
            CHECKPOINT => checkpoints.push((offset, fields)),
            _ => {}
        });
        let is_whole = rest.is_empty() && metadata.is_some();
        match metadata.map(read_metadata) {
            Some(Some(classes)) => self.classes = classes,
            Some(None) => builder.diagnostics.add(&BAD_EVENT, self.offset, "metadata"),
            None => {}
        }
        let mut values = Values::new(&self.classes);
        for (offset, fields) in checkpoints {
            if values.read_pools(fields).is_none() {
                builder.diagnostics.add(&BAD_EVENT, self.offset + offset, "");
            }
        }

        let event = |(offset, kind, fields)| {
            (kind > CHECKPOINT).then(|| {
                (self.offset + offset, self.classes.get(&kind).map(|class| (class, Value::Object(class, fields))))
            })
        };
        for_each(records(chunk, &mut rest).filter_map(event).filter_map(|(_, event)| event), |(class, event)| {
            self.settings.note(&values, class, event);
            let places = private_text(&values, class, event).filter_map(|text| {
                let start = self.offset + chunk.element_offset(text.first()?)? as u64;
                Some(start..start + text.len() as u64)
            });
            for place in places {
                match &mut builder.metadata.private_text {
                    PrivateText::At(all) => all.push(place),
                    none => *none = PrivateText::At(vec![place]),
                }
            }
        });
        let (constants, class_args) = Default::default();
        let mut events = Events { values: &values, settings: &self.settings, clock, builder, constants, class_args };
        for_each(records(chunk, &mut rest).filter_map(event), |(offset, event)| {
            if event.and_then(|(class, event)| events.add(class, event, offset)).is_none() {
                events.builder.diagnostics.add(&BAD_EVENT, offset, event.map_or("", |(class, _)| &class.name));
            }
        });
        is_whole
    }
}

impl Reader for Jfr {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.extend_from_slice(if self.is_damaged { &[] } else { bytes });
        let mut rest = &waiting[..];
        if self.offset == 0 && matches!(rest.get(4..6), Some([0, 0])) {
            return Err(ImportError::Foreign(
                "a recording in the closed format of Oracle's JDK 7 and 8",
                "Record with OpenJDK 8u262 or later.",
            ));
        }
        while let Some([size, ..]) = header(rest) {
            if !rest.starts_with(MAGIC) {
                builder.diagnostics.add(&DAMAGED, self.offset, "");
                (self.is_damaged, rest) = (true, &[]);
                break;
            }
            // One that is still being written has no size yet.
            let Some(chunk) =
                Some(size).filter(|&size| size > HEADER_LEN as i64).and_then(|size| Bytes(rest).take(size as u64))
            else {
                break;
            };
            if !self.read_chunk(chunk, builder) {
                builder.diagnostics.add(&BAD_EVENT, self.offset, "");
            }
            (self.offset, rest) = (self.offset + chunk.len() as u64, &rest[chunk.len()..]);
        }
        waiting.drain(..waiting.len() - rest.len());
        self.waiting = waiting;
        if self.waiting.len() > MAX_WHOLE { Err(ImportError::PastLimit("a chunk of over 1 GiB")) } else { Ok(()) }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        let rest = std::mem::take(&mut self.waiting);
        if !rest.is_empty() {
            builder.diagnostics.add(&CUT_SHORT, self.offset + rest.len() as u64, "");
            if rest.starts_with(MAGIC) {
                self.read_chunk(&rest, builder);
            }
        }
        self.finish_early(builder);
        refuse_if_empty(builder, ImportError::NoSamples)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        let (process, name) = (builder.process(PROCESS), builder.frame_table.intern_string("JVM"));
        builder.name_process(process, name);
        builder.metadata.display_names.name_args = NAME_ARGS;
        let metrics = &mut builder.metrics;
        let preferred = [Metric::CPU, Metric::SAMPLES, "wall-clock", "alloc", "malloc", "lock"]
            .into_iter()
            .find_map(|name| metrics.position(name));
        (metrics.preferred, metrics.is_main) = (preferred.unwrap_or(0), !metrics.list.is_empty());
    }

    fn peak_bytes(&self) -> u64 {
        3 * self.waiting.len() as u64
    }
}
