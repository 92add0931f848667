//! Draws in CSS pixels, with every straight edge on a device pixel.

use std::cell::RefCell;

use foldhash::HashMap;
use spanloom::view::palette::Palette;
use web_sys::{CanvasRenderingContext2d, Element};

use crate::dom::computed_style;

const FONT_SIZE: &str = "11px";

/// The colours and the font, as theme.css gives them.
pub struct Theme {
    pub background: String,
    pub surface: String,
    pub grid: String,
    pub border: String,
    pub text: String,
    pub muted: String,
    pub slice_text: String,
    pub accent: String,
    pub on_accent: String,
    pub mark: String,
    pub arrow: String,
    font: String,
    /// Asking the canvas for the width of every label would take longer than drawing them.
    widths: RefCell<HashMap<char, f64>>,
}

impl Theme {
    fn of(element: &Element) -> Self {
        let read = |property| computed_style(element, property);
        Self {
            background: read("--background"),
            surface: read("--surface"),
            grid: read("--grid"),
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

/// Reading the theme forces the styles to be worked out, so it is read again only when the palette changes.
#[derive(Default)]
pub struct ThemeCache(Option<(Palette, Theme)>);

impl ThemeCache {
    pub fn get(&mut self, element: &Element, palette: &Palette) -> &Theme {
        self.0.take_if(|(known, _)| known != palette);
        &self.0.get_or_insert_with(|| (palette.clone(), Theme::of(element))).1
    }
}

pub struct Pen<'a> {
    pub context: CanvasRenderingContext2d,
    pub theme: &'a Theme,
    ratio: f64,
}

impl<'a> Pen<'a> {
    pub fn new(context: CanvasRenderingContext2d, theme: &'a Theme, ratio: f64) -> Self {
        _ = context.scale(ratio, ratio);
        // Setting the font, even to the same, takes most of a millisecond.
        if !context.font().starts_with(FONT_SIZE) {
            context.set_font(&theme.font);
        }
        context.set_image_smoothing_enabled(false);
        Self { context, theme, ratio }
    }

    pub fn snap(&self, length: f64) -> f64 {
        (length * self.ratio).round() / self.ratio
    }

    /// The thinnest line that is whole device pixels.
    pub fn hairline(&self) -> f64 {
        self.ratio.floor().max(1.0) / self.ratio
    }

    pub fn color(&self, color: &str, alpha: f64) {
        self.context.set_fill_style_str(color);
        self.context.set_global_alpha(alpha);
    }

    pub fn rect(&self, x: f64, y: f64, width: f64, height: f64) {
        let (left, top) = (self.snap(x), self.snap(y));
        self.context.fill_rect(left, top, self.snap(x + width) - left, self.snap(y + height) - top);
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
        self.context.save();
        self.context.begin_path();
        self.context.rect(0.0, self.snap(top), 1e5, self.snap(height));
        self.context.clip();
        draw();
        self.context.restore();
    }

    fn character_width(&self, character: char) -> f64 {
        let measure = || self.context.measure_text(character.encode_utf8(&mut [0; 4])).map_or(7.0, |it| it.width());
        *self.theme.widths.borrow_mut().entry(character).or_insert_with(measure)
    }

    pub fn text_width(&self, text: &str) -> f64 {
        text.chars().map(|character| self.character_width(character)).sum()
    }

    /// `middle` is the height of the middle of the line.
    pub fn text(&self, text: &str, x: f64, middle: f64) {
        _ = self.context.fill_text(text, self.snap(x), self.snap(middle + 4.0));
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
