//! A long loop that gets optimised while it runs, and that can be put aside.

use std::{ops::Range, pin::Pin};

use store::{YieldBudget, for_each};

const BATCH: usize = 1024;

/// `steps` is what one index costs, in those of a [`YieldBudget`].
pub async fn for_each_paced(
    indexes: Range<usize>,
    steps: usize,
    budget: &mut YieldBudget,
    mut action: impl FnMut(usize),
) {
    for first in indexes.clone().step_by(BATCH) {
        let batch = first..indexes.end.min(first + BATCH);
        for_each(batch.clone(), &mut action);
        budget.after(steps * batch.len()).await;
    }
}

/// A plain `async fn` is compiled again in each crate that awaits it. A large analysis returns this instead.
pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;
