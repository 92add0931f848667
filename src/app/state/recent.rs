//! Traces that were replaced by another, with all that it takes to open them again.

use leptos::prelude::*;
use view::open_trace::OpenedBy;
use web_sys::File;

use crate::platform::inputs::FetchedInputs;

/// Each holds on to its files, which may be in memory.
pub const MAX_RECENT_TRACES: usize = 20;

/// All that it takes to open a trace again.
#[derive(Clone)]
pub struct TraceFiles {
    pub load: u32,
    pub name: String,
    pub title: Option<String>,
    pub opener: OpenedBy,
    pub fetched: FetchedInputs,
    /// Binaries and sources, each after its path.
    pub program: Vec<(String, File)>,
}

#[derive(Clone)]
pub struct RecentTrace {
    pub files: TraceFiles,
    pub state: String,
}

/// An embedded viewer must leave the browser's history to its page, so its own Undo goes on to earlier traces.
#[derive(Clone, Copy)]
pub struct Recent {
    /// The nearest is last.
    earlier: RwSignal<Vec<RecentTrace>, LocalStorage>,
    later: RwSignal<Vec<RecentTrace>, LocalStorage>,
}

impl Recent {
    pub fn new() -> Self {
        Self { earlier: RwSignal::new_local(Vec::new()), later: RwSignal::new_local(Vec::new()) }
    }

    pub fn towards(self, forward: bool) -> RwSignal<Vec<RecentTrace>, LocalStorage> {
        if forward { self.later } else { self.earlier }
    }

    pub fn can_go(self, forward: bool) -> bool {
        !self.towards(forward).read().is_empty()
    }

    /// The user has opened another trace in its place.
    pub fn push(self, trace: RecentTrace) {
        self.later.set(Vec::new());
        self.earlier.update(|earlier| {
            earlier.push(trace);
            earlier.drain(..earlier.len().saturating_sub(MAX_RECENT_TRACES));
        });
    }

    pub fn clear(self) {
        self.earlier.set(Vec::new());
        self.later.set(Vec::new());
    }
}
