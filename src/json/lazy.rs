//! A document that is looked into by key, one level at a time. A value that is cut short or damaged still gives what
//! comes before that.

use crate::{
    cursor::Cursor,
    number::{parse_integer, parse_real},
    scan::Stop,
    text::{contents, to_text},
};

/// One that is missing is empty.
#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    /// If it is not whole, all the rest of the document.
    pub token: &'a [u8],
    pub offset: usize,
    pub damage: Option<Stop>,
}

#[derive(Default)]
pub struct Object<'a>(pub Vec<(&'a [u8], Value<'a>)>);

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Value<'a> {
        self.0.iter().find(|&&(name, _)| name == key.as_bytes()).map(|&(_, value)| value).unwrap_or_default()
    }

    /// The first of these that it has.
    pub fn either(&self, keys: &[&str]) -> Value<'a> {
        keys.iter().map(|key| self.get(key)).find(|value| value.is_there()).unwrap_or_default()
    }
}

impl<'a> Value<'a> {
    /// For a token that is known to be whole.
    pub fn of(token: &'a [u8]) -> Self {
        Self { token, ..Self::default() }
    }

    /// The first in `text`, which is at `offset` in the document.
    pub fn first_in(text: &'a [u8], offset: usize) -> Option<Self> {
        Self { token: text, offset, damage: None }.take(&mut Cursor::new(text))
    }

    fn take(self, cursor: &mut Cursor<'a>) -> Option<Self> {
        cursor.peek().ok()?;
        let (start, token) = (cursor.at, cursor.token());
        if token.is_err() {
            cursor.at = self.token.len();
        }
        Some(Self { token: &self.token[start..cursor.at], offset: self.offset + start, damage: token.err() })
    }

    fn inside(self, bracket: u8) -> Cursor<'a> {
        Cursor::starting_at(if self.token.first() == Some(&bracket) { self.token } else { b" " }, 1)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut cursor = self.inside(b'[');
        std::iter::from_fn(move || cursor.has_item().ok()?.then(|| self.take(&mut cursor))?).fuse()
    }

    pub fn object(self) -> Object<'a> {
        let mut cursor = self.inside(b'{');
        Object(std::iter::from_fn(|| Some((cursor.key().ok()??, self.take(&mut cursor)?))).collect())
    }

    pub fn get(self, key: &str) -> Self {
        self.object().get(key)
    }

    /// About where it stops being whole.
    pub fn damaged_at(mut self) -> usize {
        const MAX_DEPTH: usize = 12;
        for _ in 0..MAX_DEPTH {
            match self.items().last().or_else(|| Some(self.object().0.pop()?.1)) {
                Some(last) if last.damage.is_some() => self = last,
                Some(last) => return last.offset + last.token.len(),
                None => break,
            }
        }
        self.offset
    }

    pub fn is_there(self) -> bool {
        !matches!(self.token, b"" | b"null")
    }

    pub fn is_true(self) -> bool {
        contents(self.whole()) == b"true"
    }

    /// Empty unless it is whole, and not `null`.
    pub fn whole(self) -> &'a [u8] {
        if self.damage.is_none() && self.is_there() { self.token } else { &[] }
    }

    pub fn text(self) -> String {
        to_text(self.whole())
    }

    pub fn real(self) -> Option<f64> {
        parse_real(contents(self.whole())).filter(|number| number.is_finite())
    }

    pub fn integer(self) -> Option<i64> {
        parse_integer(contents(self.whole())).or_else(|| Some(self.real()?.round() as i64))
    }

    /// None if it is negative.
    pub fn index(self) -> Option<usize> {
        self.integer()?.try_into().ok()
    }
}
