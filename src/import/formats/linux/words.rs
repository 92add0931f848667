//! Taking a line of bytes apart. The pieces are so short that plain loops beat any searcher.

type Halves<'a> = (&'a [u8], &'a [u8]);

/// Before and after the first `mark`.
#[inline(always)]
pub fn split_at<'a>(text: &'a [u8], mark: &str) -> Option<Halves<'a>> {
    let mark = mark.as_bytes();
    let at = text.windows(mark.len()).position(|window| window[0] == mark[0] && window == mark)?;
    Some((&text[..at], &text[at + mark.len()..]))
}

#[inline]
pub fn split_at_last(text: &[u8], mark: u8) -> Option<Halves<'_>> {
    let at = text.iter().rposition(|&byte| byte == mark)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The word, and what follows it.
#[inline]
pub fn first_word(text: &[u8]) -> Halves<'_> {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
}

/// What comes before the word, and the word.
#[inline]
pub fn last_word(text: &[u8]) -> Halves<'_> {
    let text = text.trim_ascii_end();
    text.split_at(text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1))
}

/// All of `text` must be digits.
#[inline(always)]
pub fn number(text: &[u8], radix: u32) -> Option<u64> {
    // Wasm has no quick check for the overflow of a product.
    let most = u64::MAX / u64::from(radix);
    let add = |sum: u64, &byte: &u8| {
        (Some(sum).filter(|&sum| sum <= most)? * u64::from(radix)).checked_add(char::from(byte).to_digit(radix)?.into())
    };
    text.iter().try_fold(0, add).filter(|_| !text.is_empty())
}

#[inline]
pub fn id(text: &[u8]) -> Option<u32> {
    number(text, 10)?.try_into().ok()
}

/// The word after `key`, which ends in its equals sign.
#[inline(always)]
pub fn value<'a>(payload: &'a [u8], key: &str) -> Option<&'a [u8]> {
    Some(first_word(split_at(payload, key)?.1).0)
}

/// A word, and where it is in its line.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub word: &'a [u8],
    /// Of the blanks before it.
    pub start: usize,
    pub end: usize,
}

impl Column<'_> {
    /// perf pads each kind of field to a width of its own, which tells one number from another.
    pub fn width(self) -> usize {
        self.end - self.start
    }

    /// perf prints a blank and then the address in sixteen columns.
    pub fn is_address(self) -> bool {
        self.width() > 16 && number(self.word, 16).is_some()
    }
}

pub fn columns(line: &[u8]) -> impl Iterator<Item = Column<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, (word, rest)) = (end, first_word(&line[end..]));
        end = line.len() - rest.len();
        (!word.is_empty()).then_some(Column { word, start, end })
    })
}
