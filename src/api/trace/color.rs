//! A slice's colour as a place in the palette. The theme decides what it looks like.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Pod, Zeroable)]
#[repr(transparent)]
pub struct Color(u8);

impl Color {
    /// Steps round the colour wheel. Each comes in two shades.
    pub const HUES: usize = 18;
    /// The places after these are for colours that the user names.
    pub const COUNT: usize = 2 * Self::HUES + 2;
    pub const MAX_CUSTOM: usize = 256 - Self::COUNT;

    pub const RED: Self = Self::hue(1);
    pub const ORANGE: Self = Self::hue(3);
    pub const TAN: Self = Self::hue(4);
    pub const YELLOW: Self = Self::hue(5);
    pub const OLIVE: Self = Self::hue(6);
    pub const GREEN: Self = Self::hue(7);
    pub const MINT: Self = Self::hue(8);
    pub const TEAL: Self = Self::hue(10);
    pub const BLUE: Self = Self::hue(13);
    pub const VIOLET: Self = Self::hue(15);
    pub const PURPLE: Self = Self::hue(16);
    pub const PINK: Self = Self::hue(0);
    pub const LIGHT_GREY: Self = Self(2 * Self::HUES as u8);
    pub const DARK_GREY: Self = Self(2 * Self::HUES as u8 + 1);

    const fn hue(step: u8) -> Self {
        Self(2 * step + 1)
    }

    /// The paler shade of a hue.
    #[must_use]
    pub const fn light(self) -> Self {
        Self(self.0 & !1)
    }

    /// Each differs as much as it can from those before it, until all hues are used up in both shades.
    pub fn distinct(nth: usize) -> Option<Self> {
        const STEPS: [u8; Color::HUES] = [13, 3, 7, 16, 10, 1, 5, 14, 8, 17, 11, 2, 6, 15, 9, 0, 12, 4];
        let hue = Self::hue(STEPS[nth % Self::HUES]);
        // Neighbours among the first nine differ enough, and later ones need the other shade too.
        (nth < 2 * Self::HUES)
            .then(|| if (Self::HUES / 2..3 * Self::HUES / 2).contains(&nth) { hue.light() } else { hue })
    }

    pub fn custom(nth: usize) -> Option<Self> {
        (Self::COUNT + nth).try_into().ok().map(Self)
    }

    /// The same in every file and every release, so the hash (FNV-1a) is spelled out here.
    pub fn of_name(name: &str) -> Self {
        let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Self(((hash ^ hash >> 16) % (2 * Self::HUES as u32)) as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// None for a grey.
    pub fn hue_degrees(self) -> Option<f64> {
        (self.index() < 2 * Self::HUES).then(|| f64::from(self.0 / 2) * 360.0 / Self::HUES as f64)
    }

    pub fn is_deep(self) -> bool {
        self.0 % 2 == 1
    }
}
