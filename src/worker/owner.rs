//! What a worker does with the page's messages.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::oneshot;
use gloo::timers::callback::Timeout;
use js_sys::{Array, Date, Uint8Array};
use spanloom::{
    analysis::{Outline, outline},
    import::Given,
    model::Trace,
    parts::MissingPart,
    protocol::{AnyQuestion, LoadProgress, Revision, ToPage, ToWorker},
    service::Service,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, MessageChannel};

use crate::{
    helper,
    load::{self, Terms},
    pool::Helper,
    port::Port,
    revise::{self, Offers},
    several,
    warm_up::warm_up,
};

/// How long, in milliseconds, work goes on before newer messages are looked at.
const TURN: f64 = 6.0;

/// The view counts as moving for this long after a scene is asked for. Long work then waits, so that the frames get
/// the cores; each question still has its first turn at once.
const MOVING: f64 = 150.0;

const PROGRESS_INTERVAL: f64 = 200.0;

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

pub fn listen() {
    let channel = MessageChannel::new().unwrap_throw();
    let (page, reminder) = (Port::to_page(), Port::new(channel.port1().into()));
    let owner = Rc::new(Owner {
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
    let is_unused = Rc::new(Cell::new(true));
    let still_unused = is_unused.clone();
    spawn_local(warm_up(move || still_unused.get()));
    Port::to_page().on_message(move |message, beside: JsValue| {
        is_unused.set(false);
        match message {
            ToWorker::Help => spawn_local(helper::serve(Port::new(beside))),
            ToWorker::Load { files, most_text } => {
                spawn_local(owner.clone().load(files, beside.unchecked_into(), most_text))
            }
            ToWorker::Ask { ticket, question } => {
                if matches!(*question, AnyQuestion::Scene(_)) {
                    owner.last_scene.set(Date::now());
                }
                owner.service.borrow_mut().ask(ticket, *question);
                owner.work();
            }
            ToWorker::Revise { ticket, revision } => {
                owner.is_cancelled.set(false);
                spawn_local(owner.clone().revise(ticket, beside.unchecked_into(), revision))
            }
            ToWorker::Cancel => owner.is_cancelled.set(true),
            ToWorker::Forget { ticket } => owner.service.borrow_mut().forget(ticket),
        }
    });
}

impl Owner {
    /// `beside` holds the files, then a port to each helper.
    async fn load(self: Rc<Self>, files: Vec<Given>, beside: Array, most_text: u64) {
        let files: Vec<(_, Blob)> = files.into_iter().map(|given| (given, beside.shift().unchecked_into())).collect();
        let mut helpers: Vec<_> = beside.iter().map(Helper::new).collect();
        let terms = Terms { most_text, taken: 0, progress: LoadProgress::default(), is_alone: true };
        let outcome = async {
            let read = match &files[..] {
                [(given, file)] => {
                    match load::load(file, None, &mut helpers, terms, &self).await.map_err(|it| it.to_string())? {
                        (source, _) if source.enclosed.is_empty() => {
                            return Ok((self.show(Trace::new(given.name.clone(), source)), None));
                        }
                        (archive, _) => Some(archive),
                    }
                }
                _ => None,
            };
            several::open(self.clone(), files, read, helpers, terms).await.map_err(|missing| missing.to_string())?.await
        };
        let outcome = outcome.await;
        self.tell(&ToPage::Read);
        self.tell(&ToPage::Loaded(outcome));
    }

    async fn revise(self: Rc<Self>, ticket: u32, beside: Array, revision: Revision) {
        match revise::start(self.clone(), beside, revision).await {
            Ok(work) => self.answer(ticket, Ok(work.await)),
            Err(missing) => self.answer(ticket, Err(missing)),
        }
    }

    fn answer(&self, ticket: u32, answer: Result<Vec<u8>, MissingPart>) {
        match answer {
            Ok(bytes) => self.page.post(&ToPage::Answer { ticket }, &Uint8Array::from(&bytes[..]).buffer()),
            Err(MissingPart) => self.tell(&ToPage::NoAnswer { ticket }),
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

    /// Questions are about this trace from now on.
    pub fn show(&self, trace: Trace) -> Outline {
        let outline = outline(&trace);
        self.service.borrow_mut().set_trace(trace);
        outline
    }

    fn is_moving(&self) -> bool {
        (0.0..MOVING).contains(&(Date::now() - self.last_scene.get()))
    }

    fn work(self: &Rc<Self>) {
        let deadline = Date::now() + TURN;
        while !self.service.borrow().is_idle() && Date::now() < deadline {
            if let Some((ticket, answer)) = self.service.borrow_mut().work() {
                self.answer(ticket, answer);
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
