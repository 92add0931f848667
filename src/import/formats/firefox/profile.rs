//! What the threads of one process of a profile share.

use api::trace::{Color, MAX_TIME};
use json::{Object, Value};
use model::{Builder, RecordedId};

/// What the threads of one process, or of a processed profile, share.
pub struct Profile<'a> {
    pub whole: Object<'a>,
    pub meta: Object<'a>,
    /// Each one's name and colour.
    pub categories: Vec<(String, Option<Color>)>,
    /// How much later than the first process's its clock starts, in milliseconds.
    pub delay: f64,
}

impl Profile<'_> {
    /// From milliseconds on its own clock.
    pub fn time(&self, milliseconds: Option<f64>) -> Option<i64> {
        Some(((milliseconds? + self.delay) * 1e6).round() as i64)
            .filter(|time| time.unsigned_abs() < MAX_TIME as u64 / 2)
    }

    /// The first that is grey is for whatever has none.
    pub fn category(&self, index: Option<usize>) -> (&str, Option<Color>) {
        let usual = || self.categories.iter().find(|&&(_, color)| color == Some(Color::DARK_GREY));
        index.map_or_else(usual, |index| self.categories.get(index)).map_or(("", None), |(name, color)| (name, *color))
    }
}

/// A process that is born again under its pid gets one such as "13645.1".
pub fn key(id: Value, builder: &mut Builder) -> Option<RecordedId> {
    let text = Some(id.text()).filter(|text| !text.is_empty())?;
    Some(text.parse().map_or_else(|_| RecordedId::Text(builder.frame_table.intern_string(&text)), RecordedId::Number))
}

pub fn color(name: &str) -> Option<Color> {
    let hue = match name.trim_start_matches("light") {
        "transparent" => return Some(Color::LIGHT_GREY),
        "grey" | "gray" | "darkgrey" | "darkgray" => return Some(Color::DARK_GREY),
        "purple" => Color::VIOLET,
        "magenta" => Color::PURPLE,
        "yellow" => Color::YELLOW,
        "orange" => Color::ORANGE,
        "brown" => Color::TAN,
        "green" => Color::GREEN,
        "blue" => Color::BLUE,
        "red" => Color::RED,
        _ => return None,
    };
    Some(if name.starts_with("light") { hue.light() } else { hue })
}
