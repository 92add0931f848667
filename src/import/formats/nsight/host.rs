//! What threads did: calls into CUDA, its libraries and the operating system, and NVTX ranges.

use api::trace::{Interval, MAX_TIME};
use foldhash::HashSet;
use model::{AsyncId, BeginEnd, Binding, Builder, Event, FlowPhase, FrameId, InstantScope, ThreadId};
use serde_json::{Map, Value};

use super::{
    GlobalId,
    database::{Database, interval},
};

/// Each with the category of its slices. They have the same columns.
const CALLS: [(&str, &str); 5] = [
    ("CUPTI_ACTIVITY_KIND_RUNTIME", "cuda_runtime"),
    ("CUPTI_ACTIVITY_KIND_DRIVER", "cuda_driver"),
    ("CUBLAS_EVENTS", "cublas"),
    ("CUDNN_EVENTS", "cudnn"),
    ("OSRT_API", "os_runtime"),
];

/// Values of `eventType`. The second of each is from a text file of annotations.
const MARKS: [i64; 2] = [34, 65];
const NESTED_RANGES: [i64; 2] = [59, 70];
const FREE_RANGES: [i64; 2] = [60, 71];
const THREAD_NAME: i64 = 39;

pub fn launch_flow(builder: &mut Builder) -> FrameId {
    builder.frame_table.named("launch", "cuda", None)
}

/// CUPTI's names end in the versions of their parameters, as in `cudaLaunchKernel_v7000`.
fn without_version(name: &str) -> &str {
    let is_version = |digits: &str| digits.len() >= 4 && digits.bytes().all(|digit| digit.is_ascii_digit());
    name.rsplit_once("_v").filter(|(_, version)| is_version(version)).map_or(name, |(name, _)| name)
}

/// PyTorch's `emit_nvtx` writes `aten::mm, seq = 4, op_id = 9, sizes = [[2, 3]]`, so that no two ranges have one name.
fn operator(text: &str) -> Option<(&str, Map<String, Value>)> {
    const KEYS: [&str; 5] = ["seq", "op_id", "sizes", "input_op_ids", "stashed_seq"];
    let mut starts: Vec<_> = KEYS.iter().filter_map(|key| Some((text.find(&format!(", {key} = "))?, *key))).collect();
    starts.sort_unstable();
    let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([text.len()]);
    let member = |(&(start, key), end): (&(usize, &str), usize)| {
        let value = text.get(start + ",  = ".len() + key.len()..end).unwrap_or_default();
        (key.into(), serde_json::from_str(value).unwrap_or_else(|_| value.into()))
    };
    Some((&text[..starts.first()?.0], starts.iter().zip(ends).map(member).collect()))
}

/// `launched` has the flow ids of the work on devices.
fn read_calls(database: &Database, mut launched: HashSet<u64>, builder: &mut Builder) {
    for (table, category) in CALLS {
        let columns = ["start", "end", "globalTid", "nameId", "correlationId"];
        database.for_each_row(table, columns, builder, |[start, end, id, name, correlation], offset, builder| {
            let (Interval { start, end }, id) = (interval(start, end)?, GlobalId(id.as_i64().ok()?));
            let frame =
                builder.frame_table.named(without_version(&database.text(name).unwrap_or_default()), category, None);
            let correlation = correlation.as_i64().ok();
            let args = correlation.map(|number| builder.args.add(format!("{{\"correlationId\":{number}}}").as_bytes()));
            let (thread, event) = (id.thread(builder), Event { time: start, frame, args, offset });
            builder.slice(thread, event, Some(end));
            if let Some(flow_id) = correlation.map(|number| id.flow_id(number)).filter(|id| launched.remove(id)) {
                let flow = Event { frame: launch_flow(builder), args: None, ..event };
                builder.flow_point(thread, flow, flow_id, FlowPhase::Start, Binding::Enclosing);
            }
            builder.tally.timed += 1;
            Some(())
        });
    }
}

fn read_ranges(database: &Database, builder: &mut Builder) -> HashSet<ThreadId> {
    let mut named = HashSet::default();
    let columns = ["start", "end", "eventType", "globalTid", "text", "textId"];
    database.for_each_row("NVTX_EVENTS", columns, builder, |[start, end, kind, id, text, text_id], offset, builder| {
        let kind = kind.as_i64().ok()?;
        // The others define domains and categories.
        if ![&MARKS[..], &NESTED_RANGES, &FREE_RANGES, &[THREAD_NAME]].iter().any(|kinds| kinds.contains(&kind)) {
            return Some(());
        }
        let (text, thread) = (
            database.text(text).or_else(|| database.text(text_id)).unwrap_or_default(),
            GlobalId(id.as_i64().ok()?).thread(builder),
        );
        if kind == THREAD_NAME {
            let name = builder.frame_table.intern_string(&text);
            builder.name_thread(thread, name);
            named.insert(thread);
            return Some(());
        }
        let (frame, args) = match operator(&text) {
            Some((name, args)) => {
                (builder.frame_table.named(name, "cpu_op", None), Some(Value::Object(args).to_string()))
            }
            None => (builder.frame_table.named(&text, "nvtx", None), None),
        };
        let time = start.as_i64().ok().filter(|time| (-MAX_TIME..=MAX_TIME).contains(time))?;
        let event = Event { time, frame, args: args.map(|json| builder.args.add(json.as_bytes())), offset };
        // A range that was still open when the recording ended has no end.
        let end = interval(start, end).map(|range| range.end);
        if MARKS.contains(&kind) {
            builder.instant(InstantScope::Thread(thread), event);
        } else if NESTED_RANGES.contains(&kind) {
            builder.slice(thread, event, end);
        } else {
            let operation = AsyncId { id: offset, process: builder.process_of(thread) };
            builder.async_edge(operation, event, BeginEnd::Begin);
            end.inspect(|&time| builder.async_edge(operation, Event { time, args: None, ..event }, BeginEnd::End));
        }
        builder.tally.timed += 1;
        Some(())
    });
    named
}

/// Gives the threads that NVTX names.
pub fn read(database: &Database, launched: HashSet<u64>, builder: &mut Builder) -> HashSet<ThreadId> {
    let named = read_ranges(database, builder);
    read_calls(database, launched, builder);
    named
}
