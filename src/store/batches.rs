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
        for _ in 0..BATCH {
            if !step() {
                return false;
            }
        }
        true
    }
    while batch(&mut step) {}
}

#[inline(always)]
pub fn for_each<T>(mut items: impl Iterator<Item = T>, mut action: impl FnMut(T)) {
    repeat(|| {
        let Some(item) = items.next() else { return false };
        action(item);
        true
    });
}
