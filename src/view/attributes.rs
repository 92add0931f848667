//! The element's attributes that choose a view. Their names and values are promises: see docs/element.md.

use api::{
    events::EventLocator,
    search::SearchQuery,
    trace::{Interval, TraceInfo},
    units::typed::parse_time,
};

use crate::{layout::Layout, panel::Panel, state::ViewState};

pub const OF_THE_VIEW: [&str; 7] = ["tracks", "metric", "filter", "search", "range", "selection", "panel"];

fn interval(text: &str) -> Option<Interval> {
    let (start, end) = text.split_once("..")?;
    Some(Interval::between(parse_time(start)?, parse_time(end)?))
}

fn event(text: &str, view: &ViewState, trace_info: &TraceInfo) -> EventLocator {
    let timed = text.rsplit_once('@').and_then(|(name, time)| Some((name.trim_end(), Some(parse_time(time)?))));
    let (name, time) = timed.unwrap_or((text, None));
    let is_filtered = !view.arrangement.filter.is_empty();
    let tracks = if is_filtered { Layout::new(trace_info, &view.arrangement).tracks() } else { Vec::new() };
    let shown = view.window.map(|window| Interval { start: window.start as i64, end: window.end.ceil() as i64 });
    EventLocator { name: name.into(), time, preferred: (tracks, shown), exactly: None }
}

/// An empty `value` puts back what the trace starts with. The error is for the page's author.
pub fn apply(view: &mut ViewState, name: &str, value: &str, trace_info: &TraceInfo) -> Result<(), String> {
    let (value, summary) = (value.trim(), &trace_info.summary);
    let error = |expected: &str| format!("The attribute {name}=\"{value}\" should be {expected}.");
    match name {
        "tracks" => {
            view.arrangement.set_filter(value.into());
            // The attribute only chooses what is drawn.
            view.arrangement.counts_hidden_tracks = !value.is_empty();
            view.main_scroll = 0.0;
        }
        "metric" if value.is_empty() => view.metrics = vec![summary.default_metric.clone()],
        "metric" if summary.metrics.iter().any(|metric| metric.name == value) => view.metrics = vec![value.into()],
        "metric" => {
            let names: Vec<_> = summary.metrics.iter().map(|metric| &*metric.name).collect();
            return Err(error(&format!("one of this trace's metrics: {}", names.join(", "))));
        }
        "filter" => view.scope.filter = value.into(),
        "search" => view.search = SearchQuery { text: value.into(), ..SearchQuery::default() },
        "range" if value.is_empty() => view.look_at(Interval::ALL, trace_info),
        "range" => {
            let interval = interval(value).ok_or_else(|| error("two times, as in 1.5ms..20ms"))?;
            view.look_at(interval, trace_info);
        }
        "selection" => {
            (view.selection, view.selected_row, view.range) = (None, None, interval(value));
            view.pending_event = (!value.is_empty() && view.range.is_none()).then(|| event(value, view, trace_info));
        }
        "panel" => {
            let panel = Panel::named(value)
                .or_else(|| ["", "none"].contains(&value).then(|| ViewState::initial(trace_info).panel));
            let names = || Panel::ALL.iter().map(|panel| panel.name()).collect::<Vec<_>>().join(", ");
            view.panel = panel.ok_or_else(|| error(&format!("{} or none", names())))?;
            view.drawer_open = value != "none";
        }
        _ => {}
    }
    Ok(())
}
