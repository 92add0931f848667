//! Takes the literals out of statements and URLs, so that calls which differ only in those have one text.

const MAX_LEN: usize = 2000;

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

const UUID: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

fn starts_with_uuid(text: &str) -> bool {
    let fits = |(&wanted, byte): (&u8, u8)| if wanted == b'-' { byte == b'-' } else { byte.is_ascii_hexdigit() };
    text.len() >= UUID.len() && UUID.iter().zip(text.bytes()).all(fits)
}

/// The length of the token that `text` starts with, and whether that is a literal.
fn token(text: &str, first: char) -> (usize, bool) {
    let until = |is_end: &dyn Fn(char) -> bool| text.find(is_end).unwrap_or(text.len());
    let word = &text[..until(&|character| !is_word_part(character))];
    match first {
        _ if starts_with_uuid(text) => (UUID.len(), true),
        _ if word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) => (word.len(), true),
        '\'' => {
            let mut is_escaped = false;
            let closing = text[1..].find(|character| {
                let is_closing = character == '\'' && !is_escaped;
                is_escaped = character == '\\' && !is_escaped;
                is_closing
            });
            (closing.map_or(text.len(), |at| at + 2), true)
        }
        '0'..='9' | '$' => (
            until(&|character| !is_word_part(character) && character != '.'),
            first != '$' || text[1..].starts_with(|next: char| next.is_ascii_digit()),
        ),
        '?' => (1, true),
        _ if is_word_part(first) => (word.len(), false),
        _ => (first.len_utf8(), false),
    }
}

/// Strings, numbers, UUIDs, hashes and parameters become `?`, and so does a list of them.
pub fn statement(text: &str) -> String {
    let (mut rest, mut out) = (text.trim(), String::new());
    while let Some(first) = rest.chars().next().filter(|_| out.len() < MAX_LEN) {
        let (len, is_literal) = token(rest, first);
        if is_literal {
            let before = out.trim_end_matches([' ', ',']);
            // A doubled quote reads as two strings in a row.
            if before.ends_with('?') && (before.len() == out.len() || out[before.len()..].contains(',')) {
                out.truncate(before.len() - 1);
            }
            out.push('?');
        } else if !first.is_whitespace() {
            out += &rest[..len];
        } else if !out.ends_with(' ') {
            out.push(' ');
        }
        rest = &rest[len..];
        // The rows of an insert.
        if let Some(one_row) = ["(?), (?)", "(?),(?)"].iter().find_map(|rows| out.strip_suffix(rows)) {
            out.truncate(one_row.len() + "(?)".len());
        }
    }
    out
}

/// A number, a UUID or a hash, but not a word such as `v2`.
fn is_id(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    digits > 0 && digits == segment.len() || digits >= 4 && !segment.contains('.')
}

/// Without its query, and with `{id}` for the parts of its path that are ids.
pub fn url(text: &str) -> String {
    let text = text[..text.floor_char_boundary(MAX_LEN)].split(['?', '#']).next().unwrap_or_default();
    // The scheme, an empty part and the host come before the path.
    let kept = if text.contains("://") { 3 } else { 1 };
    let parts =
        text.split('/').enumerate().map(|(place, part)| if place >= kept && is_id(part) { "{id}" } else { part });
    parts.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn literals_go_and_names_stay() {
        let cases = [
            (
                "SELECT * FROM t2 WHERE id = 17 AND name = 'it''s, \\'ok\\''",
                "SELECT * FROM t2 WHERE id = ? AND name = ?",
            ),
            ("select a\n  from t where x in (1, 2.5,$3) limit 10", "select a from t where x in (?) limit ?"),
            ("GET user:42", "GET user:?"),
            ("SELECT 'é", "SELECT ?"),
        ];
        cases.into_iter().for_each(|(text, wanted)| assert_eq!(super::statement(text), wanted));
        assert_eq!(super::url("http://api:8080/v2/users/42/a.png?size=3"), "http://api:8080/v2/users/{id}/a.png");
        assert_eq!(super::url("GET /carts/550e8400-e29b-41d4-a716-446655440000"), "GET /carts/{id}");
    }
}
