//! The bar above each analysis: the metric, the panel's own controls, and a breadcrumb of all that narrows it.

use std::sync::Arc;

use leptos::prelude::*;
use spanloom::{
    analysis::{Function, Lens, Transform, Visibility},
    model::Metric,
    view::units::{amount, counted, duration, exact_time},
};

use super::{
    comparison::{self, pin_button, pinned_crumbs, side_titles},
    marks::interval_buttons,
    naming::frames_button,
};
use crate::{
    icons::{self, IconButton},
    narrowing::abridged,
    state::{Panel, Viewer},
    widgets::{Action, action, group, heading, live, muted, select, text_button},
};

/// Below this many samples, chance moves a share by several points.
const FEW_SAMPLES: f64 = 100.0;

pub fn bar(viewer: Viewer, controls: Vec<AnyView>, mut actions: Vec<AnyView>) -> AnyView {
    let metric = live(move || {
        let metrics = viewer.outline(|outline| outline.summary.metrics.clone());
        (metrics.len() > 1).then(|| metric_select(viewer, metrics)).into_iter().collect()
    });
    let libraries = live(move || {
        let open: Action = Arc::new(move |at| viewer.pop_up(at, "Libraries", move || libraries(viewer)));
        let has_any = viewer.outline(|outline| !outline.summary.libraries.is_empty());
        has_any.then(|| text_button("Libraries", "Show, hide or cut each library", open)).into_iter().collect()
    });
    let has_code = Memo::new(move |_| viewer.outline(|outline| outline.summary.code.is_known));
    actions.splice(..0, [live(move || Vec::from_iter(has_code.get().then(|| frames_button(viewer)))), libraries]);
    let caution = Signal::derive(move || {
        let samples =
            viewer.outline(|it| it.summary.metrics.iter().find(|it| it.name == Metric::SAMPLES).map(|it| it.total));
        let is_exact =
            |it: &String| [Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU].contains(&&**it);
        let is_sampled = !viewer.measures_slices() && !viewer.view.measures.read().first().is_some_and(is_exact);
        let is_rough = is_sampled && samples.is_some_and(|samples| samples < FEW_SAMPLES);
        if is_rough { "· too few samples for exact shares".into() } else { String::new() }
    });
    let sides = Memo::new(move |_| {
        let panel = viewer.view.panel.get();
        (viewer.is_comparing() && panel != Panel::Events).then(|| (panel, side_titles(viewer)))
    });
    let parts = [metric].into_iter().chain(controls).chain([
        live(move || {
            sides.get().map(|(panel, titles)| comparison::controls(viewer, panel, titles)).unwrap_or_default()
        }),
        live(move || crumbs(viewer)),
        muted(caution),
        group("panel-actions", actions),
    ]);
    group("panel-bar analysis-bar", parts.collect())
}

fn metric_select(viewer: Viewer, metrics: Vec<Metric>) -> AnyView {
    let measures = viewer.view.measures;
    let options =
        metrics.into_iter().map(|it| (it.name.clone(), format!("{} · {}", it.name, amount(it.total, it.unit))));
    let choose = move |name: String| {
        measures.update(|measures| match measures.iter().position(|it| *it == name) {
            Some(place) => measures.swap(0, place),
            None => _ = measures.splice(..measures.len().min(1), [name]),
        });
    };
    let value = Signal::derive(move || measures.read().first().cloned().unwrap_or_default());
    select("Metric".into(), options.collect::<Vec<_>>().into(), value, Callback::new(choose))
}

pub fn crumb(text: String, title: String, remove: Action) -> AnyView {
    view! {
        <li class="crumb" title=title>
            <span>{text}</span>
            <IconButton glyph=icons::CLOSE label="Remove" action=move || remove((0.0, 0.0)) />
        </li>
    }
    .into_any()
}

pub fn range_crumb(viewer: Viewer) -> Option<AnyView> {
    let (range, interval) = (viewer.view.range, viewer.view.range.get()?);
    let title = format!("From {} to {}", exact_time(interval.start), exact_time(interval.end));
    Some(crumb(format!("Range of {}", duration(interval.duration() as f64)), title, action(move || range.set(None))))
}

