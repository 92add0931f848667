//! An event's arguments as a tree whose branches fold.

use std::collections::BTreeSet;

use api::{
    expr::arg_test,
    query::RowKey,
    trace::{ArgNode, ArgTree},
};
use leptos::prelude::*;

use crate::{
    state::stores::Stores,
    ui::icons::{self, Icon},
};

/// A tree with more lines than this starts with its deeper branches folded.
const MAX_OPEN_LINES: usize = 60;

/// The indexes of the nodes that no folded branch hides.
fn unfolded(nodes: &[ArgNode], folded: &BTreeSet<usize>) -> Vec<usize> {
    let mut hidden_below = u32::MAX;
    let is_shown = |&index: &usize| {
        let shown = nodes[index].depth <= hidden_below;
        if shown {
            hidden_below = if folded.contains(&index) { nodes[index].depth } else { u32::MAX };
        }
        shown
    };
    (0..nodes.len()).filter(is_shown).collect()
}

#[component]
pub fn Args(
    stores: Stores,
    tree: ArgTree,
    /// Even if it is short.
    starts_folded: bool,
) -> impl IntoView {
    let ArgTree { nodes, cut_short } = tree;
    let starts_folded =
        |node: &ArgNode| (starts_folded || nodes.len() > MAX_OPEN_LINES) && node.value.is_none() && node.depth > 0;
    let folded = RwSignal::new((0..nodes.len()).filter(|&index| starts_folded(&nodes[index])).collect::<BTreeSet<_>>());
    let nodes = StoredValue::new(nodes);
    let line = move |index: usize| {
        let ArgNode { depth, key, value } = nodes.with_value(|nodes| nodes[index].clone());
        let is_open = move || folded.with(|folded| !folded.contains(&index));
        let toggle = move |_| folded.update(|folded| _ = folded.remove(&index) || folded.insert(index));
        let contents = match value {
            Some(value) => {
                view! { <span class="arg-key">{key}</span> <span class="arg-value">{value}</span> }.into_any()
            }
            None => view! {
                <button class="arg-key" aria-expanded=move || is_open().to_string() on:click=toggle>
                    <Icon glyph=Signal::derive(move || if is_open() { icons::DOWN } else { icons::RIGHT }) />
                    {key}
                </button>
            }
            .into_any(),
        };
        let menu = move |event: web_sys::MouseEvent| {
            if let Some(test) = nodes.with_value(|nodes| arg_test(&nodes[..=index])) {
                stores.popups.offer_actions(&event, RowKey { name: test.clone(), test, ..RowKey::default() });
            }
        };
        view! { <li style:padding-left=format!("{}px", 16 * depth.min(20)) on:contextmenu=menu>{contents}</li> }
    };
    view! {
        <ul class="args">
            <For each=move || nodes.with_value(|nodes| unfolded(nodes, &folded.read())) key=|&index| index children=line />
        </ul>
        {cut_short.then(|| view! { <p class="muted">"The rest is not shown: there is too much, or it is not valid JSON."</p> })}
    }
    .into_any()
}
