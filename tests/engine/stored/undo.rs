//! Nothing of a view is lost: not by its link, by a change of the files, or by an undo.

use fastrand::Rng;
use spanloom::{
    analysis::{Extent, Function, Outline, Transform, outline},
    model::{Interval, Placement, Presence, Trace, Window},
    view::{
        history::History,
        layout::Layout,
        state::{Mark, Panel, SavedView},
        stored::{MAX_TRANSFORMS, MAX_VIEWS, Snapshot, carry_over, keep_edits, read, write},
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
fn random_view(rng: &mut Rng, outline: &Outline) -> SavedView {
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
    let tracks: Vec<_> = outline.tracks().map(|track| track.id).collect();
    let some_tracks = |rng: &mut Rng| Vec::from_iter(some(rng, tracks.len()).into_iter().map(|index| tracks[index]));

    let mut view = SavedView::initial(outline);
    view.marks =
        (0..length(rng, 600)).map(|_| Mark { interval: interval(rng), kept: rng.bool(), note: text(rng) }).collect();
    let transform = |rng: &mut Rng| Transform::Merge(Function { name: text(rng), place: None });
    view.lens.transforms = (0..length(rng, MAX_TRANSFORMS)).map(|_| transform(rng)).collect();
    view.unused_formulas = (0..length(rng, 40)).map(|_| text(rng)).collect();
    view.comparison.pinned =
        (0..length(rng, 7)).map(|_| Extent { range: Some(interval(rng)), episodes: Vec::new() }).collect();
    (view.lens.filter, view.name, view.range, view.selection_is_newer) =
        (text(rng), text(rng), Some(interval(rng)), rng.bool());
    (view.lens.tracks, view.lens.groups_off) = (some_tracks(rng), some(rng, outline.groups.len()));
    view.lens.tracks.sort();
    view.arrangement.pinned = some_tracks(rng).into_iter().take(300).collect();
    view.arrangement.folded_tracks = some_tracks(rng).into_iter().collect();
    view.arrangement.collapsed_groups = some(rng, outline.groups.len()).into_iter().collect();
    view.arrangement.is_by_links = rng.bool();
    view.pinned_scroll = rng.u8(..).into();
    view.main_scroll = (rng.f64() * Layout::new(outline, &view.arrangement).main.height()).floor();
    let has_shifts = rng.bool();
    for index in some(rng, view.placements.len()) {
        let (side, shift) = (1 - view.placements[index].side, if has_shifts { rng.i64(-9..9) } else { 0 });
        view.placements[index] = Placement { side, shift, presence: Presence::On };
    }
    view
}

#[test]
fn any_view_that_the_page_can_make_survives_its_link() {
    for (count, seeds) in [(1, 0..20), (40, 20..40), (6000, 40..43)] {
        let outline = outline(&files(count, count / 3));
        for seed in seeds {
            let rng = &mut Rng::with_seed(seed);
            let mut view = random_view(rng, &outline);
            let others = if seed == 0 { MAX_VIEWS as u32 } else { rng.u32(..2) };
            view.other_views = (1..=others).map(|number| SavedView { number, ..random_view(rng, &outline) }).collect();
            let restored = read(&write(&view, &outline), &outline).unwrap();
            assert!(restored.left_out == 0 && restored.view == view, "seed {seed}");
            assert!(Snapshot::new(&view, &outline).view(&outline) == view, "seed {seed}");
        }
    }
}

#[test]
fn the_live_view_is_held_to_no_limit_and_stays_on_its_own_file() {
    let (old, new) = (outline(&files(1, 0)), outline(&files(2, 1)));
    let mut view = SavedView { marks: vec![mark(1, "a"); 30_000], ..SavedView::initial(&old) };
    view.lens.transforms = vec![Transform::CollapseRecursion(None); MAX_TRANSFORMS + 1];
    view.arrangement.pinned = vec![old.groups[0].tracks[0].id];
    let carried = carry_over(&view, &old, &new);
    assert_eq!((carried.marks.len(), carried.lens.transforms.len()), (30_000, MAX_TRANSFORMS + 1));
    // The baseline has the same name, and comes first.
    assert_eq!((new.groups[1].is_baseline, carried.arrangement.pinned), (false, vec![new.groups[1].tracks[0].id]));
}

#[test]
fn files_come_back_as_they_were_after_any_changes() {
    for seed in 0..20 {
        let (mut trace, mut rng, mut steps) = (files(5, 2), Rng::with_seed(seed), Vec::new());
        for _ in 0..4 {
            let before = outline(&trace);
            steps.push((Snapshot::files_of(&before, &before.placements()), everything(&trace), before));
            let presences = [Presence::On, Presence::On, Presence::Off, Presence::Removed];
            let random =
                |_| Placement { side: rng.u8(..2), shift: rng.i64(..9).max(0), presence: presences[rng.usize(..4)] };
            trace.arrange(&Vec::from_iter((0..trace.members.len()).map(random)));
        }
        rng.shuffle(&mut steps);
        for (files, events, before) in steps {
            assert_eq!(trace.restore(&files), [""; 0]);
            let after = outline(&trace);
            assert_eq!(
                (everything(&trace), after.placements(), after.groups),
                (events, before.placements(), before.groups)
            );
        }
    }
}

#[test]
fn edits_made_before_a_links_baseline_came_are_added_to_its_view() {
    let outline = outline(&files(2, 1));
    let [of_baseline, first, second] =
        [(0, 0), (1, 0), (1, 1)].map(|(group, track)| outline.groups[group].tracks[track].id);
    let view = |marks, pinned, panel| {
        let mut view = SavedView { marks, panel, ..SavedView::initial(&outline) };
        view.arrangement.pinned = pinned;
        view
    };
    let shown = view(vec![mark(15, "theirs")], vec![first], Panel::Table);
    let edited = view(vec![mark(15, "theirs"), mark(30, "mine")], vec![second], Panel::Table);
    let complete = view(vec![mark(10, "theirs")], vec![of_baseline, first], Panel::Changes);
    let expected = view(vec![mark(10, "theirs"), mark(30, "mine")], vec![of_baseline, second], Panel::Changes);
    assert_eq!(keep_edits(&shown, &edited, &complete), expected);
}

#[test]
fn a_burst_of_typing_or_zooming_is_one_step_and_looking_around_is_none() {
    let outline = outline(&files(1, 0));
    let (mut view, mut history) =
        (SavedView { marks: vec![mark(1, "")], ..SavedView::initial(&outline) }, History::default());
    let mut edit = |time: f64, change: &dyn Fn(&mut SavedView)| {
        let before = view.clone();
        change(&mut view);
        history.record(&before, &view, &outline, time);
    };
    for (time, note) in [(0.0, "s"), (100.0, "slow"), (200.0, "slo"), (300.0, "")] {
        edit(time, &|view| view.marks[0].note = note.into());
    }
    for (time, end) in [(400.0, 900.5), (500.0, 800.5), (1000.0, 700.5)] {
        edit(time, &|view| view.window = Some(Window { start: 0.0, end }));
    }
    edit(1100.0, &|view| view.panel = Panel::Flame);

    let mut go = |forward| {
        view = history.go(forward, Snapshot::new(&view, &outline))?.view(&view, &outline);
        Some(format!("{:?} {} {}", view.panel, view.window?.end, view.marks[0].note))
    };
    let seen = [false, false, false, false, false, true].map(|forward| go(forward).unwrap_or_default());
    assert_eq!(seen, ["Flame 800.5 ", "Flame 900000 ", "Flame 900000 slow", "Flame 900000 ", "", "Flame 900000 slow"]);
}
