//! Keeps the worker's trace as the view says, and hands it further files.

mod round;

use std::{collections::VecDeque, pin::Pin};

use api::{
    protocol::ModuleLoadError,
    trace::{EventId, FileSettings, drop_baseline},
};
use futures_channel::oneshot;
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use view::{state::ViewState, stored::snapshot::Snapshot};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{AbortController, File};

use crate::{
    loading::{CANCELLED, Outcome, input::HostInput},
    split,
    state::{NO_TRACE, Viewer},
};

#[derive(Default)]
pub struct PendingUpdate {
    /// Files that the open trace may refer to, each after its path.
    pub files: Vec<(String, File)>,
    /// They only lay beside the traces, so it is no news if none is of use.
    pub is_optional: bool,
    /// These are opened in its place if it has no use for any of them.
    pub fallback: Vec<File>,
    /// Traces to add to it, and their side.
    pub traces: Vec<HostInput>,
    pub side: u8,
    /// With no traces, there is then no baseline.
    pub replaces_baseline: bool,
    pub outcome: Option<oneshot::Sender<Outcome>>,
}

/// Traces that are being downloaded or read.
#[derive(Clone)]
struct Adding {
    download: AbortController,
    is_baseline: bool,
    /// The page has since asked for no baseline, so that stopping is no failure.
    is_withdrawn: bool,
}

#[derive(Clone, Copy)]
pub struct TraceUpdater {
    offers: StoredValue<VecDeque<PendingUpdate>, LocalStorage>,
    offered: Trigger,
    pub is_at_work: RwSignal<bool>,
    adding: StoredValue<Option<Adding>, LocalStorage>,
    /// Counts the calls of `compare`, since only the latest counts.
    comparisons: StoredValue<u32>,
    /// The binaries and sources that the trace has been given.
    pub program_files: StoredValue<Vec<(String, File)>, LocalStorage>,
    /// An earlier view, which is shown once the files are back where it has them.
    pub restoring: StoredValue<Option<Snapshot>>,
    /// What could be shown of a link's view while it waits for files. Any difference from it is the user's work.
    pub provisional: StoredValue<Option<ViewState>>,
    /// A stored view that can be read in full only once the files are where it says.
    pub wished: StoredValue<Option<String>>,
    /// The slice that another file is to be lined up with: its name and its start.
    pub landmark: StoredValue<Option<(EventId, String, i64)>>,
}

impl Default for TraceUpdater {
    fn default() -> Self {
        Self {
            offers: StoredValue::new_local(VecDeque::new()),
            offered: Trigger::new(),
            is_at_work: RwSignal::new(false),
            adding: StoredValue::new_local(None),
            comparisons: StoredValue::new(0),
            program_files: StoredValue::new_local(Vec::new()),
            restoring: StoredValue::new(None),
            provisional: StoredValue::new(None),
            wished: StoredValue::new(None),
            landmark: StoredValue::new(None),
        }
    }
}

impl TraceUpdater {
    /// They were meant for a trace that is no longer shown.
    pub fn forget_offers(self) {
        self.offers.write_value().clear();
        self.wished.set_value(None);
        self.restoring.set_value(None);
        self.provisional.set_value(None);
        self.landmark.set_value(None);
    }

    pub fn is_adding(self) -> bool {
        self.is_at_work.get() && self.adding.read_value().is_some()
    }

    pub fn is_restoring(self) -> bool {
        self.restoring.read_value().is_some()
    }

    /// Whether traces, binaries or sources are on their way.
    pub fn expects_files(self) -> bool {
        self.adding.read_value().as_ref().is_some_and(|adding| !adding.download.signal().aborted())
            || self.offers.read_value().iter().any(|offer| !offer.traces.is_empty() || !offer.files.is_empty())
    }
}

split!(
    menus,
    fn start(viewer: Viewer, offer: PendingUpdate) -> Result<Pin<Box<dyn Future<Output = ()>>>, ModuleLoadError> {
        Ok(Box::pin(round::run(viewer, offer)))
    }
);

impl Viewer {
    /// Whether the worker's trace is as the view says, and it has had all files.
    pub fn is_revised(self) -> bool {
        let TraceUpdater { offers, offered, is_at_work, .. } = self.updater;
        offered.track();
        let (symbol_options, file_settings) =
            self.trace_info(|trace_info| (trace_info.summary.code.symbol_options, trace_info.file_settings()));
        let is_as_wanted =
            symbol_options == self.view.symbol_options.get() && file_settings == *self.view.file_settings.read();
        !is_at_work.get() && (!self.is_ready() || is_as_wanted && offers.read_value().is_empty())
    }

    pub fn offer(self, offer: PendingUpdate) {
        if !offer.is_optional {
            self.error.set(None);
        }
        self.updater.offers.write_value().push_back(offer);
        self.updater.offered.notify();
    }

