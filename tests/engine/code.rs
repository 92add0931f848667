//! Binaries and sources, with a real experiment: see assets/recipes/README.md. Its figures are gprofng's and objdump's.

use std::io::Read;

use analysis::{context::Context, overview::overview};
use api::{
    query::{AggregateQuery, BY_STACK, Scope},
    table::{CodeView, Column, TablePage, TableRequest, TableRow},
    trace::{NameForm, SymbolOptions},
};
use fastrand::Rng;
use import::ImportError;
use model::Trace;
use pollster::block_on;
use symbols::{RequiredFile, required_files, wanted};

use crate::{
    experiments::{Files, tar},
    packets::message,
    profiles::{field, numbers_in},
    support::*,
};

const FIND: &str = "words::Table::find(char const*)";

fn fixture() -> Files {
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(&include_bytes!("../../assets/examples/words.tar.gz")[..]));
    let file = |mut entry: tar::Entry<_>| {
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().to_string_lossy().into_owned(), bytes)
    };
    archive.entries().unwrap().map(Result::unwrap).map(file).filter(|(_, bytes)| !bytes.is_empty()).collect()
}

fn contents(name: &str) -> Vec<u8> {
    fixture().into_iter().find(|(path, _)| *path == format!("words/{name}")).unwrap().1
}

fn experiment_alone() -> Trace {
    open(tar(&fixture().into_iter().filter(|(path, _)| path.contains(".er/")).collect()))
}

fn given(mut trace: Trace, files: &[(&str, Vec<u8>)]) -> Trace {
    trace.files_mut()[0].program_files.add(files.iter().map(|(path, bytes)| ((*path).into(), bytes[..].into())));
    presented(trace, SymbolOptions::default())
}

fn with_program(trace: Trace) -> Trace {
    given(trace, &["words", "words.cpp"].map(|name| (name, contents(name))))
}

fn by(trace: Trace, by: &str, metric: &str) -> Vec<String> {
    let query = AggregateQuery { by: by.into(), metrics: vec![metric.into()], ..AggregateQuery::default() };
    let request = TableRequest {
        query,
        columns: vec![Column::SelfWeight(0), Column::Total(0)],
        ..table_of(Scope::default(), "")
    };
    listed(&Context::new(trace), &request)
}

/// The row that it opens at, and those around it.
fn around_landmark(part: &TablePage, before: usize, after: usize) -> Vec<String> {
    let landmark = part.landmark.unwrap() as usize;
    let text = |line: &TableRow| {
        let sums: String = numbers(line).iter().filter(|sum| !sum.is_nan()).map(|sum| format!(" {sum}")).collect();
        format!("{} {}{sums}", line.code.as_ref().unwrap().place, line.row_key.name.trim())
    };
    part.rows[landmark - before..=landmark + after].iter().map(text).collect()
}

fn remark(trace: Trace, function: Option<&str>, view: CodeView) -> String {
    code(&Context::new(trace), function, view, "samples").code.unwrap().remark
}

#[test]
fn the_source_opens_at_the_hottest_line_and_tells_zero_from_no_code() {
    let context = Context::new(open(tar(&fixture())));
    let part = code(&context, None, CodeView::Source, "samples");
    let lines = by(open(tar(&fixture())), "line", "samples");
    let sums = lines[0].strip_prefix(&format!("{FIND} (words.cpp:40)")).unwrap();
    assert_eq!(
        around_landmark(&part, 0, 1),
        [format!("40 if (same(entry->text, text)) return entry;{sums}"), "41 }".into()]
    );
    assert_eq!((numbers(&part.rows[42]), &*part.rows[36].row_key.detail), (vec![0.0, 0.0], FIND));
    assert_eq!(part.row_count as usize, contents("words.cpp").split(|&byte| byte == b'\n').count() - 1);
    let hot: Vec<_> =
        part.code.unwrap().heat.into_iter().filter(|&(_, heat)| heat >= 0.75).map(|(row, _)| row + 1).collect();
    assert_eq!(hot, [40, 66]);

    let leaks = code(&context, None, CodeView::Source, "heap.leakedBytes");
    assert_eq!(around_landmark(&leaks, 0, 0), ["50 char *report = (char *)malloc(2048); 0 32768"]);
}

