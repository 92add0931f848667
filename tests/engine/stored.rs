//! Views as text, and as the element's attributes.

mod tours;
mod undo;

use analysis::{
    context::Context,
    event::{details::event_summary, locate::locate_event},
    trace_info::trace_info,
};
use api::{
    events::EventLocator,
    flows::PathTarget,
    legend::{ColorRule, Coloring},
    query::{Function, FunctionLocation, NameArg, Scope, SelectedRow, TimeKinds, Transform, Visibility},
    search::{SearchMode, SearchQuery},
    table::{CodeView, Column, SortOrder, TableKind},
    trace::{FileSettings, Interval, JavaView, NameForm, SymbolOptions, TraceInfo, TrackId, Window},
    tree::Expansion,
    waits::FlameStyle,
};
use fastrand::Rng;
use model::Trace;
use pollster::block_on;
use view::{
    attributes::apply,
    layout::Arrangement,
    panel::Panel,
    state::{CodeStyle, Mark, ViewState, WaitView},
    stored::{read::read, write::write},
};

use crate::{
    first_views::{assert_opens_as, first_view_of_version_1},
    generate::*,
    kernel, queries,
    support::*,
};

/// Never change it: it stands for the links that users hold.
const VERSION_1: &str = include_str!("../fixtures/view-1.txt");

