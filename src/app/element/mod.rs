//! What the custom element in loader/element.js delegates to.

mod events;
mod queries;
mod range;

use std::any::Any;

use js_sys::{Array, Promise};
use leptos::{mount::mount_to, prelude::*};
use view::{open_trace::OpenedBy, public};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::future_to_promise;
use web_sys::{Element, HtmlElement, ShadowRoot};

use self::queries::Query;
use crate::{
    actions::{
        load::{close_trace, open_trace, watch_first_picture},
        navigate,
        record::record_changes,
        requested_view::{apply_attribute, current_state, request_state, request_window},
        select::watch_pending_event,
        tour::{go_to_page_step, refresh_page_step, set_page_steps, watch_tour},
        update::keep_up_to_date,
        update_queue::{compare_with, queue_update},
    },
    platform::{
        js::{self, error, to_js},
        runtime::Runtime,
    },
    shell::{Shell, menus::show_requested_menus},
    state::{derived::is_drawn, session::NO_TRACE, stores::Stores, updater::PendingUpdate},
    ui::commands::Commands,
};

#[wasm_bindgen]
pub struct Inner {
    stores: Stores,
    _mounted: Box<dyn Any>,
}

#[wasm_bindgen]
impl Inner {
    #[wasm_bindgen(constructor)]
    pub fn new(host: HtmlElement, shadow: &ShadowRoot, runtime: Runtime) -> Self {
        let (sender, mut receiver) = futures_channel::oneshot::channel();
        // Mounting only appends children, which a shadow root can do as well as an element.
        let mounted = mount_to(shadow.clone().unchecked_into(), move || {
            let stores = Stores::new(host, runtime);
            watch_first_picture(stores);
            record_changes(stores);
            keep_up_to_date(stores);
            watch_pending_event(stores);
            watch_tour(stores);
            navigate::run_transitions(stores.timeline);
            show_requested_menus(stores);
            provide_context(Commands::default());
            events::send_changes(stores.session, stores.view, stores.elements);
            _ = sender.send(stores);
            view! { <Shell stores /> }
        });
        Self {
            stores: receiver.try_recv().ok().flatten().expect_throw("mounting runs its closure"),
            _mounted: Box::new(mounted),
        }
    }

    pub fn connect(&self, focus: bool) {
        // Each of the element's methods comes through here too.
        let is_empty = self.stores.session.trace.read_untracked().is_none() && !self.stores.loader.is_busy();
        if is_empty && self.stores.appearance.is_standalone.get_untracked() {
            self.stores.loader.workers.warm_up();
        }
        if focus {
            self.stores.elements.focus();
        }
    }

    pub fn disconnect(&self) {
        close_trace(self.stores);
    }

    pub fn open(&self, sources: &Array) -> Promise {
        let (stores, opened) = (self.stores, open_trace(self.stores, sources, OpenedBy::Page, None));
        future_to_promise(async move {
            opened.await.map(|()| stores.session.trace_info(|info| to_js(&public::summary_json(info)))).map_err(error)
        })
    }

    pub fn compare(&self, sources: Array) -> Promise {
        let comparing = compare_with(self.stores, sources);
        future_to_promise(async move { comparing.await.map(|()| JsValue::UNDEFINED).map_err(error) })
    }

    /// For an exported page: binaries, sources and symbols, each named by its path.
    pub fn add_program_files(&self, files: Vec<web_sys::File>) -> Promise {
        let (sender, receiver) = futures_channel::oneshot::channel();
        let files = files.into_iter().map(|file| (file.name(), file)).collect();
        queue_update(
            self.stores.updater,
            self.stores.notices,
            PendingUpdate { files, is_optional: true, outcome: Some(sender), ..PendingUpdate::default() },
        );
        future_to_promise(async move { Ok(receiver.await.is_ok().into()) })
    }

    pub fn summary(&self) -> Promise {
        let stores = self.stores;
        future_to_promise(async move {
            stores.loader.settled().await;
            stores
                .session
                .trace_info(|trace_info| Some(to_js(&public::summary_json(trace_info))))
                .ok_or_else(|| error(NO_TRACE))
        })
    }

    pub fn table(&self, query: JsValue) -> Promise {
        queries::run(self.stores, Query::Table(query))
    }

    pub fn query(&self, sql: JsValue, seconds: Option<f64>) -> Promise {
        queries::run(self.stores, Query::Sql(sql, seconds))
    }

    pub fn findings(&self) -> Promise {
        queries::run(self.stores, Query::Findings)
    }

    pub fn threads(&self) -> Promise {
        queries::run(self.stores, Query::Threads)
    }

    pub fn waits(&self, tid: JsValue) -> Promise {
        queries::run(self.stores, Query::Waits(tid))
    }

    pub fn view(&self) -> JsValue {
        js::to_js(&self.stores.view.window.get_untracked())
    }

    pub fn set_view(&self, range: JsValue) -> Result<(), JsValue> {
        let window =
            if range.is_null_or_undefined() { None } else { Some(range::window_from_js(range).map_err(error)?) };
        request_window(self.stores, window);
        Ok(())
    }

    pub fn set_attribute(&self, name: &str, value: Option<String>) {
        apply_attribute(self.stores, name, value);
    }

    pub fn set_children(&self, steps: Vec<Element>, poster: Option<Element>) {
        set_page_steps(self.stores, steps);
        self.stores.tour.poster.maybe_update(|old| std::mem::replace(old, poster.clone()) != poster);
    }

    pub fn go_to_step(&self, place: usize) {
        go_to_page_step(self.stores, place);
    }

    pub fn refresh_step(&self, step: &Element) {
        refresh_page_step(self.stores, step);
    }

    /// An empty message means that `theme`, `chrome` and `height` are all valid.
    pub fn set_appearance_error(&self, message: String) {
        self.stores.appearance.error.set(Some(message.clone()).filter(|message| !message.is_empty()));
        if !message.is_empty() {
            self.stores.notices.send_error(&message);
        }
    }

    pub fn state(&self) -> String {
        current_state(self.stores)
    }

    pub fn set_state(&self, state: String) {
        request_state(self.stores, state);
    }

    pub fn busy(&self) -> bool {
        untrack(|| {
            self.stores.loader.progress.with(Option::is_some)
                || !is_drawn(self.stores.session, self.stores.view)
                || self.stores.session.pending_expressions.get() > 0
        })
    }

    pub fn expand_all(&self) {
        navigate::expand_all(self.stores.view);
    }
}
