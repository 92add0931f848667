//! Opens files in workers of their own. A preview may take the screen meanwhile, but the trace that was
//! open is given up only once the new one is drawn.

mod folders;
pub mod handed;
pub mod input;
pub mod recent;
mod workers;

use std::sync::Arc;

use api::{
    protocol::{LoadProgress, ModuleLoadError},
    trace::{FileSettings, TraceInfo, Window},
};
use futures_channel::oneshot;
use js_sys::{Array, Date};
use leptos::{prelude::*, task::spawn_local};
use view::{history::History, inputs::name_of, state::ViewState};
use web_sys::{AbortController, File};

use self::{
    input::{FetchedInputs, HostInput},
    recent::{Recent, RecentTrace, TraceFiles},
    workers::Workers,
};
use crate::{
    element::Runtime,
    engine::{Engine, Report},
    revising::PendingUpdate,
    state::{OpenTrace, Opener, Viewer},
};

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub name: String,
    pub read: LoadProgress,
    /// None while it is being downloaded.
    pub total: Option<u64>,
    /// Bytes of the file a second, once that can be told.
    pub rate: Option<f64>,
    /// Memory ran out, and less of the file is being read.
    pub is_retry: bool,
}

impl Progress {
    pub fn new(title: Option<String>, inputs: &[HostInput]) -> Self {
        let names: Vec<_> = inputs.iter().map(HostInput::name).collect();
        let name = title.unwrap_or_else(|| name_of(&names.iter().map(String::as_str).collect::<Vec<_>>()));
        Self { name, read: LoadProgress::default(), total: None, rate: None, is_retry: false }
    }
}

pub type Outcome = Result<(), String>;

pub const CANCELLED: &str = "Loading was cancelled.";
pub const CRASHED: &str = "Spanloom's engine stopped because of an internal error.";

/// When memory runs out, half as much of the file is tried, for as long as that is at least this much.
const MIN_RETRIED_TEXT: u64 = 1 << 20;

/// What was on the screen before a load had something to show.
struct Displaced {
    engine: Option<Engine>,
    trace: Option<Arc<OpenTrace>>,
    view: ViewState,
    history: History,
    program_files: Vec<(String, File)>,
    /// For an embedded viewer's Back.
    recent: Option<RecentTrace>,
}

/// A load under way. Dropping it stops it.
struct Attempt {
    load: u32,
    /// If the trace was open before, the binaries and sources that it had.
    reopened: Option<Vec<(String, File)>>,
    opener: Opener,
    title: Option<String>,
    /// All is read, and only the picture is still to come.
    is_loaded: bool,
    download: AbortController,
    delivery: FetchedInputs,
    /// Why some of the files were left out.
    warning: Option<String>,
    /// The time and the bytes of the first report. Starting up says nothing about the rate.
    first_report: Option<(f64, u64)>,
    max_text_bytes: u64,
    /// Until it has something to show, when it becomes the viewer's.
    engine: Option<Engine>,
    displaced: Option<Displaced>,
    outcome: Option<oneshot::Sender<Outcome>>,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.download.abort();
    }
}

#[derive(Clone, Copy)]
pub struct Loader {
    pub workers: Workers,
    attempt: StoredValue<Option<Attempt>, LocalStorage>,
    /// Dropped, which wakes their receivers, when a load ends.
    waiting: StoredValue<Vec<oneshot::Sender<()>>>,
    pub progress: RwSignal<Option<Progress>>,
    /// What the latest worker to crash said.
    pub crash: StoredValue<String>,
    loads: StoredValue<u32>,
    pub recent: Recent,
    /// Runs just before another trace takes the screen.
    pub on_replace: StoredValue<Option<Callback<()>>>,
}

impl Loader {
    pub fn new(runtime: StoredValue<Runtime, LocalStorage>) -> Self {
        Self {
            workers: Workers::new(runtime),
            attempt: StoredValue::new_local(None),
            waiting: StoredValue::default(),
            progress: RwSignal::new(None),
            crash: StoredValue::default(),
            loads: StoredValue::new(0),
            recent: Recent::new(),
            on_replace: StoredValue::new(None),
        }
    }

    pub fn is_reading(self) -> bool {
        self.attempt.with_value(|attempt| attempt.as_ref().is_some_and(|attempt| !attempt.is_loaded))
    }

