//! Traces that were replaced by another, and how they are opened again.

use api::protocol::InputMeta;
use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::{CANCELLED, input::FetchedInputs};
use crate::state::{Opener, Viewer};

/// Each holds on to its files, which may be in memory.
pub const MAX_RECENT_TRACES: usize = 20;

/// All that it takes to open a trace again.
#[derive(Clone)]
pub struct TraceFiles {
    pub load: u32,
    pub name: String,
    pub title: Option<String>,
    pub opener: Opener,
    pub delivery: FetchedInputs,
    /// Binaries and sources, each after its path.
    pub program: Vec<(String, File)>,
}

#[derive(Clone)]
pub struct RecentTrace {
    files: TraceFiles,
    state: String,
}

/// An embedded viewer must leave the browser's history to its page, so its own Back goes on to earlier traces.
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

    fn towards(self, forward: bool) -> RwSignal<Vec<RecentTrace>, LocalStorage> {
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

impl Viewer {
    /// Of the trace that is shown.
    pub fn trace_files(self) -> Option<TraceFiles> {
        let trace = self.trace.get_untracked().filter(|trace| !trace.is_preview)?;
        let blobs = self.engine.with_value(|engine| Some(engine.as_ref()?.files.borrow().clone()))?;
        let sides: foldhash::HashMap<_, _> = trace
            .trace_info
            .summary
            .file_infos
            .iter()
            .map(|file_info| (file_info.input, file_info.initial_side))
            .collect();
        let mut delivery = FetchedInputs::default();
        for ((number, input), blob) in (0..).zip(&trace.inputs).zip(blobs) {
            if let Some(&side) = sides.get(&number) {
                let name = input.name.clone();
                delivery.input_meta.push(InputMeta {
                    name,
                    input: delivery.inputs.len() as u32,
                    side,
                    ..InputMeta::default()
                });
                delivery.inputs.push(input.clone());
                delivery.blobs.push(blob);
            }
        }
        let (name, title, program) = (trace.name.clone(), trace.title.clone(), self.updater.program_files.get_value());
        Some(TraceFiles { load: trace.load, name, title, opener: trace.opener, delivery, program })
    }

    pub(super) fn as_recent_trace(self) -> Option<RecentTrace> {
        // The page's attributes would replace the view.
        Some(RecentTrace {
            files: TraceFiles { opener: Opener::User, ..self.trace_files()? },
            state: self.shown_state()?,
        })
    }

    pub fn go_to_recent_trace(self, forward: bool) {
        let recent = self.loader.recent;
        let target = recent.towards(forward).read_untracked().last().cloned().filter(|_| !self.loader.is_at_work());
        let Some((RecentTrace { files, state }, left)) = target.zip(self.as_recent_trace()) else { return };
        let reopening = self.reopen(files, state.clone());
        spawn_local(async move {
            match reopening.await {
                Ok(()) => _ = recent.towards(!forward).try_update(|traces| traces.push(left)),
                Err(reason) if reason == CANCELLED => return,
                // Most likely the program has written the file again, and that is the one which is open.
                Err(_) => self.set_state(state),
            }
            recent.towards(forward).try_update(Vec::pop);
        });
    }
}
