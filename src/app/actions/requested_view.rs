//! The views that others ask for: the page by its attributes and `state`, and a link.

use api::{
    expr::{CheckRequest, ExpressionRole},
    query::QueryError,
    trace::Window,
};
use leptos::{prelude::*, task::spawn_local};
use view::{
    attributes::OF_THE_VIEW,
    history::History,
    link::Link,
    open_trace::{OpenTrace, OpenedBy},
    panel::Panel,
    requested::RequestedView,
    state::{Mark, ViewState},
    stored,
};

use super::{navigate::move_window, record::record_step, update_queue::set_baseline};
use crate::state::{
    appearance::Chrome, derived::shown_state, loader::Loader, requested::Requested, session::Session, stores::Stores,
};

/// A shorter viewer starts with its panel hidden, or it would show little but bars.
const MIN_HEIGHT_FOR_A_PANEL: i32 = 400;

fn addresses<'a>(texts: impl Iterator<Item = &'a String>) -> js_sys::Array {
    texts.map(wasm_bindgen::JsValue::from).collect()
}

fn apply_draft(stores: Stores, trace: &OpenTrace, view: ViewState, change: &dyn Fn(&mut RequestedView)) {
    let mut draft = RequestedView::new(view, &trace.trace_info);
    untrack(|| change(&mut draft));
    let deferred_state = stores.updater.deferred_state;
    let (is_whole_view, provisional) = (draft.state.is_some(), stores.updater.provisional);
    let awaits_files = deferred_state.read_value().is_some() || stores.updater.expects_files();
    let awaits_tracks = draft.view.query_tracks != trace.trace_info.summary.query_tracks;
    if is_whole_view && (awaits_files || awaits_tracks || draft.view.file_settings != trace.trace_info.file_settings())
    {
        deferred_state.set_value(draft.state.take());
    }
    if deferred_state.read_value().is_some()
        || stores.requested.link.read_untracked().as_ref().is_some_and(|link| link.against.is_some())
    {
        (draft.warnings, draft.view.pending_event) = (Vec::new(), None);
        if is_whole_view || provisional.read_value().is_none() {
            provisional.set_value(Some(draft.view.clone()));
        }
    }
    let filter = draft.view.scope.filter.clone();
    let check = CheckRequest {
        text: filter,
        caret: 0,
        role: ExpressionRole::Filter,
        definitions: draft.view.scope.definitions.clone(),
    };
    stores.moves.cancel();
    stores.view.restore(draft.view);
    spawn_local(async move {
        let answer = if check.text.is_empty() { None } else { stores.session.ask(check).await };
        draft.warnings.extend(answer.and_then(|answer| answer.0).map(|error| QueryError::Filter(error).to_string()));
        // A page may set the attributes for its next trace just before its address.
        if !draft.warnings.is_empty() && !stores.loader.is_reading() {
            stores.notices.show_error(draft.warnings.join(" "));
        }
    });
}

/// None while another trace is on its way.
fn settled_trace(session: Session, loader: Loader) -> Option<std::sync::Arc<OpenTrace>> {
    session.trace.get_untracked().filter(|_| !loader.is_reading())
}

pub fn apply_attribute(stores: Stores, name: &str, value: Option<String>) {
    stores.requested.attributes.set(name, value.clone());
    let text = value.as_deref().unwrap_or_default();
    match (name, settled_trace(stores.session, stores.loader)) {
        ("standalone", _) => stores.appearance.is_standalone.set(value.is_some()),
        ("theme", _) => stores.appearance.chosen_dark.set(stores.requested.attributes.theme()),
        ("chrome", _) => stores.appearance.chrome.set(match text {
            "compact" => Chrome::Compact,
            "none" => Chrome::None,
            _ => Chrome::Full,
        }),
        ("baseline", Some(_)) => drop(set_baseline(stores, &addresses(value.iter().filter(|url| !url.is_empty())))),
        ("state", Some(_)) => apply_page_attributes(stores, &|_| {}),
        (_, Some(trace)) => {
            stores.notices.error.set(None);
            apply_draft(stores, &trace, untrack(|| stores.view.save()), &|draft| draft.attribute(name, text));
        }
        (_, None) => {}
    }
}

/// Starts again from the attributes of the viewer and of its present step.
pub fn apply_page_attributes(stores: Stores, adjust: &dyn Fn(&mut ViewState)) {
    if let Some(trace) = settled_trace(stores.session, stores.loader) {
        apply_draft(stores, &trace, ViewState::initial(&trace.trace_info), &|draft| {
            follow_attributes(stores, draft, None);
            adjust(&mut draft.view);
        });
    }
}

/// Those that the attributes of the viewer and of its present step make.
pub fn page_marks(stores: Stores) -> Vec<Mark> {
    let Some(trace) = stores.session.trace.get_untracked() else { return Vec::new() };
    let mut draft = RequestedView::new(ViewState::initial(&trace.trace_info), &trace.trace_info);
    untrack(|| follow_attributes(stores, &mut draft, None));
    draft.view.marks
}