    /// The number of the load that is under way.
    pub fn load(self) -> Option<u32> {
        self.attempt.with_value(|attempt| attempt.as_ref().map(|attempt| attempt.load))
    }

    /// Waits until no load is under way.
    pub async fn settled(self) {
        while self.attempt.with_value(Option::is_some) {
            let (sender, receiver) = oneshot::channel();
            self.waiting.write_value().push(sender);
            _ = receiver.await;
        }
    }

    pub fn is_at_work(self) -> bool {
        self.attempt.with_value(Option::is_some)
    }

    fn with_attempt<T>(self, change: impl FnOnce(&mut Attempt) -> T) -> Option<T> {
        self.attempt.write_value().as_mut().map(change)
    }

    fn take_attempt(self) -> Option<Attempt> {
        self.progress.set(None);
        self.waiting.set_value(Vec::new());
        self.attempt.write_value().take()
    }
}

impl Viewer {
    /// Resolves once the trace is drawn. A failure is also shown and sent as an event; a cancelled load is neither.
    pub fn open(self, sources: &Array, opener: Opener, title: Option<String>) -> impl Future<Output = Outcome> + use<> {
        let (download, outcome) = self.begin(opener, title.clone());
        match HostInput::all(sources) {
            Err(message) => self.fail(message),
            Ok(inputs) => {
                self.loader.progress.set(Some(Progress::new(title, &inputs)));
                spawn_local(async move {
                    let delivery = FetchedInputs::of(inputs, 0, FileSettings::CURRENT, &download).await;
                    if !download.signal().aborted() {
                        self.import(delivery, u64::MAX);
                    }
                });
            }
        }
        outcome
    }

    /// Opens a trace that was open before, and shows it as `state` says.
    pub fn reopen(self, files: TraceFiles, state: String) -> impl Future<Output = Outcome> + use<> {
        let TraceFiles { load, name, title, opener, delivery, program } = files;
        let (_, outcome) = self.begin(opener, title);
        self.loader.with_attempt(|attempt| (attempt.load, attempt.reopened) = (load, Some(program)));
        self.loader.progress.set(Some(Progress::new(Some(name), &[])));
        self.set_state(state);
        self.import(delivery, u64::MAX);
        outcome
    }

    fn begin(self, opener: Opener, title: Option<String>) -> (AbortController, impl Future<Output = Outcome> + use<>) {
        match opener {
            Opener::User => self.stop_load(),
            Opener::Page => self.undo_load(),
        }
        self.error.set(None);
        self.loader.loads.update_value(|loads| *loads += 1);
        let (sender, receiver) = oneshot::channel();
        let download = AbortController::new().expect("every browser with WebAssembly has one");
        self.loader.attempt.set_value(Some(Attempt {
            load: self.loader.loads.get_value(),
            reopened: None,
            opener,
            title,
            is_loaded: false,
            download: download.clone(),
            delivery: FetchedInputs::default(),
            warning: None,
            first_report: None,
            max_text_bytes: u64::MAX,
            engine: None,
            displaced: None,
            outcome: Some(sender),
        }));
        (download, async { receiver.await.unwrap_or_else(|_| Err(CANCELLED.into())) })
    }

    /// For the user's own picks, drops and clicks, after which the keys should work at once.
    pub fn open_for_user(self, sources: &Array) {
        drop(self.open(sources, Opener::User, None));
        self.focus();
    }

    /// The user has cancelled.
    pub fn cancel_load(self) {
        if self.loader.is_reading() {
            self.undo_load();
            self.forget_awaited_view();
        }
        self.stop_load();
    }

    /// A trace that has loaded stays, since the user may have worked in it while its baseline was on the way.
    fn stop_load(self) {
        if self.loader.is_at_work() && !self.loader.is_reading() {
            self.stop_adding();
            self.succeed();
        }
        self.undo_load();
    }

    /// Puts back what was there before.
    fn undo_load(self) {
        self.stop_adding();
        if let Some(mut attempt) = self.loader.take_attempt() {
            self.restore(&mut attempt);
        }
    }

    /// Ends every worker.
    pub fn close(self) {
        self.stop_adding();
        self.loader.take_attempt();
        self.loader.workers.cool_down();
        self.loader.recent.clear();
        self.replace_trace(None, None);
        self.history.replace(History::default());
        self.updater.program_files.set_value(Vec::new());
        self.view.restore(ViewState::default());
    }

