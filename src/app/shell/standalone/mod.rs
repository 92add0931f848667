//! What the viewer does when it is the whole page.

pub mod address;
mod entries;
mod file_prompt;
mod messages;

use leptos::prelude::*;

use crate::{state::stores::Stores, ui::widgets::live};

/// It gives the cards that ask the user for a file, or whether to trust another page.
pub fn take_over_the_page(stores: Stores) -> AnyView {
    let is_standalone = Memo::new(move |_| stores.appearance.is_standalone.get());
    let start = move || {
        let start_title = document().title();
        Effect::new(move || {
            let title = stores.session.trace.get().map(|trace| format!("{} · Spanloom", trace.name));
            document().set_title(title.as_ref().unwrap_or(&start_title));
        });
        vec![file_prompt::follow_address(stores), messages::listen(stores)]
    };
    live(move || if is_standalone.get() { untrack(start) } else { Vec::new() })
}
