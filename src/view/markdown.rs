//! Text from a trace in Markdown, where it must stay text.

/// A name as code, in which nothing is markup.
pub fn code(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}

/// A table's bar needs its backslash even in code.
pub fn code_in_table(text: &str) -> String {
    code(&text.replace("\\|", "\\ |").replace('|', "\\|"))
}

/// A sentence with names in it. Code hosts also make links of addresses, mentions and issue numbers, and emoji of
/// words between colons.
pub fn escaped(text: &str) -> String {
    const WORD_JOINER: char = '\u{2060}';
    let mut out = String::new();
    for character in
        text.replace("://", ":\u{2060}//").replace("::", "::\u{2060}").replace("www.", "www\u{2060}.").chars()
    {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => out.extend(['\\', character]),
            '@' | '#' => out.extend([character, WORD_JOINER]),
            _ => out.push(if character.is_control() { ' ' } else { character }),
        }
    }
    out
}
