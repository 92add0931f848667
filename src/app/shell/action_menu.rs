//! What a right-click offers for a slice, a row, a node or an arg.

use api::{
    events::{EventDetails, EventDetailsRequest, EventKind, EventSummary},
    expr::literal,
    flows::PathTarget,
    query::{Function, RowKey, Transform, Visibility},
    search::Direction,
    trace::EventId,
    units::duration,
};
use leptos::{prelude::*, task::spawn_local};
use view::panel::Panel;
use web_sys::{MouseEvent, MouseEventInit};

use super::compare_menu::alignment_actions;
use crate::{
    actions::{
        copy::copy_or_save,
        panels::{show_path, show_row_in},
        scope::{add_transform, narrow_filter, set_visibility},
        select::{move_selection, search_for},
    },
    state::{
        derived::has_slice_metric, elements::Elements, moves::Move, session::Session, stores::Stores, view::ViewSignals,
    },
    ui::{
        names::abridged,
        popup::menu_item,
        widgets::{Action, action, heading},
    },
};

type Items = Vec<(String, Action)>;

fn row_key_of(name: String, function: Function) -> RowKey {
    let test = format!("name == {}", literal(&function.name));
    RowKey { name, test, function: Some(function), ..RowKey::default() }
}

fn filter_item(view: ViewSignals, text: String, test: String) -> (String, Action) {
    (text, action(move || narrow_filter(view, &test)))
}

fn filters(session: Session, view: ViewSignals, RowKey { name, test, function, .. }: &RowKey) -> Items {
    if test.is_empty() {
        return Vec::new();
    }
    // A test on a name is of the leaf, which for a slice is the slice itself.
    let is_leaf = function.is_some() && !has_slice_metric(session, view);
    let (whose, leave) =
        if is_leaf { ("Focus on self time of ", "Exclude self time") } else { ("Keep only ", "Exclude") };
    // A test on the stack knows only names, so it is not offered for a function that has namesakes.
    let of_stack =
        function.as_ref().map(|function| literal(&function.name)).filter(|name| *test == format!("name == {name}"));
    [
        Some((format!("{whose}{}", abridged(name)), test.clone())),
        of_stack.map(|name| ("Keep stacks with this function".into(), format!("stack == {name}"))),
        Some((leave.into(), format!("!({test})"))),
    ]
    .into_iter()
    .flatten()
    .map(|(text, test)| filter_item(view, text, test))
    .collect()
}

fn filters_of_event(
    session: Session,
    view: ViewSignals,
    EventDetails { summary, category, .. }: &EventDetails,
) -> Items {
    let (length, mut items) = (summary.interval.duration(), Vec::new());
    if !category.is_empty() {
        items.push(filter_item(view, format!("Keep category {category}"), format!("cat == {}", literal(category))));
    }
    if matches!(summary.kind, EventKind::Slice { .. }) && has_slice_metric(session, view) {
        let text = format!("Keep durations of {} or more", duration(length as f64));
        items.push(filter_item(view, text, format!("dur >= {length}ns")));
    }
    items
}

fn transforms(stores: Stores, function: &Function) -> Items {
    let item =
        |text: &str, transform: Transform| (text.into(), action(move || add_transform(stores, transform.clone())));
    let mut items = vec![
        item("Focus on function", Transform::Focus(function.clone())),
        item("Merge function", Transform::Merge(function.clone())),
        item("Drop samples with this function", Transform::Drop(function.clone())),
        item("Collapse recursion", Transform::CollapseRecursion(Some(function.clone()))),
        item("Collapse all recursion", Transform::CollapseRecursion(None)),
    ];
    if let Some(library) = function.location.as_ref().map(|place| &place.library).filter(|library| !library.is_empty())
    {
        for (verb, ending, visibility) in
            [("Hide", "", Visibility::Hidden), ("Collapse", " to its API", Visibility::Api)]
        {
            let (text, library) = (format!("{verb} library {}{ending}", abridged(library)), library.clone());
            items.push((text, action(move || set_visibility(stores.view, &library, visibility))));
        }
    }
    items
}

