//! The drawer's tabs, and the switch between the panels of the selected one.

use std::sync::Arc;

use api::units::plural;
use leptos::prelude::*;
use view::panel::{Panel, TABS, Tab};

use crate::{
    actions::panels::show_panel,
    features::panels::panel_info,
    platform::dom,
    state::{session::Session, stores::Stores},
    ui::{commands::panel_commands, widgets::live},
};

/// Jobs go by what the file's users call them.
pub fn titled(session: Session, panel: Panel) -> String {
    let noun = if panel == Panel::Jobs {
        session.trace_info(|trace_info| trace_info.summary.job_noun.clone())
    } else {
        "".into()
    };
    let (first, rest) = noun.split_at_checked(1).unwrap_or_default();
    if noun.is_empty() { panel_info(panel).title.into() } else { plural(&(first.to_ascii_uppercase() + rest)) }
}

/// `scrollIntoView` would scroll the host's page too.
fn reveal_selected(tabs: &web_sys::Element) -> Option<()> {
    let tab = tabs.query_selector("[aria-selected=true]").ok()??.get_bounding_client_rect();
    let room = tabs.get_bounding_client_rect();
    let beyond = (tab.right() + 30.0 - room.right()).max(0.0) + (tab.left() - room.left()).min(0.0);
    tabs.set_scroll_left(tabs.scroll_left() + beyond as i32);
    Some(())
}

fn panel_switch(stores: Stores, panels: Vec<Panel>) -> AnyView {
    let button = |panel: Panel| {
        view! {
            <button aria-pressed=move || (stores.view.panel.get() == panel).to_string() on:click=move |_| show_panel(stores.view, panel)>
                {move || titled(stores.session, panel)}
            </button>
        }
    };
    view! { <div class="panel-switch" role="group" aria-label="Panel">{panels.into_iter().map(button).collect_view()}</div> }.into_any()
}

/// It takes the place of the switch in a narrow viewer, and of the tabs too on a phone.
fn panel_list(Stores { session, view, .. }: Stores, offered: Signal<Vec<Panel>>) -> AnyView {
    let option = move |panel: Panel| view! { <option value=panel.name() prop:selected=move || view.panel.get() == panel>{titled(session, panel)}</option> };
    let choose =
        move |event| Panel::named(&event_target_value(&event)).into_iter().for_each(|panel| show_panel(view, panel));
    view! { <select class="button panel-list" aria-label="Panel" on:change=choose>{move || offered.get().into_iter().map(option).collect_view()}</select> }.into_any()
}

pub fn tabs(stores: Stores, is_open: Signal<bool>) -> AnyView {
    let (session, view) = (stores.session, stores.view);
    let offered = Memo::new(move |_| {
        let is_offered = |&panel: &Panel| (panel_info(panel).is_available)(session, view) || view.panel.get() == panel;
        TABS.map(|Tab(_, panels)| panels.iter().copied().filter(is_offered).collect::<Vec<_>>())
    });
    let latest = StoredValue::new([None; TABS.len()]);
    Effect::new(move || latest.write_value()[view.panel.get().tab()] = Some(view.panel.get()));
    let tab = move |(index, Tab(title, _)): (usize, &Tab)| {
        let show = move |_| {
            let panels = offered.read_untracked()[index].clone();
            // The first tab is the way back to the findings.
            let last = latest.get_value()[index].filter(|panel| index > 0 && panels.contains(panel));
            last.or(panels.first().copied()).into_iter().for_each(|panel| show_panel(view, panel));
        };
        let is_selected = move || is_open.get() && view.panel.get().tab() == index;
        view! {
            <button role="tab" hidden=move || offered.read()[index].is_empty() aria-selected=move || is_selected().to_string() on:click=show>{*title}</button>
        }
    };
    let list = panel_commands(move || {
        let command = |panel| {
            (
                untrack(|| titled(session, panel)),
                Arc::new(move || show_panel(view, panel)) as Arc<dyn Fn() + Send + Sync>,
            )
        };
        offered.get_untracked().into_iter().flatten().map(command).collect()
    });
    // In a narrow viewer the tabs scroll.
    let root_size = dom::size_of(stores.elements.root);
    Effect::new(move || {
        _ = (view.panel.get(), session.is_ready(), root_size.get());
        request_animation_frame(move || {
            _ = list.try_get_untracked().flatten().map(|element| reveal_selected(&element))
        });
    });
    let siblings = Memo::new(move |_| {
        Some(offered.read()[view.panel.get().tab()].clone()).filter(|panels| panels.len() > 1 && is_open.get())
    });
    view! {
        <div role="tablist" aria-label="Panels" node_ref=list>{TABS.iter().enumerate().map(tab).collect_view()}</div>
        {live(move || Vec::from_iter(siblings.get().map(|panels| panel_switch(stores, panels))))}
        {panel_list(stores, Signal::derive(move || offered.read().concat()))}
        <span class="spacer" />
    }
    .into_any()
}
