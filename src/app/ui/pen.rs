//! Draws in CSS pixels, with every straight edge on a device pixel.

use std::cell::RefCell;

use foldhash::HashMap;
use view::surface::{Point, Surface};
use web_sys::{Element, HtmlCanvasElement};

use crate::platform::{
    canvas::{Canvas, SCRATCH},
    dom::computed_style,
};

const FONT_SIZE: &str = "11px";

/// The colours and the font, as theme.css gives them.
pub struct Theme {
    pub background: String,
    pub surface: String,
    pub border: String,
    pub text: String,
    pub muted: String,
    pub slice_text: String,
    pub accent: String,
    pub on_accent: String,
    pub mark: String,
    pub arrow: String,
    pub font: String,
    /// Asking the canvas for the width of every label would take longer than drawing them.
    widths: RefCell<HashMap<char, f64>>,
}

impl Theme {
    pub fn of(element: &Element) -> Self {
        let read = |property| computed_style(element, property);
        Self {
            background: read("--background"),
            surface: read("--surface"),
            border: read("--border"),
            text: read("--text"),
            muted: read("--muted"),
            slice_text: read("--slice-text"),
            accent: read("--accent"),
            on_accent: read("--on-accent"),
            mark: read("--mark"),
            arrow: read("--arrow"),
            font: format!("{FONT_SIZE} {}", read("font-family")),
            widths: RefCell::default(),
        }
    }
}

/// Reading the theme forces the styles to be worked out, so it is read again only when they have changed.
#[derive(Default)]
pub struct ThemeCache(Option<(u32, Theme)>);

impl ThemeCache {
    /// `restyled` is the viewer's count of that name.
    pub fn paint(
        &mut self,
        canvas: &HtmlCanvasElement,
        restyled: u32,
        size: Point,
        ratio: f64,
        draw: &mut dyn FnMut(&Pen),
    ) {
        self.0.take_if(|(known, _)| *known != restyled);
        let theme = &self.0.get_or_insert_with(|| (restyled, Theme::of(canvas))).1;
        if let Some(canvas) = Canvas::prepare(canvas, size, ratio, &theme.background, &theme.font) {
            draw(&Pen::new(&canvas, theme, ratio));
        }
    }
}

pub struct Pen<'a> {
    pub surface: &'a dyn Surface,
    pub theme: &'a Theme,
    ratio: f64,
}

impl<'a> Pen<'a> {
    pub fn new(surface: &'a dyn Surface, theme: &'a Theme, ratio: f64) -> Self {
        Self { surface, theme, ratio }
    }

    pub fn snap(&self, length: f64) -> f64 {
        (length * self.ratio).round() / self.ratio
    }

    /// The thinnest line that is whole device pixels.
    pub fn hairline(&self) -> f64 {
        self.ratio.floor().max(1.0) / self.ratio
    }

    pub fn color(&self, color: &str, alpha: f64) {
        self.surface.color(color, alpha);
    }

    pub fn rect(&self, x: f64, y: f64, width: f64, height: f64) {
        let (left, top) = (self.snap(x), self.snap(y));
        self.surface.rect((left, top), (self.snap(x + width) - left, self.snap(y + height) - top));
    }

    /// A frame just inside a rectangle.
    pub fn frame(&self, x: f64, y: f64, width: f64, height: f64, thickness: f64) {
        self.rect(x, y, width, thickness);
        self.rect(x, y + height - thickness, width, thickness);
        self.rect(x, y + thickness, thickness, height - 2.0 * thickness);
        self.rect(x + width - thickness, y + thickness, thickness, height - 2.0 * thickness);
    }

    /// Runs `draw` with nothing outside the heights from `top` on getting through.
    pub fn clipped(&self, top: f64, height: f64, draw: impl FnOnce()) {
        self.surface.clip(self.snap(top)..self.snap(top) + self.snap(height));
        draw();
        self.surface.unclip();
    }

    fn character_width(&self, character: char) -> f64 {
        let measure = || {
            SCRATCH.with(|scratch| {
                scratch.set_font(&self.theme.font);
                scratch.measure_text(character.encode_utf8(&mut [0; 4])).map_or(7.0, |metrics| metrics.width())
            })
        };
        *self.theme.widths.borrow_mut().entry(character).or_insert_with(measure)
    }

    pub fn text_width(&self, text: &str) -> f64 {
        text.chars().map(|character| self.character_width(character)).sum()
    }

    /// `middle` is the height of the middle of the line.
    pub fn text(&self, text: &str, x: f64, middle: f64) {
        self.surface.text(text, (self.snap(x), self.snap(middle + 4.0)));
    }

    /// As much of `text` as fits in `room`, or nothing if that would say too little.
    pub fn fitted_text(&self, text: &str, x: f64, middle: f64, room: f64) {
        let (mut used, mut kept, ellipsis) = (0.0, 0, self.character_width('…'));
        for (index, character) in text.char_indices() {
            used += self.character_width(character);
            if used > room {
                if kept >= 3 {
                    self.text(&[&text[..kept], "…"].concat(), x, middle);
                }
                return;
            }
            if used + ellipsis <= room {
                kept = index + character.len_utf8();
            }
        }
        self.text(text, x, middle);
    }
}
