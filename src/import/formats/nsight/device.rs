//! Kernels, copies and graphs. Each GPU is a group, with a track for each stream.

use foldhash::{HashMap, HashSet};
use model::{Binding, Builder, Event, FlowPhase, FrameId, RecordedId, ThreadId};
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use super::{
    GlobalId,
    database::{Database, interval},
    host::launch_flow,
};

/// By `copyKind`, as PyTorch's profiler names them.
const COPIES: [&str; 14] = [
    "",
    " HtoD",
    " DtoH",
    " HtoA",
    " AtoH",
    " AtoA",
    " AtoD",
    " DtoA",
    " DtoD",
    " HtoH",
    " PtoP",
    " HtoD (unified)",
    " DtoH (unified)",
    " DtoD (unified)",
];

/// Adds the columns that all tables of a device's work start with.
macro_rules! with_common {
    ($($column:literal),*) => { ["start", "end", "deviceId", "streamId", "globalPid", "correlationId", $($column),*] };
}

#[derive(Default)]
struct Devices {
    /// By device, process and stream. Processes that share a GPU number their streams alike.
    streams: HashMap<(i64, i64, i64), ThreadId>,
    launched: HashSet<u64>,
}

fn number(value: ValueRef) -> Value {
    value.as_i64().map_or(Value::Null, Value::from)
}

impl Devices {
    fn stream(&mut self, key @ (device, pid, stream): (i64, i64, i64), builder: &mut Builder) -> ThreadId {
        if let Some(&thread) = self.streams.get(&key) {
            return thread;
        }
        let is_shared = self.streams.keys().take(1024).any(|other| other.0 == device && other.1 != pid);
        let track = if is_shared { format!("stream {stream} of {pid}") } else { format!("stream {stream}") };
        let [group, track] = [format!("GPU {device}"), track].map(|name| builder.frame_table.intern_string(&name));
        let thread = builder.thread(RecordedId::Text(group), RecordedId::Text(track));
        // After the processes that launch their work.
        builder.rank_process(builder.process_of(thread), device.saturating_add(1));
        *self.streams.entry(key).or_insert(thread)
    }

    fn add(
        &mut self,
        row: &[ValueRef],
        frame: FrameId,
        args: &[(&str, Value)],
        offset: u64,
        builder: &mut Builder,
    ) -> Option<()> {
        let &[start, end, device, stream, process, correlation, ..] = row else { return None };
        let (interval, process) = (interval(start, end)?, GlobalId(process.as_i64().unwrap_or(0)));
        let thread = self.stream((device.as_i64().ok()?, process.pid(), stream.as_i64().unwrap_or(0)), builder);
        let id = correlation.as_i64().ok().filter(|&id| id > 0).map(|id| process.flow_id(id));
        let common = [("device", number(device)), ("stream", number(stream)), ("correlationId", number(correlation))];
        let members = common.iter().chain(args).filter(|(_, value)| !value.is_null());
        let json =
            Value::Object(Map::from_iter(members.map(|(key, value)| ((*key).into(), value.clone())))).to_string();
        let event = Event { time: interval.start, frame, args: Some(builder.args.add(json.as_bytes())), offset };
        builder.slice(thread, event, Some(interval.end));
        if let Some(id) = id {
            self.launched.insert(id);
            let flow = Event { frame: launch_flow(builder), args: None, ..event };
            builder.flow_point(thread, flow, id, FlowPhase::End, Binding::Enclosing);
        }
        builder.tally.timed += 1;
        Some(())
    }
}

/// Gives the flow ids of the calls that launched anything.
pub fn read(database: &Database, builder: &mut Builder) -> HashSet<u64> {
    let mut devices = Devices::default();
    let columns = with_common!(
        "shortName",
        "demangledName",
        "gridX",
        "gridY",
        "gridZ",
        "blockX",
        "blockY",
        "blockZ",
        "registersPerThread",
        "staticSharedMemory",
        "dynamicSharedMemory"
    );
    database.for_each_row("CUPTI_ACTIVITY_KIND_KERNEL", columns, builder, |row, offset, builder| {
        let [.., short_name, name, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, fixed, dynamic] = row;
        let name = database.text(name).or_else(|| database.text(short_name)).unwrap_or_else(|| "Kernel".into());
        let frame = builder.frame_table.named(&name, "kernel", None);
        let size = |axes: [ValueRef; 3]| axes[0].as_i64().map_or(Value::Null, |_| axes.map(number).into());
        let shared = fixed.as_i64().ok().map(|bytes| bytes.saturating_add(dynamic.as_i64().unwrap_or(0)));
        let args = [
            ("grid", size([grid_x, grid_y, grid_z])),
            ("block", size([block_x, block_y, block_z])),
            ("registers per thread", number(registers)),
            ("shared memory", shared.into()),
        ];
        devices.add(&row, frame, &args, offset, builder)
    });
    database.for_each_row(
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        with_common!("copyKind", "bytes"),
        builder,
        |row, offset, builder| {
            let [.., kind, bytes] = row;
            let direction = kind.as_i64().ok().and_then(|kind| COPIES.get(usize::try_from(kind).ok()?)).unwrap_or(&"");
            let frame = builder.frame_table.named(&format!("Memcpy{direction}"), "gpu_memcpy", None);
            devices.add(&row, frame, &[("bytes", number(bytes))], offset, builder)
        },
    );
    database.for_each_row(
        "CUPTI_ACTIVITY_KIND_MEMSET",
        with_common!("bytes"),
        builder,
        |row @ [.., bytes], offset, builder| {
            let frame = builder.frame_table.named("Memset", "gpu_memset", None);
            devices.add(&row, frame, &[("bytes", number(bytes))], offset, builder)
        },
    );
    // By default, a CUDA graph is recorded as a whole and not by its kernels.
    database.for_each_row(
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        with_common!("graphId"),
        builder,
        |row @ [.., graph], offset, builder| {
            let name = format!("Graph {}", graph.as_i64().unwrap_or(0));
            let frame = builder.frame_table.named(&name, "kernel", None);
            devices.add(&row, frame, &[], offset, builder)
        },
    );
    devices.launched
}
