//! gprofng's experiments: each a folder for one process, with those of its descendants inside.

mod blocks;
mod events;
mod facts;
mod folders;
mod frameinfo;
mod heap;
mod io;
mod java;
mod log;
mod map;
mod overview;
mod packets;
mod process;
mod sampled;
mod stacks;
mod tags;

use api::trace::{Diagnostic, Interval, KeyArg, MAX_TIME, Metric, Operation, base_name};
use model::{
    Builder, Content, DiagnosticKind, Event, InstantScope, RecordedId, Resource, Row, RowKind, Slice, TrackParent,
};
use store::Packed;

use self::{
    events::{CLOCK, COUNTERS, HEAP, IO, SYNC},
    folders::{Contents, Folder},
    frameinfo::FrameInfo,
    log::Log,
    map::Map,
    process::Process,
    stacks::Stacks,
};
use crate::{
    error::ImportError,
    head::contains,
    reader::{Files, FolderFormat},
};

pub(crate) use self::folders::EXPERIMENT_GROUP;
pub const FORMAT: FolderFormat = FolderFormat { name: "gprofng", title: "a gprofng experiment", sniff: is_among, read };

const COLLECTOR_ERROR: DiagnosticKind =
    DiagnosticKind::warning("collector-error", "The collector reported errors or warnings.");
const TIMER_CHANGED: DiagnosticKind = DiagnosticKind::info(
    "timer-changed",
    "The collector warns that its timer was changed. Recordings whose totals are right carry this warning too.",
);
const UNDERSAMPLED: DiagnosticKind = DiagnosticKind::data_loss(
    "undersampled",
    "The clock samples add up to far less than the CPU time that was used. Some builds of gprofng miss threads, or sample the \
    first ten times too seldom; -p 100 avoids the latter. Nothing was scaled up.",
);
const OLD_VERSION: DiagnosticKind = DiagnosticKind::warning(
    "old-experiment",
    "Experiments that are older than version 12, or whose log is unreadable, were skipped.",
);
/// The collector's number for it.
const TIMER_WARNING: u64 = 207;

/// Other programs write a log.xml too.
pub fn is_among(files: &Files) -> bool {
    let is_log = |(path, bytes): &(String, std::borrow::Cow<[u8]>)| {
        base_name(path) == "log.xml" && (path.ends_with(".er/log.xml") || contains(bytes, "<collector"))
    };
    files.iter().any(is_log)
}

pub fn read(all: &Files, builder: &mut Builder) -> Result<(), ImportError> {
    let files: Contents = all.iter().map(|(path, bytes)| (&**path, &**bytes)).collect();
    let (experiments, mut keys) = (folders::experiments(&files, builder), Vec::new());
    let are_several = experiments.iter().filter(|folder| folder.ancestry().0 == folder.path).count() > 1;
    for folder in experiments {
        let is_idle = folder.ancestry().0 != folder.path && folder.get("data.frameinfo").is_some_and(<[u8]>::is_empty);
        let xml = String::from_utf8_lossy(folder.get("log.xml").unwrap_or_default());
        match Log::new(&xml) {
            _ if is_idle => {}
            log if log.major_version.is_some_and(|version| version >= 12) => {
                builder.files.recording.extend(folder.data_files());
                experiment(&folder, &log, are_several, &mut keys, builder)
            }
            _ => builder.diagnostics.add(&OLD_VERSION, Diagnostic::NO_OFFSET, folder.path),
        }
    }
    folders::keep_program_files(all, builder);
    builder.metadata.needs_symbolication = true;
    let metrics = &mut builder.metrics;
    for metric in &mut metrics.list {
        (metric.key_args, metric.operation) = (key_args(&metric.name), operation(&metric.name));
    }
    metrics.preferred =
        metrics.list.iter().position(|metric| metric.name != Metric::SAMPLES && metric.total > 0.0).unwrap_or(0);
    if keys.is_empty() { Err(ImportError::NothingReadable(builder.diagnostics.warnings())) } else { Ok(()) }
}

fn operation(metric: &str) -> Operation {
    match metric.split_once('.') {
        Some(("sync", _)) => Operation::Lock,
        Some(("io", _)) => Operation::Io,
        _ => Operation::Other,
    }
}

fn key_args(metric: &str) -> Vec<KeyArg> {
    let args: &[_] = match metric.split_once('.') {
        Some(("io", _)) => &[("file", "file used"), ("opening", "opening")],
        Some(("sync", _)) => &[("object", "lock")],
        _ => &[],
    };
    args.iter().map(|&(key, title)| KeyArg { key: key.into(), title: title.into() }).collect()
}

