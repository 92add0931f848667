//! One change of the open trace, from the offer to the view of what comes back.

use std::{collections::BTreeMap, sync::Arc};

use api::{
    protocol::{TraceUpdate, UpdatedTrace, decode},
    trace::{FileSettings, FileStatus, has_trace_extension},
};
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use view::{
    state::ViewState,
    stored::{
        carry::{carry_over, keep_edits},
        snapshot::Snapshot,
    },
};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{AbortController, File};

use super::PendingUpdate;
use crate::{
    engine::Engine,
    loading::{
        CANCELLED, Outcome, Progress,
        input::{FetchedInputs, HostInput},
        recent::TraceFiles,
    },
    state::{NO_TRACE, OpenTrace, Opener, Viewer},
};

/// Where the worker was told to put the files.
struct Sent {
    file_settings: Vec<FileSettings>,
    restored: Option<BTreeMap<u32, FileSettings>>,
}

pub async fn run(viewer: Viewer, mut offer: PendingUpdate) {
    let (sender, shows_progress) = (offer.outcome.take(), !offer.traces.is_empty() && !viewer.loader.is_reading());
    if shows_progress {
        viewer.loader.progress.set(Some(Progress::new(None, &offer.traces)));
    }
    let outcome = revise(viewer, offer, shows_progress).await;
    let is_withdrawn = viewer.updater.adding.try_get_value().flatten().is_some_and(|adding| adding.is_withdrawn);
    if shows_progress && !viewer.loader.is_at_work() {
        viewer.loader.progress.set(None);
    }
    _ = sender.map(|sender| sender.send(if is_withdrawn { Ok(()) } else { outcome }));
}

async fn fetch(
    viewer: Viewer,
    traces: Vec<HostInput>,
    first_input: u32,
    side: u8,
    shows_progress: bool,
) -> Result<FetchedInputs, String> {
    let download = viewer.updater.adding.get_value().map(|adding| adding.download);
    let download = download.unwrap_or_else(|| AbortController::new().unwrap_throw());
    let delivery = FetchedInputs::of(traces, first_input, side, &download).await;
    if download.signal().aborted() {
        return Err(CANCELLED.into());
    }
    viewer.loader.progress.update(|progress| {
        progress.iter_mut().filter(|_| shows_progress).for_each(|progress| progress.total = Some(delivery.size()))
    });
    Ok(delivery)
}

/// The worker takes a placement for each id, so that a removed file can be asked for too.
fn by_id(files: &BTreeMap<u32, FileSettings>) -> Vec<FileSettings> {
    let removed = FileSettings { status: FileStatus::Removed, ..FileSettings::on(FileSettings::CURRENT) };
    let count = files.last_key_value().map_or(0, |(id, _)| id + 1);
    (0..count).map(|id| files.get(&id).copied().unwrap_or(removed)).collect()
}

async fn revise(viewer: Viewer, offer: PendingUpdate, shows_progress: bool) -> Outcome {
    let PendingUpdate { files, is_optional, fallback, traces, side, replaces_baseline, .. } = offer;
    let old = viewer.trace.get_untracked().ok_or(NO_TRACE)?;
    let (view, first_input) = (viewer.view, old.inputs.len() as u32);
    let is_still_open = || viewer.trace.try_get_untracked().flatten().is_some_and(|trace| Arc::ptr_eq(&trace, &old));
    let FetchedInputs { inputs, input_meta, blobs } = fetch(viewer, traces, first_input, side, shows_progress).await?;
    is_still_open().then_some(()).ok_or(CANCELLED)?;

    // The baseline that was to go may have arrived only since.
    if replaces_baseline && input_meta.is_empty() {
        viewer.remove_baseline_files();
    }
    let (symbol_options, file_settings) = (view.symbol_options.get_untracked(), view.file_settings.get_untracked());
    let restored =
        viewer.updater.restoring.get_value().filter(|_| input_meta.is_empty()).map(|snapshot| snapshot.files);
    let wanted = restored.clone().unwrap_or_else(|| Snapshot::files_of(&old.trace_info, &file_settings));
    let revision = TraceUpdate { symbol_options, file_settings: by_id(&wanted), added: input_meta, replaces_baseline };
    let sent = Sent { file_settings, restored };
    let pairs: Array = files.iter().map(|(path, file)| Array::of2(&path.into(), file)).collect();
    let asking = viewer.engine.with_value(|engine| {
        // Any beyond these were sent in vain.
        engine.as_ref()?.files.borrow_mut().truncate(old.inputs.len());
        viewer.loader.workers.add_helpers(engine.as_ref()?, &blobs);
        Some(engine.as_ref()?.revise(revision, &pairs, &blobs))
    });
    let answer = asking.ok_or(NO_TRACE)?.await.and_then(|bytes| decode::<UpdatedTrace>(&bytes));
    is_still_open().then_some(()).ok_or(CANCELLED)?;
    let Some(UpdatedTrace { trace_info, warning, taken }) = answer else {
        let reason = viewer.error.get_untracked().unwrap_or_else(|| viewer.silence());
        if !inputs.is_empty() && viewer.engine.with_value(|engine| engine.as_ref().is_some_and(Engine::has_failed)) {
            return Err(recover(viewer, &inputs[0].name));
        } else if fallback.is_empty() {
            viewer.give_up_revising(reason.clone())
        } else {
            open_instead(viewer, fallback, None)
        }
        return Err(reason);
    };

    let has_added = trace_info.summary.file_infos.iter().any(|file_info| file_info.input >= first_input);
    let new =
        OpenTrace::new(old.load, old.title.clone(), [&old.inputs[..], &inputs].concat(), old.opener, trace_info, false);
    viewer.updater.program_files.write_value().extend_from_slice(&files);
    show(viewer, &old, new, &sent, first_input);
    match warning {
        Some(warning) if has_added => viewer.error.set(Some(warning)),
        Some(warning) => {
            viewer.show_error(warning.clone());
            return Err(warning);
        }
        None if !inputs.is_empty() && !has_added => return Err(CANCELLED.into()),
        None if taken == 0 && !files.is_empty() && !has_added && !is_optional => {
            let unused = match &files[..] {
                [(name, _)] => {
                    format!("{} does not refer to {name}. It is kept, in case a binary that you drop does.", old.name)
                }
                _ => format!("{} refers to none of these files. Overview lists the missing ones.", old.name),
            };
            if fallback.is_empty() { viewer.show_error(unused) } else { open_instead(viewer, fallback, Some(unused)) }
        }
        None => {}
    }
    Ok(())
}

