//! Has the open trace, and works on the requests about it in turns. So a long one holds up no other, and any can be
//! cancelled.

use std::{
    cell::RefCell,
    collections::VecDeque,
    future::poll_fn,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{self, Poll, Wake, Waker},
};

use analysis::context::Context;
use api::protocol::ModuleLoadError;
use futures_util::{FutureExt, future::LocalBoxFuture, task::AtomicWaker};
use model::Trace;

/// An encoded response, unless the host could not fetch the code for the request.
pub type Outcome = Result<Vec<u8>, ModuleLoadError>;

pub struct Finished {
    pub request_id: u32,
    pub outcome: Outcome,
}

struct Running {
    request_id: u32,
    work: LocalBoxFuture<'static, Outcome>,
    readiness: Arc<Readiness>,
}

/// Whether a request can go on. It cannot while it waits for another's result, or for the host.
struct Readiness {
    is_ready: AtomicBool,
    on_ready: Arc<AtomicWaker>,
}

impl Wake for Readiness {
    fn wake(self: Arc<Self>) {
        self.is_ready.store(true, Relaxed);
        self.on_ready.wake();
    }
}

pub struct Service {
    /// Makes the context of a trace.
    prepare: fn(Trace) -> Context,
    context: RefCell<Option<Rc<Context>>>,
    /// In the order of their turns.
    running: RefCell<VecDeque<Running>>,
    on_ready: Arc<AtomicWaker>,
    on_finished: AtomicWaker,
}

impl Default for Service {
    fn default() -> Self {
        Self::new(Context::new)
    }
}

impl Service {
    pub fn new(prepare: fn(Trace) -> Context) -> Self {
        let (context, running, on_ready, on_finished) = Default::default();
        Self { prepare, context, running, on_ready, on_finished }
    }

    /// Requests that are running go on with the trace that they were about.
    pub fn set_trace(&self, trace: Trace) {
        self.context.replace(Some(Rc::new((self.prepare)(trace))));
    }

    /// The trace cannot be changed while this is held.
    pub fn context(&self) -> Option<Rc<Context>> {
        self.context.borrow().clone()
    }

    pub fn with_trace<T>(&self, read: impl FnOnce(&Trace) -> T) -> Option<T> {
        self.context.borrow().as_ref().map(|context| read(&context.trace))
    }

    /// Waits until no request uses the trace. One change at a time may wait.
    pub async fn change_trace<T>(&self, change: impl FnOnce(&mut Trace) -> T) -> T {
        let unused = poll_fn(|task| {
            self.on_finished.register(task.waker());
            let context = self.context.borrow_mut().take_if(|context| Rc::strong_count(context) == 1);
            context.and_then(Rc::into_inner).map_or(Poll::Pending, Poll::Ready)
        });
        let mut trace = unused.await.trace;
        let result = change(&mut trace);
        self.set_trace(trace);
        result
    }

    /// The request gets the next turn. It is ignored if there is no trace yet.
    pub fn start<F: Future<Output = Outcome> + 'static>(
        &self,
        request_id: u32,
        respond: impl FnOnce(Rc<Context>) -> F,
    ) {
        let Some(context) = self.context() else { return };
        let readiness = Arc::new(Readiness { is_ready: true.into(), on_ready: self.on_ready.clone() });
        self.running.borrow_mut().push_front(Running { request_id, work: respond(context).boxed_local(), readiness });
        self.on_ready.wake();
    }

    pub fn cancel(&self, request_id: u32) {
        self.running.borrow_mut().retain(|running| running.request_id != request_id);
        self.on_finished.wake();
    }

    /// Whether a turn would get anything done.
    pub fn has_work(&self) -> bool {
        self.next_ready().is_some()
    }

    pub async fn wait_for_work(&self) {
        poll_fn(|task| {
            self.on_ready.register(task.waker());
            if self.has_work() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await
    }

    fn next_ready(&self) -> Option<usize> {
        self.running.borrow().iter().position(|running| running.readiness.is_ready.load(Relaxed))
    }

    /// Works for a moment on the request whose turn it is.
    pub fn take_turn(&self) -> Option<Finished> {
        let index = self.next_ready()?;
        let mut running = self.running.borrow_mut().remove(index)?;
        running.readiness.is_ready.store(false, Relaxed);
        let waker = Waker::from(running.readiness.clone());
        let Poll::Ready(outcome) = running.work.poll_unpin(&mut task::Context::from_waker(&waker)) else {
            self.running.borrow_mut().push_back(running);
            return None;
        };
        self.on_finished.wake();
        Some(Finished { request_id: running.request_id, outcome })
    }
}