#[test]
fn instructions_stand_under_their_lines_and_sum_to_their_function() {
    let part = code(&Context::new(open(tar(&fixture()))), Some(FIND), CodeView::Instructions, "samples");
    assert_eq!(around_landmark(&part, 0, 0), ["1231 jne    0x1215 108 108"]);
    assert_eq!(part.rows[part.landmark.unwrap() as usize].row_key.detail, "inlined same (words.cpp:21)");
    assert_eq!(part.rows.iter().map(|line| numbers(line)[0]).filter(|sum| !sum.is_nan()).sum::<f64>(), 205.0);
    let call = part.rows.iter().position(|line| line.row_key.name == "call   0x11ba").unwrap();
    assert_eq!(
        (&*part.rows[call].row_key.detail, numbers(&part.rows[call])),
        ("→ words::hash(char const*)", vec![0.0, 17.0])
    );
    assert_eq!(part.rows[call].code.as_ref().unwrap().bytes.as_deref(), Some("e8 bc ff ff ff"));
    assert!(part.rows[call - 2].row_key.name.contains("hash(text) % BUCKETS"));
    assert!(part.rows.iter().any(|line| line.row_key.detail == "→ calloc@plt"));
}

#[test]
fn files_that_come_later_give_what_they_would_have_at_once() {
    assert_eq!(by(experiment_alone(), "", "samples")[0], "<static>@0x0 (<words>) 222 222");
    assert!(remark(experiment_alone(), None, CodeView::Instructions).starts_with("Drop the binary words"));
    let binary_only = || given(experiment_alone(), &[("words", contents("words"))]);
    assert!(remark(binary_only(), None, CodeView::Source).starts_with("Drop words.cpp"));
    let [later, at_once] = [with_program(experiment_alone()), open(tar(&fixture()))];
    assert_eq!((rows(&later), diagnostics(&later)), (rows(&at_once), diagnostics(&at_once)));
    assert_eq!(by(later, "line", "cpu"), by(at_once, "line", "cpu"));

    let offered = ["a/words.cpp", "x/demo/words.cpp", "build/words", "x/README"].map(String::from);
    let reads = |trace: Trace| wanted(trace.files().next().unwrap().1, &offered);
    assert_eq!([reads(experiment_alone()), reads(binary_only())], [vec![2], vec![1, 2]]);
}

#[test]
fn a_source_reads_the_same_however_it_was_saved() {
    let text = String::from_utf8(contents("words.cpp")).unwrap();
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let list = |source: Vec<u8>| {
        let trace = given(experiment_alone(), &[("words", contents("words")), ("words.cpp", source)]);
        code(&Context::new(trace), None, CodeView::Source, "cpu")
    };
    for saved in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), wide] {
        assert_eq!(list(saved), list(contents("words.cpp")));
    }
    assert!(list(b"int main() {}\n".into()).code.unwrap().remark.contains("not the one that was run"));
}

#[test]
fn a_binary_of_another_build_gets_a_diagnostic_until_the_right_one_comes() {
    let mut shifted = contents("words");
    shifted[0x1100..0x1400].rotate_right(3);
    let trace = given(experiment_alone(), &[("words", shifted)]);
    assert!(diagnostics(&trace).contains(&"wrong-binary×1".into()));
    assert!(!diagnostics(&with_program(trace)).contains(&"wrong-binary×1".into()));
    assert_eq!(try_open(contents("words")).err(), Some(ImportError::LoneBinary));
}

#[test]
fn no_damage_to_a_binary_panics_or_changes_a_total() {
    let (whole, mut trace) = (contents("words"), experiment_alone());
    for seed in 0..150 {
        let (mut rng, mut binary) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..rng.usize(1..40) {
            // The headers, or the debugging sections and the symbols.
            let place = if rng.u8(..4) == 0 { rng.usize(4..0x320) } else { rng.usize(0x3000..whole.len()) };
            binary[place] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
        }
        let context = Context::new(given(trace, &[("words", binary)]));
        for view in [CodeView::Source, CodeView::Instructions] {
            assert_eq!(code(&context, None, view, "samples").columns[0].whole, Some(222.0), "seed {seed}");
        }
        trace = context.trace;
    }
}

