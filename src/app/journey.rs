//! Back and forward through the changes to the view, and the named views of one trace.

use std::sync::Arc;

use js_sys::Date;
use leptos::prelude::*;
use view::{
    history::History,
    state::ViewState,
    stored::{read::MAX_VIEWS, snapshot::Snapshot},
};

use crate::state::{OpenTrace, Viewer};

/// What can be undone in the open trace.
#[derive(Clone, Copy, Default)]
pub struct ViewHistory {
    pub history: RwSignal<History>,
    /// The view as it was last seen, and the trace that it was of.
    recorded: StoredValue<Option<(ViewState, Arc<OpenTrace>)>>,
}

impl ViewHistory {
    /// For another trace. Gives the history of the one before.
    pub fn replace(self, history: History) -> History {
        self.recorded.set_value(None);
        std::mem::replace(&mut self.history.write(), history)
    }
}

impl Viewer {
    pub fn keep_history(self) {
        Effect::new(move || {
            self.view.track();
            self.trace.track();
            self.record_step();
        });
    }

    /// What has changed since the last call becomes a step.
    pub fn record_step(self) {
        let before = self.history.recorded.write_value().take();
        let Some(trace) = self.trace.get_untracked().filter(|trace| !trace.is_preview) else { return };
        let view = untrack(|| self.view.save());
        let is_comparable = |old: &Arc<OpenTrace>| Arc::ptr_eq(old, &trace) && !self.updater.is_restoring();
        if let Some((before, _)) = before.filter(|(_, old)| is_comparable(old)) {
            self.history.history.write().record(&before, &view, &trace.trace_info, Date::now());
        }
        self.history.recorded.set_value(Some((view, trace)));
    }

    pub fn can_go(self, forward: bool) -> bool {
        self.history.history.read().can_go(forward) || self.loader.recent.can_go(forward)
    }

    pub fn go(self, forward: bool) {
        let Some(trace) = self.trace.get_untracked().filter(|trace| !trace.is_preview) else { return };
        self.record_step();
        let (view, restoring) = (untrack(|| self.view.save()), self.updater.restoring.get_value());
        let is_at_rest = restoring.is_none() && view.file_settings == trace.trace_info.file_settings();
        let present = restoring.unwrap_or_else(|| Snapshot::new(&view, &trace.trace_info));
        let files = present.files.clone();
        let step = self.history.history.write().go(forward, present);
        match step {
            None => self.go_to_recent_trace(forward),
            Some(step) if is_at_rest && step.snapshot.files == files => {
                self.give_up_moves();
                self.view.restore(step.view(&view, &trace.trace_info));
                // Going back is not a new step.
                self.history.recorded.set_value(None);
                self.record_step();
            }
            Some(step) => self.restore_with_files(step.snapshot),
        }
    }

    /// The number and the name of each view, in the order in which they were made.
    pub fn views(self) -> Vec<(u32, String)> {
        let mut views: Vec<_> =
            self.view.other_views.with(|others| others.iter().map(|view| (view.number, view.name.clone())).collect());
        let number = self.view.number.get();
        views.insert(views.partition_point(|it| it.0 < number), (number, self.view.name.get()));
        views
    }

    /// `change` gets the present view and the others, and gives the next.
    fn change_view(self, change: impl FnOnce(ViewState, &mut Vec<ViewState>) -> ViewState) {
        let Some(trace) = self.trace.get_untracked() else { return };
        let mut present = untrack(|| self.view.save());
        let mut others = std::mem::take(&mut present.other_views);
        let next = change(present, &mut others);
        let next = ViewState { other_views: others, ..next };
        self.give_up_moves();
        // Its times are relative to its own placement of the files, and must not move when that is applied.
        let moves_files = next.file_settings != trace.trace_info.file_settings();
        let snapshot = moves_files.then(|| Snapshot::new(&next, &trace.trace_info));
        self.view.restore(next);
        self.record_step();
        snapshot.into_iter().for_each(|snapshot| self.restore_with_files(snapshot));
    }

    pub fn switch_view(self, number: u32) {
        self.change_view(|present, others| {
            others.insert(others.partition_point(|view| view.number < present.number), present);
            others.remove(others.iter().position(|view| view.number == number).unwrap_or(0))
        });
    }

    /// It starts as a copy of the present one.
    pub fn add_view(self) {
        let numbers: Vec<_> = untrack(|| self.views()).into_iter().map(|(number, _)| number).collect();
        if numbers.len() > MAX_VIEWS {
            return self.error.set(Some(format!("A trace can have {MAX_VIEWS} additional views. Delete one first.")));
        }
        // A stored view has 16 bits for it.
        let mut candidates = (numbers.last().map_or(0, |last| last + 1)..=u16::MAX.into()).chain(0..);
        let number = candidates.find(|number| !numbers.contains(number)).unwrap_or_default();
        self.change_view(|present, others| {
            let copy = ViewState { number, name: String::new(), ..present.clone() };
            others.insert(others.partition_point(|view| view.number < present.number), present);
            copy
        });
    }

    pub fn remove_view(self) {
        self.change_view(|present, others| others.pop().unwrap_or(present));
    }
}
