//! What the tokens of an event stand for. Writers differ in which of them they quote.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use json::contents;
use model::{Builder, RecordedId, StringId};

use super::diagnostics::INVALID_TEXT;

pub fn string(token: &[u8], offset: u64, builder: &mut Builder) -> StringId {
    let raw = contents(token);
    if raw.is_empty() || token == b"null" {
        return StringId::EMPTY;
    }
    let known = if json::is_plain(raw) { builder.frame_table.find_string(raw) } else { None };
    known.unwrap_or_else(|| decoded_string(raw, offset, builder))
}

#[inline(never)]
fn decoded_string(raw: &[u8], offset: u64, builder: &mut Builder) -> StringId {
    let (text, valid) = json::decode(raw);
    if !valid {
        builder.diagnostics.add(&INVALID_TEXT, offset, &text);
    }
    builder.frame_table.intern_string(&text)
}

/// Whether [`string`] would take the token without a diagnostic.
pub fn is_valid(token: &[u8]) -> bool {
    json::is_plain(token) && token.is_ascii() || json::decode(contents(token)).1
}

/// A pid or a tid.
pub fn key(token: &[u8], offset: u64, builder: &mut Builder) -> Option<RecordedId> {
    match json::parse_integer(contents(token)) {
        Some(number) => Some(RecordedId::Number(number)),
        None if matches!(token, b"" | b"null") => None,
        None => Some(
            whole_number(token).map_or_else(|| RecordedId::Text(string(token, offset, builder)), RecordedId::Number),
        ),
    }
}

/// Such as `7.0`, from a writer that has only floats.
fn whole_number(token: &[u8]) -> Option<i64> {
    let thousandths = json::parse_scaled(token)?.round();
    (thousandths % 1000 == 0).then_some(thousandths / 1000)
}

/// The id of a flow or an async operation. One that is no 64-bit number is hashed to one.
#[inline]
pub fn id(token: &[u8]) -> u64 {
    let text = contents(token);
    let hexadecimal = || u64::from_str_radix(std::str::from_utf8(text.strip_prefix(b"0x")?).ok()?, 16).ok();
    json::parse_integer(text).map(|number| number as u64).or_else(hexadecimal).unwrap_or_else(|| hash(text))
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

pub fn number(token: &[u8]) -> Option<f64> {
    json::parse_real(contents(token).trim_ascii())
}

pub fn is_true(token: &[u8]) -> bool {
    matches!(contents(token), b"true" | b"1")
}

pub fn member<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    json::members(object).find(|(key, _)| contents(key) == name.as_bytes()).map(|(_, value)| value)
}

/// `null`, or an object, array or string with nothing in it.
#[inline(always)]
pub fn is_empty_value(token: &[u8]) -> bool {
    match token {
        [b'{' | b'[' | b'"', inner @ .., _] => inner.iter().all(|&byte| byte <= b' '),
        _ => matches!(token, b"" | b"null"),
    }
}
