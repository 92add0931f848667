//! What stays of a name from one run or build to the next.

use std::borrow::Cow;

const LEAST_ADDRESS_DIGITS: usize = 4;
const LEAST_HASH_DIGITS: usize = 8;

/// `name` with an ellipsis for each address and each hash, which differ from run to run or from build to build.
pub fn steady(name: &str) -> Cow<'_, str> {
    let is_hex = |digits: &str, least| digits.len() >= least && digits.bytes().all(|it| it.is_ascii_hexdigit());
    let (mut text, mut copied, mut at) = (String::new(), 0, 0);
    for word in name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let (start, before) = (at, &name.as_bytes()[..at]);
        at += word.len() + 1;
        let word = str::from_utf8(word).unwrap_or_default();
        let is_unsteady = match word.strip_prefix("0x") {
            Some(digits) => is_hex(digits, LEAST_ADDRESS_DIGITS),
            // Java numbers its lambdas as they are loaded.
            None if before.ends_with(b"Lambda$") => is_hex(word, 1),
            // A plain number is more likely a size or a date, unless it is a suffix or very long.
            None if word.bytes().all(|it| it.is_ascii_digit()) => {
                word.len() >= if before.ends_with(b".") { LEAST_HASH_DIGITS } else { 2 * LEAST_HASH_DIGITS }
            }
            // Rust's hashes start with an h.
            None => is_hex(word.strip_prefix('h').unwrap_or(word), LEAST_HASH_DIGITS),
        };
        if is_unsteady {
            text.extend([&name[copied..start], "…"]);
            copied = start + word.len();
        }
    }
    if copied == 0 { name.into() } else { (text + &name[copied..]).into() }
}

/// Only its line tells such a function from its neighbours.
pub fn is_anonymous(name: &str) -> bool {
    name.is_empty() || ["(anonymous)", "<anonymous>", "<lambda>"].iter().any(|it| name.starts_with(it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_and_hashes_go_and_other_numbers_stay() {
        for (name, steady) in [
            ("core::fmt::write::h1a2b3c4d5e6f7a8b", "core::fmt::write::…"),
            ("<Foo object at 0x7f3a5c> é", "<Foo object at …> é"),
            ("App$$Lambda$42/0x0000000800c03000.run", "App$$Lambda$…/….run"),
            ("parse.llvm.1234567890123", "parse.llvm.…"),
            ("main.3f2a9c1d.js", "main.….js"),
            ("sha256 worker 33554432 0x10 decade", "sha256 worker 33554432 0x10 decade"),
        ] {
            assert_eq!(super::steady(name), steady);
        }
    }
}
