//! All that one viewer knows. Components read these signals, and change them through `actions` and `loading`.

use std::sync::Arc;

use leptos::{html::Div, prelude::*};
use spanloom::{
    analysis::{Column, Details, Function, Inquiry, Lens, Mode, Order, Outline, Pick, Query, Unfolding},
    model::{Interval, Metric},
    protocol::Question,
    scene::Window,
    view::{history::History, layout::Arrangement, palette::Palette},
};
use web_sys::HtmlElement;

use crate::{engine::Engine, journey::Step, loading::Loader, popup::Popup, selecting::Selecting};

pub struct OpenTrace {
    pub name: String,
    pub outline: Outline,
    /// It is a sketch of a file that is still loading: to be looked at, but not to be asked about.
    pub is_preview: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Panel {
    Selection,
    #[default]
    Table,
    Flame,
    Tree,
    Callers,
    Events,
    Notes,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub interval: Interval,
    /// One that is not kept gives way to the next.
    pub kept: bool,
}

macro_rules! view_state {
    ($($(#[$meta:meta])* $name:ident: $type:ty,)*) => {
        /// The choices that decide what is shown of a trace.
        #[derive(Clone, Copy, Default)]
        pub struct ViewState {
            $($(#[$meta])* pub $name: RwSignal<$type>,)*
        }

        /// The same as plain values.
        #[derive(Clone, Default)]
        pub struct SavedView {
            $(pub $name: $type,)*
        }

        impl ViewState {
            pub fn save(self) -> SavedView {
                SavedView { $($name: self.$name.get(),)* }
            }

            pub fn restore(self, saved: SavedView) {
                $(self.$name.set(saved.$name);)*
            }
        }
    };
}

view_state! {
    window: Option<Window>,
    arrangement: Arrangement,
    selection: Option<Arc<Details>>,
    range: Option<Interval>,
    marks: Vec<Mark>,
    search: Query,
    /// The number of the match last stepped to.
    match_number: Option<u64>,
    all_arrows: bool,
    pinned_scroll: f64,
    main_scroll: f64,
    panel: Panel,
    /// Without its range, which is above.
    lens: Lens,
    /// The first is a metric, and is what every view shows. The others are further columns.
    measures: Vec<String>,
    by: String,
    table_order: Order,
    /// The columns that are shown if they are not by default, and the other way round.
    toggled_columns: Vec<Column>,
    pick: Option<Pick>,
    /// It was picked in a panel, so the timeline dims all else.
    pick_is_lit: bool,
    chain: Vec<Function>,
    is_inverted: bool,
    unfolding: Unfolding,
    flame_zoom: Vec<u64>,
    history: History<Step>,
    /// Of this view, among those that the user keeps.
    number: u32,
    name: String,
    /// In the order of their numbers.
    other_views: Vec<SavedView>,
}

impl ViewState {
    pub fn lens(self) -> Lens {
        Lens { range: self.range.get(), ..self.lens.get() }
    }

    pub fn inquiry(self, by: String) -> Inquiry {
        Inquiry {
            lens: self.lens(),
            by: if by == "function" { String::new() } else { by },
            measures: self.measures.get(),
        }
    }

    /// What the timeline lights up: the matches of the search, or else the slices of what is picked.
    pub fn lit(self) -> Option<Query> {
        let picked = || self.pick.get().filter(|_| self.pick_is_lit.get())?.function;
        self.query().or_else(|| picked().map(Query::from))
    }

    pub fn query(self) -> Option<Query> {
        let Query { text, mode } = self.search.get();
        let text = if matches!(mode, Mode::WholeName | Mode::Function(_)) { text } else { text.trim().into() };
        (!text.is_empty()).then_some(Query { text, mode })
    }
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub host: StoredValue<HtmlElement, LocalStorage>,
    pub root: NodeRef<Div>,
    pub file_input: NodeRef<leptos::html::Input>,
    pub search_input: NodeRef<leptos::html::Input>,
    pub filter_input: NodeRef<leptos::html::Input>,
    /// The address of the script that loaded the viewer.
    own_url: StoredValue<String>,
    pub loader: Loader,
    pub engine: StoredValue<Option<Engine>, LocalStorage>,
    pub trace: RwSignal<Option<Arc<OpenTrace>>>,
    /// Counts the traces opened, so that an answer about one is never taken for the next.
    pub generation: RwSignal<u32>,
    pub view: ViewState,
    /// For each canvas, whether it shows exactly what the state asks for.
    pub drawn: RwSignal<Vec<Signal<bool>>>,
    /// The generation of the last trace whose load has ended with its picture.
    pub pictured: RwSignal<u32>,
    /// Fires when the timeline should scroll the selection into view.
    pub reveal_selection: Trigger,
    pub selecting: StoredValue<Selecting>,
    pub error: RwSignal<Option<String>>,
    pub popup: RwSignal<Option<Popup>>,
    pub drawer_open: RwSignal<bool>,
    /// It has the room of the timeline too.
    pub drawer_maximized: RwSignal<bool>,
    pub help_open: RwSignal<bool>,
    pub dark: RwSignal<bool>,
    pub palette: Memo<Palette>,
}

impl Viewer {
    pub fn new(host: HtmlElement, loader: Loader, own_url: String) -> Self {
        let dark = RwSignal::new(false);
        Self {
            host: StoredValue::new_local(host),
            root: NodeRef::new(),
            file_input: NodeRef::new(),
            search_input: NodeRef::new(),
            filter_input: NodeRef::new(),
            own_url: StoredValue::new(own_url),
            loader,
            engine: StoredValue::new_local(None),
            trace: RwSignal::new(None),
            generation: RwSignal::new(0),
            view: ViewState::default(),
            drawn: RwSignal::default(),
            pictured: RwSignal::new(0),
            reveal_selection: Trigger::new(),
            selecting: StoredValue::default(),
            error: RwSignal::new(None),
            popup: RwSignal::new(None),
            drawer_open: RwSignal::new(true),
            drawer_maximized: RwSignal::new(false),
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

    /// Whether a trace is open and has loaded.
    pub fn is_ready(self) -> bool {
        self.trace.with(|trace| trace.as_ref().is_some_and(|trace| !trace.is_preview))
    }

    /// The address of one of the viewer's own files.
    pub fn asset(self, path: &str) -> String {
        self.own_url
            .with_value(|base| web_sys::Url::new_with_base(path, base))
            .map(|url| url.href())
            .unwrap_or_default()
    }

    pub fn is_drawn(self) -> bool {
        self.drawn.get().iter().all(|drawn| drawn.get())
    }

    /// The first picture of a trace should not wait for its tables.
    pub fn has_first_picture(self) -> bool {
        self.pictured.get() == self.generation.get()
    }

    pub fn has_timeline(self) -> bool {
        !self.outline(|outline| !outline.summary.has_timeline)
    }

    /// Whether there are slices, and their time is among the measures.
    pub fn measures_slices(self) -> bool {
        self.outline(|outline| outline.summary.slices > 0)
            && self.view.measures.read().iter().any(|it| it == Metric::WALL)
    }

    /// None if no trace is open, or it is closed first.
    pub async fn ask<Q: Question>(self, question: Q) -> Option<Q::Answer> {
        self.engine.with_value(|engine| engine.as_ref().map(|engine| engine.ask(question)))?.await
    }
}
