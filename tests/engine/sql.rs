//! SQL: the tables' contents, Perfetto's dialect, and what a query may not do.

mod manual;
mod planning;
mod tracks;

use std::rc::Rc;

use analysis::context::Context;
use api::sql::{ResultOrder, SchemaRequest, SqlCsvRequest, SqlError, SqlRequest, SqlResult};
use itertools::Itertools;
use model::Trace;
use view::sql::completion::complete;

use crate::{
    formats::{files_in, fixtures},
    support::{ask, file, merge, named, open, trace},
};

pub fn context(trace: Trace) -> Rc<Context> {
    Rc::new(Context::new(trace))
}

pub fn example(name: &str) -> Rc<Context> {
    context(merge(&[(
        name,
        1,
        std::fs::read(format!("{}/assets/examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
    )]))
}

/// A slow machine must not run into the limit.
pub fn try_query(context: &Rc<Context>, sql: &str) -> Result<SqlResult, SqlError> {
    ask(context, SqlRequest { time_limit: 600, ..SqlRequest::new(sql) })
}

/// Each row with blanks between its values.
pub fn rows(context: &Rc<Context>, sql: &str) -> Vec<String> {
    let result = try_query(context, sql).unwrap_or_else(|error| panic!("{sql}\n{}", error.located(sql)));
    result.rows().map(|row| row.iter().join(" ")).collect()
}

fn failure(context: &Rc<Context>, sql: &str) -> String {
    try_query(context, sql).unwrap_err().located(sql)
}

fn mixed() -> Rc<Context> {
    context(trace(&[
        r#"X a 10+10 "tid":2,"cat":"c","tdur":4,"args":{"n":1,"w":2.0,"b":true,"z":null,"o":{"k":[1,[2],{"q":"x"}]},"e":{},"a.b":7}"#,
        r#"i first 10 "tid":2"#,
        r#"i within 12 "tid":2"#,
        r#"i last 20 "tid":2"#,
        r#"i global 12 "s":"g""#,
        r#"B b 10 "args":{"x":1,"y":1}"#,
        r#"E _ 15 "args":{"x":2,"u":3}"#,
        "B open 16",
        "X inner 17+1",
        r#"C queue 11 "args":{"value":1,"dogs":2}"#,
        r#"M thread_name 0 "tid":2,"args":{"name":"two"}"#,
    ]))
}

/// The expected rows of this test and the next are those of Perfetto v52.
#[test]
fn slices_threads_and_counters_are_as_in_perfetto() {
    let context = mixed();
    let slices = "SELECT s.name, s.ts, s.dur, s.depth, p.name, s.category FROM slice s LEFT JOIN slice p ON p.id = s.parent_id ORDER BY 1";
    let expected = [
        "a 10000 10000 0 NULL c",
        "b 10000 5000 0 NULL NULL",
        "first 10000 0 1 a NULL",
        "global 12000 0 0 NULL NULL",
        "inner 17000 1000 1 open NULL",
        "last 20000 0 0 NULL NULL",
        "open 16000 -1 0 NULL NULL",
        "within 12000 0 1 a NULL",
    ];
    assert_eq!(rows(&context, slices), expected);
    assert_eq!(
        rows(&context, "SELECT tid, name, is_main_thread, is_idle FROM thread ORDER BY 1"),
        ["0 NULL 1 1", "1 NULL 1 0", "2 two 0 0"]
    );
    let counters = "SELECT name, value FROM counter JOIN counter_track t ON t.id = track_id ORDER BY 1";
    assert_eq!(rows(&context, counters), ["queue dogs 2", "queue value 1"]);
    assert_eq!(rows(&context, "SELECT * FROM trace_bounds"), ["10000 20000"]);
    assert_eq!(
        rows(&context, "SELECT name FROM descendant_slice((SELECT id FROM slice WHERE name = 'a'))"),
        ["first", "within"]
    );
    assert_eq!(
        rows(&context, "SELECT count(*) FROM ancestor_slice(NULL) UNION ALL SELECT count(*) FROM ancestor_slice(999)"),
        ["0", "0"]
    );
}

#[test]
fn args_are_as_in_perfetto() {
    let context = mixed();
    let expected = [
        "args.a.b args.a.b int 7",
        "args.b args.b bool true",
        "args.n args.n int 1",
        "args.o.k[0] args.o.k int 1",
        "args.o.k[1][0] args.o.k int 2",
        "args.o.k[2].q args.o.k.q string x",
        "args.u args.u int 3",
        "args.w args.w real 2.0",
        "args.x args.x int 2",
        "args.y args.y int 1",
    ];
    assert_eq!(rows(&context, "SELECT key, flat_key, value_type, display_value FROM args ORDER BY 1"), expected);
    let agree =
        "SELECT count(*) FROM args WHERE extract_arg(arg_set_id, key) IS coalesce(int_value, real_value, string_value)";
    assert_eq!(rows(&context, agree), ["10"]);
    assert_eq!(
        rows(&context, "SELECT extract_arg(arg_set_id, 'args.o'), args ->> '$.o.k[1]' FROM slice WHERE name = 'a'"),
        ["NULL [2]"]
    );
    assert_eq!(rows(&context, "SELECT args FROM slice WHERE name = 'b'"), [r#"{"y":1,"x":2,"u":3}"#]);
}

#[test]
fn a_switch_keeps_the_kernels_state_and_priority() {
    let switch = |time: u32, left: (&str, u32), state: &str, came: (&str, u32), priority: u32| {
        format!(
            "{0}-{1} [000] d..3 1.00000{time}: sched_switch: prev_comm={0} prev_pid={1} prev_prio=120 prev_state={state} ==> next_comm={2} next_pid={3} next_prio={priority}\n",
            left.0, left.1, came.0, came.1
        )
    };
    let (idle, a, b) = (("swapper/0", 0), ("a", 5), ("b", 6));
    let text = [
        "# tracer: nop\n".into(),
        switch(0, idle, "R", a, 100),
        switch(1, a, "R+", b, 49),
        switch(3, b, "D|K", a, 100),
        "a-5 [000] d..3 1.000004: sched_waking: comm=b pid=6 prio=49 target_cpu=000\n".into(),
        switch(5, a, "I", b, 49),
        switch(6, b, "S", idle, 120),
        switch(9, idle, "R", a, 100),
    ];
    let context = context(open(text.concat()));
    let runs =
        "SELECT ts - trace_start(), dur, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY ts";
    assert_eq!(
        rows(&context, runs),
        [
            "0 1000 5 R+ 100",
            "1000 2000 6 DK 49",
            "3000 2000 5 I 100",
            "5000 1000 6 S 49",
            "6000 3000 0 R 120",
            "9000 -1 5 NULL 100"
        ]
    );
    let states = "SELECT s.state, s.dur, s.cpu, w.state, (SELECT name FROM thread WHERE utid = s.waker_utid)
        FROM thread_state s JOIN thread USING (utid) LEFT JOIN thread_state w ON w.id = s.waker_id WHERE tid = 6 ORDER BY s.ts";
    let expected = [
        "Running 2000 0 NULL NULL",
        "DK 1000 NULL NULL NULL",
        "R 1000 NULL Running a",
        "Running 1000 0 NULL NULL",
        "S -1 NULL NULL NULL",
    ];
    assert_eq!(rows(&context, states), expected);

    // Perfetto would count the time after this wakeup as sleep.
    let older = self::context(open(text.concat().replace("sched_waking", "sched_wakeup")));
    assert_eq!(rows(&older, states), expected);
}

#[test]
fn samples_have_their_stacks_files_and_sides() {
    let context = context(merge(&[("old", 0, "main;parse 3\n"), ("new", 1, "main;parse;lex 5\nmain 2\n")]));
    assert_eq!(
        rows(&context, "SELECT side, file, name, stack, samples FROM sample ORDER BY samples"),
        ["current new main main 2", "baseline old parse main;parse 3", "current new lex main;parse;lex 5"]
    );
    let frames = "SELECT k.depth, f.name FROM sample s, stack_frames(s.stack_id) k JOIN frame f ON f.id = k.frame_id WHERE s.name = 'lex' ORDER BY 1";
    assert_eq!(rows(&context, frames), ["0 main", "1 parse", "2 lex"]);
}

#[test]
fn files_are_on_one_clock_as_on_the_timeline() {
    let context = context(merge(&[("old", 0, file(&["X a 500+1", "X b 503+1"])), ("new", 1, file(&["X a 100+1"]))]));
    assert_eq!(
        rows(&context, "SELECT side, name, ts FROM slice ORDER BY 1, 2"),
        ["baseline a 100000", "baseline b 103000", "current a 100000"]
    );
}

#[test]
fn every_format_has_all_its_events_in_the_tables_and_its_examples_run() {
    for (name, bytes) in fixtures().into_iter().chain(files_in("tests/fixtures/recordings")) {
        let context = context(open(bytes));
        let (schema, file) = (ask(&context, SchemaRequest), context.trace.file_at(0));
        assert!(!schema.examples.is_empty(), "{name}");
        schema.examples.iter().for_each(|example| _ = rows(&context, &example.sql));
        for table in schema.tables.iter().filter(|table| table.parameter.is_none()) {
            let columns = table.columns.iter().map(|column| format!("\"{column}\"")).join(", ");
            assert_eq!(
                rows(&context, &format!("SELECT {columns} FROM {} LIMIT 300", table.name)).is_empty(),
                table.is_empty,
                "{name} {}",
                table.name
            );
        }
        let counts = "SELECT count(*) FROM slice WHERE dur != 0 UNION ALL SELECT count(*) FROM slice UNION ALL SELECT count(*) FROM counter";
        let [long, all, points] =
            rows(&context, counts).iter().map(|count| count.parse::<u64>().unwrap()).collect_array().unwrap();
        assert!(long <= file.totals.slices && file.totals.slices + file.totals.instants <= all, "{name}");
        assert_eq!(points, file.totals.counter_points, "{name}");
        let has_samples =
            schema.tables.iter().any(|table| table.name == "sample" && table.columns.contains(&"samples".into()));
        if let Some(metric) = file.metrics.list.iter().find(|metric| metric.name == "samples" && has_samples) {
            assert_eq!(rows(&context, "SELECT sum(samples) FROM sample"), [metric.total.to_string()], "{name}");
        }
    }
}

#[test]
fn perfettos_statements_run_or_are_named_as_missing() {
    let context = mixed();
    let sql = "INCLUDE PERFETTO MODULE slices.with_context; -- ;
        CREATE PERFETTO TABLE t(name STRING, n LONG) AS SELECT ';', 1;
        CREATE OR REPLACE PERFETTO TABLE t AS SELECT name FROM thread_slice WHERE thread_name = 'two' AND dur > 0;
        CREATE PERFETTO INDEX i ON t(name);\u{a0}
        SELECT name, time_to_us(1500), time_from_ms(2), str_split('a.b', '.', 1), regexp_extract('abc', 'a(.)') FROM t;";
    assert_eq!(rows(&context, sql), ["a 1 2000000 b b"]);
    for (sql, start) in [
        ("SELECT * FROM t", "Line 1, column 15: no such table: t"),
        ("SELECT 'é';\nSELECT 'é', thread_ts FROM slice", "Line 2, column 13: no such column: thread_ts"),
        ("CREATE PERFETTO VIEW v(a LONG) AS SELECT FROM", "Line 1, column 42: near \"FROM\""),
        (
            "INCLUDE PERFETTO MODULE android.startup",
            "Line 1, column 25: Spanloom does not have the module android.startup.",
        ),
        ("SELECT cast_int!(1)", "Line 1, column 8: Spanloom does not have macros"),
        ("CREATE VIRTUAL TABLE j USING SPAN_JOIN(a, b)", "Line 1, column 30: Spanloom does not have SPAN_JOIN."),
        (
            "CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT 1",
            "Line 1, column 1: Spanloom does not have CREATE PERFETTO FUNCTION.",
        ),
        ("SELECT * FROM slice WHERE name REGEXP '('", "bad regular expression"),
    ] {
        assert!(failure(&context, sql).starts_with(start), "{}", failure(&context, sql));
    }
}

#[test]
fn a_query_cannot_change_the_trace_or_reach_outside() {
    let (context, path) = (mixed(), std::env::temp_dir().join(format!("spanloom-{}.db", std::process::id())));
    for sql in [
        "DELETE FROM slice".into(),
        "UPDATE thread SET name = 'x'".into(),
        "DROP TABLE slice".into(),
        "PRAGMA hard_heap_limit = 0".into(),
        "SELECT load_extension('x')".into(),
        format!("ATTACH '{}' AS other", path.display()),
        format!("VACUUM INTO '{}'", path.display()),
    ] {
        assert!(try_query(&context, &sql).is_err(), "{sql}");
    }
    assert!(!path.exists());
    assert_eq!(rows(&context, "CREATE TABLE slice AS SELECT 1; SELECT count(*) FROM slice"), ["1"]);
    assert_eq!(rows(&context, "SELECT count(*) FROM slice"), ["8"]);
}

#[test]
fn an_endless_query_is_stopped() {
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    assert!(ask(&mixed(), SqlRequest { time_limit: 0, ..SqlRequest::new(sql) }).unwrap_err().is_timeout);
}

#[test]
fn a_row_leads_to_its_event_only_if_it_has_its_id() {
    let context = mixed();
    let events = |sql| try_query(&context, sql).unwrap().events;
    let [inner, open] = ["inner", "open"].map(|name| Some(named(&context.trace, name)));
    assert_eq!(events("SELECT name, x FROM (SELECT name, id AS x FROM thread_slice) WHERE name = 'inner'"), [inner]);
    assert_eq!(events("SELECT parent_id FROM slice WHERE name IN ('open', 'inner') ORDER BY ts"), [None, open]);
    assert_eq!(events("SELECT id FROM thread"), []);
    let union = events("SELECT id, ts FROM slice WHERE name = 'inner' UNION ALL SELECT id, ts FROM counter");
    assert!(union.iter().flatten().count() > 0);
    assert!(
        union[0].is_none_or(|event| Some(event) == inner)
            && union[1..].iter().flatten().all(|event| context.trace.slice(*event).is_none())
    );
}

#[test]
fn a_partial_result_is_sorted_whole_and_csv_keeps_text_inert() {
    let context = context(trace(&["X =cmd 0+1", "X b 1+3", "X c 4+2"]));
    let order = Some(ResultOrder { column: 1, is_descending: true });
    let request = SqlRequest { order, ..SqlRequest::new("SELECT name, dur, NULL AS none FROM slice -- all") };
    let first = ask(&context, SqlRequest { max_rows: Some(1), ..request.clone() }).unwrap();
    assert_eq!((first.values[0].as_text(), first.is_truncated), (Some("b"), true));
    let csv = ask(&context, SqlCsvRequest(request)).unwrap();
    assert_eq!(csv, "\u{feff}\"name\",\"dur\",\"none\"\n\"b\",3000,\"\"\n\"c\",2000,\"\"\n\"'=cmd\",1000,\"\"\n");
}

#[test]
fn completion_knows_tables_aliases_and_functions() {
    let schema = ask(&mixed(), SchemaRequest);
    let offered = |sql: &str| {
        let items = complete(&sql.replace('|', ""), sql.find('|').unwrap(), &schema).items;
        items.into_iter().map(|(text, _)| text).join(" ")
    };
    assert_eq!(offered("SELECT * FROM thread_s|"), "thread_slice thread_state");
    assert_eq!(offered("SELECT t.is| FROM slice JOIN thread AS t"), "is_main_thread is_idle");
    assert_eq!(offered("SELECT sel| FROM slice"), "self_dur SELECT");
    assert_eq!(offered("SELECT extr|"), "extract_arg(");
    assert_eq!([offered("SELECT 'na|'"), offered("SELECT name| FROM slice")], ["", ""]);
}
