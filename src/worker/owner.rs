//! What a worker does with the page's messages.

use std::{cell::Cell, rc::Rc};

use gloo::timers::callback::Timeout;
use js_sys::{Array, Date, Uint8Array};
use spanloom::{
    analysis::{Outline, outline},
    model::{Presentation, Source, Trace},
    parts::MissingPart,
    protocol::{AnyQuestion, ToPage, ToWorker},
    service::Service,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::MessageChannel;

use crate::{
    helper, load,
    port::Port,
    revise::{self, Offers, Shared},
    warm_up::warm_up,
};

/// How long, in milliseconds, work goes on before newer messages are looked at.
const TURN: f64 = 6.0;

/// The view counts as moving for this long after a scene is asked for. Long work then waits, so that the frames get
/// the cores; each question still has its first turn at once.
const MOVING: f64 = 150.0;

pub struct Owner {
    last_scene: Cell<f64>,
    page: Port,
    service: Shared<Service>,
    offers: Shared<Offers>,
    /// A message to oneself is the one way to yield that browsers do not slow down.
    reminder: Port,
    is_reminded: Cell<bool>,
}

pub fn listen() {
    let channel = MessageChannel::new().unwrap_throw();
    let (page, reminder) = (Port::to_page(), Port::new(channel.port1().into()));
    let owner = Rc::new(Owner {
        page,
        service: Shared::default(),
        offers: Shared::default(),
        reminder,
        is_reminded: false.into(),
        last_scene: 0.0.into(),
    });
    let reminded = owner.clone();
    Port::new(channel.port2().into()).on_message(move |(), _| {
        reminded.is_reminded.set(false);
        if reminded.is_moving() { reminded.remind() } else { reminded.work() }
    });
    let is_unused = Rc::new(Cell::new(true));
    let still_unused = is_unused.clone();
    spawn_local(warm_up(move || still_unused.get()));
    Port::to_page().on_message(move |message, beside: JsValue| {
        is_unused.set(false);
        match message {
            ToWorker::Help => spawn_local(helper::serve(Port::new(beside))),
            ToWorker::Load { most_text } => spawn_local(owner.clone().load(beside.unchecked_into(), most_text)),
            ToWorker::Ask { ticket, question } => {
                if matches!(*question, AnyQuestion::Scene(_)) {
                    owner.last_scene.set(Date::now());
                }
                owner.service.borrow_mut().ask(ticket, *question);
                owner.work();
            }
            ToWorker::Revise { ticket, presentation } => {
                spawn_local(owner.clone().revise(ticket, beside.unchecked_into(), presentation))
            }
            ToWorker::Forget { ticket } => owner.service.borrow_mut().forget(ticket),
        }
    });
}

impl Owner {
    /// `beside` holds the file, then a port to each helper.
    async fn load(self: Rc<Self>, beside: Array, most_text: u64) {
        let file = beside.shift().unchecked_into();
        let source = load::load(&file, beside.iter().map(Port::new).collect(), most_text, &self).await;
        self.tell(&ToPage::Loaded(source.map(|source| self.show(source)).map_err(|failure| failure.to_string())));
    }

    async fn revise(self: Rc<Self>, ticket: u32, files: Array, presentation: Presentation) {
        match revise::start(self.service.clone(), self.offers.clone(), files, presentation).await {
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

    /// Questions are about this source from now on.
    pub fn show(&self, source: Source) -> Outline {
        let trace = Trace::new(vec![source]);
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
