//! What is absurdly deep, long or many opens up to a stated limit, and past it gets a diagnostic or an error.

use analysis::trace_info::trace_info;
use import::{Format, ImportError, Importer, explain};
use model::Trace;

use crate::{
    fuzzing,
    packets::{message, nested, packets},
    support::*,
};

const MAX_TRACKS: usize = 250_000;
const MAX_DEPTH: usize = 100_000;
const MAX_NAME_LEN: usize = 64 << 10;

fn each(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn events(count: usize, short: impl Fn(usize) -> String) -> String {
    format!("[{}]", each(count, ",", |n| event(&short(n))))
}

fn error(bytes: impl AsRef<[u8]>) -> String {
    try_open(bytes).err().map(|error| explain(&error)).unwrap_or_default()
}

fn arrays(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// One sample, of `calls` locations that have `inlined` frames each.
fn pprof(calls: usize, inlined: usize, name: &str) -> Vec<u8> {
    let (locations, lines) = (vec!["1"; calls].join(","), "4{1=1}".repeat(inlined));
    message(&format!(r#"1{{1=1}} 6="" 6="n" 2{{1=[{locations}] 2=1}} 4{{1=1 {lines}}} 5{{1=1 2=2}} 6="{name}""#))
}

fn zipkin(count: usize, service: impl Fn(usize) -> usize, name: &str) -> String {
    let span = |n: usize| {
        let (id, service) = (n + 1, service(n));
        format!(
            r#"{{"traceId":"1","id":"{id}","parentId":"{n}","name":"{name}","timestamp":1,"duration":1,"localEndpoint":{{"serviceName":"s{service}"}}}}"#
        )
    };
    format!("[{}]", each(count, ",", span))
}

/// A file of each format that has stacks, with one of `depth` frames.
fn stacks(depth: usize, name: &str) -> Vec<Vec<u8>> {
    let (zeros, last) = (vec!["0"; depth].join(","), depth - 1);
    let callers = each(depth, ",", |n| (n as i64 - 1).to_string());
    let node = |n: usize| format!(r#"{{"id":{n},"children":[{}],"callFrame":{{"functionName":"{name}"}}}}"#, n + 1);
    let texts = [
        format!("a;b 1\n{} 1\n", vec![name; depth].join(";")),
        format!(r#"{{"timeDeltas":[1],"samples":[{last}],"nodes":[{}]}}"#, each(depth, ",", node)),
        format!(
            r#"{{"shared":{{"frames":[{{"name":"{name}"}}]}},"profiles":[{{"samples":[[{zeros}]],"weights":[1]}}]}}"#
        ),
        format!(
            r#"{{"meta":{{"markerSchema":[]}},"threads":[{{"stringArray":["{name}"],"frameTable":{{"location":[0]}},
            "stackTable":{{"prefix":[{callers}],"frame":[{zeros}]}},"samples":{{"stack":[{last}],"time":[0]}}}}]}}"#
        ),
        format!("app 1 1.000000: 1 cpu-clock:\n{}\n", format!("\t10 {name} (app)\n").repeat(depth)),
        zipkin(depth, |n| n % 2, name),
    ];
    let interned = format!(r#"10=1 13=1 12{{5{{1=1 2="{name}"}} 6{{1=0 2=1}} 7{{1=1 2=[{zeros}]}}}}"#);
    let perfetto = packets(&["10=1 60{1=1}", &interned, "10=1 8=1 66{2=1 3=1 4=1}"]);
    texts.map(String::into_bytes).into_iter().chain([pprof(depth, 1, name), perfetto]).collect()
}

#[test]
fn a_stack_opens_up_to_the_deepest_in_every_format() {
    for (at_limit, past_it) in stacks(MAX_DEPTH, "f").into_iter().zip(stacks(MAX_DEPTH + 1, "f")) {
        let format = fuzzing::file(&at_limit).unwrap_or_else(|| panic!("{}", error(&at_limit)));
        assert!(error(past_it).contains("over 100,000 deep"), "{format}");
    }
    assert!(error(pprof(50_000, 50_000, "f")).contains("over 100,000 deep"));
}

#[test]
fn slices_below_the_deepest_are_skipped_and_in_no_total() {
    let count = MAX_DEPTH + 5;
    let on_track = (0..count).map(|n| format!(r#"10=1 8={n} 11{{9=1 11=1 23="f"}}"#)).collect::<Vec<_>>();
    for bytes in [
        events(count, |n| format!("X f {n}+{}", 2 * (count - n))).into_bytes(),
        events(count, |n| format!("B f {n}")).into_bytes(),
        events(count, |n| format!(r#"b f {n} "id":1"#)).into_bytes(),
        packets(&on_track),
    ] {
        let trace = open(bytes);
        let file = trace.file_at(0);
        let (rows, totals) = (file.tracks.iter().flat_map(|track| track.rows()), file.totals);
        let durations: Vec<_> = rows.flat_map(|row| row.iter()).map(|slice| i128::from(slice.duration)).collect();
        assert_eq!((totals.slices, totals.slice_duration), (durations.len() as u64, durations.iter().sum()));
        // An unfinished slice at the trace's very end is empty, and so lies beside the others.
        assert!((MAX_DEPTH..=MAX_DEPTH + 1).contains(&durations.len()));
        assert!(
            diagnostics(&trace).contains(&format!("deep-slices×{}", count - durations.len())),
            "{:?}",
            diagnostics(&trace)
        );
    }
}

#[test]
fn json_that_nests_too_deeply_is_named_as_such() {
    let with_args = |depth: usize| {
        trace(&["X a 0+1".into(), format!(r#"X b 1+1 "args":{{"x":{}}}"#, arrays(depth - 1)), "X c 2+1".into()])
    };
    assert_eq!((rows(&with_args(127)), diagnostics(&with_args(127))), (vec!["a 0-1, b 1-2, c 2-3".into()], vec![]));
    for trace in [128, 1_000_000].map(with_args) {
        assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["a 0-1, c 2-3".into()], vec!["deep-json×1".into()]));
    }
    let deep = format!(r#","deep":{}}}"#, arrays(1_000_000));
    for whole in [
        include_str!("../fixtures/formats/cpuprofile.json"),
        include_str!("../fixtures/formats/speedscope.json"),
        include_str!("../fixtures/formats/firefox.json"),
        include_str!("../fixtures/formats/otel.jaeger.json"),
        include_str!("../fixtures/formats/monetdb.json"),
    ] {
        let trace = open([whole.rsplit_once('}').unwrap().0, &deep].concat());
        assert!(
            trace.file_at(0).diagnostics.iter().any(|note| note.text.contains(" deep")),
            "{:?}",
            diagnostics(&trace)
        );
    }
}

#[test]
fn annotations_that_nest_too_deeply_are_cut_and_their_event_is_kept() {
    let with_lists = |depth| {
        let lists = (0..depth).fold(message("4=7"), |inner, _| nested(12, &inner));
        let event = [message(r#"9=3 23="x""#), nested(4, &[message(r#"10="k""#), lists].concat())].concat();
        open(nested(1, &[message("10=1 8=1000"), nested(11, &event)].concat()))
    };
    let innermost = |trace: &Trace| args_of(trace, "x").pop().unwrap();
    assert!(innermost(&with_lists(126)).contains('7') && diagnostics(&with_lists(126)).is_empty());
    for trace in [127, 10_000].map(with_lists) {
        assert!(innermost(&trace).contains('…'));
        assert_eq!(diagnostics(&trace), ["deep-args×1"]);
    }
}

#[test]
fn a_track_with_too_many_ancestors_is_shown_with_a_diagnostic() {
    let chain = |depth: usize| {
        let described = (1..=depth).map(|n| format!(r#"60{{1={n} 5={} 2="t{n}"}}"#, n - 1));
        open(packets(&described.chain([format!("10=1 8=1 11{{9=3 11={depth}}}")]).collect::<Vec<_>>()))
    };
    assert!(titles(&chain(32))[0].starts_with("t1 / t32") && diagnostics(&chain(32)).is_empty());
    let deep = chain(100_000);
    assert!(titles(&deep)[0].starts_with("t99969 / t100000") && diagnostics(&deep) == ["deep-tracks×1"]);
}

#[test]
fn too_many_tracks_are_refused_in_every_format_that_can_have_them() {
    assert_eq!(open(events(MAX_TRACKS, |n| format!(r#"i a 0 "tid":{n}"#))).tracks().count(), MAX_TRACKS);
    let count = MAX_TRACKS + 9;
    let texts = [
        events(count, |n| format!(r#"i a 0 "tid":{n}"#)),
        events(count, |n| format!(r#"i a 0 "pid":{n}"#)),
        events(count, |n| format!(r#"C c{n} 0 "args":{{"value":1}}"#)),
        each(count, "\n", |n| format!("app {} 1.000000: 1 cpu-clock:", n + 1)),
        format!("# ninja log v5\n{}\n", each(count, "\n", |n| format!("0\t1\t0\to{n}\t{n:016x}"))),
        format!(r#"{{"shared":{{"frames":[]}},"profiles":[{}]}}"#, vec![r#"{"samples":[[]]}"#; count].join(",")),
        format!(
            r#"{{"meta":{{"markerSchema":[]}},"threads":[{}]}}"#,
            vec![r#"{"samples":{"stack":[null],"time":[0]}}"#; count].join(",")
        ),
        each(count, "\n", |n| format!(r#"{{"clk":9,"usec":1,"pc":1,"thread":{n},"state":"done","stmt":"a.b();"}}"#)),
        zipkin(count, |n| n, "f").replace("parentId", "other"),
    ];
    let perfetto = packets(&(1..=count).map(|n| format!("10=1 8=1 11{{9=3 11={n}}}")).collect::<Vec<_>>());
    for bytes in texts.map(String::into_bytes).into_iter().chain([perfetto]) {
        let message = error(&bytes);
        assert!(message.contains("over 250,000 processes"), "{}: {message}", bytes[..60].escape_ascii());
    }
}

#[test]
fn too_many_tracks_in_a_piece_end_the_reading_there() {
    let piece = crate::support::chunk(events(MAX_TRACKS + 9, |n| format!(r#"i a 0 "tid":{n}"#)).as_bytes(), 0);
    assert!(matches!(Importer::new(Format::TRACE_EVENT).push_chunk(piece), Err(ImportError::PastLimit(_))));
}

#[test]
fn async_events_of_too_many_names_share_a_track() {
    let trace = open(events(MAX_TRACKS + 9, |n| format!(r#"n a{n} {n} "id":{n}"#)));
    assert_eq!((trace.tracks().count(), diagnostics(&trace)), (MAX_TRACKS + 1, vec!["too-many-tracks×9".into()]));
    assert_eq!(trace_info(&trace).summary.instants, MAX_TRACKS as u64 + 9);
}

#[test]
fn a_name_is_cut_at_the_longest_in_every_format() {
    let files = |name: &str| {
        let texts = [
            file(&[format!("X {name} 0+1")]),
            format!("# tracer: nop\nui-3 [000] 0.000001: tracing_mark_write: {name}\n"),
            format!("# ninja log v5\n0\t1\t0\t{name}\t0123456789abcdef\n"),
            format!(r#"{{"clk":9,"usec":1,"pc":1,"thread":1,"state":"done","stmt":"a.{}();"}}"#, &name[2..]),
        ];
        let track = packets(&["10=1 60{1=1}", &format!(r#"60{{1=1 2="{name}"}}"#), "10=1 8=1 11{9=3 11=1}"]);
        texts.map(String::into_bytes).into_iter().chain(stacks(1, name)).chain([track]).collect::<Vec<_>>()
    };
    let longest = |trace: &Trace| trace.file_at(0).frame_table.strings().map(str::len).max().unwrap();
    for (at_limit, past_it) in files(&"x".repeat(MAX_NAME_LEN)).into_iter().zip(files(&"é€".repeat(MAX_NAME_LEN))) {
        let [whole, cut] = [at_limit, past_it].map(open);
        let has_diagnostic = |trace| diagnostics(trace).iter().any(|diagnostic| diagnostic.starts_with("long-name"));
        assert_eq!((longest(&whole), has_diagnostic(&whole)), (MAX_NAME_LEN, false), "{}", whole.file_at(0).format);
        assert!(longest(&cut) < MAX_NAME_LEN + 8 && has_diagnostic(&cut), "{}", cut.file_at(0).format);
        assert!(titles(&cut).iter().all(|title| title.len() < MAX_NAME_LEN + 100));
    }
}

#[test]
fn a_name_that_a_piece_has_cut_is_not_cut_again() {
    let text = file(&["X a 0+1".into(), format!("X {} 1+1", "€".repeat(MAX_NAME_LEN)), "X b 2+1".into()]);
    let of_piece = Trace::new(String::new(), crate::support::chunk(text.as_bytes(), 0).into_file().unwrap());
    assert_eq!((rows(&of_piece), diagnostics(&of_piece)), (rows(&open(&text)), vec!["long-name×1".into()]));
}

#[test]
fn a_line_that_is_too_long_is_skipped_even_if_it_is_the_last() {
    let long = "x".repeat(16 << 20);
    let trace = try_open_in_chunks(format!("a;b 1\n{long} 1\na;c 2\n{long} 1").as_bytes(), 1 << 20).unwrap();
    assert_eq!((diagnostics(&trace), table(trace).len()), (vec!["too-large×2".into()], 3));
}

#[test]
fn each_of_pprofs_sample_types_is_a_metric_up_to_the_most() {
    let with_types = |names: &[usize]| {
        let (types, values) = (each(names.len(), " ", |n| format!("1{{1={}}}", names[n])), "2=1 ".repeat(names.len()));
        message(&format!(r#"{types} 2{{{values}}} 6="" 6="a" 6="a_3""#))
    };
    assert_eq!(open(with_types(&[2, 1, 1])).file_at(0).metrics.list.len(), 3);
    assert_eq!(open(with_types(&[1; 1000])).file_at(0).metrics.list.len(), 1000);
    assert!(error(with_types(&[1; 1001])).contains("over 1,000 sample types"));
}