#[test]
fn names_have_three_forms_and_inlined_functions_can_have_rows() {
    let first = |symbol_options| by(presented(open(tar(&fixture())), symbol_options), "", "samples").remove(0);
    let named = |names| first(SymbolOptions { names, ..SymbolOptions::default() });
    assert_eq!(
        [NameForm::Long, NameForm::Short, NameForm::Mangled].map(named),
        [FIND, "words::Table::find", "_ZN5words5Table4findEPKc"].map(|name| format!("{name} 205 222"))
    );
    let inlined = SymbolOptions { has_inlined: Some(true), ..SymbolOptions::default() };
    assert!(first(inlined).starts_with("same "));
    let back = presented(presented(open(tar(&fixture())), inlined), SymbolOptions::default());
    assert_eq!(by(back, "line", "cpu"), by(open(tar(&fixture())), "line", "cpu"));
}

#[test]
fn leaks_are_listed_by_stack_and_the_peak_follows_the_filter() {
    let leaks = by(open(tar(&fixture())), BY_STACK, "heap.leakedBytes");
    assert!(
        leaks.len() == 1
            && leaks[0].contains(" ← words::Table::save(int) const (words.cpp:50) ← main (words.cpp:69) ← ")
    );
    let context = Context::new(open(tar(&fixture())));
    let overview = |filter| block_on(overview(&context, &filtered(filter))).unwrap();
    assert_eq!(["", "HSIZE < 100"].map(|filter| overview(filter).peak.unwrap().bytes), [45_568.0, 12_800.0]);
    let figures: Vec<_> = overview("")
        .statistics
        .into_iter()
        .map(|statistics| (statistics.count, statistics.bytes, statistics.sizes[0], statistics.sizes[1]))
        .collect();
    assert_eq!(
        figures[..4],
        [
            (416, Some([32.0, 2048.0, 45_568.0]), 400, 16),
            (16, Some([2048.0, 2048.0, 32_768.0]), 0, 16),
            (0, None, 0, 0),
            (16, Some([336.0, 756.0, 8400.0]), 16, 0)
        ]
    );
    assert!(overview("").facts[0].contains(&("Recorded".into(), "the heap, I/O, the clock every 100 ms".into())));
}

#[test]
fn perf_script_gets_lines_from_a_binary_wherever_it_was_loaded() {
    let sample = |time: u32, leaf: &str, main: &str| {
        format!("words 7 [000] 1.00000{time}: 1000 cpu-clock:\n\t{leaf} (/opt/words)\n\t{main} (/opt/words)\n\n")
    };
    let text = sample(1, "1231 words::Table::find+0x49", "138c main")
        + &sample(2, "55d0c0de1231 words::Table::find", "55d0c0de138c main");
    assert!(remark(open(&text), None, CodeView::Source).starts_with("Drop the binary words"));
    assert_eq!(
        by(with_program(open(&text)), "line", "samples"),
        ["words::Table::find (words.cpp:40) 2 2", "main (words.cpp:66) 0 2"]
    );
    let part = code(&Context::new(with_program(open(&text))), Some("main"), CodeView::Instructions, "samples");
    assert_eq!(around_landmark(&part, 0, 0), ["1387 call   0x11e8 0 2"]);
    let moved = with_program(open(sample(1, "1239 words::Table::find+0x49", "138c other+0x5")));
    assert!(diagnostics(&moved).contains(&"wrong-binary×1".into()));
}

#[test]
fn pprof_gets_names_and_instructions_from_a_binary() {
    let profile = [
        field(1, &numbers_in(&[(1, 1), (2, 2)])),
        field(2, &numbers_in(&[(1, 1), (2, 5)])),
        field(3, &numbers_in(&[(1, 1), (2, 0x7000_1000), (4, 0x1000), (5, 3)])),
        field(4, &numbers_in(&[(1, 1), (2, 1), (3, 0x7000_1231)])),
        ["", "samples", "count", "/opt/words"].map(|text| field(6, text.as_bytes())).concat(),
    ];
    let part = code(&Context::new(with_program(open(profile.concat()))), Some(FIND), CodeView::Instructions, "samples");
    assert_eq!(around_landmark(&part, 0, 0), ["1231 jne    0x1215 5 5"]);
}