    fn import(self, delivery: FetchedInputs, max_text_bytes: u64) {
        let failure = if let [only] = &delivery.input_meta[..] { only.failure.clone() } else { None };
        let engine = match failure.map_or_else(|| self.loader.workers.engine(), Err) {
            Ok(engine) => engine,
            Err(reason) => return self.hear(Report::Refused(reason)),
        };
        self.loader.workers.add_helpers(&engine, &delivery.blobs);
        engine.load(delivery.input_meta.clone(), &delivery.blobs, max_text_bytes, move |report| self.hear(report));
        self.loader.progress.update(|progress| {
            progress.iter_mut().for_each(|progress| {
                (progress.read, progress.total, progress.is_retry) =
                    (LoadProgress::default(), Some(delivery.size()), max_text_bytes < u64::MAX)
            });
        });
        self.loader.with_attempt(|attempt| {
            (attempt.engine, attempt.delivery, attempt.first_report, attempt.max_text_bytes) =
                (Some(engine), delivery, None, max_text_bytes)
        });
    }

    fn hear(self, report: Report) {
        let Some(progress) = self.loader.progress.get_untracked() else { return };
        match report {
            Report::Progress(read) => {
                let (now, total) = (Date::now(), progress.total);
                let first =
                    self.loader.with_attempt(|attempt| *attempt.first_report.get_or_insert((now, read.file_bytes)));
                let first = first.filter(|&(time, bytes)| now - time > 350.0 && read.file_bytes > bytes);
                let rate = first.map(|(time, bytes)| 1000.0 * (read.file_bytes - bytes) as f64 / (now - time));
                self.loader.progress.set(Some(Progress { read, rate, ..progress }));
                crate::api::send_progress(self, read.file_bytes, total.unwrap_or(0));
            }
            Report::Preview(trace_info) => self.show(trace_info, true),
            Report::Loaded((trace_info, warning)) => {
                self.loader.with_attempt(|attempt| attempt.warning = warning);
                self.show(trace_info, false)
            }
            Report::MissingPart => self.show_error(ModuleLoadError.to_string()),
            Report::OutOfMemory => self.retry(progress.read.text_bytes),
            Report::Refused(reason) => self.fail(format!("Could not open {}. {reason}", progress.name)),
            Report::Crashed(details) => {
                self.loader.crash.set_value(details);
                self.hear(Report::Refused(CRASHED.into()));
            }
        }
    }

    fn retry(self, text_bytes: u64) {
        let Some(mut attempt) = self.loader.attempt.write_value().take() else { return };
        attempt.engine = None;
        self.restore(&mut attempt);
        let (delivery, max_text_bytes) = (attempt.delivery.clone(), text_bytes.min(attempt.max_text_bytes) / 2);
        self.loader.attempt.set_value(Some(attempt));
        if max_text_bytes >= MIN_RETRIED_TEXT {
            self.import(delivery, max_text_bytes)
        } else {
            self.hear(Report::Refused("The browser ran out of memory.".into()))
        }
    }

    fn show(self, trace_info: TraceInfo, is_preview: bool) {
        if self.loader.with_attempt(|attempt| attempt.engine.is_some()) == Some(true) {
            self.record_step();
            self.loader.on_replace.get_value().map(|leave| leave.try_run(()));
        }
        let (before, old_trace) = (untrack(|| self.view.save()), self.trace.get_untracked());
        let mut view = ViewState::initial(&trace_info);
        let engine = match self.loader.with_attempt(|attempt| attempt.engine.take()).flatten() {
            Some(engine) => {
                let recent = untrack(|| self.appearance.is_guest()).then(|| self.as_recent_trace()).flatten();
                let displaced = Displaced {
                    engine: self.engine.write_value().take(),
                    trace: old_trace,
                    view: before,
                    history: self.history.replace(History::default()),
                    program_files: std::mem::take(&mut self.updater.program_files.write_value()),
                    recent,
                };
                self.loader.with_attempt(|attempt| attempt.displaced = Some(displaced));
                Some(engine)
            }
            // The user may have begun to look around in the preview.
            None => {
                let was_whole = old_trace.map(|trace| Window::whole(trace.trace_info.summary.duration));
                view.window = before
                    .window
                    .filter(|_| before.window != was_whole)
                    .map(|window| window.within(trace_info.summary.duration))
                    .or(view.window);
                (view.arrangement.filter, view.main_scroll, view.search) =
                    (before.arrangement.filter, before.main_scroll, before.search);
                (view.marks, view.range, view.scope.filter) = (before.marks, before.range, before.scope.filter);
                self.engine.write_value().take()
            }
        };
        let trace = self.loader.with_attempt(|attempt| {
            attempt.is_loaded = !is_preview;
            let (title, inputs) = (attempt.title.clone(), attempt.delivery.inputs.clone());
            OpenTrace::new(attempt.load, title, inputs, attempt.opener, trace_info, is_preview)
        });
        self.replace_trace(engine, trace.clone());
        let Some(trace) = trace.filter(|_| !is_preview) else { return self.view.restore(view) };
        let program_files = self.loader.with_attempt(|attempt| attempt.reopened.clone()).flatten();
        if let Some(files) = program_files.filter(|files| !files.is_empty()) {
            self.offer(PendingUpdate { files, is_optional: true, ..PendingUpdate::default() });
        }
        // A link's view replaces the preview's, but for the marks that the user made there.
        let mut marks = view.marks.clone();
        self.grant_wishes(&trace, view);
        marks.retain(|mark| !self.view.marks.read_untracked().contains(mark));
        self.view.marks.update(|all| all.append(&mut marks));
    }

