//! Keeps the answer to a changing question. Only one is ever with the worker.

use std::{pin::pin, sync::Arc, task::Poll};

use futures_channel::oneshot;
use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use spanloom::{parts::MissingPart, protocol::Question};

use crate::state::Viewer;

/// In milliseconds.
const LONGEST_REST: f64 = 90.0;

/// A question, and the generation of the trace that it is about.
type Asked<Q> = (u32, Q);
type Answered<Q> = (Asked<Q>, Option<Arc<<Q as Question>::Answer>>);

pub trait Followable: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static {}
impl<Q: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static> Followable for Q {}

/// What a newer question does while an older one is with the worker.
#[derive(Clone, Copy, PartialEq)]
pub enum Newer {
    /// For quick answers, which are worth showing even when a little stale. Only the newest of those waiting is asked.
    Waits,
    Overtakes,
}

pub struct Followed<Q: Followable> {
    wanted: Memo<Option<Asked<Q>>>,
    latest: RwSignal<Option<Answered<Q>>>,
}

impl<Q: Followable> Clone for Followed<Q> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<Q: Followable> Copy for Followed<Q> {}

impl<Q: Followable> Followed<Q> {
    pub fn new(viewer: Viewer, newer: Newer, question: impl Fn() -> Option<Q> + Send + Sync + 'static) -> Self {
        let wanted = Memo::new(move |_| question().map(|question| (viewer.generation.get(), question)));
        let followed = Self { wanted, latest: RwSignal::new(None) };
        // Dropping the sender ends the task that is asking.
        let asking = StoredValue::new(None::<oneshot::Sender<()>>);
        Effect::new(move || {
            wanted.with(|_| ());
            if newer == Newer::Waits && asking.with_value(Option::is_some) {
                return;
            }
            let (sender, mut stopped) = oneshot::channel();
            asking.set_value(Some(sender));
            spawn_local(async move {
                let mut work = pin!(async {
                    followed.catch_up(viewer, newer).await;
                    asking.set_value(None);
                });
                std::future::poll_fn(|task| {
                    if pin!(&mut stopped).poll(task).is_ready() { Poll::Ready(()) } else { work.as_mut().poll(task) }
                })
                .await;
            });
        });
        followed
    }

    async fn catch_up(self, viewer: Viewer, newer: Newer) {
        while let Some(asked) = self.wanted.get_untracked().filter(|_| !untrack(|| self.is_current())) {
            let asked_at = Date::now();
            let answer = viewer.ask(asked.1.clone()).await;
            self.latest.set(Some((asked, answer.map(Arc::new))));
            // A worker that never rests during a zoom takes a core from the frames.
            if newer == Newer::Waits {
                TimeoutFuture::new((3.0 * (Date::now() - asked_at)).min(LONGEST_REST) as u32).await;
            }
        }
    }

    fn with_latest<T>(self, read: impl FnOnce(&Answered<Q>) -> Option<T>) -> Option<T> {
        let generation = self.wanted.with(|wanted| wanted.as_ref().map(|wanted| wanted.0))?;
        self.latest.with(|latest| latest.as_ref().filter(|(asked, _)| asked.0 == generation).and_then(read))
    }

    /// The newest answer about the open trace, which may be to an earlier question.
    pub fn latest(self) -> Option<Arc<Q::Answer>> {
        self.with_latest(|(_, answer)| answer.clone())
    }

    /// The question that [`Self::latest`] answers.
    pub fn answered(self) -> Option<Q> {
        self.with_latest(|((_, question), _)| Some(question.clone()))
    }

    /// What to say while there is no answer.
    pub fn silence(self) -> String {
        if self.answered().is_some() { MissingPart.to_string() } else { "Adding up…".into() }
    }

    /// Whether there is nothing left to ask.
    pub fn is_current(self) -> bool {
        self.wanted.with(|wanted| {
            wanted
                .as_ref()
                .is_none_or(|wanted| self.latest.with(|it| it.as_ref().is_some_and(|(asked, _)| asked == wanted)))
        })
    }
}
