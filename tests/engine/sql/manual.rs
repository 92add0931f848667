//! docs/sql.md against the product.

use api::sql::SchemaRequest;
use itertools::Itertools;

use super::{example, rows};
use crate::support::ask;

const MANUAL: &str = include_str!("../../../docs/sql.md");

const EXAMPLES: [(&str, &str); 5] = [
    ("*A slow web page*", "page.json.gz"),
    ("*PyTorch on four ranks*", "ranks.tar.gz"),
    ("*Requests to a shop*", "shop.otlp.pb.gz"),
    ("*A slow service*", "service.perf.txt.gz"),
    ("*Counting words*", "words.tar.gz"),
];

#[test]
fn each_recipe_gives_its_recorded_answer() {
    let (contexts, mut answers) = (EXAMPLES.map(|(_, file)| example(file)), String::new());
    let recipes = MANUAL
        .split("\n## ")
        .find(|section| section.starts_with("Recipes"))
        .unwrap()
        .split("\n**")
        .skip(1)
        .collect_vec();
    assert_eq!(recipes.len(), 10);
    for recipe in recipes {
        let (text, sql) = recipe.split_once("```sql").unwrap();
        let context = &contexts[EXAMPLES.iter().position(|(title, _)| text.contains(title)).unwrap()];
        let rows = rows(context, sql.trim().trim_end_matches('`'));
        assert!(!rows.is_empty(), "{text}");
        answers += &format!(
            "{}: {} rows\n  {}\n",
            text.split("**").next().unwrap(),
            rows.len(),
            rows.iter().take(3).join("\n  ")
        );
    }
    expect_test::expect_file!["../../snapshots/sql-recipes.txt"].assert_eq(&answers);
}

/// The names in backticks in the last cell of a table's line, with those of any table that it refers to.
fn documented(table: &str) -> Vec<&'static str> {
    let line = MANUAL
        .lines()
        .find(|line| [format!("| `{table}` |"), format!("| `{table}(")].iter().any(|start| line.starts_with(start)));
    let cell = line.unwrap_or_else(|| panic!("{table} is missing")).rsplit(" | ").next().unwrap();
    let mut names = cell.split('`').skip(1).step_by(2);
    let inherited = if cell.starts_with("Those of") { documented(names.next().unwrap()) } else { Vec::new() };
    inherited.into_iter().chain(names).collect()
}

#[test]
fn it_lists_every_table_with_its_columns() {
    for table in ask(&example("pipeline.json.gz"), SchemaRequest).tables {
        let common = if ["args", "trace_bounds"].contains(&&*table.name) { &[][..] } else { &["file", "side"] };
        let listed = documented(&table.name).into_iter().chain(common.iter().copied()).sorted().collect_vec();
        assert_eq!(table.columns.iter().sorted().collect_vec(), listed, "{}", table.name);
    }
}
