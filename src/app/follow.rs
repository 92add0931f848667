//! Keeps the answer to a changing question. Only one is ever with the worker.

use std::{any::Any, marker::PhantomData, pin::pin, sync::Arc, task::Poll};

use futures_channel::oneshot;
use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use spanloom::protocol::{AnyQuestion, Question, decode};

use crate::state::Viewer;

/// In milliseconds.
const LONGEST_REST: f64 = 90.0;

pub trait Followable: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static {}
impl<Q: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static> Followable for Q {}

type AnyAnswer = Arc<dyn Any + Send + Sync>;

/// Signals and effects are large, so there is one set of their code for all kinds of question.
trait Erased: Any + Send + Sync {
    fn is(&self, other: &dyn Any) -> bool;
    fn to_message(&self) -> AnyQuestion;
    fn answer_from(&self, bytes: &[u8]) -> Option<AnyAnswer>;
}

impl<Q: Followable> Erased for Q {
    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn to_message(&self) -> AnyQuestion {
        self.clone().into()
    }

    fn answer_from(&self, bytes: &[u8]) -> Option<AnyAnswer> {
        Some(Arc::new(decode::<Q::Answer>(bytes)?))
    }
}

#[derive(Clone)]
struct Asked {
    /// Of the trace that it is about.
    generation: u32,
    question: Arc<dyn Erased>,
}

impl PartialEq for Asked {
    fn eq(&self, other: &Self) -> bool {
        self.generation == other.generation && self.question.is(&*other.question)
    }
}

/// What a newer question does while an older one is with the worker.
#[derive(Clone, Copy, PartialEq)]
pub enum Newer {
    /// For quick answers, which are worth showing even when a little stale. Only the newest of those waiting is asked.
    Waits,
    Overtakes,
}

#[derive(Clone, Copy)]
struct Follower {
    wanted: Memo<Option<Asked>>,
    latest: RwSignal<Option<(Asked, Option<AnyAnswer>)>>,
}

pub struct Followed<Q: Followable>(Follower, PhantomData<Q>);

impl<Q: Followable> Clone for Followed<Q> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<Q: Followable> Copy for Followed<Q> {}

impl<Q: Followable> Followed<Q> {
    pub fn new(viewer: Viewer, newer: Newer, question: impl Fn() -> Option<Q> + Send + Sync + 'static) -> Self {
        Self(Follower::new(viewer, newer, Box::new(move || Some(Arc::new(question()?)))), PhantomData)
    }

    /// The newest answer about the open trace, which may be to an earlier question.
    pub fn latest(self) -> Option<Arc<Q::Answer>> {
        self.0.newest()?.1?.downcast().ok()
    }

    /// The question that [`Self::latest`] answers.
    pub fn answered(self) -> Option<Q> {
        (&*self.0.newest()?.0.question as &dyn Any).downcast_ref().cloned()
    }

    /// What to say while there is no answer.
    pub fn silence(self, viewer: Viewer) -> String {
        if self.0.newest().is_some() { viewer.silence() } else { "Adding up…".into() }
    }

    /// Whether there is nothing left to ask.
    pub fn is_current(self) -> bool {
        self.0.is_current()
    }

    /// The viewer is busy until the answer is current.
    pub fn holding_up(self, viewer: Viewer) -> Self {
        self.0.hold_up(viewer);
        self
    }
}

impl Follower {
    fn new(viewer: Viewer, newer: Newer, question: Box<dyn Fn() -> Option<Arc<dyn Erased>> + Send + Sync>) -> Self {
        let wanted =
            Memo::new(move |_| question().map(|question| Asked { generation: viewer.generation.get(), question }));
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
            let answer =
                viewer.send(asked.question.to_message()).await.and_then(|bytes| asked.question.answer_from(&bytes));
            self.latest.set(Some((asked, answer)));
            // A worker that never rests during a zoom takes a core from the frames.
            if newer == Newer::Waits {
                TimeoutFuture::new((3.0 * (Date::now() - asked_at)).min(LONGEST_REST) as u32).await;
            }
        }
    }

    fn newest(self) -> Option<(Asked, Option<AnyAnswer>)> {
        let generation = self.wanted.with(|wanted| wanted.as_ref().map(|wanted| wanted.generation))?;
        self.latest.get().filter(|(asked, _)| asked.generation == generation)
    }

    fn hold_up(self, viewer: Viewer) {
        viewer.drawn.update(|parts| parts.push(Signal::derive(move || self.is_current())));
    }

    fn is_current(self) -> bool {
        self.wanted.with(|wanted| {
            wanted
                .as_ref()
                .is_none_or(|wanted| self.latest.with(|it| it.as_ref().is_some_and(|(asked, _)| asked == wanted)))
        })
    }
}