pub fn crumbs(viewer: Viewer) -> Vec<AnyView> {
    let (lens, range) = (viewer.view.lens, viewer.view.range);
    let (Lens { tracks, groups_off, filter, libraries, transforms, .. }, episodes) =
        (lens.get(), lens.read().episode_pattern());
    let mut crumbs = pinned_crumbs(viewer);
    crumbs.extend(range_crumb(viewer));
    let mut add = |text, title: &str, clear: fn(&mut Lens, usize), place| {
        crumbs.push(crumb(text, title.into(), action(move || lens.update(|lens| clear(lens, place)))));
    };
    if !tracks.is_empty() {
        add(counted(tracks.len() as u64, "track"), "Only the tracks that are ticked", |lens, _| lens.tracks.clear(), 0);
    }
    if !groups_off.is_empty() {
        let text = format!("{} off", counted(groups_off.len() as u64, "process"));
        add(text, "They are switched off in Overview", |lens, _| lens.groups_off.clear(), 0);
    }
    if !episodes.is_empty() {
        let text = format!("{} {episodes}", viewer.outline(|it| it.summary.episode_noun.clone()));
        add(abridged(&text), &text, |lens, _| lens.episodes.clear(), 0);
    }
    if !filter.is_empty() {
        add(abridged(&filter), &filter, |lens, _| lens.filter.clear(), 0);
    }
    for (place, (name, visibility)) in libraries.iter().enumerate() {
        let verb = if *visibility == Visibility::Hidden { "Hide" } else { "API of" };
        add(format!("{verb} {}", abridged(name)), name, |lens, place| _ = lens.libraries.remove(place), place);
    }
    for (place, transform) in transforms.iter().enumerate() {
        let (verb, function) = match transform {
            Transform::Focus(function) => ("Focus", Some(function)),
            Transform::Merge(function) => ("Merge", Some(function)),
            Transform::Drop(function) => ("Drop", Some(function)),
            Transform::CollapseRecursion(function) => ("Collapse", function.as_ref()),
        };
        let name = function.map_or("all recursion", |Function { name, .. }| name);
        add(format!("{verb} {}", abridged(name)), name, |lens, place| _ = lens.transforms.remove(place), place);
    }
    if crumbs.is_empty() {
        return vec![muted("Whole trace".to_owned().into())];
    }
    let buttons = range.get().map(|interval| interval_buttons(viewer, interval));
    [view! { <ol class="crumbs" aria-label="What narrows the view">{crumbs}</ol> }.into_any()]
        .into_iter()
        .chain(buttons)
        .chain(range.get().and_then(|_| pin_button(viewer)))
        .collect()
}

fn libraries(viewer: Viewer) -> Vec<AnyView> {
    const MOST_LISTED: usize = 500;
    const CHOICES: [(&str, Visibility); 3] =
        [("Show", Visibility::Shown), ("Hide", Visibility::Hidden), ("API only", Visibility::Api)];
    let (lens, names) = (viewer.view.lens, viewer.outline(|outline| outline.summary.libraries.clone()));
    let row = |name: &String| {
        let (read, written) = (name.clone(), name.clone());
        let value = Signal::derive(move || {
            let set = lens.with(|lens| lens.libraries.iter().find(|it| it.0 == read).map(|it| it.1));
            CHOICES.iter().find(|it| Some(it.1) == set).unwrap_or(&CHOICES[0]).0.to_owned()
        });
        let choose = move |text: String| {
            CHOICES.iter().filter(|it| it.0 == text).for_each(|it| viewer.set_visibility(&written, it.1))
        };
        let options = CHOICES.map(|it| (it.0.to_owned(), it.0.to_owned())).to_vec();
        group(
            "setting",
            vec![name.clone().into_any(), select(name.clone(), options.into(), value, Callback::new(choose))],
        )
    };
    let more = if names.len() > MOST_LISTED { " Right-click a function for a library that is not listed." } else { "" };
    let help =
        format!("A hidden library is one frame. With its API only, a stack ends where it enters the library.{more}");
    vec![
        heading("Libraries"),
        group("settings", names.iter().take(MOST_LISTED).map(row).collect()),
        muted(help.into()),
        text_button("Show all", "", action(move || lens.update(|lens| lens.libraries.clear()))),
    ]
}
