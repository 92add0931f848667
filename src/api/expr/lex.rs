//! From text to tokens.

use super::error::ParseError;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Integer(i128),
    Real(f64),
    Text(String),
    /// A name, bare or between backticks.
    Word(String),
    Mark(&'static str),
    End,
}

/// The longer before their prefixes.
const MARKS: [&str; 30] = [
    "&&", "||", "==", "!=", "!~", "=~", "<=", ">=", "<<", ">>", "<", ">", "=", "!", "~", "&", "|", "^", "+", "-", "*",
    "/", "%", "?", ":", "(", ")", "[", "]", ",",
];

const UNITS: [(&str, i128); 14] = [
    ("ns", 1),
    ("us", 1000),
    ("µs", 1000),
    ("μs", 1000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60_000_000_000),
    ("b", 1),
    ("kb", 1000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
];

pub fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// Each with its column. The last is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token, usize)>, ParseError> {
    let (mut tokens, mut rest, mut column) = (Vec::new(), text, 0);
    while let Some(first) = rest.chars().next() {
        let (token, len) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => token(rest, first)
                .map(|(token, len)| (Some(token), len))
                .map_err(|message| ParseError::new(column, message))?,
        };
        tokens.extend(token.map(|token| (token, column)));
        column += rest[..len].chars().count();
        rest = &rest[len..];
    }
    tokens.push((Token::End, column));
    Ok(tokens)
}

fn word_len(text: &str) -> usize {
    text.find(|character| !is_word_part(character)).unwrap_or(text.len())
}

fn token(text: &str, first: char) -> Result<(Token, usize), String> {
    match first {
        '"' | '\'' => quoted(text, first).map(|(contents, len)| (Token::Text(contents), len)),
        '`' => quoted(text, first).map(|(contents, len)| (Token::Word(contents), len)),
        _ if text.strip_prefix('.').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit()) => number(text),
        _ if is_word_part(first) => Ok((Token::Word(text[..word_len(text)].into()), word_len(text))),
        '“' | '”' | '‘' | '’' => Err("Use straight quotes, as in \"text\".".into()),
        _ => match MARKS.into_iter().find(|mark| text.starts_with(mark)) {
            Some(mark) => Ok((Token::Mark(if mark == "=~" { "~" } else { mark }), mark.len())),
            None => Err(format!("“{first}” has no meaning here.")),
        },
    }
}

/// A backslash escapes only the quote and itself, so that a regular expression needs no doubling.
fn quoted(text: &str, quote: char) -> Result<(String, usize), String> {
    let (mut contents, mut characters) = (String::new(), text.char_indices().skip(1).peekable());
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Ok((contents, at + 1));
        }
        let escaped = characters.next_if(|&(_, next)| character == '\\' && (next == quote || next == '\\'));
        contents.push(escaped.map_or(character, |(_, next)| next));
    }
    Err(format!("This {quote} is never closed."))
}

fn number(text: &str) -> Result<(Token, usize), String> {
    let mut len = word_len(text);
    if text[..len].ends_with(['e', 'E']) && !text.starts_with("0x") && text[len..].starts_with(['-', '+']) {
        len += 1 + word_len(&text[len + 1..]);
    }
    let word = text[..len].to_lowercase();
    let bad = || {
        format!(
            "“{}” is not a number. The units are ns, us, ms, s, min, B, kB, MB, GB, KiB, MiB and GiB.",
            &text[..len]
        )
    };
    if let Some(digits) = word.strip_prefix("0x") {
        return Ok((Token::Integer(u64::from_str_radix(digits, 16).map_err(|_| bad())?.into()), len));
    }
    let digits = word.trim_end_matches(char::is_alphabetic);
    let scale_of = |word: &str| UNITS.iter().find(|unit| unit.0 == word).map(|unit| unit.1);
    // A unit may stand apart, as it does where times are shown.
    let next = text[len..].strip_prefix(' ').map_or("", |next| &next[..word_len(next)]);
    let scale = match scale_of(&next.to_lowercase()) {
        _ if digits.len() < word.len() => Some(scale_of(&word[digits.len()..]).ok_or_else(bad)?),
        apart => apart.inspect(|_| len += 1 + next.len()),
    };
    let radix = if digits.starts_with('0') && scale.is_none() { 8 } else { 10 };
    let real = || digits.parse::<f64>().ok().filter(|real| real.is_finite());
    let token = match (u64::from_str_radix(digits, radix), scale) {
        (Ok(integer), _) => Some(Token::Integer(i128::from(integer) * scale.unwrap_or(1))),
        (_, Some(scale @ 2..)) => real().map(|real| Token::Integer((real * scale as f64).round() as i128)),
        _ => real().map(Token::Real),
    };
    token.map(|token| (token, len)).ok_or_else(|| format!("“{word}” is not a number."))
}
