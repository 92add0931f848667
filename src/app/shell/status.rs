//! Cards that float over the trace: a load's progress, and why one failed.

use api::units::bytes;
use leptos::prelude::*;

use crate::{
    actions::{copy::copy_or_save, load::cancel_load},
    state::{
        loader::{CRASHED, Progress},
        stores::Stores,
    },
    ui::{
        commands::command,
        icons::{self, Icon, IconButton},
        widgets::{action, text_button},
    },
};

#[component]
pub fn ErrorBanner(stores: Stores) -> impl IntoView {
    move || {
        let error = if stores.notices.error.read().is_some() { stores.notices.error } else { stores.appearance.error };
        error.get().map(|message| {
            let copy = action(move || {
                let (browser, crash) =
                    (window().navigator().user_agent().unwrap_or_default(), stores.loader.crash.get_value());
                let details = format!("Spanloom {}\n{browser}\n{crash}", env!("CARGO_PKG_VERSION"));
                copy_or_save(stores.notices, details, "spanloom-error.txt".into());
            });
            let hint =
                "The version, the browser and the location in Spanloom's code. They contain nothing from your trace.";
            let details = message.contains(CRASHED).then(|| text_button("Copy details", hint, copy));
            view! {
                <div class="notice error" role="alert">
                    <Icon glyph=icons::WARNING />
                    <p>{message}</p>
                    {details}
                    <IconButton glyph=icons::CLOSE label="Dismiss" action=move || error.set(None) />
                </div>
            }
        })
    }
}

fn stage(&Progress { read, total, rate, .. }: &Progress) -> String {
    let done = read.file_bytes as f64;
    match (total.map(|total| total as f64), rate) {
        (None, _) => "Downloading…".into(),
        (Some(total), _) if done >= total => "Building the timeline…".into(),
        (Some(total), None) => format!("{} of {}", bytes(done), bytes(total)),
        (Some(total), Some(rate)) => {
            let left = ((total - done) / rate).ceil();
            let left = if left < 100.0 { format!("{left} s") } else { format!("{:.0} min", left / 60.0) };
            format!("{} of {} · {}/s · {left} left", bytes(done), bytes(total), bytes(rate))
        }
    }
}

#[component]
pub fn LoadProgress(stores: Stores) -> impl IntoView {
    let progress = stores.loader.progress;
    let is_loading = Memo::new(move |_| progress.with(Option::is_some));
    let percent = move || {
        progress.get().and_then(|progress| Some(100 * progress.read.file_bytes / progress.total?.max(1))).unwrap_or(0)
    };
    move || {
        is_loading.get().then(|| {
            view! {
                <div class="notice loading">
                    <div>
                        <p class="loading-name">"Opening " {move || progress.get().map(|progress| progress.name)}</p>
                        <p hidden=move || !progress.get().is_some_and(|progress| progress.is_retry)>"Memory ran out. Trying to load only the first part."</p>
                        <div class="bar" class:endless=move || progress.get().is_some_and(|progress| progress.total.is_none()) role="progressbar" aria-label="Loading" aria-valuenow=move || percent().to_string()>
                            <div style:width=move || format!("{}%", percent()) />
                        </div>
                        <p class="muted">{move || progress.get().as_ref().map(stage)}</p>
                    </div>
                    <button class="button" node_ref=command("Cancel", "Esc") on:click=move |_| cancel_load(stores)>"Cancel"</button>
                </div>
            }
        })
    }
}
