//! Splits SQL into tokens, for the editor and for finding Perfetto's own statements. It accepts any text.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Blank,
    Comment,
    /// A keyword or a name.
    Word,
    QuotedName,
    Text,
    Number,
    /// One character.
    Mark,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn place(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is this keyword or mark.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_code(&self) -> bool {
        !matches!(self.kind, TokenKind::Blank | TokenKind::Comment)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '_' | '$')
        || !character.is_ascii() && !character.is_whitespace()
}

/// The kind and the length of the first token. A doubled quote within a text gives two tokens, which does no harm.
fn first(rest: &str) -> Option<(TokenKind, usize)> {
    let through =
        |skipped: usize, end: &str| rest[skipped..].find(end).map_or(rest.len(), |at| skipped + at + end.len());
    let run = |test: &dyn Fn(char) -> bool| rest.find(|character| !test(character)).unwrap_or(rest.len());
    Some(match rest.chars().next()? {
        '-' if rest.starts_with("--") => (TokenKind::Comment, run(&|character| character != '\n')),
        '/' if rest.starts_with("/*") => (TokenKind::Comment, through(2, "*/")),
        '\'' => (TokenKind::Text, through(1, "'")),
        '"' | '`' => (TokenKind::QuotedName, through(1, &rest[..1])),
        '[' => (TokenKind::QuotedName, through(1, "]")),
        '0'..='9' => (TokenKind::Number, run(&|character| is_in_word(character) || character == '.')),
        blank if blank.is_whitespace() => (TokenKind::Blank, run(&char::is_whitespace)),
        letter if is_in_word(letter) => (TokenKind::Word, run(&is_in_word)),
        _ => (TokenKind::Mark, 1),
    })
}

/// Together they are all of the text.
pub fn tokens(sql: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (kind, len) = first(&sql[start..])?;
        start += len;
        Some(Token { kind, text: &sql[start - len..start], start: start - len })
    })
}

/// Those that a query is likely to use.
pub const KEYWORDS: &str = "ALL AND AS ASC BETWEEN BY CASE CAST COLLATE CREATE CROSS CURRENT DEFAULT DELETE DESC DISTINCT DROP \
    ELSE END ESCAPE EXCEPT EXISTS EXPLAIN FILTER FOLLOWING FROM FULL GLOB GROUP HAVING IN INCLUDE INDEX INNER INSERT \
    INTERSECT INTO IS JOIN LEFT LIKE LIMIT MATERIALIZED MODULE NATURAL NOT NULL OFFSET ON OR ORDER OUTER OVER PARTITION \
    PERFETTO PRECEDING RANGE RECURSIVE REGEXP RIGHT ROW ROWS SELECT SET TABLE THEN UNBOUNDED UNION UPDATE USING VALUES \
    VIEW WHEN WHERE WINDOW WITH";

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
}
