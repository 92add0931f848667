//! Each rule on a real program with its problem planted, and on the fixed twin. tests/fixtures/findings has the programs.

mod false_alarms;
mod presentation;

use std::{fs, path::Path, rc::Rc};

use analysis::context::Context;
use api::{
    findings::{Finding, Findings, FindingsRequest, Rule},
    query::Scope,
    trace::Interval,
};
use model::Trace;

use crate::support::{ask, lines, merge, numbers, open, table_of};

pub fn read(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// These have their problems planted too.
const EXAMPLES: [&str; 3] = ["page.json", "ranks.tar", "shop.otlp.pb"];

fn recording(name: &str) -> Trace {
    let folder = if EXAMPLES.contains(&name) { "assets/examples" } else { "tests/fixtures/findings" };
    merge(&[(name, 1, read(&format!("{folder}/{name}.gz")))])
}

fn diagnose_in(trace: Trace, range: Option<Interval>) -> Findings {
    ask(&Rc::new(Context::new(trace)), FindingsRequest { range, ..FindingsRequest::default() })
}

fn diagnose(trace: Trace) -> Vec<Finding> {
    diagnose_in(trace, None).list
}

fn titles_of(rule: Rule, trace: Trace) -> Vec<String> {
    diagnose(trace).into_iter().filter(|finding| finding.rule == rule).map(|finding| finding.title).collect()
}

/// The rule, the planted recording, its twin, and what the finding must say.
const PLANTED: [(Rule, &str, &str, &[&str]); 16] = [
    (Rule::UnreliableRecording, "few-samples.perf.txt", "hot-fixed.perf.txt", &["only", "samples"]),
    (Rule::HotSpot, "hot.perf.txt", "hot-fixed.perf.txt", &["find_customer", "convert_rows"]),
    (Rule::BlockingCall, "disk.perf.txt", "disk-fixed.perf.txt", &["I/O", "fdatasync"]),
    (Rule::SerialStretch, "serial.perf.txt", "serial-fixed.perf.txt", &["one thread", "merge_results"]),
    (Rule::LockContention, "lock.perf.txt", "lock-fixed.perf.txt", &["2 server threads", "render_page"]),
    (Rule::CpuContention, "cpu.perf.txt", "cpu-fixed.perf.txt", &["6 hasher threads", "2 CPUs"]),
    (Rule::RuntimePauses, "garbage.cpuprofile", "garbage-fixed.cpuprofile", &["Garbage collection", "keepObjects"]),
    (Rule::RepeatedWork, "headers.tar", "headers-fixed.tar", &["patterns.h is compiled 3 times"]),
    (Rule::Outlier, "outlier.json", "outlier-fixed.json", &["3 of 100 calls of handle_request", "rebuild_cache"]),
    (Rule::Growth, "growth.json", "growth-fixed.json", &["memory rss grows"]),
    (Rule::ForcedLayout, "page.json", "page-fixed.json", &["fitCards forces 399 layouts at shop.js:15"]),
    (Rule::LongTask, "page.json", "page-fixed.json", &["onCheck blocks the page"]),
    (Rule::Straggler, "ranks.tar", "ranks-fixed.tar", &["Rank 2", "load_batch", "8 of 8"]),
    (
        Rule::RepeatedCalls,
        "shop.otlp.pb",
        "shop-fixed.otlp.pb",
        &["list_orders makes 24 calls of SELECT * FROM items WHERE order_id = ?"],
    ),
    (Rule::SerialCalls, "shop.otlp.pb", "shop-fixed.otlp.pb", &["POST /checkout", "http://tax/quotes/{id}"]),
    (Rule::Outlier, "shop.otlp.pb", "shop-fixed.otlp.pb", &["2 of 72 calls of GET /search", "rebuild_cache"]),
];

#[test]
fn each_planted_problem_is_found_and_its_fixed_twin_is_silent() {
    for (rule, planted, twin, words) in PLANTED {
        let all = diagnose(recording(planted));
        let finding = all.iter().take(Findings::SHOWN).find(|finding| finding.rule == rule).expect(planted);
        let text = format!("{} {}", finding.title, finding.text);
        assert!(words.iter().all(|word| text.contains(word)), "{text}");
        assert_eq!(titles_of(rule, recording(twin)), [""; 0], "{twin}");
    }
}

#[test]
fn a_planted_problem_sets_off_no_other_specific_rule() {
    for (_, planted, twin, _) in PLANTED {
        for finding in [planted, twin].into_iter().flat_map(|name| diagnose(recording(name))) {
            let is_planted = PLANTED.iter().any(|&(rule, name, ..)| (rule, name) == (finding.rule, planted));
            assert!(
                is_planted || [Rule::HotSpot, Rule::UnreliableRecording].contains(&finding.rule),
                "{planted}: {}",
                finding.title
            );
        }
    }
}

#[test]
fn the_cost_is_the_time_that_the_fix_removes() {
    let cost_and_total = |name, rule, function: &str| {
        let cost = diagnose(recording(name)).iter().find(|finding| finding.rule == rule).unwrap().cost.unwrap() as f64;
        let rows = lines(&Context::new(recording(name)), &table_of(Scope::default(), "name"));
        cost / numbers(rows.iter().find(|row| row.row_key.name.starts_with(function)).unwrap())[2]
    };
    assert!((0.99..1.01).contains(&cost_and_total("hot.perf.txt", Rule::HotSpot, "find_customer")));
    assert!((0.95..1.05).contains(&cost_and_total("outlier.json", Rule::Outlier, "rebuild_cache")));
    // Two threads share this work, so halving it would gain only half as much.
    assert!((0.45..0.6).contains(&cost_and_total("serial-fixed.perf.txt", Rule::HotSpot, "hash_block")));
}

#[test]
fn the_holder_of_a_lock_is_named_and_its_hot_spot_is_merged() {
    let all = diagnose(open(read("assets/examples/service.perf.txt.gz")));
    assert_eq!(all[0].title, "3 handler threads waited 633 ms for a lock held by refresher in rebuild_cache");
    assert!(all[0].merged[0].starts_with("rebuild_cache takes"));
    assert!(all.iter().all(|finding| finding.rule != Rule::HotSpot));
    // It cannot be more than the run, although the waits add up to more.
    assert!((100_000_000..433_000_000).contains(&all[0].cost.unwrap()));
}

#[test]
fn each_example_opens_on_its_problem() {
    let examples = [
        ("service.perf.txt.gz", "lock held by refresher"),
        ("join.monetdb.json.gz", "algebra.join takes"),
        ("pipeline.json.gz", "compress takes"),
        ("page.json.gz", "fitCards forces"),
        ("ranks.tar.gz", "Rank 2 keeps"),
        ("shop.otlp.pb.gz", "list_orders makes 24 calls"),
        ("build.tar.gz", "router.cpp"),
        ("words.tar.gz", "words::Table::find"),
    ];
    for (name, words) in examples {
        let first = diagnose(merge(&[(name, 1, read(&format!("assets/examples/{name}")))])).remove(0);
        assert!(first.title.contains(words), "{name}: {}", first.title);
    }
}

#[test]
fn a_range_has_findings_of_its_own() {
    let (whole, duration) = (diagnose(recording("serial.perf.txt")), recording("serial.perf.txt").duration());
    let stretch = whole.iter().find(|finding| finding.rule == Rule::SerialStretch).unwrap().evidence.interval.unwrap();
    assert!(stretch.start > duration / 3);
    let titles = |range| {
        Vec::from_iter(
            diagnose_in(recording("serial.perf.txt"), Some(range)).list.into_iter().map(|finding| finding.title),
        )
    };
    assert!(matches!(&titles(stretch)[..], [only] if only.starts_with("merge_results takes")));
    assert!(
        matches!(&titles(Interval { start: 0, end: duration / 3 })[..], [only] if only.starts_with("hash_block takes"))
    );
}

#[test]
fn a_comparison_has_its_regressions_alone() {
    let compare = |before: &str, after: &str| {
        let runs = |side, name: &str| {
            Vec::from_iter(
                (1..=3).map(|run| ("run", side, read(&format!("tests/fixtures/runs/{name}{run}.cpuprofile.gz")))),
            )
        };
        diagnose(merge(&[runs(0, before), runs(1, after)].concat()))
    };
    let slower = compare("base", "new");
    assert!(slower.iter().all(|finding| finding.rule == Rule::Regression));
    assert!(slower[0].title.starts_with("u went from"), "{}", slower[0].title);
    assert_eq!([compare("new", "base"), compare("base", "base")], [[], []]);
}

#[test]
fn a_healthy_trace_says_what_was_checked_and_what_to_record_for_the_rest() {
    let Findings { list, checks, top, .. } = diagnose_in(recording("hot-fixed.perf.txt"), None);
    let needs = |rule| checks.iter().find(|check| check.rule == rule).map(|check| check.needs.clone());
    assert_eq!(list, []);
    assert_eq!((needs(Rule::HotSpot), needs(Rule::RepeatedWork)), (Some(None), None));
    assert!(needs(Rule::LockContention).flatten().unwrap().contains("perf record -a -g"));
    assert_eq!(top.unwrap().rows.len(), 10);
}

#[test]
fn a_truncated_file_is_the_first_finding() {
    let whole = read("tests/fixtures/findings/hot.perf.txt.gz");
    let rules: Vec<_> = diagnose(open(&whole[..whole.len() - 100])).iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, [Rule::UnreliableRecording, Rule::HotSpot]);
}

