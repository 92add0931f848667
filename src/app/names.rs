//! Names from a trace, made fit for a line of text.

/// `text` in few enough characters for a menu or a breadcrumb.
pub fn abridged(text: &str) -> String {
    if text.chars().count() <= 40 { text.into() } else { text.chars().take(39).chain(['…']).collect() }
}

/// A name as a line of text can show it.
pub fn shown_name(name: &str) -> String {
    if name.trim().is_empty() { "(no name)".into() } else { name.into() }
}
