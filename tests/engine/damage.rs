//! Damage costs only what it touches, and is always reported.

use analysis::{event::details::event_details, trace_info::trace_info};
use import::ImportError;

use crate::{
    files::{gzip, zstd},
    generate::*,
    support::*,
};

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_events_and_says_where() {
    let events = messy_events(&mut fastrand::Rng::with_seed(3), 40);
    let text = format!(r#"{{"traceEvents":{}}}"#, file(&events));
    let starts: Vec<_> = text.match_indices("\n{").map(|(at, _)| at + 1).collect();
    let ends: Vec<_> = starts.iter().zip(&events).map(|(start, short)| start + event(short).len()).collect();
    for cut in ends[0]..*ends.last().unwrap() {
        let whole = ends.partition_point(|&end| end <= cut);
        if events[..whole].iter().all(|event| event.starts_with('M')) {
            continue;
        }
        let opened = open(&text.as_bytes()[..cut]);
        assert_eq!(everything(&opened), everything(&trace(&events[..whole])), "cut at {cut}");
        let expected = if cut > starts[whole] { ("cut-short", starts[whole]) } else { ("unclosed", cut) };
        let diagnostics = trace_info(&opened).summary.diagnostics;
        assert!(
            diagnostics.iter().any(|diagnostic| (&*diagnostic.kind, diagnostic.first_offset as usize) == expected),
            "cut at {cut}: {diagnostics:?}"
        );
    }
}

#[test]
fn a_name_with_stray_bytes_is_kept_with_a_diagnostic() {
    for name in
        [r#"load "weights"#, r#"say "hi""#, r#"f("a", "b")"#, r"C:\dir\", r"C:\dir\file", "tab\there", "two\nlines"]
    {
        for separator in [",", ",\n"] {
            let odd = format!(r#"{{"name":"{name}","ph":"X","ts":1,"dur":1,"pid":1,"tid":1}}"#);
            let trace = open(format!("[{}]", [event("X before 0+1"), odd, event("X after 2+1")].join(separator)));
            assert_eq!(rows(&trace), [format!("before 0-1, {name} 1-2, after 2-3")]);
            assert_ne!(diagnostics(&trace), [""; 0], "{name}");
        }
    }
}

#[test]
fn a_stray_quote_in_args_does_not_swallow_what_follows() {
    let trace = trace(&[r#"X a 0+1 "args":{"path":"say "hi","n":1}"#, "X b 1+1"]);
    assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["a 0-1, b 1-2".into()], vec!["mended×1".into()]));
    assert_eq!(event_details(&trace, named(&trace, "a")).unwrap().args.nodes[0].value.as_deref(), Some("say \"hi"));
}

#[test]
fn an_event_cut_in_the_middle_of_a_file_costs_only_itself() {
    let victim = event(r#"X victim 1+1 "args":{"list":[1,2],"text":"words"}"#);
    for cut in 1..victim.len() - 1 {
        let head = format!("[{},\n", event("X before 0+1"));
        let trace = open(format!("{head}{}\n{},\n{}]", &victim[..cut], event("X after 2+1"), event("X last 3+1")));
        assert_eq!(rows(&trace), ["before 0-1, after 2-3, last 3-4"], "{}", &victim[..cut]);
        let diagnostics = trace_info(&trace).summary.diagnostics;
        assert_eq!(
            (&*diagnostics[0].kind, diagnostics[0].first_offset),
            ("damaged", head.len() as u64),
            "{}",
            &victim[..cut]
        );
    }
}

#[test]
fn log_lines_between_events_are_skipped() {
    let trace = open([event("X a 0+1"), "warning: {disk} \"full".into(), event("X b 1+1")].join("\n"));
    assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["a 0-1, b 1-2".into()], vec!["damaged×1".into()]));
}

#[test]
fn damaged_compression_gives_what_came_before() {
    let text = file(&(0..20_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    for (packed, checksum_from_end) in [(gzip(text.as_bytes()), 6), (zstd(text.as_bytes()), 2)] {
        let cut = open(&packed[..packed.len() / 2]);
        assert!((5000..14_000).contains(&trace_info(&cut).summary.slices));
        assert!(diagnostics(&cut).contains(&"compressed-cut-short×1".into()));

        let mut wrong_checksum = packed.clone();
        wrong_checksum[packed.len() - checksum_from_end] ^= 1;
        let trace = open(wrong_checksum);
        assert_eq!(
            (trace_info(&trace).summary.slices, diagnostics(&trace)),
            (20_000, vec!["compressed-damaged×1".into()])
        );
    }
}

#[test]
fn mangled_compressed_files_never_panic_and_are_never_taken_for_whole() {
    let mut rng = fastrand::Rng::with_seed(12);
    let text = file(&(0..300).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    // Several members, since damage to the only block of a zstd frame leaves nothing to open.
    for packed in [gzip, zstd].map(|compress| text.as_bytes().chunks(4000).flat_map(compress).collect::<Vec<_>>()) {
        let mut opened = 0;
        for _ in 0..500 {
            let mut bytes = packed.clone();
            mangle(&mut rng, &mut bytes);
            if let Ok(trace) = try_open(bytes) {
                assert!(!diagnostics(&trace).is_empty() || rows(&trace) == rows(&open(&text)));
                opened += 1;
            }
        }
        assert!(opened > 150, "only {opened} opened");
    }
}

#[test]
fn junk_before_the_first_event_is_skipped_like_any_other() {
    for junk in ["[\n// header\n", "[INFO] started\n", "ur\":5,\"pid\":1},\n"] {
        let trace = open(format!("{junk}{},\n{}]", event("X a 0+1"), event("X b 1+1")));
        assert_eq!(
            (rows(&trace), diagnostics(&trace)),
            (vec!["a 0-1, b 1-2".into()], vec!["damaged×1".into()]),
            "{junk}"
        );
    }
}

#[test]
fn mangled_files_never_panic_and_do_not_depend_on_how_they_are_read() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut opened = 0;
    for round in 0..600 {
        let mut bytes = file(&messy_events(&mut rng, 30)).into_bytes();
        mangle(&mut rng, &mut bytes);
        let describe = |piece| {
            let trace = try_open_in_chunks(&bytes, piece)?;
            Ok::<_, ImportError>((everything(&trace), trace_info(&trace), table(trace)))
        };
        let whole = describe(usize::MAX);
        assert!(describe(rng.usize(1..40)) == whole, "round {round}");
        opened += usize::from(whole.is_ok());
    }
    assert!(opened > 500, "only {opened} opened");
}
