//! One change of the open trace, from the offer to the view of what comes back.

use std::sync::Arc;

use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    import::Given,
    model::{Placement, sounds_like_a_trace},
    protocol::{Revised, Revision, decode},
    view::{state::SavedView, stored},
};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{AbortController, File};

use super::Offer;
use crate::{
    engine::Engine,
    loading::{CANCELLED, Delivery, Input, Outcome, Progress},
    state::{NO_TRACE, OpenTrace, Opener, Viewer},
};

pub async fn run(viewer: Viewer, mut offer: Offer) {
    let (sender, shows_progress) = (offer.outcome.take(), !offer.traces.is_empty() && !viewer.loader.is_at_work());
    if shows_progress {
        viewer.loader.progress.set(Some(Progress::new(None, &offer.traces)));
    }
    let outcome = revise(viewer, offer, shows_progress).await;
    viewer.reviser.adding.try_set_value(None);
    if shows_progress && !viewer.loader.is_at_work() {
        viewer.loader.progress.set(None);
    }
    _ = sender.map(|sender| sender.send(outcome));
}

async fn fetch(
    viewer: Viewer,
    traces: Vec<Input>,
    first_lot: u32,
    side: u8,
    shows_progress: bool,
) -> Result<Delivery, String> {
    let download = AbortController::new().unwrap_throw();
    viewer.reviser.adding.set_value(Some(download.clone()).filter(|_| !traces.is_empty()));
    let delivery = Delivery::of(traces, first_lot, side, &download).await;
    if download.signal().aborted() {
        return Err(CANCELLED.into());
    }
    viewer
        .loader
        .progress
        .update(|it| it.iter_mut().filter(|_| shows_progress).for_each(|it| it.total = Some(delivery.size())));
    Ok(delivery)
}

async fn revise(viewer: Viewer, offer: Offer, shows_progress: bool) -> Outcome {
    let Offer { files, is_optional, fallback, traces, side, replaces_baseline, .. } = offer;
    let old = viewer.trace.get_untracked().ok_or(NO_TRACE)?;
    let (view, first_lot) = (viewer.view, old.lots.len() as u32);
    let is_still_open = || viewer.trace.try_get_untracked().flatten().is_some_and(|it| Arc::ptr_eq(&it, &old));
    let Delivery { lots, given, blobs } = fetch(viewer, traces, first_lot, side, shows_progress).await?;
    is_still_open().then_some(()).ok_or(CANCELLED)?;

    let (presentation, sent) = (view.presentation.get_untracked(), view.placements.get_untracked());
    let revision = Revision { presentation, placements: sent.clone(), added: given, replaces_baseline };
    let pairs: Array = files.iter().map(|(path, file)| Array::of2(&path.into(), file)).collect();
    let asking = viewer.engine.with_value(|engine| {
        // Any beyond these were sent in vain.
        engine.as_ref()?.files.borrow_mut().truncate(old.lots.len());
        viewer.loader.workers.add_helpers(engine.as_ref()?, &blobs);
        Some(engine.as_ref()?.revise(revision, &pairs, &blobs))
    });
    let answer = asking.ok_or(NO_TRACE)?.await.and_then(|bytes| decode::<Revised>(&bytes));
    is_still_open().then_some(()).ok_or(CANCELLED)?;
    let Some(Revised { outline, complaint, taken }) = answer else {
        let reason = viewer.error.get_untracked().unwrap_or_else(|| viewer.silence());
        if !lots.is_empty() && viewer.engine.with_value(|it| it.as_ref().is_some_and(Engine::has_failed)) {
            return Err(recover(viewer, &old, &lots[0].name));
        } else if fallback.is_empty() {
            viewer.give_up_revising(reason.clone())
        } else {
            open_instead(viewer, fallback, None)
        }
        return Err(reason);
    };

    let has_added = outline.summary.members.iter().any(|it| it.lot >= first_lot);
    let new = OpenTrace::new(old.title.clone(), [&old.lots[..], &lots].concat(), old.opener, outline, false);
    show(viewer, &old, new, &sent, has_added);
    match complaint {
        Some(complaint) if has_added => viewer.error.set(Some(complaint)),
        Some(complaint) => {
            viewer.show_error(complaint.clone());
            return Err(complaint);
        }
        None if !lots.is_empty() && !has_added => return Err(CANCELLED.into()),
        None if taken == 0 && !files.is_empty() && !has_added && !is_optional => {
            let unused = match &files[..] {
                [(name, _)] => {
                    format!("{} does not refer to {name}. It is kept, in case a binary that you drop does.", old.name)
                }
                _ => format!("{} refers to none of these files. Overview lists those that it lacks.", old.name),
            };
            if fallback.is_empty() { viewer.show_error(unused) } else { open_instead(viewer, fallback, Some(unused)) }
        }
        None => {}
    }
    Ok(())
}

