//! A text area over a highlighted copy of its text, with completion.

use std::{ops::Range, sync::Arc};

use api::sql::{
    Schema,
    lex::{Token, TokenKind, is_keyword, tokens},
};
use leptos::{
    html::{Div, Span, Textarea},
    prelude::*,
};
use view::sql::completion::{Completions, complete};
use web_sys::KeyboardEvent;

use crate::{
    platform::dom::{self, px},
    state::elements::Elements,
    ui::widgets::live,
};

/// In bytes. A longer text is not highlighted, since each key would make all its elements anew.
const MAX_HIGHLIGHTED: usize = 10_000;
/// As in sql.css.
const LIST_SIZE: (f64, f64) = (300.0, 144.0);

#[derive(Clone, Copy)]
pub struct Editor {
    input: NodeRef<Textarea>,
    text: RwSignal<String>,
    /// In bytes, while suggestions are wanted.
    caret: RwSignal<Option<usize>>,
    chosen: RwSignal<Option<usize>>,
}

fn class_of(token: &Token) -> &'static str {
    match token.kind {
        TokenKind::Word if is_keyword(token.text) => "keyword",
        TokenKind::Comment => "comment",
        TokenKind::Text => "string",
        TokenKind::Number => "literal",
        _ => "",
    }
}

fn utf16_len(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

impl Editor {
    pub fn new() -> Self {
        let (input, text, caret, chosen) = Default::default();
        Self { input, text, caret, chosen }
    }

    pub fn text(self) -> String {
        self.text.get_untracked()
    }

    pub fn set_text(self, text: String) {
        self.caret.set(None);
        // A text area turns any line break into a line feed.
        self.text.set(text.replace("\r\n", "\n"));
    }

    /// In place of what is selected, with a blank before it if it would join a word.
    pub fn insert(self, name: &str) -> Option<()> {
        let (input, text) = (self.input.get_untracked()?, self.text());
        let (start, end) = (input.selection_start().ok()??, input.selection_end().ok()??);
        let before = text.encode_utf16().take(start as usize).last().and_then(|unit| char::from_u32(unit.into()));
        let blank = if before.is_some_and(|letter| letter.is_alphanumeric() || letter == '_') { " " } else { "" };
        self.replace(start..end, &[blank, name].concat())
    }

    /// `units` are in UTF-16.
    fn replace(self, units: Range<u32>, new: &str) -> Option<()> {
        let (input, after) = (self.input.get_untracked()?, units.start + utf16_len(new));
        input.set_range_text_with_start_and_end(new, units.start, units.end).ok()?;
        input.set_selection_range(after, after).ok()?;
        dom::focus(&input);
        self.text.set(input.value());
        self.caret.set(None);
        Some(())
    }

    fn read_input(self) -> Option<()> {
        let input = self.input.get_untracked()?;
        let text = input.value();
        self.caret.set(Some(dom::byte_offset(&text, input.selection_start().ok()??)));
        self.text.set(text);
        self.chosen.set(None);
        Some(())
    }

    fn accept(self, Completions { start, items }: &Completions, index: usize) -> Option<()> {
        let text = self.text();
        self.replace(
            utf16_len(text.get(..*start)?)..utf16_len(text.get(..self.caret.get_untracked()?)?),
            &items.get(index)?.0,
        )
    }

    /// Says whether the key was the editor's.
    fn press(self, event: &KeyboardEvent, offered: &Completions, elements: Elements, run: Callback<String>) -> bool {
        let (count, index) = (offered.items.len(), self.chosen.get_untracked());
        match event.key().as_str() {
            "Enter" if event.ctrl_key() || event.meta_key() => run.run(self.text()),
            "ArrowDown" if count > 0 => self.chosen.set(Some(index.map_or(0, |index| (index + 1) % count))),
            "ArrowUp" if count > 0 => self.chosen.set(Some((index.unwrap_or(0) + count - 1) % count)),
            "Enter" if count > 0 && index.is_some() => _ = self.accept(offered, index.unwrap_or(0)),
            "Tab" if count > 0 && !event.shift_key() => _ = self.accept(offered, index.unwrap_or(0)),
            "Escape" if count > 0 => self.caret.set(None),
            "Escape" => elements.focus(),
            "ArrowLeft" | "ArrowRight" | "ArrowUp" | "ArrowDown" | "Home" | "End" => {
                self.caret.set(None);
                return false;
            }
            _ => return false,
        }
        true
    }

    /// `anchor` is put at the byte `anchored`. `fault` is marked.
    fn highlighted(self, anchor: NodeRef<Span>, anchored: Option<usize>, fault: Option<Range<usize>>) -> Vec<AnyView> {
        // The blank gives an empty last line its height.
        let (text, mut parts) = (self.text.get() + " ", Vec::new());
        let mut plain = String::new();
        for token in tokens(&text) {
            let is_fault = fault.as_ref().is_some_and(|fault| fault.contains(&token.start));
            let class = if is_fault {
                "wrong"
            } else if text.len() > MAX_HIGHLIGHTED {
                ""
            } else {
                class_of(&token)
            };
            if anchored == Some(token.start) || !class.is_empty() {
                parts.push(std::mem::take(&mut plain).into_any());
                parts.extend((anchored == Some(token.start)).then(|| view! { <span node_ref=anchor /> }.into_any()));
            }
            match class {
                "" => plain += token.text,
                _ => parts.push(view! { <span class=class>{token.text.to_owned()}</span> }.into_any()),
            }
        }
        parts.push(plain.into_any());
        vec![view! { <pre aria-hidden="true">{parts}</pre> }.into_any()]
    }

    fn suggestion(self, offered: Memo<Completions>, index: usize, (text, hint): (String, String)) -> AnyView {
        let (item, is_chosen) = (NodeRef::<leptos::html::Li>::new(), move || self.chosen.get() == Some(index));
        Effect::new(move || _ = item.get().filter(|_| is_chosen()).and_then(|item| dom::scroll_list_to(&item)));
        let accept = move |event: web_sys::PointerEvent| {
            event.prevent_default();
            self.accept(&offered.get_untracked(), index);
        };
        view! {
            <li role="option" id=format!("sql-suggestion-{index}") node_ref=item aria-selected=move || is_chosen().to_string() on:pointerdown=accept>
                <code>{text}</code> <span class="muted">{hint}</span>
            </li>
        }
        .into_any()
    }

    /// `fault` is a text that was run, and the place of its error.
    pub fn view(
        self,
        elements: Elements,
        schema: Memo<Option<Arc<Schema>>>,
        fault: Signal<Option<(String, Range<usize>)>>,
        run: Callback<String>,
    ) -> AnyView {
        let (frame, anchor, corner) = (NodeRef::<Div>::new(), NodeRef::<Span>::new(), RwSignal::new((0.0, 0.0)));
        let offered = Memo::new(move |_| {
            let wanted = self.caret.get().zip(schema.get());
            wanted.map(|(caret, schema)| complete(&self.text.read(), caret, &schema)).unwrap_or_default()
        });
        let place_list = move || {
            let (frame, word) = (frame.try_get_untracked()??, anchor.try_get_untracked()??.get_bounding_client_rect());
            let (own, room) = (frame.get_bounding_client_rect(), frame.parent_element()?.get_bounding_client_rect());
            let height = LIST_SIZE.1.min(24.0 * offered.read_untracked().items.len() as f64);
            let is_above = word.bottom() + height > room.bottom() && word.top() - height > room.top();
            let top = if is_above { word.top() - height - 4.0 } else { word.bottom() + 2.0 };
            corner.set((word.left().min(room.right() - LIST_SIZE.0).max(own.left()) - own.left(), top - own.top()));
            Some(())
        };
        Effect::new(move || {
            if !offered.read().items.is_empty() {
                request_animation_frame(move || _ = place_list());
            }
        });
        let highlighted = live(move || {
            let fault = fault.get().filter(|(sql, _)| *sql == *self.text.read()).map(|(_, place)| place);
            let anchored = offered.with(|offered| (!offered.items.is_empty()).then_some(offered.start));
            self.highlighted(anchor, anchored, fault)
        });
        let on_key = move |event: KeyboardEvent| {
            if !event.is_composing() && self.press(&event, &offered.get_untracked(), elements, run) {
                event.prevent_default();
            }
        };
        view! {
            <div class="sql-editor" node_ref=frame>
                <div class="sql-scroller">
                    <div class="sql-text">
                        {highlighted}
                        <textarea
                            aria-label="SQL query"
                            aria-autocomplete="list"
                            aria-activedescendant=move || self.chosen.get().filter(|_| !offered.read().items.is_empty()).map(|index| format!("sql-suggestion-{index}"))
                            placeholder="SELECT name, sum(dur) FROM slice GROUP BY name"
                            spellcheck="false"
                            autocapitalize="off"
                            node_ref=self.input
                            prop:value=move || self.text.get()
                            on:input=move |_| _ = self.read_input()
                            on:pointerdown=move |_| self.caret.set(None)
                            on:blur=move |_| self.caret.set(None)
                            on:keydown=on_key
                        />
                    </div>
                </div>
                <ul class="suggestions" role="listbox" aria-label="Completions" hidden=move || offered.read().items.is_empty()
                    style:left=move || px(corner.get().0) style:top=move || px(corner.get().1)>
                    {live(move || offered.get().items.into_iter().enumerate().map(|(index, item)| self.suggestion(offered, index, item)).collect())}
                </ul>
            </div>
        }
        .into_any()
    }
}