    fn restore(self, attempt: &mut Attempt) {
        if let Some(Displaced { engine, trace, view, history, program_files, .. }) = attempt.displaced.take() {
            self.replace_trace(engine, trace);
            self.history.replace(history);
            self.updater.program_files.set_value(program_files);
            self.view.restore(view);
        }
    }

    fn replace_trace(self, engine: Option<Engine>, trace: Option<Arc<OpenTrace>>) {
        self.engine.set_value(engine);
        self.updater.forget_offers();
        self.popup.set(None);
        self.generation.update(|generation| *generation += 1);
        self.trace.set(trace);
    }

    /// Ends a load when its exact picture is on the canvas.
    pub fn watch_first_picture(self) {
        Effect::new(move || {
            self.generation.track();
            let is_showing = self
                .loader
                .attempt
                .with_value(|attempt| attempt.as_ref().is_some_and(|attempt| attempt.displaced.is_some()));
            if !self.has_first_picture() && self.is_ready() && self.is_drawn() {
                self.pictured.set(self.generation.get_untracked());
                if is_showing {
                    untrack(|| self.succeed());
                }
            }
        });
    }

    fn succeed(self) {
        self.engine.with_value(|engine| {
            engine.as_ref().map(|engine| {
                engine.listen(move |report| match report {
                    Report::Crashed(details) => {
                        self.loader.crash.set_value(details);
                        self.show_error(format!("{CRASHED} Open the file again."));
                    }
                    Report::MissingPart => self.show_error(ModuleLoadError.to_string()),
                    Report::Progress(read) => self
                        .loader
                        .progress
                        .update(|progress| progress.iter_mut().for_each(|progress| progress.read = read)),
                    _ => self.show_error("The browser ran out of memory. Open the file again.".into()),
                });
            })
        });
        let (mut attempt, summary) = (self.loader.take_attempt(), untrack(|| self.trace_info(crate::api::summary)));
        if let Some(attempt) = attempt.as_mut().filter(|attempt| attempt.reopened.is_none()) {
            match attempt.displaced.take().and_then(|displaced| displaced.recent) {
                Some(left) if attempt.opener == Opener::User => self.loader.recent.push(left),
                _ => self.loader.recent.clear(),
            }
        }
        let (sender, warning) =
            attempt.map(|mut attempt| (attempt.outcome.take(), attempt.warning.take())).unwrap_or_default();
        if warning.is_some() {
            self.error.set(warning);
        }
        // Outside the effect, which would become the owner of any viewer that a listener creates.
        spawn_local(async move {
            crate::api::send_load(self, &summary);
            _ = sender.map(|sender| sender.send(Ok(())));
        });
    }

    fn fail(self, message: String) {
        if let Some(mut attempt) = self.loader.take_attempt() {
            self.restore(&mut attempt);
            self.forget_awaited_view();
            _ = attempt.outcome.take().map(|sender| sender.send(Err(message.clone())));
        }
        self.show_error(message);
    }

    pub fn show_error(self, message: String) {
        self.error.set(Some(message.clone()));
        crate::api::send_error(self, &message);
    }
}
