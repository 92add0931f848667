//! What the threads of one process of a profile share.

use api::trace::{Color, MAX_TIME};
use json::{Object, Value};
use model::{Builder, RecordedId};

/// What the threads of one process, or of a processed profile, share.
pub struct Profile {
    /// Each one's name and colour.
    categories: Vec<(String, Option<Color>)>,
    /// How much later than the first process's its clock starts, in milliseconds.
    delay: f64,
    /// In nanoseconds.
    pub period: i64,
    pub cpu_unit: String,
    /// In a profile of sizes, a sample's time is a place in a file.
    pub is_timed: bool,
    /// Firefox samples a thread that sleeps too.
    pub is_of_firefox: bool,
}

impl Profile {
    pub fn new(meta: &Object, first_start: Option<f64>) -> Self {
        let category = |value: Value| (value.get("name").text(), color(&value.get("color").text()));
        Self {
            categories: meta.get("categories").items().map(category).collect(),
            delay: meta.get("startTime").real().zip(first_start).map_or(0.0, |(own, first)| own - first),
            period: (meta.get("interval").real().unwrap_or(1.0).clamp(0.0, 1e6) * 1e6) as i64,
            cpu_unit: meta.get("sampleUnits").get("threadCPUDelta").text(),
            is_timed: meta.get("sampleUnits").get("time").text() != "bytes",
            is_of_firefox: meta.get("configuration").is_there(),
        }
    }

    /// From milliseconds on its own clock.
    pub fn time(&self, milliseconds: Option<f64>) -> Option<i64> {
        Some(((milliseconds? + self.delay) * 1e6).round_ties_even() as i64)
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

fn color(name: &str) -> Option<Color> {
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
