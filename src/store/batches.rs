//! Long loops that get faster while they run.
//!
//! A browser starts wasm in quickly compiled, slow code, and swaps a function for its optimised form only
//! between calls. One call that loops over a whole trace would stay slow to its end.

const BATCH: usize = 256;

/// Calls `step` until it returns false.
#[inline(always)]
pub fn repeat(mut step: impl FnMut() -> bool) {
    #[inline(never)]
    fn batch(step: &mut impl FnMut() -> bool) -> bool {
        (0..BATCH).all(|_| step())
    }
    while batch(&mut step) {}
}

#[inline(always)]
pub fn for_each<T>(mut items: impl Iterator<Item = T>, mut action: impl FnMut(T)) {
    repeat(|| items.next().map(&mut action).is_some());
}
