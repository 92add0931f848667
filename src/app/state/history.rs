//! What can be undone in the open trace.

use std::sync::Arc;

use leptos::prelude::*;
use view::{history::History, open_trace::OpenTrace, state::ViewState};

/// What can be undone in the open trace.
#[derive(Clone, Copy, Default)]
pub struct ViewHistory {
    pub history: RwSignal<History>,
    /// The history's depth just after a finding's evidence was shown.
    pub depth_at_evidence: StoredValue<usize>,
    /// The view as it was last seen, and the trace that it was of.
    pub recorded: StoredValue<Option<(ViewState, Arc<OpenTrace>)>>,
}

impl ViewHistory {
    /// For another trace. Gives the history of the one before.
    pub fn replace(self, history: History) -> History {
        self.recorded.set_value(None);
        std::mem::replace(&mut self.history.write(), history)
    }
}
