//! A short notation for events, and traces printed as text.

use std::rc::Rc;

use analysis::{context::Context, event::details::event_details, source::code_page, tables::page::table_page};
use api::{
    protocol::{InputMeta, decode, encode},
    query::{AggregateQuery, BY_STACK, Function, QueryError, Scope, SelectedRow},
    request::Request,
    table::{Cell, CodeView, Column, SortOrder, TableKind, TablePage, TableRequest, TableRow},
    trace::{EventId, SymbolOptions, TrackId},
};
use import::ImportError;
use model::{Row, RowKind, Trace, TraceFile};
use pollster::block_on;
use spanloom::{Host, Input, LoadOptions, LocalHost, ReadSizes, export::csv::csv, handlers::respond, load_file};
use symbols::symbolicate;

/// Both the file and its text go in chunks of this size.
pub fn import(bytes: &[u8], chunk: usize) -> Result<TraceFile, ImportError> {
    let chunk = chunk as u64;
    let sizes = ReadSizes {
        first_read: chunk,
        read: chunk,
        min_chunk: chunk,
        max_decompressed_chunk: chunk,
        ..ReadSizes::default()
    };
    block_on(load_file(&LocalHost, &LocalHost.store(bytes.into()), LoadOptions { sizes, ..LoadOptions::default() }))
}

pub fn try_open_in_chunks(bytes: &[u8], chunk: usize) -> Result<Trace, ImportError> {
    Ok(Trace::new(String::new(), import(bytes, chunk)?))
}

/// The response to a request, by way of its encoding.
pub fn ask<R: Request>(context: &Rc<Context>, request: R) -> R::Response {
    let request = decode(&encode(&request.into())).unwrap();
    decode(&block_on(respond(context.clone(), request))).unwrap()
}

pub fn table_csv(context: &Context, request: &TableRequest) -> Result<String, QueryError> {
    block_on(csv(request, async |page| table_page(context, page).await))
}

/// Every row, with its count, self and total, the largest self first.
pub fn request(scope: Scope, by: &str, table_kind: TableKind) -> TableRequest {
    TableRequest {
        query: AggregateQuery { scope, by: by.into(), ..AggregateQuery::default() },
        kind: table_kind,
        columns: vec![Column::Count, Column::SelfWeight(0), Column::Total(0)],
        order: SortOrder::default(),
        rows: 0..u32::MAX,
        selected_row: None,
    }
}

pub fn table_of(scope: Scope, by: &str) -> TableRequest {
    request(scope, by, TableKind::Table(String::new()))
}

pub fn filtered(filter: &str) -> Scope {
    Scope { filter: filter.into(), ..Scope::default() }
}

pub fn numbers(line: &TableRow) -> Vec<f64> {
    line.cells.iter().map(|cell| if let Cell::Number(number) = cell { *number } else { f64::NAN }).collect()
}

pub fn lines(context: &Context, request: &TableRequest) -> Vec<TableRow> {
    block_on(table_page(context, request)).unwrap().rows
}

/// A dot for each level of depth, the name, and the numbers.
pub fn listed(context: &Context, request: &TableRequest) -> Vec<String> {
    let text = |line: &TableRow| {
        let numbers: String = numbers(line).iter().map(|number| format!(" {number}")).collect();
        format!("{}{}{numbers}", ".".repeat(line.depth as usize), line.row_key.name)
    };
    lines(context, request).iter().map(text).collect()
}

pub fn table(trace: Trace) -> Vec<String> {
    listed(&Context::new(trace), &table_of(Scope::default(), "name"))
}

pub fn try_open(bytes: impl AsRef<[u8]>) -> Result<Trace, ImportError> {
    try_open_in_chunks(bytes.as_ref(), usize::MAX)
}

pub fn open(bytes: impl AsRef<[u8]>) -> Trace {
    try_open(bytes).unwrap()
}

/// Each file has a name and a side.
pub fn try_merge(files: &[(&str, u8, impl AsRef<[u8]>)]) -> Result<Trace, String> {
    let input = |(input, (name, side, bytes)): (u32, &(&str, u8, _))| Input {
        meta: InputMeta { name: (*name).into(), input, side: *side, ..InputMeta::default() },
        source: LocalHost.store(AsRef::<[u8]>::as_ref(bytes).into()),
    };
    Ok(block_on(spanloom::open(&LocalHost, (0..).zip(files).map(input).collect(), LoadOptions::default()))?.trace)
}

pub fn merge(files: &[(&str, u8, impl AsRef<[u8]>)]) -> Trace {
    try_merge(files).unwrap()
}

pub fn presented(mut trace: Trace, symbol_options: SymbolOptions) -> Trace {
    trace.files_mut().iter_mut().for_each(|file| symbolicate(file, symbol_options));
    trace
}

/// Of the function with this name, or else of the hottest. Each row has its self and its total.
pub fn code(context: &Context, function: Option<&str>, view: CodeView, metric: &str) -> TablePage {
    let selected_row: Option<SelectedRow> = function.map(|name| Function { name: name.into(), location: None }.into());
    let mut request = request(Scope::default(), BY_STACK, TableKind::Code(selected_row.clone(), view));
    (request.query.metrics, request.columns) = (vec![metric.into()], vec![Column::SelfWeight(0), Column::Total(0)]);
    block_on(code_page(context, &request, selected_row.as_ref(), view)).unwrap()
}

