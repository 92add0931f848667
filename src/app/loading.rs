//! Opens a file in a worker of its own. The trace already open is replaced only once the new one has loaded.

use std::sync::Arc;

use futures_channel::oneshot;
use js_sys::{Array, Function};
use leptos::{prelude::*, task::spawn_local};
use spanloom::analysis::Outline;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, Blob, File, RequestInit, Response, Url};

use crate::{
    api,
    engine::{Engine, Report},
    state::{OpenTrace, Panel, Viewer},
};

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub name: String,
    pub done: u64,
    /// None while it is being downloaded.
    pub total: Option<u64>,
}

type Outcome = Result<(), String>;

/// A load under way. Dropping it stops it.
struct Attempt {
    download: AbortController,
    engine: Option<Engine>,
    /// It is on its way to the screen, and can no longer fail.
    loaded: bool,
    outcome: Option<oneshot::Sender<Outcome>>,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.download.abort();
    }
}

#[derive(Clone, Copy)]
pub struct Loader {
    start_worker: StoredValue<Function, LocalStorage>,
    own_url: StoredValue<String>,
    /// Started ahead of need, so that a drop does not wait for it.
    spare: StoredValue<Option<Engine>, LocalStorage>,
    attempt: StoredValue<Option<Attempt>, LocalStorage>,
    pub progress: RwSignal<Option<Progress>>,
}

impl Loader {
    pub fn new(start_worker: Function, own_url: String) -> Self {
        Self {
            start_worker: StoredValue::new_local(start_worker),
            own_url: StoredValue::new(own_url),
            spare: StoredValue::new_local(None),
            attempt: StoredValue::new_local(None),
            progress: RwSignal::new(None),
        }
    }

    /// The address of one of the viewer's own files.
    pub fn asset(self, path: &str) -> String {
        self.own_url.with_value(|base| Url::new_with_base(path, base)).map(|url| url.href()).unwrap_or_default()
    }

    pub fn warm_up(self) {
        let engine = self.take_engine().ok();
        self.spare.set_value(engine);
    }

    fn take_engine(self) -> Result<Engine, String> {
        let start = || {
            let worker = self.start_worker.with_value(|start| start.call0(&JsValue::UNDEFINED));
            worker.map(|worker| Engine::new(worker.unchecked_into())).map_err(|_| {
                "The browser would not start Spanloom's worker. Serve its files from the page's own origin.".into()
            })
        };
        self.spare.write_value().take().filter(|spare| !spare.has_failed()).map_or_else(start, Ok)
    }

    pub fn cancel(self) {
        self.attempt.set_value(None);
        self.progress.set(None);
    }
}

enum Input {
    Bytes(Blob),
    Address(String),
}

impl Input {
    fn of(sources: &Array) -> Result<Self, String> {
        let source = match sources.length() {
            1 => sources.get(0),
            0 => return Err("No file was given.".into()),
            count => return Err(format!("Spanloom opens one file at a time, and was given {count}.")),
        };
        if let Some(address) = source.as_string().or_else(|| source.dyn_ref::<Url>().map(Url::href)) {
            return Ok(Self::Address(address));
        }
        let is_buffer = js_sys::ArrayBuffer::is_view(&source) || source.is_instance_of::<js_sys::ArrayBuffer>();
        let blob = if is_buffer { Blob::new_with_u8_array_sequence(sources) } else { source.dyn_into() };
        blob.map(Self::Bytes).map_err(|_| "Expected a File, a Blob, an ArrayBuffer, a typed array or a URL.".into())
    }

    fn name(&self) -> String {
        let name = match self {
            Self::Bytes(blob) => blob.dyn_ref::<File>().map(File::name),
            Self::Address(address) if address.starts_with("data:") => None,
            Self::Address(address) => {
                address.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).map(String::from)
            }
        };
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| "trace".into())
    }
}

async fn download(address: &str, abort: &AbortController) -> Result<Blob, String> {
    let unreachable =
        |_| "It could not be fetched: the network is down, or its server does not allow this page (CORS).";
    let options = RequestInit::new();
    options.set_signal(Some(&abort.signal()));
    let response = JsFuture::from(window().fetch_with_str_and_init(address, &options)).await.map_err(unreachable)?;
    let response: Response = response.unchecked_into();
    if !response.ok() {
        return Err(format!("Its server answered with status {}.", response.status()));
    }
    Ok(JsFuture::from(response.blob().map_err(unreachable)?).await.map_err(unreachable)?.unchecked_into())
}

