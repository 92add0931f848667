//! The page's handle on one worker, and so on one trace. Dropping it ends the worker and frees its memory.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use futures_channel::oneshot;
use gloo::events::{EventListener, EventListenerOptions};
use js_sys::{Array, Uint8Array};
use spanloom::{
    analysis::Outline,
    protocol::{Question, ToPage, ToWorker, decode, encode},
};
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use web_sys::{Blob, ErrorEvent, MessageEvent, Worker};

/// What a worker says without being asked.
pub enum Report {
    Progress(u64),
    Loaded(Outline),
    /// The file was refused, or the worker has stopped.
    Failed(String),
}

type Listener = dyn Fn(Report);

#[derive(Default)]
struct Inbox {
    waiting: RefCell<BTreeMap<u32, oneshot::Sender<Vec<u8>>>>,
    listener: RefCell<Option<Rc<Listener>>>,
    failure: RefCell<Option<String>>,
}

impl Inbox {
    fn report(&self, report: Report) {
        // The listener may drop the engine.
        let listener = self.listener.borrow().clone();
        if let Some(listener) = listener {
            listener(report);
        }
    }

    fn receive(&self, parts: &Array) {
        let bytes = |index| parts.get(index).unchecked_into::<Uint8Array>().to_vec();
        match decode(&bytes(0)) {
            Some(ToPage::Progress(bytes)) => self.report(Report::Progress(bytes)),
            Some(ToPage::Loaded(outcome)) => self.report(outcome.map_or_else(Report::Failed, Report::Loaded)),
            Some(ToPage::Answer { ticket }) => {
                if let Some(asker) = self.waiting.borrow_mut().remove(&ticket) {
                    _ = asker.send(bytes(1));
                }
            }
            None => self.fail("The page and its worker are from different builds. Reload the page.".into()),
        }
    }

    fn fail(&self, message: String) {
        self.waiting.take();
        if self.failure.replace(Some(message.clone())).is_none() {
            self.report(Report::Failed(message));
        }
    }
}

pub struct Engine {
    worker: Worker,
    inbox: Rc<Inbox>,
    next_ticket: Cell<u32>,
    _listeners: [EventListener; 2],
}

impl Engine {
    pub fn new(worker: Worker) -> Self {
        let inbox = Rc::new(Inbox::default());
        let (for_messages, for_errors) = (inbox.clone(), inbox.clone());
        let messages = EventListener::new(&worker, "message", move |event| {
            for_messages.receive(event.unchecked_ref::<MessageEvent>().data().unchecked_ref());
        });
        let errors = EventListener::new_with_options(
            &worker,
            "error",
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                event.prevent_default();
                for_errors.fail(match event.dyn_ref::<ErrorEvent>() {
                    Some(error) => format!("The engine stopped, perhaps for lack of memory ({}).", error.message()),
                    None => "The browser could not start Spanloom's worker.".into(),
                });
            },
        );
        Self { worker, inbox, next_ticket: Cell::new(0), _listeners: [messages, errors] }
    }

    pub fn has_failed(&self) -> bool {
        self.inbox.failure.borrow().is_some()
    }

    /// `listener` hears of the load, and of any later failure.
    pub fn load(&self, file: &Blob, listener: impl Fn(Report) + 'static) {
        self.inbox.listener.replace(Some(Rc::new(listener)));
        self.post(&ToWorker::Load, file);
    }

    /// The answer is None if the worker ends first.
    pub fn ask<Q: Question>(&self, question: Q) -> impl Future<Output = Option<Q::Answer>> + use<Q> {
        let (sender, receiver) = oneshot::channel();
        if !self.has_failed() {
            let ticket = self.next_ticket.replace(self.next_ticket.get().wrapping_add(1));
            self.inbox.waiting.borrow_mut().insert(ticket, sender);
            self.post(&ToWorker::Ask { ticket, question: question.into() }, &JsValue::UNDEFINED);
        }
        async { decode(&receiver.await.ok()?) }
    }

    fn post(&self, message: &ToWorker, beside: &JsValue) {
        self.worker.post_message(&Array::of2(&Uint8Array::from(&encode(message)[..]), beside)).unwrap_throw();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.worker.terminate();
        self.inbox.waiting.take();
    }
}
