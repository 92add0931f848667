//! Groupings and formulas that have a name: `name = expression`.

use super::lex::is_word_part;

/// Splits `name = expression`, by which a grouping or a formula is given a name.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('=')?;
    let is_word = name.trim().chars().all(is_word_part) && name.trim().starts_with(char::is_alphabetic);
    (is_word && !rest.starts_with(['=', '~'])).then_some((name.trim(), rest))
}

/// The definitions that do not have the name which `text` defines.
pub fn unreplaced(definitions: &[String], text: &str) -> Vec<String> {
    let name = |text| split_name(text).map(|(name, _)| name.to_ascii_lowercase());
    definitions.iter().filter(|other| name(other) != name(text)).cloned().collect()
}
