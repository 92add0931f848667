//! Going through a tour, and adding to it.

use api::findings::Finding;
use leptos::prelude::*;
use view::{
    open_trace::OpenedBy,
    state::ViewState,
    tour::{MAX_STEPS, Step},
};
use web_sys::Element;

use super::{
    navigate::animate_from,
    record::record_step,
    requested_view::{apply_page_attributes, page_marks},
    views::show_kept_view,
};
use crate::state::{
    derived::{drawn_window, is_drawn, time_in_view},
    stores::Stores,
    tour::Tour,
};

fn go(stores: Stores, change: &dyn Fn()) {
    let from = untrack(|| drawn_window(stores.session, stores.view, stores.timeline));
    record_step(stores);
    stores.notices.error.set(None);
    stores.tour.view_at_step.set(None);
    change();
    record_step(stores);
    animate_from(stores.view, stores.timeline, from);
}

pub fn go_to_own_step(stores: Stores, place: usize) {
    stores.tour.own_place.set(Some(place));
    go(stores, &|| show_kept_view(stores, untrack(|| stores.view.save()).at_step(place)));
}

/// A trace that is still to come starts there.
pub fn go_to_page_step(stores: Stores, place: usize) {
    let is_shown = untrack(|| stores.session.is_ready() && stores.tour.shows_page_trace(stores.session));
    let old_marks = if is_shown { page_marks(stores) } else { Vec::new() };
    stores.tour.page_place.set(place);
    if is_shown {
        let before = untrack(|| stores.view.save());
        let keep = |view: &mut ViewState| view.keep_user_work(&before, |mark| !old_marks.contains(mark));
        go(stores, &|| apply_page_attributes(stores, &keep));
    }
}

/// After the page has changed a step's attributes.
pub fn refresh_page_step(stores: Stores, step: &Element) {
    if stores.tour.page_step().as_ref() == Some(step) {
        go_to_page_step(stores, stores.tour.page_place.get_untracked());
    }
}

/// The reader stays at their step, if it is still there.
pub fn set_page_steps(stores: Stores, steps: Vec<Element>) {
    let shown = stores.tour.page_step();
    if *stores.tour.page_steps.read_untracked() != steps {
        let (place, has_steps) = (steps.iter().position(|step| Some(step) == shown.as_ref()), !steps.is_empty());
        stores.tour.page_steps.set(steps);
        stores.tour.page_place.set(place.unwrap_or(0));
        if place.is_none() && has_steps {
            go_to_page_step(stores, 0);
        }
    }
}

/// Notes how each step looks once it is drawn, and starts afresh with each trace.
pub fn watch_tour(stores: Stores) {
    let Tour { own_place, view_at_step, .. } = stores.tour;
    let load = Memo::new(move |_| {
        stores.session.trace.with(|trace| trace.as_ref().map(|trace| (trace.load, trace.is_preview)))
    });
    Effect::new(move || {
        // A memo that is only tracked never runs.
        load.get();
        stores.tour.arrive(None);
        if let Some(trace) = stores.session.trace.get_untracked().filter(|trace| trace.opener == OpenedBy::Page) {
            stores.tour.page_load.set(Some(trace.load));
        }
    });
    // The author's viewer was taller than a page's, so what a step has selected may be below the edge.
    Effect::new(move || {
        let is_arriving = view_at_step.read().is_none() && !stores.tour.page_steps.read().is_empty();
        if let Some(details) = stores.view.selection.get().filter(|_| is_arriving) {
            let (id, interval) = (details.summary.id, details.summary.interval);
            if untrack(|| time_in_view(stores.view))
                .is_some_and(|shown| shown.start <= interval.end && interval.start <= shown.end)
            {
                stores.timeline.revealed.set(Some((id.track, id.row)));
            }
        }
    });
    Effect::new(move || {
        let is_at_step = own_place.get().is_some() || !stores.tour.page_steps.read().is_empty();
        if is_at_step
            && view_at_step.read().is_none()
            && stores.session.is_ready()
            && is_drawn(stores.session, stores.view)
        {
            view_at_step.set(Some(untrack(|| without_steps(stores))));
        }
    });
}

fn without_steps(stores: Stores) -> ViewState {
    Step::new(String::new(), stores.view.save()).view
}

/// Whether the reader has changed the view since they came to their step.
pub fn has_left_step(stores: Stores) -> bool {
    stores.tour.view_at_step.with(|view| view.as_ref().is_some_and(|view| *view != without_steps(stores)))
}

/// It goes last. Gives its place.
pub fn add_step(stores: Stores, step: Step) -> Option<usize> {
    let place = stores.view.tour.read_untracked().len();
    if place == MAX_STEPS {
        stores.notices.error.set(Some(format!("A tour can have {MAX_STEPS} steps. Delete one first.")));
        return None;
    }
    stores.view.tour.update(|steps| steps.push(step));
    Some(place)
}

pub fn caption_of(finding: &Finding) -> String {
    format!("{}. {}", finding.title, finding.text)
}

/// Its evidence is the step's view. The view that is shown stays.
pub fn add_finding(stores: Stores, finding: &Finding) {
    if let Some(trace) = stores.session.trace.get_untracked() {
        // A finding without an interval of its own would otherwise have whatever zoom the author had.
        let window = ViewState::initial(&trace.trace_info).window;
        let view = ViewState { window, ..untrack(|| stores.view.save()) };
        add_step(stores, Step::new(caption_of(finding), view.showing(&finding.evidence, &trace.trace_info)));
    }
}
