//! The match that every search by text uses.

/// In any case. `needle` is in lower case.
pub(super) fn contains_ignoring_case(text: &str, needle: &str) -> bool {
    if text.is_ascii() { text.to_ascii_lowercase().contains(needle) } else { text.to_lowercase().contains(needle) }
}
