//! Why a thread waited: the list to choose one from, then its time breakdown and its two flame graphs.

mod breakdown;
mod caution;
mod threads;

use api::{
    trace::{Diagnostic, TrackId},
    waits::FlameStyle,
};
use leptos::prelude::*;
use view::{rows::shown_name, state::WaitView};

use self::caution::caution;
use super::flame;
use crate::{
    features::common::breadcrumbs::range_crumbs,
    state::{
        derived::wait_query,
        resource::{OnNewRequest, QueryResource},
        session::Session,
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{action, checkbox, group, live, placeholder, switches, text_button},
};

const VIEWS: [(WaitView, &str, &str); 3] = [
    (WaitView::Breakdown, "Time breakdown", "The threads and resources it waited for"),
    (WaitView::InOrder, "In time order", "Its stacks over the visible range, with its wakers' stacks under its sleeps"),
    (WaitView::Merged, "Merged", "The same stacks across threads, with equal ones merged"),
];

fn controls(session: Session, view: ViewSignals, track: TrackId) -> Vec<AnyView> {
    let (view, (name, detail)) = (view, session.track_name(track).unwrap_or_default());
    let option = |label: &str, field: fn(&mut FlameStyle) -> &mut bool| {
        let is_checked = Signal::derive(move || *field(&mut view.flame_style.get()));
        checkbox(label.into(), is_checked, action(move || view.flame_style.update(|style| *field(style) ^= true)))
    };
    let mut controls = vec![
        text_button("‹ Threads", "Choose another thread", action(move || view.waiting_thread.set(None))),
        view! { <h2>{shown_name(&name)} " " <span class="muted">{detail}</span></h2> }.into_any(),
        switches(&VIEWS, move || view.wait_view.get(), move |wait_view| view.wait_view.set(wait_view)),
    ];
    if view.wait_view.get() != WaitView::Breakdown {
        controls.push(option("Kernel frames", |style| &mut style.has_kernel_frames));
    }
    if view.wait_view.get() == WaitView::Merged {
        controls.push(option("Merge threads with the same name", |style| &mut style.merges_threads));
    }
    controls
}

pub fn waits_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let scene_options = Memo::new(move |_| view.waiting_thread.get().map(|_| view.wait_view.get()));
    let shows =
        move |wanted: fn(Option<WaitView>) -> bool| Signal::derive(move || shown.get() && wanted(scene_options.get()));
    let [list, time_breakdown, graph] = [
        |view: Option<_>| view.is_none(),
        |view| view == Some(WaitView::Breakdown),
        |view| view > Some(WaitView::Breakdown),
    ]
    .map(shows);
    let blame = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        wait_query(stores.view).filter(|_| time_breakdown.get())
    })
    .marking_busy();
    let (flame, flame_actions) = flame::graph(stores, graph);

    let only_if = |is_shown: Signal<bool>, part: AnyView| {
        view! { <div class="alternative" hidden=move || !is_shown.get()>{part}</div> }.into_any()
    };
    let bar = vec![
        live(move || match view.waiting_thread.get() {
            Some(track) => controls(stores.session, stores.view, track),
            None => vec![view! { <h2>"Choose a thread to see why it waited"</h2> }.into_any()],
        }),
        live(move || Vec::from_iter(range_crumbs(stores.view))),
        group(
            "panel-actions",
            vec![only_if(graph, flame_actions), only_if(time_breakdown, breakdown::save_button(stores.session, blame))],
        ),
    ];
    let has_switches = Signal::derive(move || stores.session.has_switches());
    let whole = vec![
        group("panel-bar analysis-bar", bar),
        live(move || Vec::from_iter(caution(stores, Diagnostic::is_not_system_wide))),
        only_if(list, threads::list(stores, list)),
        only_if(time_breakdown, blame.view("waits", move |analysis| breakdown::body(stores, analysis.as_ref()))),
        only_if(graph, flame),
    ];
    let none = placeholder("This trace has no scheduler events, so it does not say why a thread waited.".into());
    vec![only_if(has_switches, whole.into_any()), only_if(Signal::derive(move || !has_switches.get()), none)].into_any()
}
