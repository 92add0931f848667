//! The events that tell the host page of the selection and the view. See loader/types.d.ts.

use api::trace::Interval;
use leptos::{prelude::*, task::spawn_local};
use serde::Serialize;

use crate::{
    platform::js::to_js,
    state::{derived::selected_range, elements::Elements, session::Session, view::ViewSignals},
};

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

fn selected(view: ViewSignals) -> Option<Selected> {
    let during = |kind, interval: Interval| Selected {
        kind,
        start: Some(interval.start as f64),
        end: Some(interval.end as f64),
        ..Selected::default()
    };
    let function = || {
        let name = view.selected_row.get().filter(|_| view.row_is_highlighted.get())?.function?.name;
        Some(Selected { kind: "function", name: Some(name), ..Selected::default() })
    };
    let event = || {
        let details = view.selection.get()?;
        let [name, category, track] =
            [&details.summary.name, &details.category, &details.summary.track].map(|text| Some(text.clone()));
        Some(Selected { name, category, track, ..during("event", details.summary.interval) })
    };
    function().or_else(|| Some(during("range", selected_range(view)?))).or_else(event)
}

/// Events are sent outside the effects, which would become the owners of any viewer that a listener creates.
pub fn send_changes(session: Session, view: ViewSignals, elements: Elements) {
    let selected = Memo::new(move |_| selected(view));
    Effect::new(move |before: Option<()>| {
        let detail = to_js(&selected.get());
        before.inspect(|()| spawn_local(async move { elements.dispatch("spanloom-select", &detail) }));
    });
    Effect::new(move || {
        view.track();
        if session.is_ready() {
            spawn_local(async move { elements.dispatch("spanloom-view", &to_js(&view.window.get_untracked())) });
        }
    });
}
