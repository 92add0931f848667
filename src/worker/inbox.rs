//! What a worker does with the page's messages.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use api::protocol::{InputMeta, ToPage, ToWorker, TraceUpdate, encode};
use futures_util::{FutureExt, future::LocalBoxFuture};
use js_sys::Array;
use spanloom::{Input, LoadOptions, OfferedFiles, Opened, Outcome, open, update_trace};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::spawn_local;

use crate::{
    blob::BlobSource, export, helper, host::BrowserHost, in_module, port::Port, server::Server, warm_up::warm_up,
};

#[derive(Clone)]
struct Inbox {
    server: Rc<Server>,
    offered: Rc<RefCell<OfferedFiles<BlobSource>>>,
    /// The files that are being added are no longer wanted.
    is_cancelled: Rc<Cell<bool>>,
}

pub fn listen() {
    let inbox = Inbox { server: Server::start(), offered: Rc::default(), is_cancelled: Rc::default() };
    let is_unused = Rc::new(Cell::new(true));
    let still_unused = is_unused.clone();
    spawn_local(warm_up(move || still_unused.get()));
    Port::to_page().on_message(move |message, beside| {
        is_unused.set(false);
        inbox.clone().receive(message, beside);
    });
}

impl Inbox {
    fn receive(self, message: ToWorker, beside: JsValue) {
        let server = self.server.clone();
        match message {
            ToWorker::Help => spawn_local(helper::serve(Port::new(beside))),
            ToWorker::Load { files, max_text_bytes } => {
                spawn_local(self.load(files, beside.unchecked_into(), max_text_bytes))
            }
            ToWorker::Request { request_id, request } => server.request(request_id, *request),
            ToWorker::UpdateTrace { request_id, update } => {
                self.is_cancelled.set(false);
                spawn_local(
                    async move { server.respond(request_id, self.update(update, beside.unchecked_into()).await) },
                )
            }
            ToWorker::Repack { request_id, what } => spawn_local(async move {
                server.respond(request_id, export::repack_archive(BlobSource::from_js(beside), what).await)
            }),
            ToWorker::Export { request_id, request } => {
                server.service.start(request_id, |context| export::export_files(context, request))
            }
            ToWorker::Cancel => self.is_cancelled.set(true),
            ToWorker::CancelRequest { request_id } => server.service.cancel(request_id),
        }
    }

    fn host(&self, ports: &Array) -> BrowserHost {
        BrowserHost::new(self.server.clone(), ports.iter(), self.is_cancelled.clone())
    }

    /// `beside` has the files, and then a port to each helper.
    async fn load(self, files: Vec<InputMeta>, beside: Array, max_text_bytes: u64) {
        let inputs =
            files.into_iter().map(|meta| Input { meta, source: BlobSource::from_js(beside.shift()) }).collect();
        let opened = open(&self.host(&beside), inputs, LoadOptions { max_text_bytes, ..LoadOptions::default() }).await;
        let outcome = opened.map(|Opened { trace, warning }| (self.server.show(trace), warning));
        self.server.send(&ToPage::Read);
        self.server.send(&ToPage::Loaded(outcome));
    }

    /// The page sends one update at a time.
    async fn update(self, update: TraceUpdate, beside: Array) -> Outcome {
        type Apply = fn(Inbox, TraceUpdate, Array) -> LocalBoxFuture<'static, Vec<u8>>;
        let apply =
            in_module!(symbols, updater: Apply = |inbox, update, beside| inbox.apply(update, beside).boxed_local())?;
        Ok(apply(self, update, beside).await)
    }

    async fn apply(self, trace_update: TraceUpdate, beside: Array) -> Vec<u8> {
        let [program_files, traces, ports] = [0, 1, 2].map(|index| Array::from(&beside.get(index)));
        let mut offered = self.offered.take();
        for pair in program_files.iter().map(|pair| Array::from(&pair)) {
            offered.add(pair.get(0).as_string().unwrap_or_default(), BlobSource::from_js(pair.get(1)));
        }
        let sources = traces.iter().map(BlobSource::from_js).collect();
        let updated = update_trace(&self.host(&ports), &self.server.service, &mut offered, trace_update, sources).await;
        self.offered.replace(offered);
        encode(&updated)
    }
}
