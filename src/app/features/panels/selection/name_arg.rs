//! The choice of the arg that is shown after a name.

use api::{events::EventDetails, query::NameArg, trace::ArgTree};
use itertools::Itertools;
use leptos::prelude::*;
use view::stored::read::MAX_NAME_ARGS;

use crate::{state::view::ViewSignals, ui::widgets::select};

const MAX_OFFERED: usize = 100;

/// Those of its values, with dots between their keys.
fn paths(tree: &ArgTree) -> impl Iterator<Item = String> {
    let mut keys = Vec::<&str>::new();
    tree.nodes.iter().filter_map(move |node| {
        keys.truncate(node.depth as usize);
        keys.push(&node.key);
        node.value.as_ref().map(|_| keys.strip_prefix(&[ArgTree::END]).unwrap_or(&keys).join("."))
    })
}

pub fn name_arg_select(view: ViewSignals, EventDetails { summary, args, name_arg, .. }: &EventDetails) -> AnyView {
    let (name, of_file) = (StoredValue::new(summary.name.clone()), StoredValue::new(name_arg.clone()));
    let chosen = Signal::derive(move || {
        let own =
            view.scope.with(|scope| scope.name_args.iter().find(|choice| choice.name == *name.read_value()).cloned());
        own.map_or_else(|| of_file.get_value(), |choice| choice.path)
    });
    let offered = [String::new(), chosen.get_untracked()].into_iter().chain(paths(args).take(MAX_OFFERED)).unique();
    let option =
        |path: String| (path.clone(), if path.is_empty() { "Name alone".into() } else { format!("Name and {path}") });
    let choose = move |path: String| {
        view.scope.update(|scope| {
            scope.name_args.retain(|choice| choice.name != *name.read_value());
            if path != of_file.get_value() {
                scope.name_args.insert(0, NameArg { name: name.get_value(), path });
                scope.name_args.truncate(MAX_NAME_ARGS);
            }
        });
    };
    select(
        "Label of slices with this name".into(),
        offered.map(option).collect::<Vec<_>>().into(),
        chosen,
        Callback::new(choose),
    )
}
