//! Walks a document value by value. Whatever its caller has taken before an error is still good.

use crate::{
    nested::value_end,
    number::{leading_real, parse_integer, parse_real, parse_scaled},
    scan::{Stop, skip_blanks, string_end},
    text::{contents, to_text},
};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

type Step<T = ()> = Result<T, Stop>;

impl<'a> Cursor<'a> {
    /// It starts past any byte order mark.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 } }
    }

    pub fn starting_at(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    #[inline(always)]
    pub fn peek(&mut self) -> Step<u8> {
        let (at, byte) = skip_blanks(self.bytes, self.at)?;
        self.at = at;
        Ok(byte)
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> Step<bool> {
        let is_there = self.peek()? == byte;
        self.at += usize::from(is_there);
        Ok(is_there)
    }

    /// Steps into an object or an array, and says whether there was one rather than `null`.
    pub fn enter(&mut self, bracket: u8) -> Step<bool> {
        match self.take(bracket)? {
            true => Ok(true),
            false if self.token()? == b"null" => Ok(false),
            false => Err(Stop::Malformed),
        }
    }

    /// The next key of the object that it is in, or none once it has stepped out.
    #[inline]
    pub fn key(&mut self) -> Step<Option<&'a [u8]>> {
        self.take(b',')?;
        if self.take(b'}')? {
            return Ok(None);
        } else if self.peek()? != b'"' {
            return Err(Stop::Malformed);
        }
        let (start, end) = (self.at, string_end(self.bytes, self.at)?);
        self.at = end;
        if self.take(b':')? { Ok(Some(&self.bytes[start + 1..end - 1])) } else { Err(Stop::Malformed) }
    }

    /// [`Self::key`], for a hot loop. Most writers put no blanks around a key.
    #[inline(always)]
    pub fn key_in_line(&mut self) -> Step<Option<&'a [u8]>> {
        let start = self.at + 2;
        if self.bytes.get(self.at..start) == Some(b",\"") {
            let end = string_end(self.bytes, start - 1)?;
            if self.bytes.get(end) == Some(&b':') {
                self.at = end + 1;
                return Ok(Some(&self.bytes[start..end - 1]));
            }
        }
        self.key()
    }

    /// Whether the array that it is in has another item. If not, it steps out.
    #[inline(always)]
    pub fn has_item(&mut self) -> Step<bool> {
        self.take(b',')?;
        Ok(!self.take(b']')?)
    }

    /// Steps over a value.
    #[inline]
    pub fn token(&mut self) -> Step<&'a [u8]> {
        self.token_in_line()
    }

    #[inline(always)]
    pub fn token_in_line(&mut self) -> Step<&'a [u8]> {
        let first = self.peek()?;
        let end = value_end(self.bytes, self.at, first)?;
        Ok(&self.bytes[std::mem::replace(&mut self.at, end)..end])
    }

    pub fn skip(&mut self) -> Step {
        self.token().map(drop)
    }

    /// Empty for `null`.
    pub fn text(&mut self) -> Step<String> {
        self.token().map(|token| if token == b"null" { String::new() } else { to_text(token) })
    }

    /// A writer that has only floats may spell it `7.0`.
    #[inline]
    pub fn integer(&mut self) -> Step<i64> {
        let text = contents(self.token()?);
        let whole = || parse_real(text).filter(|real| real.fract() == 0.0).map(|real| real as i64);
        parse_integer(text).or_else(whole).ok_or(Stop::Malformed)
    }

    /// None if the value is no number.
    pub fn real(&mut self) -> Step<Option<f64>> {
        Ok(parse_real(contents(self.token()?)))
    }

    /// The number times 1000, exactly.
    #[inline]
    pub fn thousandths(&mut self) -> Step<i64> {
        parse_scaled(contents(self.token()?)).map(|scaled| scaled.round()).ok_or(Stop::Malformed)
    }

    /// Steps over `text` if that comes next, letter for letter.
    #[inline(always)]
    pub fn skip_text<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let is_there = self.rest().first_chunk() == Some(text);
        self.at += if is_there { N } else { 0 };
        is_there
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// In an array, steps over the next items for as long as they are plain numbers or `null`, which is given as NaN,
    /// and `take` accepts them. It leaves at least the last item.
    #[inline(always)]
    pub fn numbers(&mut self, mut take: impl FnMut(f64) -> bool) {
        const MAX_ITEMS: usize = 256;
        let mut rest = self.rest();
        for _ in 0..MAX_ITEMS {
            let item = rest.strip_prefix(b",").unwrap_or(rest);
            match leading_real(item).or_else(|| Some((f64::NAN, item.strip_prefix(b"null")?))) {
                Some((number, after @ [b',', ..])) if take(number) => rest = after,
                _ => break,
            }
        }
        self.at += self.rest().len() - rest.len();
    }

    /// `read` must step over the value of each key that it is given.
    pub fn members(&mut self, read: &mut dyn FnMut(&mut Self, &'a [u8]) -> Step) -> Step {
        if self.enter(b'{')? {
            while let Some(key) = self.key()? {
                read(self, key)?;
            }
        }
        Ok(())
    }

    /// `read` must step over one item.
    pub fn items(&mut self, read: &mut dyn FnMut(&mut Self) -> Step) -> Step {
        if self.enter(b'[')? {
            while self.has_item()? {
                read(self)?;
            }
        }
        Ok(())
    }

    /// The keys of an object, as far as the text goes.
    pub fn keys(mut self) -> Vec<&'a [u8]> {
        let mut keys = Vec::new();
        _ = self.members(&mut |cursor, key| {
            keys.push(key);
            cursor.skip()
        });
        keys
    }
}
