//! Names from a trace, made fit for a line of text.

/// `text` in few enough characters for a menu or a breadcrumb.
pub fn abridged(text: &str) -> String {
    if text.chars().count() <= 40 { text.into() } else { text.chars().take(39).chain(['…']).collect() }
}
