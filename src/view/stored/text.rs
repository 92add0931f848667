//! Settings, each a list of fields, in only the characters that no part of a URL has to escape.

use std::{
    fmt::{Display, Write},
    str::FromStr,
};

const BEFORE_SETTING: char = '~';
const BEFORE_FIELD: char = '_';

pub struct Writer(pub String);

impl Writer {
    pub fn setting(&mut self, key: &str) -> &mut Self {
        self.0.push(BEFORE_SETTING);
        self.0.push_str(key);
        self
    }

    pub fn field(&mut self, value: &dyn Display) -> &mut Self {
        self.0.push(BEFORE_FIELD);
        for byte in value.to_string().bytes() {
            match byte {
                b' ' => self.0.push('-'),
                _ if byte.is_ascii_alphanumeric() => self.0.push(byte.into()),
                _ => _ = write!(self.0, ".{byte:02x}"),
            }
        }
        self
    }

    pub fn word<T: PartialEq>(&mut self, words: &[(T, &str)], value: T) -> &mut Self {
        self.field(&words.iter().find(|(known, _)| *known == value).map_or("", |&(_, word)| word))
    }
}

pub struct Fields<'a>(std::str::Split<'a, char>);

/// Each with its key. The first is the version, and has no fields.
pub fn settings(text: &str) -> impl Iterator<Item = (&str, Fields<'_>)> {
    text.split(BEFORE_SETTING).map(|setting| {
        let mut fields = setting.split(BEFORE_FIELD);
        (fields.next().unwrap_or_default(), Fields(fields))
    })
}

impl Fields<'_> {
    pub fn text(&mut self) -> Option<String> {
        let escaped = self.0.next()?.replace('-', " ").replace('.', "%");
        percent_encoding::percent_decode_str(&escaped).decode_utf8().ok().map(String::from)
    }

    pub fn number<T: FromStr>(&mut self) -> Option<T> {
        self.text()?.parse().ok()
    }

    pub fn word<T: Copy>(&mut self, words: &[(T, &str)]) -> Option<T> {
        let text = self.text()?;
        words.iter().find(|&&(_, word)| word == text).map(|&(value, _)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.clone().next().is_none()
    }
}
