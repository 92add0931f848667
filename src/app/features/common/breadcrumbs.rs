//! The breadcrumb of all that narrows a panel.

use api::{
    query::{Comparison, Extent, Function, Scope, Transform, Visibility, pattern},
    search::SearchQuery,
    units::{counted, duration, exact_time},
};
use leptos::prelude::*;
use view::panel::Panel;

use super::marks::interval_buttons;
use crate::{
    actions::{
        compare::{pin_extent, pinnable_extent, unpin_extent},
        select::search_for,
    },
    state::{session::Session, stores::Stores, view::ViewSignals},
    ui::{
        icons::{self, IconButton},
        names::abridged,
        widgets::{Action, action, remark, text_button},
    },
};

pub fn crumb(text: String, title: String, remove: Action) -> AnyView {
    view! {
        <li class="crumb" title=title>
            <span>{text}</span>
            <IconButton glyph=icons::CLOSE label="Remove" action=move || remove((0.0, 0.0)) />
        </li>
    }
    .into_any()
}

fn range_crumb(view: ViewSignals) -> Option<AnyView> {
    let (range, interval) = (view.range, view.range.get()?);
    let title = format!("From {} to {}", exact_time(interval.start), exact_time(interval.end));
    Some(crumb(format!("Range of {}", duration(interval.duration() as f64)), title, action(move || range.set(None))))
}

fn count_hidden_tracks(view: ViewSignals, counts: bool) -> Action {
    action(move || view.arrangement.update(|arrangement| arrangement.counts_hidden_tracks = counts))
}

fn track_filter_crumb(view: ViewSignals) -> Option<AnyView> {
    let filter = Some(view.counted_track_filter()).filter(|filter| !filter.is_empty())?;
    let title = "Only the tracks that are shown count. Remove this to count the hidden ones too.";
    Some(crumb(format!("Tracks: {}", abridged(&filter)), title.into(), count_hidden_tracks(view, true)))
}

fn count_only_shown_button(view: ViewSignals) -> Option<AnyView> {
    let counts_hidden =
        view.arrangement.with(|arrangement| arrangement.counts_hidden_tracks && !arrangement.filter.trim().is_empty());
    counts_hidden.then(|| {
        text_button(
            "With hidden tracks",
            "Click to count only the tracks that are shown",
            count_hidden_tracks(view, false),
        )
    })
}

/// For a panel that follows the range, and nothing else of the scope.
pub fn range_crumbs(view: ViewSignals) -> Option<AnyView> {
    range_crumb(view).map(|crumb| view! { <ol class="crumbs">{crumb}</ol> }.into_any())
}

pub fn crumbs(stores: Stores) -> Vec<AnyView> {
    let scope = stores.view.scope;
    let (Scope { tracks, groups_off, filter, libraries, transforms, .. }, jobs) =
        (scope.get(), scope.read().job_pattern());
    let mut crumbs = pinned_crumbs(stores.session, stores.view);
    crumbs.extend(range_crumb(stores.view));
    let mut add = |text, title: &str, clear: fn(&mut Scope, usize), place| {
        crumbs.push(crumb(text, title.into(), action(move || scope.update(|scope| clear(scope, place)))));
    };
    if !tracks.is_empty() {
        add(counted(tracks.len() as u64, "track"), "Only the checked tracks", |scope, _| scope.tracks.clear(), 0);
    }
    if !groups_off.is_empty() {
        let text = format!("{} off", counted(groups_off.len() as u64, "process"));
        add(text, "These processes are disabled in Details", |scope, _| scope.groups_off.clear(), 0);
    }
    if !jobs.is_empty() {
        let text = format!("{} {jobs}", stores.session.trace_info(|trace_info| trace_info.summary.job_noun.clone()));
        add(abridged(&text), &text, |scope, _| scope.jobs.clear(), 0);
    }
    if !filter.is_empty() {
        add(abridged(&filter), &filter, |scope, _| scope.filter.clear(), 0);
    }
    for (place, (name, visibility)) in libraries.iter().enumerate() {
        let verb = if *visibility == Visibility::Hidden { "Hide" } else { "API of" };
        add(format!("{verb} {}", abridged(name)), name, |scope, place| _ = scope.libraries.remove(place), place);
    }
    for (place, transform) in transforms.iter().enumerate() {
        let (verb, function) = match transform {
            Transform::Focus(function) => ("Focus", Some(function)),
            Transform::Merge(function) => ("Merge", Some(function)),
            Transform::Drop(function) => ("Drop", Some(function)),
            Transform::CollapseRecursion(function) => ("Collapse", function.as_ref()),
        };
        let name = function.map_or("all recursion", |Function { name, .. }| name);
        add(format!("{verb} {}", abridged(name)), name, |scope, place| _ = scope.transforms.remove(place), place);
    }
    crumbs.extend(track_filter_crumb(stores.view));
    let sought = stores.view.name_search();
    if !sought.is_empty()
        && matches!(stores.view.panel.get(), Panel::Table | Panel::Events | Panel::Build | Panel::Jobs)
    {
        crumbs.push(crumb(
            format!("Search: {}", abridged(&sought)),
            sought,
            action(move || search_for(stores.view, stores.moves, SearchQuery::default())),
        ));
    }
    let hidden = count_only_shown_button(stores.view);
    if crumbs.is_empty() {
        return vec![hidden.unwrap_or_else(|| remark("Whole trace"))];
    }

    [view! { <ol class="crumbs" aria-label="Active filters">{crumbs}</ol> }.into_any()]
        .into_iter()
        .chain(hidden)
        .chain(range_buttons(stores))
        .collect()
}

fn range_buttons(stores: Stores) -> Vec<AnyView> {
    let Some(range) = stores.view.range.get() else { return Vec::new() };
    [interval_buttons(stores, range)].into_iter().chain(pin_button(stores.view)).collect()
}

/// For a panel that follows the range and the comparison, and nothing else.
pub fn extent_crumbs(stores: Stores) -> Vec<AnyView> {
    let crumbs: Vec<_> =
        pinned_crumbs(stores.session, stores.view).into_iter().chain(range_crumb(stores.view)).collect();
    let list = (!crumbs.is_empty()).then(|| view! { <ol class="crumbs">{crumbs}</ol> }.into_any());
    list.into_iter().chain(range_buttons(stores)).collect()
}

fn pinned_crumbs(session: Session, view: ViewSignals) -> Vec<AnyView> {
    let (pinned, noun) =
        (view.comparison.get().pinned, session.trace_info(|trace_info| trace_info.summary.job_noun.clone()));
    let describe = |(place, Extent { range, jobs }): (usize, &Extent)| {
        let what = match range {
            Some(range) => format!("range of {}", duration(range.duration() as f64)),
            None if jobs.is_empty() => "whole trace".into(),
            None => format!("{noun} {}", pattern(jobs)),
        };
        let text = format!("{}: {what}", Comparison::pinned_title(place, pinned.len()));
        crumb(text, "The selection is compared with this baseline".into(), action(move || unpin_extent(view, place)))
    };
    pinned.iter().enumerate().map(describe).collect()
}

pub fn pin_button(view: ViewSignals) -> Option<AnyView> {
    let extent = pinnable_extent(view).filter(|_| view.comparison.read().pinned.is_empty())?;
    Some(text_button(
        "Use as baseline",
        "Compare what you select next with this",
        action(move || pin_extent(view, extent.clone())),
    ))
}
