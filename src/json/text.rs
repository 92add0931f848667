//! From a JSON string to its text.

use crate::scan::is_plain;

/// A string token without its quotes; any other token as it is.
#[inline(always)]
pub fn contents(token: &[u8]) -> &[u8] {
    match token {
        [b'"', inner @ .., b'"'] => inner,
        _ => token,
    }
}

pub fn to_text(token: &[u8]) -> String {
    match str::from_utf8(contents(token)) {
        Ok(text) if is_plain(text.as_bytes()) => text.into(),
        _ => decode(contents(token)).0,
    }
}

/// Undoes escapes, and says whether the string was valid. What is no escape stays as written, and bytes that
/// are not UTF-8 become U+FFFD.
pub fn decode(escaped: &[u8]) -> (String, bool) {
    let raw = String::from_utf8_lossy(escaped);
    let mut valid = raw.as_bytes() == escaped && !escaped.iter().any(|&byte| byte < b' ');
    let (mut text, mut rest) = (String::with_capacity(raw.len()), &*raw);
    while let Some((plain, after)) = rest.split_once('\\') {
        text.push_str(plain);
        let Some((character, length)) = escape(after) else {
            // One stray backslash shows that the writer escaped none: the `\n` in `C:\dir\new` is no newline.
            return (raw.into_owned(), false);
        };
        valid &= character != char::REPLACEMENT_CHARACTER || after[..length].eq_ignore_ascii_case("ufffd");
        text.push(character);
        rest = &after[length..];
    }
    (text + rest, valid)
}

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    let (mut json, mut rest) = (String::with_capacity(text.len() + 16) + "\"", text);
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        json += &rest[..at];
        match rest.as_bytes()[at] {
            control @ ..b' ' => json += &format!("\\u{control:04x}"),
            mark => json.extend(['\\', mark.into()]),
        }
        rest = &rest[at + 1..];
    }
    json + rest + "\""
}

/// The ways in which writers put `text` in a string: as it is, or with more and more of it escaped.
pub fn spellings(text: &str) -> Vec<String> {
    let required = text.replace('\\', "\\\\").replace('"', "\\\"");
    let escape = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii)
            .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
    };
    let ascii: String = required.encode_utf16().map(escape).collect();
    let mut spellings = vec![text.into(), required, ascii.clone(), ascii.replace('/', "\\/")];
    spellings.dedup();
    spellings
}

/// The character that a backslash before `text` stands for, and how much of `text` it uses.
fn escape(text: &str) -> Option<(char, usize)> {
    let character = match text.bytes().next()? {
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let unit = |at: usize| u16::from_str_radix(text.get(at..at + 4)?, 16).ok();
            let second = text.get(5..7).filter(|&next| next == "\\u").and_then(|_| unit(7));
            let character = char::decode_utf16([unit(1)?].into_iter().chain(second)).next()?;
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, character.len_utf16() * 6 - 1));
        }
        _ => return None,
    };
    Some((character, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoes_escapes_and_keeps_what_is_none() {
        assert_eq!(decode(br#"a\"b\\c\n\u00e9\ud83d\ude00!"#), ("a\"b\\c\né😀!".into(), true));
        assert_eq!(decode(br"C:\dir\new"), (r"C:\dir\new".into(), false));
        assert_eq!(decode(br"\ud83d\u0041"), ("\u{fffd}A".into(), false));
        assert_eq!(decode(b"a\xff\x01"), ("a\u{fffd}\x01".into(), false));
    }
}
