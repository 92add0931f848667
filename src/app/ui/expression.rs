//! A box for a filter, a grouping or a formula, with completion. What it holds takes effect only if it is valid.

use api::expr::{CheckRequest, Completion, ExpressionRole, ParseError};
use leptos::{html::Input, prelude::*, task::spawn_local};
use web_sys::KeyboardEvent;

use super::{
    commands::command,
    icons::{self, Icon, IconButton},
    widgets::live,
};
use crate::{
    platform::dom,
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
};

#[derive(Clone, Copy)]
struct Editor {
    stores: Stores,
    role: ExpressionRole,
    input: NodeRef<Input>,
    text: RwSignal<String>,
    /// In bytes, while suggestions are wanted.
    caret: RwSignal<Option<usize>>,
    chosen: RwSignal<Option<usize>>,
    /// A suggestion was taken while the list was behind the text. It is looked for in the list that comes.
    taken: RwSignal<Option<String>>,
    error: RwSignal<Option<ParseError>>,
    apply: Callback<String>,
}

impl Editor {
    fn check(self, caret: usize) -> CheckRequest {
        let definitions = self.stores.view.scope.with(|scope| scope.definitions.clone());
        CheckRequest { text: self.text.get(), caret, role: self.role, definitions }
    }

    fn read_input(self) -> Option<()> {
        let input = self.input.get_untracked()?;
        let text = input.value();
        self.caret.set(Some(dom::byte_offset(&text, input.selection_start().ok()??)));
        self.text.set(text);
        self.chosen.set(None);
        self.taken.set(None);
        self.error.set(None);
        Some(())
    }

    fn put_caret_after(self, start: &str) -> Option<()> {
        let units = start.encode_utf16().count() as u32;
        self.input.get_untracked()?.set_selection_range(units, units).ok()
    }

    fn accept(self, kept: usize, completion: &str) -> Option<()> {
        let (text, caret) = (self.text.get_untracked(), self.caret.get_untracked()?);
        let start = [text.get(..kept)?, completion].concat();
        self.input.get_untracked()?.set_value(&[&start, text.get(caret..)?].concat());
        self.put_caret_after(&start);
        self.read_input()
    }

    fn submit(self) {
        self.caret.set(None);
        let check = untrack(|| self.check(0));
        self.stores.session.pending_expressions.update(|count| *count += 1);
        spawn_local(async move {
            let (text, answer) = (check.text.clone(), self.stores.session.ask(check).await);
            self.stores.session.pending_expressions.try_update(|count| *count -= 1);
            match answer {
                Some((None, _)) => _ = self.apply.try_run(text.trim().into()),
                Some((Some(error), _)) if self.text.try_get_untracked().as_ref() == Some(&text) => {
                    self.put_caret_after(&text.chars().take(error.column).collect::<String>());
                    self.error.set(Some(error));
                }
                _ => {}
            }
        });
    }
}

