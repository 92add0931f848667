//! What holds for every format. Each file in `fixtures/formats` is tried, and its name starts with its format's.

mod zipkin;

use std::{fs, path::Path};

use model::Trace;
use prost::encoding::{DecodeContext, decode_key, skip_field};

use crate::{
    files::{bzip2, gzip, xz, zstd},
    fuzzing,
    support::{diagnostics, everything, merge, table, try_open, try_open_in_chunks},
};

pub fn files_in(folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(Result::unwrap);
    let files: Vec<_> =
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

pub fn fixtures() -> Vec<(String, Vec<u8>)> {
    files_in("tests/fixtures/formats")
}

pub fn as_text<'a>(name: &str, bytes: &'a [u8]) -> Option<&'a str> {
    (![".pb", ".tar", ".bin"].iter().any(|ending| name.ends_with(ending))).then(|| std::str::from_utf8(bytes).unwrap())
}

/// Where each field of a protobuf message ends. In a trace, those are its packets.
fn top_level_field_ends(message: &[u8]) -> Vec<usize> {
    let (mut rest, mut ends) = (message, Vec::new());
    while let Ok((tag, wire_type)) = decode_key(&mut rest) {
        skip_field(wire_type, tag, &mut rest, DecodeContext::default()).unwrap();
        ends.push(message.len() - rest.len());
    }
    ends
}

fn answer(trace: Trace) -> Vec<String> {
    [diagnostics(&trace), everything(&trace), table(trace)].concat()
}

#[test]
fn each_fixture_is_read_as_its_format_with_no_warning() {
    for (name, bytes) in fixtures() {
        let trace = try_open(bytes).expect(&name);
        assert_eq!(Some(trace.file_at(0).format), name.split('.').next());
        assert!(
            trace.file_at(0).diagnostics.iter().all(|note| !note.is_warning()),
            "{name}: {:?}",
            diagnostics(&trace)
        );
        assert!(!table(trace).is_empty(), "{name}");
    }
}

#[test]
fn however_it_was_saved_and_is_read_it_gives_the_same_answer() {
    for (name, bytes) in fixtures() {
        let (clean, (first, second)) = (answer(try_open(&bytes).unwrap()), bytes.split_at(bytes.len() / 3));
        let mut ways = vec![
            ("as it is", bytes.clone()),
            ("gzip", gzip(&bytes)),
            ("zstd", zstd(&bytes)),
            ("gzip members", [gzip(first), gzip(second)].concat()),
            ("zstd frames", [zstd(first), zstd(second)].concat()),
            ("xz streams", [xz(first), xz(second)].concat()),
            ("bzip2 streams", [bzip2(first), bzip2(second)].concat()),
        ];
        if let Some(text) = as_text(&name, &bytes) {
            let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
            ways.extend([
                ("BOM", format!("\u{feff}{text}").into()),
                ("CRLF", text.replace('\n', "\r\n").into()),
                ("blank lines", format!("\n\n{}\n\n", text.replace("\n\n", "\n\n\n")).into()),
                ("UTF-16 LE", utf16(u16::to_le_bytes)),
                ("UTF-16 BE", utf16(u16::to_be_bytes)),
            ]);
        }
        for ((way, saved), piece) in ways.iter().flat_map(|way| [1, 7, 1000, usize::MAX].map(|piece| (way, piece))) {
            let found = try_open_in_chunks(saved, piece).map(answer);
            assert_eq!(found.as_ref(), Ok(&clean), "{name}, {way}, in pieces of {piece}");
        }
    }
}

#[test]
fn cut_anywhere_it_gives_a_diagnostic_or_an_error_unless_nothing_can_tell() {
    let mut silent = Vec::new();
    for (name, bytes) in fixtures() {
        let (clean, packed) = (answer(try_open(&bytes).unwrap()), gzip(&bytes));
        let usual_diagnostics = diagnostics(&try_open(&bytes).unwrap());
        let is_silent = |cut: &[u8]| {
            let has_no_news =
                |trace: &Trace| diagnostics(trace).iter().all(|diagnostic| usual_diagnostics.contains(diagnostic));
            try_open(cut).is_ok_and(|trace| has_no_news(&trace) && answer(trace) != clean)
        };
        let cuts = |len: usize| (0..len).step_by(len / 2000 + 1);
        silent.extend(cuts(packed.len()).filter(|&at| is_silent(&packed[..at])).map(|at| format!("{name}.gz {at}")));
        // Whole lines and packets make a whole file.
        let is_between_records = |at: usize| match name.rsplit('.').next() {
            Some("pb") => top_level_field_ends(&bytes).contains(&at),
            Some("tar" | "bin") => false,
            _ => bytes[at] == b'\n' || bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)) == Some(&b'\n'),
        };
        let within = cuts(bytes.len()).filter(|&at| is_silent(&bytes[..at]) && !is_between_records(at));
        silent.extend(within.map(|at| format!("{name} {at}")));
    }
    assert!(silent.is_empty(), "{silent:?}");
}

#[test]
fn what_fuzzing_has_found_is_harmless() {
    for (name, bytes) in files_in("tests/fuzz/finds") {
        let try_it = match name.split('.').next() {
            Some("filter") => fuzzing::filter,
            Some("sql") => fuzzing::sql,
            Some("view") => fuzzing::view,
            _ => |bytes: &[u8]| _ = fuzzing::file(bytes),
        };
        assert!(std::panic::catch_unwind(|| try_it(&bytes)).is_ok(), "{name}");
    }
}

#[test]
fn a_last_line_without_its_break_is_read_with_a_diagnostic() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| name.ends_with(".txt")) {
        let unended = try_open(bytes.trim_ascii_end()).unwrap();
        assert!(diagnostics(&unended).contains(&"open-line×1".into()), "{name}: {:?}", diagnostics(&unended));
        assert_eq!(table(unended), table(try_open(&bytes).unwrap()), "{name}");
    }
}

#[test]
fn a_bad_files_diagnostic_has_its_cause_whatever_that_says() {
    let trace = merge(&[("good", 1, "a;b 1\n"), ("bad", 1, "As Expected here")]);
    assert_eq!(trace.diagnostics[0].examples, ["bad: This is not a trace: it starts with “As Expected here”."]);
}