/// `first` is the pid of the shop and the tid of its main thread.
fn shop(first: u32) -> Trace {
    let [main, worker, disk] =
        [(0, 0), (0, 1), (1, 0)].map(|(pid, tid)| format!(r#""pid":{},"tid":{}"#, first + pid, first + tid));
    let name = |kind, owner: &str, name| format!(r#"M {kind}_name 0 {owner},"args":{{"name":"{name}"}}"#);
    trace(&[
        name("process", &main, "shop"),
        name("process", &disk, "store"),
        name("thread", &main, "main"),
        name("thread", &worker, "worker"),
        name("thread", &disk, "disk"),
        format!("X request 0+600 {main}"),
        format!("X render 200+300 {main}"),
        format!("X paint 250+50 {main}"),
        format!("X request 700+300 {main}"),
        format!("X query 300+200 {worker}"),
        format!("X flush 100+100 {disk}"),
    ])
}

fn track(trace_info: &TraceInfo, name: &str) -> TrackId {
    trace_info.groups.iter().flat_map(|group| &group.tracks).find(|track| track.name == name).unwrap().id
}

fn micros(start: i64, end: i64) -> Interval {
    Interval { start: start * 1000, end: end * 1000 }
}

fn view_of_version_1(trace_info: &TraceInfo) -> ViewState {
    let function = |name: &str| Function { name: name.into(), location: None };
    let place = Some(FunctionLocation { file: "a.c".into(), library: "app".into(), declared_at: (3, 4) });
    let (main, initial) = (track(trace_info, "main"), first_view_of_version_1(trace_info));
    let mut other = ViewState {
        search: SearchQuery { text: "paint".into(), mode: SearchMode::Function((3, 4)) },
        main_scroll: 29.0,
        drawer_open: false,
        table_order: SortOrder::largest(Column::Name),
        ..initial.clone()
    };
    other.arrangement.collapsed_groups = (0..2).collect();
    let mut view = ViewState {
        window: Some(Window { start: 1e5, end: 5e5 }),
        range: Some(micros(150, 450)),
        marks: vec![
            Mark { interval: micros(50, 150), kept: true, note: "slow: café - ~_.".into() },
            Mark { interval: micros(700, 800), kept: false, note: String::new() },
        ],
        pending_event: Some(EventLocator {
            name: "render".into(),
            exactly: Some((main, micros(200, 500))),
            ..Default::default()
        }),
        search: SearchQuery { text: "cart".into(), mode: SearchMode::Anywhere },
        all_arrows: true,
        main_scroll: 31.0,
        scope: Scope {
            omits_sampled_slices: false,
            name_args: Vec::new(),
            range: None,
            tracks: vec![main],
            track_filter: String::new(),
            groups_off: Vec::new(),
            jobs: Vec::new(),
            is_preset: false,
            filter: "dur > 5us".into(),
            definitions: vec!["Half = ts / 500us".into()],
            libraries: vec![("libc.so".into(), Visibility::Hidden), ("libm".into(), Visibility::Api)],
            transforms: vec![
                Transform::Focus(function("request")),
                Transform::Merge(Function { location: place, ..function("parse") }),
                Transform::Drop(function("flush")),
                Transform::CollapseRecursion(Some(function("paint"))),
                Transform::CollapseRecursion(None),
            ],
        },
        panel: Panel::Tree,
        drawer_maximized: true,
        metrics: vec!["wall".into(), "wall / 2".into()],
        by: "thread".into(),
        table_order: SortOrder::smallest(Column::Total(1)),
        toggled_columns: vec![Column::P99],
        selected_row: Some(SelectedRow { id: 7, ..function("render").into() }),
        row_is_highlighted: true,
        chain: vec![function("request"), function("render")],
        is_inverted: true,
        flame_zoom: vec![21, 22],
        number: 2,
        name: "Slow cart".into(),
        other_views: vec![other],
        ..initial
    };
    view.expansion.is_inverted = true;
    view.expansion.choices = vec![(11, Expansion::Open), (12, Expansion::Closed), (13, Expansion::Hot)];
    let arrangement = &mut view.arrangement;
    (arrangement.collapsed_groups, arrangement.folded_tracks) = ((1..2).collect(), [main].into_iter().collect());
    (arrangement.pinned, arrangement.filter) = (vec![track(trace_info, "worker")], "shop, disk".into());
    view
}

#[test]
fn a_view_of_version_1_opens_whole_also_on_a_run_with_other_ids() {
    for first in [1, 4000] {
        let info = trace_info(&shop(first));
        assert_opens_as(VERSION_1, &view_of_version_1(&info), &info);
    }
}

#[test]
fn a_view_of_a_schedule_in_version_1_opens_whole() {
    let info = trace_info(&kernel::perf(&["0 0 0 out R 1", "5 0 1 sample @ main", "9 0 1 out S 0"]).trace);
    let (initial, thread) = (first_view_of_version_1(&info), track(&info, "t:1 -[x]"));
    assert_eq!((initial.panel, initial.all_arrows, initial.arrangement.hides_stacks), (Panel::Waits, true, true));
    assert_eq!(initial.metrics, ["cpu"]);
    let view = ViewState {
        arrangement: Arrangement {
            hides_sleeps: true,
            is_by_flows: true,
            idle_divisor: Some(30),
            hides_stacks: false,
            ..initial.arrangement.clone()
        },
        all_arrows: false,
        has_raw_times: true,
        path_target: Some(PathTarget { row: None, track: info.groups[0].tracks[0].id, time: 7000 }),
        waiting_thread: Some(thread),
        wait_view: WaitView::Merged,
        flame_style: FlameStyle { has_kernel_frames: true, merges_threads: true },
        panel: Panel::Path,
        ..initial
    };
    let text = include_str!("../fixtures/view-1-schedule.txt");
    assert_opens_as(text, &view, &info);
    let of_a_row = read(include_str!("../fixtures/view-1-path.txt"), &info).unwrap().view.path_target;
    assert_eq!(of_a_row, view.path_target.map(|path_target| PathTarget { row: Some(0), ..path_target }));
}

#[test]
fn a_view_of_a_program_in_version_1_opens_whole() {
    let info = trace_info(&shop(1));
    let mut view = ViewState {
        symbol_options: SymbolOptions { names: NameForm::Short, has_inlined: Some(true), java: JavaView::Machine },
        code_style: CodeStyle { view: CodeView::Instructions, has_bytes: true, thresholds: [50, 10] },
        panel: Panel::Source,
        ..first_view_of_version_1(&info)
    };
    (view.scope.groups_off, view.arrangement.dropped_groups) = (vec![0, 1], vec![1]);
    let text = include_str!("../fixtures/view-1-program.txt");
    assert_opens_as(text, &view, &info);
}

#[test]
fn a_view_of_queries_in_version_1_opens_whole() {
    let info = trace_info(&queries::two_queries());
    let initial = first_view_of_version_1(&info);
    assert_eq!((initial.panel, initial.arrangement.shows_busy_threads), (Panel::Jobs, true));
    let rules = vec![ColorRule { pattern: "algebra.*".into(), rgb: [1, 20, 255] }];
    let view = ViewState {
        arrangement: Arrangement {
            has_counter_heat: true,
            has_thread_heat: true,
            shows_busy_threads: false,
            ..initial.arrangement.clone()
        },
        coloring: Coloring { by: "category".into(), is_adaptive: true, rules },
        highlighted_entry: Some(r#"cat == "join""#.into()),
        wait_overrides: vec![("sql.resultSet".into(), true), ("idle".into(), false)],
        scope: Scope { jobs: vec![(2, 2)], ..Scope::default() },
        panel: Panel::Parallelism,
        counted: TimeKinds::ALL,
        ..initial
    };
    let text = include_str!("../fixtures/view-1-queries.txt");
    assert_opens_as(text, &view, &info);
}

/// Never change the files: they stand for the links that users hold.
#[test]
fn views_of_version_2_open_whole() {
    let info = trace_info(&shop(1));
    let text = include_str!("../fixtures/view-2.txt");
    let mut expected = view_of_version_1(&info);
    (expected.selection_is_newer, expected.pinned_scroll) = (true, 4.0);
    expected.unused_formulas = vec!["wall * 2".into()];
    expected.marks[1].interval = micros(-2, 800);
    expected.counted = TimeKinds::NONE;
    expected.other_views.iter_mut().for_each(|other| other.counted = TimeKinds::NONE);
    let of_version_2 =
        |arrangement: &mut Arrangement| (arrangement.is_by_load, arrangement.counts_hidden_tracks) = (true, false);
    of_version_2(&mut expected.arrangement);
    of_version_2(&mut expected.other_views[0].arrangement);
    expected.diff_order = Default::default();
    expected.other_views.iter_mut().for_each(|other| other.diff_order = Default::default());
    let other = &mut expected.other_views[0];
    (other.arrangement.is_by_flows, other.main_scroll, other.panel) = (true, 29.0, Panel::Events);
    assert_opens_as(text, &expected, &info);

    let trace = file(&["X a 0+1"]);
    let names: Vec<_> = (0..20).map(|number| number.to_string()).collect();
    let trace_info = trace_info(&merge(&Vec::from_iter(names.iter().map(|name| (&**name, 1, &trace)))));
    let mut swapped =
        ViewState { file_settings: vec![FileSettings::on(0); 20], ..read("2", &trace_info).unwrap().view };
    swapped.file_settings[3] = FileSettings::on(1);
    assert_opens_as(include_str!("../fixtures/view-2-files.txt"), &swapped, &trace_info);
}

#[test]
fn the_ids_of_rows_and_branches_that_views_hold_never_change() {
    let context = Context::new(shop(1));
    let id = |by| lines(&context, &table_of(Scope::default(), by))[0].row_key.id;
    let tree = request(Scope::default(), "", TableKind::Tree(Default::default()));
    let branch = lines(&context, &tree)[1].fold.unwrap().0;
    assert_eq!(
        [id(""), id("name"), id("thread"), id("dur"), branch],
        [11493109873022333412, 11493109873022333412, 453874499400570904, 11370487668671600010, 10639139069772245051]
    );
}

#[test]
fn what_is_written_is_safe_in_a_url_and_reads_back() {
    let (info, mut rng) = (trace_info(&shop(1)), Rng::with_seed(1));
    assert_eq!(write(&ViewState::initial(&info), &info), "2");
    for _ in 0..200 {
        let pieces = ["a", " ", "-", "_", "~", ".", "%41", ".41", "é", "𝄞", "\n", "&", "#", "\"", "</script>"];
        let mut text = || (0..rng.usize(1..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        let mut view = view_of_version_1(&info);
        (view.marks[0].note, view.scope.filter, view.name, view.chain[0].name) = (text(), text(), text(), text());
        view.scope.name_args =
            vec![NameArg { name: text(), path: text() }, NameArg { name: text(), path: String::new() }];
        (view.scope.omits_sampled_slices, view.shows_dates) = (true, true);
        let written = write(&view, &info);
        assert!(written.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)), "{written}");
        assert_eq!(read(&written, &info).unwrap().view, view);
    }
}

#[test]
fn what_does_not_fit_is_counted_and_the_rest_applies() {
    let info = trace_info(&shop(1));
    let restored =
        read("2~pin_shop_pid-1_gone_tid-9_thread_0~measures_cpu~window_x~novel_1~panel_flame", &info).unwrap();
    assert_eq!((restored.view, restored.left_out), (ViewState { panel: Panel::Flame, ..ViewState::initial(&info) }, 4));
    let crowded = read(&format!("1{}", "~merge_a".repeat(503)), &info).unwrap();
    assert_eq!((crowded.view.scope.transforms.len(), crowded.left_out), (500, 3));
    for (text, reason) in
        [("3~window_1_2", "newer release"), ("nonsense", "damaged"), (&"1~".repeat(30_000), "too large")]
    {
        assert!(read(text, &info).err().unwrap().contains(reason));
    }
}

#[test]
fn a_mangled_view_reads_as_one_that_can_be_written_and_read_again() {
    let (info, mut rng) = (trace_info(&shop(1)), Rng::with_seed(2));
    for _ in 0..2000 {
        let mut bytes = VERSION_1.as_bytes().to_vec();
        mangle(&mut rng, &mut bytes);
        let view = read(&String::from_utf8_lossy(&bytes), &info).unwrap().view;
        assert_eq!(read(&write(&view, &info), &info).unwrap().left_out, 0);
    }
}

#[test]
fn every_event_is_found_again_by_its_name_and_times() {
    for seed in 0..10 {
        let context = Context::new(trace(&messy_events(&mut Rng::with_seed(seed), 200)));
        let locator = |id| EventLocator::from(&event_summary(&context.trace, id).unwrap());
        for sought in ids(&context.trace).into_iter().map(locator) {
            assert_eq!(block_on(locate_event(&context, &sought)).map(locator), Some(sought));
        }
    }
}

#[test]
fn attributes_choose_a_view_and_an_empty_one_takes_its_choice_back() {
    let info = trace_info(&shop(1));
    let attributes = [
        ("range", "0.1ms .. 500 us"),
        ("selection", "0..20µs"),
        ("tracks", "main"),
        ("filter", "dur > 1"),
        ("search", "pa"),
        ("metric", "wall"),
        ("panel", "none"),
    ];
    let mut view = ViewState::initial(&info);
    attributes.iter().for_each(|(name, value)| apply(&mut view, name, value, &info).unwrap());
    assert_eq!(
        write(&view, &info),
        "2~window_100000_500000~range_0_20000~search_pa_part~tracks_main~counthidden~filter_dur-.3e-1~nopanel"
    );
    attributes.iter().for_each(|(name, _)| apply(&mut view, name, "", &info).unwrap());
    assert_eq!(view, ViewState::initial(&info));

    for (name, value, advice) in [("range", "1..2", "1.5ms..20ms"), ("metric", "cpu", "wall"), ("panel", "x", "flame")]
    {
        assert!(apply(&mut view, name, value, &info).unwrap_err().contains(advice));
    }
}

#[test]
fn a_selection_by_name_is_the_longest_or_the_one_under_way() {
    let context = Context::new(shop(1));
    let info = trace_info(&context.trace);
    let selected = |value| {
        let mut view = ViewState::initial(&info);
        apply(&mut view, "selection", value, &info).unwrap();
        block_on(locate_event(&context, &view.pending_event.unwrap())).and_then(|id| context.trace.interval(id))
    };
    let found = ["request", "request @ 800us", "request@650us", "req"].map(selected);
    assert_eq!(found, [Some(micros(0, 600)), Some(micros(700, 1000)), None, None]);

    let mut view = ViewState::initial(&info);
    apply(&mut view, "range", "650us..900us", &info).unwrap();
    apply(&mut view, "selection", "request", &info).unwrap();
    let in_view = block_on(locate_event(&context, &view.pending_event.unwrap())).unwrap();
    assert_eq!(context.trace.interval(in_view), Some(micros(700, 1000)));
}
