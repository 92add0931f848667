//! Long work that can be put aside or given up. It is written as a future that wakes nobody: whoever wants
//! its result polls it again.

use std::task::{Context, Poll, Waker};

/// Pauses its caller after every few milliseconds' worth of steps.
#[derive(Default)]
pub struct YieldBudget(usize);

impl YieldBudget {
    /// A good amount to do between calls of [`YieldBudget::after`].
    pub const STEPS: usize = 1 << 15;

    pub async fn after(&mut self, steps: usize) {
        self.0 += steps;
        if self.0 >= Self::STEPS {
            std::future::poll_fn(|_| if std::mem::take(&mut self.0) > 0 { Poll::Pending } else { Poll::Ready(()) })
                .await;
        }
    }
}

/// Takes only one of every few turns that it is given, so that other work ends sooner.
pub async fn low_priority<T>(work: impl Future<Output = T>) -> T {
    let (mut work, mut turns) = (std::pin::pin!(work), (0..8).cycle());
    std::future::poll_fn(|context| if turns.next() == Some(0) { work.as_mut().poll(context) } else { Poll::Pending })
        .await
}

/// Does a little of the work, and gives its result if that was the last.
pub fn advance<T>(work: std::pin::Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Option<T> {
    match work.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}
