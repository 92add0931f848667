//! gprofng experiments, written here from the description of the format.

use std::io::Write;

use analysis::{context::Context, trace_info::trace_info};
use api::{
    query::{AggregateQuery, Scope},
    table::TableRequest,
    trace::{JavaView, SymbolOptions},
};
use fastrand::Rng;
use import::ImportError;

use crate::support::{self, diagnostics, filtered, listed, open, presented, table_of, titles, try_open};

const START: u64 = 5_000_000_000;
const LINKED: u32 = 1 << 31;
/// `a` is at 0x10, `b` at 0x20, and so on.
const MAP: &str = r#"<event kind="map" object="function" vaddr="0x10" size="16" name="a"/>
<event kind="map" object="function" vaddr="0x20" size="16" name="operator>"/>
<event kind="map" object="function" vaddr="0x30" size="16" name="c"/>"#;

pub type Files = Vec<(String, Vec<u8>)>;

fn packet(kind: u16, after_kind: u32, words: &[u64], rest: &[u8]) -> Vec<u8> {
    let words: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let size = (8 + words.len() + rest.len()) as u16;
    [&size.to_le_bytes()[..], &kind.to_le_bytes(), &after_kind.to_le_bytes(), &words, rest].concat()
}

/// The stack and its run have one id. `flags` holds the language.
fn stack(id: u64, flags: u32, words: &[u64]) -> Vec<u8> {
    let section = [&[(16 + 8 * words.len() as u64) | u64::from(flags) << 32, id], words].concat();
    packet(11, 16, &[&[id], &section[..]].concat(), &[])
}

/// The log's lines for one kind of data. Its own fields follow the common ones, eight bytes each.
fn layout(profile: &str, kind: u16, fields: &[&str]) -> String {
    let all = ["TSTAMP", "THRID", "CPUID", "FRINFO"].iter().chain(fields).zip(1..);
    let field = |(name, place): (_, u32)| format!("<field name=\"{name}\" offset=\"{}\" type=\"INT64\"/>\n", 8 * place);
    format!("<profile {profile}>\n<profpckt kind=\"{kind}\">\n{}", all.map(field).collect::<String>())
}

/// `common` is the microsecond, the tid and the stack.
fn event(kind: u16, [time, tid, stack]: [u64; 3], values: &[u64], text: &str) -> Vec<u8> {
    packet(kind, 0, &[&[START + 1000 * time, tid, 0, stack], values].concat(), text.as_bytes())
}

fn experiment(folder: &str, log: &str, stacks: &[Vec<u8>], data: &[(&str, Vec<Vec<u8>>)]) -> Files {
    let head = "<experiment version=\"12.4\">\n<process pid=\"7\"></process>\n<process>./app%0a%&quot;a&amp;lt;&quot; > b</process>\n";
    let log = format!("{head}<event kind=\"run\" tstamp=\"5.000000000\"/>\n{log}\0\0\0");
    let texts = [("log.xml", log.into_bytes()), ("map.xml", MAP.into()), ("data.frameinfo", stacks.concat())];
    let files = texts.into_iter().chain(data.iter().map(|(name, packets)| (*name, packets.concat())));
    files.map(|(name, bytes)| (format!("{folder}/{name}"), bytes)).collect()
}

