//! The command palette. It lists what the keys do and every control that is in view or in a menu, so that nothing has to be
//! registered with it.

use api::search::Direction;
use gloo::timers::future::TimeoutFuture;
use leptos::{html::Div, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, HtmlOptionElement, KeyboardEvent};

use crate::{
    comparing, dom,
    keys::shortcut,
    panels::{marks, views},
    selecting::Move,
    sharing,
    state::Viewer,
    timeline::rows,
    widgets::live,
};

const MAX_LISTED: usize = 200;

/// What it does, its key as the help has it, and how.
type Keyed = (&'static str, &'static str, Way);

const ON_A_TRACE: [Keyed; 2] = [("Search", "/", Way::Key("/", false)), ("Filter", "\\", Way::Key("\\", false))];
const ON_A_TIMELINE: [Keyed; 7] = [
    ("Select the next slice in the row", ".", Way::Select(Move::Neighbour(Direction::Forward))),
    ("Select the previous slice in the row", ",", Way::Select(Move::Neighbour(Direction::Backward))),
    ("Select in the row below", "Shift+↓", Way::Select(Move::Row(Direction::Forward))),
    ("Select in the row above", "Shift+↑", Way::Select(Move::Row(Direction::Backward))),
    ("Select the slice's range, or the visible range", "R", Way::Key("r", false)),
    ("Pan left", "A", Way::Pan(-0.5)),
    ("Pan right", "D", Way::Pan(0.5)),
];
const ON_A_PICK: [Keyed; 2] = [
    ("Filter by the selection, or transform the stacks", "E", Way::Key("e", false)),
    ("Clear the selection", "Esc", Way::Key("escape", false)),
];
const ON_AN_INTERVAL: [Keyed; 6] = [
    ("Centre or fit the selection", "F", Way::Key("f", false)),
    ("Follow a flow forward", "]", Way::Select(Move::Flow(Direction::Forward))),
    ("Follow a flow back", "[", Way::Select(Move::Flow(Direction::Backward))),
    ("Mark the selection temporarily", "M", Way::Key("m", false)),
    ("Mark the selection permanently", "Shift+M", Way::Key("m", true)),
    ("Remove the selection's mark", "Delete", Way::Key("delete", false)),
];

