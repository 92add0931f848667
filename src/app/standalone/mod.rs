//! What the viewer does when it is the whole page.

mod address;
mod messages;

use leptos::prelude::*;

pub use self::address::link_to_view;
use crate::{state::Viewer, widgets::live};

/// It gives the cards that ask the user for a file, or whether to trust another page.
pub fn take_over_the_page(viewer: Viewer) -> AnyView {
    let is_standalone = Memo::new(move |_| viewer.appearance.is_standalone.get());
    let start = move || {
        Effect::new(move || {
            viewer.trace.get().inspect(|trace| document().set_title(&format!("{} · Spanloom", trace.name)));
        });
        vec![address::follow(viewer), messages::listen(viewer)]
    };
    live(move || if is_standalone.get() { untrack(start) } else { Vec::new() })
}
