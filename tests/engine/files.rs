//! However a file was saved, it gives the same trace or a message that says why not.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use import::explain;

use crate::{generate::messy_events, support::*};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut writer = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_a_trace_gives_the_same_one() {
    // Longer than the part that is sniffed.
    let mut events = messy_events(&mut fastrand::Rng::with_seed(2), 1300);
    events.push("X 😀 1+1".into());
    let (array, objects) = (file(&events), events.iter().map(|short| event(short)).collect::<Vec<_>>());
    let (first, second) = (objects[..500].join(","), objects[500..].join(","));
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("object", format!(r#"{{"a":[{{"ph":"]"}}],"n":1,"traceEvents":{array},"z":{{"ph":"X"}},"s":"}}"}}"#).into()),
        ("lines", objects.join("\n").into()),
        ("lines with commas", (objects.join(",\n") + ",\n").into()),
        ("closed with an empty object", format!("[{},{{}}]", objects.join(",")).into()),
        ("two documents", format!("[{first}]\n{{\"traceEvents\":[{second}]}}").into()),
        ("mark, blank lines and CRLF", format!("\u{feff}\r\n\r\n{}\r\n", array.replace('\n', "\r\n\r\n")).into()),
        ("indented", array.replace(",\"pid\":", " ,\n\t\"pid\" : ").into()),
        ("UTF-16 LE", utf16(&format!("\u{feff}{array}"), u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&format!("\u{feff}{array}"), u16::to_be_bytes)),
        ("UTF-16 without a mark", utf16(&array, u16::to_le_bytes)),
        ("gzip", gzip(array.as_bytes())),
        ("zstd", zstd(array.as_bytes())),
        (
            "zstd frames, some without data",
            array
                .as_bytes()
                .chunks(30_000)
                .flat_map(|part| [b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec(), zstd(part)].concat())
                .collect(),
        ),
        ("UTF-16 in zstd in gzip", gzip(&zstd(&utf16(&array, u16::to_le_bytes)))),
        ("gzip twice", gzip(&gzip(array.as_bytes()))),
        ("gzip members and padding", array.as_bytes().chunks(30_000).flat_map(gzip).chain([0; 9]).collect()),
    ];
    let clean = open(&array);
    let expected = (everything(&clean), diagnostics(&clean));
    for (form, bytes) in forms {
        for piece in [1, 61, 20_000, usize::MAX] {
            let trace = try_open_in_chunks(&bytes, piece).unwrap();
            assert!((everything(&trace), diagnostics(&trace)) == expected, "{form}, in pieces of {piece}");
        }
    }
}

#[test]
fn an_event_or_a_section_may_be_larger_than_many_pieces() {
    let large = "x".repeat(700_000);
    let events = file(&["X a 0+1".into(), format!(r#"X b 1+1 "args":{{"blob":"{large}"}}"#), "X c 2+1".into()]);
    let text = format!(r#"{{"before":"{large}","traceEvents":{events},"systemTraceEvents":"{large}"}}"#);
    let trace = try_open_in_chunks(text.as_bytes(), 5000).unwrap();
    assert_eq!(
        (rows(&trace), diagnostics(&trace)),
        (vec!["a 0-1, b 1-2, c 2-3".into()], vec!["unread-system-trace×1".into()])
    );
}

#[test]
fn what_is_no_trace_is_refused_with_the_reason() {
    let packed = (0..5).fold(b"[]".to_vec(), |bytes, _| gzip(&bytes));
    let nanoseconds = file(&["X a 1760000000000000000+5"]);
    let cases: [(&[u8], &str); 14] = [
        (br#"[{"ph":7.1,"temp":20}]"#, "no trace events"),
        (br#"[{"ph":"M","name":"thread_name","args":{"name":"a"}}]"#, "no trace events"),
        (b"", "is empty"),
        (b" \r\n", "is empty"),
        (b"<!doctype html>\n<p>", "starts with “<!doctype html> <p>”. Expected Chrome Trace Event JSON"),
        (b"\x89PNG\r\n", "binary data"),
        (b"PK\x03\x04", "zip archive"),
        (b"<!doctype html>\n<html lang=\"en\" data-spanloom=\"1\">", "has a viewer of its own"),
        (b"[1, 2]", "starts with “[1, 2]”"),
        (br#"{"name":"a package"}"#, "no trace events"),
        (br#"{"traceEvents":[]}"#, "no trace events"),
        (br#"{"traceEvents":[{"ph":"X","na"#, "ends in the middle"),
        (nanoseconds.as_bytes(), "are in microseconds"),
        (&packed, "more than 4 layers of compression"),
    ];
    for (bytes, reason) in cases {
        let message = explain(&try_open(bytes).err().unwrap());
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn joined_traces_with_different_time_bases_get_a_warning() {
    let part = |base: u32| format!(r#"{{"baseTimeNanoseconds":{base},"traceEvents":{}}}"#, file(&["i a 1"]));
    assert_eq!(diagnostics(&open(part(1) + &part(1))), [""; 0]);
    assert_eq!(diagnostics(&open(part(1) + &part(2))), ["several-time-bases×1"]);
}

#[test]
fn a_file_that_unpacks_without_end_is_read_only_so_far() {
    let (start, blanks) = (gzip(file(&["X a 0+1"]).trim_end_matches(']').as_bytes()), gzip(&[b' '; 1 << 20]));
    let endless = gzip(&gzip(&[start, blanks.repeat(2000)].concat()));
    let trace = try_open_in_chunks(&endless, 1 << 20).unwrap();
    assert!(rows(&trace) == ["a 0-1"] && diagnostics(&trace).contains(&"inflated×1".into()));
}
