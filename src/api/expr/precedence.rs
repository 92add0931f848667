//! How tightly each operator binds.

use super::lex::Token;

pub const AND: u8 = 3;

pub fn is_spelled(token: &Token, spelling: &str) -> bool {
    match token {
        Token::Mark(mark) => *mark == spelling,
        Token::Word(word) => word.eq_ignore_ascii_case(spelling),
        _ => false,
    }
}

/// How tightly a token binds if it stands between two operands.
pub fn precedence(token: &Token) -> Option<u8> {
    let level = LEVELS.iter().find(|(_, operators)| operators.iter().any(|spelling| is_spelled(token, spelling)));
    level.map(|&(level, _)| level)
}

/// As in C.
const LEVELS: [(u8, &[&str]); 11] = [
    (1, &["?"]),
    (2, &["||", "or"]),
    (AND, &["&&", "and"]),
    (5, &["|"]),
    (6, &["^"]),
    (7, &["&"]),
    (8, &["==", "!=", "~", "!~"]),
    (9, &["<", "<=", ">", ">=", "in", "some", "ordered"]),
    (10, &["<<", ">>"]),
    (11, &["+", "-"]),
    (12, &["*", "/", "%"]),
];
