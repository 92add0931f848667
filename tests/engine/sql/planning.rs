//! Filtering, sorting and indexing in the virtual tables, against SQLite's own on a plain copy of each.

use std::rc::Rc;

use analysis::context::Context;
use api::sql::Value;
use fastrand::Rng;
use itertools::Itertools;

use super::{context, example, rows, try_query};
use crate::{generate::messy_events, support::trace};

fn literal(value: &Value) -> String {
    value.as_text().map_or_else(|| value.to_string(), |text| format!("'{}'", text.replace('\'', "''")))
}

/// `values` are of the column.
fn condition(rng: &mut Rng, column: &str, values: &[&Value]) -> String {
    let mut operand = || match (rng.u32(..12), values[rng.usize(..values.len())]) {
        (0, value) => format!("'{}'", value.to_string().replace('\'', "")),
        (1, Value::Integer(number)) => format!("{number}.5"),
        (2, _) => ["NULL", "1e300", "-9223372036854775808", "x'61'", "7", "''"][rng.usize(..6)].into(),
        (3, value) => format!("(SELECT {})", literal(value)),
        (_, value) => literal(value),
    };
    let (a, b) = (operand(), operand());
    let start: String = a.chars().filter(char::is_ascii_alphanumeric).take(1).collect();
    match rng.u32(..14) {
        0 => format!("{column} IN ({a}, {b})"),
        1 => format!("{column} BETWEEN {a} AND {b}"),
        2 => format!("{column} IS {}NULL", ["", "NOT "][rng.usize(..2)]),
        3 => format!("{column} LIKE '{}%'", start.to_uppercase()),
        4 => format!("{column} GLOB '{}{start}*'", ["", "*"][rng.usize(..2)]),
        5 => format!("{column} REGEXP '{start}.'"),
        6 => format!("{column} {} upper({a}) COLLATE NOCASE", ["=", "!=", "<"][rng.usize(..3)]),
        7 => format!("({column} = {a} OR {column} > {b})"),
        _ => format!("{column} {} {a}", ["=", "=", "!=", "<", "<=", ">", ">=", "IS"][rng.usize(..8)]),
    }
}

/// `key` tells the table's rows apart.
fn compare(context: &Rc<Context>, table: &str, key: &str, rng: &mut Rng) {
    let all = try_query(context, &format!("SELECT * FROM {table}")).unwrap();
    assert!(all.rows().len() > 3, "{table}");
    let mut with_rows = 0;
    for _ in 0..60 {
        let column = |rng: &mut Rng| rng.usize(..all.columns.len());
        let conditions = |rng: &mut Rng| {
            let one = |_| {
                let column = column(rng);
                condition(rng, &format!("a.{}", all.columns[column]), &all.rows().map(|row| &row[column]).collect_vec())
            };
            ["1".to_owned()].into_iter().chain((0..1 + all.rows().len() % 2).map(one)).join(" AND ")
        };
        let ([first, second], filter) = ([(); 2].map(|()| &all.columns[column(rng)]), conditions(rng));
        let [down, also_down] = [(); 2].map(|()| ["", "DESC"][rng.usize(..2)]);
        let query = match rng.u32(..5) {
            0 => format!("SELECT {key} FROM T a WHERE {filter} ORDER BY {first} {down}, {second} {also_down}, {key}"),
            1 => format!(
                "SELECT {key} FROM T a WHERE {filter} ORDER BY {first} {down}, {key} LIMIT {} OFFSET {}",
                rng.u32(..9),
                rng.u32(..3)
            ),
            2 => {
                format!("SELECT {first}, {second}, count(*) FROM T a WHERE {filter} GROUP BY 1, 2 ORDER BY 1 {down}, 2")
            }
            3 => format!("SELECT count(*) FROM (SELECT DISTINCT {first} FROM T a WHERE {filter})"),
            _ => format!(
                "SELECT count(*) FROM (SELECT * FROM T ORDER BY {key} LIMIT 60) b CROSS JOIN T a ON a.{first} = b.{first} WHERE {filter}"
            ),
        };
        let on = |name: &str| query.replace(" T ", &format!(" {name} "));
        let found = rows(context, &on(table));
        assert_eq!(
            found,
            rows(context, &format!("CREATE TABLE plain AS SELECT * FROM {table}; {}", on("plain"))),
            "{}",
            on(table)
        );
        with_rows += usize::from(found.iter().any(|row| row != "0"));
    }
    assert!(with_rows > 10, "{table}");
}

