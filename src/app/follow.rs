//! Keeps the answer to a changing question. Only one is ever with the worker, so those that a newer one has
//! overtaken are never asked.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use spanloom::protocol::Question;

use crate::state::Viewer;

/// A question, and the generation of the trace that it is about.
type Asked<Q> = (u32, Q);
type Answered<Q> = (Asked<Q>, Option<Arc<<Q as Question>::Answer>>);

pub trait Followable: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static {}
impl<Q: Question<Answer: Send + Sync> + Clone + PartialEq + Send + Sync + 'static> Followable for Q {}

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
    pub fn new(viewer: Viewer, question: impl Fn() -> Option<Q> + Send + Sync + 'static) -> Self {
        let wanted = Memo::new(move |_| question().map(|question| (viewer.generation.get(), question)));
        let followed = Self { wanted, latest: RwSignal::new(None) };
        let asking = StoredValue::new(false);
        Effect::new(move || {
            if wanted.with(Option::is_none) || asking.get_value() {
                return;
            }
            asking.set_value(true);
            spawn_local(async move {
                while let Some(asked) = wanted.get_untracked().filter(|_| !untrack(|| followed.is_current())) {
                    let answer = viewer.ask(asked.1.clone()).await;
                    followed.latest.set(Some((asked, answer.map(Arc::new))));
                }
                asking.set_value(false);
            });
        });
        followed
    }

    /// The newest answer about the open trace, which may be to an earlier question.
    pub fn latest(self) -> Option<Arc<Q::Answer>> {
        let generation = self.wanted.with(|wanted| wanted.as_ref().map(|wanted| wanted.0))?;
        self.latest.with(|latest| latest.as_ref().filter(|(asked, _)| asked.0 == generation)?.1.clone())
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
