//! The names of the groups and tracks in view, and the scrolling of their list.

use std::hash::Hash;

use api::{
    trace::{FileSettings, GroupInfo, TraceInfo, TrackId, TrackKind},
    units::{count, counted, extent},
};
use foldhash::HashSet;
use leptos::{html::Div, prelude::*};
use view::{
    layout::{Entry, FOLDED_ROWS, Form, PlacedTrack},
    panel::Panel,
};
use web_sys::Element;

use super::stage::{BUSY_THREADS, TimelineContext, near_idle_title};
use crate::{
    actions::{
        panels::{show_panel, show_waits},
        scope::toggle_track,
        sql::remove_query_track,
    },
    platform::dom::px,
    state::{elements::Elements, view::ViewSignals},
    ui::{
        commands::{command, name_command_group},
        icons::{self, Icon, IconButton},
    },
};

/// `pane` is an index into [`view::viewport::Viewport::panes`].
#[component]
pub fn TrackList(stage: TimelineContext, pane: usize, scroll: RwSignal<f64>) -> impl IntoView {
    let (stores, scroller, is_pinned) = (stage.stores, NodeRef::<Div>::new(), pane == 0);
    let frame = Memo::new(move |_| {
        let viewport = stage.viewport.get();
        let pane = &viewport.panes()[pane];
        (pane.height, pane.scroll)
    });
    let entries =
        Memo::new(move |_| (stores.session.generation.get(), stage.viewport.get().panes()[pane].entries().to_vec()));
    let list_height = Memo::new(move |_| {
        stage.layout.with(|layout| if is_pinned { layout.pinned.height() } else { layout.main.height() })
    });
    // The view keeps a position past the end, since the list may only not have its final size yet. But when the user
    // shortens the list, the place that it jumps to is the new position.
    Effect::new(move |before: Option<(u32, f64, f64)>| {
        let now @ (generation, wanted, height) = (stores.session.generation.get(), scroll.get(), list_height.get());
        if before.is_some_and(|(old_generation, old_wanted, old_height)| {
            (old_generation, old_wanted) == (generation, wanted) && height < old_height
        }) {
            scroll.set(frame.get_untracked().1);
        }
        now
    });
    let is_catching_up = StoredValue::new(false);
    let is_elsewhere =
        move |scroller: &Element| (f64::from(scroller.scroll_top()) - frame.get_untracked().1).abs() >= 1.0;
    Effect::new(move || {
        let (height, _) = frame.get();
        if !is_pinned {
            stores.timeline.max_scroll.set_value((list_height.get() - height).max(0.0));
        }
        if let Some(scroller) = scroller.get().filter(|scroller| is_elsewhere(scroller)) {
            is_catching_up.set_value(true);
            // The list may not have been given its new height yet.
            request_animation_frame(move || {
                scroller.set_scroll_top(frame.get_untracked().1 as i32);
                is_catching_up.set_value(false);
            });
        }
    });
    // The browser also scrolls when the list shrinks, which is not the user's choice.
    let on_scroll = move |_| {
        let scrolled =
            scroller.get_untracked().filter(|scroller| !is_catching_up.get_value() && is_elsewhere(scroller));
        scrolled.inspect(|scroller| scroll.set(scroller.scroll_top().into()));
    };

    let header = move |(_, entry): (u32, Entry)| {
        let trace = stores.session.trace.get_untracked()?;
        let group = trace.trace_info.groups.get(entry.group)?;
        let contents = match entry.track {
            None if let Some(count) = entry.near_idle => near_idle_header(stores.view, count),
            None => group_header(stores.view, entry.group, &trace.trace_info),
            Some(track) if track.id == TrackId::BUSY_THREADS => busy_header(stage),
            Some(PlacedTrack { form: Form::Heat(_), position, .. }) => {
                let track = group.tracks.get(position)?;
                view! { <div class="strip-name name" hidden=entry.height.lt(&11.0)>{track.name.clone()}</div> }
                    .into_any()
            }
            Some(track) => track_header(
                stores.view,
                stores.elements,
                group,
                track,
                stores.view.arrangement.read_untracked().pinned.contains(&track.id),
            )?,
        };
        // The name of a tall track stays in view while its rows scroll.
        let sunk = move || px((frame.get().1 - entry.top).min(entry.height - 44.0).max(0.0));
        Some(view! {
            <div class="entry" class:group=entry.track.is_none() style:top=move || px(entry.top - frame.get().1) style:height=px(entry.height) style:padding-top=sunk>
                {contents}
            </div>
        })
    };
    view! {
        <div
            class="track-list"
            class:pinned=is_pinned
            class:has-more=move || frame.with(|(height, scroll)| height + scroll + 1.0 < list_height.get())
            aria-label=if is_pinned { "Pinned tracks" } else { "Tracks" }
            role="group"
            tabindex="-1"
            node_ref=scroller
            style:height=move || px(frame.get().0)
            on:scroll=on_scroll
        >
            <div style:height=move || px(list_height.get())>
                // Placed by the same signal as the canvas, not by the browser's scrolling, so that the two move as one.
                <div class="entries" style:height=move || px(frame.get().0.min(list_height.get()))>
                    <For
                        each=move || entries.with(|(generation, entries)| entries.iter().map(|&entry| (*generation, entry)).collect::<Vec<_>>())
                        key=|(generation, entry)| (*generation, entry.group, entry.near_idle, entry.track.map(|track| track.id), entry.top as u64, entry.height as u64)
                        children=header
                    />
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn toggle<T: Eq + Hash>(set: &mut HashSet<T>, member: T) {
    if !set.remove(&member) {
        set.insert(member);
    }
}

fn chevron(is_open: impl Fn() -> bool + Send + Sync + 'static) -> impl IntoView {
    view! { <Icon glyph=Signal::derive(move || if is_open() { icons::DOWN } else { icons::RIGHT }) /> }
}

fn group_header(view: ViewSignals, number: usize, trace_info: &TraceInfo) -> AnyView {
    let (arrangement, group) = (view.arrangement, &trace_info.groups[number]);
    let (file_info, is_compared) = (&trace_info.summary.file_infos[group.info_index], trace_info.groups[0].is_baseline);
    let side = if is_compared { FileSettings::side_title(file_info.settings.side) } else { String::new() };
    let file = if trace_info.summary.file_infos.len() > 1 { file_info.title() + " ·" } else { String::new() };
    let is_open = move || arrangement.with(|arrangement| !arrangement.collapsed_groups.contains(&number));
    let tracks = counted(group.tracks.len() as u64, "track");
    view! {
        <button
            class="group-header"
            node_ref=command(group.name.clone(), "Collapse or expand")
            aria-expanded=move || is_open().to_string()
            on:click=move |_| arrangement.update(|arrangement| toggle(&mut arrangement.collapsed_groups, number))
        >
            {chevron(is_open)}
            <span class="side-tag">{side}</span>
            <span class="name">{format!("{file} {}", group.name).trim_start().to_owned()}</span>
            <span class="muted">{group.detail.clone()}</span>
            <span class="muted" hidden=is_open>{tracks}</span>
        </button>
    }
    .into_any()
}

fn near_idle_header(view: ViewSignals, count: usize) -> AnyView {
    let is_open = move || view.arrangement.read().shows_near_idle;
    view! {
        <button
            class="group-header muted"
            node_ref=command("Near-idle tracks", "Collapse or expand")
            aria-expanded=move || is_open().to_string()
            on:click=move |_| view.arrangement.update(|arrangement| arrangement.shows_near_idle ^= true)
        >
            {chevron(is_open)}
            <span class="name">{near_idle_title(count)}</span>
        </button>
    }
    .into_any()
}

fn busy_header(stage: TimelineContext) -> AnyView {
    let hide = move || {
        stage.stores.elements.focus();
        stage.stores.view.arrangement.update(|arrangement| arrangement.shows_busy_threads = false);
    };
    view! {
        <div class="track-header has-waits">
            <span class="fold" />
            <span class="track-title" title="Click to see how parallel the work was" on:click=move |_| show_panel(stage.stores.view, Panel::Parallelism)>
                <span class="track-name"><span class="name">{BUSY_THREADS}</span></span>
                <span class="track-remark muted">{move || extent(0.0, stage.max_busy().into())}</span>
            </span>
            <IconButton glyph=icons::CLOSE label="Hide the busy threads" action=hide />
        </div>
    }
    .into_any()
}

fn track_header(
    view: ViewSignals,
    elements: Elements,
    group: &GroupInfo,
    placed: PlacedTrack,
    is_pinned: bool,
) -> Option<AnyView> {
    let (arrangement, track, id) = (view.arrangement, group.tracks.get(placed.position)?, placed.id);
    let is_astray = is_pinned || arrangement.read_untracked().is_by_flows;
    let is_folded = placed.rows < track.rows;
    let remark = match track.kind {
        TrackKind::Counter { min, max } => Some(extent(min, max)),
        _ if is_folded => Some(format!("{} of {} rows", placed.rows, count(track.rows.into()))),
        TrackKind::Samples => Some("sampled stacks".into()),
        TrackKind::Thread if placed.position > 0 && group.tracks[placed.position - 1].kind == TrackKind::States => {
            Some("slices".into())
        }
        TrackKind::States | TrackKind::Resource => None,
        _ => (is_astray && placed.rows > 1 + u32::from(track.has_wait_marks)).then(|| group.name.clone()),
    };
    name_command_group(track.name.clone());
    let fold_button = (track.rows > FOLDED_ROWS + u32::from(track.has_wait_marks && !is_folded)).then(|| {
        view! {
            <IconButton
                glyph=if is_folded { icons::RIGHT } else { icons::DOWN }
                label=if is_folded { "Show all rows" } else { "Show only the first rows" }
                action=move || {
                    elements.focus();
                    arrangement.update(|arrangement| toggle(&mut arrangement.folded_tracks, id));
                }
            />
        }
    });
    let toggle_pin = move || {
        elements.focus();
        arrangement.update(|arrangement| {
            if is_pinned { arrangement.pinned.retain(|&other| other != id) } else { arrangement.pinned.push(id) }
        });
    };
    let (name, detail, remark) = match track.subject.split_once("://") {
        Some((_, address)) => {
            (address.trim_end_matches('/'), "", remark.or(Some(format!("{} {}", track.name, track.detail))))
        }
        None => (&*track.name, &*track.detail, remark),
    };
    // One row has no room for a second line.
    let has_one_line =
        placed.rows <= 1 && matches!(track.kind, TrackKind::Thread | TrackKind::Samples) && track.subject.is_empty();
    let (detail, remark) = match remark.as_deref() {
        Some(remark) if has_one_line => (remark, None),
        remark => (detail, remark.map(String::from)),
    };
    let (stem, ending) = name.split_at(name.char_indices().nth_back(2).map_or(0, |(at, _)| at));
    let is_checked = Signal::derive(move || view.scope.with(|scope| scope.tracks.contains(&id)));
    let checkbox = (!matches!(track.kind, TrackKind::Counter { .. } | TrackKind::Resource) && !id.is_of_query()).then(|| {
        let label = Signal::derive(move || if is_checked.get() { "Stop limiting the analysis to this track" } else { "Limit the analysis to this track" });
        view! { <span class="pin" class:checked=is_checked><IconButton glyph=icons::CHECK label action=move || toggle_track(view, id) /></span> }
    });
    let last_button = if id.is_of_query() {
        let name = StoredValue::new(track.name.clone());
        let remove = move || {
            elements.focus();
            remove_query_track(view, &name.read_value());
        };
        view! { <IconButton glyph=icons::CLOSE label="Remove this track" action=remove /> }.into_any()
    } else {
        let label = if is_pinned { "Unpin" } else { "Pin to the top" };
        view! { <span class="pin"><IconButton glyph=icons::PIN label action=toggle_pin /></span> }.into_any()
    };
    let has_waits = track.kind == TrackKind::States;
    let is_waiter = move || view.waiting_thread.get() == Some(id) && view.panel.get() == Panel::Waits;
    let hint = if has_waits { "\nClick to see why it waited" } else { "" };
    let header = view! {
        <div class="track-header" class:lanes=track.kind == TrackKind::Lanes class:has-waits=has_waits class:waiter=is_waiter class:is-pinned=is_pinned>
            <span class="fold">{fold_button}</span>
            <span class="track-title" node_ref=if has_waits { command("Why it waited", "") } else { NodeRef::new() } title=format!("{} {} {}\n{} {}{hint}", track.name, track.detail, track.subject, group.name, group.detail) on:click=move |_| if has_waits { show_waits(view, id) }>
                <span class="track-name">
                    <span class="name" role="img" aria-label=name.to_owned()><span>{stem.to_owned()}</span><span>{ending.to_owned()}</span></span>
                    <span class="muted">{detail.to_owned()}</span>
                </span>
                <span class="track-remark muted">{remark}</span>
            </span>
            {checkbox}
            {last_button}
        </div>
    };
    Some(header.into_any())
}
