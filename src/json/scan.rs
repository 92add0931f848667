//! Finds the end of a token, sixteen bytes at a time.

use wide::u8x16;

/// Why a value has no end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The buffer ends first.
    Incomplete,
    Malformed,
    /// It nests more than [`super::MAX_DEPTH`] levels.
    TooDeep,
}

/// The `N` bytes from `at`, padded with blanks past the end.
#[inline(always)]
pub(super) fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
        let mut block = [b' '; N];
        block[..rest.len()].copy_from_slice(rest);
        block
    }
    let rest = bytes.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

#[inline(always)]
pub(super) fn equals(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
pub(super) fn at_most(block: u8x16, byte: u8) -> u8x16 {
    block.min(u8x16::splat(byte)).simd_eq(block)
}

/// The first position from `at` whose byte passes `test`.
#[inline(always)]
pub(super) fn find(bytes: &[u8], mut at: usize, test: impl Fn(u8x16) -> u8x16) -> Result<usize, Stop> {
    while at < bytes.len() {
        let found = test(u8x16::from_array(load(bytes, at))).to_bitmask();
        if found != 0 {
            at += found.trailing_zeros() as usize;
            break;
        }
        at += 16;
    }
    if at < bytes.len() { Ok(at) } else { Err(Stop::Incomplete) }
}

/// The next byte that is not white space, and its position.
#[inline(always)]
pub fn skip_blanks(bytes: &[u8], mut at: usize) -> Result<(usize, u8), Stop> {
    loop {
        let byte = *bytes.get(at).ok_or(Stop::Incomplete)?;
        if byte > b' ' {
            return Ok((at, byte));
        }
        at += 1;
    }
}

/// The position after the string whose opening quote is at `quote`.
#[inline(always)]
pub fn string_end(bytes: &[u8], quote: usize) -> Result<usize, Stop> {
    let mut at = quote + 1;
    loop {
        at = find(bytes, at, |block| equals(block, b'"') | equals(block, b'\\'))?;
        if bytes[at] == b'"' {
            return Ok(at + 1);
        }
        at += 2;
    }
}

/// A string with stray quotes or backslashes ends at the first quote after which its container plausibly goes on.
pub(super) fn repaired_string_end(bytes: &[u8], quote: usize, in_array: bool) -> Result<usize, Stop> {
    const MAX_REPAIRED_LEN: usize = 1 << 16;
    let strict = string_end(bytes, quote)?;
    if container_goes_on(bytes, strict, in_array)? {
        return Ok(strict);
    }
    for at in memchr::memchr_iter(b'"', &bytes[quote + 1..]).map(|found| quote + 1 + found) {
        // An object starting here means that the string was cut off, and the next event has begun.
        let starts_object = bytes[..at].trim_ascii_end().ends_with(b"{") && is_key(bytes, at)?;
        if starts_object || at - quote > MAX_REPAIRED_LEN {
            return Err(Stop::Malformed);
        }
        if container_goes_on(bytes, at + 1, in_array)? {
            return Ok(at + 1);
        }
    }
    Err(if bytes.len() - quote > MAX_REPAIRED_LEN { Stop::Malformed } else { Stop::Incomplete })
}

fn container_goes_on(bytes: &[u8], at: usize, in_array: bool) -> Result<bool, Stop> {
    Ok(match skip_blanks(bytes, at)? {
        (_, b',' | b']') if in_array => true,
        (comma, b',') => is_key(bytes, skip_blanks(bytes, comma + 1)?.0)?,
        (brace, b'}') if !in_array => {
            matches!(skip_blanks(bytes, brace + 1), Ok((_, b',' | b']' | b'}' | b'{')) | Err(_))
        }
        _ => false,
    })
}

fn is_key(bytes: &[u8], at: usize) -> Result<bool, Stop> {
    Ok(bytes[at] == b'"' && skip_blanks(bytes, string_end(bytes, at)?)?.1 == b':')
}

/// Whether a string's contents have no escape and no control byte.
#[inline]
pub fn is_plain(contents: &[u8]) -> bool {
    let special =
        |block: [u8; 16]| (equals(u8x16::from_array(block), b'\\') | at_most(u8x16::from_array(block), 0x1f)).any();
    match contents.last_chunk() {
        Some(&last) => !special(last) && !contents.as_chunks().0.iter().any(|&block| special(block)),
        None => contents.iter().all(|&byte| byte >= b' ' && byte != b'\\'),
    }
}
