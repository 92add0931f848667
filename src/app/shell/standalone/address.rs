//! The link to what is shown, and opening what a link names.

use api::trace::FileSettings;
use js_sys::Array;
use leptos::prelude::*;
use view::{link::Link, open_trace::Opener, stored, units::count};
use wasm_bindgen::JsValue;

use super::entries::Entries;
use crate::{
    actions::{
        dropped_files::{Purpose, pick_several},
        load::{cancel_load, open_trace},
        requested_view::apply_link,
    },
    state::{derived::shown_state, requested::Requested, session::Session, stores::Stores, view::ViewSignals},
    ui::widgets::{action, card, live, text_button},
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
        (None, Opener::User) => (link.file, link.size) = (Some(trace.name.clone()), Some(trace.own.size)),
        (None, Opener::Page) => {}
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
        _ if stores.loader.is_at_work() && would_tell(&link, &[]) => {}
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
                drop(open_trace(stores, &addresses, Opener::User, link.title.clone()));
            }
            stores.requested.link.set(Some(link));
        }
    }
}

/// A link that waits for the user to choose its file.
pub fn asking_link(requested: Requested) -> Option<Link> {
    requested.link.get().filter(|link| link.url.is_none() && link.file.is_some())
}

fn request_for_file(stores: Stores, entries: Entries, link: Link) -> AnyView {
    let (file, open) = (link.file.clone().unwrap_or_default(), stores.session.trace.get());
    let not_now = text_button("Not now", "", action(move || stores.requested.link.set(None)));
    if let Some(baseline) =
        link.against.as_ref().filter(|_| open.as_ref().is_some_and(|trace| trace.is_named_by(&link)))
    {
        let choose = move || pick_several(stores, false, Purpose::Side(FileSettings::BASELINE));
        let buttons = vec![text_button("Choose it", "", action(choose)), not_now];
        return card(format!("This link compares {file} with {baseline}, which is not in the link either."), buttons);
    }
    let advice = match (&open, link.size) {
        (Some(trace), Some(size)) if trace.name == file && size != trace.own.size => {
            format!(
                "The open file has that name but another size: {} bytes, not {}.",
                count(trace.own.size),
                count(size)
            )
        }
        (Some(trace), _) => format!("The open file is {}.", trace.name),
        (None, _) => "The file is not in the link: choose it or drop it here.".into(),
    };
    let mut buttons = vec![text_button("Choose it", "", action(move || stores.elements.pick_file()))];
    buttons.extend(open.map(|trace| {
        let apply = move || {
            stores.requested.link.set(None);
            apply_link(stores, &trace, &link);
            entries.accept_link();
        };
        text_button("Use this file", "Apply the link's view to the file that is open", action(apply))
    }));
    buttons.push(not_now);
    card(format!("This link is a view of {file}. {advice}"), buttons)
}

pub fn follow(stores: Stores) -> AnyView {
    let entries = Entries::follow(stores);
    live(move || {
        let link = asking_link(stores.requested).filter(|_| stores.loader.progress.read().is_none());
        Vec::from_iter(link.map(|link| request_for_file(stores, entries, link)))
    })
}
