//! The command palette. It lists what the keys do and every control that is in view or in a menu, so that nothing has to be
//! registered with it.

use leptos::{html::Div, prelude::*};
use spanloom::analysis::Direction;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, HtmlOptionElement, KeyboardEvent};

use crate::{comparing, keys::shortcut, selecting::Move, sharing, state::Viewer, timeline::rows, widgets::live};

const MOST_LISTED: usize = 200;

/// What each does, and its key as the help has it.
const ON_A_TRACE: [(&str, &str); 6] = [
    ("Search", "/"),
    ("Filter", "\\"),
    ("Select the next slice in the row", "."),
    ("Select the previous slice in the row", ","),
    ("Select in the row below", "Shift+↓"),
    ("Select in the row above", "Shift+↑"),
];
const ON_A_SELECTION: [(&str, &str); 9] = [
    ("Filter by the selection, or transform the stacks", "E"),
    ("Centre or fit the selection", "F"),
    ("Select the slice's range", "R"),
    ("Follow a flow forward", "]"),
    ("Follow a flow back", "["),
    ("Mark the selection for now", "M"),
    ("Mark the selection to keep", "Shift+M"),
    ("Take the selection's mark off", "Delete"),
    ("Clear the selection", "Escape"),
];

#[derive(Clone)]
enum Way {
    Key(&'static str),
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

fn name_of(element: &Element) -> String {
    element.get_attribute("aria-label").or_else(|| element.text_content()).unwrap_or_default().trim().into()
}

fn command_of(control: HtmlElement) -> Option<Command> {
    let select = around(&control, "select");
    let is_shown = select.as_ref().unwrap_or(&control).unchecked_ref::<HtmlElement>().offset_parent().is_some();
    if !is_shown && around(&control, ".menus").is_none() {
        return None;
    }
    let track = around(&control, ".track-header").and_then(|it| it.query_selector(".name").ok()?);
    let owner = select.or(track).or_else(|| around(&control, "[role=group], [role=tabpanel], [role=tablist]"));
    let (name, title) = (name_of(&control), control.title());
    let text = owner.map_or(name.clone(), |owner| format!("{}: {name}", name_of(&owner)));
    (!name.is_empty()).then(|| Command {
        text,
        remark: if title == name { "".into() } else { title },
        way: Way::Control(control),
    })
}

fn gather(viewer: Viewer) -> Vec<Command> {
    const CONTROLS: &str = ":is(button:enabled, label.check, option):not(.table-body *)";
    let found = viewer.root.get().and_then(|root| root.query_selector_all(CONTROLS).ok());
    let controls = found.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let keys = [(&ON_A_SELECTION[..], viewer.selected_interval().is_some()), (&ON_A_TRACE, viewer.is_ready())];
    let keys = keys.into_iter().filter(|it| it.1).flat_map(|it| it.0);
    let keys = keys.map(|&(text, key)| Command { text: text.into(), remark: key.into(), way: Way::Key(key) });
    keys.chain(controls.filter_map(|it| command_of(it.unchecked_into()))).collect()
}

fn perform(viewer: Viewer, way: &Way) {
    match way {
        Way::Key("Shift+↓") => viewer.select(Move::Row(Direction::Forward)),
        Way::Key("Shift+↑") => viewer.select(Move::Row(Direction::Backward)),
        Way::Key(key) => {
            _ = shortcut(viewer, &key.trim_start_matches("Shift+").to_ascii_lowercase(), key.contains('+'))
        }
        Way::Control(control) => match control.dyn_ref::<HtmlOptionElement>().zip(around(control, "select")) {
            Some((option, select)) => {
                option.set_selected(true);
                _ = Event::new("change").map(|event| select.dispatch_event(&event));
            }
            None => control.click(),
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
        ("Rows", viewer.is_ready() && viewer.has_timeline(), rows::menu),
    ];
    all.into_iter()
        .filter(|it| it.1)
        .map(|(name, _, make)| view! { <div role="group" aria-label=name>{make(viewer)}</div> }.into_any())
        .collect()
}

pub fn palette(viewer: Viewer) -> Vec<AnyView> {
    let (typed, cursor, list) = (RwSignal::new(String::new()), RwSignal::new(0), NodeRef::<Div>::new());
    let all = RwSignal::new_local(Vec::new());
    Effect::new(move || list.get().into_iter().for_each(|_| all.set(untrack(|| gather(viewer)))));
    // Those whose own text has all the words come first.
    let matching = move || {
        let typed = typed.get().to_lowercase();
        let holds = |text: &str| typed.split_whitespace().all(|word| text.to_lowercase().contains(word));
        let (first, rest): (Vec<Command>, Vec<_>) = all.get().into_iter().partition(|it| holds(&it.text));
        let rest = rest.into_iter().filter(|it| holds(&format!("{} {}", it.text, it.remark)));
        first.into_iter().chain(rest).take(MOST_LISTED).collect::<Vec<_>>()
    };
    let on_key = move |event: KeyboardEvent| {
        let (found, place) = (untrack(matching), cursor.get_untracked());
        match event.key().as_str() {
            "ArrowDown" if !found.is_empty() => cursor.set((place + 1) % found.len()),
            "ArrowUp" if !found.is_empty() => cursor.set((place + found.len() - 1) % found.len()),
            "Enter" if place < found.len() => run(viewer, found[place].way.clone()),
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
    let item = move |(place, Command { text, remark, way }): (usize, Command)| {
        let choose = move |_| run(viewer, way.clone());
        view! {
            <div role="option" id=format!("command-{place}") aria-selected=move || (cursor.get() == place).to_string() on:click=choose>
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
                aria-activedescendant=move || (!matching().is_empty()).then(|| format!("command-{}", cursor.get())) on:input=on_input on:keydown=on_key />
        </label>
        <div class="commands" id="commands" role="listbox" aria-label="Commands" tabindex="-1" node_ref=list>
            {live(move || matching().into_iter().enumerate().map(item).collect())}
        </div>
        <p class="muted" hidden=move || !matching().is_empty()>"No command has those words."</p>
        <div class="menus" hidden>{menus(viewer)}</div>
    };
    vec![palette.into_any()]
}
