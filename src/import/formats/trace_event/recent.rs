//! Remembers what pairs of tokens stood for, so that a name or a thread seen lately is not decoded again.

const SLOT_BITS: u32 = 13;
/// When the remembered text passes this, all is forgotten.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_PAIR_LEN: usize = 4096;

#[derive(Clone, Copy)]
struct Slot<T> {
    start: u32,
    lengths: [u16; 2],
    value: Option<T>,
}

/// A pair has one slot, and pushes out whichever other is there.
pub struct Recent<T> {
    slots: Box<[Slot<T>]>,
    text: Vec<u8>,
}

impl<T: Copy> Default for Recent<T> {
    fn default() -> Self {
        Self { slots: vec![Slot { start: 0, lengths: [0; 2], value: None }; 1 << SLOT_BITS].into(), text: Vec::new() }
    }
}

/// Up to eight bytes from each end. For a token of sixteen or fewer, these and its length say all.
#[inline(always)]
fn ends(token: &[u8]) -> (u64, u64) {
    if let (Some(&head), Some(&tail)) = (token.first_chunk(), token.last_chunk()) {
        (u64::from_le_bytes(head), u64::from_le_bytes(tail))
    } else if let (Some(&head), Some(&tail)) = (token.first_chunk(), token.last_chunk()) {
        (u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
    } else if let [head, .., tail] | [head @ tail] = *token {
        (u64::from(head) << 8 | u64::from(token[token.len() / 2]), tail.into())
    } else {
        (0, 0)
    }
}

/// The library's comparison goes byte by byte in wasm.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    let words = |token| <[u8]>::as_chunks(token).0.iter().map(|&word| u64::from_le_bytes(word));
    ends(a) == ends(b) && (a.len() <= 16 || words(a).zip(words(b)).all(|(a, b)| a == b))
}

#[inline(always)]
fn slot_of(first: &[u8], second: &[u8]) -> usize {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let ((a, b), (c, d)) = (ends(first), ends(second));
    let mut hash = mix(mix(a ^ d.rotate_left(32), b), c);
    if first.len() > 16 {
        hash = first[8..].as_chunks().0.iter().fold(hash, |hash, &word| mix(hash, u64::from_le_bytes(word)));
    }
    (hash >> (64 - SLOT_BITS)) as usize
}

impl<T: Copy> Recent<T> {
    #[inline(always)]
    pub fn get(&self, first: &[u8], second: &[u8]) -> Option<T> {
        let slot = &self.slots[slot_of(first, second)];
        if slot.lengths.map(usize::from) != [first.len(), second.len()] {
            return None;
        }
        let (known_first, rest) = self.text.get(slot.start as usize..)?.split_at_checked(first.len())?;
        if same(first, known_first) && same(second, rest.get(..second.len())?) { slot.value } else { None }
    }

    pub fn insert(&mut self, first: &[u8], second: &[u8], value: T) {
        if first.len() + second.len() > MAX_PAIR_LEN {
            return;
        }
        if self.text.len() > MAX_TEXT_BYTES {
            *self = Self::default();
        }
        let lengths = [first.len() as u16, second.len() as u16];
        self.slots[slot_of(first, second)] = Slot { start: self.text.len() as u32, lengths, value: Some(value) };
        self.text.extend_from_slice(first);
        self.text.extend_from_slice(second);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn never_answers_for_another_pair() {
        let mut rng = fastrand::Rng::with_seed(8);
        let (mut recent, mut plain, mut hits) = (Recent::default(), HashMap::new(), 0);
        for _ in 0..200_000 {
            let [first, second] = [40, 4].map(|longest| {
                let mut token = vec![b'a'; rng.usize(..longest)];
                if !token.is_empty() {
                    let at = rng.usize(..token.len());
                    token[at] = rng.u8(b'a'..b'e');
                }
                token
            });
            let next = plain.len();
            let expected = *plain.entry((first.clone(), second.clone())).or_insert(next);
            match recent.get(&first, &second) {
                Some(value) => {
                    assert_eq!(value, expected);
                    hits += 1;
                }
                None => recent.insert(&first, &second, expected),
            }
        }
        assert!(hits > 20_000, "{hits}");
    }
}
