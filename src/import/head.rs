//! The first bytes of a file, by which its format is told.

pub(super) const SNIFF_BYTES: usize = 1 << 16;
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn contains(head: &[u8], text: &str) -> bool {
    memchr::memmem::find(head, text.as_bytes()).is_some()
}

pub(super) fn contains_quoted(head: &[u8], word: &str) -> bool {
    contains(head, &format!("\"{word}\""))
}
