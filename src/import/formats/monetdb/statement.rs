//! A statement of a plan: its operator, its variables and their sizes.

use std::{fmt::Write, hash::BuildHasher};

use foldhash::fast::FixedState;
use json::quoted;
use serde::{Deserialize, Serialize};

/// A plan's text can hold a whole bulk insert.
const MAX_TEXT_LEN: usize = 8192;
pub const MAX_SQL_LEN: usize = 1 << 16;
const MAX_COLUMNS: usize = 8;
pub const DEFINES_QUERY: &str = "querylog.define";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Call,
    /// It brackets a whole function.
    Function,
    End,
    /// An assignment, or a jump.
    #[default]
    Nameless,
}

/// A statement's results, or its arguments.
#[derive(Default, Serialize, Deserialize)]
pub struct Side {
    pub variables: Vec<u64>,
    /// Of the longest column, and of all columns.
    pub rows: Option<i64>,
    pub bytes: Option<i64>,
}

impl Side {
    pub fn add(&mut self, name: &[u8], rows: Option<i64>, bytes: Option<i64>) {
        self.variables.extend((!name.is_empty()).then(|| hash(name)));
        self.rows = self.rows.max(rows);
        self.bytes = bytes.map(|bytes| bytes.saturating_add(self.bytes.unwrap_or(0))).or(self.bytes);
    }

    fn clear(&mut self) {
        self.variables.clear();
        (self.rows, self.bytes) = (None, None);
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Statement {
    pub text: String,
    pub shape: Shape,
    /// `module.function`.
    pub operator: String,
    pub results: Side,
    pub arguments: Side,
    /// The pcs of the instructions that it needs, if the file lists them.
    pub prerequisites: Option<Vec<i64>>,
    pub columns: Vec<String>,
    pub algorithm: String,
    pub sql: String,
    /// Its whole record, if its variables were not read.
    #[serde(with = "serde_bytes")]
    pub skimmed: Vec<u8>,
}

pub fn hash(name: &[u8]) -> u64 {
    FixedState::default().hash_one(name)
}

/// The characters outside quotes, with their places.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = is_quoted && byte == b'\\' && !is_escaped;
        !is_quoted && byte != b'"'
    })
}

/// Cuts a list at its commas, which quotes and types such as `bat[:oid,:int]` hold too.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut start) = (0, 0);
    let commas = unquoted(list).filter(move |&(_, byte)| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        byte == b',' && depth == 0
    });
    let ends = commas.map(|(at, _)| at).chain([list.len()]);
    ends.map(move |end| list[std::mem::replace(&mut start, end + 1)..end].trim())
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn add_variables(side: &mut Side, list: &str) {
    for item in items(list) {
        let (name, rest) = item.split_at(item.find(|character| !is_in_name(character)).unwrap_or(item.len()));
        let count = || rest.split('"').next()?.split('[').find_map(|part| part.split_once(']')?.0.parse().ok());
        side.add(name.as_bytes(), count(), None);
    }
}

pub fn is_operator(name: &str) -> bool {
    name.split_once('.').is_some_and(|(module, function)| {
        let is_word = module.starts_with(char::is_alphabetic) && module.chars().all(is_in_name);
        is_word && !function.is_empty() && !function.contains([' ', '"'])
    })
}

pub fn unescaped(text: &str) -> String {
    let (mut plain, mut characters) = (String::with_capacity(text.len()), text.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some(escaped @ ('\\' | '"' | '\'')) => plain.push(escaped),
            other => plain.extend([character].into_iter().chain(other)),
        }
    }
    plain
}

impl Statement {
    pub fn clear(&mut self) {
        [&mut self.text, &mut self.operator, &mut self.algorithm, &mut self.sql].into_iter().for_each(String::clear);
        self.results.clear();
        self.arguments.clear();
        self.columns.clear();
        self.skimmed.clear();
        (self.shape, self.prerequisites) = (Shape::Nameless, None);
    }