/// `value` is what is in effect.
pub fn expression_box(
    stores: Stores,
    role: ExpressionRole,
    input: NodeRef<Input>,
    value: Signal<String>,
    apply: Callback<String>,
) -> AnyView {
    let (label, hint) = match role {
        ExpressionRole::Filter => ("Filter", "Filter, as in  dur > 5ms && name ~ \"gc\""),
        ExpressionRole::Grouping => ("Expression to group by", "args.id, or  Half = ts / 500ms"),
        ExpressionRole::Formula => ("Formula", "Name = metric / metric"),
    };
    let (text, caret, chosen, taken, error) = Default::default();
    let editor = Editor { stores, role, input, text, caret, chosen, taken, error, apply };
    let value = Memo::new(move |_| value.get());
    let revert = move || {
        text.set(value.get());
        error.set(None);
        caret.set(None);
    };
    Effect::new(revert);
    let checked = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        caret.get().filter(|_| stores.session.is_ready()).map(|position| editor.check(position))
    });
    let offered = Memo::new(move |_| checked.latest().map(|answer| answer.1.clone()).unwrap_or_default());
    let accept = move |index: usize| {
        taken.set(offered.read_untracked().items.get(index).map(|completion| completion.text.clone()))
    };
    Effect::new(move |_: Option<Option<()>>| {
        let (wanted, offered) = (taken.get().filter(|_| checked.is_current())?, offered.get());
        taken.set(None);
        let item = offered.items.iter().find(|completion| completion.text == wanted).or(offered.items.first())?;
        editor.accept(offered.kept, &item.text)
    });
    let on_key = move |event: KeyboardEvent| {
        let (count, index) = (offered.with_untracked(|completions| completions.items.len()), chosen.get_untracked());
        match event.key().as_str() {
            "ArrowDown" if count == 0 => _ = editor.read_input(),
            "ArrowDown" => chosen.set(Some(index.map_or(0, |index| (index + 1) % count))),
            "ArrowUp" if count > 0 => chosen.set(Some((index.unwrap_or(0) + count - 1) % count)),
            "Enter" if index.is_some() => accept(index.unwrap_or(0)),
            "Enter" => editor.submit(),
            "Tab" if count > 0 && !event.shift_key() && (index.is_some() || !text.read_untracked().is_empty()) => {
                accept(index.unwrap_or(0));
            }
            "Escape" if count > 0 => caret.set(None),
            "Escape" if role == ExpressionRole::Formula => return,
            "Escape" => {
                untrack(revert);
                stores.elements.focus();
            }
            _ => return,
        }
        event.prevent_default();
    };
    let suggestion = move |(index, Completion { text, hint }): (usize, Completion)| {
        let item = NodeRef::<leptos::html::Li>::new();
        Effect::new(move || {
            _ = item.get().filter(|_| chosen.get() == Some(index)).and_then(|item| dom::scroll_list_to(&item))
        });
        view! {
            <li
                role="option"
                node_ref=item
                aria-selected=move || (chosen.get() == Some(index)).to_string()
                on:pointerdown=move |event| { event.prevent_default(); accept(index); }
            >
                <code>{text}</code> <span class="muted">{hint}</span>
            </li>
        }
        .into_any()
    };
    let warning = move |ParseError { column, message }: ParseError| {
        let part =
            |skipped, taken| text.get_untracked().chars().chain([' ']).skip(skipped).take(taken).collect::<String>();
        let remark = if value.read_untracked().is_empty() { "" } else { " The previous one stays in effect." };
        view! {
            <div class="fault" role="alert">
                <code>{part(column.saturating_sub(30), column.min(30))} <mark>{part(column, 1)}</mark> {part(column + 1, 30)}</code>
                <p>{format!("Column {}: {message}{remark}", column + 1)}</p>
            </div>
        }
        .into_any()
    };
    view! {
        <div class="expression field" class:in-effect=move || !value.read().is_empty() && value.get() == text.read().trim()>
            {(role == ExpressionRole::Filter).then(|| view! { <Icon glyph=icons::FILTER /> })}
            <input
                type="text"
                role="combobox"
                spellcheck="false"
                autocomplete="off"
                aria-label=label
                aria-expanded=move || (!offered.read().items.is_empty()).to_string()
                aria-invalid=move || error.read().is_some().to_string()
                placeholder=hint
                title="Enter applies it, and Tab completes"
                data-unedited=move || caret.get().is_none() && value.get() == text.read().trim()
                node_ref=input
                prop:value=move || text.get()
                on:input=move |_| _ = editor.read_input()
                on:click=move |_| _ = editor.read_input()
                on:blur=move |_| caret.set(None)
                on:keydown=on_key
            />
            {(role == ExpressionRole::Filter).then(|| hide_switch(stores, value.into()))}
            <span hidden=move || role != ExpressionRole::Filter || text.read().is_empty() && value.read().is_empty()>
                <IconButton glyph=icons::CLOSE label="Clear the filter" action=move || { apply.run(String::new()); untrack(revert); } />
            </span>
            <ul class="suggestions" role="listbox" hidden=move || offered.read().items.is_empty()>
                {live(move || offered.get().items.into_iter().enumerate().map(suggestion).collect())}
            </ul>
            {live(move || error.get().map(warning).into_iter().collect())}
        </div>
    }
    .into_any()
}

/// `filter` is the one that is in effect.
fn hide_switch(Stores { session, view, .. }: Stores, filter: Signal<String>) -> AnyView {
    view! {
        <button
            class="chip"
            node_ref=command("Hide what the filter leaves out", "")
            title="Hide what the filter leaves out of the timeline, instead of dimming it"
            hidden=move || filter.read().is_empty() || !session.has_timeline()
            aria-pressed=move || view.arrangement.read().hides_filtered.to_string()
            on:click=move |_| view.arrangement.update(|arrangement| arrangement.hides_filtered ^= true)
        >
            "hide"
        </button>
    }
    .into_any()
}
