//! All that one viewer knows. Components read these signals, and change them through `actions` and `loading`.

use std::sync::Arc;

use api::{
    flows::PathSegment,
    parallelism::Workload,
    protocol::{ModuleLoadError, decode},
    query::{AggregateQuery, Function, Scope, TimeKind},
    request::{AnyRequest, Request},
    scene::{Derived, PrepareRequest, Showing},
    search::{SearchMode, SearchQuery},
    trace::{FileSettings, Metric, TraceInfo, TrackId, Window, sides_of},
    uncounted::UncountedTime,
};
use leptos::{html::Div, prelude::*};
use view::{
    file_names,
    inputs::{Input, InputSet, comparison_title, in_use},
    layout::Layout,
    link::Link,
    palette::Palette,
    state::{ViewState, showing},
};
use web_sys::HtmlElement;

use crate::{
    appearance::Appearance, element::Runtime, engine::Engine, journey::ViewHistory, loading::Loader, popup::Popup,
    revising::TraceUpdater, selecting::Selecting, wishes::Attributes,
};

pub const NO_TRACE: &str = "No trace is open.";

/// Only a trace that the page opens is shown as the page's attributes say.
#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    Page,
    User,
}

pub struct OpenTrace {
    /// Numbers the loads. It stays when files are added or moved, and when the trace is opened again.
    pub load: u32,
    pub name: String,
    /// The name, if it was given and is not the files' own.
    pub title: Option<String>,
    /// All that were ever handed over for it.
    pub inputs: Vec<Input>,
    /// Those that are still in it.
    pub own: InputSet,
    pub baseline: InputSet,
    pub opener: Opener,
    pub trace_info: TraceInfo,
    /// It is a preview of a file that is still loading: to be looked at, but not to be asked about.
    pub is_preview: bool,
}

impl OpenTrace {
    pub fn new(
        load: u32,
        title: Option<String>,
        inputs: Vec<Input>,
        opener: Opener,
        trace_info: TraceInfo,
        is_preview: bool,
    ) -> Arc<Self> {
        let [own, baseline] = in_use(&trace_info.summary.file_infos).map(|numbers| InputSet::new(&inputs, &numbers));
        let name = title.clone().unwrap_or_else(|| own.name.clone());
        Arc::new(Self { load, name, title, inputs, own, baseline, opener, trace_info, is_preview })
    }

    /// Its name without the files that are switched off, which an export must not mention.
    fn exported_name(&self) -> String {
        let on: Vec<_> =
            self.trace_info.summary.file_infos.iter().filter(|file_info| file_info.settings.is_on()).cloned().collect();
        self.title.clone().unwrap_or_else(|| InputSet::new(&self.inputs, &in_use(&on)[0]).name)
    }
}

