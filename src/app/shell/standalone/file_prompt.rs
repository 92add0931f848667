//! Asks the user for the local file that a link is a view of.

use api::{trace::FileSettings, units::count};
use leptos::prelude::*;
use view::link::Link;

use super::{address::asking_link, entries::Entries};
use crate::{
    actions::{
        dropped_files::{Purpose, pick_several},
        requested_view::apply_link,
    },
    state::stores::Stores,
    ui::widgets::{action, card, live, text_button},
};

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

pub fn follow_address(stores: Stores) -> AnyView {
    let entries = Entries::follow(stores);
    live(move || {
        let link = asking_link(stores.requested).filter(|_| stores.loader.progress.read().is_none());
        Vec::from_iter(link.map(|link| request_for_file(stores, entries, link)))
    })
}
