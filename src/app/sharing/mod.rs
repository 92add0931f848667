//! The menu of ways to pass a view on. None of them uploads anything.

mod html;
mod pictures;
mod tomogram;
mod tracks;

use std::sync::Arc;

use api::export::ChromeJsonRequest;
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use view::{layout::Layout, units::counted};
use web_sys::Blob;

use self::pictures::Subject;
use crate::{
    dom,
    popup::menu_item,
    standalone::address::link_to_view,
    state::{NO_TRACE, Opener, Viewer},
    widgets::{Action, action, group, heading, live, muted, remark, select, text_button, text_field},
};

type Saving = std::pin::Pin<Box<dyn Future<Output = Result<Blob, String>>>>;

/// What saves a file with this ending.
fn save(viewer: Viewer, ending: String, make: Arc<dyn Fn() -> Saving + Send + Sync>) -> Action {
    action(move || {
        let (name, saving) = (viewer.file_name(&ending), make());
        viewer.popup.set(None);
        viewer.saving.set(Some(name.clone()));
        spawn_local(async move {
            viewer.error.set(saving.await.map(|blob| dom::download(&name, &blob)).err());
            viewer.saving.set(None);
        });
    })
}

fn setting(title: &'static str, controls: Vec<AnyView>) -> AnyView {
    view! { <div class="setting" role="group" aria-label=title>{title}{group("checks", controls)}</div> }.into_any()
}

/// `make` is told whether it is to be a PNG.
fn picture_item(
    viewer: Viewer,
    title: &'static str,
    stem: &str,
    make: Arc<dyn Fn(bool) -> Saving + Send + Sync>,
) -> AnyView {
    let button = |(text, is_png)| {
        let make = make.clone();
        text_button(
            text,
            title,
            save(viewer, format!("-{stem}.{}", str::to_lowercase(text)), Arc::new(move || make(is_png))),
        )
    };
    setting(title, [("SVG", false), ("PNG", true)].map(button).into())
}

fn tomogram_items(viewer: Viewer) -> Vec<AnyView> {
    let name = untrack(|| viewer.export_title()).unwrap_or_default();
    let (typed, batch, hint) = (RwSignal::new(String::new()), RwSignal::new(1), format!("Title: {name}"));
    let name = StoredValue::new(name);
    let title =
        move || Some(typed.get_untracked()).filter(|it| !it.trim().is_empty()).unwrap_or_else(|| name.get_value());
    let mut items = vec![
        picture_item(
            viewer,
            "One-page report",
            "report",
            Arc::new(move |is_png| Box::pin(tomogram::file(viewer, title(), is_png))),
        ),
        remark("One page with the timeline, its legend and its parallelism."),
    ];
    let (jobs, noun) = viewer.trace_info(|trace_info| (trace_info.summary.jobs, trace_info.summary.job_noun.clone()));
    if jobs > 0 {
        let options =
            Vec::from([1, 2, 4, 8, 16].map(|it| (it.to_string(), format!("{} per page", counted(it, &noun)))));
        let choose = Callback::new(move |text: String| batch.set(text.parse().unwrap_or(1)));
        let make = move || Box::pin(tomogram::atlas(viewer, title(), batch.get_untracked())) as Saving;
        let controls = vec![
            select("Batch".into(), options.into(), "1".to_owned().into(), choose),
            text_button("HTML", "Report per query", save(viewer, "-reports.html".into(), Arc::new(make))),
        ];
        items.extend([
            setting("Report per query", controls),
            remark("One report for each selected item, or for all. Print it to get a PDF."),
        ]);
    }
    items.push(text_field(viewer, "Title", hint.into(), typed.into(), Callback::new(move |text| typed.set(text))));
    items
}

