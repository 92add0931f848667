//! Steps over a value. In an object or array it checks just enough to notice a stray quote or a lost bracket, either
//! of which would otherwise swallow the text that follows.

use wide::u8x16;

use crate::scan::{Stop, at_most, equals, find, load, repaired_string_end, skip_blanks, string_end};

/// As many as [`Brackets`] has room for.
pub const MAX_DEPTH: u32 = u128::BITS - 1;

/// The position after the value that starts at `at` with the byte `first`. A bare word, such as a number,
/// is not checked here: whoever needs its value does that.
#[inline(always)]
pub fn value_end(bytes: &[u8], at: usize, first: u8) -> Result<usize, Stop> {
    match first {
        b'"' => string_end(bytes, at),
        b'{' | b'[' => nested_end(bytes, at),
        _ => {
            let end = find(bytes, at, |block| {
                let bracket = !at_most(block | u8x16::splat(0x20), b'z');
                at_most(block, b'*') | equals(block, b',') | equals(block, b':') | bracket
            })?;
            if end > at { Ok(end) } else { Err(Stop::Malformed) }
        }
    }
}

/// Like [`value_end`], for a member of an object whose writer did not escape its strings.
pub fn repaired_value_end(bytes: &[u8], at: usize, first: u8) -> Result<usize, Stop> {
    match first {
        b'"' => repaired_string_end(bytes, at, false),
        b'{' | b'[' => repaired_nested_end(bytes, at),
        _ => value_end(bytes, at, first),
    }
}

/// The open brackets, innermost in the lowest bit: 1 for an array. The highest set bit marks the bottom.
/// Refusing to go deeper than the bits allow also bounds how often a search for the next event rereads a byte.
struct Brackets(u128);

impl Brackets {
    const NONE: u128 = 1;

    fn in_array(&self) -> bool {
        self.0 & 1 == 1
    }

    /// Takes the bracket at `at`, and says whether it closed the last one open.
    #[inline(always)]
    fn take(&mut self, bytes: &[u8], at: usize) -> Result<bool, Stop> {
        let square = matches!(bytes[at], b'[' | b']');
        if matches!(bytes[at], b'{' | b'[') {
            let is_value = self.in_array() || bytes[..at].trim_ascii_end().ends_with(b":");
            if !is_value || self.0.leading_zeros() == 0 {
                return Err(if is_value { Stop::TooDeep } else { Stop::Malformed });
            }
            self.0 = self.0 << 1 | u128::from(square);
        } else if square == self.in_array() {
            self.0 >>= 1;
        } else {
            return Err(Stop::Malformed);
        }
        Ok(self.0 == Self::NONE)
    }
}

/// A bit for each of 32 bytes.
struct Masks {
    quotes: u32,
    backslashes: u32,
    brackets: u32,
    may_follow_string: u32,
}

impl Masks {
    #[inline(always)]
    fn of(bytes: &[u8], at: usize) -> Self {
        let halves = [u8x16::from_array(load(bytes, at)), u8x16::from_array(load(bytes, at + 16))];
        let bits = |[low, high]: [u8x16; 2]| low.to_bitmask() | high.to_bitmask() << 16;
        // Square brackets and braces differ in one bit.
        let brackets =
            bits(halves.map(|half| half | u8x16::splat(0x20)).map(|half| equals(half, b'{') | equals(half, b'}')));
        Self {
            quotes: bits(halves.map(|half| equals(half, b'"'))),
            backslashes: bits(halves.map(|half| equals(half, b'\\'))),
            brackets,
            may_follow_string: brackets
                | bits(halves.map(|half| equals(half, b',') | equals(half, b':') | at_most(half, b' '))),
        }
    }
}

