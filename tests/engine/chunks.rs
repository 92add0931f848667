//! A file read in chunks, wherever they are cut, is the file read in one go.

use analysis::trace_info::trace_info;
use api::protocol::{decode, encode};
use import::{Chunk, Decompressor, EarlyEnd, Format, ImportError, Importer, Registry};
use model::{Activity, Builder, StackId, Trace};
use pollster::block_on;

use crate::{generate::*, streams::format_of, support::*};

/// Also returns how many of the chunks did not have to be read again.
fn open_cut_at(text: &[u8], cuts: &[usize]) -> Result<(Trace, usize), ImportError> {
    open_format_cut_at(Format::TRACE_EVENT, text, cuts)
}

fn open_format_cut_at(format: Format, text: &[u8], cuts: &[usize]) -> Result<(Trace, usize), ImportError> {
    let (mut importer, mut used) = (Importer::new(format), 0);
    for (&start, &end) in [0].iter().chain(cuts).zip(cuts.iter().chain([&text.len()])) {
        let text = &text[start..end];
        let chunk = block_on(Chunk::of_format(format.name, text, start as u64, Registry::linked));
        let chunk: Chunk = decode(&encode(&chunk)).unwrap();
        let has_records = chunk.has_records();
        match importer.push_chunk(chunk)? {
            Some(rest) => importer.push(&text[rest])?,
            None => used += usize::from(has_records),
        }
        // It must leave no mark on the result.
        importer.preview();
    }
    Ok((Trace::new(String::new(), importer.finish(Decompressor::default())?), used))
}

fn describe(trace: &Trace) -> impl PartialEq + use<> {
    (everything(trace), trace_info(trace))
}

