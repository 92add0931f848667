//! The worker that has the trace: it works on requests in turns, and tells the page what comes of them.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::oneshot;
use gloo::timers::callback::Timeout;
use js_sys::{Date, Uint8Array};
use spanloom::{
    analysis::{TraceInfo, trace_info},
    model::Trace,
    parts::ModuleLoadError,
    protocol::{AnyRequest, LoadProgress, ToPage},
    service::Service,
};
use wasm_bindgen::prelude::*;

use web_sys::{Blob, MessageChannel};

use crate::port::Port;

/// How long, in milliseconds, work goes on before newer messages are looked at.
const TURN: f64 = 6.0;

/// The view counts as moving for this long after a scene is asked for. Long work then waits, so that the frames get
/// the cores; each request still has its first turn at once.
const MOVING: f64 = 150.0;

const PROGRESS_INTERVAL: f64 = 200.0;

/// Files are read only once the trace refers to them, which for a source may be when its binary has come.
#[derive(Default)]
pub struct Offers {
    pub paths: Vec<String>,
    /// None once it has been read.
    pub blobs: Vec<Option<Blob>>,
    pub bytes_read: f64,
}

pub struct Owner {
    last_scene: Cell<f64>,
    page: Port,
    pub service: RefCell<Service>,
    pub offers: RefCell<Offers>,
    /// A message to oneself is the one way to yield that browsers do not slow down.
    reminder: Port,
    is_reminded: Cell<bool>,
    /// They go on at the next reminder.
    yielding: RefCell<Vec<oneshot::Sender<()>>>,
    next_progress: Cell<f64>,
    /// The traces that are being added are no longer wanted.
    pub is_cancelled: Cell<bool>,
}

impl Owner {
    pub fn start() -> Rc<Self> {
        let channel = MessageChannel::new().unwrap_throw();
        let (page, reminder) = (Port::to_page(), Port::new(channel.port1().into()));
        let owner = Rc::new(Self {
            page,
            service: RefCell::default(),
            offers: RefCell::default(),
            reminder,
            is_reminded: false.into(),
            last_scene: 0.0.into(),
            yielding: RefCell::default(),
            next_progress: 0.0.into(),
            is_cancelled: false.into(),
        });
        let reminded = owner.clone();
        Port::new(channel.port2().into()).on_message(move |(), _| {
            reminded.is_reminded.set(false);
            reminded.yielding.take();
            if reminded.is_moving() { reminded.remind() } else { reminded.work() }
        });
        owner
    }

    /// Long work waits while scenes are being asked for.
    pub fn ask(self: &Rc<Self>, request_id: u32, request: AnyRequest) {
        if matches!(request, AnyRequest::Scene(_)) {
            self.last_scene.set(Date::now());
        }
        self.service.borrow_mut().ask(request_id, request);
        self.work();
    }

    pub fn response(&self, request_id: u32, response: Result<Vec<u8>, ModuleLoadError>) {
        match response {
            Ok(bytes) => self.page.post(&ToPage::Response { request_id }, &Uint8Array::from(&bytes[..]).buffer()),
            Err(ModuleLoadError) => self.tell(&ToPage::NoResponse { request_id }),
        }
    }

    pub fn tell(&self, message: &ToPage) {
        self.page.post(message, &JsValue::UNDEFINED);
    }

    pub fn report(&self, progress: LoadProgress) {
        if Date::now() >= self.next_progress.get() {
            self.next_progress.set(Date::now() + PROGRESS_INTERVAL);
            self.tell(&ToPage::Progress(progress));
        }
    }

    /// Lets the messages in that have come meanwhile.
    pub async fn give_way(&self) {
        let (sender, receiver) = oneshot::channel();
        self.yielding.borrow_mut().push(sender);
        self.reminder.post(&(), &JsValue::UNDEFINED);
        _ = receiver.await;
    }

    /// Requests are about this trace from now on.
    pub fn show(&self, trace: Trace) -> TraceInfo {
        let outline = trace_info(&trace);
        self.service.borrow_mut().set_trace(trace);
        outline
    }

    fn is_moving(&self) -> bool {
        (0.0..MOVING).contains(&(Date::now() - self.last_scene.get()))
    }

    fn work(self: &Rc<Self>) {
        let deadline = Date::now() + TURN;
        while !self.service.borrow().is_idle() && Date::now() < deadline {
            if let Some((request_id, response)) = self.service.borrow_mut().work() {
                self.response(request_id, response);
                if self.is_moving() {
                    break;
                }
            } else if self.service.borrow().is_stalled() {
                break;
            }
        }
        self.remind();
    }

    fn remind(self: &Rc<Self>) {
        if !self.service.borrow().is_idle() && !self.is_reminded.replace(true) {
            let (owner, wait) = (self.clone(), self.last_scene.get() + MOVING - Date::now());
            let remind = move || owner.reminder.post(&(), &JsValue::UNDEFINED);
            if self.is_moving() {
                Timeout::new(wait as u32, remind).forget();
            } else if self.service.borrow().is_stalled() {
                Timeout::new(TURN as u32, remind).forget();
            } else {
                remind();
            }
        }
    }
}
