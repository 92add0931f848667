//! The details of the selected event.

pub mod args;
mod launch;
mod name_arg;
mod relatives;
mod wakeup;

use api::{
    events::{Connection, EventDetails, EventKind, EventSummary},
    flows::PathTarget,
    search::Direction,
    trace::{EventId, FlowKind, Interval},
    units::{duration, exact_time, microseconds, value},
    waits::{WakeupDetails, WakeupRequest},
};
use leptos::prelude::*;
use view::rows::shown_name;

use self::{
    args::Args,
    relatives::{relative, relatives},
};
use crate::{
    actions::{
        panels::{show_path, show_waits},
        select::move_selection,
    },
    features::{
        common::{marks::interval_buttons, stack::frame},
        timeline::filmstrip::image,
    },
    state::{
        derived::shown_clock,
        moves::Move,
        resource::{OnNewRequest, QueryResource},
        session::Session,
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        icons::{self, IconButton},
        widgets::{Swatch, action, group, live, placeholder, text_button},
    },
};

pub fn selection_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let wakeup = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let summary = view.selection.get().filter(|_| shown.get())?.summary.clone();
        matches!(summary.kind, EventKind::Sched { .. }).then_some(WakeupRequest(summary.id))
    })
    .marking_busy();
    let range = Memo::new(move |_| view.range.get().filter(|_| view.selection.read().is_none()));
    live(move || {
        vec![match (range.get(), view.selection.get()) {
            (_, Some(details)) => selected(stores, &details, wakeup.latest().as_deref().and_then(Option::as_ref)),
            (Some(range), None) => selected_range(stores, range),
            (None, None) => {
                placeholder("Click a slice for its details, or drag across the timeline to measure a range.".into())
            }
        }]
    })
}

fn fact_list(facts: Vec<(&'static str, String)>) -> AnyView {
    let fact = |(term, text)| view! { <dt>{term}</dt> <dd>{text}</dd> };
    view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> }.into_any()
}

pub fn moment(session: Session, view: ViewSignals, time: i64) -> String {
    shown_clock(session, view).map_or_else(|| exact_time(time), |clock| clock.moment(time))
}

fn is_derived(session: Session, event: EventId) -> bool {
    session.trace_info(|info| info.tracks().any(|track| track.id == event.track && track.is_derived))
}

fn selected_range(stores: Stores, range: Interval) -> AnyView {
    let facts = vec![
        ("Duration", exact_time(range.duration())),
        ("Start", moment(stores.session, stores.view, range.start)),
        ("End", moment(stores.session, stores.view, range.end)),
    ];
    let actions = group("panel-actions", vec![interval_buttons(stores, range)]);
    vec![
        group("panel-bar", vec![view! { <h2>"Range"</h2> }.into_any(), actions]),
        group("selection-columns", vec![fact_list(facts)]),
    ]
    .into_any()
}

fn facts(
    session: Session,
    view: ViewSignals,
    EventDetails { summary, category, function, group, clock_time, .. }: &EventDetails,
) -> Vec<(&'static str, String)> {
    let (length, is_span) = (summary.interval.duration(), session.trace_info(|info| info.summary.has_calls));
    let mut facts = match summary.kind {
        EventKind::Slice { self_time, unfinished } => {
            let share =
                if length > 0 { format!(" ({:.1}%)", 100.0 * self_time as f64 / length as f64) } else { String::new() };
            vec![
                ("Duration", format!("{}{}", if unfinished { "at least " } else { "" }, exact_time(length))),
                (
                    "Self time",
                    if is_derived(session, summary.id) { String::new() } else { exact_time(self_time) + &share },
                ),
                ("Start", moment(session, view, summary.interval.start)),
                ("End", if unfinished { "never".into() } else { moment(session, view, summary.interval.end) }),
            ]
        }
        EventKind::Sched { state, is_open } => vec![
            ("State", state.map_or("", |state| state.name()).into()),
            ("Duration", format!("{}{}", if is_open { "at least " } else { "" }, exact_time(length))),
            ("Start", moment(session, view, summary.interval.start)),
            ("End", moment(session, view, summary.interval.end)),
        ],
        EventKind::Instant => vec![("Time", moment(session, view, summary.interval.start))],
        EventKind::Point { value: now, change } => {
            let change = change.map(|change| format!("{}{}", if change > 0.0 { "+" } else { "" }, value(change)));
            vec![
                ("Value", value(now)),
                ("Change", change.unwrap_or_default()),
                ("Time", moment(session, view, summary.interval.start)),
            ]
        }
    };
    facts.extend([
        (
            "Category",
            if let EventKind::Sched { state: Some(_), .. } = summary.kind { String::new() } else { category.clone() },
        ),
        (
            "Source",
            function
                .as_ref()
                .and_then(|function| function.location.as_ref())
                .map(|place| place.describe())
                .unwrap_or_default(),
        ),
        ("Track", if is_span { String::new() } else { summary.track.clone() }),
        (
            if matches!(summary.kind, EventKind::Sched { .. }) {
                "Group"
            } else if is_span {
                "Service"
            } else {
                "Process"
            },
            group.clone(),
        ),
        ("Timestamp", format!("{} µs", microseconds(*clock_time))),
    ]);
    facts.retain(|(_, text)| !text.is_empty());
    facts
}

