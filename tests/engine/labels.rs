//! Generic names with the args that tell their slices apart.

use std::rc::Rc;

use analysis::{context::Context, trace_info::trace_info};
use api::{
    query::{BY_LABEL, NameArg, Scope},
    scene::{Derived, SceneOptions, SceneRequest},
    trace::{TrackId, Window},
};
use view::inputs::in_use;

use crate::support::{args_of, ask, file, filtered, lines, listed, merge, numbers, open, table_of, try_merge};

const TYPES: &str = r#"[{"id":1,"intrinsicName":"any","recursionId":0,"flags":["Any"]},
{"id":2,"symbolName":"Route","unionTypes":[1,1,1],"firstDeclaration":{"path":"/src/routes.ts","start":{"line":3}},"flags":["Union"]}]"#;

fn tsc() -> String {
    file(&[
        r#"X checkSourceFile 0+60 "cat":"check","args":{"path":"/src/routes.ts"}"#,
        r#"X structuredTypeRelatedTo 10+40 "args":{"sourceId":2,"targetId":1}"#,
        r#"X checkSourceFile 60+30 "cat":"check","args":{"path":"/src/a.ts"}"#,
        "X checkSourceFile 90+10",
    ])
}

fn labels(context: Context, name_args: Vec<NameArg>) -> Vec<String> {
    let request = SceneRequest {
        window: Window::whole(100_000),
        width: 4000.0,
        pixel_ratio: 1.0,
        rows: vec![(TrackId { file: 0, index: 0 }, 0..2)],
        search: None,
        scope: None,
        scene_options: SceneOptions::default(),
        derived: Derived { name_args, ..Derived::default() },
    };
    ask(&Rc::new(context), request).names.into_iter().filter(|name| name.contains(' ')).collect()
}

#[test]
fn the_timeline_shows_the_files_arg_unless_the_user_chooses_another() {
    let choice = |name: &str, path: &str| NameArg { name: name.into(), path: path.into() };
    assert_eq!(labels(Context::new(open(tsc())), Vec::new()), ["checkSourceFile routes.ts", "checkSourceFile a.ts"]);
    let chosen = vec![choice("checkSourceFile", ""), choice("structuredTypeRelatedTo", "targetId")];
    assert_eq!(labels(Context::new(open(tsc())), chosen), ["structuredTypeRelatedTo 1"]);
}

#[test]
fn each_label_is_a_row_whose_filter_keeps_its_slices() {
    let context = Context::new(open(tsc()));
    let expected = [
        "structuredTypeRelatedTo 1 40000 40000",
        "checkSourceFile /src/a.ts 1 30000 30000",
        "checkSourceFile /src/routes.ts 1 20000 60000",
        "checkSourceFile 1 10000 10000",
    ];
    assert_eq!(listed(&context, &table_of(Scope::default(), BY_LABEL)), expected);
    for row in lines(&context, &table_of(Scope::default(), BY_LABEL)) {
        let kept = lines(&context, &table_of(filtered(&row.row_key.test), "name"));
        assert_eq!(kept.iter().filter(|row| !row.is_remainder).map(numbers).collect::<Vec<_>>(), [numbers(&row)]);
    }
}

#[test]
fn tscs_types_name_the_ids_of_its_trace() {
    let trace = merge(&[("types.json", 1, TYPES.into()), ("trace.json", 1, tsc())]);
    assert_eq!(
        args_of(&trace, "structuredTypeRelatedTo")[..2],
        ["source=Route, union of 3 types (routes.ts:3)", "target=any"]
    );
    // An export or a link must take both along.
    assert_eq!(
        (trace.files().count(), in_use(&trace_info(&trace).summary.file_infos, false)),
        (1, [vec![0, 1], vec![]])
    );
    assert!(try_merge(&[("types.json", 1, TYPES)]).err().unwrap().contains("together with the trace.json"));
}

#[test]
fn each_project_of_a_build_gets_its_own_types() {
    let files = [
        ("t/trace.1.json", 1, tsc()),
        ("t/trace.2.json", 1, tsc()),
        ("t/types.2.json", 1, TYPES.into()),
        ("t/types.1.json", 1, TYPES.replace("Route", "Page")),
    ];
    let rows = listed(
        &Context::new(merge(&files)),
        &table_of(filtered(r#"trace == "trace.1.json" && has(args.source)"#), "args.source"),
    );
    assert!(rows[0].starts_with("Page, union"), "{rows:?}");
}