pub fn menu(viewer: Viewer) -> Vec<AnyView> {
    let mut items = copy_item(viewer);
    items.push(heading("Save"));
    items.extend(html::menu_items(viewer));
    if excerpt(viewer).is_some() {
        // The view can change under the open menu: a filter that was just typed applies once it has been checked.
        let make = move || Box::pin(trace_event_file(viewer, untrack(|| excerpt(viewer)))) as Saving;
        items.extend([
            menu_item(viewer, "Export range".into(), save(viewer, "-part.json".into(), Arc::new(make))),
            live(move || Vec::from_iter(excerpt(viewer).map(|(_, description)| remark(&description)))),
        ]);
        let has_calls = viewer.trace_info(|trace_info| trace_info.summary.has_calls);
        items.extend(has_calls.then(|| remark("Its format has no parents across tracks, so self times will differ.")));
    }
    items.push(heading("Save a picture"));
    let picture = |title, stem, subject| {
        picture_item(viewer, title, stem, Arc::new(move |is_png| Box::pin(pictures::file(viewer, subject, is_png))))
    };
    items.extend(viewer.has_timeline().then(|| picture("Timeline", "timeline", Subject::Timeline)));
    items.push(picture("Flame graph", "flame", Subject::Flame));
    items.extend(if viewer.has_timeline() { tomogram_items(viewer) } else { Vec::new() });
    items
}

/// The address of a page that the viewer is a guest in says nothing of its view.
fn copy_item(viewer: Viewer) -> Vec<AnyView> {
    let link = move || viewer.appearance.is_standalone.get().then(|| link_to_view(viewer)).flatten();
    let is_local =
        viewer.trace.get().is_some_and(|trace| trace.own.addresses.is_empty() && trace.opener == Opener::User);
    let (label, help) = match link() {
        None => ("Copy the view's state", "For the viewer's state attribute."),
        Some(_) if is_local => ("Copy a link", "It contains this view and your marks, and asks for the file."),
        Some(ref link) if link.starts_with("file:") => ("Copy a link", "It opens this view, on this machine only."),
        Some(_) => ("Copy a link", "It opens this trace with this view and your marks."),
    };
    let outcome = RwSignal::new(help.to_owned());
    let copy = move |_| {
        let text = untrack(link).unwrap_or_else(|| viewer.state());
        let copying = dom::copy(&text);
        spawn_local(async move {
            let is_copied = copying.await;
            outcome.try_set(if is_copied { "Copied.".into() } else { text });
        });
    };
    let item = view! { <button class="menu-item" on:click=copy>{label}</button> };
    vec![heading("Copy"), item.into_any(), muted(outcome.into())]
}

/// What is selected, or else what is shown.
fn excerpt(viewer: Viewer) -> Option<(ChromeJsonRequest, String)> {
    let view = viewer.view;
    let range = view.range.get().or(viewer.time_in_view())?;
    let scope = view.scope.get();
    let mut tracks = match scope.tracks.is_empty() {
        true => viewer.trace_info(|trace_info| Layout::new(trace_info, &view.arrangement.read()).tracks()),
        false => scope.tracks.clone(),
    };
    let switched_off: foldhash::HashSet<_> = viewer.trace_info(|trace_info| {
        let groups = scope.groups_off.iter().filter_map(|&group| trace_info.groups.get(group));
        groups.flat_map(|group| &group.tracks).map(|track| track.id).collect()
    });
    tracks.retain(|track| !switched_off.contains(track));
    let [times, kind] = [
        if view.range.read().is_some() { "selected range" } else { "visible range" },
        if scope.tracks.is_empty() { "listed track" } else { "checked track" },
    ];
    let excerpt = ChromeJsonRequest { range, tracks, scope };
    let filtered =
        if excerpt.is_filtered() { " It has only the events that are not filtered out, and no counters." } else { "" };
    let tracks = counted(excerpt.tracks.len() as u64, kind);
    Some((excerpt, format!("The {times} of {tracks}, as Trace Event JSON.{filtered}")))
}

async fn trace_event_file(viewer: Viewer, excerpt: Option<(ChromeJsonRequest, String)>) -> Result<Blob, String> {
    let (excerpt, _) = excerpt.ok_or(NO_TRACE)?;
    let text = viewer.answer(excerpt).await?.map_err(|error| error.to_string())?;
    Ok(dom::blob(&Array::of1(&js_sys::Uint8Array::from(text.as_bytes())), "application/json"))
}
