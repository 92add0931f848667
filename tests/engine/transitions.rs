//! Smooth moves of the timeline, and the size of its canvas.

use api::trace::Window;
use fastrand::Rng;
use view::{
    surface::{MAX_CANVAS_AREA, affordable_ratio},
    transition::window_between,
};

#[test]
fn a_move_between_any_windows_joins_them_without_a_jump() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let (middle, is_centred) = (rng.f64() * 1e10, rng.bool());
        let [from, to] = [(); 2].map(|()| {
            let (middle, span) =
                (if is_centred { middle } else { rng.f64() * 1e10 }, 10f64.powf(1.0 + rng.f64() * 9.0));
            Window { start: middle - span / 2.0, end: middle + span / 2.0 }
        });
        // In widths of the window.
        let gap = |a: Window, b: Window| ((a.start - b.start).abs() + (a.end - b.end).abs()) / a.span();
        let path = Vec::from_iter((0..=1000).map(|step| window_between(from, to, f64::from(step) / 1000.0)));
        assert!(gap(from, path[0]) < 1e-3 && gap(to, path[1000]) < 1e-3, "{from:?} {to:?}");
        assert!(path.windows(2).all(|pair| gap(pair[0], pair[1]) < 0.2), "{from:?} {to:?}");
    }
}

#[test]
fn only_a_canvas_that_would_be_too_large_loses_resolution() {
    assert_eq!(affordable_ratio(3.0, (1366.0, 1024.0)), 3.0);
    for (width, height) in [(1600.0, 4026.0), (3840.0, 2160.0), (900.0, 20_000.0)] {
        let ratio = affordable_ratio(2.0, (width, height));
        let area = f64::round(width * ratio) * f64::round(height * ratio);
        assert!((0.99 * MAX_CANVAS_AREA..=MAX_CANVAS_AREA).contains(&area), "{area}");
    }
}
