//! "One HTML file": its place in the menu, and the saving.

use std::sync::Arc;

use api::export::Include;
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use view::html_export::{ExportedView, exported_view, view_warnings};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::{
    contents::{self, NamedBlobs, copies, inputs_of, message_of, program_files},
    save::{Saving, save},
};
use crate::{
    state::{session::NO_TRACE, stores::Stores},
    ui::{
        popup::menu_item,
        widgets::{live, remark},
    },
};

pub fn menu_items(stores: Stores) -> Vec<AnyView> {
    let (include, listing) = (RwSignal::new(Include::default()), RwSignal::new(None));
    spawn_local(async move { _ = listing.try_set(Some(contents::listing(stores.session).await)) });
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
        live(move || match listing.get() {
            None => vec![remark("Listing the files…")],
            Some(Err(reason)) => vec![remark(&reason)],
            Some(Ok(listing)) => vec![contents::listed(listing, include)],
        }),
    ];
    items.extend(warnings.iter().flatten().map(|warning| remark(warning)));
    items
}

async fn file(stores: Stores, include: Include) -> Result<Blob, String> {
    let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    let ExportedView { own, baseline, title, state } =
        exported_view(&untrack(|| stores.view.save()), &trace.trace_info, &inputs_of(&trace), trace.title.as_deref());
    let plan = contents::plan(stores, include).await?;
    let pairs = |files: NamedBlobs| Array::from_iter(files.iter().map(|(name, blob)| Array::of2(&name.into(), blob)));
    let [own, baseline, program] =
        [copies(stores, &plan, &own).await?, copies(stores, &plan, &baseline).await?, program_files(&plan)].map(pairs);
    let writing = stores
        .loader
        .workers
        .runtime
        .with_value(|runtime| runtime.single_file(&own, &baseline, &program, &title, &state));
    JsFuture::from(writing).await.map(JsCast::unchecked_into).map_err(message_of)
}
