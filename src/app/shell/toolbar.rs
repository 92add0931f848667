//! The bar along the top.

use api::{
    expr::ExpressionRole,
    search::CountMatchesRequest,
    trace::{Metric, TraceSummary},
    units::{counted, duration, named_amount},
};
use leptos::prelude::*;
use view::panel::Panel;

use super::{
    appearance::{full_screen_button, switch_theme},
    search::SearchBox,
};
use crate::{
    actions::{
        panels::show_panel,
        undo::{can_go_in_history, go_in_history},
    },
    state::{
        popups::{Menu, Popups},
        resource::QueryResource,
        session::Session,
        stores::Stores,
    },
    ui::{
        commands::command,
        expression::expression_box,
        icons::{self, Icon, IconButton},
        widgets::{corner_of, live},
    },
};

fn contents(summary: &TraceSummary) -> Vec<String> {
    let samples = summary.samples() as u64;
    let counts = [
        (summary.switches, "switch"),
        (if summary.default_metric == Metric::WALL || samples == 0 { summary.slices } else { 0 }, "slice"),
        (samples, "sample"),
        (summary.instants, "instant"),
        (summary.counter_points, "counter value"),
    ];
    let metric = summary.metric(&summary.default_metric).filter(|metric| metric.name != Metric::SAMPLES);
    let weight = metric.map(|metric| named_amount(metric.total, metric.unit, &metric.name));
    let count = counts.into_iter().find(|&(number, _)| number > 0).map(|(number, noun)| counted(number, noun));
    let length = Some(duration(summary.duration as f64));
    // What traced allocations or calls add up to says more than the few marks beside them.
    let [size, count] = match (summary.has_timeline, summary.has_no_time_metric()) {
        (false, _) => [weight, count],
        (true, true) => [length, weight],
        (true, false) => [length, count],
    };
    let part =
        summary.diagnostics.iter().any(|diagnostic| diagnostic.is_early_end()).then(|| "only the first part".into());
    [part, size, count].into_iter().flatten().collect()
}

fn menu_button(
    session: Session,
    popups: Popups,
    glyph: icons::Glyph,
    label: &'static str,
    title: &'static str,
    menu: fn() -> Menu,
) -> AnyView {
    let is_hidden = move || !session.is_ready() || matches!(menu(), Menu::Tracks) && !session.has_timeline();
    view! {
        <button class="button" node_ref=command(label, title) title=title aria-label=label hidden=is_hidden on:click=move |event| popups.open_menu(corner_of(&event), menu())>
            <Icon glyph />
            <span class="wide-only">{label}</span>
        </button>
    }
    .into_any()
}

#[component]
pub fn Toolbar(stores: Stores, matches: QueryResource<CountMatchesRequest>) -> impl IntoView {
    let name = move || stores.session.title();
    let facts = move || {
        stores.session.trace_info(|trace_info| {
            if stores.session.is_ready() { contents(&trace_info.summary) } else { vec!["preview".into()] }
        })
    };
    let diagnostic_count = move || stores.session.trace_info(|trace_info| trace_info.summary.diagnostics.len());
    let warns = move || {
        stores
            .session
            .trace_info(|trace_info| trace_info.summary.diagnostics.iter().any(|diagnostic| diagnostic.is_warning()))
    };
    let all_arrows = stores.view.all_arrows;
    let (appearance, scope) = (stores.appearance, stores.view.scope);
    let filter = Signal::derive(move || scope.with(|scope| scope.filter.clone()));
    let apply = Callback::new(move |filter| scope.update(|scope| scope.filter = filter));
    let step = move |forward, glyph: icons::Glyph, label: &'static str| {
        let disabled = Signal::derive(move || !can_go_in_history(stores.history, stores.loader, forward));
        view! { <IconButton glyph label disabled action=move || go_in_history(stores, forward) /> }
    };
    view! {
        <header class="toolbar">
            <span class="brand">
                <img src=format!("data:image/svg+xml,{}", js_sys::encode_uri_component(include_str!("../../../assets/icon.svg"))) alt="" />
                <span>"Spanloom"</span>
            </span>
            <button class="button open" node_ref=command("Open a file", "Ctrl+O") title="Open a file (Ctrl+O)" aria-label="Open a file" on:click=move |_| stores.elements.pick_file()>
                <Icon glyph=icons::FOLDER />
                <span class="wide-only">"Open"</span>
            </button>
            <span class="file" class:compared=move || stores.session.sides().get(1).is_some()>
                <span class="file-name" title=name>{name}</span>
                {live(move || facts().into_iter().map(|text| view! { <span class="file-contents">{text}</span> }.into_any()).collect())}
            </span>
            <span class="history">{step(false, icons::BACK, "Undo (Ctrl+Z)")} {step(true, icons::FORWARD, "Redo (Ctrl+Shift+Z)")}</span>
            <div class="finders">
                <SearchBox stores matches />
                {expression_box(stores, ExpressionRole::Filter, stores.elements.filter_input, filter, apply)}
            </div>
            <button
                class="button arrows"
                node_ref=command("All arrows", "")
                title="Draw all arrows, not only the selection's"
                aria-label="All arrows"
                hidden=move || !stores.session.has_flows()
                aria-pressed=move || all_arrows.get().to_string()
                on:click=move |_| all_arrows.update(|all| *all = !*all)
            >
                <Icon glyph=icons::ARROWS />
                <span>"All arrows"</span>
            </button>
            {menu_button(stores.session, stores.popups, icons::ROWS, "Tracks", "Sort threads, hide idle threads, show heat maps or raw timestamps", || Menu::Tracks)}
            <button
                class="button"
                class:warning=warns
                title="What was skipped or repaired in this file"
                hidden=move || diagnostic_count() == 0
                on:click=move |_| show_panel(stores.view, Panel::ImportLog)
            >
                {move || warns().then(|| view! { <Icon glyph=icons::WARNING /> })}
                {move || counted(diagnostic_count() as u64, "diagnostic")}
            </button>
            {menu_button(stores.session, stores.popups, icons::COMPARE, "Compare", "Compare with a baseline, or merge more files", || Menu::Compare)}
            {menu_button(stores.session, stores.popups, icons::SHARE, "Share", "Copy a link, or save a file or a picture", || Menu::Share)}
            <span class="theme-switch">
                <IconButton
                    glyph=Signal::derive(move || if appearance.is_dark() { icons::SUN } else { icons::MOON })
                    label=Signal::derive(move || if appearance.is_dark() { "Light theme" } else { "Dark theme" })
                    action=move || switch_theme(appearance)
                />
            </span>
            <IconButton glyph=icons::COMMAND label="Find a command (Ctrl+K)" action=move || stores.popups.open_menu_under_toolbar( Menu::Commands) />
            <IconButton glyph=icons::HELP label="Keyboard and mouse (?)" action=move || stores.popups.help_open.set(true) />
            {full_screen_button(stores.elements, stores.appearance)}
        </header>
    }
    .into_any()
}
