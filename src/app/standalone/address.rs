//! The link to what is shown, and opening what a link names.

use api::trace::FileSettings;
use js_sys::Array;
use leptos::prelude::*;
use view::{link::Link, stored, units::count};
use wasm_bindgen::JsValue;

use super::entries::Entries;
use crate::{
    loading::handed::Purpose,
    state::{Opener, Viewer},
    widgets::{action, card, live, text_button},
};

/// The whole address of the page as it is now.
pub fn link_to_view(viewer: Viewer) -> Option<String> {
    address_of(&link_of(viewer)?)
}

pub fn link_of(viewer: Viewer) -> Option<Link> {
    let trace = viewer.trace.get_untracked()?;
    let mut link = Link { state: viewer.shown_state().filter(|state| !stored::is_initial(state)), ..Link::default() };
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

pub fn open_link(viewer: Viewer, link: Link) {
    match viewer.trace.get_untracked() {
        _ if viewer.loader.is_at_work() && would_tell(&link, &[]) => {}
        Some(trace)
            if !trace.is_preview && trace.is_named_by(&link) && !would_tell(&link, &trace.baseline.addresses) =>
        {
            viewer.cancel_load();
            viewer.awaited.set(None);
            let is_bare = link.state.is_none();
            viewer.follow_link(&trace, &if is_bare { Link { state: Some(String::new()), ..link } } else { link });
        }
        _ => {
            if link.url.is_some() {
                let addresses: Array = link.url.iter().chain(&link.with).map(JsValue::from).collect();
                drop(viewer.open(&addresses, Opener::User, link.title.clone()));
            }
            viewer.awaited.set(Some(link));
        }
    }
}

/// A link that waits for the user to choose its file.
pub fn asking_link(viewer: Viewer) -> Option<Link> {
    viewer.awaited.get().filter(|link| link.url.is_none() && link.file.is_some())
}

fn request_for_file(viewer: Viewer, entries: Entries, link: Link) -> AnyView {
    let (file, open) = (link.file.clone().unwrap_or_default(), viewer.trace.get());
    let not_now = text_button("Not now", "", action(move || viewer.awaited.set(None)));
    if let Some(baseline) =
        link.against.as_ref().filter(|_| open.as_ref().is_some_and(|trace| trace.is_named_by(&link)))
    {
        let choose = move || viewer.pick_several(false, Purpose::Side(FileSettings::BASELINE));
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
    let mut buttons = vec![text_button("Choose it", "", action(move || viewer.pick_file()))];
    buttons.extend(open.map(|trace| {
        let apply = move || {
            viewer.awaited.set(None);
            viewer.follow_link(&trace, &link);
            entries.accept_link();
        };
        text_button("Use this file", "Apply the link's view to the file that is open", action(apply))
    }));
    buttons.push(not_now);
    card(format!("This link is a view of {file}. {advice}"), buttons)
}

pub fn follow(viewer: Viewer) -> AnyView {
    let entries = Entries::follow(viewer);
    live(move || {
        let link = asking_link(viewer).filter(|_| viewer.loader.progress.read().is_none());
        Vec::from_iter(link.map(|link| request_for_file(viewer, entries, link)))
    })
}
