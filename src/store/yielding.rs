//! Long work is written as a future that yields every few milliseconds, so that it can be interleaved or cancelled.

use std::{future::poll_fn, pin::pin, task::Poll};

/// Makes its caller yield after every few milliseconds' worth of steps.
#[derive(Default)]
pub struct YieldBudget {
    steps: usize,
}

impl YieldBudget {
    /// A good amount to do between calls of [`YieldBudget::after`].
    pub const STEPS: usize = 1 << 15;

    pub async fn after(&mut self, steps: usize) {
        self.steps += steps;
        if self.steps >= Self::STEPS {
            poll_fn(|context| {
                if std::mem::take(&mut self.steps) == 0 {
                    return Poll::Ready(());
                }
                context.waker().wake_by_ref();
                Poll::Pending
            })
            .await;
        }
    }
}

/// Takes only one of every few turns that it is given, so that other work ends sooner.
pub async fn low_priority<T>(work: impl Future<Output = T>) -> T {
    let (mut work, mut turns) = (pin!(work), (0..8).cycle());
    poll_fn(|context| {
        if turns.next() == Some(0) {
            return work.as_mut().poll(context);
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