#[derive(Clone)]
enum Way {
    /// And whether with Shift.
    Key(&'static str, bool),
    Select(Move),
    /// By this share of the window.
    Pan(f64),
    Control(HtmlElement),
}

#[derive(Clone)]
struct Command {
    text: String,
    /// Its key, or what its tooltip says.
    remark: String,
    way: Way,
}

fn around(element: &Element, selector: &str) -> Option<Element> {
    element.closest(selector).ok().flatten()
}

/// The figures in a line of a list are not part of it.
fn name_of(element: &Element) -> String {
    let given = ["data-command", "aria-label"].into_iter().find_map(|name| element.get_attribute(name));
    let text = given.unwrap_or_else(|| element.unchecked_ref::<HtmlElement>().inner_text());
    text.trim().lines().next().unwrap_or_default().into()
}

fn command_of(control: HtmlElement) -> Option<Command> {
    let select = around(&control, "select");
    let is_shown = select.as_ref().unwrap_or(&control).unchecked_ref::<HtmlElement>().offset_parent().is_some();
    if !is_shown && around(&control, ".menus").is_none() {
        return None;
    }
    let track = around(&control, ".track-header").and_then(|element| element.query_selector(".name").ok()?);
    let owner = select.or(track).or_else(|| around(&control, "[role=group], [role=tabpanel], [role=tablist]"));
    let (name, title) = (name_of(&control), control.title());
    let text = owner.map_or(name.clone(), |owner| format!("{}: {name}", name_of(&owner)));
    let remark = match title.strip_prefix(&name) {
        _ if control.has_attribute("data-command") => "",
        Some(key) if key.is_empty() || key.starts_with(" (") => key.trim_matches([' ', '(', ')']),
        _ => &title,
    };
    (!name.is_empty()).then(|| Command { text, remark: remark.into(), way: Way::Control(control) })
}

fn gather(viewer: Viewer) -> Vec<Command> {
    const CONTROLS: &str = ":is(button:enabled, label.check, option, [data-command]):not(.table-body *)";
    let found = viewer.root.get().and_then(|root| root.query_selector_all(CONTROLS).ok());
    let controls = found.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let has_interval = viewer.selected_interval().is_some();
    let keys = [
        (&ON_A_PICK[..], has_interval || viewer.view.selected_row.read().is_some()),
        (&ON_AN_INTERVAL, has_interval),
        (&ON_A_TRACE, viewer.is_ready()),
        (&ON_A_TIMELINE, viewer.is_ready() && viewer.has_timeline()),
    ];
    let keys = keys.into_iter().filter(|it| it.1).flat_map(|it| it.0).cloned();
    let keys = keys.map(|(text, key, way)| Command { text: text.into(), remark: key.into(), way });
    keys.chain(controls.filter_map(|node| command_of(node.unchecked_into()))).collect()
}

/// Gives the keys to the panel's table or graph, or else to its first button. Its code may still be on its way.
async fn enter_panel(viewer: Viewer) {
    let find = |what: &str| {
        let selector = format!("[role=tabpanel]:not([hidden]) :is({what}):not([hidden], [hidden] *)");
        viewer.root.try_get_untracked()??.query_selector(&selector).ok()?
    };
    for _ in 0..20 {
        TimeoutFuture::new(25).await;
        if viewer.popup.try_with_untracked(Option::is_none) != Some(true) {
            return;
        } else if let Some(target) = find(".table, .flame").or_else(|| find("button:enabled")) {
            return dom::focus(target.unchecked_ref());
        }
    }
}

fn perform(viewer: Viewer, way: &Way) {
    match way {
        &Way::Key(key, shift) => _ = shortcut(viewer, key, shift),
        &Way::Select(step) => viewer.select(step),
        &Way::Pan(share) => viewer.move_window(|window| window.panned(share)),
        Way::Control(control) => match control.dyn_ref::<HtmlOptionElement>().zip(around(control, "select")) {
            Some((option, select)) => {
                option.set_selected(true);
                _ = Event::new("change").map(|event| select.dispatch_event(&event));
            }
            None => {
                control.click();
                if control.get_attribute("role").as_deref() == Some("tab") {
                    spawn_local(enter_panel(viewer));
                }
            }
        },
    }
}

fn run(viewer: Viewer, way: Way) {
    // A menu's control goes with the palette. Any other may want the focus, or the popup, which the palette has until it has gone.
    if matches!(&way, Way::Control(control) if around(control, ".menus").is_some()) {
        perform(viewer, &way);
    } else {
        request_animation_frame(move || untrack(|| perform(viewer, &way)));
    }
    viewer.popup.set(None);
}

/// They are never shown. Their controls are there to be found.
fn menus(viewer: Viewer) -> Vec<AnyView> {
    let all = [
        ("Share", viewer.is_ready(), sharing::menu as fn(Viewer) -> Vec<AnyView>),
        ("Compare", viewer.is_ready(), comparing::menu),
        ("Tracks", viewer.is_ready() && viewer.has_timeline(), rows::menu),
        ("Views", viewer.is_ready(), views::list),
        ("Marks", viewer.is_ready(), marks::list),
    ];
    all.into_iter()
        .filter(|it| it.1)
        .map(|(name, _, make)| view! { <div role="group" aria-label=name>{make(viewer)}</div> }.into_any())
        .collect()
}

/// Gives their indexes. Those whose own text has all the words come first.
fn matching(all: &[Command], typed: &str) -> Vec<usize> {
    let typed = typed.to_lowercase();
    let holds = |text: &str| typed.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let (first, rest): (Vec<_>, Vec<_>) = (0..all.len()).partition(|&index| holds(&all[index].text));
    let rest = rest.into_iter().filter(|&index| holds(&format!("{} {}", all[index].text, all[index].remark)));
    first.into_iter().chain(rest).take(MAX_LISTED).collect()
}

pub fn palette(viewer: Viewer) -> Vec<AnyView> {
    let (typed, cursor, list) = (RwSignal::new(String::new()), RwSignal::new(0), NodeRef::<Div>::new());
    let all = RwSignal::new_local(Vec::new());
    Effect::new(move || list.get().into_iter().for_each(|_| all.set(untrack(|| gather(viewer)))));
    let found = Memo::new(move |_| matching(&all.read(), &typed.read()));
    let choose = move |index: usize| run(viewer, all.with_untracked(|all| all[index].way.clone()));
    let on_key = move |event: KeyboardEvent| {
        let (found, place) = (found.get_untracked(), cursor.get_untracked());
        match event.key().as_str() {
            "ArrowDown" if !found.is_empty() => cursor.set((place + 1) % found.len()),
            "ArrowUp" if !found.is_empty() => cursor.set((place + found.len() - 1) % found.len()),
            "Enter" if place < found.len() => choose(found[place]),
            _ => return,
        }
        event.prevent_default();
    };
    Effect::new(move |_: Option<Option<()>>| {
        let (list, place) = (list.get()?, cursor.get());
        let item = list.query_selector(&format!("#command-{place}")).ok()??.unchecked_into::<HtmlElement>();
        list.set_scroll_top(
            list.scroll_top()
                .max(item.offset_top() + item.offset_height() - list.client_height())
                .min(item.offset_top()),
        );
        Some(())
    });
    let item = move |(place, index): (usize, usize)| {
        let Command { text, remark, .. } = all.read()[index].clone();
        view! {
            <div role="option" id=format!("command-{place}") aria-selected=move || (cursor.get() == place).to_string() on:click=move |_| choose(index)>
                <span>{text}</span>
                <span class="muted">{remark}</span>
            </div>
        }
        .into_any()
    };
    let on_input = move |event| {
        typed.set(event_target_value(&event));
        cursor.set(0);
    };
    let palette = view! {
        <label class="field">
            <input type="text" role="combobox" aria-label="Command" placeholder="Type a command" aria-expanded="true" aria-controls="commands"
                aria-activedescendant=move || (!found.read().is_empty()).then(|| format!("command-{}", cursor.get())) on:input=on_input on:keydown=on_key />
        </label>
        <div class="commands" id="commands" role="listbox" aria-label="Commands" tabindex="-1" node_ref=list>
            {live(move || found.get().into_iter().enumerate().map(item).collect())}
        </div>
        <p class="muted" hidden=move || !found.read().is_empty()>"No matching commands."</p>
        <div class="menus" hidden>{menus(viewer)}</div>
    };
    vec![palette.into_any()]
}
