//! The menu of ways to pass a view on. None of them uploads anything.

mod pictures;

use std::sync::Arc;

use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    excerpt::Excerpt,
    model::Interval,
    parts::MissingPart,
    view::{layout::Layout, units::counted},
};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use self::pictures::Subject;
use crate::{
    dom,
    popup::menu_item,
    standalone::link_to_view,
    state::{Opener, Viewer},
    widgets::{Action, action, group, heading, muted, text_button},
};

type Saving = std::pin::Pin<Box<dyn Future<Output = Result<Blob, String>>>>;

fn remark(text: &str) -> AnyView {
    muted(text.to_owned().into())
}

pub fn menu(viewer: Viewer) -> Vec<AnyView> {
    let save = move |ending: String, make: Arc<dyn Fn() -> Saving + Send + Sync>| -> Action {
        action(move || {
            let (name, saving) = (viewer.file_name(&ending), make());
            viewer.popup.set(None);
            viewer.saving.set(Some(name.clone()));
            spawn_local(async move {
                viewer.error.set(saving.await.map(|blob| dom::download(&name, &blob)).err());
                viewer.saving.set(None);
            });
        })
    };
    let mut items = copy_item(viewer);
    items.extend([
        heading("Save"),
        menu_item(
            viewer,
            "One HTML file".into(),
            save(".html".into(), Arc::new(move || Box::pin(single_file(viewer)))),
        ),
        remark("The viewer, the trace and this view. It opens with no network."),
    ]);
    if let Some((excerpt, description)) = excerpt(viewer) {
        let make = move || Box::pin(trace_event_file(viewer, excerpt.clone())) as Saving;
        items.extend([
            menu_item(viewer, "A smaller trace".into(), save("-part.json".into(), Arc::new(make))),
            remark(&description),
        ]);
    }
    items.push(heading("Save a picture"));
    for (subject, title, stem) in
        [(Subject::Timeline, "Timeline", "timeline"), (Subject::Flame, "Flame graph", "flame")]
    {
        let button = |(text, is_png)| {
            let make = move || Box::pin(pictures::file(viewer, subject, is_png)) as Saving;
            text_button(text, title, save(format!("-{stem}.{}", str::to_lowercase(text)), Arc::new(make)))
        };
        if subject == Subject::Flame || viewer.has_timeline() {
            let buttons = group("checks", [("SVG", false), ("PNG", true)].map(button).into());
            items.push(view! { <div class="setting" role="group" aria-label=title>{title}{buttons}</div> }.into_any());
        }
    }
    items
}

/// The address of a page that the viewer is a guest in says nothing of its view.
fn copy_item(viewer: Viewer) -> Vec<AnyView> {
    let link = viewer.appearance.is_standalone.get().then(|| link_to_view(viewer)).flatten();
    let is_local = viewer.trace.get().is_some_and(|trace| trace.address.is_none() && trace.opener == Opener::User);
    let (label, help) = match link {
        None => ("Copy the view's state", "For the viewer's state attribute."),
        Some(_) if is_local => ("Copy a link", "It holds this view and your marks, and asks for the file."),
        Some(ref link) if link.starts_with("file:") => ("Copy a link", "It opens this view, on this machine only."),
        Some(_) => ("Copy a link", "It opens this trace with this view and your marks."),
    };
    let (text, outcome) = (link.unwrap_or_else(|| viewer.state()), RwSignal::new(help.to_owned()));
    let copy = move |_| {
        let (clipboard, text) = (window().navigator().clipboard(), text.clone());
        // Only secure pages have a clipboard.
        let copying = (!clipboard.is_undefined()).then(|| JsFuture::from(clipboard.write_text(&text)));
        spawn_local(async move {
            let is_copied = if let Some(copying) = copying { copying.await.is_ok() } else { false };
            outcome.try_set(if is_copied { "Copied.".into() } else { text });
        });
    };
    let item = view! { <button class="menu-item" on:click=copy>{label}</button> };
    vec![heading("Copy"), item.into_any(), muted(outcome.into())]
}

fn message_of(error: JsValue) -> String {
    match error.dyn_into::<js_sys::Error>() {
        Ok(error) if error.name() == "Error" => error.message().into(),
        _ => "The file could not be read again. If it has changed since it was opened, open it anew.".into(),
    }
}

async fn single_file(viewer: Viewer) -> Result<Blob, String> {
    let file = viewer.engine.with_value(|engine| engine.as_ref()?.file()).ok_or("No trace is open.")?;
    let name = viewer.trace.get_untracked().map(|trace| trace.name.clone()).unwrap_or_default();
    let writing = viewer.runtime.with_value(|runtime| runtime.single_file(&file, &name, &viewer.state()));
    JsFuture::from(writing).await.map(JsCast::unchecked_into).map_err(message_of)
}

/// What is selected, or else what is shown.
fn excerpt(viewer: Viewer) -> Option<(Excerpt, String)> {
    let (view, window) = (viewer.view, viewer.view.window.get()?);
    let range = view.range.get().unwrap_or(Interval { start: window.start as i64, end: window.end.ceil() as i64 });
    let (ticked, listed) =
        (view.lens.get().tracks, viewer.outline(|outline| Layout::new(outline, &view.arrangement.read()).tracks()));
    let [times, kind] = [
        if view.range.read().is_some() { "selected range" } else { "time in view" },
        if ticked.is_empty() { "listed track" } else { "ticked track" },
    ];
    let tracks = if ticked.is_empty() { listed } else { ticked };
    let description = format!("The {times} of {}, as Trace Event JSON.", counted(tracks.len() as u64, kind));
    Some((Excerpt { range, tracks }, description))
}

async fn trace_event_file(viewer: Viewer, excerpt: Excerpt) -> Result<Blob, String> {
    let text = viewer.ask(excerpt).await.ok_or(MissingPart.to_string())?.map_err(|error| error.to_string())?;
    Ok(dom::blob(&Array::of1(&js_sys::Uint8Array::from(text.as_bytes())), "application/json"))
}