macro_rules! view_state {
    ($($(#[$meta:meta])* $name:ident: $type:ty,)*) => {
        /// The choices that decide what is shown of a trace.
        #[derive(Clone, Copy, Default)]
        pub struct ViewSignals {
            $($(#[$meta])* pub $name: RwSignal<$type>,)*
        }

        impl ViewSignals {
            pub fn save(self) -> ViewState {
                ViewState { $($name: self.$name.get(),)* }
            }

            /// Only what differs is set, so that nothing else is drawn or asked for again.
            pub fn restore(self, saved: ViewState) {
                $(if *self.$name.read_untracked() != saved.$name { self.$name.set(saved.$name) })*
            }

            /// Follows all that a stored view holds.
            pub fn track(self) {
                $(self.$name.track();)*
            }
        }
    };
}

view::view_fields!(view_state);

impl ViewSignals {
    pub fn scope(self) -> Scope {
        Scope { range: self.range.get(), ..self.scope.get() }
    }

    pub fn aggregate_query(self, by: String) -> AggregateQuery {
        AggregateQuery {
            scope: self.scope(),
            by: if by == "function" { String::new() } else { by },
            metrics: self.metrics.get(),
            comparison: Some(self.comparison.get()),
            excluded: self.excluded(),
            wait_overrides: self.waits_in_totals(),
        }
    }

    pub fn showing(self) -> Showing {
        showing(&self.arrangement.read(), self.all_arrows.get())
    }

    /// What the timeline lights up: the matches of the search, or else the slices of what is picked.
    pub fn lit(self) -> Option<SearchQuery> {
        let picked = || self.selected_row.get().filter(|_| self.row_is_highlighted.get())?.function;
        // In a baseline the function may start at another line.
        let is_compared = || {
            self.file_settings.read().iter().any(|settings| settings.is_on() && settings.side != FileSettings::CURRENT)
        };
        let on_any_side =
            |function: Function| Function { location: function.location.filter(|_| !is_compared()), ..function };
        self.search_query().or_else(|| picked().map(on_any_side).map(SearchQuery::from))
    }

    pub fn workload(self) -> Workload {
        Workload {
            scope: self.scope.read().for_dimming(),
            wait_overrides: self.wait_overrides.get(),
            counts_unfinished: self.counted.get().contains(TimeKind::Unfinished),
        }
    }

    /// All that the timeline needs beside a window, with `scope` for the view's own.
    pub fn to_prepare(self, mut scope: Scope) -> PrepareRequest {
        let (has_track, has_thread_heat) =
            self.arrangement.with(|arrangement| (arrangement.shows_busy_threads, arrangement.has_thread_heat));
        let workload =
            (has_track || has_thread_heat).then(|| Workload { scope: scope.for_dimming(), ..self.workload() });
        self.highlighted_entry.get().inspect(|test| scope.filter = scope.filter_and(test));
        PrepareRequest {
            search: self.lit(),
            scope: scope.for_dimming(),
            derived: Derived { coloring: self.coloring.get(), workload, has_thread_heat },
        }
    }

    /// What the rows of a list are narrowed to, or nothing.
    pub fn sought_in_names(self) -> String {
        self.search_query().filter(|query| query.mode == SearchMode::InName).map(|query| query.text).unwrap_or_default()
    }

    pub fn search_query(self) -> Option<SearchQuery> {
        let SearchQuery { text, mode } = self.search.get();
        let text =
            if matches!(mode, SearchMode::WholeName | SearchMode::Function(_)) { text } else { text.trim().into() };
        (!text.is_empty()).then_some(SearchQuery { text, mode })
    }
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub host: StoredValue<HtmlElement, LocalStorage>,
    pub root: NodeRef<Div>,
    pub file_input: NodeRef<leptos::html::Input>,
    pub search_input: NodeRef<leptos::html::Input>,
    pub filter_input: NodeRef<leptos::html::Input>,
    pub runtime: StoredValue<Runtime, LocalStorage>,
    pub attributes: Attributes,
    pub appearance: Appearance,
    /// The view for a trace that is still to come.
    pub awaited: RwSignal<Option<Link>>,
    pub awaited_window: StoredValue<Option<Window>>,
    /// The name of a file that is being written.
    pub saving: RwSignal<Option<String>>,
    pub loader: Loader,
    pub updater: TraceUpdater,
    pub engine: StoredValue<Option<Engine>, LocalStorage>,
    pub trace: RwSignal<Option<Arc<OpenTrace>>>,
    /// Counts the traces opened and revised, so that an answer about one is never taken for the next.
    pub generation: RwSignal<u32>,
    pub view: ViewSignals,
    pub history: ViewHistory,
    /// How far the tracks can be scrolled at their present size.
    pub max_scroll: StoredValue<f64>,
    /// What the worker has worked out for the view: the order of tracks by links, and the critical path in the window.
    pub order: RwSignal<Option<Arc<Vec<TrackId>>>>,
    pub segments: RwSignal<Option<Arc<Vec<PathSegment>>>>,
    /// How much of the trace is not work, once a panel has asked.
    pub uncounted: RwSignal<Option<Arc<UncountedTime>>>,
    /// For each canvas, whether it shows exactly what the state asks for.
    pub drawn: RwSignal<Vec<Signal<bool>>>,
    /// How many typed expressions wait for their check, and so have not been applied yet.
    pub pending_expressions: RwSignal<u32>,
    /// The generation of the last trace whose load has ended with its picture.
    pub pictured: RwSignal<u32>,
    /// Fires when the timeline should scroll the selection into view.
    pub reveal_selection: Trigger,
    pub selecting: StoredValue<Selecting>,
    pub error: RwSignal<Option<String>>,
    /// What to do next, in a step that takes two.
    pub hint: RwSignal<Option<&'static str>>,
    pub popup: RwSignal<Option<Popup>>,
    pub help_open: RwSignal<bool>,
    pub palette: Memo<Palette>,
    /// It grows whenever the style sheets give other colours.
    pub restyled: Memo<u32>,
}

impl Viewer {
    pub fn new(host: HtmlElement, runtime: Runtime) -> Self {
        let (runtime, appearance) = (StoredValue::new_local(runtime), Appearance::default());
        let (view, style) = (ViewSignals::default(), Memo::new(move |_| appearance.style()));
        Self {
            host: StoredValue::new_local(host),
            root: NodeRef::new(),
            file_input: NodeRef::new(),
            search_input: NodeRef::new(),
            filter_input: NodeRef::new(),
            runtime,
            attributes: Attributes::default(),
            appearance,
            awaited: RwSignal::new(None),
            awaited_window: StoredValue::new(None),
            saving: RwSignal::new(None),
            loader: Loader::new(runtime),
            updater: TraceUpdater::default(),
            engine: StoredValue::new_local(None),
            trace: RwSignal::new(None),
            generation: RwSignal::new(0),
            view,
            history: ViewHistory::default(),
            max_scroll: StoredValue::new(0.0),
            order: RwSignal::default(),
            segments: RwSignal::default(),
            uncounted: RwSignal::default(),
            drawn: RwSignal::default(),
            pending_expressions: RwSignal::new(0),
            pictured: RwSignal::new(0),
            reveal_selection: Trigger::new(),
            selecting: StoredValue::default(),
            error: RwSignal::new(None),
            hint: RwSignal::new(None),
            popup: RwSignal::new(None),
            help_open: RwSignal::new(false),
            restyled: Memo::new(move |before| style.with(|_| before.map_or(0, |count| count + 1))),
            palette: Memo::new(move |_| Palette::new(appearance.is_dark()).with_custom(&view.coloring.read().rules)),
        }
    }

    /// Reads from the trace info of the open trace, or gives the default.
    pub fn trace_info<T: Default>(self, read: impl FnOnce(&TraceInfo) -> T) -> T {
        self.trace.with(|trace| trace.as_ref().map(|trace| read(&trace.trace_info))).unwrap_or_default()
    }

    /// With its detail.
    pub fn track_name(self, id: TrackId) -> Option<(String, String)> {
        self.trace_info(|trace_info| trace_info.track(id).map(|track| (track.name.clone(), track.detail.clone())))
    }

    pub fn layout(self) -> Arc<Layout> {
        let order = self.order.get().unwrap_or_default();
        Arc::new(self.trace_info(|trace_info| Layout::ordered(trace_info, &self.view.arrangement.read(), &order)))
    }

    /// The file's clock at the start of the trace, if times are to be shown by it.
    pub fn clock(self) -> Option<i64> {
        self.view.has_raw_times.get().then(|| self.trace_info(|trace_info| trace_info.summary.clock_start))
    }

    pub fn duration(self) -> i64 {
        self.trace_info(|trace_info| trace_info.summary.duration)
    }

    pub fn has_trace(self) -> bool {
        self.trace.with(Option::is_some)
    }

    /// Whether a trace is open and has loaded.
    pub fn is_ready(self) -> bool {
        self.trace.with(|trace| trace.as_ref().is_some_and(|trace| !trace.is_preview))
    }

    /// The name of the trace, or what is compared with what.
    pub fn title(self) -> Option<String> {
        let trace = self.trace.get()?;
        comparison_title(&trace.trace_info.summary.file_infos).or_else(|| Some(trace.name.clone()))
    }

    /// The title of a picture or a report.
    pub fn export_title(self) -> Option<String> {
        let trace = self.trace.get()?;
        comparison_title(&trace.trace_info.summary.file_infos).or_else(|| Some(trace.exported_name()))
    }

    /// For a file that is made from the trace.
    pub fn file_name(self, ending: &str) -> String {
        let name = self.trace.get_untracked().map(|trace| trace.exported_name()).unwrap_or_default();
        [file_names::stem(&name), ending].concat()
    }

    pub fn is_drawn(self) -> bool {
        self.drawn.get().iter().all(|drawn| drawn.get()) && self.view.pending_event.read().is_none()
    }

    /// The first picture of a trace should not wait for its tables. But neither should they wait for a download.
    pub fn has_first_picture(self) -> bool {
        self.pictured.get() == self.generation.get() || self.updater.is_adding()
    }

    pub fn has_timeline(self) -> bool {
        !self.trace_info(|trace_info| !trace_info.summary.has_timeline)
    }

    pub fn has_flows(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.flows > 0)
    }

    pub fn has_switches(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.switches > 0)
    }

    /// Whether its frames refer to binaries or sources.
    pub fn has_code(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.code.is_known)
    }

    /// Those that the files are on.
    pub fn sides(self) -> Vec<u8> {
        self.trace_info(|trace_info| sides_of(trace_info.summary.file_infos.iter().map(|file_info| file_info.settings)))
    }

    pub fn is_comparing(self) -> bool {
        !self.view.comparison.read().pinned.is_empty() || self.sides().len() > 1
    }

    /// Whether there are slices, and their time is among the measures.
    pub fn measures_slices(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.slices > 0)
            && self.view.metrics.read().iter().any(|measure| measure == Metric::WALL || measure == Metric::THREAD_CPU)
    }

    /// None if no trace is open, or it is closed first.
    pub async fn ask<Q: Request>(self, request: Q) -> Option<Q::Response> {
        decode(&self.send(request.into()).await?)
    }

    /// Likewise, or else why there is no answer.
    pub async fn answer<Q: Request>(self, request: Q) -> Result<Q::Response, String> {
        self.ask(request).await.ok_or_else(|| self.silence())
    }

    /// Why a request got no answer.
    pub fn silence(self) -> String {
        match self.engine.with_value(|engine| engine.as_ref().map(Engine::has_failed)) {
            None => NO_TRACE.into(),
            Some(true) => "The engine has stopped. Open the file again.".into(),
            Some(false) => ModuleLoadError.to_string(),
        }
    }

    /// The answer is still encoded.
    pub async fn send(self, request: AnyRequest) -> Option<Vec<u8>> {
        self.engine.with_value(|engine| engine.as_ref().map(|engine| engine.ask(request)))?.await
    }
}
