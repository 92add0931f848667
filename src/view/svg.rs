//! A picture as an SVG file.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fmt::{Arguments, Write},
    ops::Range,
};

use crate::{
    palette::css,
    raster::PixelRows,
    surface::{Point, Surface},
};

pub struct Svg {
    width: f64,
    text: RefCell<String>,
    /// A colour and its alpha.
    ink: RefCell<(String, f64)>,
    /// As attributes.
    stroke: RefCell<String>,
}

/// For an element's text or an attribute's value. XML has no way to write most control characters.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '<' | '>' | '&' | '"' => _ = write!(escaped, "&#{};", u32::from(character)),
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(if character.is_control() { ' ' } else { character }),
        }
    }
    escaped
}

fn short(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}

impl Svg {
    /// `font` is as in CSS.
    pub fn new((width, height): Point, title: &str, font: &str) -> Self {
        let text = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             style=\"font:{};white-space:pre\">\n<title>{}</title>\n",
            escaped(font),
            escaped(title)
        );
        Self { width, text: text.into(), ink: RefCell::default(), stroke: RefCell::default() }
    }

    fn add(&self, markup: Arguments) {
        _ = writeln!(self.text.borrow_mut(), "{markup}");
    }

    fn ink(&self) -> String {
        let (color, alpha) = &*self.ink.borrow();
        let opacity = if *alpha < 1.0 { format!(" opacity=\"{}\"", short(*alpha)) } else { String::new() };
        format!("fill=\"{}\"{opacity}", escaped(color))
    }

    /// What `draw` draws has its origin at `corner`, and stays within `size`.
    pub fn inset(&self, (x, y): Point, (width, height): Point, draw: impl FnOnce()) {
        self.add(format_args!("<svg x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\">"));
        draw();
        self.unclip();
    }

    /// What `draw` writes is this much larger, and bold.
    pub fn heading(&self, scale: f64, draw: impl FnOnce()) {
        self.add(format_args!("<g style=\"font-size:{scale}em;font-weight:600\">"));
        draw();
        self.add(format_args!("</g>"));
    }

    pub fn finish(self) -> String {
        self.text.into_inner() + "</svg>\n"
    }
}

impl Surface for Svg {
    fn color(&self, color: &str, alpha: f64) {
        self.ink.replace((color.into(), alpha));
    }

    fn rect(&self, corner: Point, size: Point) {
        self.rounded_rect(corner, size, 0.0);
    }

    fn rounded_rect(&self, (x, y): Point, (width, height): Point, radius: f64) {
        let ([x, y, width, height], fill) = ([x, y, width, height].map(short), self.ink());
        let corners = if radius > 0.0 { format!(" rx=\"{radius}\"") } else { String::new() };
        if width > 0.0 && height > 0.0 {
            self.add(format_args!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"{corners} {fill}/>"));
        }
    }

    fn triangle(&self, corners: [Point; 3]) {
        let [a, b, c] = corners.map(|(x, y)| format!("{} {}", short(x), short(y)));
        self.add(format_args!("<path d=\"M{a} {b} {c}z\" {}/>", self.ink()));
    }

    fn stroke(&self, color: &str, thickness: f64) {
        self.stroke.replace(format!("stroke=\"{}\" stroke-width=\"{thickness}\"", escaped(color)));
    }

    fn curve(&self, points: [Point; 4]) {
        let ([a, b, c, d], stroke) = (points.map(|(x, y)| format!("{} {}", short(x), short(y))), self.stroke.borrow());
        self.add(format_args!("<path d=\"M{a}C{b} {c} {d}\" fill-opacity=\"0\" {stroke} {}/>", self.ink()));
    }

    fn text(&self, text: &str, (x, y): Point) {
        self.add(format_args!("<text x=\"{}\" y=\"{}\" {}>{}</text>", short(x), short(y), self.ink(), escaped(text)));
    }

    fn clip(&self, heights: Range<f64>) {
        let (top, width, height) = (heights.start, self.width, heights.end - heights.start);
        self.add(format_args!(
            "<svg y=\"{top}\" width=\"{width}\" height=\"{height}\" viewBox=\"0 {top} {width} {height}\">"
        ));
    }

    fn unclip(&self) {
        self.add(format_args!("</svg>"));
    }

    /// Each run of one colour in a line is a rectangle, and those of one colour share a path.
    fn bands(&self, sheet: &PixelRows, width: f64, bands: &[(Range<usize>, Range<f64>)]) {
        for (lines, heights) in bands {
            let mut paths = BTreeMap::<_, String>::new();
            for (y, line) in lines.clone().enumerate() {
                let mut x = 0;
                for run in sheet.line(line).chunk_by(|a, b| a == b) {
                    if run[0][3] > 0 {
                        _ = write!(paths.entry(run[0]).or_default(), "M{x} {y}h{0}v1h-{0}z", run.len());
                    }
                    x += run.len();
                }
            }
            let (across, down) = (width / sheet.width() as f64, (heights.end - heights.start) / lines.len() as f64);
            let top = heights.start;
            self.add(format_args!("<g transform=\"matrix({across} 0 0 {down} 0 {top})\">"));
            for ([red, green, blue, alpha], path) in paths {
                self.color(&css([red, green, blue]), f64::from(alpha) / 255.0);
                self.add(format_args!("<path d=\"{path}\" {}/>", self.ink()));
            }
            self.add(format_args!("</g>"));
        }
    }
}