#[test]
fn a_cut_at_any_byte_changes_nothing() {
    let decoy = r#"{"ph":"X","name":"decoy","ts":1,"dur":1},"#.repeat(8);
    let text = file(&[
        r#"M thread_name 0 "args":{"name":"early"}"#.into(),
        r#"B outer 0 "pid":"text""#.into(),
        "X sender 1+2".into(),
        r#"X mended 3+1 "cat":"set {a="b"} done""#.into(),
        r#"P Profile 1 "id":1"#.into(),
        r#"P ProfileChunk 9 "id":1,"args":{"data":{"cpuProfile":{"nodes":[{"id":1}],"samples":[1,1]},"timeDeltas":[1,2]}}"#.into(),
        r#"s job 2 "id":1"#.into(),
        format!(r#"X quoted 4+1 "args":{{"text":"{}"}}"#, decoy.replace('"', "\\\"")),
        format!(r#"X nested 5+1 "args":{{"events":[{decoy}{{}}]}}"#),
        r#"X receiver 7+2 "cname":"good""#.into(),
        r#"f job 8 "id":1,"bp":"e""#.into(),
        r#"E outer 9 "pid":"text","args":{"n":1}"#.into(),
        r#"M thread_name 0 "args":{"name":"late"}"#.into(),
    ]);
    let expected = describe(&open(&text));
    for cut in 1..text.len() {
        assert!(describe(&open_cut_at(text.as_bytes(), &[cut]).unwrap().0) == expected, "cut at {cut}");
    }
}

#[test]
fn a_block_of_nul_bytes_costs_the_same_events_wherever_the_cuts_fall() {
    let mut text = file(&(0..8).map(|time| format!("X a {time}+1")).collect::<Vec<_>>()).into_bytes();
    text[130..200].fill(0);
    let whole = open(&text);
    assert_eq!((trace_info(&whole).summary.slices, diagnostics(&whole)), (6, vec!["nul-bytes×1".into()]));
    for cut in 1..text.len() {
        assert!(describe(&open_cut_at(&text, &[cut]).unwrap().0) == describe(&whole), "cut at {cut}");
    }
}

#[test]
fn random_cuts_change_nothing_in_clean_or_mangled_files() {
    let (mut rng, mut chunks, mut used) = (fastrand::Rng::with_seed(9), 0, 0);
    for round in 0..400 {
        let events = messy_events(&mut rng, 150);
        let mut text = match round % 3 {
            0 => file(&events),
            1 => events.iter().map(|short| event(short)).collect::<Vec<_>>().join("\n"),
            _ => format!(r#"{{"traceEvents":{},"copy":{}}}"#, file(&events), file(&events[..40])),
        }
        .into_bytes();
        if round % 2 == 1 {
            mangle(&mut rng, &mut text);
            text.truncate(text.len() - rng.usize(..200));
        }
        let mut cuts: Vec<_> = (0..rng.usize(1..12)).map(|_| rng.usize(..text.len())).collect();
        cuts.sort_unstable();
        let (trace, of_use) = open_cut_at(&text, &cuts).unwrap();
        assert!(describe(&trace) == describe(&open(&text)), "round {round}, cuts {cuts:?}");
        (chunks, used) = (chunks + cuts.len() + 1, used + of_use);
    }
    assert!(used * 2 > chunks, "only {used} of {chunks} chunks were of use");
}

/// A real recording, without its compression.
fn recorded(name: &str) -> Vec<u8> {
    let file = std::fs::File::open(format!("tests/fixtures/recordings/{name}.json.gz")).unwrap();
    std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap().into()
}

/// Exports as the collector writes them, with `separator` between their resources.
fn exports(separator: &str) -> Vec<u8> {
    let span = |n: u32| {
        let (start, end, attribute) =
            (1000 + n, 2000 - n, format!(r#"{{"key":"db.statement","value":{{"stringValue":"select {n}"}}}}"#));
        format!(
            r#"{{"traceId":"ab","spanId":"{:x}","parentSpanId":"{:x}","name":"s{}","kind":3,"startTimeUnixNano":"{start}","endTimeUnixNano":"{end}","attributes":[{attribute}],"events":[{{"timeUnixNano":"1500","name":"e"}}]}}"#,
            n + 1,
            n / 2,
            n % 3
        )
    };
    let resource = |n: u32| {
        let service = format!(r#"{{"key":"service.name","value":{{"stringValue":"service{}"}}}}"#, n % 4);
        // The last span is repeated in the next resource.
        let spans = [2 * n, 2 * n + 1, 2 * n + 8].map(span).join(",");
        format!(
            r#"{{"resource":{{"attributes":[{service}]}},"scopeSpans":[{{"scope":{{"name":"lib"}},"spans":[{spans}]}}],"schemaUrl":"u"}}"#
        )
    };
    format!("{{\"resourceSpans\":[{}]}}\n", (0..40).map(resource).collect::<Vec<_>>().join(separator)).into()
}

#[test]
fn cuts_change_nothing_in_the_other_formats_that_split() {
    let mut rng = fastrand::Rng::with_seed(27);
    for clean in [exports(","), exports("]}\r\n{\"resourceSpans\":["), recorded("monetdb")] {
        let (clean, format) = (&clean[..clean.len().min(60_000)], format_of(&clean));
        for round in 0..60 {
            let mut text = clean.to_vec();
            if round >= 10 {
                mangle(&mut rng, &mut text);
            }
            let mut cuts: Vec<_> = (0..6).map(|_| rng.usize(1..text.len())).collect();
            cuts.sort();
            let mut whole = Importer::new(format);
            whole.push(&text).unwrap();
            let whole = Trace::new(String::new(), whole.finish(Decompressor::default()).unwrap());
            let (trace, used) = open_format_cut_at(format, &text, &cuts).unwrap();
            assert_eq!(trace.file_at(0).diagnostics, whole.file_at(0).diagnostics, "round {round}");
            assert!(describe(&trace) == describe(&whole), "{} in round {round}, cut at {cuts:?}", format.name);
            assert!(round >= 10 || used >= 3, "{}: only {used} chunks were of use", format.name);
        }
    }
}

#[test]
fn a_builder_with_what_a_part_cannot_carry_gives_none() {
    let changes: [fn(&mut Builder); 5] = [
        |builder| _ = builder.stacks.push(StackId::EMPTY, builder.frame_table.named("f", "", None)),
        |builder| _ = builder.metrics.declare("bytes", api::trace::Unit::BYTES),
        |builder| _ = builder.add_custom_track(),
        |builder| builder.metadata.rank = Some(1),
        |builder| {
            let frame = builder.frame_table.named("f", "", None);
            builder.frame_table.set_activity(frame, Activity::Waiting);
        },
    ];
    assert!(Builder::default().into_part().is_some());
    for change in changes {
        let mut builder = Builder::default();
        change(&mut builder);
        assert!(builder.into_part().is_none());
    }
}

#[test]
fn readers_that_hold_back_their_events_still_give_a_preview() {
    let switch = |n: u32| {
        let (left, came) = (n % 2 + 1, (n + 1) % 2 + 1);
        format!(
            "t{left}-{left} [003] d..2 1.{n:06}: sched_switch: prev_comm=t{left} prev_pid={left} prev_prio=120 prev_state=S ==> next_comm=t{came} next_pid={came} next_prio=120\n"
        )
    };
    let files = [
        ((0..5000).map(switch).collect::<String>().into(), "CPU 3"),
        (exports(","), "service2"),
        (recorded("firefox"), "sort worker"),
    ];
    for (text, track) in files {
        let mut importer = Importer::new(format_of(&text));
        importer.push(&text).unwrap();
        let preview = importer.preview();
        let names: Vec<_> = preview.tracks.iter().map(|track| &track.name).collect();
        assert!(preview.totals.slices > 10 && names.iter().any(|name| name.starts_with(track)), "{names:?}");
    }
}

#[test]
fn chunks_of_many_pages_are_all_of_use() {
    let mut rng = fastrand::Rng::with_seed(10);
    let calls = call_tree(&mut rng, 30_000);
    let text = file(&shuffled_events(&mut rng, &calls));
    let (trace, used) = open_cut_at(text.as_bytes(), &[1, 2].map(|third| third * text.len() / 3)).unwrap();
    assert_eq!(used, 3);
    assert!(describe(&trace) == describe(&open(&text)));
}

#[test]
fn a_preview_is_bounded_and_shows_the_true_stack_at_the_moments_it_samples() {
    let mut rng = fastrand::Rng::with_seed(11);
    let calls = call_tree(&mut rng, 90_000);
    let whole = calls
        .iter()
        .map(|call| format!("X {} {}+{}", call.name, call.start, call.end - call.start))
        .collect::<Vec<_>>();
    let mut edges: Vec<_> =
        calls.iter().flat_map(|call| [(call.start, "B", &call.name), (call.end, "E", &call.name)]).collect();
    edges.sort_unstable();
    let paired = edges.iter().map(|(time, phase, name)| format!("{phase} {name} {time}")).collect();
    for events in [whole, paired] {
        let mut importer = Importer::new(Format::TRACE_EVENT);
        importer.push(file(&events).as_bytes()).unwrap();
        let (preview, exact) = (importer.preview(), importer.finish(Decompressor::default()).unwrap());
        assert!((10_000..=40_000).contains(&preview.totals.slices), "{}", preview.totals.slices);
        for (sketched, row) in preview.tracks[0].rows().iter().zip(exact.tracks[0].rows()) {
            let slices: Vec<_> = row.iter().collect();
            for stroke in sketched.iter() {
                let slice = slices[slices.partition_point(|slice| slice.end() < stroke.start)];
                assert!(slice.start < stroke.start && slice.frame == stroke.frame, "{stroke:?} for {slice:?}");
            }
        }
    }
}

#[test]
fn a_load_that_ends_early_keeps_what_it_has_and_says_where_it_stopped() {
    let mut importer = Importer::new(Format::TRACE_EVENT);
    let text = file(&(0..20_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    let half = text.match_indices('\n').nth(10_000).unwrap().0 + 9;
    importer.push(&text.as_bytes()[..half]).unwrap();
    assert!(importer.peak_bytes() > 10_000 * 5);
    let file = importer.finish_early(EarlyEnd::OutOfMemory).unwrap();
    assert_eq!(
        (file.totals.slices, &*file.diagnostics[0].kind, file.diagnostics[0].first_offset),
        (10_000, "out-of-memory", half as u64)
    );
}
