//! Undo and redo of every change to the view.

mod edit;

use std::collections::{BTreeMap, VecDeque};

use api::trace::{FileSettings, TraceInfo};

use self::edit::Edit;
use crate::{state::ViewState, stored::snapshot::Snapshot};

const MAX_UNDO_STEPS: usize = 1000;

/// A view that Undo or Redo leads to.
#[derive(Clone, Debug)]
pub struct UndoStep {
    pub snapshot: Snapshot,
    /// The action that lies between it and the present also showed another panel.
    changes_panel: bool,
}

impl UndoStep {
    /// For a trace whose files are where the step has them, and were for `present` too. The user stays in their panel
    /// and keeps their selection, unless the step itself changed those.
    pub fn view(&self, present: &ViewState, trace_info: &TraceInfo) -> ViewState {
        let stored = self.snapshot.view(trace_info);
        if stored.number != present.number || stored.finding != present.finding {
            return stored;
        }
        let mut view = stored.clone();
        view.keep_navigation(present);
        if self.changes_panel {
            view.keep_panel(&stored);
        }
        if view.arrangement != present.arrangement {
            (view.pinned_scroll, view.main_scroll) = (stored.pinned_scroll, stored.main_scroll);
        }
        if view.range != present.range {
            view.selection_is_newer = stored.selection_is_newer;
        }
        if view.search != present.search {
            view.match_number = None;
        }
        view
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    past: VecDeque<UndoStep>,
    /// The nearest is last.
    future: VecDeque<UndoStep>,
    /// The latest edit and its time, while the next may continue it.
    latest: Option<(Edit, f64)>,
    /// The view has been changed or given, and not only files added.
    has_begun: bool,
}

impl History {
    /// For a view that was given as the one to start with.
    pub fn begun() -> Self {
        Self { has_begun: true, ..Self::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Both views are of `trace_info`, and `time` is in milliseconds.
    pub fn record(&mut self, before: &ViewState, after: &ViewState, trace_info: &TraceInfo, time: f64) {
        let edit = Edit::between(before, after);
        if edit == Edit::Navigate {
            return;
        }
        if !self.latest.is_some_and(|(latest, then)| latest == edit && time - then < edit.max_pause()) {
            self.push(Snapshot::new(before, trace_info), before.panel != after.panel);
        }
        (self.latest, self.has_begun) = (Some((edit, time)), true);
    }

    /// Adds the view that a change is about to replace.
    pub fn push(&mut self, snapshot: Snapshot, changes_panel: bool) {
        self.past.push_back(UndoStep { snapshot, changes_panel });
        self.past.drain(..self.past.len().saturating_sub(MAX_UNDO_STEPS));
        self.future.clear();
        self.latest = None;
    }

    /// These files came with the link that opened the trace, so no step back should remove them.
    pub fn add_to_all_steps(&mut self, files: &BTreeMap<u32, FileSettings>) {
        self.past.iter_mut().chain(&mut self.future).for_each(|step| step.snapshot.files.extend(files));
    }

    /// How many steps Undo can take.
    pub fn depth(&self) -> usize {
        self.past.len()
    }

    pub fn can_go(&self, forward: bool) -> bool {
        !if forward { &self.future } else { &self.past }.is_empty()
    }

    /// `present` becomes the nearest step in the other direction.
    pub fn go(&mut self, forward: bool, present: Snapshot) -> Option<UndoStep> {
        let (from, to) = if forward { (&mut self.future, &mut self.past) } else { (&mut self.past, &mut self.future) };
        let step = from.pop_back()?;
        to.push_back(UndoStep { snapshot: present, changes_panel: step.changes_panel });
        self.latest = None;
        Some(step)
    }
}
