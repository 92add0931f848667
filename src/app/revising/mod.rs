//! Keeps the worker's trace as the view says, and hands it further files.

mod round;

use std::{collections::VecDeque, pin::Pin};

use futures_channel::oneshot;
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    model::{EventId, Placement, drop_baseline},
    parts::MissingPart,
    split,
};
use web_sys::{AbortController, File};

use crate::{
    loading::{CANCELLED, Input, Outcome},
    state::Viewer,
};

#[derive(Default)]
pub struct Offer {
    /// Files that the open trace may refer to, each after its path.
    pub files: Vec<(String, File)>,
    /// They only lay beside the traces, so it is no news if none is of use.
    pub is_optional: bool,
    /// These are opened in its place if it has no use for any of them.
    pub fallback: Vec<File>,
    /// Traces to add to it, and their side.
    pub traces: Vec<Input>,
    pub side: u8,
    pub replaces_baseline: bool,
    pub outcome: Option<oneshot::Sender<Outcome>>,
}

#[derive(Clone, Copy)]
pub struct Reviser {
    offers: StoredValue<VecDeque<Offer>, LocalStorage>,
    offered: Trigger,
    pub is_at_work: RwSignal<bool>,
    /// While traces are being added.
    adding: StoredValue<Option<AbortController>, LocalStorage>,
    /// A stored view that can be read in full only once the files are where it says.
    pub wished: StoredValue<Option<String>>,
    /// The slice that another file is to be lined up with: its name and its start.
    pub landmark: StoredValue<Option<(EventId, String, i64)>>,
}

impl Default for Reviser {
    fn default() -> Self {
        Self {
            offers: StoredValue::new_local(VecDeque::new()),
            offered: Trigger::new(),
            is_at_work: RwSignal::new(false),
            adding: StoredValue::new_local(None),
            wished: StoredValue::new(None),
            landmark: StoredValue::new(None),
        }
    }
}

impl Reviser {
    /// They were meant for a trace that is no longer shown.
    pub fn forget_offers(self) {
        self.offers.write_value().clear();
        self.wished.set_value(None);
        self.landmark.set_value(None);
    }
}

split!(
    menus,
    fn start(viewer: Viewer, offer: Offer) -> Result<Pin<Box<dyn Future<Output = ()>>>, MissingPart> {
        Ok(Box::pin(round::run(viewer, offer)))
    }
);

impl Viewer {
    /// Whether the worker's trace is as the view says, and it has had all files.
    pub fn is_revised(self) -> bool {
        let Reviser { offers, offered, is_at_work, .. } = self.reviser;
        offered.track();
        let (presentation, placements) = self.outline(|it| (it.summary.code.presentation, it.placements()));
        let is_as_wanted = presentation == self.view.presentation.get() && placements == *self.view.placements.read();
        !is_at_work.get() && (!self.is_ready() || is_as_wanted && offers.read_value().is_empty())
    }

    pub fn offer(self, offer: Offer) {
        if !offer.is_optional {
            self.error.set(None);
        }
        self.reviser.offers.write_value().push_back(offer);
        self.reviser.offered.notify();
    }

    /// In place of the one that there is. With no sources, there is none. A failure is also shown.
    pub fn set_baseline(self, sources: &Array) -> impl Future<Output = Outcome> + use<> {
        let (sender, receiver) = oneshot::channel();
        match Input::all(sources) {
            Ok(traces) => {
                let side = Placement::BASELINE;
                self.offer(Offer { traces, side, replaces_baseline: true, outcome: Some(sender), ..Offer::default() })
            }
            Err(reason) if sources.length() > 0 => _ = sender.send(Err(reason)),
            Err(_) => {
                self.drop_baseline();
                self.offer(Offer { outcome: Some(sender), ..Offer::default() })
            }
        }
        async { receiver.await.unwrap_or_else(|_| Err(CANCELLED.into())) }
    }

    pub fn drop_baseline(self) {
        let trace = self.trace.get_untracked();
        trace.inspect(|it| self.view.placements.update(|all| drop_baseline(&it.outline.summary.members, all)));
    }

    pub fn stop_adding(self) {
        if let Some(download) = self.reviser.adding.write_value().take() {
            download.abort();
            self.engine.with_value(|engine| engine.iter().for_each(|it| it.cancel()));
        }
    }

    pub fn keep_revised(self) {
        let Reviser { offers, is_at_work, .. } = self.reviser;
        self.drawn.update(|parts| parts.push(Signal::derive(move || self.is_revised())));
        Effect::new(move || {
            if !self.is_revised() && !is_at_work.get() {
                is_at_work.set(true);
                let offer = offers.write_value().pop_front().unwrap_or_default();
                spawn_local(async move {
                    match start(self, offer).await {
                        Ok(work) => work.await,
                        Err(missing) => self.give_up_revising(missing.to_string()),
                    }
                    is_at_work.set(false);
                });
            }
        });
    }

    fn give_up_revising(self, reason: String) {
        let (presentation, placements) = untrack(|| self.outline(|it| (it.summary.code.presentation, it.placements())));
        self.view.presentation.set(presentation);
        self.view.placements.set(placements);
        self.show_error(reason);
    }
}