#[test]
fn a_line_that_several_functions_share_says_why_its_total_is_not_the_disassemblys() {
    let profile = message(
        r#"1{1=1 2=2} 2{1=1 2=5} 2{1=2 2=3} 2{1=3 2=1} 4{1=1 3=16 4{1=1 2=7}} 4{1=2 3=32 4{1=2 2=7}} 4{1=3 3=48 4{1=3 2=9}}
        5{1=1 2=3 4=5} 5{1=2 2=4 4=5} 5{1=3 2=6 4=5} 6="" 6="samples" 6="count" 6="sum<int>" 6="sum<float>" 6="a.h" 6="main""#,
    );
    let context = Context::new(open(profile));
    let source = code(&context, Some("sum<int>"), CodeView::Source, "samples");
    let rows: Vec<_> = source.rows.iter().map(|line| (numbers(line)[0], &*line.row_key.detail)).collect();
    assert_eq!(rows, [(8.0, "sum of 2 functions"), (1.0, "main")]);
    let instructions = code(&context, Some("sum<int>"), CodeView::Instructions, "samples");
    assert_eq!(numbers(&instructions.rows[0])[0], 5.0);
    assert!(instructions.code.unwrap().remark.contains("Line 7 also ran in sum<float>, which"));
    let alone = code(&context, Some("main"), CodeView::Instructions, "samples");
    assert!(!alone.code.unwrap().remark.contains("also ran"));
}

#[test]
fn frames_that_a_pprof_file_asks_to_drop_count_as_their_caller() {
    let profile = |drop: &str| {
        open(message(&format!(
            r#"1{{1=1 2=2}} 2{{1=[3,2,1] 2=5}} 2{{1=[4,1] 2=3}} 2{{1=[1,2] 2=1}} 4{{1=1 4{{1=1}}}} 4{{1=2 4{{1=2}}}} 4{{1=3 4{{1=3}}}}
            4{{1=4 4{{1=4}}}} 5{{1=1 2=3}} 5{{1=2 2=4}} 5{{1=3 2=5}} 5{{1=4 2=6}} 6="" 6="space" 6="bytes" 6="load"
            6="tc_malloc(unsigned long)" 6="grow" 6="tc_kept" 6="{drop}" 7=7 8=6"#
        )))
    };
    assert_eq!(by(profile("tc_[a-z]+"), "name", "space"), ["load 6 9", "tc_kept 3 3", "tc_malloc(unsigned long) 0 1"]);
    assert_eq!(diagnostics(&profile("tc_[a-z]+")), ["dropped-frames×1"]);
    assert_eq!(by(profile("tc_("), "name", "space")[0], "grow 5 5");
    assert_eq!(diagnostics(&profile("tc_(")), ["drop-frames×1"]);
}

#[test]
fn a_file_goes_to_the_path_that_it_fits_best() {
    let status = |paths: &[&str]| {
        let files: Vec<_> = paths.iter().map(|&path| (path, b"x\n".to_vec())).collect();
        let trace = given(open("f (a/util.py:1);g (b/util.py:1) 1\n"), &files);
        let found = |need: RequiredFile| (need.found.map(|file| file.path.clone()), need.is_doubtful);
        required_files(trace.files().next().unwrap().1).into_iter().map(found).collect::<Vec<_>>()
    };
    assert_eq!(status(&["src/b/util.py"]), [(None, false), (Some("src/b/util.py".into()), false)]);
    assert_eq!(status(&["util.py"]), vec![(Some("util.py".into()), true); 2]);
}

#[test]
fn the_chart_runs_on_between_ticks_that_come_unevenly() {
    let trace = open(tar(&fixture()));
    let samples = trace.tracks().find_map(|(_, track)| track.samples()).unwrap();
    assert!(samples.chart[0].iter().next().unwrap().duration > 20_000_000_000);
}
