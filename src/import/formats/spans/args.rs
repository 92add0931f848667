//! The attributes of a span as JSON, and what they say of the work that it does.

use std::ops::Range;

use json::{contents, quoted, to_text};

use serde::{Deserialize, Serialize};

use super::literals;

/// Members of a JSON object.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Args {
    /// Each comes after a comma.
    #[serde(with = "serde_bytes")]
    members: Vec<u8>,
    /// OpenTelemetry's and OpenTracing's conventions give the attributes of a query names of their own.
    pub is_query: bool,
    /// The rank of the best key so far for a statement or a URL, and where its string is.
    subject: Option<(u8, Range<usize>)>,
}

/// The keys of statements come before those of URLs.
const FIRST_URL: u8 = 3;

fn rank(key: &[u8]) -> Option<u8> {
    Some(match key {
        b"db.query.text" => 0,
        b"db.statement" => 1,
        b"sql.query" => 2,
        b"http.route" => FIRST_URL,
        b"url.full" => 4,
        b"http.url" => 5,
        b"url.path" => 6,
        b"http.target" => 7,
        b"http.path" => 8,
        _ => return None,
    })
}

impl Args {
    /// With room for those of a usual span.
    pub fn of_a_span() -> Self {
        Self { members: Vec::with_capacity(1024), ..Self::default() }
    }

    /// `key` is a string with its quotes. A value that is empty is left out.
    pub fn add(&mut self, key: &[u8], json: &[u8]) {
        if !key.starts_with(b"\"") || json.is_empty() {
            return;
        }
        self.members.push(b',');
        self.members.extend_from_slice(key);
        self.members.push(b':');
        self.members.extend_from_slice(json);
        self.is_query |= matches!(contents(key), [b'd', b'b', b'.', ..] | b"sql.query");
        if let Some(rank) = rank(contents(key)).filter(|_| !matches!(json, b"null" | b"\"\""))
            && self.subject.as_ref().is_none_or(|(best, _)| rank < *best)
        {
            self.subject = Some((rank, self.members.len() - json.len()..self.members.len()));
        }
    }

    pub fn named(&mut self, key: &str, json: &[u8]) {
        self.add(quoted(key).as_bytes(), json);
    }

    /// What a span does, without the ids and values that differ from call to call. None if its name says as much.
    pub fn template(&self, name: &str) -> Option<String> {
        let text = |place: &Range<usize>| to_text(&self.members[place.clone()]);
        let template = match &self.subject {
            Some((..FIRST_URL, statement)) => literals::statement(&text(statement)),
            _ if self.is_query => literals::statement(name),
            _ if name.contains('/') => literals::url(name),
            url => [name, " ", &literals::url(&text(&url.as_ref()?.1))].concat(),
        };
        Some(template).filter(|template| template != name)
    }

    /// Empty if it has no members.
    pub fn into_json(mut self) -> Vec<u8> {
        if let Some(comma) = self.members.first_mut() {
            *comma = b'{';
            self.members.push(b'}');
        }
        self.members
    }
}
