//! Comparing text. The library's comparison goes byte by byte in wasm.

/// How many bytes the two have in common at their start.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words = |text| <[u8]>::as_chunks(text).0.iter().map(|&word| u64::from_le_bytes(word));
    let whole = 8 * words(a).zip(words(b)).take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