    /// Takes from the text what has not been given apart from it.
    pub fn parse(&mut self, text: String) {
        let mut body = text.trim();
        while let Some((word, rest)) = body.split_once(' ') {
            match word {
                "function" | "factory" => self.shape = Shape::Function,
                "end" => self.shape = Shape::End,
                "barrier" | "catch" | "leave" | "redo" | "exit" | "return" | "yield" | "unsafe" | "inline" => {}
                _ => break,
            }
            body = rest.trim_start();
        }
        let assignment = unquoted(body).find(|&(at, byte)| byte == b':' && body[at..].starts_with(":="));
        let (results, call) = assignment.map_or(("", body), |(at, _)| (&body[..at], &body[at + 2..]));
        let (name, arguments) = call.split_once('(').unwrap_or_default();
        // A function's properties stand between its name and its parameters.
        let name = name.split('{').next().unwrap_or(name).trim();
        if self.operator.is_empty() && is_operator(name) {
            self.operator += name;
        }
        if self.results.variables.is_empty() && self.arguments.variables.is_empty() && self.skimmed.is_empty() {
            add_variables(&mut self.results, results.trim().trim_start_matches('('));
            add_variables(&mut self.arguments, if name.is_empty() { call } else { arguments });
        }
        if self.operator == DEFINES_QUERY && self.sql.is_empty() {
            let first = items(arguments).next().unwrap_or_default();
            first.find('"').zip(first.rfind('"')).inspect(|&(open, close)| self.set_sql(&first[open..=close]));
        }
        self.text = text;
        self.settle_shape();
    }

    pub fn settle_shape(&mut self) {
        if self.shape == Shape::Nameless && !self.operator.is_empty() {
            self.shape = Shape::Call;
        }
    }

    /// It may be in quotes and escaped, twice over.
    pub fn set_sql(&mut self, text: &str) {
        self.sql = text.into();
        for _ in 0..2 {
            let inner = self.sql.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            if inner.is_some() || ["\\n", "\\'", "\\\""].iter().any(|escape| self.sql.contains(escape)) {
                self.sql = unescaped(inner.unwrap_or(&self.sql));
            }
        }
        self.sql = abridged(self.sql.trim(), MAX_SQL_LEN);
    }

    pub fn add_column(&mut self, name: &[u8]) {
        if self.columns.len() < MAX_COLUMNS && self.columns.iter().all(|known| known.as_bytes() != name) {
            self.columns.push(String::from_utf8_lossy(name).into());
        }
    }

    /// What a start tells.
    pub fn of_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// As a JSON object, with `more` numbers.
    pub fn to_args(&self, more: [(&str, Option<i64>); 3], has_failed: bool) -> String {
        let numbers = [
            ("rows", self.results.rows),
            ("rows_in", self.arguments.rows),
            ("bytes", self.results.bytes),
            ("bytes_in", self.arguments.bytes),
        ];
        let texts = [
            ("statement", &*abridged(self.text.trim(), MAX_TEXT_LEN)),
            ("algorithm", &self.algorithm),
            ("columns", &self.columns.join(", ")),
            ("state", if has_failed { "error" } else { "" }),
        ];
        let mut json = String::with_capacity(self.text.len().min(MAX_TEXT_LEN) + 256);
        for (key, text) in texts.into_iter().filter(|&(_, text)| !text.is_empty()) {
            json.extend([",\"", key, "\":", &quoted(text)]);
        }
        for (key, number) in numbers.into_iter().chain(more).filter_map(|(key, number)| Some((key, number?))) {
            json.extend([",\"", key, "\":"]);
            _ = write!(json, "{number}");
        }
        json.replace_range(..json.len().min(1), "{");
        json + "}"
    }
}

pub fn abridged(text: &str, longest: usize) -> String {
    [&text[..text.floor_char_boundary(longest)], if text.len() > longest { " …" } else { "" }].concat()
}