fn selected(stores: Stores, details: &EventDetails, wakeup: Option<&WakeupDetails>) -> AnyView {
    let EventDetails { summary, args, parent, children, child_count, incoming, outgoing, .. } = details;
    let (interval, is_unfinished) =
        (summary.interval, matches!(summary.kind, EventKind::Slice { unfinished: true, .. }));
    let with_length = |summary: &EventSummary| relative(stores, summary, duration(summary.interval.duration() as f64));
    let flows = |heading, connections: &[Connection], total| {
        let line = |connection: &Connection| {
            if !matches!(connection.kind, FlowKind::Flow | FlowKind::Dependency) {
                return relative(
                    stores,
                    &EventSummary { name: connection.other.track.clone(), ..connection.other.clone() },
                    connection.name.clone(),
                );
            }
            let is_named = connection.kind == FlowKind::Flow
                && !connection.name.is_empty()
                && connection.name != connection.other.name;
            let via = if is_named { format!("{} · ", connection.name) } else { String::new() };
            let time = if connection.kind == FlowKind::Flow {
                connection.to_time - connection.from_time
            } else {
                connection.other.interval.duration()
            };
            relative(stores, &connection.other, format!("{via}{} · {}", connection.other.track, duration(time as f64)))
        };
        relatives(
            heading,
            connections.iter().filter(|connection| !connection.kind.is_to_child()).map(line).collect(),
            total,
            "earliest",
        )
    };
    let is_sched = matches!(summary.kind, EventKind::Sched { .. });
    let [title_in, title_out] = match incoming.iter().chain(outgoing).next() {
        Some(Connection { kind: FlowKind::Dependency, .. }) => ["Inputs from", "Used by"],
        _ if is_sched => ["Wakeups in", "Wakeups out"],
        _ => ["Flows in", "Flows out"],
    };
    let lists = [
        flows(title_in, incoming, details.incoming_count).filter(|_| wakeup.is_none()),
        flows(title_out, outgoing, details.outgoing_count),
        relatives("Parent", parent.iter().map(with_length).collect(), 0, ""),
        relatives("Children", children.iter().map(with_length).collect(), *child_count, "longest"),
    ];
    let has_args = (!args.nodes.is_empty() || args.cut_short) && wakeup.is_none();
    let has_stack = !details.stack.is_empty();
    let label = (has_args && matches!(summary.kind, EventKind::Slice { .. }))
        .then(|| name_arg::name_arg_select(stores.view, details));
    let mut facts = facts(stores.session, stores.view, details);
    facts.splice(1..1, wakeup.and_then(|wakeup| Some(("CPU", wakeup.cpu?.to_string()))));
    let why = wakeup.and_then(|wakeup| wakeup.track).map(|track| {
        text_button(
            "Why it waited",
            "Show this thread's time breakdown",
            action(move || show_waits(stores.view, track)),
        )
    });
    let path_target = PathTarget { track: summary.id.track, time: interval.end, row: Some(summary.id.row) };
    let has_path = stores.session.has_flows()
        && !is_derived(stores.session, summary.id)
        && !matches!(summary.kind, EventKind::Point { .. });
    let path = has_path.then(|| {
        text_button("Critical path", "Highlight what led to its end", action(move || show_path(stores, path_target)))
    });
    view! {
        <header class="panel-bar">
            <Swatch appearance=stores.appearance color=summary.color />
            <h2 class="selection-name">{shown_name(&summary.name)}</h2>
            {details.warning.map(|warning| view! { <span class="tag" title=warning.explanation()>{warning.title()}</span> })}
            {is_unfinished.then(|| view! { <span class="tag" title="The trace ends before this slice does">"unfinished"</span> })}
            <span class="panel-actions">
                {why}
                {path}
                <IconButton glyph=icons::LEFT label="Previous in the row (,)" action=move || move_selection(stores, Move::Neighbour(Direction::Backward)) />
                <IconButton glyph=icons::RIGHT label="Next in the row (.)" action=move || move_selection(stores, Move::Neighbour(Direction::Forward)) />
                {interval_buttons(stores, interval)}
            </span>
        </header>
        <div class="selection-columns">
            {fact_list(facts)}
            {wakeup.map(|wakeup| wakeup::sections(stores, wakeup, summary.id))}
            {details.image.as_deref().map(|jpeg| view! { <section>{image(jpeg)}</section> })}
            {has_stack.then(|| view! { <section><h3>"Stack"</h3><ol class="frames" aria-label="Stack">{details.stack.iter().map(|own| frame(stores, own.clone())).collect_view()}</ol></section> })}
            {launch::launch_section(stores, summary)}
            {has_args.then(|| view! { <section><h3 class="args-heading">"Args"</h3>{label}<Args stores tree=args.clone() starts_folded=has_stack /></section> })}
            {lists.iter().any(Option::is_some).then(|| view! { <section>{lists}</section> })}
        </div>
    }
    .into_any()
}
