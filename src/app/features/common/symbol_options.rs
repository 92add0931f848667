//! The choices of how frames are named, and which of them are shown.

use std::sync::Arc;

use api::trace::{JavaView, NameForm, SymbolOptions};
use leptos::prelude::*;

use crate::{
    state::{popups::Popups, session::Session, view::ViewSignals},
    ui::widgets::{action, checkbox, group, heading, remark, select, text_button},
};

const NAMES: [(NameForm, &str); 3] =
    [(NameForm::Long, "Long"), (NameForm::Short, "Short"), (NameForm::Mangled, "Mangled")];
const JAVA_VIEWS: [(JavaView, &str); 3] =
    [(JavaView::User, "User"), (JavaView::Expert, "Expert"), (JavaView::Machine, "Machine")];

pub fn frames_button(session: Session, view: ViewSignals, popups: Popups) -> AnyView {
    let open = Arc::new(move |at| popups.pop_up(at, "Frames", move || chooser(session, view)));
    text_button("Frames", "Short or mangled names, inlined functions, Java's views", open)
}

fn choice<T: Copy + PartialEq + Send + Sync>(
    view: ViewSignals,
    title: &'static str,
    choices: &'static [(T, &'static str)],
    field: fn(&mut SymbolOptions) -> &mut T,
) -> AnyView {
    let symbol_options = view.symbol_options;
    let value = Signal::derive(move || {
        choices
            .iter()
            .find(|&&(choice, _)| choice == *field(&mut symbol_options.get()))
            .unwrap_or(&choices[0])
            .1
            .to_owned()
    });
    let choose = move |text: String| {
        choices
            .iter()
            .filter(|&&(_, label)| label == text)
            .for_each(|&(choice, _)| symbol_options.update(|all| *field(all) = choice))
    };
    let options: Vec<_> = choices.iter().map(|&(_, label)| (label.to_owned(), label.to_owned())).collect();
    group("setting", vec![title.into_any(), select(title.into(), options.into(), value, Callback::new(choose))])
}

fn chooser(session: Session, view: ViewSignals) -> Vec<AnyView> {
    let (symbol_options, code) = (view.symbol_options, session.trace_info(|trace_info| trace_info.summary.code));
    let mut parts = vec![
        heading("Frames"),
        choice(view, "Names", &NAMES[..2 + usize::from(code.has_binaries)], |options| &mut options.names),
    ];
    if code.has_binaries || code.has_own_inlining {
        let is_checked = Signal::derive(move || symbol_options.get().has_inlined.unwrap_or(code.has_own_inlining));
        let toggle = move || {
            symbol_options.update(|options| options.has_inlined = options.has_inlined.xor(Some(!code.has_own_inlining)))
        };
        parts.push(checkbox("Show inlined functions as separate rows".into(), is_checked, action(toggle)));
    }
    if code.has_java_views {
        let help = "User shows Java alone, Expert adds the JVM's own work, and Machine shows native stacks.";
        parts.extend([choice(view, "Java", &JAVA_VIEWS, |options| &mut options.java), remark(help)]);
    }
    parts
}