/// An event from "PHASE NAME TS[+DUR] [other members]". A name of `_` is left out; pid and tid default to 1.
pub fn event(short: &str) -> String {
    let mut words = short.splitn(4, ' ');
    let [phase, name, times, rest] = [(); 4].map(|()| words.next().unwrap_or(""));
    let (time, duration) = times.split_once('+').unwrap_or((times, ""));
    let members = [
        (true, format!(r#""ph":"{phase}","ts":{time}"#)),
        (name != "_", format!(r#""name":"{name}""#)),
        (!duration.is_empty(), format!(r#""dur":{duration}"#)),
        (!rest.contains("\"pid\""), r#""pid":1"#.into()),
        (!rest.contains("\"tid\""), r#""tid":1"#.into()),
        (!rest.is_empty(), rest.into()),
    ];
    format!(
        "{{{}}}",
        members.into_iter().filter(|member| member.0).map(|member| member.1).collect::<Vec<_>>().join(",")
    )
}

pub fn file(events: &[impl AsRef<str>]) -> String {
    format!("[\n{}\n]", events.iter().map(|short| event(short.as_ref())).collect::<Vec<_>>().join(",\n"))
}

pub fn trace(events: &[impl AsRef<str>]) -> Trace {
    open(file(events))
}

/// A line a row: a dot for each level of depth, then "name start-end" in microseconds on the file's clock.
/// "?" marks an unfinished slice and "@" an instant.
pub fn rows(trace: &Trace) -> Vec<String> {
    let micros = |time: i64| time as f64 / 1000.0;
    let line = |id: TrackId, row: &Row| {
        let frame_table = &trace.file(id).frame_table;
        let slices = row.iter().map(|slice| match row.kind {
            RowKind::Instants => format!("{}@{}", frame_table.name(slice.frame), micros(slice.start)),
            RowKind::Slices { .. } => {
                let mark = if slice.is_unfinished() { "?" } else { "" };
                format!("{} {}-{}{mark}", frame_table.name(slice.frame), micros(slice.start), micros(slice.end()))
            }
        });
        let depth = if let RowKind::Slices { depth } = row.kind { depth as usize } else { 0 };
        ".".repeat(depth) + &slices.collect::<Vec<_>>().join(", ")
    };
    trace.tracks().flat_map(|(id, track)| track.rows().iter().map(move |row| line(id, row))).collect()
}

pub fn titles(trace: &Trace) -> Vec<String> {
    trace.tracks().map(|(id, track)| format!("{} / {}", trace.group_of(id).title(), track.title())).collect()
}

/// Each note as "kind×count".
pub fn diagnostics(trace: &Trace) -> Vec<String> {
    trace
        .files()
        .flat_map(|(_, file)| &file.diagnostics)
        .map(|diagnostic| format!("{}×{}", diagnostic.kind, diagnostic.count))
        .collect()
}

/// Every slice, instant and counter point.
pub fn ids(trace: &Trace) -> Vec<EventId> {
    let mut ids = Vec::new();
    for (id, track) in trace.tracks() {
        let lengths = track
            .rows()
            .iter()
            .map(|row| row.iter().count())
            .chain(track.counter().map(|counter| counter.iter().count()));
        for (row, length) in lengths.enumerate() {
            ids.extend((0..length).map(|index| EventId::new(id, row, index)));
        }
    }
    ids
}

pub fn named(trace: &Trace, name: &str) -> EventId {
    let has_name =
        |id: &EventId| trace.slice(*id).is_some_and(|slice| trace.file(id.track).frame_table.name(slice.frame) == name);
    ids(trace).into_iter().find(has_name).unwrap()
}

/// All that a user can learn of a trace but its diagnostics, to compare two.
pub fn everything(trace: &Trace) -> Vec<String> {
    ids(trace).into_iter().map(|id| format!("{:?}", event_details(trace, id).unwrap())).collect()
}

/// Each flow as "from>to", by the names of its slices.
pub fn flows(trace: &Trace) -> Vec<String> {
    let file = trace.file_at(0);
    let name = |id| file.frame_table.name(trace.slice(id).unwrap().frame);
    let all = (0..file.flows.count()).map(|index| file.flows.at(index));
    all.map(|flow| format!("{}>{}", name(flow.from(0)), name(flow.to(0)))).collect()
}

/// The args of the first slice with this name, as "key=value".
pub fn args_of(trace: &Trace, name: &str) -> Vec<String> {
    let nodes = event_details(trace, named(trace, name)).unwrap().args.nodes;
    nodes.into_iter().map(|node| format!("{}={}", node.key, node.value.unwrap_or_default())).collect()
}

/// Cut at any byte it opens with a diagnostic, or is refused; with any one byte changed, nothing panics.
pub fn survives_damage(file: &[u8], is_whole_at: impl Fn(usize) -> bool) {
    let mut rng = fastrand::Rng::with_seed(9);
    assert_eq!(everything(&try_open_in_chunks(file, 7).unwrap()), everything(&open(file)));
    let mut opened = 0;
    for at in 0..file.len() {
        if let Ok(trace) = try_open(&file[..at]) {
            assert!(is_whole_at(at) || !diagnostics(&trace).is_empty(), "cut at {at}");
            everything(&trace);
        }
        let mut changed = file.to_vec();
        changed[at] = if rng.bool() { rng.u8(..) } else { rng.choice(*b"0129-\"{[]},\t").unwrap() };
        if let Ok(trace) = try_open(changed) {
            everything(&trace);
            table(trace);
            opened += 1;
        }
    }
    assert!(opened > file.len() / 4, "only {opened} of {} files with one wrong byte opened", file.len());
}

/// Of Trace Event JSON.
pub fn chunk(text: &[u8], offset: u64) -> import::Chunk {
    block_on(import::Chunk::of_format(import::Format::TRACE_EVENT.name, text, offset, import::Registry::linked))
}
