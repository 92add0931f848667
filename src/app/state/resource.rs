//! Keeps the response to a changing request. Only one is ever with the worker.

use std::{any::Any, marker::PhantomData, sync::Arc};

use api::{
    protocol::decode,
    request::{AnyRequest, Request},
};
use futures_util::future::{AbortHandle, abortable};
use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};

use super::session::Session;

/// In milliseconds.
const MAX_REST_TIME: f64 = 90.0;

pub trait ReactiveRequest: Request<Response: Send + Sync> + Clone + PartialEq + Send + Sync + 'static {}
impl<Q: Request<Response: Send + Sync> + Clone + PartialEq + Send + Sync + 'static> ReactiveRequest for Q {}

type AnyResponse = Arc<dyn Any + Send + Sync>;

/// Signals and effects are large, so there is one set of their code for all kinds of request.
trait Erased: Any + Send + Sync {
    fn is(&self, other: &dyn Any) -> bool;
    fn to_message(&self) -> AnyRequest;
    fn respond_from(&self, bytes: &[u8]) -> Option<AnyResponse>;
}

impl<Q: ReactiveRequest> Erased for Q {
    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn to_message(&self) -> AnyRequest {
        self.clone().into()
    }

    fn respond_from(&self, bytes: &[u8]) -> Option<AnyResponse> {
        Some(Arc::new(decode::<Q::Response>(bytes)?))
    }
}

#[derive(Clone)]
struct TaggedRequest {
    /// Of the trace that it is about.
    generation: u32,
    request: Arc<dyn Erased>,
}

impl PartialEq for TaggedRequest {
    fn eq(&self, other: &Self) -> bool {
        self.generation == other.generation && self.request.is(&*other.request)
    }
}

/// What a newer request does while an older one is with the worker.
#[derive(Clone, Copy, PartialEq)]
pub enum OnNewRequest {
    /// For quick responses, which are worth showing even when a little stale. Only the newest of those waiting is asked.
    Waits,
    Overtakes,
}

#[derive(Clone, Copy)]
struct ErasedResource {
    session: Session,
    wanted: Memo<Option<TaggedRequest>>,
    latest: RwSignal<Option<(TaggedRequest, Option<AnyResponse>)>>,
}

/// Dropping it stops the work, and so cancels its request.
struct Running(AbortHandle);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub struct QueryResource<Q: ReactiveRequest>(ErasedResource, PhantomData<Q>);

impl<Q: ReactiveRequest> Clone for QueryResource<Q> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<Q: ReactiveRequest> Copy for QueryResource<Q> {}

impl<Q: ReactiveRequest> QueryResource<Q> {
    pub fn new(session: Session, newer: OnNewRequest, request: impl Fn() -> Option<Q> + Send + Sync + 'static) -> Self {
        Self(ErasedResource::new(session, newer, Box::new(move || Some(Arc::new(request()?)))), PhantomData)
    }

    /// The newest response about the open trace, which may be to an earlier request.
    pub fn latest(self) -> Option<Arc<Q::Response>> {
        self.0.newest()?.1?.downcast().ok()
    }

    /// The request that [`Self::latest`] answers.
    pub fn answered(self) -> Option<Q> {
        (&*self.0.newest()?.0.request as &dyn Any).downcast_ref().cloned()
    }

    /// What to say while there is no response.
    pub fn unavailable_reason(self) -> String {
        if self.0.newest().is_some() { self.0.session.unavailable_reason() } else { "Computing…".into() }
    }

    /// Whether there is nothing left to ask.
    pub fn is_current(self) -> bool {
        self.0.is_current()
    }

    /// The viewer is busy until the response is current.
    pub fn marking_busy(self) -> Self {
        self.0.hold_up();
        self
    }
}

impl ErasedResource {
    fn new(
        session: Session,
        newer: OnNewRequest,
        request: Box<dyn Fn() -> Option<Arc<dyn Erased>> + Send + Sync>,
    ) -> Self {
        let wanted = Memo::new(move |_| {
            request().map(|request| TaggedRequest { generation: session.generation.get(), request })
        });
        let followed = Self { session, wanted, latest: RwSignal::new(None) };
        let running = StoredValue::new(None::<Running>);
        Effect::new(move || {
            wanted.with(|_| ());
            if newer == OnNewRequest::Waits && running.with_value(Option::is_some) {
                return;
            }
            let (work, handle) = abortable(async move {
                followed.catch_up(newer).await;
                running.set_value(None);
            });
            running.set_value(Some(Running(handle)));
            spawn_local(async { _ = work.await });
        });
        followed
    }

    async fn catch_up(self, newer: OnNewRequest) {
        while let Some(asked) = self.wanted.get_untracked().filter(|_| !untrack(|| self.is_current())) {
            let asked_at = Date::now();
            let response = self
                .session
                .send(asked.request.to_message())
                .await
                .and_then(|bytes| asked.request.respond_from(&bytes));
            self.latest.set(Some((asked, response)));
            // A worker that never rests during a zoom takes a core from the frames.
            if newer == OnNewRequest::Waits {
                TimeoutFuture::new((3.0 * (Date::now() - asked_at)).min(MAX_REST_TIME) as u32).await;
            }
        }
    }

    fn newest(self) -> Option<(TaggedRequest, Option<AnyResponse>)> {
        let generation = self.wanted.with(|wanted| wanted.as_ref().map(|wanted| wanted.generation))?;
        self.latest.get().filter(|(asked, _)| asked.generation == generation)
    }

    fn hold_up(self) {
        self.session.drawn.update(|parts| parts.push(Signal::derive(move || self.is_current())));
    }

    fn is_current(self) -> bool {
        self.wanted.with(|wanted| {
            wanted.as_ref().is_none_or(|wanted| {
                self.latest.with(|latest| latest.as_ref().is_some_and(|(asked, _)| asked == wanted))
            })
        })
    }
}
