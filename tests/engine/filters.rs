//! The filter language.

use analysis::{
    context::Context,
    event::{details::event_details, kept::kept_by},
    expr::check::check_expression,
    scene::build_scene,
    tables::page::table_page,
};
use api::{
    expr::{ExpressionRole, arg_test},
    query::{QueryError, Scope},
    scene::{RowContent, SceneRequest},
    table::{Column, SortOrder, TableKind},
    trace::{EventId, Window},
};
use pollster::block_on;

use crate::support::*;

fn shop() -> Context {
    Context::new(trace(&[
        r#"X main 0+9000 "tid":7,"cat":"app""#,
        r#"X gemm_big 1000+6000 "tid":7,"args":{"stream":8,"Input Dims":[[32,64]],"user":{"name":"ada \"a\""},"ok":true}"#,
        r#"X copy 2000+500 "tid":7,"cat":"disk","args":{"stream":"9","bytes":5000,"cpu":3}"#,
        r#"B gemm_small 7500 "tid":7"#,
        r#"E gemm_small 8000 "tid":7,"args":{"stream":8,"ratio":0.5}"#,
        r#"X flush 0+2000000 "tid":2,"cat":"disk""#,
        r#"M thread_name 0 "tid":2,"args":{"name":"writer"}"#,
    ]))
}

/// The names of the events that are kept, in time order.
fn kept(context: &Context, scope: Scope) -> String {
    let mut request = request(scope, "", TableKind::Events(String::new()));
    request.order = SortOrder::smallest(Column::Start);
    lines(context, &request).into_iter().map(|line| line.row_key.name).collect::<Vec<_>>().join(" ")
}

const ALL: &str = "flush main gemm_big copy gemm_small";

