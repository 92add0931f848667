//! The frame around the timeline and the panels. It takes the keys and the dropped files.

mod action_menu;
mod appearance;
mod compare_menu;
mod drawer;
mod help;
mod keyboard;
pub mod menus;
mod palette;
mod search;
mod share;
mod shortcuts;
mod standalone;
mod status;
mod tabs;
mod toolbar;
mod tour_bar;
mod tour_menu;
mod views_menu;
mod welcome;

use api::search::CountMatchesRequest;
use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Element, FocusEvent, HtmlElement, MouseEvent};

use self::{
    appearance::full_screen_button,
    drawer::Drawer,
    help::help,
    keyboard::Keyboard,
    standalone::take_over_the_page,
    status::{ErrorBanner, LoadProgress},
    toolbar::Toolbar,
    welcome::Welcome,
};
use crate::{
    actions::{
        dropped_files::{Purpose, take_dropped, take_files},
        panels::is_maximized,
    },
    features::timeline::Timeline,
    platform::dom::px,
    state::{
        appearance::Chrome,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::{
        popup::PopupHost,
        widgets::{action, card, live, text_button},
    },
};

#[component]
pub fn Shell(stores: Stores) -> impl IntoView {
    let appearance = stores.appearance;
    let (zoom_anchor, names_width) = (StoredValue::new(None), RwSignal::new(0.0));
    let keyboard = Keyboard::new(stores, zoom_anchor);
    let matches = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        stores.view.search_query().filter(|_| stores.session.is_ready()).map(CountMatchesRequest)
    });
    let is_empty = Memo::new(move |_| !stores.session.has_trace());
    // A page's viewer that is loading, or has failed to, is no invitation to drop a file.
    let is_idle = Memo::new(move |_| {
        let is_taken = || stores.loader.progress.read().is_some() || stores.notices.error.read().is_some();
        is_empty.get() && !(appearance.is_embedded() && is_taken())
    });

    // Entering a child comes before leaving its parent, so the depth is zero only outside.
    let drag_depth = RwSignal::new(0);
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    let on_drop = move |event: DragEvent| {
        drag_depth.set(0);
        if let Some(files) = event.data_transfer().and_then(|data| data.files()).filter(|files| files.length() > 0) {
            event.prevent_default();
            let side = event
                .target()
                .and_then(|target| target.unchecked_into::<Element>().get_attribute("data-side")?.parse().ok());
            let purpose = side.map_or(Purpose::Any, Purpose::Side);
            event.data_transfer().inspect(|dropped| take_dropped(stores, dropped, Array::from(&files), purpose));
        }
    };
    let on_pick = move |_| {
        let Some(input) = stores.elements.file_input.get_untracked() else { return };
        if let Some(files) = input.files().filter(|files| files.length() > 0) {
            take_files(stores, Array::from(&files));
        }
        // So that picking the same file again, after the program has rewritten it, is a change.
        input.set_value("");
    };
    // A clicked button may vanish, and the keys would go with it.
    let keep_focus = move |event: MouseEvent| {
        let target = event.target().map(JsCast::unchecked_into::<Element>);
        if event.detail() > 0
            && target.is_some_and(|target| {
                target
                    .closest("input, label, dialog, select, .tour, .table, .flame, .call-graph .function, .suggestions")
                    .ok()
                    .flatten()
                    .is_none()
            })
        {
            stores.elements.focus();
        }
    };

    let leave_tab_order = |event: FocusEvent| event_target::<HtmlElement>(&event).set_tab_index(-1);

    let classes = move || {
        let chrome = appearance.chrome();
        let states = [
            (appearance.is_dark(), " dark"),
            (appearance.is_embedded(), " guest"),
            (appearance.is_standalone.get(), " standalone"),
            (is_empty.get(), " empty"),
            (chrome == Chrome::Compact, " compact"),
            (chrome == Chrome::None, " bare"),
        ];
        states.into_iter().filter(|&(is_on, _)| is_on).fold("root".to_owned(), |classes, (_, class)| classes + class)
    };

    view! {
        {appearance::probe(stores.requested, stores.elements, stores.appearance)}
        <div class="frame" class:on-dark=move || appearance.page_is_dark.get() class:filling=move || appearance.is_full_screen.get()>
            {tour_bar::page_tour(stores)}
            <div
                class=classes
                node_ref=stores.elements.root
                tabindex="0"
                on:keydown=move |event| untrack(|| keyboard.press(&event))
                on:keyup=move |event| keyboard.release(&event)
                on:focusout=move |_| keyboard.release_all()
                on:click:capture=keep_focus
                on:dragenter=move |event| drag_depth.update(|depth| *depth += i32::from(has_files(&event)))
                on:dragleave=move |_| drag_depth.update(|depth| *depth = (*depth - 1).max(0))
                on:dragover=move |event| if has_files(&event) { event.prevent_default() }
                on:drop=on_drop
            >
                <input type="file" multiple hidden node_ref=stores.elements.file_input on:change=on_pick />
                <Toolbar stores matches />
                {tour_bar::own_tour(stores)}
                {tour_bar::poster(stores)}
                // A page that the viewer is a guest in has its own.
                <div class="body" role=move || (!appearance.is_embedded()).then_some("main")>
                    <h1 class="spoken" hidden=move || is_empty.get() || appearance.is_embedded()>"The open trace"</h1>
                    // Laid out even when empty, so that the first scene can be asked for at its true size.
                    <div class="workspace" class:maximized=move || is_maximized(stores) inert=is_empty style=("--header-width", move || px(names_width.get()))>
                        <Timeline stores matches zoom_anchor names_width />
                        <Drawer stores />
                    </div>
                    {move || is_idle.get().then(|| view! { <Welcome stores /> })}
                    <div class="notices" class:over-preview=move || stores.session.has_trace() && !stores.session.is_ready()>
                        <ErrorBanner stores />
                        <LoadProgress stores />
                        {take_over_the_page(stores)}
                        {live(move || Vec::from_iter(stores.notices.hint.get().map(|text| card(text.into(), vec![text_button("OK", "", action(move || stores.notices.hint.set(None)))]))))}
                        {live(move || Vec::from_iter(stores.notices.saving.get().map(|name| card(format!("Writing {name}…"), Vec::new()))))}
                    </div>
                    <p class="toast" aria-live="assertive">{move || stores.notices.has_copied.get().then_some("Copied")}</p>
                </div>
                {full_screen_button(stores.elements, stores.appearance)}
                {help(stores)}
                <PopupHost stores />
                <div class="drop-target" hidden=move || drag_depth.get() == 0>
                    <p>{move || if stores.session.has_code() { "Drop to open a trace, or to add binaries and sources" } else { "Drop to open" }}</p>
                    <div hidden=move || !stores.session.is_ready()>
                        <p data-side="0">"Compare with it as the baseline"</p>
                        <p data-side="1">"Merge it into this trace"</p>
                    </div>
                </div>
            </div>
        </div>
        <div class="end" tabindex="-1" node_ref=stores.elements.end on:blur=leave_tab_order />
    }
}