fn follow_attributes(stores: Stores, draft: &mut RequestedView, state: Option<String>) {
    let step = stores.tour.page_step();
    let of_step = |name: &str| step.as_ref()?.get_attribute(name);
    // A step's state is a whole view, which the viewer's own attributes should not change.
    let attribute = |name: &str| {
        of_step(name).or_else(|| stores.requested.attributes.get(name).filter(|_| of_step("state").is_none()))
    };
    let state = state.or_else(|| attribute("state"));
    state.iter().for_each(|state| draft.state(state));
    if step.is_some() {
        // A state that was copied while a tour was being made has that tour in it.
        draft.view.tour.clear();
    }
    for name in OF_THE_VIEW {
        attribute(name).iter().for_each(|value| draft.attribute(name, value));
    }
    if state.is_none() && attribute("panel").is_none() && draft.trace_info.summary.has_timeline {
        let height = stores.elements.root.get().map_or(0, |root| root.client_height());
        draft.view.drawer_open = !(1..MIN_HEIGHT_FOR_A_PANEL).contains(&height);
        if draft.view.pending_event.is_some() {
            draft.view.panel = Panel::Selection;
        }
    }
}

/// It was meant for a trace that is not coming, and must not be applied to whatever replaces the open one.
pub fn forget_requested_view(session: Session, requested: Requested) {
    if session.trace.read_untracked().is_some() {
        requested.link.maybe_update(|awaited| awaited.take_if(|link| link.file.is_none()).is_some());
        requested.window.set_value(None);
    }
}

pub fn current_state(stores: Stores) -> String {
    match settled_trace(stores.session, stores.loader) {
        Some(_) => shown_state(stores.session, stores.view).unwrap_or_default(),
        None => stores.requested.link.get_untracked().and_then(|link| link.state).unwrap_or_default(),
    }
}

pub fn request_state(stores: Stores, state: String) {
    let link = Link { state: Some(state), ..Link::default() };
    match settled_trace(stores.session, stores.loader) {
        // Two viewers that copy each other's state would otherwise never rest.
        Some(_) if link.state == Some(current_state(stores)) => {}
        Some(trace) => {
            record_step(stores);
            // Opening the trace, adding its baseline and setting its view is how a page starts it.
            if trace.opener == OpenedBy::Page && !stores.history.history.read_untracked().has_begun() {
                stores.history.replace(History::begun());
            }
            apply_link(stores, &trace, &link);
            record_step(stores);
        }
        None => stores.requested.link.set(Some(link)),
    }
}

/// None is the whole trace.
pub fn request_window(stores: Stores, window: Option<Window>) {
    stores.requested.window.set_value(window.filter(|_| settled_trace(stores.session, stores.loader).is_none()));
    move_window(stores.session, stores.view, |_| {
        window.unwrap_or(Window::whole(untrack(|| stores.session.duration())))
    });
}

/// Now that the files are where `state` wants them. It is empty if only attributes say how to show them.
pub fn apply_deferred_state(stores: Stores, trace: &OpenTrace, state: String) {
    apply_draft(stores, trace, ViewState::initial(&trace.trace_info), &|draft| match trace.opener {
        OpenedBy::Page => follow_attributes(stores, draft, Some(state.clone()).filter(|text| !text.is_empty())),
        OpenedBy::User => draft.state(&state),
    });
}

/// Fetches the baseline that a link or the page names, or has the user asked for it.
fn fetch_baseline(stores: Stores, trace: &OpenTrace, link: Option<&Link>) {
    let of_page = untrack(|| stores.requested.attributes.get("baseline"))
        .filter(|url| trace.opener == OpenedBy::Page && !url.is_empty());
    let wanted = link.map(|link| &link.baseline[..]).filter(|urls| !urls.is_empty()).unwrap_or(of_page.as_slice());
    stores.updater.provisional.set_value(None);
    if !wanted.is_empty() && wanted != trace.baseline.addresses {
        drop(set_baseline(stores, &addresses(wanted.iter())));
        stores.updater.deferred_state.set_value(Some(String::new()));
    } else if let Some(link) =
        link.filter(|link| link.against.as_ref().is_some_and(|name| *name != trace.baseline.name))
    {
        let (file, size) = (Some(trace.name.clone()), Some(trace.own.size));
        stores.requested.link.set(Some(Link { url: None, file, size, ..link.clone() }));
    }
}

pub fn apply_link(stores: Stores, trace: &OpenTrace, link: &Link) {
    if !link.baseline.is_empty() || link.against.is_some() {
        fetch_baseline(stores, trace, Some(link));
    }
    apply_draft(stores, trace, untrack(|| stores.view.save()), &|draft| draft.link(link));
}

/// Shows a trace that has just loaded as it was asked to be shown, or else as `view`.
pub fn apply_requested_view(stores: Stores, trace: &OpenTrace, view: ViewState) {
    // The link to another local file waits on, since it may hold the only copy of the user's notes.
    let is_spent = |link: &mut Link| {
        link.file.is_none() || trace.is_named_by(link) || link.state.as_deref().is_none_or(stored::is_initial)
    };
    let link = stores.requested.link.write().take_if(is_spent).filter(|link| trace.is_named_by(link));
    fetch_baseline(stores, trace, link.as_ref());
    let is_embedded = trace.opener == OpenedBy::Page && !stores.appearance.is_standalone.get_untracked();
    apply_draft(stores, trace, view, &|draft| {
        // Frameworks set the property `state` for the attribute, so a guest treats the two alike.
        if trace.opener == OpenedBy::Page {
            follow_attributes(stores, draft, link.as_ref().and_then(|link| link.state.clone()));
        }
        link.iter().filter(|_| !is_embedded).for_each(|link| draft.link(link));
    });
    if let Some(window) = stores.requested.window.write_value().take() {
        move_window(stores.session, stores.view, |_| window);
    }
}
