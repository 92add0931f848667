//! ninja's logs.

use analysis::{context::Context, parallelism::parallelism};
use api::{parallelism::WorkDefinition, query::Scope};
use pollster::block_on;

use crate::support::{args_of, diagnostics, file, listed, merge, open, rows, survives_damage, table_of};

/// Each step is the second at which its build began, its times, and its output.
fn log(version: u32, steps: &[(i64, i64, i64, &str)]) -> String {
    let line = |&(origin, start, end, output): &(i64, i64, i64, &str)| {
        let date = (1_800_000_000 + origin) * 1_000_000_000 + 1_000_000 * if version > 5 { start } else { end };
        format!("{start}\t{end}\t{date}\t{output}\t{:016x}\n", 1000 * start + end)
    };
    format!("# ninja log v{version}\n{}", steps.iter().map(line).collect::<String>())
}

const CLEAN: [(i64, i64, i64, &str); 5] =
    [(0, 0, 2, "/src/gen.h"), (0, 0, 2, "gen.h"), (0, 2, 5, "x/a.c.o"), (0, 1, 6, "y/a.c.o"), (0, 6, 20, "app")];

fn steps_by_build(text: &str) -> Vec<u32> {
    open(text).jobs().map(|(_, job, _)| job.steps).collect()
}

#[test]
fn steps_stand_once_in_the_first_free_lane_and_show_the_serial_stretch() {
    for version in 5..=7 {
        let context = Context::new(open(log(version, &CLEAN).replace('\n', "\r\n")));
        assert_eq!(rows(&context.trace), ["gen.h 0-2000, x/a.c.o 2000-5000, app 6000-20000", "y/a.c.o 1000-6000"]);
        assert_eq!((args_of(&context.trace, "gen.h").len(), diagnostics(&context.trace)), (2, vec![]));
        assert_eq!(
            block_on(parallelism(&context, &WorkDefinition::default(), None)).unwrap().by_count,
            [0, 16_000_000, 4_000_000]
        );
    }
}

#[test]
fn each_appended_build_can_be_chosen() {
    // The last has nothing in common with the one before, and its step ends later: only its date tells.
    let text = log(6, &[&CLEAN[..], &[(60, 2, 5, "x/a.c.o"), (60, 5, 9, "app"), (99, 0, 30, "docs")]].concat());
    assert_eq!(steps_by_build(&text), [4, 2, 1]);
    let second = table_of(Scope { jobs: vec![(2, 2)], ..Scope::default() }, "name");
    assert_eq!(listed(&Context::new(open(&text)), &second), ["app 1 4000000 4000000", "x/a.c.o 1 3000000 3000000"]);
    assert_eq!(steps_by_build(&log(5, &[(0, 0, 5, "a"), (-500, 1, 6, "unchanged.h"), (0, 6, 9, "b")])), [3]);
    survives_damage(text.as_bytes(), |at| text.as_bytes()[at - 1..].iter().take(3).any(|&byte| byte == b'\n'));
}

#[test]
fn dates_that_are_an_outputs_own_split_no_build() {
    let generator = log(6, &[(0, 0, 100, "a.o"), (30, 0, 30_000, "made.h"), (0, 30_000, 30_100, "b.o")]);
    let starts_with_old_date = log(5, &[(-500, 0, 1, "unchanged.h"), (0, 0, 5, "a"), (0, 5, 9, "b")]);
    assert_eq!([generator, starts_with_old_date].map(|log| steps_by_build(&log)), [[3], [3]]);
}

#[test]
fn a_compacted_log_from_windows_is_one_build() {
    let line = |(start, end, name): (i64, i64, &str)| {
        format!("{start}\t{end}\t{}\t{name}\t{end:016x}\r\n", 8_000_000_000_000_000 + 10_000 * start)
    };
    let text = format!("# ninja log v6\r\n{}", [(5, 9, "a"), (1, 6, "b"), (3, 7, "c"), (0, 2, "d")].map(line).concat());
    assert_eq!(steps_by_build(&text), [4]);
    assert!(open(&text).jobs().all(|(_, job, _)| job.text.contains("begun 2026-05-")));
}

#[test]
fn a_compacted_log_is_sorted_out_by_its_dates() {
    let text = log(
        7,
        &[(60, 5, 9, "app"), (0, 1, 6, "b"), (0, 0, 2, "a"), (60, 2, 5, "c"), (0, 3, 7, "d"), (90, 0, 4, "app")],
    );
    assert_eq!((steps_by_build(&text), diagnostics(&open(&text))), (vec![3, 2, 1], vec!["rewritten-log×1".into()]));
}

#[test]
fn a_compacted_log_is_known_even_if_no_two_neighbours_are_of_one_build() {
    let steps = [
        (0, 2, 1511, "a"),
        (6, 124, 290, "b"),
        (0, 422, 808, "c"),
        (6, 0, 124, "d"),
        (3, 208, 279, "e"),
        (0, 1, 422, "f"),
        (3, 1, 208, "g"),
    ];
    assert_eq!([5, 7].map(|version| steps_by_build(&log(version, &steps))), [[3, 2, 2]; 2]);
}

#[test]
fn a_compiles_own_trace_starts_with_its_latest_step_and_is_not_busy_twice() {
    let clang = file(&["X ExecuteCompiler 0+2000", r#"X _ 0+2000 "tid":2,"name":"Total ExecuteCompiler""#]);
    let text = log(5, &[&CLEAN[..], &[(60, 3, 6, "x/a.c.o")]].concat());
    let trace = merge(&[("out/.ninja_log", 1, &text), ("out/x/a.c.json", 1, &clang), ("out/y/a.c.json", 1, &clang)]);
    let second_build = trace.jobs().nth(1).unwrap().2.start;
    assert_eq!(
        trace.file_infos.iter().map(|file_info| file_info.start).collect::<Vec<_>>(),
        [0, second_build, 1_000_000]
    );
    assert_eq!(block_on(parallelism(&Context::new(trace), &WorkDefinition::default(), None)).unwrap().threads, 2);
    assert!(
        !merge(&[(".ninja_log", 1, &text), ("a.c.json", 1, &clang)]).file_infos[1].is_in_step,
        "two steps fit its name"
    );
}

#[test]
fn steps_that_are_written_a_little_late_are_of_the_same_build() {
    let first = [(0, 0, 900, "a.o"), (0, 2, 1210, "b.o"), (0, 3, 1204, "c.o"), (0, 1211, 2105, "app")];
    let again = [(60, 0, 510, "b.o"), (60, 1, 502, "c.o"), (60, 511, 900, "app")];
    let others = [(90, 0, 310, "d.o"), (90, 1, 302, "e.o")];
    for version in [5, 7] {
        for (later, expected) in [(&[][..], &[4][..]), (&again, &[4, 3]), (&others, &[4, 2])] {
            let text = log(version, &[&first, later].concat());
            assert_eq!((steps_by_build(&text), diagnostics(&open(&text))), (expected.to_vec(), vec![]), "{text}");
        }
    }
    let undated = "# ninja log v5\n0\t900\t0\ta\t1\n901\t1800\t0\tb\t2\n902\t1795\t0\tc\t3\n0\t1790\t0\td\t4\n";
    assert_eq!(steps_by_build(undated), [3, 1]);
}
