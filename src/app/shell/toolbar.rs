//! The bar along the top.

use api::{
    expr::ExpressionRole,
    search::CountMatchesRequest,
    trace::{Metric, Severity, TraceSummary},
};
use leptos::prelude::*;
use view::{
    state::Panel,
    units::{counted, duration, named_amount},
};

use super::search::SearchBox;
use crate::{
    appearance::full_screen_button,
    expression::expression_box,
    follow::QueryResource,
    icons::{self, Icon, IconButton},
    menus::Menu,
    state::Viewer,
    widgets::{corner_of, live},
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
    let [size, count] = match (summary.has_timeline, summary.is_only_weighed()) {
        (false, _) => [weight, count],
        (true, true) => [length, weight],
        (true, false) => [length, count],
    };
    let part =
        summary.diagnostics.iter().any(|diagnostic| diagnostic.is_early_end()).then(|| "only the first part".into());
    [part, size, count].into_iter().flatten().collect()
}

fn menu_button(
    viewer: Viewer,
    glyph: icons::Glyph,
    label: &'static str,
    title: &'static str,
    menu: fn() -> Menu,
) -> AnyView {
    let is_hidden = move || !viewer.is_ready() || matches!(menu(), Menu::Rows) && !viewer.has_timeline();
    view! {
        <button class="button" title=title aria-label=label hidden=is_hidden on:click=move |event| viewer.open_menu(corner_of(&event), menu())>
            <Icon glyph />
            <span class="wide-only">{label}</span>
        </button>
    }
    .into_any()
}

#[component]
pub fn Toolbar(viewer: Viewer, matches: QueryResource<CountMatchesRequest>) -> impl IntoView {
    let name = move || viewer.title();
    let facts = move || {
        viewer.trace_info(
            |trace_info| if viewer.is_ready() { contents(&trace_info.summary) } else { vec!["preview".into()] },
        )
    };
    let notes = move || viewer.trace_info(|trace_info| trace_info.summary.diagnostics.len());
    let warns = move || {
        viewer.trace_info(|trace_info| {
            trace_info.summary.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Warning)
        })
    };
    let all_arrows = viewer.view.all_arrows;
    let (appearance, scope) = (viewer.appearance, viewer.view.scope);
    let filter = Signal::derive(move || scope.with(|scope| scope.filter.clone()));
    let apply = Callback::new(move |filter| scope.update(|scope| scope.filter = filter));
    let step = move |forward, glyph: icons::Glyph, label: &'static str| {
        let disabled = Signal::derive(move || !viewer.can_go(forward));
        view! { <IconButton glyph label disabled action=move || viewer.go(forward) /> }
    };
    view! {
        <header class="toolbar">
            <span class="brand">
                <img src=format!("data:image/svg+xml,{}", js_sys::encode_uri_component(include_str!("../../../assets/icon.svg"))) alt="" />
                <span>"Spanloom"</span>
            </span>
            <button class="button open" title="Open a file (Ctrl+O)" aria-label="Open a file" on:click=move |_| viewer.pick_file()>
                <Icon glyph=icons::FOLDER />
                <span class="wide-only">"Open"</span>
            </button>
            <span class="file" class:compared=move || viewer.sides().get(1).is_some()>
                <span class="file-name" title=name>{name}</span>
                {live(move || facts().into_iter().map(|text| view! { <span class="file-contents">{text}</span> }.into_any()).collect())}
            </span>
            <span class="history">{step(false, icons::BACK, "Back (Ctrl+Z)")} {step(true, icons::FORWARD, "Forward (Ctrl+Shift+Z)")}</span>
            <div class="finders">
                <SearchBox viewer matches />
                {expression_box(viewer, ExpressionRole::Filter, viewer.filter_input, filter, apply)}
            </div>
            <button
                class="button arrows"
                title="Draw all arrows, not only the selection's"
                aria-label="All arrows"
                hidden=move || !viewer.has_flows()
                aria-pressed=move || all_arrows.get().to_string()
                on:click=move |_| all_arrows.update(|all| *all = !*all)
            >
                <Icon glyph=icons::ARROWS />
                <span>"All arrows"</span>
            </button>
            {menu_button(viewer, icons::ROWS, "Tracks", "Sort threads, hide idle threads, show heat maps or raw timestamps", || Menu::Rows)}
            <button
                class="button"
                class:warning=warns
                title="What was skipped or repaired in this file"
                hidden=move || notes() == 0
                on:click=move |_| viewer.show_panel(Panel::ImportLog)
            >
                {move || warns().then(|| view! { <Icon glyph=icons::WARNING /> })}
                {move || counted(notes() as u64, "diagnostic")}
            </button>
            {menu_button(viewer, icons::COMPARE, "Compare", "Compare with a baseline, or merge more files", || Menu::Compare)}
            {menu_button(viewer, icons::SHARE, "Share", "Copy a link, or save a file or a picture", || Menu::Share)}
            <span class="theme-switch">
                <IconButton
                    glyph=Signal::derive(move || if appearance.is_dark() { icons::SUN } else { icons::MOON })
                    label=Signal::derive(move || if appearance.is_dark() { "Light theme" } else { "Dark theme" })
                    action=move || appearance.chosen_dark.set(Some(!appearance.is_dark()))
                />
            </span>
            <IconButton glyph=icons::COMMAND label="Find a command (Ctrl+K)" action=move || viewer.open_menu(viewer.under_toolbar(), Menu::Commands) />
            <IconButton glyph=icons::HELP label="Keyboard and mouse (?)" action=move || viewer.help_open.set(true) />
            {full_screen_button(viewer)}
        </header>
    }
    .into_any()
}
