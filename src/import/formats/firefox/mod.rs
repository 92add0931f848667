//! The Firefox Profiler's two formats, in all their versions since tables came in.
//!
//! Gecko writes a profile for each process, with tables as rows. A processed profile has all threads, and tables as
//! columns. Tables and columns have moved over the versions, so each is taken from wherever it is found.

mod counters;
mod markers;
mod network;
mod profile;
mod samples;
mod slabs;
mod stacks;
mod table;

use std::rc::Rc;

use json::{Cursor, Object, Value};
use model::{Builder, DiagnosticKind, RecordedId, ThreadId};

use self::{
    markers::Schemas,
    profile::{Profile, color, key},
    stacks::{Code, Tables},
};
use crate::{
    endings::{TRAILING_TEXT, refuse_if_empty, report_damage},
    error::ImportError,
    head::contains_quoted,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format =
    Format { name: "firefox", title: "a Firefox profile", syntax: Syntax::Json, sniff, reader: || Whole::reader(read) };

const UNREAD: DiagnosticKind = DiagnosticKind::info("unread-section", "The profile contains data that is not shown.");
const TOO_OLD: DiagnosticKind = DiagnosticKind::warning("too-old", "Threads in the pre-2015 format were skipped.");
const UNREAD_TABLES: [&str; 3] = ["jsAllocations", "nativeAllocations", "jsTracer"];
/// What a recording of Firefox's old Performance panel has beside its profile.
const UNREAD_RECORDING_LISTS: [&str; 4] = ["markers", "frames", "memory", "ticks"];

/// The list of libraries may be so long that the head shows no other key.
fn sniff(head: &[u8]) -> bool {
    let keys = Cursor::new(head).keys();
    let has = |key: &str| keys.contains(&key.as_bytes());
    let mentions = |key| contains_quoted(head, key);
    slabs::sniff(head)
        || (has("libs") || has("meta") || has("profile") || has("threads"))
            && ["breakpadId", "preprocessedProfileVersion", "markerSchema", "stackTable"].into_iter().any(mentions)
}

fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let unpacked = slabs::sniff(bytes).then(|| slabs::to_json(bytes, builder));
    let text = unpacked.as_deref().unwrap_or(bytes);
    let Some(document) = Value::first_in(text, 0) else { return refuse_if_empty(builder, ImportError::NoSamples) };
    report_damage(document, builder);
    let end = document.offset + document.token.len();
    Value::first_in(&text[end..], end)
        .inspect(|value| builder.diagnostics.add(&TRAILING_TEXT, value.offset as u64, ""));
    let root = Some(document.get("profile")).filter(|value| value.is_there()).unwrap_or(document);
    if root.offset != document.offset {
        let (recording, has_items) = (document.object(), |list: Value| list.items().next().is_some());
        for key in UNREAD_RECORDING_LISTS.into_iter().filter(|key| has_items(recording.get(key))) {
            builder.diagnostics.add(&UNREAD, recording.get(key).offset as u64, key);
        }
    }
    let start = root.get("meta").get("startTime").real();
    builder.metadata.clock_base = start
        .filter(|milliseconds| (1e11..4e12).contains(milliseconds))
        .map(|milliseconds| (milliseconds * 1e3) as i64 * 1000);
    builder.metadata.display_names.key_args = &["name", "eventType", "URI", "filename", "message"];
    read_process(root, start, 0, &Schemas::default(), builder);
    refuse_if_empty(builder, ImportError::NoSamples)
}

fn read_process(value: Value, first_start: Option<f64>, depth: u8, inherited: &Schemas, builder: &mut Builder) {
    const MAX_DEPTH: u8 = 8;
    if depth > MAX_DEPTH {
        return builder.diagnostics.add(&UNREAD, value.offset as u64, "processes within processes");
    }
    // Old versions have a child's profile in a string.
    if value.token.starts_with(b"\"") {
        let text = value.text();
        let inner = Value::first_in(text.as_bytes(), value.offset);
        return inner.into_iter().for_each(|inner| read_process(inner, first_start, depth + 1, inherited, builder));
    }
    let whole = value.object();
    let meta = whole.get("meta").object();
    let category = |value: Value| (value.get("name").text(), color(&value.get("color").text()));
    let categories = meta.get("categories").items().map(category).collect();
    let delay = meta.get("startTime").real().zip(first_start).map_or(0.0, |(own, first)| own - first);
    let profile = Profile { whole, meta, categories, delay };

    let (shared, libraries) = (profile.whole.get("shared").object(), stacks::libraries(profile.whole.get("libs")));
    let shared_tables = Rc::new(Tables::new(&shared, &Tables::default()));
    let (mut shared_code, schemas) = (Code::new(shared_tables.clone()), Schemas::new(&profile, inherited));
    let mut first_process = None;
    for value in profile.whole.get("threads").items() {
        let thread = value.object();
        if value.token.starts_with(b"\"") {
            read_process(value, first_start, depth + 1, &schemas, builder);
            continue;
        } else if thread.get("samples").items().next().is_some() {
            builder.diagnostics.add(&TOO_OLD, value.offset as u64, "");
            continue;
        }
        let has_own = ["stackTable", "stringTable", "stringArray"].iter().any(|key| thread.get(key).is_there());
        let mut own_code = has_own.then(|| Code::new(Rc::new(Tables::new(&thread, &shared_tables))));
        let (code, id) = (own_code.as_mut().unwrap_or(&mut shared_code), identify(&thread, value.offset, builder));
        first_process.get_or_insert(builder.process_of(id));
        samples::read(thread.get("samples"), id, &profile, &libraries, code, builder);
        markers::read(&thread, id, &profile, &schemas, &code.tables, builder);
        for key in UNREAD_TABLES.into_iter().filter(|key| thread.get(key).is_there()) {
            builder.diagnostics.add(&UNREAD, thread.get(key).offset as u64, key);
        }
    }
    profile.whole.get("counters").items().for_each(|value| counters::read(value, first_process, &profile, builder));
    profile
        .whole
        .get("processes")
        .items()
        .for_each(|child| read_process(child, first_start, depth + 1, &schemas, builder));
}

/// Threads stand in the order of the file, with their process's main thread first.
fn identify(thread: &Object, offset: usize, builder: &mut Builder) -> ThreadId {
    let (pid, tid) = (key(thread.get("pid"), builder), key(thread.get("tid"), builder));
    let (id, name) = (
        builder.thread(pid.unwrap_or(RecordedId::Nth(0)), tid.unwrap_or(RecordedId::Nth(offset as u32))),
        thread.get("name").text(),
    );
    let (process, is_main) = (builder.process_of(id), thread.get("isMainThread").is_true() || name == "GeckoMain");
    let [name, process_name, location] =
        [name, thread.either(&["processName", "processType"]).text(), thread.get("eTLD+1").text()]
            .map(|text| builder.frame_table.intern_string(&text));
    builder.name_thread(id, name);
    builder.rank_thread(id, if is_main { -1 } else { offset as i64 });
    if is_main || thread.get("processName").is_there() {
        builder.name_process(process, process_name);
        builder.tag_process(process, location);
    }
    builder.rank_process(process, process.index() as i64);
    id
}
