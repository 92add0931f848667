//! The page's handle on the workers of one trace. Dropping it ends them and frees their memory.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use api::{
    export::{ExportRequest, Repack},
    protocol::{InputMeta, LoadProgress, ToPage, ToWorker, TraceUpdate, decode, encode},
    request::AnyRequest,
    trace::TraceInfo,
};
use futures_channel::oneshot;
use gloo::events::{EventListener, EventListenerOptions};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use web_sys::{Blob, ErrorEvent, MessageChannel, MessageEvent, Worker};

pub const NO_WORKER: &str = "The browser would not start Spanloom's worker. If the page has a content security policy, it must allow worker-src blob:.";

/// What the workers say without being asked.
pub enum EngineEvent {
    Progress(LoadProgress),
    Preview(TraceInfo),
    /// With why some of the files were left out.
    Loaded((TraceInfo, Option<String>)),
    Refused(String),
    MissingPart,
    OutOfMemory,
    /// With details that hold nothing of the trace.
    Crashed(String),
}

type Listener = dyn Fn(EngineEvent);

/// A worker that ends when this is dropped.
struct Running {
    worker: Worker,
    _errors: EventListener,
}

impl Running {
    fn new(worker: Worker, inbox: &Rc<Inbox>) -> Self {
        let (inbox, options) = (Rc::downgrade(inbox), EventListenerOptions::enable_prevent_default());
        let errors = EventListener::new_with_options(&worker, "error", options, move |event| {
            event.prevent_default();
            let report = match event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message) {
                Some(message) if is_out_of_memory(&message.to_ascii_lowercase()) => EngineEvent::OutOfMemory,
                Some(message) => EngineEvent::Crashed(message),
                None => EngineEvent::Refused(NO_WORKER.into()),
            };
            if let Some(inbox) = inbox.upgrade() {
                inbox.fail(report);
            }
        });
        Self { worker, _errors: errors }
    }
}

/// A failed allocation traps without a word in wasm, and is a RangeError outside it. A list of over 2 GiB panics.
fn is_out_of_memory(message: &str) -> bool {
    message.contains("unreachable") && !message.contains("panicked")
        || message.contains("rangeerror") && !message.contains("call stack")
        || message.contains("capacity overflow")
}

impl Drop for Running {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

fn post(worker: &Worker, message: &ToWorker, beside: &JsValue, moved: &Array) {
    let parts = Array::of2(&Uint8Array::from(&encode(message)[..]), beside);
    worker.post_message_with_transfer(&parts, moved).unwrap_throw();
}

#[derive(Default)]
struct Inbox {
    waiting: RefCell<Vec<(u32, oneshot::Sender<Vec<u8>>)>>,
    listener: RefCell<Option<Rc<Listener>>>,
    has_failed: Cell<bool>,
    helpers: RefCell<Vec<Running>>,
    /// The files of the export whose response comes next.
    exported: Cell<JsValue>,
}

impl Inbox {
    fn report(&self, report: EngineEvent) {
        // The listener may drop the engine.
        let listener = self.listener.borrow().clone();
        if let Some(listener) = listener {
            listener(report);
        }
    }

    fn take_asker(&self, request_id: u32) -> Option<oneshot::Sender<Vec<u8>>> {
        let mut waiting = self.waiting.borrow_mut();
        let place = waiting.iter().position(|&(id, _)| id == request_id)?;
        Some(waiting.swap_remove(place).1)
    }

    fn receive(&self, parts: &Array) {
        let bytes = |index| Uint8Array::new(&parts.get(index)).to_vec();
        match decode(&bytes(0)) {
            Some(ToPage::Progress(progress)) => self.report(EngineEvent::Progress(progress)),
            Some(ToPage::Preview(trace_info)) => self.report(EngineEvent::Preview(trace_info)),
            Some(ToPage::Read) => drop(self.helpers.take()),
            Some(ToPage::Loaded(outcome)) => {
                self.report(outcome.map_or_else(EngineEvent::Refused, EngineEvent::Loaded))
            }
            Some(ToPage::Response { request_id }) => {
                if let Some(asker) = self.take_asker(request_id) {
                    _ = asker.send(bytes(1));
                }
            }
            Some(ToPage::Exported) => self.exported.set(parts.get(1)),
            Some(ToPage::NoResponse { request_id }) => {
                if self.take_asker(request_id).is_some() {
                    self.report(EngineEvent::MissingPart);
                }
            }
            None => self.fail(EngineEvent::Crashed("an invalid message".into())),
        }
    }

    fn fail(&self, report: EngineEvent) {
        self.waiting.take();
        if !self.has_failed.replace(true) {
            self.report(report);
        }
    }
}

/// A request that is with the worker. Dropping it unanswered tells the worker to give it up.
struct Pending {
    request_id: u32,
    worker: Worker,
    inbox: Rc<Inbox>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.inbox.take_asker(self.request_id).is_some() {
            post(
                &self.worker,
                &ToWorker::CancelRequest { request_id: self.request_id },
                &JsValue::UNDEFINED,
                &Array::new(),
            );
        }
    }
}

