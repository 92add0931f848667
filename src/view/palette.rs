//! What each [`Color`] looks like. All hues share one lightness in OKLCH, so one text colour reads on them all.

use api::{
    legend::ColorRule,
    trace::{Color, FlowKind},
};

pub type Rgb = [u8; 3];

#[derive(Clone, PartialEq)]
pub struct Palette {
    fills: [Rgb; Color::COUNT],
    lines: [Rgb; Color::COUNT],
    /// The user's, which are the same in both themes.
    custom: Vec<Rgb>,
}

/// The colours of a heat map, each after the share that it is for more than.
pub const HEAT: [(f32, Rgb); 5] = [
    (0.02, [0xfd, 0xee, 0xb0]),
    (0.25, [0xfb, 0xd2, 0x72]),
    (0.5, [0xf9, 0xa6, 0x4e]),
    (0.75, [0xf0, 0x78, 0x42]),
    (0.9, [0xd9, 0x4a, 0x38]),
];

impl Palette {
    pub fn new(dark: bool) -> Self {
        let mut palette = Self { fills: [[0; 3]; Color::COUNT], lines: [[0; 3]; Color::COUNT], custom: Vec::new() };
        for color in Color::all() {
            let (lightness, chroma) = match (dark, color.is_deep()) {
                (false, false) => (0.835, 0.075),
                (false, true) => (0.765, 0.105),
                (true, false) => (0.455, 0.07),
                (true, true) => (0.51, 0.095),
            };
            let (hue, saturation) = color.hue_degrees().map_or((0.0, 0.0), |hue| (hue, 1.0));
            palette.fills[color.index()] = from_oklch(lightness, chroma * saturation, hue);
            palette.lines[color.index()] = from_oklch(if dark { 0.74 } else { 0.56 }, 0.11 * saturation, hue);
        }
        palette
    }

    #[must_use]
    pub fn with_custom(self, rules: &[ColorRule]) -> Self {
        Self { custom: rules.iter().map(|rule| rule.rgb).collect(), ..self }
    }

    /// A scene may be older than the user's last change, and name a colour that is gone.
    fn custom(&self, color: Color) -> Rgb {
        self.custom.get(color.index() - Color::COUNT).copied().unwrap_or([128; 3])
    }

    /// For text on a colour that the theme's own may not read on.
    pub fn ink(&self, color: Color) -> Option<&'static str> {
        let [red, green, blue] = (color.index() >= Color::COUNT).then(|| self.custom(color).map(u32::from))?;
        Some(if 3 * red + 6 * green + blue > 1300 { "#000000" } else { "#ffffff" })
    }

    /// For an area that text stands on.
    #[inline(always)]
    pub fn fill(&self, color: Color) -> Rgb {
        self.fills.get(color.index()).copied().unwrap_or_else(|| self.custom(color))
    }

    /// For a line or a small mark, which needs more contrast with the background.
    #[inline(always)]
    pub fn line(&self, color: Color) -> Rgb {
        self.lines.get(color.index()).copied().unwrap_or_else(|| self.custom(color))
    }
}

/// How many shades there are of less, and of more.
pub const CHANGE_STEPS: i32 = 5;

/// Of a change from -1 to 1. Small ones get shades of their own, since a tenth more can be the whole story.
pub fn change_step(change: f64) -> i32 {
    [0.01, 0.1, 0.3, 0.6, 1.0].iter().filter(|&&least| change.abs() >= least).count() as i32 * change.signum() as i32
}

/// Blue for less and orange for more, which those who confuse red and green can tell apart.
pub fn change_fill(step: i32, is_dark: bool) -> Rgb {
    let strength = f64::from(step.abs()) / f64::from(CHANGE_STEPS);
    let lightness = if is_dark { 0.34 + 0.19 * strength } else { 0.93 - 0.2 * strength };
    from_oklch(lightness, 0.135 * strength.powf(0.8), if step > 0 { 55.0 } else { 250.0 })
}

/// The colour of an arrow, unless it is the theme's own, and its thickness in pixels.
pub fn flow_style(kind: FlowKind) -> (Option<Color>, f64) {
    match kind {
        FlowKind::Flow | FlowKind::Wakeup | FlowKind::Dependency | FlowKind::Call | FlowKind::Spawn => (None, 1.0),
        FlowKind::SyncWakeup => (Some(Color::RED), 2.0),
        FlowKind::Fork => (Some(Color::PURPLE), 1.0),
        FlowKind::Io => (Some(Color::TEAL), 1.0),
    }
}

pub fn css([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The matrices are those that define Oklab.
fn from_oklch(lightness: f64, chroma: f64, hue_degrees: f64) -> Rgb {
    let (b, a) = hue_degrees.to_radians().sin_cos();
    let [l, m, s] = [(0.396_337_78, 0.215_803_76), (-0.105_561_35, -0.063_854_17), (-0.089_484_18, -1.291_485_55)]
        .map(|(from_a, from_b)| (lightness + chroma * (from_a * a + from_b * b)).powi(3));
    [
        [4.076_741_66, -3.307_711_59, 0.230_969_93],
        [-1.268_438, 2.609_757_4, -0.341_319_4],
        [-0.004_196_09, -0.703_418_61, 1.707_614_7],
    ]
    .map(|weights| (weights[0] * l + weights[1] * m + weights[2] * s).clamp(0.0, 1.0))
    .map(|linear| if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * f64::powf(linear, 1.0 / 2.4) - 0.055 })
    .map(|channel| (channel * 255.0).round() as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn luminance(rgb: Rgb) -> f64 {
        let [red, green, blue] = rgb.map(|channel| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4));
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    #[test]
    fn labels_meet_the_wcag_contrast_ratio_on_every_fill() {
        for (dark, text) in [(false, [0x14, 0x17, 0x1f]), (true, [0xff; 3])] {
            let of_changes = (-CHANGE_STEPS..=CHANGE_STEPS).map(|step| change_fill(step, dark));
            for fill in Color::all().map(|color| Palette::new(dark).fill(color)).chain(of_changes) {
                let (a, b) = (luminance(fill) + 0.05, luminance(text) + 0.05);
                assert!(a.max(b) / a.min(b) >= 4.5, "{fill:?}");
            }
        }
    }
}
