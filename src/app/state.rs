//! All that one viewer knows. Components read these signals, and change them through `actions` and `loading`.

use std::sync::Arc;

use leptos::{html::Div, prelude::*};
use spanloom::{
    analysis::{Details, Mode, Outline, Query},
    model::Interval,
    protocol::Question,
    scene::Window,
    view::{layout::Arrangement, palette::Palette},
};
use web_sys::HtmlElement;

use crate::{engine::Engine, loading::Loader};

pub struct OpenTrace {
    pub name: String,
    pub outline: Outline,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Selection,
    Table,
    Notes,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub interval: Interval,
    /// One that is not kept gives way to the next.
    pub kept: bool,
}

/// The choices that decide what is shown of a trace. Opening another resets them.
#[derive(Clone, Copy, Default)]
pub struct ViewState {
    pub window: RwSignal<Option<Window>>,
    pub arrangement: RwSignal<Arrangement>,
    pub selection: RwSignal<Option<Arc<Details>>>,
    pub range: RwSignal<Option<Interval>>,
    pub marks: RwSignal<Vec<Mark>>,
    pub search: RwSignal<Query>,
    /// The number of the match last stepped to.
    pub match_number: RwSignal<Option<u64>>,
    pub all_arrows: RwSignal<bool>,
    pub pinned_scroll: RwSignal<f64>,
    pub main_scroll: RwSignal<f64>,
}

impl ViewState {
    pub fn reset(self, outline: Option<&Outline>) {
        self.window.set(outline.map(|outline| Window::whole(outline.summary.duration)));
        self.arrangement.set(outline.map(Arrangement::initial).unwrap_or_default());
        self.selection.set(None);
        self.range.set(None);
        self.marks.set(Vec::new());
        self.search.set(Query::default());
        self.match_number.set(None);
        self.all_arrows.set(false);
        self.pinned_scroll.set(0.0);
        self.main_scroll.set(0.0);
    }

    pub fn query(self) -> Option<Query> {
        let Query { text, mode } = self.search.get();
        let text = if mode == Mode::WholeName { text } else { text.trim().into() };
        (!text.is_empty()).then_some(Query { text, mode })
    }
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub host: StoredValue<HtmlElement, LocalStorage>,
    pub root: NodeRef<Div>,
    pub file_input: NodeRef<leptos::html::Input>,
    pub search_input: NodeRef<leptos::html::Input>,
    pub loader: Loader,
    pub engine: StoredValue<Option<Engine>, LocalStorage>,
    pub trace: RwSignal<Option<Arc<OpenTrace>>>,
    /// Counts the traces opened, so that an answer about one is never taken for the next.
    pub generation: RwSignal<u32>,
    pub view: ViewState,
    /// Set by the timeline: whether the canvas shows exactly what the state asks for.
    pub drawn: RwSignal<Option<Signal<bool>>>,
    /// Fires when the timeline should scroll the selection into view.
    pub reveal_selection: Trigger,
    pub error: RwSignal<Option<String>>,
    pub panel: RwSignal<Panel>,
    pub drawer_open: RwSignal<bool>,
    pub help_open: RwSignal<bool>,
    pub dark: RwSignal<bool>,
    pub palette: Memo<Palette>,
}

impl Viewer {
    pub fn new(host: HtmlElement, loader: Loader) -> Self {
        let dark = RwSignal::new(false);
        Self {
            host: StoredValue::new_local(host),
            root: NodeRef::new(),
            file_input: NodeRef::new(),
            search_input: NodeRef::new(),
            loader,
            engine: StoredValue::new_local(None),
            trace: RwSignal::new(None),
            generation: RwSignal::new(0),
            view: ViewState::default(),
            drawn: RwSignal::new(None),
            reveal_selection: Trigger::new(),
            error: RwSignal::new(None),
            panel: RwSignal::new(Panel::Table),
            drawer_open: RwSignal::new(true),
            help_open: RwSignal::new(false),
            dark,
            palette: Memo::new(move |_| Palette::new(dark.get())),
        }
    }

    /// Reads from the outline of the open trace, or gives the default.
    pub fn outline<T: Default>(self, read: impl FnOnce(&Outline) -> T) -> T {
        self.trace.with(|trace| trace.as_ref().map(|trace| read(&trace.outline))).unwrap_or_default()
    }

    pub fn duration(self) -> i64 {
        self.outline(|outline| outline.summary.duration)
    }

    pub fn has_trace(self) -> bool {
        self.trace.with(Option::is_some)
    }

    pub fn is_drawn(self) -> bool {
        self.drawn.get().is_none_or(|drawn| drawn.get())
    }

    /// None if no trace is open, or it is closed first.
    pub async fn ask<Q: Question>(self, question: Q) -> Option<Q::Answer> {
        self.engine.with_value(|engine| engine.as_ref().map(|engine| engine.ask(question)))?.await
    }
}
