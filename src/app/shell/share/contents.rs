//! What of the user's files is passed on, in an exported page or to a docs site: the list to read, and the copies.

use api::{
    export::{HtmlContents, HtmlContentsRequest, HtmlPlan, HtmlPlanRequest, Include, ListedFile, Repack},
    protocol::{Repacked, decode},
    units::{bytes, counted},
};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use view::open_trace::OpenTrace;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

use crate::{
    platform::dom,
    state::{
        loader::Loader,
        session::{NO_TRACE, Session},
        stores::Stores,
    },
    ui::widgets::{action, checkbox, group, live, remark},
};

/// A build may have thousands of files.
const MAX_LISTED: usize = 500;
const CHANGED: &str = "The file could not be read again. If it has changed since it was opened, open it again.";

pub fn inputs_of(trace: &OpenTrace) -> Vec<ListedFile> {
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

pub fn listed(listing: HtmlContents, include: RwSignal<Include>) -> AnyView {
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
    let list = view! { <ul aria-label="Included files" tabindex="0">{rows}</ul> }.into_any();
    group("export-contents", [list].into_iter().chain(choices.into_iter().flatten()).chain(symbols).collect())
}

pub async fn listing(session: Session) -> Result<HtmlContents, String> {
    let trace = session.trace.get_untracked().ok_or(NO_TRACE)?;
    session.answer(HtmlContentsRequest(inputs_of(&trace))).await
}

pub async fn plan(stores: Stores, include: Include) -> Result<HtmlPlan, String> {
    let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    // Until then the worker cannot say which files the trace needs.
    if trace.is_preview || stores.updater.is_busy.get_untracked() {
        return Err("The trace is still loading. Try again when it has loaded.".into());
    }
    stores.session.answer(HtmlPlanRequest { inputs: inputs_of(&trace), include }).await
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

pub fn message_of(error: JsValue) -> String {
    match error.dyn_into::<js_sys::Error>() {
        Ok(error) if error.name() == "Error" => error.message().into(),
        _ => CHANGED.into(),
    }
}

/// Each after its name.
pub type NamedBlobs = Vec<(String, Blob)>;

/// Of these inputs, with only what the plan keeps of each.
pub async fn copies(stores: Stores, plan: &HtmlPlan, inputs: &[usize]) -> Result<NamedBlobs, String> {
    let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    let blobs =
        stores.session.engine.with_value(|engine| Some(engine.as_ref()?.files.borrow().clone())).ok_or(NO_TRACE)?;
    let mut copies = Vec::new();
    for &input in inputs {
        let (listed, blob) = trace.inputs.get(input).zip(blobs.get(input)).ok_or(NO_TRACE)?;
        let copy = match plan.repacks.get(&(input as u32)) {
            Some(what) => repacked(stores.session, stores.loader, blob, what.clone()).await?,
            None => blob.clone(),
        };
        copies.push((listed.name.clone(), copy));
    }
    Ok(copies)
}

pub fn program_files(plan: &HtmlPlan) -> NamedBlobs {
    plan.program.iter().map(|file| (file.path.clone(), blob_of(&file.bytes))).collect()
}
