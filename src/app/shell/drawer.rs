//! The drawer under the timeline, which holds the panels.

use api::{protocol::ModuleLoadError, trace::TraceInfo};
use leptos::{prelude::*, task::spawn_local};
use view::{
    layout::{Arrangement, Layout},
    panel::Panel,
    state::WaitView,
};

use super::{
    tabs::{tabs, titled},
    views_menu,
};
use crate::{
    actions::{evidence::return_to_summary, panels::is_maximized},
    features::{
        common::marks,
        panels::{MakePanel, panel_info, panel_maker},
    },
    platform::dom::{self, px},
    state::{appearance::Chrome, derived::has_first_picture, popups::Menu, stores::Stores},
    ui::{
        commands::command_group,
        icons::{self, IconButton},
        splitter::Splitter,
        widgets::{action, group, live, placeholder, text_button},
    },
};

const MIN_HEIGHT: f64 = 90.0;
/// The tabs, a panel's bar and about ten rows.
const USABLE_HEIGHT: f64 = 330.0;
/// What the drawer leaves for the toolbar and the timeline.
const MIN_ABOVE: f64 = 200.0;

/// The toolbar, the overview and the ruler, and room for a few more tracks.
const AROUND_TRACKS: f64 = 240.0;

/// That of all tracks, unless they are so many that it is not worth working out.
fn height_if_few(trace_info: &TraceInfo) -> Option<f64> {
    trace_info.tracks().nth(20).is_none().then(|| Layout::new(trace_info, &Arrangement::default()).main.height())
}

#[component]
pub fn Drawer(stores: Stores) -> impl IntoView {
    let (root_size, resized, maximized) =
        (dom::size_of(stores.elements.root), RwSignal::new(None), stores.view.drawer_maximized);
    let is_open = Memo::new(move |_| stores.view.drawer_open.get() || !stores.session.has_timeline());
    // It goes by the trace alone, so that the panel stays put while tracks are folded or filtered.
    let tracks_height = Memo::new(move |_| stores.session.trace_info(height_if_few));
    let height = Memo::new(move |_| {
        let room = root_size.get().1;
        // Stacks of several threads stand on one another there.
        let is_deep = stores.view.panel.get() == Panel::Waits
            && stores.view.waiting_thread.get().is_some()
            && stores.view.wait_view.get() != WaitView::Breakdown;
        let spare = tracks_height.get().map_or(0.0, |height| room - height - AROUND_TRACKS);
        let usual = if is_deep {
            room * 0.55
        } else {
            (room * 0.36).min(420.0).max((room * 0.5).min(USABLE_HEIGHT)).max(spare.min(room * 0.55))
        };
        resized.get().unwrap_or(usual).min(room - MIN_ABOVE).max(MIN_HEIGHT).round()
    });
    let is_seen = move || is_open.get() && (stores.appearance.chrome() != Chrome::None || is_maximized(stores));
    // A profile without times has its flame graph beside the summary.
    let is_split = Memo::new(move |_| stores.view.panel.get() == Panel::Summary && !stores.session.has_timeline());
    let is_chosen = move |panel| stores.view.panel.get() == panel || panel == Panel::Flame && is_split.get();
    let shows = move |panel| is_seen() && stores.session.is_ready() && is_chosen(panel);
    let contents = move |panel: Panel| {
        let shown = Memo::new(move |_| shows(panel));
        view! { <div class="panel" role="tabpanel" aria-label=move || titled(stores.session, panel) hidden=move || !shown.get()>{command_group(panel_info(panel).title.into(), move || vec![on_demand(stores, panel, shown)])}</div> }
    };
    view! {
        <section class="drawer" aria-label="Panels" class:closed=move || !is_open.get() style:height=move || is_open.get().then(|| px(height.get()))>
            <h2 class="spoken">"Panels"</h2>
            <Splitter label="Height of the panel" vertical=false size=height resized />
            <div class="tabs">
                {tabs(stores, Signal::derive(move || is_seen() && stores.session.is_ready()))}
                {marks::marks_button(stores.view, stores.popups)}
                {views_menu::views_button(stores.view, stores.popups)}
                {tour_button(stores)}
                <span class="drawer-size" hidden=move || !stores.session.has_timeline()>
                    <IconButton
                        glyph=Signal::derive(move || if is_maximized(stores) { icons::COLLAPSE } else { icons::EXPAND })
                        label=Signal::derive(move || if is_maximized(stores) { "Show the timeline too" } else { "Maximise the panel" })
                        action=move || { maximized.set(!untrack(|| is_maximized(stores))); stores.view.drawer_open.set(true); }
                    />
                    <IconButton
                        glyph=Signal::derive(move || if is_open.get() { icons::DOWN } else { icons::UP })
                        label=Signal::derive(move || if is_open.get() { "Hide the panel (Q)" } else { "Show the panel (Q)" })
                        action=move || stores.view.drawer_open.update(|open| *open = !*open)
                    />
                </span>
            </div>
            <p class="placeholder preview-note" hidden=move || !is_open.get() || stores.session.is_ready()>
                "This is a rough preview of what has been read. Details, search and the table come when loading ends."
            </p>
            {live(move || Vec::from_iter(finding_bar(stores).filter(|_| is_seen())))}
            <div class="panels" class:split=is_split>{Panel::ALL.iter().copied().map(contents).collect_view()}</div>
        </section>
    }
    .into_any()
}

fn tour_button(stores: Stores) -> AnyView {
    let open = std::sync::Arc::new(move |at| stores.popups.open_menu(at, Menu::Tour));
    group("authoring", vec![text_button("Tour", "Take a reader through several views", open)])
}

/// Above the evidence for a finding.
fn finding_bar(stores: Stores) -> Option<AnyView> {
    let finding = stores.view.finding.get().filter(|finding| finding.panel == stores.view.panel.get())?;
    let back = text_button("‹ Back", "Return to the findings", action(move || return_to_summary(stores)));
    Some(view! { <div class="finding-bar">{back}<strong title=finding.title.clone()>{finding.title.clone()}</strong></div> }.into_any())
}

/// A panel is made when it is first shown, but never at the cost of the timeline's first picture.
fn on_demand(stores: Stores, panel: Panel, shown: Memo<bool>) -> AnyView {
    let make = RwSignal::new(None::<Result<MakePanel, ModuleLoadError>>);
    let is_wanted =
        Memo::new(move |_| shown.get() && (has_first_picture(stores.session, stores.updater) || is_maximized(stores)));
    Effect::new(move || {
        if is_wanted.get() && !matches!(*make.read_untracked(), Some(Ok(_))) {
            spawn_local(async move { _ = make.try_set(Some(panel_maker(panel).await)) });
        }
    });
    let is_made = RwSignal::new(false);
    stores.session.drawn.update(|parts| {
        parts.push(Signal::derive(move || {
            is_made.get()
                || !shown.get()
                || !(is_maximized(stores) || has_first_picture(stores.session, stores.updater))
        }))
    });
    live(move || {
        let made = make.read().as_ref().map(|make| match make {
            Ok(make) => untrack(|| make(stores, shown.into())),
            Err(missing) => placeholder(missing.to_string()),
        });
        is_made.set(made.is_some());
        made.into_iter().collect()
    })
}
