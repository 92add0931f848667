//! "One HTML file": the list of what goes in, and the saving.

use std::sync::Arc;

use api::{
    export::{HtmlContents, HtmlContentsRequest, HtmlPlanRequest, Include, ListedFile, Repack},
    protocol::{Repacked, decode},
    units::{bytes, counted},
};
use js_sys::{Array, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use view::{
    html_export::{ExportedView, exported_view, view_warnings},
    open_trace::OpenTrace,
};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::save::{Saving, save};
use crate::{
    platform::dom,
    state::{
        loader::Loader,
        session::{NO_TRACE, Session},
        stores::Stores,
    },
    ui::{
        popup::menu_item,
        widgets::{action, checkbox, group, live, remark},
    },
};

/// A build may have thousands of files.
const MAX_LISTED: usize = 500;
const CHANGED: &str = "The file could not be read again. If it has changed since it was opened, open it again.";

fn inputs_of(trace: &OpenTrace) -> Vec<ListedFile> {
    trace.inputs.iter().map(|input| ListedFile { name: input.name.clone(), size: input.size }).collect()
}

fn total_size(files: &[ListedFile]) -> String {
    bytes(files.iter().map(|file| file.size as f64).sum())
}

fn file_rows(files: &[ListedFile]) -> Vec<AnyView> {
    let row =
        |name: String, size: String| view! { <li><span>{name}</span><span class="muted">{size}</span></li> }.into_any();
    let (listed, rest) = files.split_at(files.len().min(MAX_LISTED));
    let more = (!rest.is_empty()).then(|| row(counted(rest.len() as u64, "more file"), total_size(rest)));
    listed.iter().map(|file| row(file.name.clone(), bytes(file.size as f64))).chain(more).collect()
}

fn contents(listing: HtmlContents, include: RwSignal<Include>) -> Vec<AnyView> {
    let choice = |title: &str, files: &[ListedFile], field: fn(&mut Include) -> &mut bool| {
        let label = format!("Include {title} ({}, {})", counted(files.len() as u64, "file"), total_size(files));
        let toggle = action(move || include.update(|include| *field(include) ^= true));
        (!files.is_empty()).then(|| checkbox(label, Signal::derive(move || *field(&mut include.get())), toggle))
    };
    let choices = [
        choice("binaries", &listing.binaries, |include| &mut include.binaries),
        choice("sources", &listing.sources, |include| &mut include.sources),
    ];
    let symbols = (!listing.binaries.is_empty())
        .then(|| remark("Function names and line numbers go in either way. Only the disassembly needs the binaries."));
    let rows = live(move || {
        let Include { binaries, sources } = include.get();
        let lists = [(&listing.traces, true), (&listing.binaries, binaries), (&listing.sources, sources)];
        lists.into_iter().filter(|(_, is_included)| *is_included).flat_map(|(files, _)| file_rows(files)).collect()
    });
    let list = view! { <ul aria-label="Files in the HTML file" tabindex="0">{rows}</ul> }.into_any();
    [list].into_iter().chain(choices.into_iter().flatten()).chain(symbols).collect()
}

pub fn menu_items(stores: Stores) -> Vec<AnyView> {
    let (include, listing) = (RwSignal::new(Include::default()), RwSignal::new(None));
    let inputs = stores.session.trace.get_untracked().map(|trace| inputs_of(&trace)).unwrap_or_default();
    spawn_local(async move { _ = listing.try_set(Some(stores.session.answer(HtmlContentsRequest(inputs)).await)) });
    let make = move || Box::pin(file(stores, include.get_untracked())) as Saving;
    let warnings = stores
        .session
        .trace
        .get_untracked()
        .map(|trace| view_warnings(&untrack(|| stores.view.save()), &trace.trace_info));
    let mut items = vec![
        menu_item(
            stores.popups,
            "One HTML file".into(),
            save(stores.session, stores.notices, stores.popups, ".html".into(), Arc::new(make)),
        ),
        remark("It opens offline, and contains the viewer, this view with your notes, and:"),
        group(
            "export-contents",
            vec![live(move || match listing.get() {
                None => vec![remark("Listing the files…")],
                Some(Err(reason)) => vec![remark(&reason)],
                Some(Ok(listing)) => contents(listing, include),
            })],
        ),
    ];
    items.extend(warnings.iter().flatten().map(|warning| remark(warning)));
    items
}

fn blob_of(bytes: &[u8]) -> Blob {
    dom::blob(&Array::of1(&Uint8Array::from(bytes)), "")
}

/// In a worker of its own, so that running out of memory cannot cost the open trace.
async fn repacked(session: Session, loader: Loader, archive: &Blob, what: Repack) -> Result<Blob, String> {
    let engine = loader.workers.engine()?;
    let answer = engine.repack(archive, what).await.and_then(|bytes| decode::<Repacked>(&bytes));
    let no_answer = || {
        if engine.has_failed() { "The browser ran out of memory.".into() } else { session.unavailable_reason() }
    };
    Ok(blob_of(&answer.ok_or_else(no_answer)??))
}

fn message_of(error: JsValue) -> String {
    match error.dyn_into::<js_sys::Error>() {
        Ok(error) if error.name() == "Error" => error.message().into(),
        _ => CHANGED.into(),
    }
}

async fn file(stores: Stores, include: Include) -> Result<Blob, String> {
    let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    // Until then the worker cannot say which files the trace needs.
    if trace.is_preview || stores.updater.is_busy.get_untracked() {
        return Err("The trace is still loading. Save it when it has loaded.".into());
    }
    let blobs =
        stores.session.engine.with_value(|engine| Some(engine.as_ref()?.files.borrow().clone())).ok_or(NO_TRACE)?;
    let inputs = inputs_of(&trace);
    let ExportedView { own, baseline, title, state } =
        exported_view(&untrack(|| stores.view.save()), &trace.trace_info, &inputs, trace.title.as_deref());
    let mut plan = stores.session.answer(HtmlPlanRequest { inputs, include }).await?;
    let lists = [Array::new(), Array::new()];
    for (list, inputs) in lists.iter().zip([own, baseline]) {
        for input in inputs {
            let contents = match plan.repacks.remove(&(input as u32)) {
                Some(what) => repacked(stores.session, stores.loader, &blobs[input], what).await?,
                None => blobs[input].clone(),
            };
            list.push(&Array::of2(&(&trace.inputs[input].name).into(), &contents));
        }
    }
    let program = plan.program.iter().map(|file| Array::of2(&(&file.path).into(), &blob_of(&file.bytes))).collect();
    let [own, baseline] = &lists;
    let writing = stores
        .loader
        .workers
        .runtime
        .with_value(|runtime| runtime.single_file(own, baseline, &program, &title, &state));
    JsFuture::from(writing).await.map(JsCast::unchecked_into).map_err(message_of)
}
