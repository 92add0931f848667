//! Saves the trace in the formats of other tools.

use std::sync::Arc;

use api::{
    export::{ChromeJsonRequest, ExportError, ExportRequest, StackFormat},
    protocol::decode,
    units::counted,
};
use js_sys::Array;
use leptos::prelude::*;
use view::layout::Layout;
use wasm_bindgen::JsCast;
use web_sys::{Blob, File};

use super::{save::save, setting};
use crate::{
    platform::folders::pack,
    state::{
        derived::time_in_view,
        session::{NO_TRACE, Session},
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        popup::menu_item,
        widgets::{Action, live, remark, text_button},
    },
};

/// What is selected, or else what is shown.
fn range_export(session: Session, view: ViewSignals) -> Option<(ChromeJsonRequest, String)> {
    let range = view.range.get().or(time_in_view(view))?;
    let scope = view.scope.get();
    let mut tracks = match scope.tracks.is_empty() {
        true => session.trace_info(|trace_info| Layout::new(trace_info, &view.arrangement.read()).tracks()),
        false => scope.tracks.clone(),
    };
    let switched_off: foldhash::HashSet<_> = session.trace_info(|trace_info| {
        let groups = scope.groups_off.iter().filter_map(|&group| trace_info.groups.get(group));
        groups.flat_map(|group| &group.tracks).map(|track| track.id).collect()
    });
    tracks.retain(|track| !switched_off.contains(track));
    let [times, kind] = [
        if view.range.read().is_some() { "selected range" } else { "visible range" },
        if scope.tracks.is_empty() { "listed track" } else { "checked track" },
    ];
    let export = ChromeJsonRequest { range, tracks, scope };
    let filtered =
        if export.is_filtered() { " It has only the events that are not filtered out, and no counters." } else { "" };
    let tracks = counted(export.tracks.len() as u64, kind);
    Some((export, format!("The {times} of {tracks}, as Trace Event JSON.{filtered}")))
}

fn stacks(Stores { session, view, .. }: Stores, format: StackFormat) -> Option<ExportRequest> {
    let (metric, trace) = (view.metrics.read().first()?.clone(), session.trace.get()?);
    Some(ExportRequest::stacks(format, view.scope(), &metric, &trace.trace_info.summary))
}

/// Several files become a tar archive.
async fn exported(session: Session, request: Option<ExportRequest>) -> Result<Blob, String> {
    let request = request.ok_or(NO_TRACE)?;
    let exporting = session.engine.with_value(|engine| engine.as_ref().map(|engine| engine.export(request)));
    let (response, files) = exporting.ok_or(NO_TRACE)?.await.ok_or_else(|| session.unavailable_reason())?;
    decode::<Result<(), ExportError>>(&response).ok_or(NO_TRACE)?.map_err(|error| error.to_string())?;
    let files = files.unchecked_into::<Array>().to_vec().into_iter().map(File::unchecked_from_js);
    match &files.map(|file| (file.name(), file)).collect::<Vec<_>>()[..] {
        [(_, only)] => Ok(only.clone().into()),
        several => pack("", several).map(Blob::from).ok_or("The browser could not make the archive.".into()),
    }
}

/// The view can change under the open menu, so the request is made at the click.
fn saving(stores: Stores, ending: &str, request: fn(Stores) -> Option<ExportRequest>) -> Action {
    let make = Arc::new(move || Box::pin(exported(stores.session, untrack(|| request(stores)))) as _);
    save(stores.session, stores.notices, stores.popups, ending.into(), make)
}

pub fn menu_items(stores: Stores) -> Vec<AnyView> {
    let (Stores { session, view, popups, .. }, mut items) = (stores, Vec::new());
    if range_export(session, view).is_some() {
        let request = |stores: Stores| Some(ExportRequest::TraceEvents(range_export(stores.session, stores.view)?.0));
        items.extend([
            menu_item(popups, "Export range".into(), saving(stores, "-part.json", request)),
            live(move || Vec::from_iter(range_export(session, view).map(|(_, description)| remark(&description)))),
        ]);
        let has_calls = session.trace_info(|trace_info| trace_info.summary.has_calls);
        items.extend(has_calls.then(|| remark("Its format has no parents across tracks, so self times will differ.")));
    }
    let title = "For other tools";
    let buttons = move || {
        vec![
            text_button("pprof", title, saving(stores, ".pb.gz", |stores| stacks(stores, StackFormat::Pprof))),
            text_button("Folded", title, saving(stores, ".folded", |stores| stacks(stores, StackFormat::Folded))),
            text_button("Parquet", title, saving(stores, "-parquet.tar", |_| Some(ExportRequest::Parquet(None)))),
        ]
    };
    items.extend([
        setting(title, buttons),
        remark("Stacks follow the range and the filter. Parquet has the whole trace."),
    ]);
    items
}
