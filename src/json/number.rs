//! Numbers read from their digits. A double would lose the nanoseconds of a time since 1970.

/// A number as a whole part, rounded down, and billionths. Two such add up without rounding twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaled {
    whole: i64,
    billionths: u32,
}

const BILLION: u32 = 1_000_000_000;

impl Scaled {
    #[inline]
    pub fn round(self) -> i64 {
        self.whole.saturating_add(i64::from(self.billionths >= BILLION / 2))
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let billionths = self.billionths + other.billionths;
        let carry = billionths >= BILLION;
        Self {
            whole: self.whole.saturating_add(other.whole).saturating_add(i64::from(carry)),
            billionths: if carry { billionths - BILLION } else { billionths },
        }
    }
}

/// The value of the digits at the start of `text`, which is wrong if there are over 19, and the rest.
#[inline(always)]
fn leading_digits(mut text: &[u8]) -> (u64, &[u8]) {
    let mut value = 0u64;
    while let Some((&eight, rest)) = text.split_first_chunk::<8>() {
        let digits = u64::from_le_bytes(eight) ^ 0x3030_3030_3030_3030;
        if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
            break;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        value = value.wrapping_mul(100_000_000).wrapping_add((fours & 0xffff) * 10_000 + (fours >> 32));
        text = rest;
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        text = rest;
    }
    (value, text)
}

#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match leading_digits(text) {
        (value, []) if (1..=19).contains(&text.len()) => value.try_into().ok(),
        _ => std::str::from_utf8(text).ok()?.parse().ok(),
    }
}

/// The number at the start of `text` and the rest, if it has no sign and few enough digits.
#[inline(always)]
pub(super) fn leading_real(text: &[u8]) -> Option<(f64, &[u8])> {
    const SCALES: [u64; 15] = {
        let (mut scales, mut places) = ([1; 15], 1);
        while places < scales.len() {
            scales[places] = 10 * scales[places - 1];
            places += 1;
        }
        scales
    };
    match leading_digits(text) {
        (whole, [b'.', places @ ..]) => {
            let (part, rest) = leading_digits(places);
            let scale =
                *SCALES.get(places.len() - rest.len()).filter(|_| (2..=16).contains(&(text.len() - rest.len())))?;
            // Both numbers are exact, so their quotient is rounded once.
            Some(((whole * scale + part) as i64 as f64 / scale as i64 as f64, rest))
        }
        (whole, rest) => (1..=15).contains(&(text.len() - rest.len())).then_some((whole as i64 as f64, rest)),
    }
}

/// None unless it is finite.
pub fn parse_real(text: &[u8]) -> Option<f64> {
    match leading_real(text) {
        Some((number, [])) => Some(number),
        _ if text.is_empty() || !text.iter().all(|byte| b"0123456789+-.eE".contains(byte)) => None,
        _ => str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// The number times 1000. One that is too large saturates.
#[inline(always)]
pub fn parse_scaled(text: &[u8]) -> Option<Scaled> {
    let (whole, rest) = leading_digits(text);
    let thousandths = match *rest {
        [] => Some(0),
        [b'.', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9'] => {
            Some(i64::from(a - b'0') * 100 + i64::from(b - b'0') * 10 + i64::from(c - b'0'))
        }
        _ => None,
    };
    match thousandths {
        Some(thousandths) if (1..=18).contains(&(text.len() - rest.len())) && whole < i64::MAX as u64 / 1000 => {
            Some(Scaled { whole: whole as i64 * 1000 + thousandths, billionths: 0 })
        }
        _ => parse_any_form(text),
    }
}

#[inline(never)]
fn parse_any_form(text: &[u8]) -> Option<Scaled> {
    let (negative, text) = match text.trim_ascii() {
        [sign @ (b'-' | b'+'), unsigned @ ..] => (*sign == b'-', unsigned),
        unsigned => (false, unsigned),
    };
    let (mantissa, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], parse_integer(&text[at + 1..])?.clamp(-400, 400)),
        None => (text, 0),
    };
    let point = mantissa.iter().position(|&byte| byte == b'.').unwrap_or(mantissa.len());
    let (before, after) = (&mantissa[..point], mantissa.get(point + 1..).unwrap_or_default());
    if before.len() + after.len() == 0 || !before.iter().chain(after).all(u8::is_ascii_digit) {
        return None;
    }

    let digit = |place: i64| {
        let place = usize::try_from(place).ok()?;
        before.get(place).or_else(|| after.get(place - before.len())).map(|digit| digit - b'0')
    };
    let value = |places: std::ops::Range<i64>| {
        places.fold(0i64, |value, place| value.saturating_mul(10).saturating_add(digit(place).unwrap_or(0).into()))
    };
    let point = point as i64 + exponent + 3;
    let (whole, billionths) = (value(0..point), value(point..point + 9) as u32);
    Some(match (negative, billionths) {
        (false, _) => Scaled { whole, billionths },
        (true, 0) => Scaled { whole: -whole, billionths },
        (true, _) => Scaled { whole: -whole - 1, billionths: BILLION - billionths },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(text: &str) -> Option<i64> {
        parse_scaled(text.as_bytes()).map(Scaled::round)
    }

    #[test]
    fn a_real_is_the_nearest_float_to_its_text() {
        let mut rng = fastrand::Rng::with_seed(3);
        let random = (0..5000).map(|_| format!("{:.*}", rng.usize(..12), rng.f64() * 10f64.powi(rng.i32(-3..12))));
        for text in
            random.chain(["", ".", "5.", ".5", "-0.1", "1e400", "1e-3", "inf", "0x10", "1.2.3"].map(String::from))
        {
            assert_eq!(
                parse_real(text.as_bytes()),
                text.parse().ok().filter(|number: &f64| number.is_finite()),
                "{text}"
            );
        }
    }

    #[test]
    fn reads_every_form_exactly() {
        for (text, expected) in [
            ("0", 0),
            ("12.25", 12_250),
            ("1760000000000001.007", 1_760_000_000_000_001_007),
            ("1.7500000000001e+15", 1_750_000_000_000_100_000),
            ("573451.4319999999", 573_451_432),
            ("-2.5", -2500),
            ("-0.0006", -1),
            ("5E-4", 1),
            ("1e300", i64::MAX),
            ("123456789012345678901234", i64::MAX),
        ] {
            assert_eq!(rounded(text), Some(expected), "{text}");
        }
        for text in ["", "-", ".", "null", "NaN", "1e", "1.2.3", "0x10", "1,5"] {
            assert_eq!(rounded(text), None, "{text}");
        }
    }

    #[test]
    fn the_fast_path_agrees_with_the_general_one() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let whole = rng.u64(..) >> rng.u32(..64);
            for text in [format!("{whole}"), format!("{whole}.{:03}", rng.u32(..1000))] {
                assert_eq!(parse_scaled(text.as_bytes()), parse_any_form(text.as_bytes()), "{text}");
            }
        }
    }
}
