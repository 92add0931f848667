//! What Python's cProfile and `profile` modules save: for each function its calls, its times and its callers.

mod marshal;

use api::trace::{MAX_TIME, Metric, Unit};
use foldhash::HashSet;
use model::{Builder, CallEdge, CallGraph, CodeLocation, FrameId, FunctionTotal};
use store::repeat;

use self::marshal::{Unmarshaller, Value};
use crate::{
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::ImportError,
    estimated_stacks,
    frames::ParsedFrame,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "pstats",
    title: "a cProfile file",
    syntax: Syntax::Binary,
    sniff,
    reader: || Whole::reader(read),
    split: None,
};

/// It has no magic number. It is a dict, whose first key is a file, a line and a name.
fn sniff(head: &[u8]) -> bool {
    let key = Unmarshaller::in_dict(head).and_then(|mut reader| reader.value(0));
    key.is_some_and(|key| matches!(key.items(), [Value::Text(_), Value::Number(_), Value::Text(_)]))
}

fn frame(key: &Value, builder: &mut Builder) -> Option<FrameId> {
    let &[Value::Text(file), Value::Number(line), Value::Text(name)] = key.items() else { return None };
    let (name, line) = (String::from_utf8_lossy(name), line as u32);
    let file = if file == b"~" { "".into() } else { String::from_utf8_lossy(file) };
    let location = CodeLocation { line, declared_at: (line, 0), ..CodeLocation::default() };
    let library = if file.is_empty() { "python" } else { "" };
    Some(ParsedFrame { name: &name, file: &file, library, location, ..ParsedFrame::default() }.frame(builder))
}

fn nanoseconds(seconds: f64) -> Option<Vec<f64>> {
    Some((seconds * 1e9).round()).filter(|time| time.abs() <= MAX_TIME as f64).map(|time| vec![time])
}

#[derive(Default)]
struct Profile {
    graph: CallGraph,
    costs: Vec<(FrameId, Vec<f64>)>,
    listed: HashSet<FrameId>,
}

impl Profile {
    fn add(&mut self, key: &Value, stats: &Value, builder: &mut Builder) -> Option<()> {
        use Value::Number;
        let [_, Number(count), Number(own), Number(total), callers] = stats.items() else { return None };
        let (place, own, weights) = (frame(key, builder)?, nanoseconds(*own)?, nanoseconds(*total)?);
        let function = builder.frame_table.function_of(place);
        self.listed.insert(function).then_some(())?;
        self.graph.functions.push(FunctionTotal { function, count: *count, weights });
        self.costs.push((place, own));
        for [caller, stats] in callers.items().as_chunks().0 {
            let (count, weights) = match (stats, stats.items()) {
                (_, &[Number(count), _, _, Number(total)]) => (count, nanoseconds(total)?),
                (&Number(count), _) => (count, vec![f64::NAN]),
                _ => return None,
            };
            self.graph.calls.push(CallEdge { site: frame(caller, builder)?, callee: function, count, weights });
        }
        Some(())
    }
}

fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut reader, mut profile) = (Unmarshaller::in_dict(bytes).ok_or(ImportError::NoSamples)?, Profile::default());
    builder.metrics.declare(Metric::WALL, Unit::NANOSECONDS);
    repeat(|| {
        let offset = (bytes.len() - reader.bytes.0.len()) as u64;
        let failure = match reader.value(0) {
            Some(Value::Null) => return false,
            key => match key.and_then(|key| Some((key, reader.value(0)?))) {
                // Entries can share their callers by reference, which no profiler does to this extent.
                Some((key, stats))
                    if profile.add(&key, &stats, builder).is_some() && profile.graph.calls.len() < bytes.len() =>
                {
                    return true;
                }
                Some(_) => &DAMAGED,
                None if bytes.ends_with(b"00") && reader.bytes.0.len() > 8 => &DAMAGED,
                None => &CUT_SHORT,
            },
        };
        builder.diagnostics.add(failure, offset, "");
        false
    });

    // A function that was running when profiling began has no entry.
    let Profile { mut graph, costs, listed } = profile;
    graph.calls.retain(|call| listed.contains(&builder.frame_table.function_of(call.site)));
    estimated_stacks::report(graph, costs, builder);
    refuse_if_empty(builder, ImportError::NoSamples)
}
