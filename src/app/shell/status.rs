//! Cards that float over the trace: a load's progress, and why one failed.

use leptos::prelude::*;
use spanloom::view::units::bytes;

use crate::{
    icons::{self, Icon, IconButton},
    loading::Progress,
    state::Viewer,
};

#[component]
pub fn ErrorBanner(viewer: Viewer) -> impl IntoView {
    move || {
        viewer.error.get().map(|message| {
            view! {
                <div class="notice error" role="alert">
                    <Icon glyph=icons::WARNING />
                    <p>{message}</p>
                    <IconButton glyph=icons::CLOSE label="Dismiss" action=move || viewer.error.set(None) />
                </div>
            }
        })
    }
}

fn stage(&Progress { done, total, .. }: &Progress) -> String {
    match total {
        None => "Downloading…".into(),
        Some(total) if done >= total => "Building the timeline…".into(),
        Some(total) => format!("{} of {}", bytes(done as f64), bytes(total as f64)),
    }
}

#[component]
pub fn LoadProgress(viewer: Viewer) -> impl IntoView {
    let progress = viewer.loader.progress;
    let is_loading = Memo::new(move |_| progress.with(Option::is_some));
    let percent = move || progress.get().and_then(|it| Some(100 * it.done / it.total?.max(1))).unwrap_or(0);
    move || {
        is_loading.get().then(|| {
            view! {
                <div class="notice loading">
                    <div>
                        <p class="loading-name">"Opening " {move || progress.get().map(|it| it.name)}</p>
                        <div class="bar" role="progressbar" aria-label="Loading" aria-valuenow=move || percent().to_string()>
                            <div style:width=move || format!("{}%", percent()) />
                        </div>
                        <p class="muted">{move || progress.get().as_ref().map(stage)}</p>
                    </div>
                    <button class="button" on:click=move |_| viewer.loader.cancel()>"Cancel"</button>
                </div>
            }
        })
    }
}
