//! What a worker does with the page's messages.

use std::{cell::Cell, rc::Rc};

use js_sys::Array;
use spanloom::{
    import::{Given, Repack},
    model::Trace,
    protocol::{LoadProgress, Revision, ToPage, ToWorker},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::{
    export, helper,
    load::{self, Terms},
    owner::Owner,
    pool::Helper,
    port::Port,
    revise, several,
    warm_up::warm_up,
};

pub fn listen() {
    let owner = Owner::start();
    let is_unused = Rc::new(Cell::new(true));
    let still_unused = is_unused.clone();
    spawn_local(warm_up(move || still_unused.get()));
    Port::to_page().on_message(move |message, beside: JsValue| {
        is_unused.set(false);
        match message {
            ToWorker::Help => spawn_local(helper::serve(Port::new(beside))),
            ToWorker::Load { files, most_text } => {
                spawn_local(load(owner.clone(), files, beside.unchecked_into(), most_text))
            }
            ToWorker::Ask { ticket, question } => owner.ask(ticket, *question),
            ToWorker::Revise { ticket, revision } => {
                owner.is_cancelled.set(false);
                spawn_local(revise(owner.clone(), ticket, beside.unchecked_into(), revision))
            }
            ToWorker::Repack { ticket, what } => {
                spawn_local(repack(owner.clone(), ticket, beside.unchecked_into(), what))
            }
            ToWorker::Cancel => owner.is_cancelled.set(true),
            ToWorker::Forget { ticket } => owner.service.borrow_mut().forget(ticket),
        }
    });
}

/// `beside` holds the files, then a port to each helper.
async fn load(owner: Rc<Owner>, files: Vec<Given>, beside: Array, most_text: u64) {
    let files: Vec<(_, Blob)> = files.into_iter().map(|given| (given, beside.shift().unchecked_into())).collect();
    let mut helpers: Vec<_> = beside.iter().map(Helper::new).collect();
    let terms = Terms { most_text, taken: 0, progress: LoadProgress::default(), is_alone: true };
    let outcome = async {
        let read = match &files[..] {
            [(given, file)] => {
                match load::load(file, None, &mut helpers, terms, &owner).await.map_err(|it| it.message())? {
                    (source, _) if source.enclosed.is_empty() => {
                        return Ok((owner.show(Trace::new(given.name.clone(), source)), None));
                    }
                    (archive, _) => Some(archive),
                }
            }
            _ => None,
        };
        several::open(owner.clone(), files, read, helpers, terms).await.map_err(|missing| missing.to_string())?.await
    };
    let outcome = outcome.await;
    owner.tell(&ToPage::Read);
    owner.tell(&ToPage::Loaded(outcome));
}

async fn revise(owner: Rc<Owner>, ticket: u32, beside: Array, revision: Revision) {
    match revise::start(owner.clone(), beside, revision).await {
        Ok(work) => owner.answer(ticket, Ok(work.await)),
        Err(missing) => owner.answer(ticket, Err(missing)),
    }
}

async fn repack(owner: Rc<Owner>, ticket: u32, archive: Blob, what: Repack) {
    match export::repack(archive, what).await {
        Ok(work) => owner.answer(ticket, Ok(work.await)),
        Err(missing) => owner.answer(ticket, Err(missing)),
    }
}
