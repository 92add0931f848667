//! Has the worker show the stacks as the view says, and hands it binaries and sources.

use std::{collections::VecDeque, pin::Pin, sync::Arc};

use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    parts::MissingPart,
    protocol::{Revised, decode},
};
use wasm_split_helpers::wasm_split;
use web_sys::File;

use crate::state::{OpenTrace, Opener, Viewer};

/// Files that the open trace may refer to.
#[derive(Default)]
pub struct Offer {
    /// Each after its path.
    pub files: Vec<(String, File)>,
    /// It is one file, and is opened if the trace has no use for it.
    pub may_be_trace: bool,
}

#[derive(Clone, Copy)]
pub struct Reviser {
    offers: StoredValue<VecDeque<Offer>, LocalStorage>,
    offered: Trigger,
    pub is_at_work: RwSignal<bool>,
}

impl Default for Reviser {
    fn default() -> Self {
        Self {
            offers: StoredValue::new_local(VecDeque::new()),
            offered: Trigger::new(),
            is_at_work: RwSignal::new(false),
        }
    }
}

impl Reviser {
    /// They were meant for a trace that is no longer shown.
    pub fn forget_offers(self) {
        self.offers.write_value().clear();
    }
}

#[wasm_split(menus, fallible)]
fn start(viewer: Viewer, offer: Offer) -> Result<Pin<Box<dyn Future<Output = ()>>>, MissingPart> {
    Ok(Box::pin(viewer.revise(offer)))
}

impl Viewer {
    /// Whether the worker's stacks are as the view says, and it has had all files.
    pub fn is_revised(self) -> bool {
        let Reviser { offers, offered, is_at_work } = self.reviser;
        offered.track();
        let is_as_wanted = self.outline(|it| it.summary.code.presentation) == self.view.presentation.get();
        !is_at_work.get() && (!self.is_ready() || is_as_wanted && offers.read_value().is_empty())
    }

    pub fn offer(self, offer: Offer) {
        self.error.set(None);
        self.reviser.offers.write_value().push_back(offer);
        self.reviser.offered.notify();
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
        self.view.presentation.set(untrack(|| self.outline(|outline| outline.summary.code.presentation)));
        self.show_error(reason);
    }

    async fn revise(self, Offer { files, may_be_trace }: Offer) {
        let (generation, presentation) = (self.generation.get_untracked(), self.view.presentation.get_untracked());
        let pairs: Array = files.iter().map(|(path, file)| Array::of2(&path.into(), file)).collect();
        let Some(asking) = self.engine.with_value(|it| Some(it.as_ref()?.revise(presentation, &pairs))) else { return };
        let answer = asking.await.and_then(|bytes| decode::<Revised>(&bytes));
        let Some(old) =
            self.trace.try_get_untracked().flatten().filter(|_| generation == self.generation.get_untracked())
        else {
            return;
        };
        let taken = answer.as_ref().map(|it| it.taken);
        if let Some(Revised { outline, complaint, .. }) = answer {
            let OpenTrace { name, title, address, .. } = &*old;
            let (name, title, address) = (name.clone(), title.clone(), address.clone());
            self.give_up_moves();
            self.view.selection.set(None);
            self.generation.update(|generation| *generation += 1);
            self.trace.set(Some(Arc::new(OpenTrace { name, title, address, outline, ..*old })));
            if let Some(complaint) = complaint {
                return self.show_error(complaint);
            }
        }
        let unused =
            |name| format!("{} does not refer to {name}. It is kept, in case a binary that you drop does.", old.name);
        match (taken, &files[..]) {
            (None | Some(0), [(name, file)]) if may_be_trace => {
                let (opening, unused) = (self.open(&Array::of1(file), Opener::User, None), unused(name));
                self.focus();
                spawn_local(async move {
                    if opening.await.is_err_and(|reason| reason.contains("is not a trace")) {
                        self.error.try_set(Some(unused));
                    }
                });
            }
            (None, _) => self.give_up_revising(self.error.get_untracked().unwrap_or(MissingPart.to_string())),
            (Some(0), [(name, _)]) => self.show_error(unused(name)),
            (Some(0), [_, ..]) => self
                .show_error(format!("{} refers to none of these files. Overview lists those that it lacks.", old.name)),
            _ => {}
        }
    }
}