impl Viewer {
    /// Resolves once the trace is drawn. A failure is also shown and sent as an event; a cancelled load is neither.
    pub fn open(self, sources: &Array) -> impl Future<Output = Outcome> + use<> {
        let (sender, receiver) = oneshot::channel();
        let download = AbortController::new().expect("every browser with WebAssembly has one");
        let attempt = Attempt { download: download.clone(), engine: None, loaded: false, outcome: Some(sender) };
        self.loader.attempt.set_value(Some(attempt));
        self.error.set(None);
        match Input::of(sources) {
            Err(message) => self.end_attempt(Err(message)),
            Ok(input) => {
                self.loader.progress.set(Some(Progress { name: input.name(), done: 0, total: None }));
                match input {
                    Input::Bytes(file) => self.import(Ok(file)),
                    Input::Address(address) => spawn_local(async move {
                        let file = self::download(&address, &download).await;
                        if !download.signal().aborted() {
                            self.import(file);
                        }
                    }),
                }
            }
        }
        async { receiver.await.unwrap_or_else(|_| Err("Loading was cancelled.".into())) }
    }

    /// For the user's own picks, drops and clicks, after which the keys should work at once.
    pub fn open_for_user(self, sources: &Array) {
        drop(self.open(sources));
        self.focus();
    }

    fn import(self, file: Result<Blob, String>) {
        match file.and_then(|file| Ok((file, self.loader.take_engine()?))) {
            Err(message) => self.hear(Report::Failed(message)),
            Ok((file, engine)) => {
                self.loader
                    .progress
                    .update(|progress| progress.iter_mut().for_each(|it| it.total = Some(file.size() as u64)));
                let is_open = std::cell::Cell::new(false);
                engine.load(&file, move |report| match report {
                    Report::Failed(message) if is_open.get() => {
                        self.show_error(format!("{message} Open the file again."))
                    }
                    report => {
                        is_open.set(matches!(report, Report::Loaded(_)));
                        self.hear(report);
                    }
                });
                self.loader.attempt.update_value(|attempt| {
                    attempt.iter_mut().zip([engine]).for_each(|(it, engine)| it.engine = Some(engine))
                });
            }
        }
    }

    fn hear(self, report: Report) {
        let Some(progress) = self.loader.progress.get_untracked() else { return };
        match report {
            Report::Progress(done) => {
                self.loader.progress.set(Some(Progress { done, ..progress }));
                api::send_progress(self, done, progress.total.unwrap_or(done));
            }
            Report::Failed(reason) => self.end_attempt(Err(format!("Could not open {}. {reason}", progress.name))),
            Report::Loaded(outline) => self.show(progress.name, outline),
        }
    }

    fn show(self, name: String, outline: Outline) {
        let engine = self.loader.attempt.write_value().as_mut().and_then(|attempt| {
            attempt.loaded = true;
            attempt.engine.take()
        });
        self.panel.set(if outline.summary.slices == 0 && !outline.summary.notes.is_empty() {
            Panel::Notes
        } else {
            Panel::Table
        });
        self.replace_trace(engine, Some(OpenTrace { name, outline }));
    }

    fn replace_trace(self, engine: Option<Engine>, trace: Option<OpenTrace>) {
        self.engine.set_value(engine);
        self.generation.update(|generation| *generation += 1);
        self.view.reset(trace.as_ref().map(|trace| &trace.outline));
        self.trace.set(trace.map(Arc::new));
    }

    /// Ends a load when its first picture is on the canvas.
    pub fn watch_first_picture(self) {
        Effect::new(move || {
            self.generation.track();
            if self.is_drawn() && self.loader.attempt.with_value(|attempt| attempt.as_ref().is_some_and(|it| it.loaded))
            {
                untrack(|| self.end_attempt(Ok(())));
            }
        });
    }

    fn end_attempt(self, outcome: Outcome) {
        let sender = self.loader.attempt.write_value().as_mut().and_then(|attempt| attempt.outcome.take());
        self.loader.cancel();
        if let Some(sender) = sender {
            _ = sender.send(outcome.clone());
        }
        match outcome {
            Ok(()) => api::send_load(self),
            Err(message) => self.show_error(message),
        }
    }

    fn show_error(self, message: String) {
        self.error.set(Some(message.clone()));
        api::send_error(self, &message);
    }

    /// Ends every worker.
    pub fn close(self) {
        self.loader.cancel();
        self.loader.spare.set_value(None);
        self.replace_trace(None, None);
    }
}
