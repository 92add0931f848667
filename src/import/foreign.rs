//! Kinds of file that are known but not read, and what to do with them.

use api::trace::is_binary;

use crate::{
    error::ImportError::{self, Foreign, Unconverted, Unsupported},
    formats::gprofng::EXPERIMENT_GROUP,
    head::contains,
};

/// It has no magic number. It starts with the size of its buffers, and its header names a time zone and its own path.
fn is_etl(head: &[u8]) -> bool {
    matches!(head, [0, low, _, 0, ..] if low % 4 == 0)
        && (contains(head, "t\0z\0r\0e\0s\0") || contains(head, ".\0e\0t\0l\0"))
}

pub(super) fn error(head: &[u8]) -> Option<ImportError> {
    let starts = |marks: &[&[u8]]| marks.iter().any(|mark| head.starts_with(mark));
    let kinds = [
        (starts(&[b"<!doctype html>\n<html lang=\"en\" data-spanloom="]), ImportError::ExportedPage),
        (starts(&[EXPERIMENT_GROUP]), ImportError::LoneGroup),
        (is_binary(head), ImportError::LoneBinary),
        (starts(&[b"PERFILE2", b"2ELIFREP"]), Unconverted("perf", "perf script --ns -i perf.data > perf.txt")),
        (starts(&[b"\x17\x08Dtracing"]), Unconverted("trace-cmd", "trace-cmd report -t -i trace.dat > trace.txt")),
        (starts(&[b"\xfd7zXZ"]), Unsupported("an xz file")),
        (matches!(head, [b'B', b'Z', b'h', b'1'..=b'9', ..]), Unsupported("a bzip2 file")),
        (
            starts(&[b"FLR\0"]),
            Foreign(
                "a Java Flight Recorder (JFR) recording",
                "Convert it with async-profiler's `jfrconv -o collapsed recording.jfr stacks.txt`, and open that.",
            ),
        ),
        (
            starts(&[b"\n"]) && contains(&head[..head.len().min(2048)], "\n\x0cservice.name\x12"),
            Foreign("OTLP that starts with logs or metrics", "Export traces to a file of their own."),
        ),
        (
            is_etl(head),
            Foreign(
                "an Event Tracing for Windows (ETL) log",
                "On Windows, convert it with `samply import trace.etl --save-only -o profile.json.gz`, and open that.",
            ),
        ),
        (
            starts(&[b"bplist00"]) && contains(head, "com.apple.xray"),
            Foreign(
                "part of an Instruments recording",
                "Open its .trace folder in speedscope, press Export there, and open that file.",
            ),
        ),
        (
            starts(&[b"tr\xfdP", b"tlZ\x04", b"tZst"]),
            Foreign(
                "a Tracy capture",
                "List its zones with `tracy-csvexport -u capture.tracy`; docs/formats.md has a script that makes a trace of them.",
            ),
        ),
        (
            starts(&[b"NVIDIA Tegra Profiler Report"]),
            Foreign(
                "an Nsight Systems report (nsys-rep)",
                "Run `nsys export --type sqlite report.nsys-rep`, make a Chrome trace of that with nsys2json, and open it.",
            ),
        ),
    ];
    kinds.into_iter().find_map(|(matches, error)| matches.then_some(error))
}
