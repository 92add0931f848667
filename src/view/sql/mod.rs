//! What the SQL panel decides: completions, the look of a result, and the names of tracks.

pub mod completion;
pub mod results;

use api::sql::{
    QueryTrack,
    lex::{TokenKind, tokens},
};

const MAX_NAME_LEN: usize = 80;

/// The comment that the query starts with, or else a number. It is unlike the names of the `others`.
pub fn track_name(sql: &str, others: &[QueryTrack]) -> String {
    let first = tokens(sql).find(|token| token.kind != TokenKind::Blank);
    let comment = first.and_then(|token| token.text.strip_prefix("--")).map(str::trim).filter(|text| !text.is_empty());
    let name = |number: usize| match comment.map(|text| text[..text.floor_char_boundary(MAX_NAME_LEN)].trim_end()) {
        Some(comment) if number == 1 => comment.into(),
        comment => format!("{} {number}", comment.unwrap_or("Query")),
    };
    (1..).map(name).find(|name| others.iter().all(|track| track.name != *name)).unwrap_or_default()
}

/// For a list of queries.
pub fn on_one_line(sql: &str) -> String {
    let line = sql.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > MAX_NAME_LEN { format!("{}…", &line[..line.floor_char_boundary(MAX_NAME_LEN)]) } else { line }
}
