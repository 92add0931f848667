//! The plain objects that host pages get and give. Their names and meanings are promises: see loader/types.d.ts.

use api::trace::{Interval, Metric, TraceInfo, Window};
use leptos::{prelude::*, task::spawn_local};
use serde::{Serialize, Serializer};
use wasm_bindgen::{JsValue, UnwrapThrowExt};
use web_sys::{CustomEvent, CustomEventInit};

use crate::state::Viewer;

pub fn error(message: impl AsRef<str>) -> JsValue {
    js_sys::Error::new(message.as_ref()).into()
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_throw()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    format: &'a str,
    duration_ns: f64,
    slices: u64,
    slice_ns: f64,
    instants: u64,
    counter_samples: u64,
    flows: u64,
    switches: u64,
    samples: f64,
    tracks: Vec<String>,
    #[serde(serialize_with = "totals")]
    metrics: &'a [Metric],
    notes: Vec<Note<'a>>,
}

fn totals<S: Serializer>(metrics: &[Metric], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().map(|metric| (&metric.name, metric.total)))
}

#[derive(Serialize)]
struct Note<'a> {
    kind: &'a str,
    count: u64,
    message: String,
}

pub fn summary(TraceInfo { summary, groups, .. }: &TraceInfo) -> JsValue {
    let own = || groups.iter().filter(|group| !group.is_baseline);
    let (tracks, file_infos) =
        (own().flat_map(|group| &group.tracks), own().map(|group| &summary.file_infos[group.info_index]));
    to_js(&Summary {
        format: &summary.format,
        duration_ns: file_infos.map(|file_info| file_info.start + file_info.duration).max().unwrap_or(summary.duration)
            as f64,
        slices: summary.slices,
        slice_ns: summary.slice_duration,
        instants: summary.instants,
        counter_samples: summary.counter_points,
        flows: summary.flows,
        switches: summary.switches,
        samples: summary.samples(),
        tracks: tracks.map(|track| format!("{} {}", track.name, track.detail).trim_end().into()).collect(),
        metrics: &summary.metrics,
        notes: summary
            .diagnostics
            .iter()
            .map(|note| Note { kind: &note.kind, count: note.count, message: note.message() })
            .collect(),
    })
}

pub fn window(range: JsValue) -> Result<Window, String> {
    serde_wasm_bindgen::from_value(range).map_err(|_| BAD_RANGE.into()).and_then(checked)
}

const BAD_RANGE: &str = "A range is {startNs, endNs}: two numbers, the smaller first.";

pub fn checked(range: Window) -> Result<Window, String> {
    if range.start <= range.end { Ok(range) } else { Err(BAD_RANGE.into()) }
}

fn send(viewer: Viewer, name: &str, detail: &JsValue) {
    let options = CustomEventInit::new();
    options.set_bubbles(true);
    options.set_composed(true);
    options.set_detail(detail);
    _ = viewer.host.get_value().dispatch_event(&CustomEvent::new_with_event_init_dict(name, &options).unwrap_throw());
}

pub fn send_load(viewer: Viewer, summary: &JsValue) {
    send(viewer, "spanloom-load", summary);
}

pub fn send_error(viewer: Viewer, message: &str) {
    #[derive(Serialize)]
    struct Failure<'a> {
        message: &'a str,
    }
    send(viewer, "spanloom-error", &to_js(&Failure { message }));
}

pub fn send_progress(viewer: Viewer, loaded: u64, total: u64) {
    #[derive(Serialize)]
    struct Progress {
        loaded: u64,
        total: u64,
    }
    send(viewer, "spanloom-progress", &to_js(&Progress { loaded, total }));
}

#[derive(Clone, Default, PartialEq, Serialize)]
struct Selected {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    track: Option<String>,
    #[serde(rename = "startNs", skip_serializing_if = "Option::is_none")]
    start: Option<f64>,
    #[serde(rename = "endNs", skip_serializing_if = "Option::is_none")]
    end: Option<f64>,
}

fn selected(viewer: Viewer) -> Option<Selected> {
    let during = |kind, interval: Interval| Selected {
        kind,
        start: Some(interval.start as f64),
        end: Some(interval.end as f64),
        ..Selected::default()
    };
    let function = || {
        let name = viewer.view.selected_row.get().filter(|_| viewer.view.row_is_highlighted.get())?.function?.name;
        Some(Selected { kind: "function", name: Some(name), ..Selected::default() })
    };
    let event = || {
        let details = viewer.view.selection.get()?;
        let [name, category, track] =
            [&details.summary.name, &details.category, &details.summary.track].map(|it| Some(it.clone()));
        Some(Selected { name, category, track, ..during("event", details.summary.interval) })
    };
    function().or_else(|| Some(during("range", viewer.selected_range()?))).or_else(event)
}

/// Events are sent outside the effects, which would become the owners of any viewer that a listener creates.
pub fn send_changes(viewer: Viewer) {
    let selected = Memo::new(move |_| selected(viewer));
    Effect::new(move |before: Option<()>| {
        let detail = to_js(&selected.get());
        before.inspect(|()| spawn_local(async move { send(viewer, "spanloom-select", &detail) }));
    });
    Effect::new(move || {
        viewer.view.track();
        if viewer.is_ready() {
            spawn_local(async move { send(viewer, "spanloom-view", &to_js(&viewer.view.window.get_untracked())) });
        }
    });
}