#[test]
fn filters_keep_what_they_say() {
    let context = shop();
    for (filter, expected) in [
        (r#"name ~ "^gemm" && dur > 5ms"#, "gemm_big"),
        ("args.stream == 8", "gemm_big gemm_small"),
        ("args.stream > 8", "copy"),
        (r#"tid == 2 || cat == "disk""#, "flush copy"),
        (r#"thread == 'writer' or not DUR >= 0.5 ms"#, "flush"),
        (r#"args["Input Dims"][0][1] == 64 && args.user.name == "ada \"a\"" && args.ok == true"#, "gemm_big"),
        ("args.ratio * 4 == 2", "gemm_small"),
        ("ts >= 2ms && end < 8ms && depth == 2 && size > 4KiB && cpu == 3", "copy"),
        ("tid IN (1, 2)", "flush"),
        (r#"tid in RANGE("2:all+1:-1,3-7") && second == 0 && depth == 0"#, "main"),
        // The stack.
        (r#"stack ~ "big$""#, "gemm_big copy"),
        (r#"stack != "main""#, "flush"),
        (r#"("main", "copy") IN stack"#, "copy"),
        (r#"("main", "copy") ORDERED IN stack"#, ""),
        (r#"(FNAME("m.*"), FNAME("gemm_b.g")) ORDERED IN USTACK"#, "gemm_big copy"),
        (r#"FNAME("gemm") SOME IN USTACK"#, ""),
        (r#"(LEAF IN FNAME("gemm.*")) && THRID == 2"#, "gemm_big gemm_small"),
        ("THRID IN (1) && TSTAMP < 1 && EVT_TIME > 1s", "flush"),
        // What an event lacks.
        ("args.stream != 8", "copy"),
        ("!(args.stream == 8)", "flush main copy"),
        (r#"cat !~ "disk""#, "main"),
        ("args.nothing + 1 > 0 || has(args.ok)", "gemm_big"),
        ("HSIZE > 5", ALL),
        ("!(HSIZE > 5)", ALL),
        ("CPUID == 4", "flush main gemm_big gemm_small"),
        ("HSIZE > 5 && tid == 2", "flush"),
        ("HAS_PROP(HSIZE)", ""),
        // Arithmetic is C's.
        ("1 + 2 * 3 == 7 && (1 || 0 && 0) && -1 < 0 && 7 / 2 == 3 && 7.0 / 2 == 3.5", ALL),
        ("1 << 2 + 1 == 8 && (6 & 3 | 8 ^ 1) == 11 && ~0 == -1 && 010 == 0x8 && 1e3 == 1us && 5 / 0 == 0", ALL),
        ("(tid == 2 ? 1 : tid == 7 ? 0 : 1) && TRUE", "flush"),
    ] {
        assert_eq!(kept(&context, filtered(filter)), expected, "{filter}");
    }
}

#[test]
fn a_bad_filter_is_refused_with_its_column() {
    let context = shop();
    for (filter, expected) in [
        ("dur >", "Column 6: Something is missing"),
        ("näme == 1", "Column 1: There is no field “näme”"),
        (r#""é" == name && dur = 5"#, "Column 20: Use =="),
        (r#"name ~ "(""#, "Column 8: Invalid regular expression"),
        (r#"name == "a"#, "Column 9: This \" is never closed"),
        ("dur > 5parsecs", "Column 7: “5parsecs” is not a number"),
        ("1ms < dur < 5ms", "Column 11: Join two comparisons"),
        ("name > 5", "Column 6: This compares a string with a number"),
        ("(dur > 1", "Column 9: Expected “)”"),
        ("stack", "Column 1: A list needs a comparison"),
        ("tid IN 1, 2", "Column 9: A list needs brackets"),
        (&"(".repeat(100_000), "Column 61: This nests too deeply"),
        (&"1+".repeat(100_000), "Column 800: There are too many operators"),
        (&format!("({}1) IN stack", "FNAME('a'),".repeat(500)), "Column 4391: There are too many operators"),
        ("name ~ 'a{300}{300}'", "Column 8: Invalid regular expression"),
    ] {
        let Err(QueryError::Filter(error)) = block_on(table_page(&context, &table_of(filtered(filter), "name"))) else {
            panic!("{filter}")
        };
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn any_jumble_of_tokens_is_answered_or_refused() {
    let words = r#"( ) , ! ~ - * / % << ? : == < && in some ordered name dur stack args.stream [ ] "a" 0 1.5 0xffffffffffffffff has( FNAME( é " ` ="#;
    let (words, mut rng, context, mut answered): (Vec<_>, _, _, _) =
        (words.split(' ').collect(), fastrand::Rng::with_seed(12), shop(), 0);
    for _ in 0..20_000 {
        let text = (0..rng.usize(1..6))
            .map(|_| words[rng.usize(..words.len())])
            .collect::<Vec<_>>()
            .join(["", " "][rng.usize(..2)]);
        let (error, _) = block_on(check_expression(&context, &text, rng.usize(..20), ExpressionRole::Filter, &[]));
        assert_eq!(
            block_on(table_page(&context, &table_of(filtered(&text), "name"))).err(),
            error.clone().map(QueryError::Filter)
        );
        answered += usize::from(error.is_none());
    }
    assert!(answered > 500, "{answered}");
}

#[test]
fn a_kept_slice_has_the_figures_that_it_has_without_a_filter() {
    assert_eq!(
        listed(&shop(), &table_of(filtered(r#"name == "gemm_big""#), "name")),
        ["gemm_big 1 5500000 6000000", "(children that are filtered out) 0 500000 500000"]
    );
}

#[test]
fn the_test_of_every_row_keeps_just_that_row() {
    let context = shop();
    let groupings =
        "name category thread process cpu second duration size args.stream args.user.name args.ok dur>1ms ts/2ms";
    for by in groupings.split(' ') {
        for row in lines(&context, &table_of(Scope::default(), by)) {
            let mut only = lines(&context, &table_of(filtered(&row.row_key.test), by));
            only.retain(|line| !line.is_remainder);
            assert_eq!(
                only.iter().map(|table_row| (&table_row.row_key, numbers(table_row)[0])).collect::<Vec<_>>(),
                [(&row.row_key, numbers(&row)[0])],
                "{by}"
            );
        }
    }
    let args = event_details(&context.trace, named(&context.trace, "gemm_big")).unwrap().args.nodes;
    let tests: Vec<_> = (1..=args.len()).filter_map(|len| arg_test(&args[..len])).collect();
    assert_eq!((tests.len(), kept(&context, filtered(&tests.join(" && ")))), (4, "gemm_big".into()), "{tests:?}");
}

#[test]
fn a_named_grouping_is_a_field() {
    let definitions = vec!["Half = TSTAMP / 4ms".into(), "Loop = Loop + Loop".into()];
    assert_eq!(kept(&shop(), Scope { definitions: definitions.clone(), ..filtered("half == 1") }), "gemm_small");
    assert!(block_on(table_page(&shop(), &table_of(Scope { definitions, ..filtered("Loop") }, "name"))).is_err());
}

#[test]
fn completion_knows_fields_args_operators_and_values() {
    let context = shop();
    for (typed, expected) in [
        ("du", "dur"),
        ("tid == 2 && args.st", "tid == 2 && args.stream"),
        ("dims", r#"args["Input Dims"]"#),
        ("dur ", "dur == "),
        ("dur > 1 ", "dur > 1 && "),
        (r#"name == "SMA"#, r#"name == "gemm_small""#),
        (r#"thread ~ "w"#, r#"thread ~ "writer""#),
    ] {
        let (_, offered) = block_on(check_expression(&context, typed, typed.len(), ExpressionRole::Filter, &[]));
        assert_eq!([&typed[..offered.kept], &offered.items[0].text].concat(), expected);
    }
}

#[test]
fn the_timeline_dims_what_is_filtered_out() {
    let samples = r#"{"shared":{"frames":[{"name":"a"},{"name":"b"},{"name":"c"}]},
        "profiles":[{"type":"sampled","unit":"seconds","samples":[[0,1],[0,1],[0,2],[2],[0,1]],"weights":[1,1,1,1,1]}]}"#;
    for (context, filter, expected) in
        [(shop(), "args.stream == 8", "gemm_big gemm_small"), (Context::new(open(samples)), "name == 'c'", "a c c")]
    {
        let (trace, scope) = (&context.trace, filtered(filter));
        let (window, rows) = (Window::whole(trace.duration()), trace.tracks().map(|(id, _)| (id, 0..9)).collect());
        let request = SceneRequest {
            window,
            width: 1e5,
            pixel_ratio: 1.0,
            rows,
            search: None,
            scope: Some(scope.clone()),
            scene_options: Default::default(),
            derived: Default::default(),
        };
        let scene = build_scene(trace, request, [None, block_on(kept_by(&context, &scope)).as_deref()]);
        let highlighted = scene.rows.iter().flat_map(|row| {
            let RowContent::Slices(shapes) = &row.figure else { unreachable!() };
            shapes.iter().filter(|shape| !shape.is_dimmed()).map(|shape| EventId {
                track: row.track,
                row: row.row,
                index: shape.index,
            })
        });
        assert_eq!(
            highlighted.map(|id| event_details(trace, id).unwrap().summary.name).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}

#[test]
fn an_arg_may_lie_any_number_of_keys_deep() {
    assert_eq!(kept(&shop(), filtered(&format!("has(args.user{})", ".name".repeat(200_000)))), "");
}

#[test]
fn a_definition_cannot_multiply_a_list_without_end() {
    let definitions = vec![format!("Few = tid IN ({}2)", "0,".repeat(5000))];
    let used = |times| Scope { definitions: definitions.clone(), ..filtered(&vec!["Few"; times].join(" && ")) };
    assert_eq!(kept(&shop(), used(10)), "flush");
    let error = block_on(table_page(&shop(), &table_of(used(100), "name"))).unwrap_err();
    assert!(error.to_string().ends_with("These lists are too long."), "{error}");
}