#[test]
fn every_fixture_is_diagnosed_the_same_each_time_and_within_the_limits() {
    let folders =
        ["formats", "recordings"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name));
    let mut found = 0;
    for path in folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()) {
        let [first, second] = [(); 2].map(|()| diagnose(open(fs::read(&path).unwrap())));
        assert_eq!(first, second, "{path:?}");
        for Finding { title, text, share, .. } in first {
            assert!(
                !title.contains('\n') && text.chars().count() <= Finding::MAX_TEXT_LEN && (0.0..=1.0).contains(&share),
                "{title}"
            );
            found += 1;
        }
    }
    assert!(found > 10);
}

#[test]
fn a_run_that_only_waits_more_is_a_regression() {
    let compare = |before: &str, after: &str| {
        let [before, after] = [before, after].map(|name| read(&format!("tests/fixtures/findings/{name}.perf.txt.gz")));
        diagnose(merge(&[("before", 0, before), ("after", 1, after)]))
    };
    assert!(compare("lock-fixed", "lock")[0].title.starts_with("The recording went from"));
    assert!(compare("lock", "lock-fixed").iter().all(|finding| finding.title.ends_with("may be noise")));
}

#[test]
fn a_program_that_mostly_sleeps_is_told_so() {
    let Findings { list, idle, .. } =
        diagnose_in(crate::support::trace(&["X calc 0+10000", "X time.sleep 10000+990000"]), None);
    assert_eq!(list, []);
    assert!((980_000_000..=1_000_000_000).contains(&idle.unwrap()));
}
