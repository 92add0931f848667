//! The path of a smooth move between two windows. It zooms out on the way between distant ones, so that the picture
//! moves at an even pace (van Wijk and Nuij, "Smooth and efficient zooming and panning", with ρ² = 2).

use api::trace::Window;

/// `progress` goes from 0 to 1.
pub fn window_between(from: Window, to: Window, progress: f64) -> Window {
    let eased = progress * progress * (3.0 - 2.0 * progress);
    let (first, last, offset) = (from.span(), to.span(), to.at(0.5) - from.at(0.5));
    let distance = offset.abs();
    let (span, travelled) = if distance < first.max(last) * 1e-6 {
        (first * (last / first).powf(eased), distance * eased)
    } else {
        let angle = |span: f64, sign: f64| {
            -((last * last - first * first + sign * 4.0 * distance * distance) / (4.0 * span * distance)).asinh()
        };
        let (start, end) = (angle(first, 1.0), angle(last, -1.0));
        let now = start + (end - start) * eased;
        (first * start.cosh() / now.cosh(), first / 2.0 * (now - start).sinh() / now.cosh())
    };
    let middle = from.at(0.5) + travelled.copysign(offset);
    Window { start: middle - span / 2.0, end: middle + span / 2.0 }
}
