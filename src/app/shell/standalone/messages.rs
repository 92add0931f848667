//! Takes traces from the page that opened or framed this one, by the messages that Perfetto takes.

use api::trace::Window;
use gloo::events::EventListener;
use js_sys::{Array, ArrayBuffer, Reflect};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{File, MessageEvent, Url};

use crate::{
    actions::{load::open_for_user, navigate::move_window},
    platform::dom::local_storage,
    state::stores::Stores,
    ui::{
        names,
        widgets::{action, card, live, text_button},
    },
};

/// In local storage. Its value is origins, with spaces between them.
const TRUSTED: &str = "spanloom.trusted-origins.1";
/// That of a sandboxed page or a file. All of those share it, so it is never remembered.
const OPAQUE_ORIGIN: &str = "null";

#[derive(Clone)]
struct PostedTrace {
    origin: String,
    title: String,
    file: File,
}

#[derive(Clone, Copy)]
struct Inbox {
    stores: Stores,
    /// It waits for the user's word.
    offer: RwSignal<Option<PostedTrace>, LocalStorage>,
    /// Senders post once for each answer to their pings, so a trace that does not say otherwise is the last.
    is_closed: StoredValue<bool>,
    /// Start and end in seconds on the file's clock, and their share of the width. It waits for the trace.
    scroll: StoredValue<Option<[f64; 3]>>,
}

fn member(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn remembered() -> String {
    local_storage().and_then(|storage| storage.get_item(TRUSTED).ok()?).unwrap_or_default()
}

fn is_trusted(origin: &str) -> bool {
    let is_loopback = |url: Url| ["localhost", "127.0.0.1", "[::1]"].contains(&&*url.hostname());
    origin != OPAQUE_ORIGIN
        && (origin == window().origin()
            || Url::new(origin).is_ok_and(is_loopback)
            || remembered().split(' ').any(|trusted| trusted == origin))
}

impl Inbox {
    fn receive(self, event: &MessageEvent) -> Option<()> {
        let (sender, data) = (JsValue::from(event.source()?), event.data());
        let is_heard = ["opener", "parent"].iter().any(|name| member(&window(), name) == sender)
            && sender != JsValue::from(window());
        if !is_heard || self.is_closed.get_value() || member(&data, "perfettoIgnore").is_truthy() {
            return None;
        }
        match data.as_string().as_deref() {
            Some("PING") => return sender.unchecked_into::<web_sys::Window>().post_message(&"PONG".into(), "*").ok(),
            Some("SHOW-HELP") => self.stores.popups.help_open.set(true),
            _ => {}
        }
        let body = member(&data, "perfetto");
        if let [Some(start), Some(end), share] =
            ["timeStart", "timeEnd", "viewPercentage"].map(|name| member(&body, name).as_f64())
        {
            let share = share.filter(|&share| share > 0.0 && share <= 1.0).unwrap_or(0.5);
            self.scroll.set_value(Some([start, end, share]));
            self.scroll_when_loaded();
            return None;
        }
        let is_buffer = |value: &JsValue| value.is_instance_of::<ArrayBuffer>() || ArrayBuffer::is_view(value);
        let buffer = [member(&body, "buffer"), data].into_iter().find(is_buffer)?;
        let title =
            member(&body, "title").as_string().filter(|title| !title.is_empty()).unwrap_or("External trace".into());
        let file = File::new_with_u8_array_sequence(&Array::of1(&buffer), &title).ok()?;
        self.is_closed.set_value(!member(&body, "keepApiOpen").is_truthy());
        let origin = event.origin();
        let is_trusted = is_trusted(&origin);
        self.offer.set(Some(PostedTrace { origin, title, file }));
        is_trusted.then(|| self.accept())
    }

    fn accept(self) {
        if let Some(PostedTrace { file, .. }) = self.offer.try_update(Option::take).flatten() {
            open_for_user(self.stores, &Array::of1(&file));
            self.scroll_when_loaded();
        }
    }

    fn scroll_when_loaded(self) {
        let stores = self.stores;
        spawn_local(async move {
            stores.loader.settled().await;
            let is_due = untrack(|| self.offer.read().is_none() && stores.session.is_ready());
            if let Some([start, end, share]) = self.scroll.write_value().take_if(|_| is_due) {
                let clock_start =
                    untrack(|| stores.session.trace_info(|trace_info| trace_info.summary.clock_start)) as f64;
                let [start, end] = [start.min(end), start.max(end)].map(|seconds| seconds * 1e9 - clock_start);
                move_window(stores.session, stores.view, |_| Window { start, end }.zoomed(1.0 / share, 0.5));
            }
        });
    }

    fn prompt(self, PostedTrace { origin, title, .. }: PostedTrace) -> AnyView {
        let is_opaque = origin == OPAQUE_ORIGIN;
        let sender = if is_opaque { "A page of unknown origin" } else { &origin };
        let request = format!("{sender} wants to show a trace here: “{}”. Do you trust it?", names::abridged(&title));
        let always = move || {
            local_storage()
                .inspect(|storage| _ = storage.set_item(TRUSTED, format!("{} {origin}", remembered()).trim()));
            self.accept();
        };
        let mut buttons = vec![
            text_button("No", "", action(move || self.offer.set(None))),
            text_button("Yes", "", action(move || self.accept())),
        ];
        buttons.extend((!is_opaque).then(|| text_button("Always", "Do not ask again for this site", action(always))));
        card(request, buttons)
    }
}

pub fn listen(stores: Stores) -> AnyView {
    let inbox = Inbox {
        stores,
        offer: RwSignal::new_local(None),
        is_closed: StoredValue::new(false),
        scroll: StoredValue::new(None),
    };
    Effect::new(move |_: Option<EventListener>| {
        EventListener::new(&window(), "message", move |event| _ = inbox.receive(event.unchecked_ref()))
    });
    live(move || inbox.offer.get().map(|offer| inbox.prompt(offer)).into_iter().collect())
}