#[test]
fn random_queries_give_what_they_give_on_a_copy() {
    let mut rng = Rng::with_seed(1);
    for count in [401, 600] {
        let messy = context(trace(&messy_events(&mut rng, count)));
        for (table, key) in
            [("slice", "id"), ("thread_slice", "id"), ("counter", "id"), ("track", "id"), ("args", "arg_set_id, key")]
        {
            compare(&messy, table, key, &mut rng);
        }
    }
    let lock = context(crate::support::open(include_bytes!("../../fixtures/findings/cpu.perf.txt.gz")));
    ["sched", "thread_state", "sample", "stack"].into_iter().for_each(|table| compare(&lock, table, "id", &mut rng));
}

#[test]
fn the_first_rows_of_a_long_table_are_those_of_a_full_sort() {
    let mut rng = Rng::with_seed(2);
    let context = context(trace(&messy_events(&mut rng, 12_000)));
    for order in ["dur DESC", "dur", "ts DESC", "ts", "parent_id", "parent_id DESC", "name DESC"] {
        let query = |limit: &str| rows(&context, &format!("SELECT id FROM slice ORDER BY {order}, id DESC {limit}"));
        assert_eq!(query("LIMIT 7 OFFSET 2"), query("")[2..9], "{order}");
    }
}

#[test]
fn depth_self_time_ancestors_and_descendants_follow_from_the_parents() {
    let messy = context(trace(&messy_events(&mut Rng::with_seed(3), 1500)));
    // The page has samples among its slices, and the shop has spans, whose children may overlap.
    for (context, children_nest) in
        [(messy, true), (example("page.json.gz"), true), (example("shop.otlp.pb.gz"), false)]
    {
        let tables = "CREATE TABLE s AS SELECT id, parent_id, depth, dur, self_dur FROM slice; CREATE INDEX i ON s(id);
            CREATE TABLE pairs AS WITH RECURSIVE up(id, ancestor) AS (SELECT id, parent_id FROM s WHERE parent_id NOTNULL
              UNION ALL SELECT up.id, s.parent_id FROM up JOIN s ON s.id = ancestor WHERE s.parent_id NOTNULL) SELECT * FROM up;";
        let same = |a: &str, b: &str| {
            let [a, b] = [a, b].map(|query| rows(&context, &format!("{tables} {query} ORDER BY 1, 2")));
            assert!(!a.is_empty() && a == b, "{:?}", a.iter().zip(&b).find(|(a, b)| a != b));
        };
        same("SELECT * FROM pairs", "SELECT s.id, a.id FROM s, ancestor_slice(s.id) a");
        same("SELECT * FROM pairs", "SELECT d.id, s.id FROM s, descendant_slice(s.id) d");
        same("SELECT id, count(*) FROM pairs GROUP BY id", "SELECT id, depth FROM s WHERE depth > 0");
        if children_nest {
            let sums = "SELECT parent_id AS id, sum(dur) AS time, min(dur) AS least FROM s GROUP BY 1";
            let of = |time: &str| {
                format!(
                    "SELECT id, {time} FROM s LEFT JOIN ({sums}) USING (id) WHERE dur >= 0 AND ifnull(least, 0) >= 0"
                )
            };
            same(&of("self_dur"), &of("dur - ifnull(time, 0)"));
        }
    }
}
