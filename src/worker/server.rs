//! Gives the page's requests their turns, and sends the responses.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use analysis::trace_info::trace_info;
use api::{
    protocol::{ModuleLoadError, ToPage},
    request::AnyRequest,
    trace::TraceInfo,
};
use futures_channel::oneshot;
use gloo::timers::future::TimeoutFuture;
use js_sys::{Date, Uint8Array};
use model::Trace;
use spanloom::{Finished, Outcome, Service};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::spawn_local;
use web_sys::MessageChannel;

use crate::{modules, port::Port};

/// How long, in milliseconds, work goes on before newer messages are looked at.
const TIME_SLICE: f64 = 6.0;

/// The view counts as moving for this long after a scene is requested. Long work then waits, so that the frames get
/// the cores; each request still has its first turn at once.
const MOVING_TIME: f64 = 150.0;

pub struct Server {
    pub service: Service,
    page: Port,
    last_scene: Cell<f64>,
    /// A message to oneself is the one way to yield that browsers do not slow down.
    to_self: Port,
    /// They go on when that message comes.
    yielding: Rc<RefCell<Vec<oneshot::Sender<()>>>>,
}

impl Server {
    pub fn start() -> Rc<Self> {
        let channel = MessageChannel::new().unwrap_throw();
        let server = Rc::new(Self {
            service: Service::new(modules::context),
            page: Port::to_page(),
            last_scene: 0.0.into(),
            to_self: Port::new(channel.port1().into()),
            yielding: Rc::default(),
        });
        let yielding = server.yielding.clone();
        Port::new(channel.port2().into()).on_message(move |(), _| drop(yielding.take()));
        spawn_local(server.clone().run());
        server
    }

    pub fn request(&self, request_id: u32, request: AnyRequest) {
        if matches!(request, AnyRequest::Scene(_)) {
            self.last_scene.set(Date::now());
        }
        self.service.start(request_id, |context| async { Ok(modules::handle(context, request).await?.await) });
        self.work();
    }

    pub fn respond(&self, request_id: u32, outcome: Outcome) {
        match outcome {
            Ok(bytes) => self.page.post(&ToPage::Response { request_id }, &Uint8Array::from(&bytes[..]).buffer()),
            Err(ModuleLoadError) => self.send(&ToPage::NoResponse { request_id }),
        }
    }

    pub fn send(&self, message: &ToPage) {
        self.page.post(message, &JsValue::UNDEFINED);
    }

    /// Requests are about this trace from now on.
    pub fn show(&self, trace: Trace) -> TraceInfo {
        let info = trace_info(&trace);
        self.service.set_trace(trace);
        info
    }

    /// Lets in the messages that have come meanwhile.
    pub async fn yield_now(&self) {
        let (sender, receiver) = oneshot::channel();
        self.yielding.borrow_mut().push(sender);
        self.to_self.post(&(), &JsValue::UNDEFINED);
        _ = receiver.await;
    }

    async fn run(self: Rc<Self>) {
        loop {
            self.service.wait_for_work().await;
            self.yield_now().await;
            match self.time_until_still() {
                Some(time) => TimeoutFuture::new(time.ceil() as u32).await,
                None => self.work(),
            }
        }
    }

    fn time_until_still(&self) -> Option<f64> {
        let elapsed = Date::now() - self.last_scene.get();
        (0.0..MOVING_TIME).contains(&elapsed).then_some(MOVING_TIME - elapsed)
    }

    fn work(&self) {
        let deadline = Date::now() + TIME_SLICE;
        while self.service.has_work() && Date::now() < deadline {
            if let Some(Finished { request_id, outcome }) = self.service.take_turn() {
                self.respond(request_id, outcome);
                if self.time_until_still().is_some() {
                    break;
                }
            }
        }
    }
}
