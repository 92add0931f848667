//! Messages from and to the page. Each is an array: the encoded message, and what travels beside it.

use std::{cell::RefCell, rc::Rc};

use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use spanloom::{
    analysis::outline,
    model::Trace,
    protocol::{ToPage, ToWorker, decode, encode},
    service::Service,
};
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::{Blob, DedicatedWorkerGlobalScope, MessageEvent};

use crate::read;

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &ToPage, beside: &[u8]) {
    let beside = Uint8Array::from(beside);
    let parts = Array::of2(&Uint8Array::from(&encode(message)[..]), &beside);
    scope().post_message_with_transfer(&parts, &Array::of1(&beside.buffer())).unwrap_throw();
}

pub fn listen() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
    let service = Rc::new(RefCell::new(None::<Service>));
    let listener = EventListener::new(&scope(), "message", move |event| {
        let parts: Array = event.unchecked_ref::<MessageEvent>().data().unchecked_into();
        match decode(&Uint8Array::new(&parts.get(0)).to_vec()).unwrap_throw() {
            ToWorker::Load => wasm_bindgen_futures::spawn_local(load(parts.get(1).unchecked_into(), service.clone())),
            ToWorker::Ask { ticket, question } => {
                let answer = service.borrow_mut().as_mut().map(|service| service.answer(question));
                post(&ToPage::Answer { ticket }, &answer.unwrap_or_default());
            }
        }
    });
    listener.forget();
}

async fn load(file: Blob, service: Rc<RefCell<Option<Service>>>) {
    let source = read::import(&file, |bytes| post(&ToPage::Progress(bytes), &[])).await;
    let outline = source.map(|source| {
        let trace = Trace::new(vec![source]);
        let outline = outline(&trace);
        service.replace(Some(Service::new(trace)));
        outline
    });
    post(&ToPage::Loaded(outline), &[]);
}