/// Opens the trace again as it was, after a file that was being added has ended its worker. Gives what the user is told.
fn recover(viewer: Viewer, added: &str) -> String {
    let message = format!("Could not add {added}. It may be too large for the memory that is left.");
    if let Some((files, state)) = viewer.trace_files().zip(viewer.shown_state()) {
        // The page's own wishes would add again what ended the worker.
        let reopening = viewer.reopen(TraceFiles { opener: Opener::User, ..files }, state);
        // The load ends with a picture, and there is none while this round is at work.
        let shown = message.clone();
        spawn_local(async move { _ = reopening.await.map(|()| viewer.show_error(shown)) });
    }
    message
}

/// If they do not open, `unused` is the better thing to say, unless one was plainly meant as a trace.
fn open_instead(viewer: Viewer, files: Vec<File>, unused: Option<String>) {
    let unused = unused.filter(|_| !files.iter().any(|file| has_trace_extension(&file.name())));
    let opening = viewer.open(&files.iter().collect(), Opener::User, None);
    viewer.focus();
    spawn_local(async move {
        if opening.await.is_err_and(|reason| reason != CANCELLED) && unused.is_some() {
            viewer.error.try_set(unused);
        }
    });
}

/// Tracks are numbered anew when the files change, so the view is carried over to the new trace info.
fn show(viewer: Viewer, old: &OpenTrace, new: Arc<OpenTrace>, sent: &Sent, first_input: u32) {
    let (view, updater, trace_info) = (viewer.view, viewer.updater, &new.trace_info);
    viewer.give_up_moves();
    view.selection.set(None);
    viewer.record_step();
    let before = untrack(|| view.save());
    viewer.generation.update(|generation| *generation += 1);
    viewer.trace.set(Some(new.clone()));
    let is_same = old.trace_info.summary.file_infos == trace_info.summary.file_infos;
    if !is_same {
        updater.landmark.set_value(None);
    }
    let restored = updater.restoring.write_value().take_if(|snapshot| sent.restored.as_ref() == Some(&snapshot.files));
    if let Some(snapshot) = restored {
        view.restore(ViewState { file_settings: trace_info.file_settings(), ..snapshot.view(trace_info) });
        return viewer.record_step();
    }

    let added = trace_info.summary.file_infos.iter().filter(|file_info| file_info.input >= first_input);
    let added: BTreeMap<_, _> = added.map(|file_info| (file_info.id, file_info.settings)).collect();
    let has_added = !added.is_empty();
    let carry = |view: &ViewState| {
        let mut carried = if is_same { view.clone() } else { carry_over(view, &old.trace_info, trace_info) };
        for (file_info, settings) in trace_info.summary.file_infos.iter().zip(&mut carried.file_settings) {
            // The worker has the last word on what it was asked, or this would never end.
            if view.file_settings == sent.file_settings || file_info.input >= first_input {
                *settings = file_info.settings;
            }
        }
        carried
    };
    let (edited, provisional) = (carry(&before), updater.provisional.get_value().as_ref().map(carry));
    updater.provisional.set_value(provisional.clone());
    // These files have come, so a view no longer waits for them.
    updater.adding.write_value().take_if(|adding| !adding.is_withdrawn);
    let awaited = viewer.awaited.write().take_if(|link| has_added && link.against.is_some() && new.is_named_by(link));
    let wished = updater.wished.write_value().take().or(awaited.and_then(|link| link.state));
    match wished {
        Some(state) => {
            viewer.follow_wish(&new, state);
            let complete = untrack(|| view.save());
            view.restore(keep_edits(provisional.as_ref().unwrap_or(&edited), &edited, &complete));
            viewer.history.history.write().add_to_all_steps(&added);
            if before.file_settings == sent.file_settings && !has_added && !updater.expects_files() {
                view.file_settings.set(trace_info.file_settings());
                updater.wished.set_value(None);
            }
        }
        None => {
            if has_added {
                viewer.history.history.write().push(Snapshot::new(&before, &old.trace_info), true);
            }
            view.restore(edited);
        }
    }
    viewer.record_step();
}