/// Opens the trace again as it was, after a file that was being added has ended its worker. Gives what the user is told.
fn recover(viewer: Viewer, old: &OpenTrace, added: &str) -> String {
    let blobs = viewer.engine.with_value(|it| it.as_ref().map(|it| it.files.borrow().clone())).unwrap_or_default();
    let mut delivery = Delivery::default();
    for ((number, lot), blob) in (0..).zip(&old.lots).zip(blobs) {
        if let Some(member) = old.outline.summary.members.iter().find(|it| it.lot == number) {
            let (name, side) = (lot.name.clone(), member.given_side);
            delivery.given.push(Given { name, lot: delivery.lots.len() as u32, side, ..Given::default() });
            delivery.lots.push(lot.clone());
            delivery.blobs.push(blob);
        }
    }
    let (state, reopening) = (viewer.state(), viewer.reopen(old, delivery));
    viewer.set_state(state);
    let message = format!("Could not add {added}. It may be too large for the memory that is left.");
    // The load ends with a picture, and there is none while this round is at work.
    let shown = message.clone();
    spawn_local(async move { _ = reopening.await.map(|()| viewer.show_error(shown)) });
    message
}

/// If they do not open, `unused` is the better thing to say, unless one was plainly meant as a trace.
fn open_instead(viewer: Viewer, files: Vec<File>, unused: Option<String>) {
    let unused = unused.filter(|_| !files.iter().any(|it| sounds_like_a_trace(&it.name())));
    let opening = viewer.open(&files.iter().collect(), Opener::User, None);
    viewer.focus();
    spawn_local(async move {
        if opening.await.is_err_and(|reason| reason != CANCELLED) && unused.is_some() {
            viewer.error.try_set(unused);
        }
    });
}

/// Tracks are numbered anew when the files change, so the view goes through its stored form, which has their names.
fn show(viewer: Viewer, old: &OpenTrace, new: Arc<OpenTrace>, sent: &[Placement], has_added: bool) {
    let view = viewer.view;
    viewer.give_up_moves();
    view.selection.set(None);
    let before = untrack(|| view.save());
    viewer.generation.update(|generation| *generation += 1);
    viewer.trace.set(Some(new.clone()));
    let awaited = viewer.awaited.write().take_if(|link| has_added && link.against.is_some() && new.is_named_by(link));
    let wished = viewer.reviser.wished.write_value().take().or(awaited.and_then(|link| link.state));
    let is_wished = wished.is_some();
    if let Some(state) = wished {
        viewer.follow_wish(&new, state);
    } else if old.outline.summary.members != new.outline.summary.members {
        viewer.reviser.landmark.set_value(None);
        let shifted = before.clone().following(&old.outline, &new.outline);
        let read = stored::read(&stored::write(&shifted, &old.outline), &new.outline);
        let after = read.map_or_else(|_| SavedView::initial(&new.outline), |it| it.view);
        view.restore(SavedView { pinned_scroll: before.pinned_scroll, ..after });
    }
    // The worker has the last word on what it was asked, or this would never end.
    if before.placements == sent && !(is_wished && has_added) {
        view.placements.set(new.outline.placements());
        viewer.reviser.wished.set_value(None);
    }
}
