//! The launch of the selected kernel, or the kernels of the selected launch.

use api::{
    events::{EventKind, EventSummary},
    gpu::{LaunchDetails, LaunchRequest},
    units::duration,
};
use leptos::prelude::*;

use super::relatives::{relative, relatives};
use crate::{
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::widgets::live,
};

pub fn launch_section(stores: Stores, summary: &EventSummary) -> AnyView {
    let (id, is_slice) = (summary.id, matches!(summary.kind, EventKind::Slice { .. }));
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        (is_slice && stores.session.trace_info(|info| info.summary.has_gpu_ops)).then_some(LaunchRequest(id))
    });
    let section = move |LaunchDetails { callers, delay, launched }: &LaunchDetails| {
        let line = |event: &EventSummary| relative(stores, event, duration(event.interval.duration() as f64));
        let delay = delay.map(
            |delay| view! { <p class="muted">{format!("It started {} after its launch.", duration(delay as f64))}</p> },
        );
        let lists = [
            relatives("Launched by", callers.iter().map(line).collect(), 0, ""),
            relatives("Launches", launched.0.iter().map(line).collect(), launched.1, "first"),
        ];
        lists.iter().any(Option::is_some).then(|| view! { <section>{lists}{delay}</section> }.into_any())
    };
    live(move || Vec::from_iter(answer.latest().and_then(|details| section(&details))))
}
