//! What is drawn: bounded by the pixels, and with nothing left out.

use analysis::{event::search::Matches, scene::build_scene};
use api::{
    scene::{RowContent, Scene, SceneOptions, SceneRequest},
    search::{SearchMode, SearchQuery},
    trace::Window,
};
use model::Trace;
use pollster::block_on;
use view::{
    palette::Palette,
    raster::{Brush, PixelRows, Transform},
};

use crate::{generate::*, support::*};

const WIDTH: f64 = 200.0;

fn scene(trace: &Trace, window: Window, search: Option<&str>) -> Scene {
    let search = search.map(|text| SearchQuery { text: text.into(), mode: SearchMode::InName });
    let matches = search.as_ref().map(|query| block_on(Matches::new(trace, query)));
    let rows = trace.tracks().map(|(id, _)| (id, 0..100)).collect();
    build_scene(
        trace,
        SceneRequest {
            window,
            width: WIDTH,
            pixel_ratio: 1.0,
            rows,
            search,
            scope: None,
            derived: Default::default(),
            scene_options: SceneOptions { all_arrows: true, ..SceneOptions::default() },
        },
        [matches.as_ref(), None],
    )
}

#[test]
fn shapes_account_for_every_slice_in_view_and_show_the_longest_or_a_match() {
    let mut rng = fastrand::Rng::with_seed(7);
    let calls = call_tree(&mut rng, 8000);
    let trace = trace(&shuffled_events(&mut rng, &calls));
    let (id, track) = trace.tracks().next().unwrap();
    for round in 0..60 {
        let window = Window::whole(trace.duration()).zoomed(0.5f64.powi(round / 4), rng.f64());
        let search = (round % 2 == 1).then_some("f3");
        for row in scene(&trace, window, search).rows {
            let RowContent::Slices(shapes) = row.figure else { panic!() };
            assert!(shapes.len() <= 3 * WIDTH as usize);
            let slices: Vec<_> = track.rows()[row.row as usize].iter().collect();
            let mut next = slices.partition_point(|slice| slice.end() < window.at(-1.0 / 16.0).floor() as i64);
            for shape in shapes {
                let held = &slices[next..next + shape.count as usize];
                let first_match =
                    held.iter().position(|slice| Some(trace.file(id).frame_table.name(slice.frame)) == search);
                let longest = held.iter().position(|slice| held.iter().all(|other| other.duration <= slice.duration));
                assert_eq!(shape.index as usize, next + first_match.or(longest).unwrap());
                assert_eq!(shape.is_dimmed(), search.is_some() && first_match.is_none());
                let x = (window.fraction_of(held[0].start as f64) * WIDTH).max(-WIDTH);
                assert!((f64::from(shape.left) - x).abs() <= 1.001, "{shape:?} at {x}");
                next += held.len();
            }
            assert!(slices.get(next).is_none_or(|slice| slice.start as f64 > window.end));
        }
    }
}

#[test]
fn nanoseconds_are_told_apart_at_the_size_of_the_epoch() {
    let trace = trace(&["X a 1760000000000000+1", "X b 1760000003600000.001+0.001", "X end 1760000003600001+1"]);
    let RowContent::Slices(shapes) = &scene(&trace, Window { start: 3.6e9, end: 3.6e9 + 4.0 }, None).rows[0].figure
    else {
        panic!()
    };
    assert_eq!(shapes.iter().map(|shape| (shape.left, shape.right)).collect::<Vec<_>>(), [(50.0, 100.0)]);
}

#[test]
fn a_counter_keeps_its_spikes_and_its_last_value_on_screen() {
    let value = |n| {
        if n == 5001 {
            100
        } else if n == 10_000 {
            50
        } else {
            0
        }
    };
    let trace = trace(&(0..=10_000).map(|n| format!(r#"C c {n} "args":{{"value":{}}}"#, value(n))).collect::<Vec<_>>());
    let (mut sheet, width) = (PixelRows::default(), WIDTH as usize + 10);
    sheet.reset(width);
    let transform = Transform { scale: 1.0, offset: 0.0 };
    let brush = Brush {
        palette: &Palette::new(false),
        transform,
        pixel_ratio: 1.0,
        searching: false,
        dims: false,
        end: width as f64,
    };
    sheet.paint(&scene(&trace, Window::whole(trace.duration()), None).rows[0].figure, 21, false, &brush);
    let painted =
        |line: usize| (0..width).filter(|x| sheet.bytes()[(line * width + x) * 4 + 3] > 0).collect::<Vec<_>>();
    assert_eq!(painted(0), [100]);
    assert_eq!(painted(10), [100].into_iter().chain(200..width).collect::<Vec<_>>());
}

#[test]
fn arrows_are_all_drawn_when_few_and_sampled_when_many() {
    let flow = |n: u32| [format!(r#"s x {n} "id":{n}"#), format!(r#"f x {} "id":{n},"bp":"e""#, n + 1)];
    let trace = trace(&(0..5000).flat_map(flow).chain(["X a 0+5001".into()]).collect::<Vec<_>>());
    let near = scene(&trace, Window { start: 1_000_200.0, end: 1_001_800.0 }, None);
    assert_eq!(
        (near.arrows.iter().map(|arrow| arrow.from.1).collect::<Vec<_>>(), near.arrows_sampled),
        (vec![1_000_000, 1_001_000], false)
    );
    let far = scene(&trace, Window::whole(trace.duration()), None);
    assert!(far.arrows_sampled && (100..=600).contains(&far.arrows.len()), "{}", far.arrows.len());
}

#[test]
fn a_few_long_flows_among_many_short_ones_are_not_sampled_away() {
    let flow = |n: u32| {
        [
            format!(r#"s x {n} "id":{n}"#),
            format!(r#"f x {} "id":{n},"bp":"e""#, if n.is_multiple_of(256) { 50_000 } else { n + 1 }),
        ]
    };
    let trace = trace(&(0..40_000).flat_map(flow).chain(["X a 0+50001".into()]).collect::<Vec<_>>());
    let scene = scene(&trace, Window { start: 45e6, end: 46e6 }, None);
    assert_eq!((scene.arrows.len(), scene.arrows_sampled), (157, false));
}
