//! Small bridges from the browser's observers and events to signals.

use gloo::events::EventListener;
use leptos::{html::Div, prelude::*};
use wasm_bindgen::{JsCast, prelude::*};
use web_sys::{Blob, Element, HtmlElement, MouseEvent, PointerEvent, ResizeObserver};

struct Observer(ResizeObserver, #[expect(dead_code, reason = "kept alive for the observer")] Closure<dyn Fn()>);

impl Drop for Observer {
    fn drop(&mut self) {
        self.0.disconnect();
    }
}

/// An element's width and height in CSS pixels.
pub fn size_of(node: NodeRef<Div>) -> Memo<(f64, f64)> {
    let size = RwSignal::new((0.0, 0.0));
    // An effect keeps what it returns for as long as it lives.
    Effect::new(move |_: Option<Option<Observer>>| {
        let element = node.get()?;
        let observed = element.clone();
        let measure = move || size.set((observed.client_width().into(), observed.client_height().into()));
        measure();
        let callback = Closure::<dyn Fn()>::new(measure);
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref()).ok()?;
        observer.observe(&element);
        Some(Observer(observer, callback))
    });
    Memo::new(move |_| size.get())
}

/// Calls `changed` whenever a media query starts or stops matching.
fn on_media_change(query: &str, changed: impl Fn() + 'static) -> Option<EventListener> {
    Some(EventListener::new(window().match_media(query).ok()??.as_ref(), "change", move |_| changed()))
}

/// For a canvas of this size. It changes with the browser's zoom, and from one monitor to another.
pub fn pixel_ratio(size: Memo<(f64, f64)>) -> Signal<f64> {
    let ratio = RwSignal::new(window().device_pixel_ratio());
    Effect::new(move |_: Option<Option<EventListener>>| {
        on_media_change(&format!("(resolution: {}dppx)", ratio.get()), move || ratio.set(window().device_pixel_ratio()))
    });
    Memo::new(move |_| view::surface::affordable_ratio(ratio.get(), size.get())).into()
}

pub fn prefers_reduced_motion() -> bool {
    window().match_media("(prefers-reduced-motion: reduce)").ok().flatten().is_some_and(|query| query.matches())
}

#[wasm_bindgen]
extern "C" {
    /// web-sys lacks this method.
    type Slot;

    #[wasm_bindgen(method)]
    fn assign(this: &Slot, child: &Element);
}

/// Shows one of the host's children here.
pub fn slot(child: Element) -> AnyView {
    let (node, child) = (NodeRef::<leptos::html::Slot>::new(), StoredValue::new_local(child));
    Effect::new(move || _ = node.get().inspect(|slot| slot.unchecked_ref::<Slot>().assign(&child.read_value())));
    leptos::html::slot().node_ref(node).into_any()
}

/// Reads a property, custom or not, as the style sheets have left it.
pub fn computed_style(element: &Element, property: &str) -> String {
    let style = window().get_computed_style(element).ok().flatten();
    style.and_then(|style| style.get_property_value(property).ok()).unwrap_or_default()
}

/// It does not scroll the page that the viewer is in.
pub fn focus(element: &HtmlElement) {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = element.focus_with_options(&options);
}

/// Sends the rest of a drag to the element that is handling its start.
pub fn capture(event: &PointerEvent) {
    if let Some(target) = event.current_target() {
        _ = target.unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    }
}

/// Where an event happened, from the top left corner of `element`, in its own pixels: a slide deck may have scaled it.
pub fn position_in(element: &Element, event: &web_sys::MouseEvent) -> (f64, f64) {
    let (bounds, width) = (element.get_bounding_client_rect(), element.unchecked_ref::<HtmlElement>().offset_width());
    let width = f64::from(width);
    let scale = if (bounds.width() - width).abs() > 1.0 { width / bounds.width() } else { 1.0 };
    (scale * (f64::from(event.client_x()) - bounds.left()), scale * (f64::from(event.client_y()) - bounds.top()))
}

pub fn blob(parts: &js_sys::Array, media_type: &str) -> Blob {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type(media_type);
    Blob::new_with_blob_sequence_and_options(parts, &options).unwrap_throw()
}

/// Has the browser save a file.
pub fn download(name: &str, blob: &Blob) -> Option<()> {
    let link: web_sys::HtmlAnchorElement = document().create_element("a").ok()?.unchecked_into();
    link.set_href(&web_sys::Url::create_object_url_with_blob(blob).ok()?);
    link.set_download(name);
    link.click();
    gloo::timers::callback::Timeout::new(60_000, move || _ = web_sys::Url::revoke_object_url(&link.href())).forget();
    Some(())
}

pub fn download_text(name: &str, text: &str, media_type: &str) {
    download(name, &blob(&js_sys::Array::of1(&text.into()), media_type));
}

/// Says whether it could. Only secure pages have a clipboard.
pub fn copy(text: &str) -> impl Future<Output = bool> + use<> {
    let clipboard = window().navigator().clipboard();
    let copying = (!clipboard.is_undefined()).then(|| wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)));
    async { if let Some(copying) = copying { copying.await.is_ok() } else { false } }
}

/// None if the browser forbids it.
pub fn local_storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

pub fn px(length: f64) -> String {
    format!("{length}px")
}

/// Waits until a test of signals passes.
pub async fn until(test: impl Fn() -> bool + Send + Sync + 'static) {
    let (sender, receiver) = futures_channel::oneshot::channel();
    let mut sender = Some(sender);
    let owner = Owner::new();
    owner.with(|| {
        Effect::new(move || {
            if test()
                && let Some(sender) = sender.take()
            {
                _ = sender.send(());
            }
        })
    });
    _ = receiver.await;
    owner.cleanup();
}

pub fn pointer_of(event: &MouseEvent) -> (f64, f64) {
    (event.client_x().into(), event.client_y().into())
}

/// Of a caret, which browsers count in UTF-16.
pub fn byte_offset(text: &str, units: u32) -> usize {
    let mut left = units as usize;
    let before =
        text.chars().take_while(|character| left.checked_sub(character.len_utf16()).map(|rest| left = rest).is_some());
    before.map(char::len_utf8).sum()
}

/// Scrolls an item's own list, and not the page, until the item is in view.
pub fn scroll_list_to(item: &HtmlElement) -> Option<()> {
    let list = item.parent_element()?;
    let overhang = item.offset_top() + item.offset_height() - list.client_height();
    list.set_scroll_top(list.scroll_top().max(overhang).min(item.offset_top()));
    Some(())
}
