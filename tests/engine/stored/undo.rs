//! Nothing of a view is lost: not by its link, by a change of the files, or by an undo.

use analysis::trace_info::trace_info;
use api::{
    query::{Extent, Function, Transform},
    trace::{FileSettings, FileStatus, Interval, TraceInfo, Window},
};
use fastrand::Rng;
use model::Trace;
use view::{
    history::History,
    layout::Layout,
    panel::Panel,
    state::{Mark, ViewState},
    stored::{
        carry::{carry_over, keep_edits},
        read::{MAX_TRANSFORMS, MAX_VIEWS, read},
        snapshot::Snapshot,
        write::write,
    },
};

use crate::support::{everything, file, merge};

/// The last `baselines` of them are the baseline. Many share a name.
fn files(count: usize, baselines: usize) -> Trace {
    let names: Vec<_> = (0..count).map(|number| format!("run {}.json", number / 2)).collect();
    let text = file(&[r#"X a 0+900 "tid":1"#, r#"X b 0+5 "tid":2"#]);
    let side = |number| u8::from(number < count - baselines);
    merge(&Vec::from_iter(names.iter().enumerate().map(|(number, name)| (&**name, side(number), &text))))
}

fn mark(start: i64, note: &str) -> Mark {
    Mark { interval: Interval::at(start), kept: true, note: note.into() }
}

/// Each list is empty, short, or as long as the page allows.
fn random_view(rng: &mut Rng, trace_info: &TraceInfo) -> ViewState {
    let text = |rng: &mut Rng| {
        let length = if rng.u8(..) == 0 { 20_000 } else { rng.usize(1..9) };
        (0..length).map(|_| ["a", " ", "~another", "_", ".", "é", "\n"][rng.usize(..7)]).collect::<String>()
    };
    let length = |rng: &mut Rng, max: usize| [0, 2, max][rng.usize(..3)];
    let some = |rng: &mut Rng, count: usize| {
        let share = [0.0, 0.1, 0.9, 1.0][rng.usize(..4)];
        Vec::from_iter((0..count).filter(|_| rng.f64() < share))
    };
    let interval = |rng: &mut Rng| Interval::between(rng.i64(-5000..5000), rng.i64(..1 << 60).max(0));
    let tracks: Vec<_> = trace_info.tracks().map(|track| track.id).collect();
    let some_tracks = |rng: &mut Rng| Vec::from_iter(some(rng, tracks.len()).into_iter().map(|index| tracks[index]));

    let mut view = ViewState::initial(trace_info);
    view.marks =
        (0..length(rng, 600)).map(|_| Mark { interval: interval(rng), kept: rng.bool(), note: text(rng) }).collect();
    let transform = |rng: &mut Rng| Transform::Merge(Function { name: text(rng), location: None });
    view.scope.transforms = (0..length(rng, MAX_TRANSFORMS)).map(|_| transform(rng)).collect();
    view.unused_formulas = (0..length(rng, 40)).map(|_| text(rng)).collect();
    view.comparison.pinned =
        (0..length(rng, 7)).map(|_| Extent { range: Some(interval(rng)), jobs: Vec::new() }).collect();
    (view.scope.filter, view.name, view.range, view.selection_is_newer) =
        (text(rng), text(rng), Some(interval(rng)), rng.bool());
    (view.scope.tracks, view.scope.groups_off) = (some_tracks(rng), some(rng, trace_info.groups.len()));
    view.scope.tracks.sort();
    view.arrangement.pinned = some_tracks(rng).into_iter().take(300).collect();
    view.arrangement.folded_tracks = some_tracks(rng).into_iter().collect();
    view.arrangement.collapsed_groups = some(rng, trace_info.groups.len()).into_iter().collect();
    view.arrangement.is_by_flows = rng.bool();
    view.pinned_scroll = rng.u8(..).into();
    view.main_scroll = (rng.f64() * Layout::new(trace_info, &view.arrangement).main.height()).floor();
    let has_shifts = rng.bool();
    for index in some(rng, view.file_settings.len()) {
        let (side, shift) = (1 - view.file_settings[index].side, if has_shifts { rng.i64(-9..9) } else { 0 });
        view.file_settings[index] = FileSettings { side, shift, status: FileStatus::On };
    }
    view
}

#[test]
fn any_view_that_the_page_can_make_survives_its_link() {
    for (count, seeds) in [(1, 0..20), (40, 20..40), (6000, 40..43)] {
        let info = trace_info(&files(count, count / 3));
        for seed in seeds {
            let rng = &mut Rng::with_seed(seed);
            let mut view = random_view(rng, &info);
            let others = if seed == 0 { MAX_VIEWS as u32 } else { rng.u32(..2) };
            view.other_views = (1..=others).map(|number| ViewState { number, ..random_view(rng, &info) }).collect();
            let restored = read(&write(&view, &info), &info).unwrap();
            assert!(restored.left_out == 0 && restored.view == view, "seed {seed}");
            assert!(Snapshot::new(&view, &info).view(&info) == view, "seed {seed}");
        }
    }
}

#[test]
fn the_live_view_is_held_to_no_limit_and_stays_on_its_own_file() {
    let (old, new) = (trace_info(&files(1, 0)), trace_info(&files(2, 1)));
    let mut view = ViewState { marks: vec![mark(1, "a"); 30_000], ..ViewState::initial(&old) };
    view.scope.transforms = vec![Transform::CollapseRecursion(None); MAX_TRANSFORMS + 1];
    view.arrangement.pinned = vec![old.groups[0].tracks[0].id];
    let carried = carry_over(&view, &old, &new);
    assert_eq!((carried.marks.len(), carried.scope.transforms.len()), (30_000, MAX_TRANSFORMS + 1));
    // The baseline has the same name, and comes first.
    assert_eq!((new.groups[1].is_baseline, carried.arrangement.pinned), (false, vec![new.groups[1].tracks[0].id]));
}

#[test]
fn files_come_back_as_they_were_after_any_changes() {
    for seed in 0..20 {
        let (mut trace, mut rng, mut steps) = (files(5, 2), Rng::with_seed(seed), Vec::new());
        for _ in 0..4 {
            let before = trace_info(&trace);
            steps.push((Snapshot::files_of(&before, &before.file_settings()), everything(&trace), before));
            let presences = [FileStatus::On, FileStatus::On, FileStatus::Off, FileStatus::Removed];
            let random =
                |_| FileSettings { side: rng.u8(..2), shift: rng.i64(..9).max(0), status: presences[rng.usize(..4)] };
            trace.arrange(&Vec::from_iter((0..trace.file_infos.len()).map(random)));
        }
        rng.shuffle(&mut steps);
        for (files, events, before) in steps {
            assert_eq!(trace.restore(&files), [""; 0]);
            let after = trace_info(&trace);
            assert_eq!(
                (everything(&trace), after.file_settings(), after.groups),
                (events, before.file_settings(), before.groups)
            );
        }
    }
}

#[test]
fn edits_made_before_a_links_baseline_came_are_added_to_its_view() {
    let info = trace_info(&files(2, 1));
    let [of_baseline, first, second] =
        [(0, 0), (1, 0), (1, 1)].map(|(group, track)| info.groups[group].tracks[track].id);
    let view = |marks, pinned, panel| {
        let mut view = ViewState { marks, panel, ..ViewState::initial(&info) };
        view.arrangement.pinned = pinned;
        view
    };
    let shown = view(vec![mark(15, "theirs")], vec![first], Panel::Table);
    let edited = view(vec![mark(15, "theirs"), mark(30, "mine")], vec![second], Panel::Table);
    let complete = view(vec![mark(10, "theirs")], vec![of_baseline, first], Panel::Diff);
    let expected = view(vec![mark(10, "theirs"), mark(30, "mine")], vec![of_baseline, second], Panel::Diff);
    assert_eq!(keep_edits(&shown, &edited, &complete), expected);
}

#[test]
fn a_burst_of_typing_or_zooming_is_one_step_and_looking_around_is_none() {
    let info = trace_info(&files(1, 0));
    let (mut view, mut history) =
        (ViewState { marks: vec![mark(1, "")], ..ViewState::initial(&info) }, History::default());
    let mut edit = |time: f64, change: &dyn Fn(&mut ViewState)| {
        let before = view.clone();
        change(&mut view);
        history.record(&before, &view, &info, time);
    };
    for (time, note) in [(0.0, "s"), (100.0, "slow"), (200.0, "slo"), (300.0, "")] {
        edit(time, &|view| view.marks[0].note = note.into());
    }
    for (time, end) in [(400.0, 900.5), (500.0, 800.5), (1000.0, 700.5)] {
        edit(time, &|view| view.window = Some(Window { start: 0.0, end }));
    }
    edit(1100.0, &|view| view.panel = Panel::Flame);

    let mut go = |forward| {
        view = history.go(forward, Snapshot::new(&view, &info))?.view(&view, &info);
        Some(format!("{:?} {} {}", view.panel, view.window?.end, view.marks[0].note))
    };
    let seen = [false, false, false, false, false, true].map(|forward| go(forward).unwrap_or_default());
    assert_eq!(seen, ["Flame 800.5 ", "Flame 900000 ", "Flame 900000 slow", "Flame 900000 ", "", "Flame 900000 slow"]);
}
