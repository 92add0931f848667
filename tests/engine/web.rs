//! Recordings of web pages: one chart of slices and samples, marks, and the tracks that are made from other events.

use std::rc::Rc;

use analysis::{context::Context, event::details::event_details, trace_info::trace_info};
use api::{
    events::{ScreenshotsRequest, Warning},
    query::{BY_STACK, Scope, SelectedRow},
    table::{CodeView, TableKind},
    trace::Interval,
};
use itertools::Itertools;
use model::{Trace, TraceFile};
use view::{layout::Layout, state::ViewState};

use crate::support::{ask, filtered, flows, ids, lines, listed, named, numbers, open, request, rows, table_of, trace};

fn page() -> Trace {
    open(include_bytes!("../../assets/examples/page.json.gz"))
}

/// The events of a profile. Each sample is a time in microseconds and a stack from the root.
fn profile(samples: &[(i64, &str)]) -> Vec<String> {
    let (mut paths, mut nodes) =
        (vec![String::new()], vec![r#"{"id":0,"callFrame":{"functionName":"(root)"}}"#.to_owned()]);
    let mut node_of = |stack: &str| {
        stack.split(';').fold(0, |parent, name| {
            let path = format!("{};{name}", paths[parent]);
            paths.iter().position(|known| *known == path).unwrap_or_else(|| {
                nodes.push(format!(
                    r#"{{"id":{},"parent":{parent},"callFrame":{{"functionName":"{name}"}}}}"#,
                    paths.len()
                ));
                paths.push(path);
                paths.len() - 1
            })
        })
    };
    let leaves = samples.iter().map(|(_, stack)| node_of(stack)).join(",");
    let deltas =
        [0].into_iter().chain(samples.iter().map(|&(time, _)| time)).tuple_windows().map(|(a, b)| b - a).join(",");
    let data =
        format!(r#"{{"cpuProfile":{{"nodes":[{}],"samples":[{leaves}]}},"timeDeltas":[{deltas}]}}"#, nodes.join(","));
    vec![r#"P Profile 0 "id":1"#.into(), format!(r#"P ProfileChunk 1 "id":1,"args":{{"data":{data}}}"#)]
}

fn with_profile(slices: &[impl ToString], samples: &[(i64, &str)]) -> Trace {
    trace(&slices.iter().map(ToString::to_string).chain(profile(samples)).collect::<Vec<_>>())
}

#[test]
fn a_layout_lies_under_the_function_that_forced_it() {
    let slices =
        ["X RunTask 0+100", "X FunctionCall 5+90", r#"X Layout 32+16 "cat":"devtools.timeline""#, "X MinorGC 62+6"];
    let samples = [
        (10, "main"),
        (20, "main;other"),
        (40, "main;resize"),
        (50, "main;resize"),
        (65, "(garbage collector)"),
        (70, "main;resize"),
        (80, "(program)"),
        (90, "main"),
        (99, "(idle)"),
    ];
    let trace = with_profile(&slices, &samples);
    let merged = [
        "RunTask 0-100",
        ".FunctionCall 5-95",
        "..main 10-95",
        "...other 20-32, resize 32-90",
        "....Layout 32-48, MinorGC 62-68",
    ];
    assert_eq!(rows(&trace)[..5], merged);
    assert_eq!(event_details(&trace, named(&trace, "Layout")).unwrap().warning, Some(Warning::ForcedLayout));
}

#[test]
fn a_collection_does_not_cut_the_chart_of_a_plain_profile() {
    let samples = [
        (0, "main;work"),
        (10, "(garbage collector)"),
        (20, "(garbage collector)"),
        (30, "main;work"),
        (40, "(idle)"),
        (50, "(garbage collector)"),
    ];
    let expected = ["main 0-40, (idle) 40-50, (garbage collector) 50-60", ".work 0-40", "..(garbage collector) 10-30"];
    assert_eq!(rows(&with_profile(&[""; 0], &samples)), expected);
}

fn assert_nested(file: &TraceFile) {
    for rows in file.tracks.iter().map(|track| track.rows()) {
        for (depth, row) in rows.iter().enumerate() {
            assert!(row.iter().tuple_windows().all(|(a, b)| a.end() <= b.start && a.parent <= b.parent));
            for slice in row.iter().filter(|_| row.has_parents()) {
                let parent = rows[depth - 1].slices.at(slice.parent as usize);
                assert!(parent.start <= slice.start && slice.end() <= parent.end());
            }
        }
    }
}

#[test]
fn samples_change_nothing_about_the_recorded_slices_and_their_flows() {
    fn add(rng: &mut fastrand::Rng, within: Interval, depth: usize, events: &mut Vec<String>) {
        let mut edges = Vec::from_iter((0..2 * rng.usize(..3)).map(|_| rng.i64(within.start..=within.end)));
        edges.sort_unstable();
        for &[start, end] in edges.as_chunks().0.iter().filter(|_| depth < 5) {
            let name = ["FunctionCall", "EventDispatch", "Layout", "Paint"][rng.usize(..4)];
            events.push(format!("X {name} {start}+{}", end - start));
            events.extend([
                format!(r#"s f {start} "id":{}"#, events.len()),
                format!(r#"f f 2000 "id":{},"tid":2"#, events.len()),
            ]);
            add(rng, Interval { start, end }, depth + 1, events);
        }
    }
    let mut merged_count = 0;
    for seed in 0..200 {
        let (mut rng, mut events) =
            (fastrand::Rng::with_seed(seed), vec!["X RunTask 0+1000".into(), r#"X end 2000+1 "tid":2"#.into()]);
        add(&mut rng, Interval { start: 0, end: 1000 }, 0, &mut events);
        let stacks = ["a", "a;b", "a;b;c", "d;b", "(program)", "(garbage collector)"];
        let samples: Vec<_> = (0..49).map(|tick| (20 * tick + rng.i64(0..20), stacks[rng.usize(..6)])).collect();
        let (merged, plain) = (with_profile(&events, &samples), trace(&events));
        assert_nested(merged.file_at(0));
        assert_eq!(flows(&merged), flows(&plain), "seed {seed}");
        merged_count += ids(&merged).iter().filter(|&&id| merged.slice(id).unwrap().is_sampled()).count();
        let [merged, plain] = [merged, plain].map(Context::new);
        let recorded = table_of(Scope { omits_sampled_slices: true, ..Scope::default() }, "name");
        assert_eq!(listed(&merged, &recorded), listed(&plain, &recorded), "seed {seed}");
        let self_times = lines(&merged, &table_of(Scope::default(), "name"));
        assert_eq!(self_times.iter().map(|row| numbers(row)[1]).sum::<f64>(), 1_001_000.0);
    }
    assert!(merged_count > 4000);
}

#[test]
fn the_main_thread_comes_first_with_its_url_and_its_own_tracks() {
    let info = trace_info(&page());
    let layout = Layout::new(&info, &ViewState::initial(&info).arrangement);
    let tracks: Vec<_> =
        layout.main.between(0.0..f64::MAX).iter().filter_map(|entry| info.track(entry.track?.id)).collect();
    assert_eq!(tracks[0].subject, "http://localhost:8123/");
    assert_eq!(
        Vec::from_iter(tracks[..4].iter().map(|track| &track.name)),
        ["CrRendererMain", "Milestones", "Interactions", "Network"]
    );
    assert!(
        matches!(&info.summary.highlights[..], [paint, click] if paint.starts_with("LCP ") && click.starts_with("slowest interaction "))
    );
}

#[test]
fn interactions_requests_and_milestones_have_the_times_of_their_events() {
    let data = |text: &str| format!(r#""cat":"devtools.timeline","args":{{"frame":"F","data":{{{text}}}}}"#);
    let timing = |id, kind, times: &str| {
        format!(
            r#"b EventTiming 200000 "id":{id},{}"#,
            data(&format!(r#""interactionId":7,"type":"{kind}","timeStamp":50,{times}"#))
        )
    };
    let trace = trace(&[
        r#"M thread_name 0 "args":{"name":"CrRendererMain"}"#.into(),
        format!(
            "R navigationStart 0 {}",
            data(r#""isLoadingMainFrame":true,"documentLoaderURL":"https://a.example/""#)
        ),
        format!("X CommitLoad 1000+10 {}", data(r#""url":"https://a.example/""#)),
        format!("R largestContentfulPaint::Candidate 30000 {}", data("")),
        format!("R largestContentfulPaint::Candidate 80000 {}", data("")),
        format!("I ResourceSendRequest 2000 {}", data(r#""requestId":"1","url":"https://a.example/app.js?v=2""#)),
        format!("I ResourceFinish 9000 {}", data(r#""requestId":"1","finishTime":0.008"#)),
        timing(1, "pointerup", r#""processingStart":60,"processingEnd":61"#),
        timing(2, "click", r#""processingStart":61,"processingEnd":150"#),
        r#"e EventTiming 320000 "id":1,"cat":"devtools.timeline""#.into(),
        r#"e EventTiming 320000 "id":2,"cat":"devtools.timeline""#.into(),
    ]);
    let expected = [
        "Navigation@0, LCP 80.0 ms@80000",
        "click 120 ms 200000-320000",
        ".Input delay 200000-210000, Processing 210000-300000, Presentation delay 300000-320000",
        "app.js 2000-8000",
    ];
    assert_eq!(rows(&trace)[2..6], expected);
    assert_eq!(listed(&Context::new(trace), &table_of(filtered(r#"cat == "network""#), "name")), [""; 0]);
}

#[test]
fn screenshots_are_pictures_in_both_of_their_forms() {
    let shot = |phase, time, jpeg| {
        format!(r#"{phase} Screenshot {time} "id":1,"cat":"devtools.timeline","args":{{"snapshot":"{jpeg}"}}"#)
    };
    let trace = trace(&[
        "X a 0+50".into(),
        shot("O", 20, "/9j/BB=="),
        shot("I", 10, "/9j/AA=="),
        shot("O", 30, "/9j/<script>"),
    ]);
    let details = event_details(&trace, named(&trace, "Screenshot")).unwrap();
    assert_eq!((details.image.as_deref(), details.args.nodes.len()), (Some("/9j/AA=="), 0));
    assert_eq!(trace_info(&trace).summary.screenshots, [10_000, 20_000]);
    assert_eq!(ask(&Rc::new(Context::new(trace)), ScreenshotsRequest(vec![1, 9])), ["/9j/BB==", ""]);
}

#[test]
fn the_stack_of_a_forced_layout_leads_to_its_line() {
    let mut trace = page();
    let script = include_bytes!("../../assets/recipes/page/shop.js");
    trace.files_mut()[0].program_files.add([("shop.js".into(), script[..].into())].into_iter());
    let mut forced = ids(&trace)
        .into_iter()
        .filter_map(|id| event_details(&trace, id))
        .filter(|details| details.warning == Some(Warning::ForcedLayout));
    let details = forced.rfind(|details| details.summary.name == "Layout").unwrap();
    assert_eq!(Vec::from_iter(details.stack.iter().map(|frame| &frame.name)), ["fitCards", "onFit"]);
    assert_eq!(details.parent.unwrap().name, "fitCards");

    let row = SelectedRow { id: details.stack[0].id, function: details.stack[0].function.clone(), event: None };
    let mut request = request(Scope::default(), BY_STACK, TableKind::Code(Some(row), CodeView::Source));
    request.query.metrics = vec!["wall".into()];
    let page = ask(&Rc::new(Context::new(trace)), request).unwrap();
    assert!(page.rows[page.landmark.unwrap() as usize].row_key.name.contains("card.style.height"));
}
