//! The link to what is shown, and opening what a link names.

use js_sys::Array;
use leptos::prelude::*;
use view::{link::Link, open_trace::OpenedBy, stored};
use wasm_bindgen::JsValue;

use crate::{
    actions::{
        load::{cancel_load, open_trace},
        requested_view::apply_link,
    },
    state::{derived::shown_state, requested::Requested, session::Session, stores::Stores, view::ViewSignals},
};

/// The whole address of the page as it is now.
pub fn link_to_view(session: Session, view: ViewSignals) -> Option<String> {
    address_of(&link_of(session, view)?)
}

pub fn link_of(session: Session, view: ViewSignals) -> Option<Link> {
    let trace = session.trace.get_untracked()?;
    let mut link =
        Link { state: shown_state(session, view).filter(|state| !stored::is_initial(state)), ..Link::default() };
    match (trace.own.addresses.split_first(), trace.opener) {
        (Some((first, rest)), _) => {
            (link.url, link.with, link.title) = (Some(first.clone()), rest.into(), trace.title.clone())
        }
        (None, OpenedBy::User) => (link.file, link.size) = (Some(trace.name.clone()), Some(trace.own.size)),
        (None, OpenedBy::Page) => {}
    }
    link.baseline.clone_from(&trace.baseline.addresses);
    let is_asked_for = link.baseline.is_empty() && (link.url.is_some() || link.file.is_some());
    link.against = Some(trace.baseline.name.clone()).filter(|name| is_asked_for && !name.is_empty());
    Some(link)
}

pub fn address_of(link: &Link) -> Option<String> {
    let page = location().href().ok()?;
    Some(page.split('#').next()?.to_owned() + link.fragment().trim_end_matches('#'))
}

/// The page that opened this one can change its fragment. Were a baseline fetched only when the link guesses the local
/// file's name or size, its server would learn those.
fn would_tell(link: &Link, has_baseline: &[String]) -> bool {
    link.url.is_none() && link.file.is_some() && !link.baseline.is_empty() && link.baseline != has_baseline
}

pub fn open_link(stores: Stores, link: Link) {
    match stores.session.trace.get_untracked() {
        _ if stores.loader.is_busy() && would_tell(&link, &[]) => {}
        Some(trace)
            if !trace.is_preview && trace.is_named_by(&link) && !would_tell(&link, &trace.baseline.addresses) =>
        {
            cancel_load(stores);
            stores.requested.link.set(None);
            let is_bare = link.state.is_none();
            apply_link(stores, &trace, &if is_bare { Link { state: Some(String::new()), ..link } } else { link });
        }
        _ => {
            if link.url.is_some() {
                let addresses: Array = link.url.iter().chain(&link.with).map(JsValue::from).collect();
                drop(open_trace(stores, &addresses, OpenedBy::User, link.title.clone()));
            }
            stores.requested.link.set(Some(link));
        }
    }
}

/// A link that waits for the user to choose its file.
pub fn asking_link(requested: Requested) -> Option<Link> {
    requested.link.get().filter(|link| link.url.is_none() && link.file.is_some())
}
