//! Nsight Systems' SQLite export: kernels, copies, CUDA calls, NVTX ranges and calls into the operating system.
//!
//! A table exists only if the recording has such events, and columns differ between versions.

mod database;
mod device;
mod host;

use foldhash::HashSet;
use itertools::Itertools;
use model::{Builder, DiagnosticKind, PrivateText, RecordedId, ThreadId};

use self::database::Database;
pub(crate) use self::database::copy_read_rows;
use crate::{
    error::ImportError,
    formats::trace_event::producers,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "nsight",
    title: "an Nsight Systems SQLite export",
    syntax: Syntax::Sqlite,
    sniff: is_database,
    reader: || Whole::reader(read),
    split: None,
};

const DAMAGED: DiagnosticKind =
    DiagnosticKind::data_loss("damaged-table", "A table of the database is damaged, and rows of it are missing.");
const CUT_SHORT: DiagnosticKind = DiagnosticKind::data_loss("cut-short", "The database is cut short.");
const BAD_ROW: DiagnosticKind =
    DiagnosticKind::warning("bad-row", "Rows without a valid time, thread or device were skipped.");
const UNREAD: DiagnosticKind =
    DiagnosticKind::info("unread-table", "The export has kinds of event that Spanloom does not show.");

/// The tables that have events which are not read, and what those are.
const UNREAD_TABLES: [(&str, &str); 6] = [
    ("COMPOSITE_EVENTS", "CPU samples"),
    ("SCHED_EVENTS", "context switches"),
    ("GPU_METRICS", "GPU metrics"),
    ("CUDA_GPU_MEMORY_USAGE_EVENTS", "GPU memory use"),
    ("MPI_P2P_EVENTS", "MPI calls"),
    ("MPI_COLLECTIVES_EVENTS", "MPI collectives"),
];

/// Its tables may be anywhere in the file, so the head cannot tell an export from another database.
pub fn is_database(head: &[u8]) -> bool {
    head.starts_with(b"SQLite format 3\0")
}

/// A `globalTid` or a `globalPid`. It has 24 bits for each id, under those of the machine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GlobalId(i64);

impl GlobalId {
    fn pid(self) -> i64 {
        self.0 >> 24 & 0xff_ffff
    }

    fn thread(self, builder: &mut Builder) -> ThreadId {
        builder.thread(RecordedId::Number(self.pid()), RecordedId::Number(self.0 & 0xff_ffff))
    }

    /// A `correlationId` is unique only within its process.
    fn flow_id(self, correlation: i64) -> u64 {
        (self.pid() as u64) << 40 | correlation as u64 & 0xff_ffff_ffff
    }
}

/// Those that are `named` have a name from NVTX, which says more. The tables list all that ran on the machine.
fn name_threads(database: &Database, named: &HashSet<ThreadId>, builder: &mut Builder) {
    let numbers = |(_, process, thread)| match (process, thread) {
        (RecordedId::Number(pid), RecordedId::Number(tid)) => Some((pid, tid)),
        _ => None,
    };
    let used: Vec<_> = builder.thread_keys().filter_map(numbers).collect();
    let is_used =
        format!("globalTid & 0xffffffffffff IN ({})", used.iter().map(|(pid, tid)| pid << 24 | tid).join(","));
    database.for_each_row_where("ThreadNames", ["globalTid", "nameId"], &is_used, builder, |[id, name], _, builder| {
        let (thread, name) = (GlobalId(id.as_i64().ok()?).thread(builder), database.text(name).unwrap_or_default());
        if !named.contains(&thread) {
            let name = builder.frame_table.intern_string(&name);
            builder.name_thread(thread, name);
        }
        Some(())
    });
    let is_used = format!("pid IN ({})", used.iter().map(|(pid, _)| pid).unique().join(","));
    database.for_each_row_where("PROCESSES", ["pid", "name"], &is_used, builder, |[pid, name], _, builder| {
        let process = builder.process(RecordedId::Number(pid.as_i64().ok()?));
        let name = builder.frame_table.intern_string(&database.text(name).unwrap_or_default());
        builder.name_process(process, name);
        Some(())
    });
}

fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let database = Database::open(bytes)?;
    read_events(&database, builder);
    if database::is_cut_short(bytes) {
        builder.diagnostics.add(&CUT_SHORT, bytes.len() as u64, "");
    }
    if builder.tally.timed == 0 {
        let damage = builder.diagnostics.0.first().map(|diagnostic| ImportError::NothingReadable(diagnostic.message()));
        return Err(damage.unwrap_or(ImportError::NothingReadable("It has no CUDA, NVTX or OS runtime events.".into())));
    }
    for (_, events) in UNREAD_TABLES.iter().filter(|(table, _)| database.has_rows(table)) {
        builder.diagnostics.add(&UNREAD, api::trace::Diagnostic::NO_OFFSET, events);
    }
    builder.metadata.private_text = PrivateText::InUnreadRows;
    Ok(())
}

fn read_events(database: &Database, builder: &mut Builder) {
    let launched = device::read(database, builder);
    let named = host::read(database, launched, builder);
    name_threads(database, &named, builder);
    // The slices have the categories of PyTorch's profiler.
    producers::mark(builder);
    database.for_each_row("TARGET_INFO_SESSION_START_TIME", ["utcEpochNs"], builder, |[time], _, builder| {
        builder.metadata.clock_base = time.as_i64().ok();
        Some(())
    });
}