/// Each sample is a tid and a stack, and stands for a millisecond.
fn clocked(folder: &str, log: &str, stacks: &[Vec<u8>], samples: &[[u64; 2]]) -> Files {
    let packets = samples.iter().zip(0..).map(|(&[tid, stack], nth)| event(8, [1000 * nth, tid, stack], &[1], ""));
    let log = layout(r#"name="profile" ptimer="1000""#, 8, &["NTICK"]) + log;
    experiment(folder, &log, stacks, &[("profile", packets.collect())])
}

pub fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        archive.start_file(path.replace('/', "\\"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each row with its self and its total.
fn table(archive: &[u8], metric: &str, by: &str, scope: Scope) -> Vec<String> {
    let request = table_of(scope, by);
    let query = AggregateQuery { metrics: vec![metric.into()], ..request.query };
    listed(&Context::new(open(archive)), &TableRequest { query, columns: request.columns[1..].into(), ..request })
}

fn by_name(files: &Files, metric: &str) -> Vec<String> {
    table(&tar(files), metric, "name", Scope::default())
}

fn linked() -> Files {
    let stacks = [stack(1, 1 | LINKED, &[0x31, 2]), stack(2, 1, &[0x22, 0x11, -2i64 as u64]), stack(3, 1, &[0x99])];
    clocked("t.er", "", &stacks, &[[9, 1], [9, 1], [8, 2], [8, 3]])
}

#[test]
fn stacks_follow_their_flows_in_a_tar_or_a_zip() {
    let expected = ["c 2 2", "<Unknown> 1 1", "operator> 1 3", "<Truncated-stack> 0 3", "a 0 3"];
    for archive in [tar(&linked()), zip(&linked())] {
        assert_eq!(table(&archive, "samples", "name", Scope::default()), expected);
        let trace = open(archive);
        assert_eq!((diagnostics(&trace), trace_info(&trace).summary.default_metric), (vec![], "cpu".into()));
        assert_eq!(titles(&trace)[1], "./app \"a&lt;\" > b · pid 7 / Thread 1 · tid 9");
    }
}

#[test]
fn a_circle_of_flows_ends_with_a_diagnostic() {
    let files =
        clocked("t.er", "", &[stack(1, 1 | LINKED, &[0x31, 2]), stack(2, 1 | LINKED, &[0x11, 1])], &[[9, 1], [9, 5]]);
    assert_eq!(by_name(&files, "samples"), ["(no stack) 1 1", "c 1 1", "a 0 1"]);
    assert_eq!(diagnostics(&open(tar(&files))), ["broken-stack×2"]);
}

#[test]
fn descendants_are_numbered_and_threads_too_as_they_are_met() {
    let child =
        |name: &str, stacks: &[Vec<u8>]| clocked(&format!("t.er/{name}.er"), "", stacks, &[[4, 1], [4, 1], [4, 1]]);
    let archive = tar(&[child("_f2", &[stack(1, 1, &[0x11])]), child("_f1", &[]), linked()].concat());
    assert_eq!(table(&archive, "samples", "name", filtered("EXPID == 2")), ["a 3 3"]);
    assert_eq!(table(&archive, "samples", "tid", filtered("THRID IN RANGE(\"1:2+2:1\")")), ["4 3 3", "8 2 2"]);
}

#[test]
fn a_process_can_be_switched_off() {
    let archive = tar(&[linked(), clocked("t.er/_f1.er", "", &[stack(1, 1, &[0x11])], &[[4, 1]])].concat());
    assert_eq!(table(&archive, "samples", "name", Scope { groups_off: vec![0], ..Scope::default() }), ["a 1 1"]);
}

#[test]
fn a_group_opens_what_it_lists_in_its_order() {
    let one = |folder: &str, address| clocked(folder, "", &[stack(1, 1, &[address])], &[[4, 1]]);
    let list = b"#analyzer experiment group\r\n/once/here/c.er/\r\n\r\na.er\r\ngone.er\r\n";
    let group = vec![("runs/both.erg".to_owned(), list.to_vec())];
    let all =
        [one("runs/a.er", 0x11), one("runs/b.er", 0x21), one("runs/c.er", 0x31), one("runs/c.er/_f1.er", 0x31), group];
    let archive = tar(&all.concat());
    assert_eq!(table(&archive, "samples", "name", Scope::default()), ["c 2 2", "a 1 1"]);
    assert_eq!(table(&archive, "samples", "name", filtered("EXPID == 3")), ["a 1 1"]);
    assert_eq!(diagnostics(&open(archive)), ["missing-experiment×1", "unlisted-experiment×1"]);
    assert_eq!(try_open(list).err(), Some(ImportError::LoneGroup));
}

/// Each call is its type, its size and its address.
fn heap_experiment(calls: &[[u64; 3]]) -> Vec<u8> {
    let packets = calls.iter().enumerate().map(|(time, call)| event(5, [time as u64, 9, 1], call, "")).rev().collect();
    let log = layout(r#"name="heaptrace""#, 5, &["HTYPE", "HSIZE", "HVADDR"]);
    tar(&experiment("t.er", &log, &[stack(1, 1, &[0x11])], &[("heaptrace", packets)]))
}

#[test]
fn what_is_never_freed_or_unmapped_has_leaked() {
    let calls =
        [[0, 100, 0x20], [0, 30, 0xb0], [1, 0, 0x20], [1, 0, 0xee], [3, 4096, 0x1000], [4, 1000, 0x1100], [2, 7, 0xb0]];
    let archive = heap_experiment(&calls);
    assert_eq!(table(&archive, "heap.leakedBytes", "HSIZE", Scope::default()), ["4096 3096 3096", "30 30 30", "7 7 7"]);
    let trace = open(archive);
    let live: Vec<_> =
        trace.tracks().find_map(|(_, track)| track.counter()).unwrap().iter().map(|point| point.value).collect();
    assert_eq!(live, [100.0, 130.0, 30.0, 30.0, 4126.0, 3126.0, 3103.0]);
    assert!(diagnostics(&trace).is_empty());
    assert_eq!(
        table(&heap_experiment(&calls), "heap.definitelyLeakedBytes", "HSIZE", Scope::default()),
        ["4096 3096 3096", "7 7 7"]
    );
}

#[test]
fn a_block_that_realloc_took_is_no_leak_and_one_that_it_may_have_taken_is_set_apart() {
    let grown_in_place = [[0, 64, 0x1000], [2, 128, 0x1000], [2, 256, 0x1000]];
    let moved_and_reused = [[0, 50, 0x2000], [2, 500, 0x3000], [0, 20, 0x2010], [1, 0, 0x2010], [1, 0, 0x3000]];
    let sure =
        heap_experiment(&[&[[0, 9, 0x500], [0, 9000, 0x10000]][..], &grown_in_place, &moved_and_reused].concat());
    let sizes = |archive: &Vec<u8>, metric| {
        let rows = table(archive, metric, "HSIZE", Scope::default());
        Vec::from_iter(rows.iter().map(|row| row.split(' ').next().unwrap().parse::<u32>().unwrap()))
    };
    assert_eq!(sizes(&sure, "heap.definitelyLeakedBytes"), [9000, 256, 9]);
    assert_eq!(sizes(&sure, "heap.leakedBytes"), [9000, 256, 128, 64, 50, 9]);
    assert!(diagnostics(&open(sure)).is_empty());

    // The block of 9000 cannot have grown to 500, and that of 30 came later.
    let moved = heap_experiment(&[[0, 9000, 0x10000], [0, 50, 0x2000], [2, 500, 0x3000], [0, 30, 0x4000]]);
    assert_eq!(sizes(&moved, "heap.definitelyLeakedBytes"), [9000, 500, 30]);
    assert_eq!(sizes(&moved, "heap.possiblyLeakedBytes"), [50]);
    assert_eq!(diagnostics(&open(moved)), ["realloc-leaks×1"]);
}

#[test]
fn calls_belong_to_the_opening_that_their_descriptor_had() {
    let calls = [
        ([2, 3, 0, 0], "\"x\""),
        ([1, 3, 10, 0], ""),
        ([2, 4, 0, 3], ""),
        ([3, 3, 0, 0], ""),
        ([1, 4, 5, 0], ""),
        ([1, 3, 2, 0], ""),
        ([6, 4, 9, 0], ""),
    ];
    let packets = calls
        .iter()
        .zip(0..)
        .map(|((call, name), time)| event(19, [time, 9, 1], &[&call[..], &[START]].concat(), name))
        .collect();
    let log = layout(r#"name="iotrace""#, 19, &["IOTYPE", "IOFD", "IONBYTE", "IOOFD", "IORQST", "IOFNAME"]);
    let archive = tar(&experiment("t.er", &log, &[stack(1, 1, &[0x11])], &[("iotrace", packets)]));
    assert_eq!(
        table(&archive, "io.writeBytes", "args.opening", Scope::default()),
        [
            "\"x\" (IOVFD=10, FD=3) 10 10",
            "\"x\" (IOVFD=11, FD=4) 5 5",
            "<pipe(), socket(), or other fds> (IOVFD=5) 2 2"
        ]
    );
    assert_eq!(table(&archive, "io.errorCount", "args.file", Scope::default()), ["\"x\" 1 1"]);
}

#[test]
fn data_whose_layout_lacks_a_field_is_skipped_with_a_diagnostic() {
    let mut files = clocked("t.er", &layout(r#"name="synctrace""#, 2, &["SOBJ"]), &[stack(1, 1, &[0x11])], &[[9, 1]]);
    files.push(("t.er/synctrace".into(), event(2, [9, 9, 1], &[0xabc], "")));
    assert_eq!(diagnostics(&open(tar(&files))), ["missing-field×1"]);
}

#[test]
fn a_wait_counts_whole_microseconds_on_its_lock() {
    let log = layout(r#"name="synctrace""#, 2, &["SRQST", "SOBJ"]);
    let files = experiment(
        "t.er",
        &log,
        &[stack(1, 1, &[0x11])],
        &[("synctrace", vec![event(2, [9, 9, 1], &[START + 1500, 0xabc], "")])],
    );
    assert_eq!(table(&tar(&files), "sync.waitTime", "args.object", Scope::default()), ["0xabc 7000 7000"]);
}

#[test]
fn hardware_counters_give_ipc() {
    let counter = |name: &str, tag: u32| {
        layout(&format!(r#"name="hwcounter" hwcname="{name}" tag="{tag}""#), 7, &["HWCTAG", "HWCINT", "VADDR"])
    };
    let packets = [[0, 400, 64], [1, 1000, 130], [1, 1 << 63, 0]].map(|values| event(7, [1, 9, 1], &values, ""));
    let log = counter("cycles", 0) + &counter("insts", 1);
    let files = experiment("t.er", &log, &[stack(1, 1, &[0x11])], &[("hwcounters", packets.into())]);
    assert_eq!(
        (by_name(&files, "IPC"), diagnostics(&open(tar(&files)))),
        (vec!["a 2.5 2.5".into()], vec!["bad-count×1".into()])
    );
    assert_eq!(table(&tar(&files), "insts", "VADDR >> 6", Scope::default()), ["2 1000 1000"]);
}

#[test]
fn java_is_shown_as_methods_and_its_own_threads_as_one_frame() {
    let log = r#"<profile name="jprofile"/>
<event kind="jthread_start" tstamp="5.000500000" name="main" grpname="main" tid="1"/>
<event kind="jthread_start" tstamp="5.000000000" name="GC" grpname="system" tid="2"/>
<event kind="jthread_start" tstamp="6.000000000" name="DestroyJavaVM" grpname="main" tid="1"/>"#;
    let stacks = [stack(1, 2, &[0, 77, 0, 0]), stack(2, 1, &[0x11])];
    let mut files = clocked("t.er", log, &stacks, &[[1, 2], [1, 1], [2, 1], [1, 2]]);
    let classes =
        [packet(0x0a03, 0, &[1, 0], b"Lx/Y;\0\0\0Y.java\0\0"), packet(0x0b03, 0, &[1, 77], b"f\0\0\0(I[[Lz/S;)V\0")];
    files.push(("t.er/jclasses".into(), classes.concat()));
    assert_eq!(
        by_name(&files, "samples"),
        ["<JVM-System> 2 2", "a 1 1", "x.Y.f(int, z.S[][]) 1 1", "<no Java callstack recorded> 0 1"]
    );
    let in_view = |java| support::table(presented(open(tar(&files)), SymbolOptions { java, ..Default::default() }));
    assert_eq!(in_view(JavaView::Expert).len(), 3);
    assert_eq!(in_view(JavaView::Expert)[..2], ["a 2 2000000 2000000", "x.Y.f(int, z.S[][]) 2 2000000 2000000"]);
    assert_eq!(in_view(JavaView::Machine), ["(no stack) 2 2000000 2000000", "a 2 2000000 2000000"]);
}

#[test]
fn far_fewer_samples_than_cpu_time_get_a_warning() {
    let with_cpu = |milliseconds: u64| {
        let record = |seconds: u64, used: u64| {
            (0..63).flat_map(move |word| {
                match word {
                    1 => seconds,
                    10 => used,
                    _ => 0,
                }
                .to_le_bytes()
            })
        };
        let mut files = clocked("t.er", "", &[stack(1, 1, &[0x11])], &[[9, 1]; 20]);
        files.push(("t.er/overview".into(), record(5, 0).chain(record(6, milliseconds * 1_000_000)).collect()));
        diagnostics(&open(tar(&files)))
    };
    assert_eq!([with_cpu(22), with_cpu(200)], [vec![], vec!["undersampled×1".to_owned()]]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_binary_beside_the_experiment_gives_names_and_lines() {
    #[inline(never)]
    #[rustfmt::skip]
    fn sought() -> u32 { line!() }
    let address = sought as fn() -> u32 as usize as u64;
    let hexadecimal = |digits: &str| u64::from_str_radix(digits, 16).unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mut fields = maps.lines().map(|line| line.split([' ', '-']).collect::<Vec<_>>());
    let found = fields.find(|words| (hexadecimal(words[0])..hexadecimal(words[1])).contains(&address)).unwrap();
    let offset = found.iter().skip(3).find(|word| word.len() == 8).unwrap();
    let map = format!(
        r#"<event kind="map" object="segment" vaddr="0x{}" size="999999999" foffset="+0x{offset}" modes="0x005" name="/bin/app"/>"#,
        found[0]
    );
    let mut files = clocked("t.er", "", &[stack(1, 1, &[address])], &[[9, 1]]);
    files[1].1 = map.into();
    assert_eq!(
        (by_name(&files, "samples"), diagnostics(&open(tar(&files)))),
        (vec!["<static>@0x0 (<app>) 1 1".into()], vec!["missing-binary×1".into()])
    );

    files.push(("app".into(), std::fs::read(std::env::current_exe().unwrap()).unwrap()));
    let row = table(&tar(&files), "samples", "line", Scope::default()).concat();
    assert!(row.ends_with(&format!("gives_names_and_lines::sought (experiments.rs:{}) 1 1", sought())), "{row}");
}

#[test]
fn a_damaged_packet_costs_only_its_block() {
    let mut files = linked();
    let profile = &mut files[3].1;
    let whole = profile.clone();
    profile[48] = 3;
    profile.resize(1 << 16, 0);
    profile.extend(whole);
    let trace = open(tar(&files));
    assert_eq!((trace_info(&trace).summary.metrics[0].total, diagnostics(&trace)), (5.0, vec!["bad-packet×1".into()]));
}

#[test]
fn no_damage_panics_or_makes_up_samples() {
    let whole = tar(&linked());
    let mut opened = 0;
    for seed in 0..1500 {
        let (mut rng, mut files) = (Rng::with_seed(seed), linked());
        for _ in 0..rng.usize(1..6) {
            let bytes = &mut files[rng.usize(..4)].1;
            let place = rng.usize(..bytes.len());
            bytes[place] = [0, 0xff, b'9', rng.u8(..)][rng.usize(..4)];
        }
        let archive = if seed % 4 == 0 { whole[..rng.usize(..whole.len())].into() } else { tar(&files) };
        if let Ok(trace) = try_open(archive) {
            assert!(
                trace_info(&trace).summary.metrics.iter().all(|metric| metric.name != "samples" || metric.total <= 4.0),
                "seed {seed}"
            );
            opened += 1;
        }
    }
    assert!(opened > 750, "only {opened} opened");
}
