//! Tells a folded stack from other text that ends in a number.

use crate::head::contains;

/// What the text before a line's weight looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Several frames.
    Stack,
    /// The name of one function.
    Symbol,
    /// A few words, which only other lines can show to be a frame.
    Words,
    Other,
}

impl Shape {
    pub fn of(text: &[u8]) -> Self {
        const MAX_WORDS: usize = 6;
        let text = text.trim_ascii();
        let (root, callees) = split_root(text);
        let words: Vec<_> = root.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        match callees {
            _ if has_timestamp(&text[..text.len() - callees.map_or(0, <[u8]>::len)]) => Self::Other,
            Some(_) if words.len() > MAX_WORDS && !is_symbol(&words, text) => Self::Other,
            // Prose and source code have a blank after a semicolon.
            Some([b' ', ..]) if !is_symbol(&words, text) => Self::Other,
            Some(_) if text.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) => Self::Stack,
            None if is_symbol(&words, text) => Self::Symbol,
            _ if words.len() <= MAX_WORDS / 2 => Self::Words,
            _ => Self::Other,
        }
    }
}

/// The first frame without what it has in brackets or quotes, and the frames after it. A semicolon in brackets or quotes,
/// as in a browser's user agent, separates nothing.
fn split_root(text: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let (mut root, mut depth, mut is_quoted) = (Vec::new(), 0usize, false);
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'"' => {
                is_quoted = !is_quoted;
                root.extend((depth == 0).then_some(byte));
            }
            _ if is_quoted => {}
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            b';' => return (root, Some(&text[index + 1..])),
            _ => root.push(byte),
        }
    }
    // A thread's name is cut at 15 bytes, so it may leave a bracket open.
    match memchr::memchr(b';', text).filter(|_| depth > 0 || is_quoted) {
        Some(end) => (root, Some(&text[end + 1..])),
        None => (root, None),
    }
}

/// A date or a time of day, as the lines of logs have. One in quotes may be part of a process's command line.
fn has_timestamp(text: &[u8]) -> bool {
    const PATTERNS: [&str; 5] = ["00:00:00", "0000-00-00", "0000/00/00", "00/00/0000", "00.00.0000"];
    let unquoted = text.iter().take_while(|&&byte| byte != b'"');
    let digits_as_zeros: Vec<_> = unquoted.map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }).collect();
    PATTERNS.iter().any(|pattern| contains(&digits_as_zeros, pattern))
}

/// `words` are those of `text` that are outside brackets.
fn is_symbol(words: &[&[u8]], text: &[u8]) -> bool {
    let is_name = |word: &[u8]| {
        let starts_as_number = word[0].is_ascii_digit() && !word.starts_with(b"0x");
        !starts_as_number && !word.ends_with(b":") && !word.iter().any(|byte| b"\"=,".contains(byte))
    };
    match words {
        [] => text.starts_with(b"[") || text.starts_with(b"("),
        [word] => is_name(word),
        // Only C++ and Rust have blanks in a function's name.
        _ => contains(text, "::") && words.iter().all(|word| !word[0].is_ascii_digit() && !word.contains(&b'"')),
    }
}