/// The position after the object or array that opens at `start`.
#[inline(never)]
fn nested_end(bytes: &[u8], start: usize) -> Result<usize, Stop> {
    let mut open = Brackets(Brackets::NONE);
    // What the last byte of one block means for the first of the next.
    let (mut was_in_string, mut was_backslash, mut was_string_end) = (0, 0, 0);
    for at in (start..bytes.len()).step_by(32) {
        let masks = Masks::of(bytes, at);
        let (mut escaped, mut backslashes) = (was_backslash, masks.backslashes & !was_backslash);
        was_backslash = 0;
        while backslashes != 0 {
            let backslash = backslashes & backslashes.wrapping_neg();
            escaped |= backslash << 1;
            was_backslash = backslash >> 31;
            backslashes &= !(backslash | backslash << 1);
        }

        let quotes = masks.quotes & !escaped;
        let in_string = [1, 2, 4, 8, 16].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ was_in_string;
        let string_ends = quotes & !in_string;
        let strays = (string_ends << 1 | was_string_end) & !masks.may_follow_string;
        was_in_string = (in_string >> 31).wrapping_neg();
        was_string_end = string_ends >> 31;

        let mut stops = masks.brackets & !in_string | strays;
        while stops != 0 {
            let bit = stops.trailing_zeros();
            if strays >> bit & 1 == 1 {
                return Err(Stop::Malformed);
            }
            if open.take(bytes, at + bit as usize)? {
                return Ok(at + bit as usize + 1);
            }
            stops &= stops - 1;
        }
    }
    Err(Stop::Incomplete)
}

/// Like [`nested_end`], but string values may hold stray quotes and backslashes.
fn repaired_nested_end(bytes: &[u8], start: usize) -> Result<usize, Stop> {
    let (mut open, mut next, mut previous) = (Brackets(Brackets::NONE), start, b':');
    loop {
        let (at, byte) = skip_blanks(bytes, next)?;
        next = match byte {
            b'"' if previous == b':' || open.in_array() => repaired_string_end(bytes, at, open.in_array())?,
            b'"' => match skip_blanks(bytes, string_end(bytes, at)?)? {
                (colon, b':') => colon,
                _ => return Err(Stop::Malformed),
            },
            b'{' | b'[' | b'}' | b']' if open.take(bytes, at)? => return Ok(at + 1),
            _ => at + 1,
        };
        previous = byte;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn random_value(rng: &mut fastrand::Rng, depth: u32) -> Value {
        let text = |rng: &mut fastrand::Rng| -> String {
            (0..rng.usize(..40)).map(|_| rng.choice("\\\\\"{}[],: aé\n".chars().collect::<Vec<_>>()).unwrap()).collect()
        };
        match rng.u32(if depth == 0 {
            2..4
        } else if depth < 4 {
            0..4
        } else {
            0..2
        }) {
            0 => json!(rng.f64()),
            1 => json!(text(rng)),
            2 => (0..rng.usize(..4)).map(|_| random_value(rng, depth + 1)).collect(),
            _ => (0..rng.usize(..4)).map(|_| (text(rng), random_value(rng, depth + 1))).collect(),
        }
    }

    #[test]
    fn finds_the_end_of_valid_json_and_never_an_end_in_its_prefixes() {
        let mut rng = fastrand::Rng::with_seed(5);
        for round in 0..1500 {
            let value = random_value(&mut rng, 0);
            let text = if round % 2 == 0 { format!("{value}") } else { format!("{value:#}") };
            let followed = format!("{text},\"x\"y\"]}}");
            assert_eq!(nested_end(followed.as_bytes(), 0), Ok(text.len()), "{text}");
            assert_eq!(repaired_nested_end(followed.as_bytes(), 0), Ok(text.len()), "{text}");
            let cut = rng.usize(1..text.len());
            assert_eq!(nested_end(&text.as_bytes()[..cut], 0), Err(Stop::Incomplete), "{text} at {cut}");
        }
    }

    #[test]
    fn notices_damage_before_it_swallows_the_next_event() {
        for damaged in [r#"{"a":"x"y"},{"ph":"X"}"#, r#"{"a":1,{"ph":"X"}"#, r#"{"a":[1},{"ph":"X"}"#] {
            assert_eq!(nested_end(damaged.as_bytes(), 0), Err(Stop::Malformed), "{damaged}");
        }
    }
}