/// `keys` are those of the processes so far. Where there `are_several` experiments, their folders tell them apart.
fn experiment(folder: &Folder, log: &Log, are_several: bool, keys: &mut Vec<RecordedId>, builder: &mut Builder) {
    let ((founder, lineage), encoding, number) = (folder.ancestry(), log.encoding(), keys.len() as u32 + 1);
    // A process keeps its pid through an exec.
    let key = *keys.push_mut(
        log.pid
            .map(|pid| RecordedId::Number(pid as i64))
            .filter(|key| !keys.contains(key))
            .unwrap_or(RecordedId::Nth(number)),
    );
    let xml = String::from_utf8_lossy(folder.needed("map.xml", builder));
    let stacks = Stacks {
        log,
        founder,
        info: FrameInfo::new(folder.needed("data.frameinfo", builder), encoding, builder),
        map: Map::new(&xml, log.start),
        methods: java::methods(folder.get("jclasses").unwrap_or_default(), encoding, builder),
        known: Default::default(),
    };
    let mut process = Process::new(stacks, key, builder);
    let tag = format!("{} {lineage}", if are_several { base_name(founder.trim_end_matches('/')) } else { "" });
    let [command, lineage] = [&log.command, tag.trim()].map(|text| builder.frame_table.intern_string(text));
    builder.name_process(process.id, command);
    builder.tag_process(process.id, lineage);
    builder.number_process(process.id, number);
    add_log_events(log, &process, builder);

    let mut sampled = 0;
    for kind in [CLOCK, COUNTERS, SYNC, HEAP, IO].iter().filter(|kind| kind.is_recorded(log)) {
        let file = folder.needed(kind.file, builder);
        // Samples stand alone, so they need not all be in memory at once.
        let step = if kind.file == CLOCK.file { 4 * packets::BLOCK } else { usize::MAX };
        for start in (0..=file.len()).step_by(step) {
            let packets = kind.packets(&file[..file.len().min(start + step)], start, log, builder);
            packets.iter().for_each(|packet| _ = process.thread(packet.tid, builder));
            match kind.file {
                "profile" => sampled = sampled::clock(&packets, &mut process, builder).saturating_add(sampled),
                "hwcounters" => sampled::counters(&packets, &mut process, builder),
                "synctrace" => sampled::waits(&packets, &mut process, builder),
                "heaptrace" => heap::read(&packets, &mut process, builder),
                _ => io::read(&packets, &mut process, builder),
            }
        }
    }
    let mut facts = facts::of(log, folder.path);
    let used = overview::read(folder.get("overview").unwrap_or_default(), log, process.id, &mut facts, builder);
    builder.metadata.facts.push((key, facts));
    // Each thread can lose a part of a tick, and a short run is all start-up.
    if log.tick.is_some_and(|tick| used > 10 * tick) && sampled < used / 3 * 2 && !log.was_paused {
        let [sampled, used] = [sampled, used].map(|time| time as f64 / 1e9);
        builder.diagnostics.add(
            &UNDERSAMPLED,
            Diagnostic::NO_OFFSET,
            &format!("{sampled:.2} s of {used:.2} s in {}", log.command),
        );
    }
}

fn add_log_events(log: &Log, process: &Process, builder: &mut Builder) {
    let (frame_table, mut collections, mut free_at) = (&mut builder.frame_table, Packed::default(), log.start);
    let [start, collection] = ["Start", "Collection"].map(|name| frame_table.named(name, "", None));
    builder.instant(InstantScope::Process(process.id), Event { time: log.start, frame: start, args: None, offset: 0 });
    for interval in &log.collections {
        let interval = interval.clipped(Interval { start: free_at, end: MAX_TIME });
        collections.push(Slice::new(interval, collection, None));
        free_at = interval.end;
    }
    if !collections.is_empty() {
        let resource =
            Resource { rows: vec![Row::new(RowKind::Slices { depth: 0 }, collections)], occupants: Packed::default() };
        let span = Interval { start: log.start, end: free_at };
        builder.finished_track(
            TrackParent::Process(process.id),
            "Garbage collector".into(),
            Content::Resource(resource),
            span,
        );
    }
    for message in &log.messages {
        let id = message.number("id").unwrap_or(0);
        let diagnostic_kind = if id == TIMER_WARNING { &TIMER_CHANGED } else { &COLLECTOR_ERROR };
        builder.diagnostics.add(diagnostic_kind, Diagnostic::NO_OFFSET, &format!("{id}: {}", message.text));
    }
}
