//! The details of the selected event.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, Connection, Details, Direction, EventKind, Goal, Story},
    model::{Interval, LinkKind},
    protocol::StoryOf,
    view::units::{duration, exact_time, microseconds, seconds, value},
};

use super::{
    args::Args,
    marks::interval_buttons,
    relatives::{relative, relatives},
    story,
};
use crate::{
    follow::{Followed, Newer},
    icons::{self, IconButton},
    names::shown_name,
    selecting::Move,
    state::Viewer,
    widgets::{Swatch, action, group, live, placeholder, text_button},
};

pub fn selection_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let view = viewer.view;
    let story = Followed::new(viewer, Newer::Overtakes, move || {
        let brief = view.selection.get().filter(|_| shown.get())?.brief.clone();
        matches!(brief.kind, EventKind::Phase { .. }).then_some(StoryOf(brief.id))
    })
    .holding_up(viewer);
    let range = Memo::new(move |_| view.range.get().filter(|_| view.selection.read().is_none()));
    live(move || {
        vec![match (range.get(), view.selection.get()) {
            (_, Some(details)) => selected(viewer, &details, story.latest().as_deref().and_then(Option::as_ref)),
            (Some(range), None) => selected_range(viewer, range),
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

fn moment(viewer: Viewer, time: i64) -> String {
    viewer.clock().map_or_else(|| exact_time(time), |clock| seconds(clock + time, 9))
}

fn selected_range(viewer: Viewer, range: Interval) -> AnyView {
    let facts = vec![
        ("Duration", exact_time(range.duration())),
        ("Start", moment(viewer, range.start)),
        ("End", moment(viewer, range.end)),
    ];
    let actions = group("panel-actions", vec![interval_buttons(viewer, range)]);
    vec![
        group("panel-bar", vec![view! { <h2>"Range"</h2> }.into_any(), actions]),
        group("selection-columns", vec![fact_list(facts)]),
    ]
    .into_any()
}

fn facts(
    viewer: Viewer,
    Details { brief, category, function, group, clock_time, .. }: &Details,
) -> Vec<(&'static str, String)> {
    let length = brief.interval.duration();
    let mut facts = match brief.kind {
        EventKind::Slice { self_time, unfinished } => {
            let share =
                if length > 0 { format!(" ({:.1}%)", 100.0 * self_time as f64 / length as f64) } else { String::new() };
            vec![
                ("Duration", format!("{}{}", if unfinished { "at least " } else { "" }, exact_time(length))),
                ("Self time", exact_time(self_time) + &share),
                ("Start", moment(viewer, brief.interval.start)),
                ("End", if unfinished { "never".into() } else { moment(viewer, brief.interval.end) }),
            ]
        }
        EventKind::Phase { state, is_open } => vec![
            ("State", state.map_or("", |it| it.name()).into()),
            ("Duration", format!("{}{}", if is_open { "at least " } else { "" }, exact_time(length))),
            ("Start", moment(viewer, brief.interval.start)),
            ("End", moment(viewer, brief.interval.end)),
        ],
        EventKind::Instant => vec![("Time", moment(viewer, brief.interval.start))],
        EventKind::Point { value: now, change } => {
            let change = change.map(|change| format!("{}{}", if change > 0.0 { "+" } else { "" }, value(change)));
            vec![
                ("Value", value(now)),
                ("Change", change.unwrap_or_default()),
                ("Time", moment(viewer, brief.interval.start)),
            ]
        }
    };
    facts.extend([
        (
            "Category",
            if let EventKind::Phase { state: Some(_), .. } = brief.kind { String::new() } else { category.clone() },
        ),
        (
            "Source",
            function.as_ref().and_then(|it| it.place.as_ref()).map(|place| place.describe()).unwrap_or_default(),
        ),
        ("Track", brief.track.clone()),
        (if matches!(brief.kind, EventKind::Phase { .. }) { "Group" } else { "Process" }, group.clone()),
        ("Timestamp", format!("{} µs", microseconds(*clock_time))),
    ]);
    facts.retain(|(_, text)| !text.is_empty());
    facts
}

fn selected(viewer: Viewer, details: &Details, story: Option<&Story>) -> AnyView {
    let Details { brief, args, parent, children, child_count, incoming, outgoing, .. } = details;
    let (interval, is_unfinished) = (brief.interval, matches!(brief.kind, EventKind::Slice { unfinished: true, .. }));
    let with_length = |it: &Brief| relative(viewer, it, duration(it.interval.duration() as f64));
    let flows = |heading, connections: &[Connection], total| {
        let line = |it: &Connection| {
            if !matches!(it.kind, LinkKind::Flow | LinkKind::Dependency) {
                return relative(viewer, &Brief { name: it.other.track.clone(), ..it.other.clone() }, it.name.clone());
            }
            let is_named = it.kind == LinkKind::Flow && !it.name.is_empty() && it.name != it.other.name;
            let via = if is_named { format!("{} · ", it.name) } else { String::new() };
            let time = if it.kind == LinkKind::Flow { it.to_time - it.from_time } else { it.other.interval.duration() };
            relative(viewer, &it.other, format!("{via}{} · {}", it.other.track, duration(time as f64)))
        };
        relatives(
            heading,
            connections.iter().filter(|it| !it.kind.is_to_child()).map(line).collect(),
            total,
            "earliest",
        )
    };
    let is_phase = matches!(brief.kind, EventKind::Phase { .. });
    let [title_in, title_out] = match incoming.iter().chain(outgoing).next() {
        Some(Connection { kind: LinkKind::Dependency, .. }) => ["Inputs from", "Used by"],
        _ if is_phase => ["Links in", "Links out"],
        _ => ["Flows in", "Flows out"],
    };
    let lists = [
        flows(title_in, incoming, details.incoming_count).filter(|_| story.is_none()),
        flows(title_out, outgoing, details.outgoing_count),
        relatives("Parent", parent.iter().map(with_length).collect(), 0, ""),
        relatives("Children", children.iter().map(with_length).collect(), *child_count, "longest"),
    ];
    let has_args = (!args.nodes.is_empty() || args.cut_short) && story.is_none();
    let mut facts = facts(viewer, details);
    facts.splice(1..1, story.and_then(|story| Some(("CPU", story.cpu?.to_string()))));
    let why = story.and_then(|story| story.track).map(|track| {
        text_button("Why it waited", "Account for this thread's time", action(move || viewer.show_waits(track)))
    });
    let goal = Goal { track: brief.id.track, time: interval.end, row: Some(brief.id.row) };
    let has_path = viewer.has_links() && !matches!(brief.kind, EventKind::Point { .. });
    let path = has_path
        .then(|| text_button("Critical path", "Light up what led to its end", action(move || viewer.show_path(goal))));
    view! {
        <header class="panel-bar">
            <Swatch viewer color=brief.color />
            <h2 class="selection-name">{shown_name(&brief.name)}</h2>
            {is_unfinished.then(|| view! { <span class="tag" title="The trace ends before this slice does">"unfinished"</span> })}
            <span class="panel-actions">
                {why}
                {path}
                <IconButton glyph=icons::LEFT label="Previous in the row (,)" action=move || viewer.select(Move::Neighbour(Direction::Backward)) />
                <IconButton glyph=icons::RIGHT label="Next in the row (.)" action=move || viewer.select(Move::Neighbour(Direction::Forward)) />
                {interval_buttons(viewer, interval)}
            </span>
        </header>
        <div class="selection-columns">
            {fact_list(facts)}
            {story.map(|story| story::sections(viewer, story, brief.id))}
            {has_args.then(|| view! { <section><h3>"Args"</h3><Args viewer tree=args.clone() /></section> })}
            {lists.iter().any(Option::is_some).then(|| view! { <section>{lists}</section> })}
        </div>
    }
    .into_any()
}
