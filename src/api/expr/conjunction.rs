//! Joins and splits filters by their syntax. Nothing else should put `&&` next to a user's filter.

use super::{
    lex::{Token, tokens},
    precedence::{AND, precedence},
};

/// The top of a filter's syntax tree. Operands keep their text, so that the user's spelling survives.
enum Root<'a> {
    /// The operands of the outermost `&&`. There is one if the root binds more tightly, and none if there is no filter.
    And(Vec<&'a str>),
    /// `||` or `? :`, which needs brackets to be an operand of `&&`.
    Looser(&'a str),
}

impl<'a> Root<'a> {
    fn parse(filter: &'a str) -> Self {
        let filter = filter.trim();
        // An invalid filter gets no brackets, which could make it valid with another meaning.
        let invalid = || Self::And(vec![filter]);
        let Ok(tokens) = tokens(filter) else { return invalid() };
        let offsets: Vec<_> = filter.char_indices().map(|(offset, _)| offset).chain([filter.len()]).collect();
        let (mut operands, mut start, mut depth) = (Vec::new(), 0, 0);
        let (mut follows_operand, mut is_looser) = (false, false);
        for (place, (token, column)) in tokens.iter().enumerate() {
            let level = precedence(token).filter(|_| follows_operand);
            match (token, level) {
                (Token::Mark("(" | "["), _) => depth += 1,
                (Token::Mark(")" | "]"), _) if depth == 0 => return invalid(),
                (Token::Mark(")" | "]"), _) => depth -= 1,
                (_, Some(AND)) if depth == 0 => {
                    operands.push(filter[start..offsets[*column]].trim());
                    start = offsets[tokens[place + 1].1];
                }
                (_, Some(..AND)) if depth == 0 => is_looser = true,
                _ => {}
            }
            follows_operand = match token {
                Token::Mark(mark) => matches!(*mark, ")" | "]"),
                // `SOME IN` and `ORDERED IN` are one operator each.
                Token::Word(word) => {
                    level.is_none() && !["not", "in"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
                }
                _ => true,
            };
        }
        operands.extend((!filter.is_empty()).then(|| &filter[start..]));
        if is_looser { Self::Looser(filter) } else { Self::And(operands) }
    }

    fn into_operands(self) -> Vec<String> {
        match self {
            Self::And(operands) => operands.into_iter().map(String::from).collect(),
            Self::Looser(filter) => vec![format!("({filter})")],
        }
    }
}

/// The tests that an event must all pass for `filter` to keep it.
pub fn filter_tests(filter: &str) -> Vec<String> {
    Root::parse(filter).into_operands()
}

/// The filter that keeps what both `filter` and `test` keep. Either may be empty, and no test is added twice.
pub fn narrow(filter: &str, test: &str) -> String {
    narrow_replacing(filter, |_| false, test)
}

/// Like [`narrow`], after dropping those of the [`filter_tests`] that `is_replaced`.
pub fn narrow_replacing(filter: &str, is_replaced: impl Fn(&str) -> bool, test: &str) -> String {
    let mut operands = filter_tests(filter);
    let count = operands.len();
    operands.retain(|operand| !is_replaced(operand));
    let added: Vec<_> = filter_tests(test).into_iter().filter(|operand| !operands.contains(operand)).collect();
    if operands.is_empty() {
        test.trim().into()
    } else if operands.len() == count && added.is_empty() {
        filter.trim().into()
    } else {
        [operands, added].concat().join(" && ")
    }
}

/// The pattern of a test that is exactly `field IN RANGE("pattern")`.
pub fn range_pattern_of(test: &str, field: &str) -> Option<String> {
    use Token::{End, Mark, Text, Word};
    let tokens: Vec<_> = tokens(test).ok()?.into_iter().map(|(token, _)| token).collect();
    let [Word(name), Word(operator), Word(function), Mark("("), Text(pattern), Mark(")"), End] = &tokens[..] else {
        return None;
    };
    let words = [(name, field), (operator, "in"), (function, "range")];
    words.iter().all(|(word, expected)| word.eq_ignore_ascii_case(expected)).then(|| pattern.clone())
}