pub struct Engine {
    owner: Running,
    inbox: Rc<Inbox>,
    /// The owner's ends of the helpers' channels, until the load takes them.
    ports: Array,
    /// By input.
    pub files: RefCell<Vec<Blob>>,
    next_request_id: Cell<u32>,
    _messages: EventListener,
}

impl Engine {
    pub fn new(worker: Worker) -> Self {
        let inbox = Rc::new(Inbox::default());
        let receiver = inbox.clone();
        let messages = EventListener::new(&worker, "message", move |event| {
            receiver.receive(event.unchecked_ref::<MessageEvent>().data().unchecked_ref());
        });
        Self {
            owner: Running::new(worker, &inbox),
            inbox,
            ports: Array::new(),
            files: RefCell::default(),
            next_request_id: Cell::new(0),
            _messages: messages,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.inbox.has_failed.get()
    }

    /// Ends the worker at once. Requests get no response from then on.
    pub fn stop(&self) {
        self.owner.worker.terminate();
        self.inbox.has_failed.set(true);
        self.inbox.waiting.take();
    }

    /// It runs until the files have been read.
    pub fn add_helper(&self, worker: Worker) {
        let channel = MessageChannel::new().unwrap_throw();
        post(&worker, &ToWorker::Help, &channel.port1(), &Array::of1(&channel.port1()));
        self.ports.push(&channel.port2());
        self.inbox.helpers.borrow_mut().push(Running::new(worker, &self.inbox));
    }

    pub fn load(
        &self,
        files: Vec<InputMeta>,
        blobs: &[Blob],
        max_text_bytes: u64,
        listener: impl Fn(EngineEvent) + 'static,
    ) {
        self.listen(listener);
        let ports = self.take_ports();
        post(&self.owner.worker, &ToWorker::Load { files, max_text_bytes }, &self.keep(blobs).concat(&ports), &ports);
    }

    fn keep(&self, blobs: &[Blob]) -> Array {
        self.files.borrow_mut().extend_from_slice(blobs);
        blobs.iter().collect()
    }

    fn take_ports(&self) -> Array {
        std::iter::repeat_with(|| self.ports.shift()).take(self.ports.length() as usize).collect()
    }

    pub fn cancel(&self) {
        post(&self.owner.worker, &ToWorker::Cancel, &JsValue::UNDEFINED, &Array::new());
    }

    pub fn listen(&self, listener: impl Fn(EngineEvent) + 'static) {
        self.inbox.listener.replace(Some(Rc::new(listener)));
    }

    /// The response is None if the worker ends first, or cannot get the code for it.
    pub fn ask(&self, request: AnyRequest) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        self.send(
            Box::new(move |request_id| ToWorker::Request { request_id, request: Box::new(request) }),
            &JsValue::UNDEFINED,
            &Array::new(),
        )
    }

    /// Likewise. `files` holds pairs of a path and a file.
    pub fn revise(
        &self,
        revision: TraceUpdate,
        files: &Array,
        traces: &[Blob],
    ) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        let ports = self.take_ports();
        self.send(
            Box::new(move |request_id| ToWorker::UpdateTrace { request_id, update: revision }),
            &Array::of3(files, &self.keep(traces), &ports),
            &ports,
        )
    }

    /// Likewise.
    pub fn repack(&self, archive: &Blob, what: Repack) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        self.send(Box::new(move |request_id| ToWorker::Repack { request_id, what }), archive, &Array::new())
    }

    /// Likewise, with the files.
    pub fn export(&self, request: ExportRequest) -> impl Future<Output = Option<(Vec<u8>, JsValue)>> + use<> {
        let message = Box::new(move |request_id| ToWorker::Export { request_id, request: Box::new(request) });
        let (response, inbox) = (self.send(message, &JsValue::UNDEFINED, &Array::new()), self.inbox.clone());
        async move { Some((response.await?, inbox.exported.take())) }
    }

    fn send(
        &self,
        message: Box<dyn FnOnce(u32) -> ToWorker>,
        beside: &JsValue,
        moved: &Array,
    ) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        let (sender, receiver) = oneshot::channel();
        let request_id = self.next_request_id.replace(self.next_request_id.get().wrapping_add(1));
        if !self.has_failed() {
            self.inbox.waiting.borrow_mut().push((request_id, sender));
            post(&self.owner.worker, &message(request_id), beside, moved);
        }
        let pending = Pending { request_id, worker: self.owner.worker.clone(), inbox: self.inbox.clone() };
        async {
            let response = receiver.await;
            drop(pending);
            response.ok()
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.inbox.waiting.take();
        self.inbox.helpers.take();
    }
}
