//! Kinds of file that are known but not read, and what to do with them.

use api::trace::is_binary;

use crate::{
    error::ImportError::{self, Foreign, Unconverted},
    formats::{go_trace, gprofng::EXPERIMENT_GROUP},
    head::{contains, contains_quoted},
    lines::{trimmed, whole_lines},
};

/// It has no magic number. It starts with the size of its buffers, and its header names a time zone and its own path.
fn is_etl(head: &[u8]) -> bool {
    matches!(head, [0, low, _, 0, ..] if low % 4 == 0)
        && (contains(head, "t\0z\0r\0e\0s\0") || contains(head, ".\0e\0t\0l\0"))
}

/// Its first bytes, its name, and what to do.
const BY_MAGIC: [(&[&[u8]], &str, &str); 7] = [
    (
        &[b"Nettrace"],
        "a .NET EventPipe trace",
        "Run `dotnet-trace convert --format Speedscope trace.nettrace`, and open the result.",
    ),
    (&[b"JAVA PROFILE 1.0"], "a Java heap dump", "Open it in Eclipse MAT, or record allocations with JFR."),
    (&[b"gmon\x01\0"], "a gprof profile", "Read it with `gprof PROGRAM gmon.out`, or record with `perf record -g`."),
    (&[b"SIMPLEPERF"], "a Simpleperf report", "Open the perf.data that it was made from."),
    (
        &[b"SLOW\x02", b"SLOW\x03", b"SLOW\xf2", b"SLOW\xf3", b"*version\n"],
        "an Android method trace",
        "Open it in Android Studio, or record a system trace.",
    ),
    (&[b"memray\0"], "a Memray capture", "Read it with `memray flamegraph`."),
    (&[b"\xc1\x1f\xfc\xc1", b"\x57\x1d\xd1\x75"], "part of a CTF trace", "Open its folder in Trace Compass."),
];

/// Likewise, for files that lie in many a project's folder.
const OTHER_FILES: [(&[&[u8]], &str, &str); 3] = [
    (&[b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1"], "a packet capture", "Open it in Wireshark."),
    (
        &[b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a", b"\x04\x22\x4d\x18", b"LZIP\x01"],
        "a 7z, RAR, LZ4 or lzip file",
        "Unpack it first.",
    ),
    (
        &[b"MZ\x90\0", b"MZx\0", b"\xcf\xfa\xed\xfe", b"Microsoft C/C++ MSF"],
        "a program or symbols for Windows or macOS",
        "Only ELF binaries give names.",
    ),
];

fn is_source_map(head: &[u8]) -> bool {
    let start: Vec<_> = trimmed(head).iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(4096).collect();
    start.starts_with(b"{")
        && ["\"version\":3,", "\"version\":3}"].iter().any(|version| contains(&start, version))
        && ["mappings", "sources", "sections"].iter().any(|key| contains_quoted(&start, key))
}

/// A line of kallsyms or of a JIT map starts with an address, and then has a type or a size.
fn is_symbol_list(head: &[u8]) -> bool {
    let is_symbol = |line: &&[u8]| {
        let mut words = line.splitn(3, |&byte| byte == b' ').map(|word| word.strip_prefix(b"0x").unwrap_or(word));
        let is_hex = |word: &[u8]| word.iter().all(u8::is_ascii_hexdigit);
        matches!([words.next(), words.next(), words.next()], [Some(address), Some(second), Some(_)] if address.len() >= 6 && is_hex(address) && (second.len() == 1 || is_hex(second)))
    };
    let lines = whole_lines(head);
    !lines.is_empty() && lines.iter().take(20).all(is_symbol)
}

pub(super) fn error(head: &[u8]) -> Option<ImportError> {
    let starts = |marks: &[&[u8]]| marks.iter().any(|mark| head.starts_with(mark));
    let kinds = [
        (starts(&[b"<!doctype html>\n<html lang=\"en\" data-spanloom="]), ImportError::ExportedPage),
        (starts(&[EXPERIMENT_GROUP]), ImportError::LoneGroup),
        (is_binary(head), ImportError::LoneBinary),
        (is_source_map(head), ImportError::LoneSymbols("a source map")),
        (is_symbol_list(head), ImportError::LoneSymbols("a list of symbols")),
        (
            starts(&[b"2ELIFREP", b"PERFFILE"]),
            Unconverted("a big-endian or very old perf", "perf script --ns -i perf.data > perf.txt"),
        ),
        (starts(&[b"\x17\x08Dtracing"]), Unconverted("trace-cmd", "trace-cmd report -t -i trace.dat > trace.txt")),
        (
            go_trace::version(head).is_some_and(|minor| minor < 22),
            Foreign(
                "a trace of Go 1.21 or earlier",
                "Record it with Go 1.22 or later, or run `go tool trace -pprof=sync trace.out > sync.pprof` and open that.",
            ),
        ),
        (
            contains(&head[..head.len().min(64)], "\"snapshot\"") && contains(head, "\"node_fields\""),
            Foreign(
                "a V8 heap snapshot",
                "Open it in the Memory panel of Chrome's DevTools, or record with `node --heap-prof`.",
            ),
        ),
        (
            starts(&[b"desc:"]) && contains(head, "\ntime_unit:"),
            Foreign(
                "a Massif heap profile",
                "Read it with `ms_print`, or record with `valgrind --xtree-memory=full` and open the .kcg file.",
            ),
        ),
        (
            starts(&[b"v8-version,"]),
            ImportError::OtherFile("a V8 log", "Read it with `node --prof-process`, or record with `node --cpu-prof`."),
        ),
        (
            starts(&[b"<?xml"]) && contains(head, "<trace-query-result"),
            Foreign(
                "an Instruments export",
                "Open it in Perfetto, or record with `samply record --save-only` and open that.",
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
                "Run `nsys export --type sqlite report.nsys-rep`, and open the result.",
            ),
        ),
    ];
    let recordings = BY_MAGIC.map(|(marks, name, advice)| (starts(marks), Foreign(name, advice)));
    let others = OTHER_FILES.map(|(marks, name, advice)| (starts(marks), ImportError::OtherFile(name, advice)));
    kinds.into_iter().chain(recordings).chain(others).find_map(|(matches, error)| matches.then_some(error))
}
