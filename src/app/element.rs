//! What the custom element in loader/element.js delegates to.

use std::any::Any;

use js_sys::{Array, Promise};
use leptos::{mount::mount_to, prelude::*};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::future_to_promise;
use web_sys::{HtmlElement, ShadowRoot, Worker};

use crate::{
    api::error,
    queries::{self, Query},
    revising::PendingUpdate,
    shell::Shell,
    state::{NO_TRACE, Opener, Viewer},
};

#[wasm_bindgen]
extern "C" {
    /// What loader/runtime.js gives.
    pub type Runtime;

    #[wasm_bindgen(method, catch, js_name = startWorker)]
    pub fn start_worker(this: &Runtime) -> Result<Worker, JsValue>;

    #[wasm_bindgen(method, js_name = linkAll)]
    pub fn link_all(this: &Runtime);

    /// Each file comes after its name.
    #[wasm_bindgen(method, js_name = singleFile)]
    pub fn single_file(
        this: &Runtime,
        own: &Array,
        baseline: &Array,
        program: &Array,
        name: &str,
        state: &str,
    ) -> Promise;

    /// The address of their folder.
    #[wasm_bindgen(method, getter)]
    pub fn examples(this: &Runtime) -> Option<String>;
}

#[wasm_bindgen]
pub struct Inner {
    viewer: Viewer,
    _mounted: Box<dyn Any>,
}

#[wasm_bindgen]
impl Inner {
    #[wasm_bindgen(constructor)]
    pub fn new(host: HtmlElement, shadow: &ShadowRoot, runtime: Runtime) -> Self {
        let (sender, mut receiver) = futures_channel::oneshot::channel();
        // Mounting only appends children, which a shadow root can do as well as an element.
        let mounted = mount_to(shadow.clone().unchecked_into(), move || {
            let viewer = Viewer::new(host, runtime);
            viewer.watch_first_picture();
            viewer.keep_history();
            viewer.keep_revised();
            viewer.watch_pending_event();
            crate::api::send_changes(viewer);
            _ = sender.send(viewer);
            view! { <Shell viewer /> }
        });
        Self {
            viewer: receiver.try_recv().ok().flatten().expect_throw("mounting runs its closure"),
            _mounted: Box::new(mounted),
        }
    }

    pub fn connect(&self, focus: bool) {
        if self.viewer.appearance.is_standalone.get_untracked() {
            self.viewer.loader.workers.warm_up();
        }
        if focus {
            self.viewer.focus();
        }
    }

    pub fn disconnect(&self) {
        self.viewer.close();
    }

    pub fn open(&self, sources: &Array) -> Promise {
        let (viewer, opened) = (self.viewer, self.viewer.open(sources, Opener::Page, None));
        future_to_promise(async move { opened.await.map(|()| viewer.trace_info(crate::api::summary)).map_err(error) })
    }

    pub fn compare(&self, sources: Array) -> Promise {
        let comparing = self.viewer.compare(sources);
        future_to_promise(async move { comparing.await.map(|()| JsValue::UNDEFINED).map_err(error) })
    }

    /// For an exported page: binaries, sources and symbols, each named by its path.
    pub fn add_program_files(&self, files: Vec<web_sys::File>) -> Promise {
        let (sender, receiver) = futures_channel::oneshot::channel();
        let files = files.into_iter().map(|file| (file.name(), file)).collect();
        self.viewer.offer(PendingUpdate {
            files,
            is_optional: true,
            outcome: Some(sender),
            ..PendingUpdate::default()
        });
        future_to_promise(async move { Ok(receiver.await.is_ok().into()) })
    }

    pub fn summary(&self) -> Promise {
        let viewer = self.viewer;
        future_to_promise(async move {
            viewer.loader.settled().await;
            viewer.trace_info(|trace_info| Some(crate::api::summary(trace_info))).ok_or_else(|| error(NO_TRACE))
        })
    }

    pub fn table(&self, query: JsValue) -> Promise {
        queries::run(self.viewer, Query::Table(query))
    }

    pub fn threads(&self) -> Promise {
        queries::run(self.viewer, Query::Threads)
    }

    pub fn waits(&self, tid: JsValue) -> Promise {
        queries::run(self.viewer, Query::Waits(tid))
    }

    pub fn view(&self) -> JsValue {
        crate::api::to_js(&self.viewer.view.window.get_untracked())
    }

    pub fn set_view(&self, range: JsValue) -> Result<(), JsValue> {
        let window = if range.is_null_or_undefined() { None } else { Some(crate::api::window(range).map_err(error)?) };
        self.viewer.set_window(window);
        Ok(())
    }

    pub fn set_attribute(&self, name: &str, value: Option<String>) {
        self.viewer.set_attribute(name, value);
    }

    /// An empty message means that `theme`, `chrome` and `height` are all valid.
    pub fn set_appearance_error(&self, message: String) {
        self.viewer.appearance.error.set(Some(message.clone()).filter(|message| !message.is_empty()));
        if !message.is_empty() {
            crate::api::send_error(self.viewer, &message);
        }
    }

    pub fn state(&self) -> String {
        self.viewer.state()
    }

    pub fn set_state(&self, state: String) {
        self.viewer.set_state(state);
    }

    pub fn busy(&self) -> bool {
        untrack(|| {
            self.viewer.loader.progress.with(Option::is_some)
                || !self.viewer.is_drawn()
                || self.viewer.pending_expressions.get() > 0
        })
    }

    pub fn expand_all(&self) {
        self.viewer.expand_all();
    }
}
