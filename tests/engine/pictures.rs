//! SVG files.

use view::{surface::Surface, svg::Svg};

#[test]
fn text_stays_text_wherever_it_goes() {
    let hostile = "\"><script>&\u{0}\u{ffff}";
    let svg = Svg::new((10.0, 10.0), hostile, hostile);
    svg.color(hostile, 0.5);
    svg.stroke(hostile, 1.0);
    svg.text(hostile, (1.0, 2.0));
    svg.curve([(0.0, 0.0); 4]);
    let file = svg.finish();
    assert_eq!(file.matches("&#34;&#62;&#60;script&#62;&#38; \u{fffd}").count(), 6, "{file}");
    assert!(!file.contains("<script"));
}
