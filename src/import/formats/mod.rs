//! A module for each format, and the one list of them. Files are told apart by their first bytes, never by their names.

pub(crate) mod archive;
mod callgrind;
mod firefox;
mod folded;
pub(crate) mod go_trace;
pub(crate) mod gprofng;
pub(crate) mod jfr;
pub(crate) mod linux;
mod monetdb;
mod ninja;
pub(crate) mod nsight;
mod perf_data;
mod perfetto;
mod pprof;
mod pstats;
pub(crate) mod spans;
mod speedscope;
pub(crate) mod trace_event;
pub(crate) mod tsc_types;
mod v8;

use crate::reader::Format;

/// The first whose sniffer accepts a file reads it, so the strict ones come first.
pub const FORMATS: &[Format] = &[
    archive::ZIP_FORMAT,
    archive::TAR_FORMAT,
    trace_event::FORMAT,
    perf_data::FORMAT,
    jfr::FORMAT,
    go_trace::FORMAT,
    pstats::FORMAT,
    // The first byte of these two is a line break, so they could pass for blanks before JSON.
    spans::PROTOBUF_FORMAT,
    perfetto::FORMAT,
    tsc_types::FORMAT,
    monetdb::JSON_FORMAT,
    firefox::SLABS_FORMAT,
    firefox::FORMAT,
    speedscope::FORMAT,
    v8::FORMAT,
    spans::OTLP_FORMAT,
    spans::FORMAT,
    trace_event::ANY_JSON,
    ninja::FORMAT,
    callgrind::FORMAT,
    linux::SYSTRACE_FORMAT,
    linux::FTRACE_FORMAT,
    linux::PERF_FORMAT,
    monetdb::TUPLES_FORMAT,
    monetdb::SAVED_FORMAT,
    pprof::FORMAT,
    trace_event::AFTER_JUNK,
    folded::PAIRS_FORMAT,
    folded::FORMAT,
    // It is the last, so that the others can be had without SQLite.
    nsight::FORMAT,
];
