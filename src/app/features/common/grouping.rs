//! A choice among groupings, whose last option opens a box for any expression.

use api::expr::ExpressionRole;
use leptos::prelude::*;

use crate::{
    state::stores::Stores,
    ui::{
        expression::expression_box,
        widgets::{live, select},
    },
};

/// The value of that option.
const CUSTOM: &str = "?";

/// Each option is a grouping and its text. `other` is the text of the last.
pub fn grouping_controls(
    stores: Stores,
    label: &str,
    options: Signal<Vec<(String, String)>>,
    other: &'static str,
    by: Signal<String>,
    apply: Callback<String>,
) -> Vec<AnyView> {
    let (wants_custom, input) = (RwSignal::new(false), NodeRef::<leptos::html::Input>::new());
    let is_listed = move || options.read().iter().any(|(value, _)| *value == *by.read());
    let is_custom = Memo::new(move |_| wants_custom.get() || !is_listed());
    let choose = Callback::new(move |choice: String| {
        wants_custom.set(choice == CUSTOM);
        if choice == CUSTOM {
            request_animation_frame(move || _ = input.get_untracked().map(|input| input.focus()));
        } else {
            apply.run(choice);
        }
    });
    let custom = live(move || {
        let text = Signal::derive(move || if is_listed() { String::new() } else { by.get() });
        Vec::from_iter(is_custom.get().then(|| expression_box(stores, ExpressionRole::Grouping, input, text, choose)))
    });
    let all = Signal::derive(move || [options.get(), vec![(CUSTOM.into(), other.into())]].concat());
    let chosen = Signal::derive(move || if is_custom.get() { CUSTOM.into() } else { by.get() });
    vec![select(label.into(), all, chosen, choose), custom]
}
