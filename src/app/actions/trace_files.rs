//! What is kept of a trace so that it can be opened again.

use api::protocol::InputMeta;
use leptos::prelude::*;
use view::open_trace::OpenedBy;

use crate::{
    platform::inputs::FetchedInputs,
    state::{
        derived::shown_state,
        recent::{RecentTrace, TraceFiles},
        session::Session,
        updater::TraceUpdater,
        view::ViewSignals,
    },
};

/// Of the trace that is shown.
pub fn files_of_trace(session: Session, updater: TraceUpdater) -> Option<TraceFiles> {
    let trace = session.trace.get_untracked().filter(|trace| !trace.is_preview)?;
    let blobs = session.engine.with_value(|engine| Some(engine.as_ref()?.files.borrow().clone()))?;
    let sides: foldhash::HashMap<_, _> = trace
        .trace_info
        .summary
        .file_infos
        .iter()
        .flat_map(|file_info| {
            let others =
                file_info.companions.iter().map(|&(input, _)| input).chain(file_info.program_inputs.iter().copied());
            others.chain([file_info.input]).map(|input| (input, file_info.initial_side))
        })
        .collect();
    let mut fetched = FetchedInputs::default();
    for ((number, input), blob) in (0..).zip(&trace.inputs).zip(blobs) {
        if let Some(&side) = sides.get(&number) {
            let name = input.name.clone();
            fetched.input_meta.push(InputMeta {
                name,
                input: fetched.inputs.len() as u32,
                side,
                ..InputMeta::default()
            });
            fetched.inputs.push(input.clone());
            fetched.blobs.push(blob);
        }
    }
    let (name, title, program) = (trace.name.clone(), trace.title.clone(), updater.program_files.get_value());
    Some(TraceFiles { load: trace.load, name, title, opener: trace.opener, fetched, program })
}

pub fn as_recent_trace(session: Session, view: ViewSignals, updater: TraceUpdater) -> Option<RecentTrace> {
    // The page's attributes would replace the view.
    Some(RecentTrace {
        files: TraceFiles { opener: OpenedBy::User, ..files_of_trace(session, updater)? },
        state: shown_state(session, view)?,
    })
}