    /// In place of the one that there is. With no sources, there is none. A failure is also shown.
    pub fn set_baseline(self, sources: &Array) -> impl Future<Output = Outcome> + use<> {
        let (sender, receiver) = oneshot::channel();
        match HostInput::all(sources) {
            Ok(traces) => {
                let side = FileSettings::BASELINE;
                self.offer(PendingUpdate {
                    traces,
                    side,
                    replaces_baseline: true,
                    outcome: Some(sender),
                    ..PendingUpdate::default()
                })
            }
            Err(reason) if sources.length() > 0 => _ = sender.send(Err(reason)),
            Err(_) => {
                self.drop_baseline();
                self.offer(PendingUpdate { replaces_baseline: true, outcome: Some(sender), ..PendingUpdate::default() })
            }
        }
        async { receiver.await.unwrap_or_else(|_| Err(CANCELLED.into())) }
    }

    /// The element's method. It waits for a load that is under way, and is for that trace only.
    pub fn compare(self, sources: Array) -> impl Future<Output = Outcome> + use<> {
        let (comparisons, load) = (self.updater.comparisons, self.loader.load());
        comparisons.update_value(|calls| *calls += 1);
        let call = comparisons.get_value();
        let at_once = (untrack(|| self.is_ready()) && !self.loader.is_reading()).then(|| self.set_baseline(&sources));
        async move {
            self.loader.settled().await;
            let adding = match (at_once, self.trace.get_untracked()) {
                (Some(adding), _) => adding,
                (None, None) => return Err(NO_TRACE.into()),
                (None, Some(trace)) if load.is_some_and(|load| load != trace.load) => return Err(CANCELLED.into()),
                (None, Some(_)) if call != comparisons.get_value() => return Ok(()),
                (None, Some(_)) => self.set_baseline(&sources),
            };
            adding.await
        }
    }

    /// Also one that is still on its way.
    pub fn drop_baseline(self) {
        let is_baseline = |offer: &PendingUpdate| !offer.traces.is_empty() && offer.side == FileSettings::BASELINE;
        self.updater.offers.write_value().retain_mut(|offer| {
            let sender = if is_baseline(offer) { offer.outcome.take() } else { None };
            _ = sender.map(|sender| sender.send(Ok(())));
            !is_baseline(offer)
        });
        if let Some(adding) = self.updater.adding.write_value().as_mut().filter(|adding| adding.is_baseline) {
            adding.is_withdrawn = true;
            self.abort(adding);
        }
        self.remove_baseline_files();
    }

    fn remove_baseline_files(self) {
        let trace = self.trace.get_untracked();
        trace.inspect(|trace| {
            self.view.file_settings.update(|all| drop_baseline(&trace.trace_info.summary.file_infos, all))
        });
    }

    fn abort(self, adding: &Adding) {
        adding.download.abort();
        self.engine.with_value(|engine| engine.iter().for_each(|engine| engine.cancel()));
    }

    /// The view that waited for the files stays as far as it could be shown.
    pub fn stop_adding(self) {
        self.updater.offers.write_value().retain(|offer| offer.traces.is_empty());
        self.updater.offered.notify();
        self.updater.wished.set_value(None);
        self.updater.adding.get_value().inspect(|adding| self.abort(adding));
    }

    /// Shows a view whose files are elsewhere than they are now, or have been removed.
    pub fn restore_with_files(self, snapshot: Snapshot) {
        self.stop_adding();
        self.updater.restoring.set_value(Some(snapshot));
        self.offer(PendingUpdate::default());
    }

    pub fn keep_revised(self) {
        let TraceUpdater { offers, is_at_work, .. } = self.updater;
        self.drawn.update(|parts| parts.push(Signal::derive(move || self.is_revised())));
        Effect::new(move || {
            if !self.is_revised() && !is_at_work.get() {
                is_at_work.set(true);
                let offer = offers.write_value().pop_front().unwrap_or_default();
                self.updater.adding.set_value((!offer.traces.is_empty()).then(|| Adding {
                    download: AbortController::new().unwrap_throw(),
                    is_baseline: offer.side == FileSettings::BASELINE,
                    is_withdrawn: false,
                }));
                spawn_local(async move {
                    match start(self, offer).await {
                        Ok(work) => work.await,
                        Err(missing) => self.give_up_revising(missing.to_string()),
                    }
                    self.updater.adding.try_set_value(None);
                    is_at_work.set(false);
                });
            }
        });
    }

    fn give_up_revising(self, reason: String) {
        let (symbol_options, file_settings) = untrack(|| {
            self.trace_info(|trace_info| (trace_info.summary.code.symbol_options, trace_info.file_settings()))
        });
        self.view.symbol_options.set(symbol_options);
        self.view.file_settings.set(file_settings);
        self.updater.restoring.set_value(None);
        self.updater.wished.set_value(None);
        self.show_error(reason);
    }
}
