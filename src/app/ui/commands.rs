//! The controls that the command palette offers. Each registers itself, for as long as it exists.

use std::sync::Arc;

use leptos::{
    context::Provider,
    html::{Div, ElementType, Select},
    prelude::*,
};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

#[derive(Clone)]
pub struct Command {
    pub title: String,
    /// Its key, or what it does.
    pub hint: String,
    pub run: Arc<dyn Fn() + Send + Sync>,
    /// Its control is in a menu that the palette has made, and goes when the palette does.
    pub is_in_menu: bool,
    pub shows_panel: bool,
}

type Registration = Arc<dyn Fn() -> Vec<Command> + Send + Sync>;

/// It is a context of the whole viewer.
#[derive(Clone, Copy, Default)]
pub struct Commands {
    registered: StoredValue<Vec<Registration>>,
}

impl Commands {
    /// Those whose controls can be used now.
    pub fn available(self) -> Vec<Command> {
        self.registered.get_value().iter().flat_map(|list| list()).collect()
    }
}

/// The name that comes before the titles of some controls.
#[derive(Clone)]
struct GroupName(String);

/// The controls are never shown, and are available all the same.
#[derive(Clone)]
struct InMenu;

pub fn command_group(name: String, make: impl FnOnce() -> Vec<AnyView> + Send + 'static) -> AnyView {
    fn erased(name: String, make: Box<dyn FnOnce() -> Vec<AnyView> + Send>) -> AnyView {
        view! { <Provider value=GroupName(name)>{make()}</Provider> }.into_any()
    }
    erased(name, Box::new(make))
}

/// The same for a part of the page that has an owner to itself, such as an item of a `For`.
pub fn name_command_group(name: String) {
    provide_context(GroupName(name));
}

/// Makes the controls of a closed menu, so that they are registered.
pub fn hidden_menu(name: &str, make: impl FnOnce() -> Vec<AnyView> + Send + 'static) -> AnyView {
    let contents = move || {
        provide_context(InMenu);
        make()
    };
    view! { <div hidden>{command_group(name.into(), contents)}</div> }.into_any()
}

type Control = Arc<dyn Fn() -> Option<HtmlElement> + Send + Sync>;

fn control_of<E: ElementType<Output: JsCast + Clone> + 'static>(node: NodeRef<E>) -> Control {
    Arc::new(move || node.try_get_untracked().flatten().map(JsCast::unchecked_into))
}

fn register(control: Control, list: Registration) {
    let Some(Commands { registered }) = use_context() else { return };
    let is_in_menu = use_context::<InMenu>().is_some();
    let registration: Registration = Arc::new(move || {
        let is_usable = |control: HtmlElement| {
            (is_in_menu || control.offset_parent().is_some()) && !control.has_attribute("disabled")
        };
        let commands = if control().is_some_and(is_usable) { list() } else { Vec::new() };
        commands.into_iter().map(|command| Command { is_in_menu, ..command }).collect()
    });
    registered.write_value().push(registration.clone());
    on_cleanup(move || _ = registered.try_update_value(|all| all.retain(|other| !Arc::ptr_eq(other, &registration))));
}

fn register_click(control: Control, title: Signal<String>, hint: &'static str) {
    let (group, clicked) = (use_context::<GroupName>(), control.clone());
    let run: Arc<dyn Fn() + Send + Sync> = Arc::new(move || _ = clicked().inspect(HtmlElement::click));
    let list = move || {
        let title = match &group {
            Some(GroupName(name)) => format!("{name}: {}", title.get_untracked()),
            None => title.get_untracked(),
        };
        vec![Command { title, hint: hint.into(), run: run.clone(), is_in_menu: false, shows_panel: false }]
    };
    register(control, Arc::new(list));
}

/// For the `node_ref` of a control that a click runs.
pub fn command<E: ElementType<Output: JsCast + Clone> + 'static>(
    title: impl Into<Signal<String>>,
    hint: &'static str,
) -> NodeRef<E> {
    let node = NodeRef::new();
    register_click(control_of(node), title.into(), hint);
    node
}

/// For the list of tabs. `list` gives the title of each panel, with what shows it.
pub fn panel_commands(
    list: impl Fn() -> Vec<(String, Arc<dyn Fn() + Send + Sync>)> + Send + Sync + 'static,
) -> NodeRef<Div> {
    let node = NodeRef::new();
    let command = |(title, run)| Command {
        title: format!("Panel: {title}"),
        hint: String::new(),
        run,
        is_in_menu: false,
        shows_panel: true,
    };
    register(control_of(node), Arc::new(move || list().into_iter().map(command).collect()));
    node
}

/// A command for each option, which is a value and its text.
pub fn choice_commands(
    label: String,
    options: Signal<Vec<(String, String)>>,
    choose: Callback<String>,
) -> NodeRef<Select> {
    let node = NodeRef::new();
    let command = move |(value, text): (String, String)| Command {
        title: format!("{label}: {text}"),
        hint: String::new(),
        run: Arc::new(move || _ = choose.try_run(value.clone())),
        is_in_menu: false,
        shows_panel: false,
    };
    register(control_of(node), Arc::new(move || options.get_untracked().into_iter().map(&command).collect()));
    node
}
