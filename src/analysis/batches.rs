//! A long loop that gets optimised while it runs, and that can be put aside.

use std::ops::Range;

use crate::store::{Pace, for_each};

const BATCH: usize = 1024;

/// `steps` is what one index costs, in those of a [`Pace`].
pub async fn for_each_paced(indexes: Range<usize>, steps: usize, pace: &mut Pace, mut action: impl FnMut(usize)) {
    for first in indexes.clone().step_by(BATCH) {
        let batch = first..indexes.end.min(first + BATCH);
        for_each(batch.clone(), &mut action);
        pace.after(steps * batch.len()).await;
    }
}
