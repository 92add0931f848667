//! MonetDB traces, written here in each layout from one list of instructions.

use Layout::*;
use analysis::{
    context::Context,
    event::details::{event_details, key_args},
    flows::{matrix::flow_matrix, path_in},
    jobs::selected_jobs,
    parallelism::parallelism,
    scene::legend,
    trace_info::trace_info,
};
use api::{
    flows::PathTarget,
    legend::Coloring,
    parallelism::WorkDefinition,
    query::Scope,
    trace::{Interval, Window},
};
use fastrand::Rng;
use model::{Trace, Track};
use pollster::block_on;

use crate::{generate::mangle, support::*};

/// Its thread, start, end and operator, and the pc of its input. Its own pc is its place, from 1, and names its result.
type Step = (u32, u64, u64, &'static str, Option<usize>);

const PLAN: [Step; 6] = [
    (1, 10, 20, "querylog.define", None),
    (1, 100, 900, "language.dataflow", None),
    (2, 200, 400, "algebra.select", None),
    (3, 200, 300, "batcalc.*", None),
    (3, 500, 800, "algebra.join", Some(3)),
    (1, 910, 950, "sql.resultSet", Some(5)),
];
const SQL: &str = "select 'a := (b]', x from t;";
const TOTALS: [&str; 6] = [
    "algebra.join 1 300",
    "algebra.select 1 200",
    "batcalc.* 1 100",
    "sql.resultSet 1 40",
    "querylog.define 1 10",
    "language.dataflow 1 800",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Json2017,
    Json2018,
    Json2020,
    Json2022,
    Tuples2013,
    Tuples2015,
    FiveLines,
    OneLine,
}
const LAYOUTS: [Layout; 8] = [Json2017, Json2018, Json2020, Json2022, Tuples2013, Tuples2015, FiveLines, OneLine];

fn record(layout: Layout, tag: u32, pc: usize, step: Step, is_done: bool, origin: u64) -> String {
    let (thread, start, end, operator, input) = step;
    let (state, time, usec) = if is_done { ("done", origin + end, end - start) } else { ("start", origin + start, 7) };
    let (module, function) = operator.split_once('.').unwrap();
    let (argument, variable) = match input {
        Some(pc) => {
            (format!("X_{pc}=<tmp_1>[70]:bat[:int]"), format!(r#""var":"X_{pc}","type":"bat[:int]","count":70"#))
        }
        None => (format!(r#"\"{SQL}\":str"#), format!(r#""var":"C_0","type":"str","value":"{SQL}""#)),
    };
    let text = format!(r#""X_{pc}=<tmp_2>[5]:bat[:oid] := {operator}({argument});""#);
    let common = format!(r#""clk":{time},"thread":{thread},"pc":{pc},"tag":{tag},"usec":{usec}"#);
    let old =
        format!(r#"{common},"function":"user.s1","state":"{state}","stmt":{text},"prereq":{:?}"#, input.as_slice());
    let new = format!(
        r#"{common},"module":"{module}","function":"{function}","algorithm":"hash","args":[{{"ret":0,"var":"X_{pc}","type":"bat[:oid]","count":5,"size":40}},{{"arg":1,{variable}}}]"#
    );
    let seconds = time / 1_000_000;
    let clock =
        format!("{:02}:{:02}:{:02}.{:06}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, time % 1_000_000);
    match layout {
        Json2022 | FiveLines | OneLine if !is_done => String::new(),
        Json2017 => format!("{{\n{}\n}}\n", old.replace(",\"", ",\n\"")),
        Json2018 => format!(r#"{{"source":"trace","module":"{module}","instruction":"{function}",{old}}}"#) + "\n",
        Json2020 => format!(r#"{{"program":"user.main","state":"{state}",{new}}}"#) + "\n",
        Json2022 => format!(r#"{{"phase":"mal_engine",{new}}}"#) + "\n",
        Tuples2013 => format!("[ 1,\t\"{state}\" ,\t\"{clock}\",\t{thread},\t{usec},\t9,\t0,\t0,\t{text},\t]\n"),
        Tuples2015 => format!(
            "[ 1,\t\"{clock}\",\t\"user.s1[{pc}]{tag}\",\t{thread},\t\"{state} \",\t{usec},\t9,\t0,\t0,\t0,\t0,\t0,\t0,\t{text}\t]\n"
        ),
        FiveLines => format!("{thread}\t{start}\t{end}\n{usec}\t9\t9\n1\t0\t0\n\t {text},\t]\n{operator}\n"),
        OneLine => format!("{thread}\t{start}\t{end}\t{usec}\t9\t9\t2\t0\t0\t{operator}\t\t {text},\t]\n"),
    }
}

/// In time order.
fn records(layout: Layout, tag: u32, origin: u64) -> Vec<String> {
    let both = |(pc, step): (usize, Step)| [(step.1, pc, step, false), (step.2, pc, step, true)];
    let mut events: Vec<_> = (1..).zip(PLAN).flat_map(both).collect();
    events.sort();
    events.into_iter().map(|(_, pc, step, is_done)| record(layout, tag, pc, step, is_done, origin)).collect()
}

fn query(layout: Layout) -> String {
    records(layout, 4, 0).concat()
}

pub fn two_queries_as_text() -> String {
    query(Json2020) + &records(Json2020, 5, 5000).concat()
}

pub fn two_queries() -> Trace {
    open(two_queries_as_text())
}

/// Each operator's calls and microseconds.
fn legend(trace: Trace, scope: &Scope) -> Vec<String> {
    let entries = block_on(legend::legend(&Context::new(trace), scope, &Coloring::default())).unwrap().entries;
    entries.iter().map(|entry| format!("{} {} {}", entry.name, entry.count, entry.total / 1e3)).collect()
}

fn totals(text: impl AsRef<[u8]>) -> Vec<String> {
    legend(open(text), &Scope::default())
}

#[test]
fn every_layout_gives_the_same_query() {
    for layout in LAYOUTS {
        let trace = open(query(layout));
        assert_eq!((trace_info(&trace).summary.format, diagnostics(&trace)), ("monetdb".into(), vec![]), "{layout:?}");
        let queries = selected_jobs(&trace, &Scope::default(), 9).first;
        assert_eq!(Vec::from_iter(queries.iter().map(|(_, job)| (&*job.text, job.steps))), [(SQL, 6)], "{layout:?}");

        let join = named(&trace, "algebra.join");
        let gist: Vec<_> = key_args(&trace, join).into_iter().map(|(key, value)| format!("{key}={value}")).collect();
        assert!(gist.contains(&"rows=5".into()) && gist.contains(&"rows_in=70".into()), "{layout:?} {gist:?}");
        assert_eq!(gist.contains(&"algorithm=hash".into()), matches!(layout, Json2020 | Json2022));
        let join = event_details(&trace, join).unwrap();
        let others =
            Vec::from_iter(join.incoming.iter().chain(&join.outgoing).map(|connection| &*connection.other.name));
        assert_eq!(others, ["algebra.select", "sql.resultSet"], "{layout:?}");
        assert_eq!(totals(query(layout)), TOTALS, "{layout:?}");
    }
}

#[test]
fn a_file_reads_the_same_in_any_pieces_and_however_it_was_saved() {
    for layout in LAYOUTS {
        let text = query(layout);
        for piece in [1, 7, 100] {
            assert_eq!(everything(&try_open_in_chunks(text.as_bytes(), piece).unwrap()), everything(&open(&text)));
        }
        let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\n\n")];
        for bytes in saved.map(String::into_bytes).into_iter().chain([wide]) {
            assert_eq!(
                (totals(&bytes), diagnostics(&open(&bytes))),
                (TOTALS.map(String::from).into(), vec![]),
                "{layout:?}"
            );
        }
    }
}

#[test]
fn waiting_for_the_workers_is_not_busy_time() {
    let context = Context::new(open(query(Json2018)));
    let found = block_on(parallelism(&context, &WorkDefinition::default(), None)).unwrap();
    assert_eq!((&found.by_count[..], found.threads, found.coordinators), (&[390_000, 450_000, 100_000][..], 2, 1));
    assert_eq!((&*found.serial[0].ran[0].0, found.serial[0].busy), ("algebra.join", 300_000));
}

#[test]
fn totals_keep_to_the_chosen_queries_and_are_clipped_to_a_range() {
    assert_eq!(legend(two_queries(), &Scope::default())[0], "algebra.join 2 600");
    let second = Scope { jobs: vec![(2, 2)], ..Scope::default() };
    assert_eq!(legend(two_queries(), &second), TOTALS);
    let range = Some(Interval { start: 5_340_000, end: 5_590_000 });
    assert_eq!(
        legend(two_queries(), &Scope { range, ..second.clone() }),
        ["algebra.join 1 100", "algebra.select 1 50", "language.dataflow 1 250"]
    );
    let passed = block_on(flow_matrix(&Context::new(two_queries()), &second));
    assert_eq!((passed.counts, passed.crossing), (vec![vec![0, 0, 0], vec![0, 0, 1], vec![1, 0, 0]], 2));
}

#[test]
fn a_lost_start_costs_nothing_and_a_lost_done_only_its_instruction() {
    for layout in [Json2018, Json2020, Tuples2013, Tuples2015] {
        let without = |is_done| query(layout).replace(&record(layout, 4, 5, PLAN[4], is_done, 0), "");
        assert_eq!(totals(without(false)), TOTALS);
        assert_eq!(diagnostics(&open(without(false))), ["lost-start×1"]);
        assert_eq!(totals(without(true)), TOTALS[1..]);
        let trace = open(without(true));
        assert_eq!(diagnostics(&trace), ["lost-done×1"]);
        assert!(key_args(&trace, named(&trace, "algebra.join"))[0].1.contains(":= algebra.join(X_3"), "{layout:?}");
    }
}

#[test]
fn a_record_that_is_cut_is_skipped_with_a_diagnostic() {
    for layout in LAYOUTS {
        let whole = record(layout, 4, 5, PLAN[4], true, 0);
        for length in 1..whole.rfind(['"']).unwrap() {
            let text = query(layout).replace(&whole, &format!("{}\n", &whole[..length]));
            assert_eq!(totals(&text), TOTALS[1..], "{text}");
            assert!(diagnostics(&open(&text)).iter().any(|diagnostic| diagnostic.starts_with("bad-record")), "{text}");
        }
    }
}

#[test]
fn records_may_come_out_of_order() {
    let swapped = |layout, at: usize| {
        let mut records = records(layout, 4, 0);
        records.retain(|record| !record.is_empty());
        records.swap(at, at + 1);
        records.concat()
    };
    for text in [swapped(OneLine, 0), swapped(Tuples2015, 0), swapped(Json2018, 10)] {
        let trace = open(&text);
        assert_eq!((trace_info(&trace).summary.jobs, totals(&text)), (1, TOTALS.map(String::from).into()));
        assert!(diagnostics(&trace).iter().all(|diagnostic| diagnostic.starts_with("lost-start")), "{text}");
    }
}

#[test]
fn waits_and_collections_belong_to_the_query_under_way() {
    let others = "2\t400\t400\t0\t9\t9\t5\t0\t0\tprofiler.wait\t0.5 ]\n2\t410\t420\t10\t9\t9\t6\t0\t0\t\t\n";
    let trace = open(query(OneLine) + others);
    for name in ["wait", "garbage collection"] {
        let args = event_details(&trace, named(&trace, name)).unwrap().args.nodes;
        assert!(args.iter().any(|node| node.key == "query" && node.value.as_deref() == Some("1")), "{name}");
    }
    assert_eq!(trace_info(&trace).summary.jobs, 1);
}

#[test]
fn an_assignment_hands_its_value_on() {
    let assignment = "2\t410\t411\t1\t9\t9\t2\t0\t0\t\t\"X_9 := X_3;\",\t]\n";
    let trace = open(query(OneLine).replace("(X_3=", "(X_9=") + assignment);
    assert_eq!(event_details(&trace, named(&trace, "algebra.join")).unwrap().incoming[0].other.name, "algebra.select");
}

#[test]
fn the_critical_path_is_the_chain_with_the_most_work() {
    // The later of the two inputs is the quicker.
    let steps = [(2, 0, 500, "a.slow", None), (3, 600, 700, "a.quick", None), (2, 800, 900, "a.both", Some(1))];
    let text: String = (1..).zip(steps).map(|(pc, step)| record(Json2018, 4, pc, step, true, 0)).collect();
    let context = Context::new(open(text.replace("\"prereq\":[1]", "\"prereq\":[1,2]")));
    let path_target = PathTarget { row: None, track: named(&context.trace, "a.both").track, time: 900_000 };
    let segments = block_on(path_in(&context, path_target, Window::whole(900_000), 1000, &[]));
    assert_eq!(Vec::from_iter(segments.iter().map(|segment| segment.interval.duration() / 1000)), [500, 100]);
}

#[test]
fn a_file_whose_keys_were_filtered_out_says_so() {
    assert!(diagnostics(&open(query(Json2022).replace("\"thread\"", "\"other\""))).contains(&"no-thread×6".into()));
    assert_eq!(diagnostics(&open(query(Json2020).replace("\"module\"", "\"other\""))), ["no-name×1"]);
    let error = try_open(query(Json2020).replace("\"state\"", "\"other\"")).err().unwrap().to_string();
    assert!(error.contains("“state”"), "{error}");
}

#[test]
fn the_clock_may_pass_midnight() {
    for layout in [Tuples2013, Tuples2015] {
        let trace = open(records(layout, 4, 86_400_000_000 - 450).concat());
        assert_eq!((trace.duration(), diagnostics(&trace)), (940_000, vec!["midnight×1".into()]));
    }
}

#[test]
fn compile_phases_belong_to_their_query() {
    let phases = r#"{"sessionid":"0","clk":3,"thread":1,"phase":"text_to_sql","tag":4,"query":"select 1;","usec":2}
        {"sessionid":"0","clk":9,"thread":1,"phase":"mal_opt","tag":4,"usec":5}
    "#;
    let trace = open(phases.to_owned() + &query(Json2022));
    let [(_, job)] = &selected_jobs(&trace, &Scope::default(), 9).first[..] else { panic!() };
    assert_eq!((&*job.text, job.preparing, job.steps, job.interval.start), ("select 1;", 7000, 6, 0));
}

#[test]
fn a_heartbeat_tells_of_the_time_since_the_one_before() {
    let ping = |time: u32, rest| format!("{{\"clk\":{time},\"state\":\"ping\",{rest}}}\n");
    let pings = [
        ping(10, r#""rss":7,"inblock":99,"cpuload":[0.1,0.1]"#),
        ping(20_010, r#""rss":8,"inblock":40,"cpuload":[0.5,1.0]"#),
        ping(60_010, r#""rss":8,"inblock":40,"oublock":400,"cpuload":[0.25,1.0]"#),
    ];
    let trace = open(query(Json2020) + &pings.concat() + &records(Json2020, 5, 59_060).concat());
    let counter = |(_, track): (_, &Track)| {
        let points = track.counter()?.iter().map(|point| format!(" {}@{}", point.value, point.time / 1_000_000));
        Some(track.name.clone() + &points.collect::<String>())
    };
    assert_eq!(
        Vec::from_iter(trace.tracks().filter_map(counter)),
        [
            "Memory (MB) 7@0 8@20",
            "Reads (blocks/ms) 2@0 1@20",
            "Writes (blocks/ms) 0@0 10@20",
            "Core 0 0.5@0 0.25@20",
            "Core 1 1@0"
        ]
    );
}

#[test]
fn no_damage_panics() {
    let mut opened = 0;
    for seed in 0..1600 {
        let (mut rng, mut bytes) = (Rng::with_seed(seed), query(LAYOUTS[seed as usize % 8]).into_bytes());
        mangle(&mut rng, &mut bytes);
        bytes.truncate(rng.usize(..2 * bytes.len()));
        if let Ok(trace) = try_open(bytes) {
            let duration = trace.duration();
            let found = block_on(parallelism(&Context::new(trace), &WorkDefinition::default(), None)).unwrap();
            assert_eq!(found.by_count.iter().sum::<i64>(), duration, "seed {seed}");
            opened += 1;
        }
    }
    assert!(opened > 1000, "only {opened} opened");
}
