//! The bar above a tour: its captions, and the buttons that go through them.

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::{
    actions::tour::{go_to_own_step, go_to_page_step, has_left_step},
    platform::dom,
    state::stores::Stores,
    ui::{commands::command, widgets::live},
};

/// `place` is None before the tour has begun.
fn bar(stores: Stores, captions: Vec<AnyView>, place: Signal<Option<usize>>, go_to: fn(Stores, usize)) -> AnyView {
    let count = captions.len();
    let previous = Signal::derive(move || place.get()?.checked_sub(1));
    let next = Signal::derive(move || Some(place.get().map_or(0, |place| place + 1)).filter(|&next| next < count));
    let back = Signal::derive(move || place.get().filter(|_| has_left_step(stores)));
    let go =
        move |target: Signal<Option<usize>>| target.get_untracked().into_iter().for_each(|place| go_to(stores, place));
    // Not `disabled`, which would cost a button the focus at the end of the tour.
    let button = move |class: &'static str, text: Signal<&'static str>, target: Signal<Option<usize>>| {
        let title = Signal::derive(move || format!("Tour: {}", text.get()));
        view! {
            <button class=class node_ref=command(title, "") aria-disabled=move || target.get().is_none().to_string() on:click=move |_| go(target)>
                {move || text.get()}
            </button>
        }
        .into_any()
    };
    let on_key = move |event: KeyboardEvent| {
        let target = match event.key().as_str() {
            _ if event.alt_key() || event.ctrl_key() || event.meta_key() || event.shift_key() => return,
            "ArrowLeft" => previous,
            "ArrowRight" => next,
            "Escape" if untrack(|| stores.appearance.is_embedded()) => return stores.elements.release_focus(),
            _ => return,
        };
        // Docs sites turn the page on these keys.
        event.stop_propagation();
        event.prevent_default();
        go(target);
    };
    let caption = move |(index, caption): (usize, AnyView)| {
        view! { <div class="tour-caption" class:current=move || place.get() == Some(index)>{caption}</div> }.into_any()
    };
    let position = move || match place.get() {
        Some(place) => format!("Step {} of {count}", place + 1),
        None => format!("A tour of {}", api::units::counted(count as u64, "step")),
    };
    view! {
        <section class="tour" class:begun=move || place.get().is_some() aria-label="Tour">
            <div class="tour-controls" on:keydown=on_key>
                <span role="status">{position}</span>
                {button("tour-return", Signal::stored("Return to the step"), back)}
                {button("tour-previous", Signal::stored("Previous"), previous)}
                {button("tour-next", Signal::derive(move || if place.get().is_some() { "Next" } else { "Start" }), next)}
            </div>
            <div class="tour-captions" aria-live="polite">{captions.into_iter().enumerate().map(caption).collect_view()}</div>
        </section>
    }
    .into_any()
}

/// Its captions are the page's own elements, with the page's styles.
pub fn page_tour(stores: Stores) -> AnyView {
    let is_of_page = Memo::new(move |_| stores.tour.shows_page_trace(stores.session));
    let place = Signal::derive(move || Some(stores.tour.page_place.get()));
    live(move || {
        let captions = Vec::from_iter(stores.tour.page_steps.get().into_iter().map(dom::slot));
        Vec::from_iter(
            (is_of_page.get() && !captions.is_empty()).then(|| bar(stores, captions, place, go_to_page_step)),
        )
    })
}

/// The tour that the user is making, or that came with a link or a state. Its captions are text.
pub fn own_tour(stores: Stores) -> AnyView {
    let steps = stores.view.tour;
    let count = Memo::new(move |_| steps.read().len());
    let place = Signal::derive(move || stores.tour.own_place.get().filter(|&place| place < count.get()));
    let caption = move |index: usize| (move || steps.read().get(index).map(|step| step.caption.clone())).into_any();
    live(move || {
        let captions = Vec::from_iter((0..count.get()).map(caption));
        Vec::from_iter((!captions.is_empty()).then(|| bar(stores, captions, place, go_to_own_step)))
    })
}

/// It is on the screen until the page's trace is drawn, and stays for printing.
pub fn poster(stores: Stores) -> AnyView {
    let is_of_page = Memo::new(move |_| stores.tour.shows_page_trace(stores.session));
    let is_covering = Memo::new(move |_| !stores.session.has_trace() || stores.session.pictured.get() == 0);
    live(move || {
        let picture = stores.tour.poster.get().filter(|_| is_of_page.get());
        let cover =
            |picture| view! { <div class="poster" class:covering=is_covering>{dom::slot(picture)}</div> }.into_any();
        Vec::from_iter(picture.map(cover))
    })
}
