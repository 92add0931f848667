//! What a worker does with the page's messages.

use std::{cell::Cell, rc::Rc};

use js_sys::Array;
use spanloom::{
    import::{InputMeta, Repack},
    model::Trace,
    protocol::{LoadProgress, ToPage, ToWorker, TraceUpdate},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::{
    export, helper,
    load::{self, LoadOptions},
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
            ToWorker::Load { files, max_text_bytes } => {
                spawn_local(load(owner.clone(), files, beside.unchecked_into(), max_text_bytes))
            }
            ToWorker::Request { request_id, request } => owner.ask(request_id, *request),
            ToWorker::UpdateTrace { request_id, revision } => {
                owner.is_cancelled.set(false);
                spawn_local(revise(owner.clone(), request_id, beside.unchecked_into(), revision))
            }
            ToWorker::Repack { request_id, what } => {
                spawn_local(repack(owner.clone(), request_id, beside.unchecked_into(), what))
            }
            ToWorker::Cancel => owner.is_cancelled.set(true),
            ToWorker::CancelRequest { request_id } => owner.service.borrow_mut().forget(request_id),
        }
    });
}

/// `beside` holds the files, then a port to each helper.
async fn load(owner: Rc<Owner>, files: Vec<InputMeta>, beside: Array, max_text_bytes: u64) {
    let files: Vec<(_, Blob)> =
        files.into_iter().map(|input_meta| (input_meta, beside.shift().unchecked_into())).collect();
    let mut helpers: Vec<_> = beside.iter().map(Helper::new).collect();
    let terms = LoadOptions { max_text_bytes, taken: 0, progress: LoadProgress::default(), is_alone: true };
    let outcome = async {
        let read = match &files[..] {
            [(input_meta, file)] => {
                match load::load(file, None, &mut helpers, terms, &owner).await.map_err(|error| error.message())? {
                    (file, _) if file.enclosed.is_empty() => {
                        return Ok((owner.show(Trace::new(input_meta.name.clone(), file)), None));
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

async fn revise(owner: Rc<Owner>, request_id: u32, beside: Array, revision: TraceUpdate) {
    match revise::start(owner.clone(), beside, revision).await {
        Ok(work) => owner.response(request_id, Ok(work.await)),
        Err(missing) => owner.response(request_id, Err(missing)),
    }
}

async fn repack(owner: Rc<Owner>, request_id: u32, archive: Blob, what: Repack) {
    match export::repack(archive, what).await {
        Ok(work) => owner.response(request_id, Ok(work.await)),
        Err(missing) => owner.response(request_id, Err(missing)),
    }
}
