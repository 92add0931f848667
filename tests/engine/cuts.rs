//! What is said of a file that is cut short, or that has NUL bytes where a write was lost, is true.

use model::Trace;

use crate::{
    experiments::{tar, zip},
    files::{bzip2, gzip, xz, zstd},
    formats::{as_text, fixtures},
    support::{diagnostics, event, everything, file, open, rows, table, try_merge, try_open, try_open_in_chunks},
};

fn error(bytes: &[u8]) -> Option<String> {
    try_merge(&[("file", 1, bytes)]).err()
}

#[test]
fn an_error_never_says_that_something_is_shown() {
    for (name, bytes) in fixtures() {
        for at in (0..bytes.len()).step_by(bytes.len() / 300 + 1) {
            let message = error(&bytes[..at]).unwrap_or_default();
            assert!(!message.contains("is shown"), "{name} at {at}: {message}");
        }
    }
}

#[test]
fn a_cut_container_is_said_to_be_cut() {
    let text = file(&(0..40).map(|time| format!("X a {time}+1")).collect::<Vec<_>>());
    let files = vec![("README".into(), b"Not a trace.\n".to_vec()), ("trace.json".into(), text.clone().into_bytes())];
    let (archive, plain) = (tar(&files), text.as_bytes());
    // Each with the length of its signature, and of the padding that it can do without.
    let containers = [
        ("gzip", gzip(plain), 2, 0),
        ("zstd", zstd(plain), 4, 0),
        ("xz", xz(plain), 6, 0),
        ("bzip2", bzip2(plain), 10, 0),
        ("tar", archive.clone(), 263, 512),
        ("tar.gz", gzip(&archive), 2, 0),
        ("zip", zip(&files), 4, 0),
    ];
    for (kind, bytes, signature, padding) in containers {
        let every_block = (512..bytes.len() - padding).step_by(512);
        for at in (signature..bytes.len() - padding).step_by(bytes.len() / 200 + 1).chain(every_block) {
            let said = match try_merge(&[("file", 1, &bytes[..at])]) {
                Ok(trace) => all_diagnostics(&trace),
                Err(message) => message,
            };
            assert!(said.contains("truncated") && !said.contains("contains no"), "{kind} at {at}: {said}");
        }
    }
}

fn all_diagnostics(trace: &Trace) -> String {
    let of_files = trace.files().flat_map(|(_, file)| &file.diagnostics);
    trace.diagnostics.iter().chain(of_files).map(|diagnostic| diagnostic.message()).collect()
}

#[test]
fn a_trace_cut_before_its_first_event_is_not_called_empty() {
    let message = error(br#"{"traceEvents":[{"ph":"M","name":"thread_name","args":{"name":"a"}},"#).unwrap();
    assert!(message.contains("no closing bracket"), "{message}");
}

#[test]
fn nul_bytes_are_reported_in_every_text_format_wherever_they_fall() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, bytes)| as_text(name, bytes).is_some()) {
        let mut opened = 0;
        for start in (bytes.len() / 3..bytes.len() - 8).step_by(3) {
            let mut damaged = bytes.clone();
            damaged[start..bytes.len().min(start + bytes.len() / 8)].fill(0);
            let describe =
                |piece| try_open_in_chunks(&damaged, piece).map(|trace| (diagnostics(&trace), everything(&trace)));
            assert_eq!(describe(5), describe(usize::MAX), "{name} at {start}");
            if let Ok((diagnostics, _)) = describe(usize::MAX) {
                assert!(diagnostics.contains(&"nul-bytes×1".into()), "{name} at {start}: {diagnostics:?}");
                opened += 1;
            }
        }
        assert!(opened > 0, "{name}");
    }
}

#[test]
fn nul_bytes_between_lines_cost_nothing() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| name.ends_with(".txt")) {
        let at = bytes.trim_ascii_end().iter().rposition(|&byte| byte == b'\n').unwrap() + 1;
        if !name.starts_with("perf-script") && !name.starts_with("monetdb.saved") {
            let trace = open([&bytes[..at], &[0; 4096], &bytes[at..]].concat());
            assert!(diagnostics(&trace).contains(&"nul-bytes×1".into()), "{name}");
            assert_eq!(table(trace), table(try_open(&bytes).unwrap()), "{name}");
        }
    }
}

#[test]
fn the_halves_of_two_records_are_never_joined() {
    let nuls = "\0".repeat(30);
    assert_eq!(table(open(format!("a;b 1\na;c{nuls};e 5\na;f 2\n"))), ["f 2 2 2", "b 1 1 1", "a 0 0 3"]);

    let (before, after) = (event("X before 0+1"), event("X after 9+1"));
    let trace = open(format!(r#"[{before},{{"ph":"X","name":"first","ts":2,{nuls}"dur":5,"pid":1,"tid":1}},{after}]"#));
    assert_eq!(
        (rows(&trace), diagnostics(&trace)),
        (vec!["before 0-1, after 9-10".into()], vec!["nul-bytes×1".into()])
    );

    let perf = format!("a 1 1.000: 1 cycles:\n\t10 own (/a)\n{nuls}\t20 other (/a)\n\n");
    assert_eq!(table(open(perf)), ["own 1 1 1"]);
}
