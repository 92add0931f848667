//! The drawer under the timeline, and its tabs.

use api::trace::TraceInfo;
use leptos::prelude::*;
use view::{
    layout::{Arrangement, Layout},
    state::{Panel, WaitView},
    units::plural,
};

use super::{marks, on_demand, views};
use crate::{
    appearance::Chrome,
    dom::{self, px},
    icons::{self, IconButton},
    splitter::Splitter,
    state::Viewer,
};

const MIN_HEIGHT: f64 = 90.0;
/// What the drawer leaves for the toolbar and the timeline.
const MIN_ABOVE: f64 = 200.0;

/// The toolbar, the overview and the ruler, and room for a few more tracks.
const AROUND_TRACKS: f64 = 240.0;

/// That of all tracks, unless they are so many that it is not worth working out.
fn height_if_few(trace_info: &TraceInfo) -> Option<f64> {
    trace_info.tracks().nth(20).is_none().then(|| Layout::new(trace_info, &Arrangement::default()).main.height())
}

/// Jobs go by what the file's users call them.
fn titled(viewer: Viewer, panel: Panel, title: &str) -> String {
    let noun = if panel == Panel::Jobs {
        viewer.trace_info(|trace_info| trace_info.summary.job_noun.clone())
    } else {
        "".into()
    };
    let (first, rest) = noun.split_at_checked(1).unwrap_or_default();
    if noun.is_empty() { title.into() } else { plural(&(first.to_ascii_uppercase() + rest)) }
}

/// `scrollIntoView` would scroll the host's page too.
fn reveal_selected(tabs: &web_sys::Element) -> Option<()> {
    let tab = tabs.query_selector("[aria-selected=true]").ok()??.get_bounding_client_rect();
    let room = tabs.get_bounding_client_rect();
    let beyond = (tab.right() + 30.0 - room.right()).max(0.0) + (tab.left() - room.left()).min(0.0);
    tabs.set_scroll_left(tabs.scroll_left() + beyond as i32);
    Some(())
}

#[component]
pub fn Drawer(viewer: Viewer) -> impl IntoView {
    let (root_size, resized, maximized) =
        (dom::size_of(viewer.root), RwSignal::new(None), viewer.view.drawer_maximized);
    let is_open = Memo::new(move |_| viewer.view.drawer_open.get() || !viewer.has_timeline());
    // It goes by the trace alone, so that the panel stays put while tracks are folded or filtered.
    let tracks_height = Memo::new(move |_| viewer.trace_info(height_if_few));
    let height = Memo::new(move |_| {
        let room = root_size.get().1;
        // Stacks of several threads stand on one another there.
        let is_deep = viewer.view.panel.get() == Panel::Waits
            && viewer.view.waiting_thread.get().is_some()
            && viewer.view.wait_view.get() != WaitView::Breakdown;
        let spare = tracks_height.get().map_or(0.0, |it| room - it - AROUND_TRACKS);
        let usual = if is_deep { room * 0.55 } else { (room * 0.34).min(400.0).max(spare.min(room * 0.55)) };
        resized.get().unwrap_or(usual).min(room - MIN_ABOVE).max(MIN_HEIGHT).round()
    });
    let is_seen = move || is_open.get() && (viewer.appearance.chrome() != Chrome::None || viewer.is_maximized());
    let shows = move |panel| is_seen() && viewer.is_ready() && viewer.view.panel.get() == panel;
    let tab = move |(panel, _, title): (Panel, &str, &'static str)| {
        let notes = move || viewer.trace_info(|trace_info| trace_info.summary.diagnostics.len());
        view! {
            <button
                role="tab"
                hidden=move || match panel {
                    Panel::Selection | Panel::Legend | Panel::Parallelism => !viewer.has_timeline(),
                    Panel::Jobs => viewer.trace_info(|trace_info| trace_info.summary.jobs == 0),
                    Panel::Diff => !viewer.is_comparing(),
                    Panel::Gpus => viewer.trace_info(|trace_info| !trace_info.summary.has_gpu_ops),
                    Panel::Build => viewer.trace_info(|trace_info| !trace_info.summary.has_build_steps),
                    Panel::Files => viewer.view.file_settings.read().len() < 2,
                    Panel::Waits => !viewer.has_switches(),
                    Panel::Source => !viewer.has_code(),
                    Panel::Path => viewer.view.path_target.get().is_none(),
                    _ => false,
                }
                aria-selected=move || shows(panel).to_string()
                on:click=move |_| viewer.show_panel(panel)
            >
                {move || titled(viewer, panel, title)}
                {move || (panel == Panel::ImportLog && notes() > 0).then(|| view! { <span class="badge">{notes()}</span> })}
            </button>
        }
    };
    let contents = move |(panel, _, title): (Panel, &str, &'static str)| {
        let shown = Memo::new(move |_| shows(panel));
        view! { <div class="panel" role="tabpanel" aria-label=move || titled(viewer, panel, title) hidden=move || !shown.get()>{on_demand(viewer, panel, shown)}</div> }
    };
    // In a narrow viewer the tabs scroll.
    let tabs = NodeRef::<leptos::html::Div>::new();
    Effect::new(move || {
        _ = (viewer.view.panel.get(), viewer.is_ready(), root_size.get());
        request_animation_frame(move || {
            _ = tabs.try_get_untracked().flatten().map(|element| reveal_selected(&element))
        });
    });
    view! {
        <section class="drawer" aria-label="Panels" class:closed=move || !is_open.get() style:height=move || is_open.get().then(|| px(height.get()))>
            <h2 class="spoken">"Panels"</h2>
            <Splitter label="Height of the panel" vertical=false size=height resized />
            <div class="tabs">
                <div role="tablist" aria-label="Panel" node_ref=tabs>{Panel::ALL.into_iter().map(tab).collect_view()}</div>
                {marks::marks_button(viewer)}
                {views::views_button(viewer)}
                <span class="drawer-size" hidden=move || !viewer.has_timeline()>
                    <IconButton
                        glyph=Signal::derive(move || if viewer.is_maximized() { icons::COLLAPSE } else { icons::EXPAND })
                        label=Signal::derive(move || if viewer.is_maximized() { "Show the timeline too" } else { "Maximise the panel" })
                        action=move || { maximized.set(!untrack(|| viewer.is_maximized())); viewer.view.drawer_open.set(true); }
                    />
                    <IconButton
                        glyph=Signal::derive(move || if is_open.get() { icons::DOWN } else { icons::UP })
                        label=Signal::derive(move || if is_open.get() { "Hide the panel (Q)" } else { "Show the panel (Q)" })
                        action=move || viewer.view.drawer_open.update(|open| *open = !*open)
                    />
                </span>
            </div>
            <p class="placeholder preview-note" hidden=move || !is_open.get() || viewer.is_ready()>
                "This is a rough preview of what has been read. Details, search and the table come when loading ends."
            </p>
            {Panel::ALL.into_iter().map(contents).collect_view()}
        </section>
    }
    .into_any()
}