fn navigation_actions(stores: Stores, subject: &RowKey, function: &Function) -> Items {
    let show_in = |text: &str, panel| {
        let subject = subject.clone();
        (text.to_owned(), action(move || show_row_in(stores.view, stores.elements, panel, &subject)))
    };
    let (sought, name) = (function.clone(), function.name.clone());
    let find = move || {
        search_for(stores.view, stores.moves, sought.clone().into());
        move_selection(stores, Move::Match(Direction::Forward));
    };
    [
        Some(show_in("Show callers and callees", Panel::Callers)),
        stores.session.has_code().then(|| show_in("Show source", Panel::Source)),
        stores.session.has_timeline().then(|| ("Find in timeline".into(), action(find))),
        Some((
            "Copy function name".into(),
            action(move || copy_or_save(stores.notices, name.clone(), "function.txt".into())),
        )),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn path_to(stores: Stores, EventSummary { id, interval, .. }: &EventSummary, time: i64) -> Items {
    let path_target = PathTarget { track: id.track, time: time.clamp(interval.start, interval.end), row: Some(id.row) };
    let item = ("Critical path to this moment".into(), action(move || show_path(stores, path_target)));
    Vec::from_iter(stores.session.has_flows().then_some(item))
}

/// `pointed` is the event that it was asked on, and the moment of that.
pub fn offer(stores: Stores, at: (f64, f64), subject: &RowKey, pointed: Option<(&EventDetails, i64)>) {
    let (function, event) = (subject.function.as_ref(), pointed.map(|(event, _)| event));
    let of_event = event.map(|details| filters_of_event(stores.session, stores.view, details)).unwrap_or_default();
    let sections = [
        ("Flows", pointed.map(|(details, time)| path_to(stores, &details.summary, time))),
        ("Filter", Some([filters(stores.session, stores.view, subject), of_event].concat())),
        ("Transform", function.map(|function| transforms(stores, function))),
        ("More", function.map(|function| navigation_actions(stores, subject, function))),
        ("Files", event.map(|details| alignment_actions(stores, &details.summary))),
    ];
    let sections: Vec<(_, Items)> = sections
        .into_iter()
        .filter_map(|(title, items)| Some((title, items.filter(|items| !items.is_empty())?)))
        .collect();
    if !sections.is_empty() {
        stores.popups.pop_up(at, "Actions", move || {
            let item = |(text, action): &(String, Action)| menu_item(stores.popups, text.clone(), action.clone());
            let section = |(title, items): &(&'static str, Items)| {
                [heading(title)].into_iter().chain(items.iter().map(item)).collect::<Vec<_>>()
            };
            sections.iter().flat_map(section).collect()
        });
    }
}

/// `time` is the moment of it that is meant.
pub fn offer_for_event(stores: Stores, at: (f64, f64), id: EventId, time: i64) {
    spawn_local(async move {
        if let Some(Some(details)) = stores.session.ask(EventDetailsRequest(id)).await
            && let Some(function) = details.function.clone()
        {
            untrack(|| offer(stores, at, &row_key_of(details.summary.name.clone(), function), Some((&details, time))));
        }
    });
}

/// Says whether what has the focus in a panel had a use for it.
fn right_click_in_panel(elements: Elements, (x, y): (f64, f64)) -> Option<bool> {
    let options = MouseEventInit::new();
    options.set_bubbles(true);
    options.set_cancelable(true);
    options.set_client_x(x as i32);
    options.set_client_y(y as i32);
    let event = MouseEvent::new_with_mouse_event_init_dict("contextmenu", &options).ok()?;
    elements.root.get()?.query_selector(".panel :focus").ok()??.dispatch_event(&event).ok()?;
    Some(event.default_prevented())
}

/// For a key, which points at nothing.
pub fn offer_for_selection(stores: Stores, at: (f64, f64)) {
    match (stores.view.selection.get(), stores.view.selected_row.get().and_then(|row| row.function)) {
        _ if right_click_in_panel(stores.elements, at) == Some(true) => {}
        (Some(details), _) => offer_for_event(stores, at, details.summary.id, details.summary.interval.end),
        (_, Some(function)) => offer(stores, at, &row_key_of(function.name.clone(), function), None),
        _ => {}
    }
}
