//! A gzipped pprof profile. Protobuf joins messages that follow each other, so it is written in parts.

use std::io::{self, Write};

use analysis::{aggregate::call_tree::CallTree, keys::table::KeyId};
use api::trace::Unit;
use flate2::{Compression, write::GzEncoder};
use foldhash::HashMap;
use prost::Message;
use store::YieldBudget;

use crate::integer;

const FRAMES_IN_PART: usize = 100_000;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, tag = "10")]
    duration: i64,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "5")]
    file: i64,
    /// Without it, pprof would look for the binary.
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping: u64,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    file: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}

/// The part that is not written yet, and the ids that all parts have given out.
#[derive(Default)]
struct Writer<'a> {
    part: Profile,
    strings: HashMap<&'a str, i64>,
    mappings: HashMap<&'a str, u64>,
    functions: HashMap<(i64, i64, u32), u64>,
    locations: HashMap<KeyId, u64>,
}

impl<'a> Writer<'a> {
    fn string(&mut self, text: &'a str) -> i64 {
        let next = self.strings.len() as i64;
        *self.strings.entry(text).or_insert_with(|| {
            self.part.strings.push(text.into());
            next
        })
    }

    fn mapping(&mut self, library: &'a str) -> u64 {
        let (id, file) = (self.mappings.len() as u64 + 1, self.string(library));
        *self.mappings.entry(library).or_insert_with(|| {
            self.part.mappings.push(Mapping { id, file, has_functions: true });
            id
        })
    }

    fn function(&mut self, name: &'a str, file: &'a str, start_line: u32) -> u64 {
        let (id, name, file) = (self.functions.len() as u64 + 1, self.string(name), self.string(file));
        *self.functions.entry((name, file, start_line)).or_insert_with(|| {
            self.part.functions.push(Function { id, name, file, start_line: start_line.into() });
            id
        })
    }

    fn location(&mut self, call_tree: &'a CallTree, key: KeyId) -> u64 {
        if let Some(&id) = self.locations.get(&key) {
            return id;
        }
        let (id, place) = (self.locations.len() as u64 + 1, call_tree.keys.location(key));
        let (file, library, start_line, line, address) = place
            .map(|place| (place.file, place.library, place.declared_at.0, place.line, place.address))
            .unwrap_or_default();
        let (mapping, function) = (self.mapping(library), self.function(call_tree.keys.name(key), file, start_line));
        self.part.locations.push(Location { id, mapping, address, lines: vec![Line { function, line: line.into() }] });
        self.locations.insert(key, id);
        id
    }
}

/// `names` are those of the tree's metrics.
pub async fn write(call_tree: &CallTree, names: &[String], duration: i64, file: &mut dyn Write) -> io::Result<()> {
    let (mut writer, metrics) = (Writer::default(), &call_tree.metric_set.list);
    writer.string("");
    // pprof takes the first mapping for the program, and which that is is not known.
    writer.mapping("");
    for (metric, name) in metrics.iter().zip(names) {
        let unit = match metric.unit {
            Unit::Time(_) => "nanoseconds",
            Unit::Size(_) => "bytes",
            _ => "count",
        };
        let sample_type = ValueType { name: writer.string(name), unit: writer.string(unit) };
        writer.part.sample_types.push(sample_type);
    }
    writer.part.default_sample_type = writer.part.sample_types.first().map_or(0, |first| first.name);
    writer.part.duration = duration;

    let (mut file, mut frames, mut budget) = (GzEncoder::new(file, Compression::fast()), 0, YieldBudget::default());
    for stack in call_tree.leaves() {
        let values: Vec<_> = metrics.iter().map(|metric| integer(metric, call_tree.own(stack))).collect();
        if values.iter().any(|&value| value != 0) {
            let locations: Vec<_> =
                call_tree.tree.unwind(stack).map(|(_, key)| writer.location(call_tree, key)).collect();
            frames += locations.len();
            writer.part.samples.push(Sample { locations, values });
        }
        if frames >= FRAMES_IN_PART {
            file.write_all(&std::mem::take(&mut writer.part).encode_to_vec())?;
            budget.after(8 * std::mem::take(&mut frames)).await;
        }
    }
    file.write_all(&writer.part.encode_to_vec())?;
    file.try_finish()
}
